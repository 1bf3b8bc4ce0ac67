import { random } from "../../support/bars.ts";
import { dailySlots, market } from "../research/market.ts";
import { normalOf } from "../research/scored.ts";

export const MODEL = { kind: "model", from: "panel", minSessions: 20, retrain: 20 };
export const SCORES = { kind: "predictions", from: "ranker" };
export const WATCH = { kind: "monitor", from: "scores" };

/** A model of prices that trend, with a backfill up to `to` but for its last sessions, which come on `nights` of their own. */
export async function modelled({ symbols = 12, to = "2025-05-30", nights = 0, others = {}, features = {} } = {}) {
  const slots = dailySlots("2025-01-02", to);
  const normal = normalOf(random("modelled"));
  const bars = Array.from({ length: symbols }, (_, i) => `S${i}`).flatMap((symbol) => {
    let [close, trend] = [100, 0];
    return slots.map((slot, i) => {
      trend = 0.95 * trend + 0.001 * normal();
      const open = close * (1 + 0.002 * normal());
      close = open * (1 + trend + 0.01 * normal());
      const [high, low] = [Math.max(open, close) * 1.004, Math.min(open, close) * 0.996];
      return { symbol, ...slot, open, high, low, close, volume: 9000 + 7 * i };
    });
  });
  const own = market({
    bars,
    keys: { end: undefined },
    panel: { features: { mom: { return: 10 }, rev: { return: 1 }, ...features }, labels: { fwd: { horizon: 1 } } },
    others: { ranker: MODEL, scores: SCORES, ...others },
  });
  for (const { session } of slots.slice(-1 - nights)) {
    own.setBars(bars.filter((bar) => bar.session <= session));
    own.setClock(`${session}T23:45:00Z`);
    await own.run();
  }
  return own;
}
