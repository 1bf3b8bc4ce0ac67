/** Random nights with doubtful actions and late corrections. Each must keep the features that it published. */

import { expect, test } from "vitest";
import { rebuildLake } from "../../../shared/history/rebuild.ts";
import { random } from "../../support/bars.ts";
import { dailySlots, intradaySlots, market, scaled, walk } from "./market.ts";

const DAYS = dailySlots("2025-03-17", "2025-06-06").map(({ session }) => session);
const NIGHTS = Array.from({ length: 10 }, (_, i) => DAYS.length - 10 + i);
const FIRST = NIGHTS[0];

/** A factor on the prices of some sessions, as they are delivered until the night `fixed`, or from the night `broken` on. */
const error = (days, factor, { broken = 0, fixed = Infinity }) => ({ days, factor, broken, fixed });

/** What befalls a symbol on the session `at`. `moves` are factors on its true prices from a session on. */
function stories(next, at) {
  const pick = (...all) => all[next.below(all.length)];
  const later = () => at + 1 + next.below(4);
  const once = (factor, day = at - next.below(2)) =>
    error([day, day], factor, pick({ fixed: later() }, { broken: later() }));
  const ratio = pick(2, 3, 1 / 2);
  const split = { moves: [[at, 1 / ratio]], actions: [[at, "split", ratio]] };
  const paid = (day, share) => [day, "dividend", share];
  return [
    { ...split, errors: [once(ratio, at)] },
    { ...split, errors: [once(pick(1.08, 1.15, 1.3, 0.8))] },
    // The usual move decides, and is corrected.
    {
      ...split,
      moves: [[at, 1.17 / ratio]],
      errors: [9, 7, 5, 3].map((back) =>
        error([at - back, at - back], 1.2, pick({ fixed: at + 2 }, { broken: at + 2 })),
      ),
    },
    { errors: [error([at, at + 1], 1 / ratio, pick({ fixed: at + 3 }, { broken: at + 3 }))] },
    // Which of two dates is right. The other could not be undone in adjusted bars.
    {
      isRaw: true,
      moves: [[at + 1, 1 / ratio]],
      actions: [at, at + 1].map((day) => [day, "split", ratio]),
      errors: [error([at, at], 1 / ratio, { fixed: at + 3 })],
    },
    { moves: [[at + 1, 0.95]], actions: [paid(at, 0.05), paid(at + 1, 0.05)], errors: [once(0.95, at)] },
    // A dividend ten times the last, which only the prices can bear out.
    { moves: [[at, 0.95]], actions: [paid(2, 0.005), paid(at, 0.05)], errors: [once(1 / 0.95, at)] },
    { moves: [[at, 0.7]], actions: [paid(at, 0.3)], errors: [once(1 / 0.7, at)] },
    // The bar after a halt refutes a split within it.
    { actions: split.actions, absent: [at, at + 1], filled: pick(true, false) },
    { ...split, absent: [at, at], came: later() },
    { moves: [[at, 1 / 2]], actions: [[at + 2, "delisting", 0.5]], absent: [at + 2, Infinity], errors: [once(2, at)] },
    // So young that later moves stand in for earlier ones.
    { ...split, moves: [[at, 1.15 / ratio]], absent: [0, at - 8] },
    // Its split came long before the nights.
    {
      isRaw: true,
      moves: [[4, 1 / 2]],
      actions: [[4, "split", 2]],
      errors: [error([4, 4], 2, pick({ fixed: at }, { broken: at }))],
    },
  ];
}

function generate(seed, slots, prices) {
  const next = random(`nights/${seed}`);
  const all = stories(next, FIRST).map((_, i) => {
    const symbol = `S${i}`;
    const story = { moves: [], actions: [], errors: [], ...stories(next, FIRST + 1 + next.below(5))[i] };
    const bars = walk(symbol, slots, seed).map((bar) => ({ ...bar, day: DAYS.indexOf(bar.session) }));
    const price = bars.findLast(({ day }) => day < FIRST).close;
    const actions = story.actions.map(
      ([day, type, value]) => `${symbol},${DAYS[day]},${type},${type === "split" ? value : (value * price).toFixed(2)}`,
    );
    const nudged = { day: FIRST + next.below(6), night: FIRST + next.below(10) };
    return { ...story, symbol, bars, lines: actions, nudged };
  });
  const symbols = all.filter(({ isRaw }) => prices === "raw" || !isRaw);
  const delivered = (night) =>
    symbols.flatMap(({ bars, moves, actions, errors, absent = [], filled, came = Infinity, nudged }) =>
      bars.flatMap((bar) => {
        const { day } = bar;
        const isAbsent = day >= absent[0] && day <= absent[1] && night < came;
        if (day > night || (isAbsent && !filled)) return [];
        const applied = actions.filter(([on, type]) => prices !== "raw" && type === "split" && day < on && on <= night);
        const factor = [
          ...moves.map(([from, by]) => (day >= from ? by : 1)),
          ...errors.map(({ days, factor, broken, fixed }) =>
            day >= days[0] && day <= days[1] && night >= broken && night < fixed ? factor : 1,
          ),
          ...applied.map(([, , ratio]) => 1 / ratio),
          day === nudged.day && night >= nudged.night ? 1.002 : 1,
        ].reduce((a, b) => a * b);
        const { close } = bars.findLast((own) => own.day < absent[0]) ?? bar;
        return scaled(isAbsent ? { ...bar, open: close, high: close, low: close, close, volume: 0 } : bar, factor);
      }),
    );
  return { symbols: symbols.map(({ symbol }) => symbol), actions: symbols.flatMap(({ lines }) => lines), delivered };
}

const FEATURES = {
  ret: { return: 3 },
  mean: { sql: "avg(close) over (w rows 4 preceding)" },
  eps: { fundamental: "eps", unit: "per-share" },
  shares: { fundamental: "shares", unit: "shares" },
  past_eps: { sql: "lag(eps, 2) over w" },
};
const JOINED = {
  earlier: { asof: "bars", column: "close", lag: "2d", tolerance: "9d" },
  quoted: { asof: "weekly", column: "level", unit: "per-share", time: "closed", tolerance: "9d" },
};
const ACROSS = { place: { rank: "ret" }, past_place: { sql: "lag(place) over w" } };
const WEEKLY = `select symbol, session::timestamptz + interval 22 hours as closed, close as level from bars where isodow(session) = 2`;

const CASES = [
  { features: { ...FEATURES, ...JOINED } },
  { features: { ...FEATURES, ...ACROSS }, master: true },
  { features: FEATURES, prices: "split-adjusted" },
  { features: { ...FEATURES, earlier: JOINED.earlier }, minutes: 195 },
];
/** Set SEEDS to try others. */
const SEEDS = (process.env.SEEDS ?? "0,1,2,3").split(",").map(Number);

test.each(SEEDS)("each night keeps the features that it published (seed %i)", { timeout: 600_000 }, async (seed) => {
  const { features, master, prices = "raw", minutes } = CASES[seed % CASES.length];
  const slots = minutes ? intradaySlots(DAYS[0], DAYS.at(-1), minutes) : dailySlots(DAYS[0], DAYS.at(-1));
  const { symbols, actions, delivered } = generate(seed, slots, prices);
  const filed = (symbol) => [`eps,2,FY`, `shares,1000,`].map((figure) => `${symbol},2024-12-31,2025-02-03,${figure}`);
  const others = features.quoted ? { weekly: { kind: "sql", query: WEEKLY } } : {};
  const reference = { actions, fundamentals: symbols.flatMap(filed) };
  if (master) reference.securities = symbols.map((symbol) => `id-${symbol},${symbol},2020-01-01,`);
  const keys = { end: undefined, prices, ...(minutes && { interval: `${minutes}m` }) };
  const lake = market({ bars: delivered(FIRST), keys, others, panel: { features }, ...reference });

  const rowsOf = async (dataset) =>
    new Map((await lake.rows(dataset)).map((row) => [`${row.symbol} ${row.ts_event}`, row]));
  const published = new Map();
  for (const night of NIGHTS) {
    lake.setClock(Date.parse(`${DAYS[night]}T23:30:00Z`));
    lake.setBars(delivered(night));
    await lake.run();
    for (const [key, row] of await rowsOf("panel")) if (row.session === DAYS[night]) published.set(key, row);
  }
  expect(new Set([...published.values()].map(({ session }) => session)).size).toBe(NIGHTS.length);

  // A vendor that adjusts moves the last digits.
  const rounded = (row) => JSON.stringify(row, (_, value) => (typeof value === "number" ? +value.toFixed(8) : value));
  const changed = (rows) =>
    [...published].flatMap(([key, row]) => (rounded(rows.get(key)) === rounded(row) ? [] : [[row, rows.get(key)]]));
  const live = await rowsOf("panel");
  expect(changed(live)).toEqual([]);

  const named = Object.fromEntries(Object.keys(reference).map((kind) => [kind, kind]));
  others.late = { kind: "research", from: "bars", ...named, features };
  lake.setClock(Date.parse("2025-09-01T12:00:00Z"));
  lake.setPanel({ features });
  await lake.run();
  expect(await rowsOf("late")).toEqual(live);
  if (seed === 0) expect((await lake.withLake((opened) => rebuildLake(opened, [], {}))).late.faults).toEqual([]);
});
