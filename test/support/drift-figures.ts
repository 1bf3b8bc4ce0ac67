/** Prints the figures of docs/derive/monitoring.md: `npx tsx test/support/drift-figures.ts`. */

import { batches, groupBy, quantile, remember, sum } from "../../shared/base/collections.ts";
import { alertsFrom, drawn, judged, planted, simulate, stormy, twice, twiceInNoise } from "./drift.ts";

/** The thresholds were tuned on seeds under 2000. */
const seeds = (count) => Array.from({ length: count }, (_, i) => 5000 + i);

/** Sessions from each panel's `change` to the first alert, counting both, and how many panels had a second. */
function delays(panels, every = 1) {
  const alerts = panels.map(({ change, ...panel }) =>
    alertsFrom(panel, change).map((at) => Math.floor((at - change) / every) + 1),
  );
  const first = alerts.map(([delay = Infinity]) => delay);
  const [half, all] = [0.5, 1].map((share) => quantile(first, share));
  const [soon, again] = [first.filter((delay) => delay <= 10), alerts.filter(({ length }) => length > 1)];
  return `median ${half}, longest ${all}; of ${panels.length}, within ten ${soon.length}, and another alert in ${again.length}`;
}

const isSoon = (at, change) => at >= change && at < change + 10;

const FACTORS = [1000, 100, 10, 0.1, 0.01];

const FILED = ["sales", "eps", "earnings_yield"];

/** The features that an input reaches, where they are few. The others are simulated once for each seed. */
const REACH = {
  rate: "rate",
  slope: "slope",
  signal: "signal",
  volume: ["traded", "shares"],
  filings: FILED,
  eps: FILED,
};

const sound = new Map();

/** Multiplies an input from the 80th session on, for all members or for some. */
function plant(input, factor, members = 40) {
  const panels = seeds(20).map((seed) => {
    const { watch, history } = remember(sound, seed, () => simulate(seed, { sessions: 160 }));
    const part = planted(seed, { sessions: 160, only: REACH[input] }, { input, factor, from: 80, members });
    const changed = new Map(part.watch.watched.map(({ name }, i) => [name, part.history.features[i]]));
    const features = watch.watched.map(({ name }, i) => changed.get(name) ?? history.features[i]);
    return { watch, history: { ...history, features }, change: part.change };
  });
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
  /** Daily noise with spells of volatility. A spell too may change the size of ten values 4 times. */
  spells() {
    for (const tails of ["normal", "heavy"]) {
      const alarms = sum(seeds(50), (seed) => judged(stormy(seed, 756, { tails })).length);
      const ofFive = sum(batches(seeds(100), { items: 5 }), (five) => {
        const panels = five.map((seed) => stormy(seed, 756, { tails }).history);
        const history = { days: panels[0].days, features: panels.flatMap(({ features }) => features) };
        return judged({ watch: { watched: five.map((seed) => ({ name: String(seed) })) }, history }).length;
      });
      console.log(`${tails}: ${alarms} false alarms in 150 years, and of five series ${ofFive} in 60`);
      for (const factor of [100, 10, 0.1, 0.01]) {
        const panels = seeds(200).map((seed) =>
          stormy(seed, 90 + (seed % 50), { tails, factor, change: 80 + (seed % 50) }),
        );
        const late = panels.filter((own) => !isSoon(alertsFrom(own, own.change)[0], own.change));
        const sizes = late.map(({ values, change }) => {
          const size = (from, to) => sum(values.slice(from, to), Math.abs) / (to - from);
          return (size(change, change + 10) / size(0, change)).toPrecision(2);
        });
        console.log(
          `${tails} × ${factor}: of 200, ${late.length} are late, having changed in size by ${sizes.join(", ")}`,
        );
      }
    }
  },
  /** A second fault of the filings, so many sessions after the first was told and accepted. */
  again() {
    for (const faults of [
      { first: { sales: 100 }, second: { sales: 100 } },
      { first: { sales: Number.NaN }, second: { sales: Number.NaN } },
      { first: { sales: 10 }, lasts: true, second: { sales: 1000 } },
      { first: { sales: 100 }, lasts: true, second: { sales: 100, eps: 100 } },
    ]) {
      const counts = [5, 10, 15].map((gap) => {
        const all = seeds(20).map((seed) => twice(seed, { ...faults, gap }));
        const soon = all.filter(({ alerts, change }) => alerts.some((at) => isSoon(at, change)));
        const untold = all.filter(({ alerts }) => alerts.length === 0).map(({ between }) => between);
        return `after ${gap}, ${soon.length} within ten and ${20 - untold.length} within 30 (the rest had [${untold}] filings between)`;
      });
      console.log(faults, `of 20: ${counts.join("; ")}`);
    }
  },
  /** One fault of the filings that is accepted on the night of its alert, and a second change of noise. */
  accepted() {
    for (const [input, factor, members] of [
      ...[100, 10, 0.1, Number.NaN].map((own) => ["filings", own, 40]),
      ...[5, 20, 35].map((some) => ["sales", 100, some]),
    ]) {
      const again = seeds(20).filter((seed) => {
        const panel = planted(seed, { sessions: 190, only: ["sales", "eps"] }, { input, factor, from: 100, members });
        return alertsFrom(panel, 100, alertsFrom(panel, 100)[0] + 1).length > 0;
      });
      console.log(`${input} × ${factor} for ${members}: of 20, another alert in ${again.length}`);
    }
    for (const first of [100, 10, 0.1, 0.01]) {
      const counts = [100, 10, 0.1, 0.01].map((second) => {
        const told = [3, 6].map((gap) =>
          sum(seeds(100), (seed) => Number(twiceInNoise(seed, first, second, gap)?.length > 0)),
        );
        return `× ${second}: ${told.join(", ")}`;
      });
      console.log(`noise × ${first}, of 100, and 3 or 6 releases later ${counts.join("; ")}`);
    }
  },
  filings() {
    for (const input of ["filings", "eps"]) for (const factor of [...FACTORS, Number.NaN]) plant(input, factor);
  },
  members() {
    for (const input of ["price", "volume", "signal", "filings"])
      for (const factor of [100, 10, 0.1, 0.01]) plant(input, factor, 5);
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
