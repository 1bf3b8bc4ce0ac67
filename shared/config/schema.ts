import * as z from "zod";
import { parseDue } from "../calendar/due.ts";
import { ADJUSTABLE, ruleOf } from "../rules/catalog.ts";
import { parseInterval } from "../time/interval.ts";
import { sourceSchema } from "./source-schema.ts";
import { clockTime, datasetName, date, oneOrMany, text, timezone } from "./values.ts";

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
  dateFormat: text.optional().describe("Unicode tokens, epoch-s, epoch-ms, epoch-us, epoch-ns or ms-of-day."),
  decimal: z.enum([".", ","]).optional().describe("The decimal mark, for files that cannot show it."),
  delimiter: z.string().length(1).optional().describe("The field separator, for files that cannot show it."),
  due: z
    .string()
    .refine((value) => parseDue(value) !== undefined, 'must be a local time such as "18:30" or "+1d 11:00"')
    .optional()
    .describe("When the vendor should have delivered, in the exchange's zone."),
  rules: rules.optional(),
};

const bars = z.strictObject({
  kind: z.literal("bars"),
  interval: z
    .string({ error: "must be Ns, Nm, Nh or 1d, such as 5m" })
    .refine((value) => parseInterval(value) !== undefined, "must be Ns, Nm or Nh of under a day, or 1d"),
  ...sourced,
  columns: z
    .strictObject({
      symbol: text.nullable(),
      ts: oneOrMany(text),
      open: text,
      high: text,
      low: text,
      close: text,
      volume: text.nullable(),
    })
    .partial()
    .optional()
    .describe("Lake column to vendor header, where the header is not recognised."),
  missingBars: z.enum(["reject", "allow"]).default("reject"),
  extendedHours: z.enum(["reject", "keep", "drop"]).default("reject"),
  label: z.enum(["start", "end"]).optional().describe("Whether the vendor stamps a bar with its start or its end."),
  priceScale: z.number().positive().default(1).describe("What prices are multiplied by."),
  tolerate: z
    .number()
    .min(0)
    .max(1)
    .default(0)
    .describe("The share of a session's symbols that may be bad or missing."),
});

const calendar = z.strictObject({
  closed: z.array(date).optional(),
  earlyClose: z.record(date, clockTime).optional(),
  open: z.record(date, z.strictObject({ open: clockTime, close: clockTime })).optional(),
  file: text.optional().describe("A CSV of session,open,close[,break_start,break_end] in UTC."),
  timezone: timezone.optional(),
});

export const configSchema = z.strictObject({
  lake: text.default("./lake").describe("The folder that holds the lake."),
  inbox: text.default(".").describe("Where vendor files land."),
  calendars: z.record(text, calendar).optional(),
  datasets: z.record(datasetName, z.discriminatedUnion("kind", [bars])),
});

export type ConfigFile = z.infer<typeof configSchema>;
export type BarsConfig = z.infer<typeof bars>;
