/** The splits and silences that figures follow, as they are judged now and as each night judged them. */

import type { DuckDBConnection } from "@duckdb/node-api";
import { groupBy } from "../../../base/collections.ts";
import { ALL_TIME, inSpan } from "../../../base/span.ts";
import { dayNumber, identifier, readObjects } from "../../../table/duckdb.ts";
import { cutAt } from "../past/eras.ts";
import type { Night } from "../past/known.ts";
import { beginningOf } from "../past/known.ts";
import type { Judged } from "../past/retrial.ts";
import { readVerdicts, withVerdicts } from "../past/verdicts.ts";
import type { Timing } from "../settings.ts";
import type { Break } from "./stream.ts";

/** Of one security. The rows that are available from when one of the `spells` `begins` until it `ends` have its own. */
export interface Breaks {
  latest: Break[];
  spells: { begins: number; ends: number; breaks: Break[] }[];
}

const BREAKING = "type in ('split', 'jump', 'silence')";

/** By security. */
export async function readBreaks(
  connection: DuckDBConnection,
  { judged, hasVerdicts, timing }: { judged: string; hasVerdicts: boolean; timing: Timing },
  nights: Night[],
): Promise<Map<string, Breaks>> {
  const rows = await readObjects<Judged>(
    connection,
    `select security_id as id, ${dayNumber("ex_date")} as day, ${dayNumber("dated")} as dated, value, type
    from ${identifier(judged)} where ${BREAKING} and security_id is not null order by all`,
  );
  const verdicts = hasVerdicts ? await readVerdicts(connection, judged, "dated", BREAKING) : [];
  const [rowsOf, verdictsOf] = [groupBy(rows, ({ id }) => id), groupBy(verdicts, ({ id }) => id)];
  const breaksOf = (own: Judged[]): Break[] =>
    own.map(({ day, dated, value, type }) => ({
      day: dated,
      time: beginningOf(timing, day),
      ratio: value,
      isSilence: type === "silence",
    }));
  const breaks = new Map<string, Breaks>();
  for (const id of new Set([...rowsOf.keys(), ...verdictsOf.keys()])) {
    const [latest = [], all = []] = [rowsOf.get(id), verdictsOf.get(id)];
    const turns = all.flatMap(({ from, to }) => [from, to + 1]);
    const spells = cutAt(ALL_TIME, turns).flatMap((span) => {
      const own = all.filter((verdict) => inSpan(span.from, verdict));
      const first = own.length > 0 && nights.find(({ day }) => inSpan(day, span));
      if (!first) return [];
      const ends = beginningOf(timing, nights.findLast(({ day }) => day <= span.to)!.day + 1);
      return [{ begins: first.begins, ends, breaks: breaksOf(withVerdicts(latest, own, (row) => row)) }];
    });
    breaks.set(id, { latest: breaksOf(latest), spells });
  }
  return breaks;
}
