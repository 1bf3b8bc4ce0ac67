/** The keys of barlake.yaml that the kinds with a source build their own from. */

import * as z from "zod";
import { RunError } from "../base/errors.ts";
import { parseDuration } from "../base/interval.ts";
import { parseDue } from "../calendar/due.ts";
import { keepKey } from "./kept.ts";
import type { RuleSettings } from "./rules.ts";
import { sourceSchema } from "./source-schema.ts";
import { date, oneOrMany, text, vendorZone } from "./values.ts";

const life = z.strictObject({ vendor: text.optional(), from: date.optional(), to: date.optional() });

const symbols = z
  .union([z.array(text).min(1), z.record(text, z.union([text, life, z.null()]))])
  .describe("The symbols to load: a list, or a map to the vendor's spelling and the symbol's life.");

/** Keys of every dataset with a source. */
export const SOURCED_KEYS = {
  calendar: text.describe("A built-in calendar such as XNYS, 24/7 or weekdays, or one under calendars."),
  start: date.describe("The first session that should exist."),
  end: date.optional().describe("The last session that should exist."),
  source: sourceSchema,
  symbols: symbols.optional(),
  rename: z
    .strictObject({
      stripSuffix: text.optional(),
      upperCase: z.boolean().optional(),
      map: z
        .record(text, text)
        .optional()
        .describe("From the vendor's spelling of a symbol to the lake's. Other symbols are left alone."),
    })
    .optional(),
  header: z.array(z.string()).min(1).optional().describe("The column names of a file that has none."),
  where: z
    .record(text, oneOrMany(z.union([z.string(), z.number(), z.boolean()])))
    .optional()
    .describe("Loads only the rows whose vendor column has one of these values, which may hold * and ?."),
  keep: keepKey.optional(),
  corrections: oneOrMany(text).optional().describe("Files that win where they conflict with others, such as fixes/*."),
  records: text.optional().describe("Where a JSON file keeps its rows, such as results; or a sheet, or a DBN schema."),
  timezone: vendorZone.optional().describe("The zone of times written without one."),
  dateFormat: text
    .optional()
    .describe("Unicode tokens, epoch-s, epoch-ms, epoch-us, epoch-ns, ms-of-day, s-of-day or excel."),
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
};

export function columnsKey<Shape extends z.ZodRawShape>(shape: Shape) {
  return z
    .strictObject({ symbol: text.nullable(), ...shape })
    .partial()
    .optional()
    .describe("Lake column to vendor header, where the header is not recognised.");
}

/** Reference data has no sessions to miss. */
export const REFERENCE_KEYS = {
  ...SOURCED_KEYS,
  calendar: SOURCED_KEYS.calendar.default("24/7"),
  start: SOURCED_KEYS.start.optional(),
};

/** Keys of rows that a vendor may have adjusted. */
export const BASIS_KEYS = {
  prices: z.enum(["raw", "split-adjusted", "adjusted"]).optional().describe("What the vendor has already done."),
  adjustedAsOf: date.optional().describe("The day on which an adjusted file was made."),
};

/** A dataset with a source as barlake.yaml gives it, without the keys of its own kind. */
export type SourcedConfig = z.infer<z.ZodObject<typeof REFERENCE_KEYS & typeof BASIS_KEYS>> & {
  kind: string;
  rules?: Record<string, string | RuleSettings[string]>;
};

/** Of a list of kinds, with or without a source, the one that `kind:` names. */
export function kindNamed<Kind extends { keys: z.ZodObject }>(kinds: Kind[], name: string): Kind {
  const found = kinds.find(({ keys }) => keys.shape.kind.value === name);
  if (!found) throw new RunError(`This lake holds a dataset of kind ${name}, which is unknown here. Upgrade barlake.`);
  return found;
}
