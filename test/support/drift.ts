/** Simulated panels for the judging of drift, summed up as a monitor's profile would be. */

import { sum } from "../../shared/base/collections.ts";
import { findEpisodes } from "../../shared/derive/monitor/judge/episodes.ts";
import { JUMPS, LEVEL_SESSIONS, NO_SIGHT } from "../../shared/derive/monitor/judge/history.ts";
import { inputsBehind, isFollowed, traitsOf } from "../../shared/derive/monitor/traits.ts";
import { random } from "./bars.ts";

const last = (values, back = 0) => (back < values.length ? values[values.length - 1 - back] : Number.NaN);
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
  rate: [{ asof: "macro", field: "rate" }, (_, world) => world.rate * world.unit("rate")],
  slope: [{ asof: "macro", field: "slope" }, (_, world) => world.slope * world.unit("slope")],
  sales: [
    { fundamental: "sales", tolerance: "120d" },
    (s, { at }) => (at - s.sales?.at <= 84 ? s.sales.value : Number.NaN),
  ],
  eps: [{ fundamental: "eps" }, (s) => s.eps?.value ?? Number.NaN],
  earnings_yield: [{ sql: "eps / close" }, (s) => s.eps?.value / last(s.close)],
  signal: [{ asof: "signals" }, (s, world) => s.signal * world.unit("signal", s.place)],
};

const DEFINITIONS = Object.fromEntries(Object.entries(FEATURES).map(([name, [definition]]) => [name, definition]));
const WATCHED = Object.keys(FEATURES).map((name) => ({ name, isSignal: true, ...traitsOf(DEFINITIONS, name, 1) }));

const READABLE = { bars: "bars", columns: ["close", "volume"], isPublished: () => true };

/** The value of each input that is behind the features. That of a filing is undefined in a session without one. */
const BEHIND = {
  "the bars' close": (s) => last(s.close),
  "the bars' dollar volume": (s) => last(s.traded),
  "the filed sales": (s) => s.filing?.sales,
  "the filed eps": (s) => s.filing?.eps,
};

function ranks(values) {
  const result = values.map(() => Number.NaN);
  const order = values
    .map((_, i) => i)
    .filter((i) => !Number.isNaN(values[i]))
    .sort((a, b) => values[a] - values[b]);
  for (let rank = 0; rank < order.length; rank++) result[order[rank]] = (rank + 1) / order.length;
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

const middle = (values) => new Float64Array(values).sort()[Math.ceil(values.length / 2) - 1];

function sightOf(values, before = []) {
  const own = values.filter(Number.isFinite);
  const sight = { ...NO_SIGHT };
  [sight.members, sight.valued] = [values.length, own.length];
  sight.size = middle(own.filter(Boolean).map(Math.abs)) ?? 0;
  sight.middle = middle(own) ?? 0;
  sight.zeros = own.filter((value) => value === 0).length;
  sight.varied = own.filter((value) => value !== sight.middle).length / Math.max(1, own.length);
  for (let i = 0; i < values.length; i++) {
    const value = values[i];
    sight.lost += Number.isNaN(value) && Number.isFinite(before[i]);
    sight.gained += Number.isFinite(value) && Number.isNaN(before[i]);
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

/** The mean of the largest three quarters. */
function level(logs) {
  const own = logs.filter(Number.isFinite);
  if (own.length < LEVEL_SESSIONS) return Number.NaN;
  for (let left = Math.floor(own.length / 4); left > 0; left--) own.splice(own.indexOf(Math.min(...own)), 1);
  return mean(own, own.length);
}

/** Gives the sight of each session of a column in turn, from its members' values. */
function column(isOwnFollowed) {
  const logs = [];
  let before = [];
  return (values) => {
    const sight = sightOf(values, before);
    before = values;
    if (!isOwnFollowed) return sight;
    const shifts = values
      .map((value, i) => {
        logs[i] ??= [];
        logs[i].push(Math.log(Math.abs(value)));
        return level(logs[i].slice(-LEVEL_SESSIONS)) - level(logs[i].slice(-3 * LEVEL_SESSIONS, -LEVEL_SESSIONS));
      })
      .filter(Number.isFinite);
    const usual = middle(shifts);
    const count = (sign) => shifts.filter((shift) => sign * (shift - usual) >= Math.log(JUMPS.small)).length;
    return { ...sight, higher: count(1), lower: count(-1) };
  };
}

/** The same for a field of the filings. */
function filings() {
  const [said, stated] = [[], []];
  return (values) => {
    const { lost, gained } = sightOf(values, said);
    const moves = sightOf(values, stated);
    const logs = values.map((value, i) => Math.log(Math.abs(value / stated[i])) || 0);
    const furthest = logs.reduce((a, b) => (Math.abs(b) > Math.abs(a) ? b : a));
    const amounts = values.map((value, i) => Math.abs(Math.abs(value) - Math.abs(stated[i])) || 0);
    const [stride, gain] = [-Infinity, Math.log(JUMPS.small)].map((least) =>
      Math.max(0, ...amounts.filter((_, i) => logs[i] >= least)),
    );
    for (const [i, value] of values.entries()) {
      said[i] = value ?? said[i];
      stated[i] = value || stated[i];
    }
    const valued = stated.filter(Boolean).length;
    return { ...moves, furthest, stride, gain, lost, gained, valued, members: valued, size: 0, varied: 1 };
  };
}

/**
 * Random draws. `heavy` follows Student's t with 4 degrees. `volatility` gives that of each session in turn: it wanders,
 * and about once a year it leaps 2 to 4 times for 10 to 60 sessions.
 */
export function chance(seed) {
  const next = random(seed);
  const normal = () => Math.sqrt(-2 * Math.log(1 - next())) * Math.cos(2 * Math.PI * next());
  const heavy = () => normal() / Math.sqrt(-Math.log((1 - next()) * (1 - next())));
  let [mood, spell, leap] = [0, 0, 1];
  const volatility = () => {
    if (--spell < 0 && next() < 1 / 220) [spell, leap] = [10 + next.below(51), 2 + 2 * next()];
    mood = 0.97 * mood + 0.06 * normal();
    return Math.exp(mood) * (spell > 0 ? leap : 1);
  };
  return { next, normal, heavy, volatility };
}

/**
 * Returns are heavy, with a market factor. Volatility lifts volume too.
 * Each stock files every 63 sessions, on a day of its own, which
 * with `seasons` lies in the same 25 sessions for all. One filing in a hundred omits a field, and earnings pass through zero.
 * `unit(input, session, member)` multiplies what the vendor gives as `price`, `volume`, `rate`, `slope`, `signal`, `sales`
 * or `eps`. `filings` is both of the last, and no filing comes while `feed` is NaN.
 * `edge(session)` is the weight of `signal` in each of the next `horizon` returns, in standard deviations.
 */
export function simulate(seed, { sessions, symbols = 40, horizon = 5, unit = () => 1, edge = () => 0, only, seasons }) {
  const { next, normal, heavy, volatility } = chance(`drift/${seed}`);
  const slips = random(`slips/${seed}`);
  const stocks = Array.from({ length: symbols }, (_, place) => ({
    ...{ close: [], ret: [], traded: [], real: [], signals: [], files: next.below(seasons ? 25 : 63), place },
    ...{ value: 50 * Math.exp(0.7 * normal()), busy: 1e6 * Math.exp(normal()), revenue: 1e9 * Math.exp(normal()) },
    ...{ beta: 1 + 0.3 * normal(), sigma: 0.015 * Math.exp(0.3 * normal()), profit: 1 + 0.7 * normal() },
  }));
  const world = { market: [], rate: 3, slope: 0.5 * normal() };
  const shown = WATCHED.filter(({ name }) => [only ?? name].flat().includes(name));
  const names = shown.map(({ name }) => name);
  const watched = [...shown, ...inputsBehind(DEFINITIONS, names, READABLE)];
  const features = watched.map((own) => ({
    ...{ sights: [], ics: [], ranks: [] },
    see: own.behind?.in === "figures" ? filings() : column(isFollowed(watched, own)),
  }));

  for (let at = 0; at < sessions; at++) {
    const wild = volatility();
    world.rate *= Math.exp(0.015 * normal());
    world.slope = 0.998 * world.slope + 0.04 * normal();
    world.at = at;
    world.unit = (input, member) => unit(input, at, member);
    const [market, bustle] = [0.01 * wild * heavy(), wild ** 0.7 * Math.exp(0.15 * normal())];
    world.market.push(market);
    for (const stock of stocks) {
      const pull = edge(at) * (mean(stock.signals, horizon) || 0) * Math.sqrt(horizon);
      stock.value *= Math.exp(stock.beta * market + stock.sigma * wild * (heavy() + pull));
      stock.signal = normal();
      stock.signals.push(stock.signal);
      stock.real.push(stock.value);
      stock.close.push(stock.value * (unit("price", at, stock.place) || 1));
      stock.ret.push(gain(stock, 1));
      stock.volume = stock.busy * bustle * Math.exp(0.4 * normal()) * unit("volume", at, stock.place);
      stock.traded.push(stock.volume * last(stock.close));
      stock.filing = undefined;
      if ((at > 0 && at % 63 !== stock.files) || !unit("feed", at)) continue;
      stock.revenue *= Math.exp(0.1 * normal());
      stock.filing = { sales: stock.revenue, eps: stock.profit + 0.4 * normal() };
      for (const field of ["sales", "eps"]) {
        const factor = unit("filings", at, stock.place) * unit(field, at, stock.place);
        stock.filing[field] *= slips() < 0.01 ? Number.NaN : factor;
        if (stock.filing[field]) stock[field] = { at, value: stock.filing[field] };
      }
    }
    const labels = ranks(stocks.map(({ real }) => last(real) / last(real, horizon)));
    for (const [i, own] of features.entries()) {
      if (watched[i].behind) {
        own.sights.push(own.see(stocks.map(BEHIND[watched[i].name])));
        continue;
      }
      const [definition, read] = FEATURES[watched[i].name];
      const raw = stocks.map((stock) => read(stock, world));
      own.ranks.push(ranks(raw));
      const values = definition.rank ? own.ranks.at(-1) : raw;
      own.sights.push(own.see(values));
      const scored = own.ranks.length > horizon && own.ranks.shift();
      own.ics.push(scored && own.sights.at(-1).varied > 0 ? correlation(scored, labels) : Number.NaN);
    }
  }
  const history = { days: Array.from({ length: sessions }, (_, at) => at), features };
  return { watch: { watched, label: { name: "fwd", sessions: horizon } }, history };
}

/** Multiplies an input `from` a session on. `faults` has the session of each faulty value, and `change` is the first. */
export function planted(seed, options, { input, factor, from, members = Infinity }) {
  const faults = [];
  const unit = (own, at, member = 0) => {
    if (own !== input || at < from || member >= members) return 1;
    faults.push(at);
    return factor;
  };
  return { ...simulate(seed, { ...options, unit }), faults, change: faults[0] };
}

/** A panel of 40 members. A feature is its definition, and its value from the session, the member and a normal draw. */
export function drawn(seed, sessions, definitions) {
  const { normal } = chance(`drawn/${seed}`);
  const days = Array.from({ length: sessions }, (_, at) => at);
  const draws = days.map(() => Array.from({ length: 40 }, normal));
  const configs = Object.fromEntries(Object.entries(definitions).map(([name, [config]]) => [name, config]));
  const watched = Object.keys(configs).map((name) => ({ name, ...traitsOf(configs, name, 1, ["a", "b"]) }));
  const features = Object.values(definitions).map(([, read], feature) => {
    const values = days.map((at) => draws[at].map((_, i) => read(at, i, (when = at, who = i) => draws[when][who])));
    return { sights: values.map(column(isFollowed(watched, watched[feature]))), ics: [] };
  });
  return { watch: { watched }, history: { days, features } };
}

/** One daily series of noise about zero, `normal` or `heavy`, with spells of volatility, and multiplied from `change` on. */
export function stormy(seed, sessions, { tails = "normal", change = Infinity, factor } = {}) {
  const draws = chance(`stormy/${seed}`);
  const days = Array.from({ length: sessions }, (_, at) => at);
  const values = days.map((at) => draws.volatility() * draws[tails]() * (at >= change ? factor : 1));
  const sights = values.map((middle) => ({ ...NO_SIGHT, members: 40, valued: 40, middle, size: Math.abs(middle) }));
  return { watch: { watched: [{ name: "own" }] }, history: { days, features: [{ sights, ics: [] }] }, values, change };
}

/**
 * Two faults of the filings, each as factors by input. The `first` begins at session 100, and is accepted when it is told,
 * at which it stops unless it `lasts`. The `second` replaces it at `change`, after a `gap` of sessions. `alerts` are the later ones,
 * and `between` counts the filings of sales in the gap.
 */
export function twice(seed, { first, lasts, second, gap }) {
  const panelOf = (sessions, told, change) => {
    const factors = (at) => (at >= change ? second : at >= 100 && (lasts || at <= told) ? first : {});
    return simulate(seed, { sessions, only: ["sales", "eps"], unit: (input, at) => factors(at)[input] ?? 1 });
  };
  const [told] = alertsFrom(panelOf(130, Infinity, Infinity), 100);
  const change = told + gap + 1;
  const panel = panelOf(change + 30, told, change);
  const sales = panel.history.features[panel.watch.watched.findIndex(({ name }) => name === "the filed sales")];
  const between = sum(sales.sights.slice(told + 1, change), ({ moved }) => moved);
  return { change, between, alerts: alertsFrom(panel, 100, told + 1) };
}

/** The alerts of ten releases, if noise changes by a `second` factor a `gap` after a `first` was told and accepted. */
export function twiceInNoise(seed, first, second, gap) {
  const [told] = alertsFrom(stormy(seed, 90, { change: 80, factor: first }), 80);
  if (told === undefined) return undefined;
  const panel = stormy(seed, told + gap + 10, { change: 80, factor: first });
  for (const sight of panel.history.features[0].sights.slice(told + gap)) {
    sight.middle *= second;
    sight.size *= second;
  }
  return alertsFrom(panel, 80, told + 1);
}

/** The sessions of the alerts that are left if, at each of some sessions, all before it are accepted. */
export function alertsFrom(panel, ...sessions) {
  const accepted = [];
  for (const at of sessions) accepted.push(...judged(until(panel, at), accepted).map(({ hash }) => hash));
  return judged(panel, accepted).flatMap(({ breaks, isAccepted }) => (isAccepted ? [] : breaks[0].at));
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
