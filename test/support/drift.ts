/** Simulated panels for the judging of drift, summed up as a monitor's profile would be. */

import { findEpisodes } from "../../shared/derive/monitor/judge/episodes.ts";
import { JUMPS, NO_SIGHT } from "../../shared/derive/monitor/judge/history.ts";
import { traitsOf } from "../../shared/derive/monitor/traits.ts";
import { random } from "./bars.ts";

const last = (values, back = 0) => values[values.length - 1 - back] ?? Number.NaN;
function mean(values, length, of = (value) => value) {
  let total = 0;
  for (let back = 0; back < length; back++) total += of(last(values, back), back);
  return total / length;
}
const gain = ({ close }, length, skip = 0) => last(close, skip) / last(close, length) - 1;
const deviation = ({ ret }, length) => Math.sqrt(mean(ret, length, (r) => r * r) - mean(ret, length) ** 2);
const beta = ({ ret }, { market }) =>
  mean(ret, 60, (r, back) => r * last(market, back)) / mean(market, 60, (r) => r * r);

/** Each as barlake.yaml defines it, and its value from a stock and the world. */
const FEATURES = {
  ret_1: [{ return: 1 }, (s) => gain(s, 1)],
  ret_5: [{ return: 5 }, (s) => gain(s, 5)],
  ret_20: [{ return: 20 }, (s) => gain(s, 20)],
  mom_60: [{ return: 60, skip: 21 }, (s) => gain(s, 60, 21)],
  mom: [{ return: 252, skip: 21 }, (s) => gain(s, 252, 21)],
  vol_20: [{ volatility: 20 }, (s) => deviation(s, 20)],
  vol_60: [{ volatility: 60 }, (s) => deviation(s, 60)],
  beta: [{ beta: 60 }, beta],
  traded: [{ dollarVolume: 20 }, (s) => mean(s.traded, 20)],
  price: [{ sql: "close" }, (s) => last(s.close)],
  shares: [{ sql: "volume" }, (s) => s.volume],
  swing: [{ sql: "abs(ret_1)" }, (s) => Math.abs(gain(s, 1))],
  gap: [{ sql: "close / avg(close) over (w rows 19 preceding) - 1" }, (s) => last(s.close) / mean(s.close, 20) - 1],
  ranked: [{ rank: "ret_5" }, (s) => gain(s, 5)],
  rate: [{ asof: "macro" }, (_, world) => world.rate * world.unit("rate")],
  slope: [{ asof: "macro" }, (_, world) => world.slope],
  sales: [{ fundamental: "sales" }, (s) => s.sales],
  eps: [{ fundamental: "eps" }, (s) => s.eps],
  earnings_yield: [{ sql: "eps / close" }, (s) => s.eps / last(s.close)],
  signal: [{ asof: "signals" }, (s, world) => s.signal * world.unit("signal")],
};

const DEFINITIONS = Object.fromEntries(Object.entries(FEATURES).map(([name, [definition]]) => [name, definition]));
const WATCHED = Object.keys(FEATURES).map((name) => ({ name, isSignal: true, ...traitsOf(DEFINITIONS, name, 1) }));

function ranks(values) {
  const result = Array.from(values, () => Number.NaN);
  const order = [...values.keys()].filter((i) => !Number.isNaN(values[i])).sort((a, b) => values[a] - values[b]);
  for (const [rank, i] of order.entries()) result[i] = (rank + 1) / order.length;
  return result;
}

function correlation(xs, ys) {
  const middle = (xs.length + 1) / 2 / xs.length;
  let [xy, xx] = [0, 0];
  for (let i = 0; i < xs.length; i++) {
    xy += (xs[i] - middle) * (ys[i] - middle);
    xx += (xs[i] - middle) ** 2;
  }
  return xy / xx;
}

function sightOf(values, before = []) {
  const own = new Float64Array(values.filter(Number.isFinite)).sort();
  const middle = (sorted, share = 0.5) => sorted[Math.ceil(sorted.length * share) - 1] ?? 0;
  const sight = { ...NO_SIGHT, members: values.length, valued: own.length };
  const sizes = own.filter(Boolean).map(Math.abs).sort();
  sight.size = middle(sizes);
  sight.spread = middle(sizes, 0.8) / middle(sizes, 0.2) || 0;
  sight.varied = own.filter((value) => value !== middle(own)).length / Math.max(1, own.length);
  for (const [i, value] of values.entries()) {
    const ratio = Math.abs(value / before[i]);
    if (value === before[i] || !(ratio > 0 && ratio < Infinity)) continue;
    sight.moved++;
    sight.rose += ratio >= JUMPS.small;
    sight.fell += ratio <= 1 / JUMPS.small;
    sight.soared += ratio >= JUMPS.large;
    sight.sank += ratio <= 1 / JUMPS.large;
  }
  return sight;
}

/**
 * Returns follow Student's t with 4 degrees, with a market factor. Volatility wanders, and about once a year it leaps 2 to
 * 4 times for 10 to 60 sessions, which lifts volume too. Each stock files every 63 sessions, on a day of its own.
 * `unit(input, session)` multiplies what the vendor gives as `price`, `volume`, `rate`, `signal` or `filings`.
 * `edge(session)` is the weight of `signal` in each of the next `horizon` returns, in standard deviations.
 */
export function simulate(seed, { sessions, symbols = 40, horizon = 5, unit = () => 1, edge = () => 0, only }) {
  const next = random(`drift/${seed}`);
  const normal = () => Math.sqrt(-2 * Math.log(1 - next())) * Math.cos(2 * Math.PI * next());
  const heavy = () => normal() / Math.sqrt(-Math.log((1 - next()) * (1 - next())));
  const stocks = Array.from({ length: symbols }, () => ({
    ...{ close: [], ret: [], traded: [], real: [], signals: [], files: next.below(63) },
    ...{ value: 50 * Math.exp(0.7 * normal()), busy: 1e6 * Math.exp(normal()), revenue: 1e9 * Math.exp(normal()) },
    ...{ beta: 1 + 0.3 * normal(), sigma: 0.015 * Math.exp(0.3 * normal()), profit: 1 + 0.7 * normal() },
  }));
  const world = { market: [], rate: 3, slope: 0.5 * normal(), mood: 0, spell: 0, leap: 1 };
  const watched = WATCHED.filter(({ name }) => name === (only ?? name));
  const features = watched.map(() => ({ sights: [], ics: [], values: [], ranks: [] }));

  for (let at = 0; at < sessions; at++) {
    if (--world.spell < 0 && next() < 1 / 220) [world.spell, world.leap] = [10 + next.below(51), 2 + 2 * next()];
    world.mood = 0.97 * world.mood + 0.06 * normal();
    world.rate *= Math.exp(0.015 * normal());
    world.slope = 0.998 * world.slope + 0.04 * normal();
    world.unit = (input) => unit(input, at);
    const wild = Math.exp(world.mood) * (world.spell > 0 ? world.leap : 1);
    const [market, bustle] = [0.01 * wild * heavy(), wild ** 0.7 * Math.exp(0.15 * normal())];
    world.market.push(market);
    for (const stock of stocks) {
      const pull = edge(at) * (mean(stock.signals, horizon) || 0) * Math.sqrt(horizon);
      stock.value *= Math.exp(stock.beta * market + stock.sigma * wild * (heavy() + pull));
      stock.signal = normal();
      stock.signals.push(stock.signal);
      stock.real.push(stock.value);
      stock.close.push(stock.value * (unit("price", at) || 1));
      stock.ret.push(gain(stock, 1));
      stock.volume = stock.busy * bustle * Math.exp(0.4 * normal()) * unit("volume", at);
      stock.traded.push(stock.volume * last(stock.close));
      if (at > 0 && at % 63 !== stock.files) continue;
      stock.revenue *= Math.exp(0.1 * normal());
      stock.sales = stock.revenue * unit("filings", at);
      stock.eps = (stock.profit + 0.4 * normal()) * unit("filings", at);
    }
    const inflow = sightOf(stocks.map(({ traded }) => last(traded))).size;
    const labels = ranks(stocks.map(({ real }) => last(real) / last(real, horizon)));
    for (const [i, own] of features.entries()) {
      const [definition, read] = FEATURES[watched[i].name];
      const raw = stocks.map((stock) => read(stock, world));
      own.ranks.push(ranks(raw));
      const values = definition.rank ? own.ranks.at(-1) : raw;
      own.sights.push({ ...sightOf(values, own.values), inflow });
      own.values = values;
      const scored = own.ranks.length > horizon && own.ranks.shift();
      own.ics.push(scored && own.sights.at(-1).varied > 0 ? correlation(scored, labels) : Number.NaN);
    }
  }
  const history = { days: Array.from({ length: sessions }, (_, at) => at), features };
  return { watch: { watched, label: { name: "fwd", sessions: horizon } }, history };
}

/** A panel of 40 members. A feature is its definition, and its value from the session, the member and a normal draw. */
export function drawn(seed, sessions, definitions) {
  const next = random(`drawn/${seed}`);
  const normal = () => Math.sqrt(-2 * Math.log(1 - next())) * Math.cos(2 * Math.PI * next());
  const days = Array.from({ length: sessions }, (_, at) => at);
  const draws = days.map(() => Array.from({ length: 40 }, normal));
  const configs = Object.fromEntries(Object.entries(definitions).map(([name, [config]]) => [name, config]));
  const watched = Object.keys(configs).map((name) => ({ name, ...traitsOf(configs, name, 1, ["a", "b"]) }));
  const features = Object.values(definitions).map(([, read]) => {
    const values = days.map((at) => draws[at].map((_, i) => read(at, i, (when = at, who = i) => draws[when][who])));
    return { sights: values.map((own, at) => sightOf(own, values[at - 1])), ics: [] };
  });
  return { watch: { watched }, history: { days, features } };
}

/** The episodes of a simulated panel. */
export function judged({ watch, history }, accepted = []) {
  return findEpisodes(watch, history, (hash) => accepted.includes(hash));
}

/** The panel as it was after so many sessions. */
export function until({ watch, history }, sessions) {
  const features = history.features.map(({ sights, ics }) => ({
    sights: sights.slice(0, sessions),
    ics: ics.slice(0, sessions),
  }));
  return { watch, history: { days: history.days.slice(0, sessions), features } };
}
