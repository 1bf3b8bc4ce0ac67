/** Prints the figures of docs/derive/monitoring.md: `npx tsx test/support/drift-figures.ts`. */

import { groupBy, quantile, sum } from "../../shared/base/collections.ts";
import { drawn, judged, planted, simulate } from "./drift.ts";

const seeds = (count) => Array.from({ length: count }, (_, i) => 1000 + i);

/** Sessions from each panel's `change` to the first alert, counting both, and how many panels had a second. */
function delays(panels, every = 1) {
  const alerts = panels.map(({ change, ...panel }) =>
    judged(panel).flatMap(({ breaks: [{ at }] }) => (at >= change ? Math.floor((at - change) / every) + 1 : [])),
  );
  const first = alerts.map(([delay = Infinity]) => delay);
  const [half, all] = [0.5, 1].map((share) => quantile(first, share));
  const [soon, again] = [first.filter((delay) => delay <= 10), alerts.filter(({ length }) => length > 1)];
  return `median ${half}, longest ${all}; of ${panels.length}, within ten ${soon.length}, and another alert in ${again.length}`;
}

const FACTORS = [1000, 100, 10, 0.1, 0.01];

/** Multiplies an input from the 80th session on, for all members or for some. */
function plant(input, factor, members = 40) {
  const panels = seeds(20).map((seed) => planted(seed, { sessions: 160 }, { input, factor, from: 80, members }));
  console.log(`${input} × ${factor} for ${members}:`, delays(panels));
}

const PARTS = {
  quiet() {
    for (const [options, panels] of [
      [{ symbols: 40 }, 50],
      [{ symbols: 40, seasons: true }, 20],
      [{ symbols: 200 }, 10],
    ]) {
      const causes = seeds(panels).flatMap((seed) => {
        const panel = simulate(seed, { ...options, sessions: 756 });
        return judged(panel).map(({ breaks: [{ feature, type }] }) => `${panel.watch.watched[feature].name}: ${type}`);
      });
      const counts = [...groupBy(causes, String)].map(([cause, { length }]) => `${cause} ${length}`);
      console.log(options, `${causes.length} false alarms in ${3 * panels} years (${counts.join(", ")})`);
    }
  },
  bars() {
    for (const factor of FACTORS) plant("price", factor);
    for (const factor of [...FACTORS, Number.NaN]) plant("volume", factor);
  },
  series() {
    for (const input of ["rate", "slope"]) for (const factor of [...FACTORS, Number.NaN]) plant(input, factor);
  },
  /** Noise about zero, released every so many sessions. Delays are in releases. */
  releases() {
    for (const every of [1, 5, 21]) {
      for (const factor of FACTORS) {
        const change = Math.max(80, 24 * every);
        const read = (at, _, draw) => draw(at - (at % every), 0) * (at >= change ? factor : 1);
        const panels = seeds(20).map((seed) => drawn(seed, change + 20 * every, { own: [{ sql: "a" }, read] }));
        console.log(
          `every ${every} × ${factor}:`,
          delays(
            panels.map((panel) => ({ ...panel, change })),
            every,
          ),
        );
      }
    }
  },
  filings() {
    for (const input of ["filings", "eps"]) for (const factor of [...FACTORS, Number.NaN]) plant(input, factor);
  },
  members() {
    for (const input of ["price", "volume", "signal", "filings"])
      for (const factor of [100, 10, 0.01]) plant(input, factor, 5);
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
      console.log(
        `${symbols} symbols, horizon ${horizon}, IC ${ic.toFixed(3)}:`,
        delays(panels.map((panel) => ({ ...panel, change: 500 }))),
      );
    }
  },
};

for (const part of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS)) PARTS[part]();
