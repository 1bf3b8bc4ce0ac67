import * as z from "zod";
import { columnsKey, REFERENCE_KEYS } from "../../dataset/keys.ts";
import type { Dataset } from "../../dataset/kind.ts";
import { OR_ACCEPT, type Rules } from "../../dataset/rules.ts";
import type { Settings } from "../../dataset/settings.ts";
import { oneOrMany, text } from "../../dataset/values.ts";
import { UNIT_RULES } from "../../judge/rescaled.ts";
import { COMMON_RULES } from "../../judge/rules.ts";

export const FIGURE_KEYS = z.strictObject({
  kind: z.literal("fundamentals"),
  ...REFERENCE_KEYS,
  fields: z
    .array(text)
    .min(1)
    .optional()
    .describe("The fields to load. In a file with a column for each, their headers."),
  columns: columnsKey({
    period_end: text,
    filed_at: oneOrMany(text),
    field: text,
    value: text,
    period: text.nullable(),
    period_start: text.nullable(),
  }),
});

export const FIGURE_RULES = {
  ...COMMON_RULES,
  ...UNIT_RULES,
  "filed-early": {
    severity: "error",
    adjustable: {},
    remedy: `Check that filed_at is the column of the filing's time, ${OR_ACCEPT}.`,
  },
  "filed-at-period-end": {
    severity: "error",
    adjustable: {},
    remedy: `Name the column of the real filing with columns: { filed_at: HEADER }, or get a file that has one, ${OR_ACCEPT}.`,
  },
  "conflicting-figures": {
    severity: "error",
    remedy: "If they are of periods of different length, name period or period_start under columns.",
  },
} as const satisfies Rules;

export type FigureDataset = Dataset<Settings & { fields?: string[] }, typeof FIGURE_RULES>;

/** How long a figure's period is. Null where the file does not say. */
export const PERIODS = ["instant", "quarter", "half", "nine-months", "year", "other"] as const;

export type Period = (typeof PERIODS)[number];
