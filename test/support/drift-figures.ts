/** Prints the figures of docs/derive/monitoring.md: `npx tsx test/support/drift-figures.ts`. */

import { quantile, sum } from "../../shared/base/collections.ts";
import { judged, simulate } from "./drift.ts";

const seeds = (count) => Array.from({ length: count }, (_, i) => 1000 + i);

/** Sessions from `change` to the first alert, counting both, and how many panels had a second. */
function delays(panels, change) {
  const alerts = panels.map((panel) =>
    judged(panel).flatMap(({ breaks: [{ at }] }) => (at >= change ? at - change + 1 : [])),
  );
  const first = alerts.map(([delay = Infinity]) => delay);
  const [half, most, all] = [0.5, 0.9, 1].map((share) => quantile(first, share));
  return `half ${half}, nine in ten ${most}, all ${all}; again in ${alerts.filter(({ length }) => length > 1).length} of ${panels.length}`;
}

const PARTS = {
  quiet() {
    for (const [symbols, panels] of [
      [40, 100],
      [200, 10],
    ]) {
      const alarms = sum(seeds(panels), (seed) => judged(simulate(seed, { symbols, sessions: 756 })).length);
      console.log(`${symbols} symbols: ${alarms} false alarms in ${3 * panels} years`);
    }
  },
  faults() {
    for (const input of ["price", "volume", "rate", "filings"]) {
      for (const factor of [1000, 100, 10, 0.01, ...(input === "price" ? [] : [Number.NaN])]) {
        const unit = (own, at) => (own === input && at >= 80 ? factor : 1);
        console.log(
          `${input} × ${factor}:`,
          delays(
            seeds(20).map((seed) => simulate(seed, { sessions: 160, unit })),
            80,
          ),
        );
      }
    }
  },
  signals() {
    for (const [symbols, strength, horizon] of [
      [40, 0.05, 1],
      [40, 0.1, 1],
      [40, 0.2, 1],
      [40, 0.1, 5],
      [40, 0.3, 5],
      [500, 0.02, 1],
      [500, 0.05, 1],
    ]) {
      const edge = (at) => (at < 500 ? strength : 0);
      const panels = seeds(20).map((seed) =>
        simulate(seed, { symbols, sessions: 1000, only: "signal", horizon, edge }),
      );
      const ic =
        sum(panels, ({ history }) => sum(history.features[0].ics.slice(10, 500), Number) / 490) / panels.length;
      console.log(`${symbols} symbols, horizon ${horizon}, IC ${ic.toFixed(3)}:`, delays(panels, 500));
    }
  },
};

for (const part of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS)) PARTS[part]();
