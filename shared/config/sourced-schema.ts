/** The keys of datasets that have a source. */

import * as z from "zod";
import { parseDuration, parseInterval } from "../base/interval.ts";
import { parseDue } from "../calendar/due.ts";
import { ADJUSTABLE, ruleOf } from "../dataset/rules.ts";
import { sourceSchema } from "../dataset/source-schema.ts";
import { datasetName, date, oneOrMany, text, timezone } from "../dataset/values.ts";

const life = z.strictObject({ vendor: text.optional(), from: date.optional(), to: date.optional() });

const symbols = z
  .union([z.array(text).min(1), z.record(text, z.union([text, life, z.null()]))])
  .describe("The symbols to load: a list, or a map to the vendor's spelling and the symbol's life.");

const severity = z.enum(["error", "warning", "off"]);

const rules = z
  .strictObject(
    Object.fromEntries(
      ADJUSTABLE.map((id) => {
        const thresholds = Object.keys(ruleOf(id).adjustable ?? {}).map((key) => {
          const number = key === "factor" ? z.number().min(1.5) : z.number().nonnegative();
          return [key, (key === "ratio" ? number.max(1) : number).optional()];
        });
        const detailed = z.strictObject({ severity: severity.optional(), ...Object.fromEntries(thresholds) });
        return [id, z.union([severity, detailed]).optional()];
      }),
    ),
  )
  .describe("Severity and thresholds, by rule id.");

/** Keys of every dataset with a source. */
const sourced = {
  calendar: text.describe("A built-in calendar such as XNYS, 24/7 or weekdays, or one under calendars."),
  start: date.describe("The first session that should exist."),
  end: date.optional().describe("The last session that should exist."),
  source: sourceSchema,
  symbols: symbols.optional(),
  rename: z.strictObject({ stripSuffix: text.optional(), upperCase: z.boolean().optional() }).optional(),
  header: z.array(z.string()).min(1).optional().describe("The column names of a file that has none."),
  records: text.optional().describe("Where a JSON file keeps its rows, such as results."),
  timezone: timezone.optional().describe("The zone of times written without one."),
  dateFormat: text.optional().describe("Unicode tokens, epoch-s, epoch-ms, epoch-us, epoch-ns, ms-of-day or excel."),
  decimal: z.enum([".", ","]).optional().describe("The decimal mark, for files that cannot show it."),
  delimiter: z.string().length(1).optional().describe("The field separator, for files that cannot show it."),
  due: z
    .string()
    .refine((value) => parseDue(value) !== undefined, 'must be a local time such as "18:30" or "+1d 11:00"')
    .optional()
    .describe("When the vendor should have delivered, in the exchange's zone."),
  grace: z
    .string()
    .refine((value) => parseDuration(value) !== undefined, "must be a length of time such as 90m or 2h")
    .optional()
    .describe("How long after due the dataset still counts as fresh."),
  rules: rules.optional(),
};

function columns<Shape extends z.ZodRawShape>(shape: Shape) {
  return z
    .strictObject({ symbol: text.nullable(), ...shape })
    .partial()
    .optional()
    .describe("Lake column to vendor header, where the header is not recognised.");
}

const prices = z.enum(["raw", "split-adjusted", "adjusted"]).optional().describe("What the vendor has already done.");
const adjustedAsOf = date.optional().describe("The day on which an adjusted file was made.");

/** Keys of prices through time. */
const series = {
  ...sourced,
  extendedHours: z.enum(["reject", "keep", "drop"]).default("reject"),
  priceScale: z.number().positive().default(1).describe("What prices are multiplied by."),
  tolerate: z
    .number()
    .min(0)
    .max(1)
    .default(0)
    .describe("The share of a session's symbols that may be bad or missing."),
  prices,
  adjustedAsOf,
  actions: oneOrMany(datasetName).optional().describe("Datasets of splits that explain jumps to the price rules."),
};

/** Reference data has no sessions to miss. */
const reference = { ...sourced, calendar: sourced.calendar.default("24/7"), start: sourced.start.optional() };

const bars = z.strictObject({
  kind: z.literal("bars"),
  interval: z
    .string({ error: "must be Ns, Nm, Nh or 1d, such as 5m" })
    .refine((value) => parseInterval(value) !== undefined, "must be Ns, Nm or Nh of under a day, or 1d"),
  ...series,
  columns: columns({ ts: oneOrMany(text), open: text, high: text, low: text, close: text, volume: text.nullable() }),
  missingBars: z.enum(["reject", "allow"]).default("reject"),
  label: z.enum(["start", "end"]).optional().describe("Whether the vendor stamps a bar with its start or its end."),
});

const trades = z.strictObject({
  kind: z.literal("trades"),
  ...series,
  columns: columns({ ts: oneOrMany(text), price: text, size: text, condition: text }),
});

const actions = z.strictObject({
  kind: z.literal("actions"),
  ...reference,
  prices,
  adjustedAsOf,
  columns: columns({
    ex_date: text,
    type: z.union([text, z.strictObject({ constant: z.enum(["split", "dividend"]) })]),
    value: text,
    numerator: text,
    denominator: text,
    split: text.nullable(),
    dividend: text.nullable(),
  }),
});

const interval = { valid_from: text, valid_to: text.nullable() };
const exclusiveEnd = z.boolean().optional().describe("The file gives the day after an interval, not its last.");

const securities = z.strictObject({
  kind: z.literal("securities"),
  ...reference,
  exclusiveEnd,
  columns: columns({ security_id: text, ...interval }),
});

const universe = z.strictObject({
  kind: z.literal("universe"),
  ...reference,
  exclusiveEnd,
  columns: columns(interval),
});

const fundamentals = z.strictObject({
  kind: z.literal("fundamentals"),
  ...reference,
  fields: z
    .array(text)
    .min(1)
    .optional()
    .describe("The fields to load. In a file with a column for each, their headers."),
  columns: columns({
    period_end: text,
    filed_at: oneOrMany(text),
    field: text,
    value: text,
    period: text.nullable(),
    period_start: text.nullable(),
  }),
});

export const sourcedSchemas = [bars, trades, actions, securities, universe, fundamentals] as const;

export type SourcedConfig = z.infer<(typeof sourcedSchemas)[number]>;

/** Every key that some kind has. */
export type SourcedKeys = Omit<z.infer<typeof bars>, "kind" | "columns"> &
  Pick<z.infer<typeof universe>, "exclusiveEnd"> &
  Pick<z.infer<typeof fundamentals>, "fields">;
