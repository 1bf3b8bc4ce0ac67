/** Trades or quotes to bars, and bars to coarser ones, on the session's grid. Nothing is filled. */

import type { DuckDBConnection } from "@duckdb/node-api";
import * as z from "zod";
import { batches } from "../../base/collections.ts";
import { DAY } from "../../base/day.ts";
import { parseInterval } from "../../base/interval.ts";
import { HELD } from "../../base/limits.ts";
import type { Session } from "../../calendar/types.ts";
import { viewFor } from "../../calendar/views.ts";
import { keptColumns } from "../../dataset/kept.ts";
import type { Settings } from "../../dataset/settings.ts";
import type { Shape } from "../../dataset/shape.ts";
import { datasetName, text } from "../../dataset/values.ts";
import { BAR_TABLE } from "../../kinds/bars/columns.ts";
import { midOf } from "../../kinds/quotes/wide.ts";
import { dayNumber, literal, selectFiles } from "../../table/duckdb.ts";
import { columnsOf } from "../../table/table.ts";
import { type DerivedKind, tablesByName } from "../kind.ts";
import { renamedSplices, type SpliceNote } from "../splices.ts";
import { noteMidnights, reviewMidnights } from "./midnight.ts";
import { firstRead, partsOf, sessionsMade } from "./parts.ts";
import { resampleQuery } from "./query.ts";
import { quoteBarsQuery, SIDE_PRICES } from "./quotes.ts";
import { checkAuction, checkConditions, checkFirstBar, checkKeptNames, checkWholeBars } from "./refusals.ts";
import type { ResampleSettings } from "./settings.ts";
import { reviewTape, type TapeNote, tapeNotes } from "./tape.ts";

const codes = z.array(text);

const resampleSchema = z.strictObject({
  kind: z.literal("resample"),
  from: datasetName.describe("A dataset of trades, of quotes, or of finer bars."),
  interval: z
    .string({ error: "must be Ns, Nm, Nh or 1d, such as 5m" })
    .refine((value) => parseInterval(value) !== undefined, "must be Ns, Nm or Nh of under a day, or 1d"),
  hours: z.enum(["regular", "extended"]).default("regular").describe("Whether rows outside regular hours count."),
  excludeConditions: codes.optional().describe("Leaves out the trades that carry one of these condition codes."),
  volumeOnly: codes
    .optional()
    .describe("The condition codes of trades that add their size to a bar, and set no price."),
  closeAuction: z
    .union([codes, z.boolean()], { error: 'must be a list of condition codes such as ["6"], or true from bars' })
    .optional()
    .describe(
      "Makes the closing auction the close: its condition codes, or true for the bar that starts at the close.",
    ),
  quoteOpen: z
    .enum(["standing", "first"])
    .optional()
    .describe("From quotes: a bar opens with the quote that stands when it starts (the default), or with its first."),
});

const FROM_TRADES = columnsOf({ vwap: "double", trade_count: "integer" });

/** Undefined for none. */
function sortedCodes(given: string[] | undefined): string[] | undefined {
  return given?.length ? [...new Set(given)].sort() : undefined;
}

export const resample: DerivedKind<z.infer<typeof resampleSchema>, ResampleSettings> = {
  keys: resampleSchema,
  resolve({ from, interval, hours, excludeConditions, volumeOnly, closeAuction, quoteOpen }, resolver) {
    const { input, helper, complain } = resolver;
    const source = input("from", from, ["trades", "quotes", "bars"]);
    const { name, settings, ...shape } = source;
    const isCount = (column: { name: string }): boolean => column.name === "trade_count";
    const counted = shape.rows === "trades" || (shape.table.columns.some(isCount) && !shape.kept?.some(isCount));
    const ofQuotes = shape.rows === "quotes";
    if (quoteOpen && !ofQuotes) complain("quoteOpen", `is for quotes, and ${name} holds ${shape.rows}. Remove it.`);
    if (ofQuotes) {
      shape.kept = [...SIDE_PRICES, ...(shape.kept ?? [])];
      shape.prices ??= "raw";
    }
    const length = parseInterval(interval)!;
    const columns = [...BAR_TABLE, ...(counted ? FROM_TRADES : []), ...keptColumns(shape.kept)];
    const inputClock = shape.calendar!.clock;
    const calendar = viewFor(shape.calendar!, length, inputClock ? "clock" : "open");
    const bySession: ResampleSettings = {
      kind: "resample",
      shape: { ...shape, rows: "bars", calendar, interval, table: { columns, unit: "day" } },
      order: ["symbol", "ts"],
      inputs: tablesByName([source]),
      from,
      hours,
      excludeConditions: sortedCodes(excludeConditions) ?? [],
      volumeOnly: sortedCodes(volumeOnly),
      closeAuction: typeof closeAuction === "object" ? sortedCodes(closeAuction) : closeAuction || undefined,
      quoteOpen: ofQuotes ? (quoteOpen ?? "standing") : undefined,
      mid: ofQuotes ? midOf(settings as Settings) : undefined,
      inputClock,
      renamed: renamedSplices(source, resolver),
    };
    if (shape.rows === "bars") checkWholeBars(bySession, source, resolver);
    checkConditions(bySession, source, resolver);
    checkAuction(bySession, source, resolver);
    checkFirstBar(bySession, source, resolver);
    checkKeptNames(bySession, source, resolver);
    if (length !== DAY) return bySession;
    // Daily bars are kept by month. A month of trades would fit no worker, and would be read again every night.
    const sessions = helper("sessions", bySession);
    const byMonth: Shape = { ...bySession.shape, table: { columns, unit: "month" } };
    return { ...bySession, shape: byMonth, inputs: tablesByName([sessions]), from: sessions.name };
  },

  reads(settings, span) {
    const from = settings.shape.table.unit === "month" ? span.from : firstRead(settings, span);
    return [{ dataset: settings.from, span: { from, to: span.to } }];
  },

  async compute(computation) {
    const { settings, partitions, view, connection } = computation;
    if (settings.shape.table.unit === "month") return { query: `from ${view(settings.from)}` };
    const sessions = sessionsMade(
      settings,
      partitions.map(({ span }) => span),
    );
    const parts = partsOf(settings, await withOwnRows(connection, view(settings.from), sessions));
    if (parts.length === 0) return { query: selectFiles([], settings.shape.table.columns) };
    const queryOf = settings.quoteOpen ? quoteBarsQuery : resampleQuery;
    const queries = (await symbolGroups(connection, view(settings.from))).map((rows) => queryOf(settings, rows, parts));
    const ofTape = settings.volumeOnly || settings.closeAuction;
    const notes: Record<string, SpliceNote | TapeNote> = await noteMidnights(computation, parts);
    if (queries.length === 1 && !ofTape) return { query: queries[0]!, notes };
    await connection.run(`create temp table ${BARS} as ${queries[0]}`);
    for (const query of queries.slice(1)) await connection.run(`insert into ${BARS} ${query}`);
    if (!ofTape) return { query: `from ${BARS}`, notes };
    for (const [name, own] of Object.entries(await tapeNotes(connection, BARS)))
      notes[name] = { ...own, ...notes[name] };
    return { query: `from ${BARS} where close is not null`, notes };
  },

  review: (settings, notes) => [
    ...reviewMidnights(settings, notes as SpliceNote[]),
    ...reviewTape(
      settings,
      (notes as TapeNote[]).filter((note) => "volume" in note),
    ),
  ],
};

const BARS = '"some bars"';

/** A holiday's rows wait for their trade date's: alone they would pass for that day's whole bar. */
async function withOwnRows(connection: DuckDBConnection, view: string, sessions: Session[]): Promise<Session[]> {
  if (!sessions.some(({ heldOver }) => heldOver)) return sessions;
  const found = await connection.runAndReadAll(`select distinct ${dayNumber("session")} from ${view}`);
  const days = new Set(found.getColumnsJS()[0]);
  return sessions.filter(({ day }) => days.has(day));
}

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
