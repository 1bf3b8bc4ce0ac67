import * as z from "zod";
import { columnsKey } from "../../dataset/keys.ts";
import type { Dataset } from "../../dataset/kind.ts";
import { OR_ACCEPT, type Rules } from "../../dataset/rules.ts";
import { text } from "../../dataset/values.ts";
import { PRICE_KEYS, type PriceSettings, TIED_KEYS } from "../../judge/prices/settings.ts";
import { FEED_COLUMNS, FEED_RULES } from "../../judge/ticks/settings.ts";

export const QUOTE_KEYS = z.strictObject({
  kind: z.literal("quotes"),
  ...PRICE_KEYS,
  ...TIED_KEYS,
  emptySide: z
    .enum(["absent", "unchanged"])
    .optional()
    .describe("What a row means that has no bid, or no ask: there is none, or the last one still stands."),
  columns: columnsKey({ ...FEED_COLUMNS, bid: text, ask: text, bid_size: text.nullable(), ask_size: text.nullable() }),
});

export interface QuoteSettings extends PriceSettings {
  emptySide?: "absent" | "unchanged" | undefined;
}

export const QUOTE_RULES = {
  ...FEED_RULES,
  "crossed-quotes": {
    severity: "warning",
    adjustable: { ratio: 0 },
    ofWhole: true,
    remedy: "Nothing: such quotes are real. Set a ratio for this rule under rules to hear only of a larger share.",
  },
  "mostly-crossed": {
    severity: "error",
    adjustable: { ratio: 0.5 },
    remedy: `If bid and ask are swapped, name them under columns or header. Otherwise ask the vendor, ${OR_ACCEPT}.`,
  },
  "mostly-wide": {
    severity: "error",
    adjustable: { ratio: 0.5 },
    remedy: `If a size is taken for a price, name both under columns or header. For options or spreads, turn this rule off under rules. Otherwise ask the vendor, ${OR_ACCEPT}.`,
  },
  "one-sided-quotes": {
    severity: "error",
    remedy: "Set emptySide: unchanged if a row leaves out the side that did not change, or absent if there is none.",
  },
} as const satisfies Rules;

export type QuoteDataset = Dataset<QuoteSettings, typeof QUOTE_RULES>;

/** The two sides of some quotes. An absent one is NaN in both its columns. */
export type Sides = Record<"bid" | "ask" | "bid_size" | "ask_size", Float64Array>;
