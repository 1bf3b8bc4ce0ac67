/** The best levels of an order book, on a grid of time. */

import * as z from "zod";
import { DAY } from "../../base/day.ts";
import { parseDuration } from "../../base/interval.ts";
import { LIMITS } from "../../base/limits.ts";
import { datasetName } from "../../dataset/values.ts";
import { columnsOf } from "../../table/table.ts";
import { type DerivedKind, tablesByName } from "../kind.ts";
import { depthChecks } from "./checks.ts";
import { losses, lossesOf, lossesReached } from "./losses.ts";
import { remarksOn } from "./remarks.ts";
import type { DepthSettings } from "./settings.ts";
import { eventsReached } from "./slices.ts";

const LEAST_STEP = 10;
const INTERVAL = `must be Nms, Ns, Nm or Nh, from ${LEAST_STEP}ms to under a day, such as 1s`;

function isStep(text: string): boolean {
  return /^[1-9]\d*(ms|[smh])$/.test(text) && parseDuration(text)! >= LEAST_STEP && parseDuration(text)! < DAY;
}

const depthSchema = z.strictObject({
  kind: z.literal("depth"),
  from: datasetName.describe("A dataset of kind book."),
  interval: z.string({ error: INTERVAL }).refine(isStep, INTERVAL).describe("How often the book is shown."),
  levels: z.int().min(1).max(10_000).default(10).describe("How many prices of each side are shown."),
  hours: z.enum(["regular", "extended"]).default("regular").describe("Whether times outside regular hours are shown."),
  lookback: z.int().min(0).max(60).default(5).describe("How many sessions before its own a book's snapshot may lie."),
  withoutSnapshot: z
    .enum(["empty", "partial"])
    .optional()
    .describe("Where no snapshot comes first: the book starts empty, or shows just the orders that the events name."),
});

const COLUMNS = columnsOf({
  symbol: "text",
  ts: "timestamp",
  level: "integer",
  bid: "double",
  bid_size: "double",
  ask: "double",
  ask_size: "double",
  session: "date",
});

export const depth: DerivedKind<z.infer<typeof depthSchema>, DepthSettings> = {
  keys: depthSchema,
  resolve({ from, interval, levels, hours, lookback, withoutSnapshot }, resolver) {
    const source = resolver.input("from", from, ["book"]);
    const { calendar, start, end, due, prices } = source;
    const lost = resolver.helper("losses", lossesOf(source, { lookback, levels, withoutSnapshot }));
    return {
      kind: "depth",
      shape: { rows: "depth", table: { columns: COLUMNS, unit: "day" }, calendar, interval, start, end, due, prices },
      order: ["symbol", "ts", "level"],
      inputs: tablesByName([source, lost]),
      from,
      losses: lost.name,
      step: parseDuration(interval)!,
      levels,
      hours,
      lookback,
      withoutSnapshot,
    };
  },

  helpers: { "book-losses": losses },

  reads: (settings, span) => [...eventsReached(settings, span), ...lossesReached(settings, span)],

  consult: remarksOn,

  // A quiet book gives far more rows than it reads.
  batchPartitions: ({ step, levels }) => Math.min(20, Math.ceil(LIMITS.whole.rows / 10 / ((levels * DAY) / step))),

  compute: async (batch) => (await import("./build.ts")).buildDepth(batch),
  checks: (_ports, _name, settings) => depthChecks(settings),
};
