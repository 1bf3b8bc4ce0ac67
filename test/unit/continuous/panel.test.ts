import { describe, expect, test } from "vitest";
import { csv, hoursOf, iso, sessions } from "../../support/bars.ts";
import { expectColumn, last, mean, of } from "../research/market.ts";
import { contract, DAYS, ENERGY, flat, futures, JUNE, MARCH, randomCurve } from "./support.ts";

const BOTH = [...MARCH, ...JUNE];
const panelOf = (features, more = {}) => ({ kind: "research", from: "series", features, ...more });

async function rowsOf(lake) {
  const { panel } = await lake.run();
  expect(panel.problems).toEqual([]);
  return (await lake.rows("panel")).sort((a, b) => a.symbol.localeCompare(b.symbol));
}

const FEATURES = {
  level: { sql: "close" },
  held: { sql: "contract" },
  ret_1: { return: 1 },
  ret_2: { return: 2 },
  close_1: { sql: "lag(close) over w" },
  close_2: { sql: "lag(close, 2) over w" },
  volume_1: { sql: "lag(volume) over w" },
};

test("returns, windows and labels cross a roll in the contract held, and are the same under every adjust", async () => {
  const lake = futures(BOTH, {}, { others: { panel: panelOf(FEATURES, { labels: { fwd: { horizon: 2 } } }) } });
  const rows = await rowsOf(lake);
  expect(rows.map(({ level }) => level)).toEqual([100, 101, 102, 115, 114, 116, 117]);
  expect(rows[3]).toMatchObject({
    held: "NQM5",
    ret_1: expect.closeTo(115 / 112 - 1, 14),
    ret_2: expect.closeTo(((102 / 101) * 115) / 112 - 1, 14),
    close_1: expect.closeTo(112, 12),
    close_2: expect.closeTo((101 * 112) / 102, 12),
    volume_1: 40,
  });
  expect(rows[2]).toMatchObject({ held: "NQH5", close_1: 101, close_2: 100 });
  expectColumn(rows, "fwd", (i) => [((102 / 101) * 115) / 112 - 1, 114 / 112 - 1, 116 / 115 - 1, 117 / 114 - 1][i]);

  const before = lake.bytes("lago/panel");
  for (const adjust of ["ratio", "none"]) {
    lake.setSeries({ adjust });
    await rowsOf(lake);
    expect(lake.bytes("lago/panel")).toEqual(before);
  }
});

test("a seeded curve gives the returns of a plain loop, and no feature changes when the future is removed", async () => {
  const days = sessions("2025-01-02", "2025-03-31");
  const bars = randomCurve(3, days);
  const features = {
    ...FEATURES,
    trend: { sql: "close / avg(close) over (w rows 14 preceding)", minObservations: 15 },
  };
  const build = (known) =>
    rowsOf(futures(known, ENERGY, { others: { panel: panelOf({ ...features, place: { rank: "trend" } }) } }));
  const whole = await build(bars);
  for (const root of ["CL", "NG"]) {
    const rows = of(whole, root);
    const closeOf = (i, day) => bars.find((bar) => bar.symbol === rows[i].held && bar.session === days[day])?.close;
    const worth = [1];
    for (let i = 1; i < days.length; i++) worth.push((worth[i - 1] * closeOf(i, i)) / closeOf(i, i - 1));
    expect(new Set(rows.map(({ held }) => held)).size).toBeGreaterThan(3);
    expectColumn(rows, "ret_2", (i) => worth[i] / worth[i - 2] - 1);
    expectColumn(rows, "trend", (i) => worth[i] / mean(last(15, i, (k) => worth[k])));
  }
  const isKnown = ({ session }) => session <= "2025-02-14";
  expect(await build(bars.filter(isKnown))).toEqual(whole.filter(isKnown));
});

test("a roll at a price below zero, or a series that has stopped, gives nulls", async () => {
  const keys = { rules: { "non-positive-price": "off", "thin-session": "off", "low-volume": "off" } };
  const others = { panel: panelOf(FEATURES, { labels: { fwd: { horizon: 2 } } }) };
  const fallen = BOTH.with(2, flat("NQH5", DAYS[2], -5, 40));
  const rows = await rowsOf(futures(fallen, {}, { keys, others }));
  expect(rows[3]).toMatchObject({ level: 115, ret_1: null, close_1: null });
  expect([rows[0].fwd, rows[4].ret_1]).toEqual([null, expect.closeTo(114 / 115 - 1, 14)]);

  const ended = [...contract("NQH5", [100, 101, 102], 900), ...JUNE, ...contract("ESM5", Array(7).fill(50), 5)];
  const stopped = futures(ended, { contracts: { NQ: "NQ??", ES: "ES??" } }, { others });
  expect(of(await rowsOf(stopped), "NQ").map(({ fwd }) => fwd)).toEqual(Array(7).fill(null));
  expect((await stopped.run({ datasets: ["panel"] })).series.attention).toBe(true);
});

test("an intraday roll falls between two sessions, also where the new one lacks its first bar", async () => {
  const hours = (symbol, day, closes, volume) =>
    closes.flatMap((close, i) =>
      close ? flat(symbol, DAYS[day], close, volume, { ts: iso(hoursOf(DAYS[day]).open + i * 108e5) }) : [],
    );
  const bars = [
    ...[...hours("NQH5", 0, [100, 101, 102], 9), ...hours("NQM5", 0, [110, 111, 112], 1)],
    ...[...hours("NQH5", 1, [103, 104, 105], 1), ...hours("NQM5", 1, [113, 114, 115], 9)],
    ...hours("NQM5", 2, [null, 117, 118], 9),
  ];
  const panel = panelOf(
    { ...FEATURES, own: { asof: "bars", column: "close", tolerance: "2d" } },
    { labels: { fwd: { horizon: 3 } } },
  );
  const rows = await rowsOf(
    futures(
      bars,
      {},
      { keys: { interval: "3h", missingBars: "allow", label: "start", prices: "raw" }, others: { panel } },
    ),
  );
  expect(rows[7]).toMatchObject({ ret_2: expect.closeTo(117 / 115 - 1, 14), close_2: expect.closeTo(115, 12) });
  expect(rows[2].fwd).toBeCloseTo(((105 / 103) * 117) / 115 - 1, 14);
  expect(rows.slice(6, 8).map(({ own }) => own)).toEqual([115, 117]);
});

describe("under knowledge: then, each night keeps its features", () => {
  const keys = { end: undefined };
  const features = (rows) => rows.map(({ fwd, fwd_end, ...rest }) => rest);
  const others = { panel: panelOf(FEATURES, { labels: { fwd: { horizon: 2 } } }) };
  const moved = BOTH.with(2, flat("NQH5", DAYS[2], 102, 70));

  /** Runs on the eve of the roll, on its night, and on the next, when `corrected` comes. Gives each night's last row. */
  async function nights(lake, corrected) {
    const published = [];
    for (const i of [2, 3, 4]) {
      lake.setClock(`${DAYS[i]}T23:45:00Z`);
      lake.setBars((i < 4 ? BOTH : corrected).filter(({ session }) => session <= DAYS[i]));
      await lake.run();
      published.push((await lake.rows("panel")).at(-1));
    }
    return published;
  }

  test.each([
    ["moves the roll", moved, 103 / 101, ((103 / 102) * 114) / 115],
    ["changes its gap", BOTH.with(7, flat("NQM5", DAYS[2], 113, 60)), ((102 / 101) * 115) / 113, 114 / 113],
  ])("when a correction %s, which labels and later nights take", async (_, corrected, label, latest) => {
    const lake = futures(BOTH, {}, { keys, others });
    const published = await nights(lake, corrected);
    const rows = await lake.rows("panel");
    expect(published[1]).toMatchObject({ held: "NQM5", ret_1: expect.closeTo(115 / 112 - 1, 14), known_then: true });
    expect(features(rows.slice(2))).toEqual(features(published));
    expect([rows[0].fwd, rows[4].ret_2]).toEqual([expect.closeTo(label - 1, 14), expect.closeTo(latest - 1, 14)]);
  });

  test("in a panel that is first built after the correction", async () => {
    const lake = futures(BOTH, {}, { keys });
    await nights(lake, moved);
    lake.setSeries({}, others);
    const [ret_1, close_1] = [expect.closeTo(115 / 112 - 1, 14), expect.closeTo(112, 12)];
    expect((await rowsOf(lake))[3]).toMatchObject({ held: "NQM5", ret_1, close_1, known_then: true });
    expect((await lake.rows("series"))[3].contract).toBe("NQH5");
  });
});

test.each(["5", "25", "2025"])("quotes are those of the contract held, with its year as %s", async (year) => {
  const top = {
    kind: "quotes",
    calendar: "XNYS",
    start: DAYS[2],
    end: DAYS[3],
    source: { type: "files", path: "top.txt" },
  };
  const features = { mid: { asof: "top", column: "mid", tolerance: "1d" }, before: { sql: "lag(mid) over w" } };
  const lake = futures(BOTH, {}, { others: { top, panel: panelOf(features) } });
  const quotes = BOTH.filter(({ session }) => session === DAYS[2] || session === DAYS[3]).map(
    ({ symbol, session, close }) => ({
      ...{ symbol: symbol.replace("5", year), ts: iso(hoursOf(session).close - 1000), bid: close - 1, ask: close + 1 },
    }),
  );
  lake.write("top.txt", csv(quotes, ["symbol", "ts", "bid", "ask"]));
  const rows = await rowsOf(lake);
  expect([rows.map(({ mid }) => mid), rows[3].before]).toEqual([
    [null, null, 102, 115, null, null, null],
    expect.closeTo(112, 12),
  ]);
});

const level = (dataset, more) => ({ asof: dataset, column: "close", tolerance: "5d", ...more });

test.each([
  ["an asof of the series", {}, { x: level("series") }, "whose adjusted prices show later rolls"],
  ["an asof of its adjustment", {}, { x: level("series", { column: "adjustment" }) }, "show later rolls"],
  [
    "a sql dataset on it",
    {},
    { x: level("levels", { time: "session" }) },
    "made from series, whose adjusted prices show later rolls",
  ],
  ["a universe made from it", { universe: "members" }, {}, "made from series, whose adjusted prices show later rolls"],
  ["its adjustment", {}, { x: { sql: "adjustment" } }, "adjustment"],
  ["the ratio of its roll", {}, { x: { sql: "_roll" } }, "names _roll, which is no feature"],
  [
    "a window over an unadjusted asof",
    {},
    { x: level("plain"), y: { sql: "lag(x) over w" } },
    "a window would see its rolls",
  ],
  ["bars that are made from it", { from: "voted" }, {}, "is made from a continuous series"],
  ["actions", { actions: "splits" }, {}, "is for stocks"],
])("a panel may not take %s", async (_, keys, features, message) => {
  const others = {
    plain: { kind: "continuous", from: "bars", contracts: { NQ: "NQ??" }, adjust: "none" },
    voted: { kind: "golden", from: ["bars", "plain"] },
    levels: { kind: "sql", query: "select symbol, session, adjustment as close from series" },
    members: { kind: "sql", query: "select symbol, session from series" },
    splits: { kind: "actions", prices: "raw", source: { type: "files", path: "splits.txt" } },
    panel: panelOf(features, keys),
  };
  await expect(futures(BOTH, {}, { keys: { prices: "raw" }, others }).run()).rejects.toThrow(message);
});

test("a tolerance by contract is an error that names the roots", async () => {
  const taking = (key) => ({
    panel: panelOf({ old: { asof: "bars", column: "close", tolerance: { default: "4d", [key]: "1d" } } }),
  });
  const lake = futures(BOTH, {}, { keys: { prices: "raw" }, others: taking("NQH5") });
  const message = expect.stringMatching(/tolerance of old names NQH5.*Its symbols are NQ$/);
  expect((await lake.run()).panel.problems).toMatchObject([{ rule: "unknown-tolerance", severity: "error", message }]);
  lake.setSeries({}, taking("NQ"));
  await rowsOf(lake);
});
