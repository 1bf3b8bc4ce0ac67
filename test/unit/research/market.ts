/** Generated markets, and a panel computed from them by plain loops. */

import { expect } from "vitest";
import { csv, hoursOf, iso, LAYOUT, random, sessions } from "../../support/bars.ts";
import { project } from "../../support/project.ts";

/** Bars whose prices walk at random. `slots` are `{ session, ts }`. */
export function walk(symbol, slots, seed = 0) {
  const next = random(`${symbol}/${seed}`);
  let close = 50 + 100 * next();
  const cents = (price) => Math.round(price * 100) / 100;
  return slots.map((slot) => {
    const open = cents(close * (0.995 + next() / 100));
    close = cents(open * (0.985 + 0.03 * next()));
    const [high, low] = [cents(Math.max(open, close) * 1.004), cents(Math.min(open, close) * 0.996)];
    return { symbol, ...slot, open, high, low, close, volume: 9000 + next.below(2000) };
  });
}

export const dailySlots = (from, to) =>
  sessions(from, to).map((session) => ({ session, ts: iso(hoursOf(session).open) }));

export const intradaySlots = (from, to, minutes) =>
  sessions(from, to).flatMap((session) => {
    const { open, close } = hoursOf(session);
    const length = Math.ceil((close - open) / minutes / 60_000);
    return Array.from({ length }, (_, i) => ({ session, ts: iso(open + i * minutes * 60_000) }));
  });

/** The bars as they trade after a split on `date`. */
export const split = (bars, date, ratio) => bars.map((bar) => (bar.session < date ? bar : scaled(bar, 1 / ratio)));

export function scaled(bar, factor) {
  const [open, high, low, close] = [bar.open, bar.high, bar.low, bar.close].map((price) => price * factor);
  return { ...bar, open, high, low, close, volume: bar.volume / factor };
}

const file = (kind, path, keys) => ({ kind, source: { type: "files", path }, ...keys });

const HEADERS = {
  actions: "symbol,ex_date,type,value",
  securities: "security_id,symbol,valid_from,valid_to",
  universe: "symbol,valid_from,valid_to",
  fundamentals: "symbol,period_end,filed_at,field,value,period",
};

/**
 * A project with the datasets `bars` and `panel`. `actions`, `securities`, `universe` and `fundamentals` are lines of
 * CSV, and each makes a dataset of that name, which the panel reads.
 */
export function market({ bars, panel, keys = {}, others = {}, config = {}, ...reference }) {
  const dates = bars.map(({ session }) => session).sort();
  const interval = keys.interval ?? "1d";
  const own = { interval, calendar: "XNYS", start: dates[0], end: dates.at(-1), prices: "raw", ...keys };
  const datasets = { bars: file("bars", "bars.csv", own) };
  for (const kind of Object.keys(reference)) {
    datasets[kind] = file(kind, `${kind}.csv`, kind === "actions" ? { prices: "raw" } : { calendar: "XNYS" });
  }
  const named = Object.fromEntries(Object.keys(reference).map((kind) => [kind, kind]));
  const lake = project();
  const self = Object.assign(lake, {
    setPanel(next) {
      const all = { ...datasets, ...others, panel: { kind: "research", from: "bars", ...named, ...next } };
      lake.configure({ ...config, datasets: all });
    },
    setBars: (next) => lake.write("bars.csv", csv(next, interval === "1d" ? LAYOUT.dailyMany : LAYOUT.intradayMany)),
    set: (kind, lines) => lake.write(`${kind}.csv`, `${[HEADERS[kind], ...lines].join("\n")}\n`),
    /** Runs, and gives the panel's rows by security and time. */
    async build(options) {
      const { panel } = await lake.run(options);
      expect(panel.problems.filter(({ severity }) => severity === "error")).toEqual([]);
      const key = (row) => `${row.security_id} ${Date.parse(row.ts_event)}`;
      return (await lake.rows("panel")).sort((a, b) => (key(a) < key(b) ? -1 : 1));
    },
  });
  self.setPanel(panel);
  self.setBars(bars);
  for (const [kind, lines] of Object.entries(reference)) self.set(kind, lines);
  return self;
}

export const of = (rows, id) => rows.filter((row) => row.security_id === id);

export function deviation(values) {
  const mean = values.reduce((a, b) => a + b) / values.length;
  return Math.sqrt(values.reduce((total, value) => total + (value - mean) ** 2, 0) / (values.length - 1));
}

/** `expected(i)` is NaN or undefined where the column must be null. */
export function expectColumn(rows, name, expected) {
  const wanted = rows.map((_, i) => expected(i) ?? Number.NaN);
  expect(wanted.some((value) => !Number.isNaN(value))).toBe(true);
  const near = (value) => expect.closeTo(value, 11 - Math.max(0, Math.ceil(Math.log10(Math.abs(value) + 1e-9))));
  expect(rows.map((row) => row[name])).toEqual(wanted.map((value) => (Number.isNaN(value) ? null : near(value))));
}

/** The `n` values up to place `i`, with NaN for those before the start. */
export const last = (n, i, value) => Array.from({ length: n }, (_, k) => value(i - k) ?? Number.NaN);

export const mean = (values) => values.reduce((a, b) => a + b) / values.length;
