import * as z from "zod";
import { BASIS_KEYS, columnsKey, REFERENCE_KEYS } from "../../dataset/keys.ts";
import type { Dataset } from "../../dataset/kind.ts";
import { OR_ACCEPT, type Rules } from "../../dataset/rules.ts";
import type { Settings } from "../../dataset/settings.ts";
import { text } from "../../dataset/values.ts";
import { COMMON_RULES } from "../../judge/rules.ts";

export const TYPES = ["dividend", "split", "spinoff", "delisting"] as const;

export const ACTION_KEYS = z.strictObject({
  kind: z.literal("actions"),
  ...REFERENCE_KEYS,
  ...BASIS_KEYS,
  currency: z
    .string()
    .regex(/^[A-Za-z]{3}$/, "must be a code of three letters, such as USD, or GBX for pence")
    .optional()
    .describe("That of the prices. A payment that the vendor states in another is refused."),
  columns: columnsKey({
    ex_date: text,
    type: z.union([text, z.strictObject({ constant: z.enum(TYPES) })]),
    value: text,
    numerator: text,
    denominator: text,
    split: text.nullable(),
    dividend: text.nullable(),
    currency: text.nullable(),
  }),
});

export const ACTION_RULES = {
  ...COMMON_RULES,
  "conflicting-actions": {
    severity: "error",
    adjustable: {},
    remedy: "Ask the vendor which is right, or run barlake accept to load it as it stands.",
  },
  "missing-action": {
    severity: "error",
    adjustable: {},
    remedy:
      "It stays in the lake, and is not applied. Run barlake retract if it did not happen on that day, or barlake accept if it did. For a file of each day's news, set rules: { missing-action: off }.",
  },
  "foreign-currency": {
    severity: "error",
    adjustable: {},
    remedy:
      "Have it sent in the currency of the prices. Run barlake retract to do without it, or barlake accept to take it as it stands.",
  },
  "changed-unit": {
    severity: "error",
    adjustable: {},
    remedy:
      "It is not applied. Have the file sent in its earlier unit, or run barlake accept on its dates if the new one is right.",
  },
  "closed-ex-date": { severity: "warning", adjustable: {}, remedy: `Check the date, ${OR_ACCEPT}.` },
} as const satisfies Rules;

export type ActionDataset = Dataset<Settings & { currency?: string | undefined }, typeof ACTION_RULES>;

export type ActionType = (typeof TYPES)[number];

/** By the `topic` of its slices, which is stored. Rows of no known type have the one between. */
export const TOPICS = ["dividend", "split", undefined, "spinoff", "delisting"] as const;

/** The holders of a delisted share may have got nothing. */
export function isPossible(type: string, value: number): boolean {
  return value < Infinity && (value > 0 || (value === 0 && type === "delisting"));
}
