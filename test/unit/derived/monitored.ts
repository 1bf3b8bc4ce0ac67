/** A small lake with a panel and its monitor. */

import { dailySlots, intradaySlots, market, walk } from "../research/market.ts";

export const FEATURES = {
  ret: { return: 1 },
  vol: { volatility: 10 },
  slow: { return: 30 },
  traded: { dollarVolume: 10 },
  shares: { sql: "volume" },
  up: { sql: "(close > open)::double" },
};

export function monitored({ from = "2025-01-02", to, symbols = 12, minutes, features = FEATURES, monitor, ...rest }) {
  const slots = minutes ? intradaySlots(from, to, minutes) : dailySlots(from, to);
  const bars = Array.from({ length: symbols }, (_, i) => walk(`S${i}`, slots)).flat();
  const lake = market({
    bars,
    keys: { ...(minutes && { interval: `${minutes}m` }), end: undefined },
    panel: { features, labels: { fwd: { horizon: 3 } } },
    others: { watch: { kind: "monitor", from: "panel", ...monitor } },
    ...rest,
  });
  const days = [...new Set(slots.map(({ session }) => session))];
  return Object.assign(lake, {
    bars,
    days,
    /** Runs on the morning after the session at `place`, with each bar up to it as `change` gives it. */
    async night(place, change = (bar) => bar) {
      lake.setBars(
        bars.filter(({ session }) => session <= days[place]).map((bar) => change(bar, days.indexOf(bar.session))),
      );
      lake.setClock(Date.parse(days[place]) + 32 * 3_600_000);
      return (await lake.run()).watch;
    },
  });
}
