/** Trades to bars, and bars to coarser ones, on the session's grid. Nothing is filled. */

import type { DuckDBConnection } from "@duckdb/node-api";
import * as z from "zod";
import { batches } from "../../base/collections.ts";
import { DAY } from "../../base/day.ts";
import { parseInterval } from "../../base/interval.ts";
import { HELD } from "../../base/limits.ts";
import { buildCalendar } from "../../calendar/calendar.ts";
import { sessionsWithin } from "../../calendar/grid.ts";
import type { Shape } from "../../dataset/shape.ts";
import { datasetName, text } from "../../dataset/values.ts";
import { BAR_TABLE } from "../../kinds/bars/columns.ts";
import { literal } from "../../table/duckdb.ts";
import { columnsOf } from "../../table/table.ts";
import { type DerivedKind, tablesByName } from "../kind.ts";
import { type ResampleSettings, resampleQuery } from "./query.ts";

const resampleSchema = z.strictObject({
  kind: z.literal("resample"),
  from: datasetName.describe("A dataset of trades, or of finer bars."),
  interval: z
    .string({ error: "must be Ns, Nm, Nh or 1d, such as 5m" })
    .refine((value) => parseInterval(value) !== undefined, "must be Ns, Nm or Nh of under a day, or 1d"),
  hours: z.enum(["regular", "extended"]).default("regular").describe("Whether rows outside regular hours count."),
  excludeConditions: z
    .array(text)
    .optional()
    .describe("Leaves out the trades that carry one of these condition codes."),
});

const FROM_TRADES = columnsOf({ vwap: "double", trade_count: "integer" });

export const resample: DerivedKind<z.infer<typeof resampleSchema>, ResampleSettings> = {
  keys: resampleSchema,
  resolve({ from, interval, hours, excludeConditions = [] }, { input, helper, complain }) {
    const source = input("from", from, ["trades", "bars"]);
    const { name, settings, ...shape } = source;
    const has = (column: string): boolean => shape.table.columns.some((own) => own.name === column);
    const length = parseInterval(interval)!;
    if (shape.rows === "bars") {
      const finer = parseInterval(shape.interval!)!;
      if (finer === DAY) complain("from", `names ${name}, whose bars are daily already. Name intraday bars or trades.`);
      else if (length !== DAY && length % finer !== 0) {
        const remedy = "Choose a multiple of that, or 1d.";
        complain("interval", `cannot be made from the ${shape.interval} bars of ${name}. ${remedy}`);
      }
    }
    if (excludeConditions.length > 0 && !has("condition")) {
      const remedy =
        shape.rows === "trades" ? "Name its column under columns.condition there." : "Only trades have one.";
      complain("excludeConditions", `needs a condition column, and ${name} has none. ${remedy}`);
    }
    const columns = shape.rows === "trades" || has("trade_count") ? [...BAR_TABLE, ...FROM_TRADES] : BAR_TABLE;
    const bySession: ResampleSettings = {
      kind: "resample",
      shape: { ...shape, rows: "bars", interval, table: { columns, unit: "day" } },
      order: ["symbol", "ts"],
      inputs: tablesByName([source]),
      from,
      hours,
      excludeConditions: [...new Set(excludeConditions)].sort(),
    };
    if (length !== DAY) return bySession;
    // Daily bars are kept by month. A month of trades would fit no worker, and would be read again every night.
    const sessions = helper("sessions", bySession);
    const byMonth: Shape = { ...bySession.shape, table: { columns, unit: "month" } };
    return { ...bySession, shape: byMonth, inputs: tablesByName([sessions]), from: sessions.name };
  },

  reads: ({ from }, span) => [{ dataset: from, span }],

  async compute({ settings, partitions, view, connection }) {
    if (settings.shape.table.unit === "month") return { query: `from ${view(settings.from)}` };
    const calendar = buildCalendar(settings.shape.calendar!);
    const sessions = partitions.flatMap(({ span }) => sessionsWithin(calendar, span));
    const queries = (await symbolGroups(connection, view(settings.from))).map((rows) =>
      resampleQuery(settings, rows, sessions),
    );
    if (queries.length === 1) return { query: queries[0]! };
    await connection.run(`create temp table "some bars" as ${queries[0]}`);
    for (const query of queries.slice(1)) await connection.run(`insert into "some bars" ${query}`);
    return { query: 'from "some bars"' };
  },
};

/** A sum in order holds all its rows in memory, so a whole market's are taken a few symbols at a time. Gives SQL for each. */
async function symbolGroups(connection: DuckDBConnection, view: string): Promise<string[]> {
  const counted = await connection.runAndReadAll(
    `select symbol, count(*)::double from ${view} group by all order by 1`,
  );
  const groups = batches(
    counted.getRowsJS() as [string, number][],
    { items: Infinity, weight: 2 * HELD.runRows },
    ([, rows]) => rows,
  );
  if (groups.length <= 1) return [view];
  return groups.map(
    (group) => `(from ${view} where symbol between ${literal(group[0]![0])} and ${literal(group.at(-1)![0])})`,
  );
}
