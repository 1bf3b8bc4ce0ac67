import * as z from "zod";
import { columnsKey } from "../../dataset/keys.ts";
import type { Dataset } from "../../dataset/kind.ts";
import type { Rules } from "../../dataset/rules.ts";
import { text } from "../../dataset/values.ts";
import { PRICE_KEYS, type PriceSettings, TIED_KEYS } from "../../judge/prices/settings.ts";
import { FEED_COLUMNS, FEED_RULES } from "../../judge/ticks/settings.ts";
import { ACTIONS, type Action, SIDES } from "./events.ts";

const optional = text.nullable();

export const BOOK_KEYS = z.strictObject({
  kind: z.literal("book"),
  ...PRICE_KEYS,
  ...TIED_KEYS,
  words: z
    .strictObject({
      action: z.record(text, z.enum([...ACTIONS, "delete"])).optional(),
      side: z.record(text, z.enum(SIDES).nullable()).optional(),
    })
    .optional()
    .describe("What the vendor's words for actions and sides mean, where they are not recognised."),
  columns: columnsKey({
    ...FEED_COLUMNS,
    action: optional,
    side: text,
    price: text,
    size: text,
    order_id: optional,
    snapshot: optional,
    sequence: optional,
    previous: optional,
  }),
});

export interface BookSettings extends PriceSettings {
  words?: { action?: Record<string, Action | "delete">; side?: Record<string, "bid" | "ask" | null> } | undefined;
}

export const BOOK_RULES = {
  ...FEED_RULES,
  "unknown-order": {
    severity: "warning",
    adjustable: {},
    remedy: "Events are missing before it: ask the vendor for them, and see that where leaves none out.",
  },
  "earlier-orders": {
    severity: "warning",
    adjustable: {},
    ofWhole: true,
    remedy: "Ask the vendor for files that start with a snapshot. If it has none, set rules: { earlier-orders: off }.",
  },
} as const satisfies Rules;

export type BookDataset = Dataset<BookSettings, typeof BOOK_RULES>;
