/** The rule `shrunk-slice` for a session whose times have lost their seconds, as when a spreadsheet saves them. */

import { groupBy } from "../../base/collections.ts";
import { MINUTE } from "../../base/day.ts";
import type { Provenance, SliceVersion } from "../../dataset/provenance.ts";
import { OR_ACCEPT, RESEND, type Verdict, verdict } from "../../dataset/rules.ts";
import { DAYS_BEFORE } from "../neighbourhood.ts";
import type { PriceDataset } from "./settings.ts";
import { MANY_ROWS } from "./tapes.ts";

/** Bars and samples have the same number of rows in each minute, but for a snapshot at an end. */
const FEWEST_COUNTS = 3;

/** Whether many rows are all on whole minutes, some of which are busier than others. */
export function areCutToMinutes(ts: Float64Array): boolean {
  if (ts.length < MANY_ROWS || !ts.every((time) => time % MINUTE === 0)) return false;
  // Bars come here too, and never share a time.
  if (!ts.some((time, i) => time === ts[i - 1])) return false;
  return new Set([...groupBy(ts, Number).values()].map(({ length }) => length)).size >= FEWEST_COUNTS;
}

export function coarseTimes({ rules }: PriceDataset, provenances: Provenance[]): (version: SliceVersion) => Verdict[] {
  let bySymbol: Map<string, SliceVersion[]> | undefined;
  const hasSeconds = ({ times }: SliceVersion): boolean => times!.first % MINUTE !== 0 || times!.last % MINUTE !== 0;
  return ({ symbol, session, times }) => {
    if (!times?.inMinutes) return [];
    bySymbol ??= groupBy(
      provenances.flatMap(({ versions }) => versions.filter((own) => own.times)),
      (own) => own.symbol,
    );
    const earlier = bySymbol
      .get(symbol)
      ?.filter((own) => own.session < session && own.session >= session - DAYS_BEFORE);
    if (!earlier || 2 * earlier.filter(hasSeconds).length <= earlier.length) return [];
    const remedy = `${RESEND} with its seconds, which a spreadsheet drops when it saves a file, ${OR_ACCEPT}.`;
    return verdict(rules, "shrunk-slice", "its times are all whole minutes, unlike those before", { remedy });
  };
}
