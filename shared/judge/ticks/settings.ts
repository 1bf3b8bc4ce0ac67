/** The keys and rules that quotes and books share. */

import type { Rules } from "../../dataset/rules.ts";
import { oneOrMany, text } from "../../dataset/values.ts";
import { TIED_RULES } from "../prices/settings.ts";

/** Under `columns`. Null says that a column with the usual header is something else. */
export const FEED_COLUMNS = { ts: oneOrMany(text), received: text.nullable(), venue: text.nullable() };

export const FEED_RULES = {
  ...TIED_RULES,
  "negative-volume": { severity: "error", remedy: "Ask the vendor to resend it, or set columns if that is no size." },
  "outside-session": {
    severity: "error",
    remedy: "Check timezone, or set extendedHours: keep or drop if the vendor sends rows outside regular hours.",
  },
  "non-positive-price": {
    severity: "error",
    adjustable: {},
    remedy:
      "Leave spreads out with where, or give them a dataset with non-positive-price, price-spike and price-jump off under rules.",
  },
  "sequence-gap": {
    severity: "warning",
    adjustable: {},
    remedy: "Ask the vendor for the lost events. Run barlake accept to do without them.",
  },
} as const satisfies Rules;
