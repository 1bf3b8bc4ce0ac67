import * as z from "zod";
import { BASIS_KEYS, SOURCED_KEYS } from "../../dataset/keys.ts";
import type { Dataset } from "../../dataset/kind.ts";
import { type ActiveRules, OR_ACCEPT, RESEND, type Rules } from "../../dataset/rules.ts";
import type { Settings } from "../../dataset/settings.ts";
import { datasetName, oneOrMany } from "../../dataset/values.ts";
import { COMMON_RULES } from "../rules.ts";

export const PRICE_KEYS = {
  ...SOURCED_KEYS,
  extendedHours: z.enum(["reject", "keep", "drop"]).default("reject"),
  priceScale: z.number().positive().default(1).describe("What prices are multiplied by."),
  tolerate: z
    .number()
    .min(0)
    .max(1)
    .default(0)
    .describe("The share of a session's symbols that may be bad or missing."),
  ...BASIS_KEYS,
  actions: oneOrMany(datasetName).optional().describe("Datasets of splits that explain jumps to the price rules."),
};

/** For kinds that may have several rows at one time. */
export const TIED_KEYS = {
  boundary: z
    .union([z.enum(["cut", "overlap", "last-time"]), z.int().min(1)], {
      error: "must be cut, overlap, last-time, or the number of rows that each file repeats",
    })
    .optional()
    .describe(
      "What a file repeats of the one before, or how many rows, where that ends at the time at which it starts.",
    ),
};

export interface PriceSettings extends Settings {
  extendedHours: "reject" | "keep" | "drop";
  priceScale: number;
  actions?: string[] | undefined;
}

/** The rules of every kind that holds prices through time. */
export const PRICE_RULES = {
  ...COMMON_RULES,
  "negative-volume": { severity: "error", remedy: `${RESEND}, or set columns if that column is not the volume.` },
  "wrong-session": {
    severity: "error",
    remedy:
      "Set timezone if the times are shifted. In path, write {date} if files are cut at midnight, or * for the date if they span sessions, as CME's do after a holiday.",
  },
  "closed-day": {
    severity: "error",
    remedy: "Run barlake retract for that date, or add it under calendars if the exchange did trade.",
  },
  "outside-session": {
    severity: "error",
    remedy: "Check timezone and label, or set extendedHours: keep or drop if the vendor sends such bars.",
  },
  "stray-rows": {
    severity: "warning",
    adjustable: {},
    remedy: "Nothing, if they are real. Set extendedHours: drop to leave them out.",
  },
  "shifted-session": {
    severity: "error",
    adjustable: {},
    remedy: `Set timezone to the zone that the vendor writes times in, ${OR_ACCEPT}.`,
  },
  "incomplete-session": {
    severity: "error",
    adjustable: {},
    onceDue: true,
    ofCoverage: true,
    remedy: "Ask the vendor for that day's file, or run barlake accept to do without it.",
  },
  "silent-symbol": {
    severity: "warning",
    adjustable: {},
    onceDue: true,
    ofCoverage: true,
    remedy: "Nothing, if it was halted or has stopped trading. Otherwise ask the vendor for those rows.",
  },
  "repeated-file": {
    severity: "error",
    adjustable: {},
    remedy: `Ask the vendor for that session's own file, ${OR_ACCEPT}.`,
  },
  "changed-unit": {
    severity: "error",
    adjustable: { factor: 10 },
    remedy: `${RESEND} in the earlier unit, ${OR_ACCEPT}.`,
  },
  "partial-rebase": {
    severity: "error",
    adjustable: {},
    remedy: "Have the whole history sent again under that name. To do without the earlier rows, run barlake accept.",
  },
  "unfinished-session": {
    severity: "error",
    adjustable: {},
    onceDue: true,
    ofWhole: true,
    remedy: `Fetch the file again after the close, ${OR_ACCEPT}.`,
  },
  "disordered-ts": {
    severity: "error",
    adjustable: {},
    remedy: `${RESEND} in order, or set rules: { disordered-ts: warning } to sort such files.`,
  },
  "non-positive-price": { severity: "error", adjustable: {}, remedy: `${RESEND}, ${OR_ACCEPT}.` },
  "shrunk-slice": { severity: "error", adjustable: { rows: 5, ratio: 0.9 }, remedy: `${RESEND} whole, ${OR_ACCEPT}.` },
  "price-spike": { severity: "error", adjustable: { factor: 10 }, remedy: `${RESEND}, ${OR_ACCEPT}.` },
  "price-jump": {
    severity: "warning",
    adjustable: { factor: 10 },
    remedy: "Look for a split or a change of units. Run barlake accept if it is right, or barlake retract if not.",
  },
  "split-like-jump": {
    severity: "warning",
    adjustable: {},
    remedy: `Ask the vendor whether it has applied every split to every day, ${OR_ACCEPT}.`,
  },
  "low-volume": {
    severity: "warning",
    adjustable: { ratio: 0.1, minVolume: 5000 },
    remedy: `Ask the vendor whether it left out trades, ${OR_ACCEPT}.`,
  },
  "thin-session": {
    severity: "error",
    adjustable: { ratio: 0.75, minSymbols: 10, minRows: 50 },
    onceDue: true,
    ofCoverage: true,
    remedy: `Ask the vendor for the rest, ${OR_ACCEPT}.`,
  },
  "rebased-history": {
    severity: "warning",
    remedy: "Nothing, if a split or dividend explains it. Set prices: raw if this vendor never adjusts.",
  },
  "unknown-symbol": {
    severity: "warning",
    remedy: "Give the vendor's spelling under symbols, or take it off the list.",
  },
} as const satisfies Rules;

/** For the kinds that have `TIED_KEYS`. */
export const TIED_RULES = {
  ...PRICE_RULES,
  "ambiguous-boundary": {
    severity: "error",
    adjustable: {},
    remedy: "Set boundary, or give it to barlake accept with --boundary.",
  },
  "doubled-rows": {
    severity: "error",
    adjustable: {},
    remedy: `${RESEND} with each row once. If they are real, keep a column that tells them apart, or run barlake accept.`,
  },
} as const satisfies Rules;

export type PriceRules = ActiveRules<typeof PRICE_RULES>;

export type PriceDataset = Dataset<PriceSettings, typeof PRICE_RULES>;
