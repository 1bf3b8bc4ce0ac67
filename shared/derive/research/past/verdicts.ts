/**
 * A panel's helper of actions. Beside the rows of judged.ts, it has a row wherever some nights judged otherwise. Such a row
 * has no `security_id`, so that nothing takes it for one of the latest. One of the type `unsure` is dated on a night whose
 * verdicts cannot be had.
 */

import type { DuckDBConnection } from "@duckdb/node-api";
import type { Day } from "../../../base/day.ts";
import { dayNumber, identifier, readObjects } from "../../../table/duckdb.ts";
import { columnsOf } from "../../../table/table.ts";
import type { JudgedSettings } from "../../actions/judging.ts";
import { judgedActions } from "../../actions/judging.ts";
import { selectRows } from "../../actions/table.ts";
import type { Builder, Input } from "../../kind.ts";
import { tablesByName } from "../../kind.ts";
import type { Reaches, Verdict } from "./retrial.ts";
import { retry } from "./retrial.ts";

interface JudgedNightsSettings extends JudgedSettings, Reaches {}

export const VERDICT_COLUMNS = columnsOf({
  night_id: "text",
  first_night: "date",
  last_night: "date",
  stands: "integer",
});

export function withNights(
  settings: JudgedSettings,
  earlier: Input,
  reaches: Omit<Reaches, "earlier">,
): JudgedNightsSettings {
  const { shape, order, inputs } = settings;
  return {
    ...settings,
    ...reaches,
    kind: "judged-nights",
    shape: { ...shape, table: { ...shape.table, columns: [...shape.table.columns, ...VERDICT_COLUMNS] } },
    order: [...order, "night_id", "first_night"],
    inputs: { ...inputs, ...tablesByName([earlier]) },
    earlier: earlier.name,
  };
}

export function hasVerdicts({ settings }: Input): boolean {
  return "kind" in settings && settings.kind === "judged-nights";
}

export const judgedNights: Builder<JudgedNightsSettings> = {
  ...judgedActions,
  compute: (computation) =>
    judgedActions.compute(computation, async (...trial) => {
      const { verdicts, unsure } = await retry(computation, ...trial);
      const columns = [
        ...columnsOf({ ex_date: "date", type: "text", value: "double", dated: "date" }),
        ...VERDICT_COLUMNS,
      ];
      const cells = [
        ...verdicts.map(({ id, day, type, value, dated, from, to, stands }) => [
          day,
          type,
          value,
          dated,
          id,
          from,
          to,
          Number(stands),
        ]),
        ...unsure.map((day) => [day, "unsure", null, null, null, null, null, null]),
      ];
      return selectRows(computation.connection, columns, cells, "verdicts of nights");
    }),
};

/** From this helper, or with `dated` as "session" from the one that cuts it into months. */
export function readVerdicts(
  connection: DuckDBConnection,
  table: string,
  dated: "dated" | "session",
  condition = "true",
): Promise<Verdict[]> {
  return readObjects(
    connection,
    `select night_id as id, ${dayNumber(dated === "dated" ? "ex_date" : dated)} as day, type, value, ${dayNumber(dated)} as dated,
      ${dayNumber("first_night")} as "from", ${dayNumber("last_night")} as "to", stands = 1 as stands
    from ${identifier(table)} where night_id is not null and ${condition} order by all`,
  );
}

/** One security's latest `rows` as a night had them, in date order. */
export function withVerdicts<R extends { day: Day; type: string }>(
  rows: R[],
  verdicts: Verdict[],
  rowOf: (verdict: Verdict) => R,
): R[] {
  const kept = rows.filter((row) => !verdicts.some(({ day, type }) => day === row.day && type === row.type));
  return [...kept, ...verdicts.filter(({ stands }) => stands).map(rowOf)].sort((a, b) => a.day - b.day);
}
