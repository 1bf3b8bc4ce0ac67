import * as z from "zod";
import { parseDuration } from "../../base/interval.ts";
import { columnsKey, REFERENCE_KEYS } from "../../dataset/keys.ts";
import type { Dataset } from "../../dataset/kind.ts";
import { OR_ACCEPT, type Rules } from "../../dataset/rules.ts";
import type { Settings } from "../../dataset/settings.ts";
import { oneOrMany, text } from "../../dataset/values.ts";
import { UNIT_RULES } from "../../judge/rescaled.ts";
import { CHOOSE, COMMON_RULES } from "../../judge/rules.ts";
import { EVERY, type Every } from "./periods.ts";

const A_LAG = "must be a length of time such as 0d, 14d or 36h";

export const SERIES_KEYS = z.strictObject({
  kind: z.literal("series"),
  ...REFERENCE_KEYS,
  every: z.enum(EVERY).optional().describe("How long a period is. Without it, the series is never stale."),
  lag: z
    .string({ error: A_LAG })
    .refine((value) => parseDuration(value) !== undefined, A_LAG)
    .optional()
    .describe("For files that do not say when a value came out: how long after its period's end it did."),
  fields: z.array(text).min(1).optional().describe("The fields to load. By default, all."),
  columns: columnsKey({
    period: text,
    available_at: oneOrMany(text).nullable(),
    field: text.nullable(),
    value: text,
  }),
});

export const SERIES_RULES = {
  ...COMMON_RULES,
  ...UNIT_RULES,
  "conflicting-files": {
    severity: "error",
    remedy: `${CHOOSE}. Under lag, a changed value is kept as a revision only if each download has the same name.`,
  },
  "conflicting-values": {
    severity: "error",
    remedy: "Name the column that tells them apart under columns, as symbol, field or available_at, or set where.",
  },
  "undated-revision": {
    severity: "error",
    adjustable: {},
    remedy: "Save each download under the same name, or choose a file with barlake accept and --file NAME.",
  },
  "released-early": {
    severity: "error",
    adjustable: {},
    remedy: `Check the columns of period and available_at, ${OR_ACCEPT}. For forecasts, turn the rule off.`,
  },
  "released-with-period": {
    severity: "error",
    adjustable: {},
    remedy: `Name the column of the real release under columns, or set columns: { available_at: null } and lag, ${OR_ACCEPT}.`,
  },
  "lag-within-period": {
    severity: "error",
    adjustable: {},
    remedy:
      "Set every to the length of a period, so that lag counts from its end, or lengthen lag. If values do come out so early, turn the rule off.",
  },
  "stale-series": {
    severity: "error",
    adjustable: {},
    remedy:
      "Deliver a newer file, or check every, lag and grace. If the series has ended, set end, or run barlake accept with --file NAME.",
  },
} as const satisfies Rules;

export interface SeriesSettings extends Settings {
  every?: Every | undefined;
  lag?: string | undefined;
  fields?: string[] | undefined;
}

export type SeriesDataset = Dataset<SeriesSettings, typeof SERIES_RULES>;

/** The zone in which a day ends. */
export function dayZoneOf({ settings, calendar }: SeriesDataset): string {
  return settings.timezone ?? calendar.timezone;
}
