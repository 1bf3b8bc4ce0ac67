import { describe, expect, test } from "vitest";
import { csv, daily, intraday, LAYOUT, sessions } from "../../support/bars.ts";
import { dailyDataset, intradayDataset } from "../../support/project.ts";
import { lakeOf } from "../core/support.ts";
import { lakeWith } from "../parts/support.ts";

const DATES = sessions("2025-06-16", "2025-08-15");
const history = daily("AAA", DATES);
const scaled = (bars, by, isPicked = (_) => true) =>
  bars.map((bar, i) => (isPicked(i) ? { ...bar, volume: Math.round(bar.volume * by) } : bar));
const errorsOf = ({ problems }) => [...new Set(problems.filter((p) => p.severity === "error").map((p) => p.rule))];

async function resend(first, second, keys = {}) {
  const lake = lakeWith(dailyDataset({ end: DATES.at(-1), ...keys }), { "AAA.csv": csv(first, LAYOUT.daily) });
  await lake.load();
  lake.write("AAA.csv", csv(second, LAYOUT.daily));
  return { lake, errors: errorsOf(await lake.load()) };
}

test.each([
  [10, undefined],
  [0.1, "raw"],
  [50, "raw"],
  [0, "raw"],
  [100, undefined],
  [1000, "raw"],
  [0.01, "split-adjusted"],
])("a history with %d times the volumes waits until the vendor goes back (prices: %s)", async (by, prices) => {
  const { lake, errors } = await resend(history, scaled(history, by), { prices });
  expect(errors).toEqual(["changed-unit"]);
  expect(await lake.loaded()).toEqual(history);
  lake.write("AAA.csv", csv(history, LAYOUT.daily));
  expect((await lake.load()).problems).toEqual([]);
  expect(await lake.loaded()).toEqual(history);
});

describe.each([
  [100, undefined],
  [0.01, "raw"],
  [10, "split-adjusted"],
])("the sessions that a history adds with %d times the volumes (prices: %s)", (by, prices) => {
  const [before, rescaled] = [history.slice(0, -3), scaled(history, by)];
  async function twoNights() {
    const { lake } = await resend(before, rescaled.slice(0, -2), { prices });
    lake.write("AAA.csv", csv(rescaled.slice(0, -1), LAYOUT.daily));
    expect(errorsOf(await lake.load())).toEqual(["changed-unit"]);
    expect(await lake.loaded()).toEqual(before);
    return lake;
  }
  async function expectLoaded(lake, bars) {
    lake.write("AAA.csv", csv(bars, LAYOUT.daily));
    expect(errorsOf(await lake.load())).toEqual([]);
    expect(await lake.loaded()).toEqual(bars);
  }

  test("wait until the vendor goes back", async () => expectLoaded(await twoNights(), history));

  test("load with the rest once any is accepted", async () => {
    const lake = await twoNights();
    await lake.accept(DATES[3]);
    await expectLoaded(lake, rescaled);
  });
});

test("volumes in a new unit wait though a dividend re-bases the prices with them", async () => {
  const rebased = scaled(history, 100).map((bar) => ({
    ...bar,
    ...Object.fromEntries(
      ["open", "high", "low", "close"].map((name) => [name, Number((bar[name] * 0.97).toFixed(4))]),
    ),
  }));
  const { lake, errors } = await resend(history, rebased, { prices: "adjusted" });
  expect([errors, await lake.loaded()]).toEqual([["changed-unit"], history]);
  await lake.accept(DATES[3]);
  expect((await lake.load()).problems).toMatchObject([{ rule: "rebased-history" }]);
  expect(await lake.loaded()).toEqual(rebased);
});

const split = history.map(({ open, high, low, close, volume, ...bar }) => ({
  ...bar,
  ...{ open: open / 100, high: high / 100, low: low / 100, close: close / 100, volume: volume * 100 },
}));

test.each([
  ["a split of 100", history, split],
  ["a block trade that is reported late", history, scaled(history, 14.3, (i) => i === 30)],
  ["a volume that was lacking", scaled(history, 0, (i) => i === 30), history],
  ["a day that was in tens", scaled(history, 10, (i) => i === 31), history],
  ["days that were in the wrong unit", scaled(history, 100, (i) => i === 30 || i === 31), history],
])("%s is taken", async (_, first, second) => {
  const { lake, errors } = await resend(first, second, { prices: "split-adjusted" });
  expect(errors).toEqual([]);
  expect((await lake.loaded()).map(({ volume }) => volume)).toEqual(second.map(({ volume }) => volume));
});

test.each([100, 10, 0.01, 0])("one bar that comes again with %d times its volume asks", async (by) => {
  const { lake, errors } = await resend(
    history,
    scaled(history, by, (i) => i === 30),
  );
  expect(errors).toEqual(["changed-unit"]);
  expect(await lake.loaded()).toEqual(history);
});

test("a session's file of many symbols asks", async () => {
  const bars = ["AAA", "BBB"].flatMap((symbol) => daily(symbol, [DATES[0]]));
  const name = `${DATES[0]}.csv`;
  const lake = lakeOf(dailyDataset({ path: "{session}.csv", end: DATES[0] }), { [name]: csv(bars, LAYOUT.dailyMany) });
  await lake.load();
  lake.write(name, csv(scaled(bars, 100), LAYOUT.dailyMany));
  expect(errorsOf(await lake.load())).toEqual(["changed-unit"]);
  expect(await lake.loaded()).toEqual(bars);
});

test.each([
  ["under its name", ""],
  ["under a later name", "_v2"],
])("a session that comes again %s asks, and again if that is corrected", async (_, suffix) => {
  const days = DATES.slice(0, 4).map((date) => intraday("AAA", date));
  const files = Object.fromEntries(days.map((bars) => [`AAA_${bars[0].session}_v1.csv`, csv(bars)]));
  const lake = lakeOf(intradayDataset({ path: "{symbol}_{session}_*.csv", end: DATES[3] }), files);
  await lake.load();
  for (const by of [100, 100.01]) {
    lake.write(`AAA_${DATES[2]}${suffix || "_v1"}.csv`, csv(scaled(days[2], by)));
    expect(errorsOf(await lake.load())).toEqual(["changed-unit"]);
    expect(await lake.loaded()).toEqual(days.flat());
  }
});

test.each([
  ["quotes", "bid,ask,bid_size,ask_size", (size) => `10,11,${size},${size}`],
  ["book", "action,side,price,size", (size) => `set,bid,10,${size}`],
])("%s that come again with sizes in shares for lots ask", async (kind, header, cells) => {
  const file = (lot) =>
    `ts,${header}\n${[1, 2, 3].map((i) => `${DATES[0]}T14:0${i}:00Z,${cells(i * lot)}\n`).join("")}`;
  const name = `AAA_${DATES[0]}.csv`;
  const lake = lakeOf(intradayDataset({ kind, interval: undefined, end: DATES[0] }), { [name]: file(1) });
  expect(errorsOf(await lake.load())).toEqual([]);
  lake.write(name, file(100));
  expect(errorsOf(await lake.load())).toEqual(["changed-unit"]);
  lake.write(name, file(3));
  expect(errorsOf(await lake.load())).toEqual([]);
});
