import * as z from "zod";
import { parseInterval } from "../../base/interval.ts";
import { columnsKey } from "../../dataset/keys.ts";
import type { Dataset } from "../../dataset/kind.ts";
import { OR_ACCEPT, RESEND, type Rules } from "../../dataset/rules.ts";
import { type Complain, oneOrMany, text } from "../../dataset/values.ts";
import { PRICE_KIND } from "../../judge/prices/kind.ts";
import { PRICE_KEYS, PRICE_RULES, type PriceSettings } from "../../judge/prices/settings.ts";

export const BAR_KEYS = z.strictObject({
  kind: z.literal("bars"),
  interval: z
    .string({ error: "must be Ns, Nm, Nh or 1d, such as 5m" })
    .refine((value) => parseInterval(value) !== undefined, "must be Ns, Nm or Nh of under a day, or 1d"),
  ...PRICE_KEYS,
  columns: columnsKey({ ts: oneOrMany(text), open: text, high: text, low: text, close: text, volume: text.nullable() }),
  missingBars: z.enum(["reject", "allow"]).default("reject"),
  label: z.enum(["start", "end"]).optional().describe("Whether the vendor stamps a bar with its start or its end."),
  grid: z
    .enum(["open", "clock"])
    .optional()
    .describe("Whether bars count from the open, the default, or start by the clock, such as on the hour."),
});

export type BarSettings = PriceSettings & Pick<z.infer<typeof BAR_KEYS>, "interval" | "missingBars" | "label" | "grid">;

export const BAR_RULES = {
  ...PRICE_RULES,
  "repeated-ts": {
    severity: "error",
    remedy: `${RESEND} with each bar once. If a column tells the rows apart, such as a series or a venue, choose with where. If the bars are shorter, set interval.`,
  },
  "off-grid": {
    severity: "error",
    remedy:
      "Check interval and label. Bars count from the open, and from the end of a break: set grid: clock if they start by the clock, such as on the hour.",
  },
  "inconsistent-ohlc": { severity: "error", adjustable: {}, remedy: `${RESEND}, or set columns if they are swapped.` },
  "missing-bars": {
    severity: "error",
    adjustable: {},
    ofWhole: true,
    remedy: `${RESEND}, or set missingBars: allow if it omits bars with no trades.`,
  },
  "coarse-bars": {
    severity: "error",
    adjustable: {},
    remedy: `${RESEND} at the dataset's interval, or set interval if all its bars are longer, ${OR_ACCEPT}.`,
  },
  "cumulative-volume": {
    severity: "error",
    adjustable: {},
    remedy: `${RESEND} with each bar's own volume, or set columns if another column has that, ${OR_ACCEPT}.`,
  },
  "empty-bars": {
    severity: "error",
    adjustable: { minSymbols: 3 },
    onceDue: true,
    ofCoverage: true,
    remedy: "Ask the vendor about an outage, or run barlake accept if trading was halted.",
  },
} as const satisfies Rules;

export type BarDataset = Dataset<BarSettings, typeof BAR_RULES>;

export function resolveBars(config: z.infer<typeof BAR_KEYS>, complain: Complain): Partial<BarSettings> {
  const { missingBars, extendedHours, interval, label, grid } = config;
  if ((missingBars !== "reject" || extendedHours !== "reject") && interval !== "1d" && !label) {
    const why = "once missingBars or extendedHours is relaxed, since the calendar can then no longer tell";
    complain("label", `is required ${why}. Set label: start, or label: end if a time marks the end of its bar.`);
  }
  if (grid === "clock" && interval === "1d") complain("grid", "is for intraday bars, and these are daily. Remove it.");
  return {
    ...PRICE_KIND.resolve(config),
    label: interval === "1d" ? label : (label ?? "start"),
    // Spelling out the default must not have a lake judged again.
    grid: grid === "clock" ? grid : undefined,
  };
}

/** In milliseconds. */
export function intervalOf({ settings }: BarDataset): number {
  return parseInterval(settings.interval)!;
}
