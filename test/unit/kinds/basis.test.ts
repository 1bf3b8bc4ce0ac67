import { describe, expect, test } from "vitest";
import { parseDay } from "../../../shared/base/day.ts";
import { decide } from "../../../shared/run/decide.ts";
import { csv, daily, LAYOUT, sessions } from "../../support/bars.ts";
import { dailyDataset, project } from "../../support/project.ts";

const DATES = sessions("2025-01-02", "2025-04-30");
const history = daily("AAA", DATES);

/** The bars before `exDate`, multiplied as a vendor does at a dividend or split. */
function adjusted(bars, exDate, factor) {
  const scale = (bar) =>
    Object.fromEntries(["open", "high", "low", "close"].map((key) => [key, Number((bar[key] * factor).toFixed(6))]));
  return bars.map((bar) => (bar.session < exDate ? { ...bar, ...scale(bar) } : bar));
}

function vendor(keys = {}) {
  const config = (more) => ({
    datasets: { eod: dailyDataset({ start: DATES[0], end: DATES.at(-1), ...keys, ...more }) },
  });
  const lake = project(config({}));
  return {
    ...lake,
    set: (more) => lake.configure(config(more)),
    deliver: (name, bars) => lake.write(name, csv(bars, LAYOUT.daily)),
    night: async (date) => {
      lake.setClock(`${date}T23:00:00Z`);
      return (await lake.run()).eod;
    },
    closes: async () => (await lake.rows("eod")).map(({ session, close }) => [session, close]),
  };
}
const closesOf = (bars) => bars.map(({ session, close }) => [session, close]);
const rules = ({ problems }) => problems.map(({ rule }) => rule);

describe("a history that is re-based", () => {
  const rebased = adjusted(history, "2025-04-15", 0.99);

  test("is one event, and loads whole", async () => {
    const lake = vendor();
    lake.deliver("AAA.csv", history);
    await lake.night("2025-05-01");
    lake.deliver("AAA.csv", rebased);
    const outcome = await lake.night("2025-05-02");

    const moved = DATES.filter((date) => date < "2025-04-15").length;
    expect(outcome.problems).toMatchObject([
      { rule: "rebased-history", severity: "warning", symbol: "AAA", session: null },
    ]);
    expect(outcome.problems[0].message).toContain(`${moved} sessions moved together, to about 0.99 times`);
    expect(outcome).toMatchObject({ loaded: moved, unchanged: DATES.length - moved, attention: false });
    expect(await lake.closes()).toEqual(closesOf(rebased));

    lake.deliver("AAA.csv", rebased);
    expect(await lake.night("2025-05-05")).toMatchObject({ loaded: 0, problems: [] });
  });

  test.each([
    ["too few of the sessions that moved", "2025-04-01", null],
    ["none of them", "2025-05-01", null],
    ["none of them, after an empty delivery", "2025-05-01", ""],
  ])("is loaded whole by a run whose window has %s", async (_, from, between) => {
    const lake = vendor({ end: "2025-05-01" });
    lake.deliver("AAA.csv", history);
    await lake.night("2025-05-01");
    if (between === "") lake.write("AAA.csv", between);
    await lake.night("2025-05-01");
    const longer = [...rebased, ...daily("AAA", [...DATES, "2025-05-01"]).slice(-1)];
    lake.deliver("AAA.csv", longer);
    lake.setClock("2025-05-02T23:00:00Z");
    await lake.run({ from });
    expect(await lake.closes()).toEqual(closesOf(longer));
  });

  test("withdraws what the new delivery lacks or breaks, until it comes on the new basis", async () => {
    const lake = vendor();
    lake.deliver("AAA.csv", history);
    await lake.night("2025-05-01");
    const broken = rebased.with(40, { ...rebased[40], high: 1 });
    lake.deliver("AAA.csv", broken.slice(25));
    const outcome = await lake.night("2025-05-02");

    expect(await lake.closes()).toEqual(closesOf(rebased.toSpliced(40, 1).slice(25)));
    expect(outcome).toMatchObject({ unpublished: 25, quarantined: 1, attention: true });
    expect(outcome.gaps[0]).toMatchObject({
      session: DATES[0],
      missing: ["AAA"],
      reason: expect.stringContaining("withdrawn"),
    });
    expect(rules(outcome)).toEqual(["rebased-history", "inconsistent-ohlc"]);

    lake.deliver("AAA.csv", rebased);
    expect(await lake.night("2025-05-05")).toMatchObject({ loaded: 26, attention: false });
    expect(await lake.closes()).toEqual(closesOf(rebased));
  });

  test("reports the gap though other symbols fill the session", async () => {
    const lake = vendor();
    lake.deliver("AAA.csv", history);
    lake.deliver("BBB.csv", daily("BBB", DATES));
    await lake.night("2025-05-01");
    lake.deliver("AAA.csv", rebased.slice(2));
    const outcome = await lake.night("2025-05-02");
    expect(outcome.gaps.map(({ missing }) => missing)).toEqual([["AAA"], ["AAA"]]);
    expect((await lake.rows("eod")).length).toBe(2 * DATES.length - 2);
  });

  test("withdraws the symbol's other files until they are replaced, though they are touched", async () => {
    const lake = vendor({ path: "{symbol}_*.csv" });
    lake.deliver("AAA_1.csv", history.slice(0, 30));
    lake.deliver("AAA_2.csv", history.slice(30));
    await lake.night("2025-05-01");
    lake.deliver("AAA_2.csv", rebased.slice(30));
    expect(await lake.night("2025-05-02")).toMatchObject({ unpublished: 30 });
    lake.deliver("AAA_1.csv", history.slice(0, 30));
    expect(await lake.night("2025-05-05")).toMatchObject({ unpublished: 30 });
    lake.deliver("AAA_1.csv", rebased.slice(0, 30));
    expect(await lake.night("2025-05-06")).toMatchObject({ unpublished: 0, attention: false });
    expect(await lake.closes()).toEqual(closesOf(rebased));
  });

  test("withdraws a file whose replacement is unreadable, until it comes on the new basis", async () => {
    const lake = vendor({ path: "{symbol}_*.csv" });
    lake.deliver("AAA_1.csv", history.slice(0, 30));
    lake.deliver("AAA_2.csv", history.slice(30));
    await lake.night("2025-05-01");
    lake.write("AAA_1.csv", "");
    lake.deliver("AAA_2.csv", rebased.slice(30));
    await lake.night("2025-05-02");
    expect(await lake.closes()).toEqual(closesOf(rebased.slice(30)));
    lake.deliver("AAA_1.csv", history.slice(0, 30));
    expect(await lake.night("2025-05-05")).toMatchObject({ unpublished: 30 });
    lake.deliver("AAA_1.csv", rebased.slice(0, 30));
    await lake.night("2025-05-06");
    expect(await lake.closes()).toEqual(closesOf(rebased));
  });

  test("stays withdrawn under new settings, unless they say that prices are raw", async () => {
    const lake = vendor({ path: "{symbol}_*.csv" });
    lake.deliver("AAA_1.csv", history.slice(0, 30));
    lake.deliver("AAA_2.csv", history.slice(30));
    await lake.night("2025-05-01");
    lake.deliver("AAA_2.csv", rebased.slice(30));
    await lake.night("2025-05-02");
    lake.deliver("AAA_1.csv", history.slice(0, 30));
    await lake.night("2025-05-05");
    lake.set({ symbols: ["AAA"] });
    await lake.night("2025-05-06");
    expect(await lake.closes()).toEqual(closesOf(rebased.slice(30)));
    lake.set({ prices: "raw" });
    await lake.night("2025-05-07");
    expect(await lake.closes()).toHaveLength(DATES.length);
  });

  test.each([undefined, "raw"])("keeps rows of the new basis when judged again after prices %s", async (prices) => {
    const lake = vendor({ prices });
    const twice = adjusted(rebased, "2025-04-22", 0.98);
    const shorter = twice.with(-1, { ...twice.at(-1), volume: 9999 }).slice(27);
    for (const [night, bars] of [
      ["2025-05-01", history],
      ["2025-05-02", rebased],
      ["2025-05-05", twice.slice(21)],
      ["2025-05-06", shorter],
    ]) {
      lake.deliver("AAA.csv", bars);
      await lake.night(night);
    }
    lake.set({ prices: undefined, symbols: ["AAA"] });
    await lake.run({ confirm: true });
    expect(await lake.closes()).toEqual(closesOf(twice.slice(21)));
  });

  test("reports the gap where a person had accepted the withdrawn rows", async () => {
    const lake = vendor();
    lake.deliver("AAA.csv", history.with(5, { ...history[5], high: 1 }));
    await lake.night("2025-05-01");
    const span = { from: parseDay(DATES[5]), to: parseDay(DATES[5]) };
    const request = { command: "accept", about: { span }, reason: "as traded", by: "ops" };
    await lake.withLake(({ ports }) => decide(ports, "eod", request));
    lake.deliver("AAA.csv", rebased.toSpliced(5, 1));
    expect((await lake.night("2025-05-02")).gaps).toMatchObject([{ session: DATES[5], missing: ["AAA"] }]);
    await lake.withLake(({ ports }) => decide(ports, "eod", request));
    expect((await lake.night("2025-05-05")).gaps).toEqual([]);
  });

  test("gives the other files back when the vendor takes the move back", async () => {
    const lake = vendor({ path: "{symbol}_*.csv" });
    lake.deliver("AAA_1.csv", history.slice(0, 30));
    for (const [night, bars] of [
      ["2025-05-01", history],
      ["2025-05-02", rebased],
      ["2025-05-05", history],
    ]) {
      lake.deliver("AAA_2.csv", bars.slice(30));
      await lake.night(night);
    }
    expect(await lake.closes()).toEqual(closesOf(history));
  });

  test.each([
    [undefined, DATES.length],
    ["adjusted", 21],
  ])("with prices %s, one month's file that moves leaves %i rows", async (prices, rows) => {
    const lake = vendor({ path: "{symbol}_{yyyy}-{mm}.csv", prices });
    const month = (bars, name) => bars.filter(({ session }) => session.startsWith(name));
    for (const name of ["2025-01", "2025-02", "2025-03", "2025-04"])
      lake.deliver(`AAA_${name}.csv`, month(history, name));
    await lake.night("2025-05-01");
    lake.deliver("AAA_2025-03.csv", month(rebased, "2025-03"));
    await lake.night("2025-05-02");
    expect(await lake.closes()).toHaveLength(rows);
  });

  test("keeps files that are replaced together", async () => {
    const lake = vendor({ path: "{symbol}_*.csv" });
    for (const [night, bars] of [
      ["2025-05-01", history],
      ["2025-05-02", rebased],
    ]) {
      lake.deliver("AAA_1.csv", bars.slice(0, 30));
      lake.deliver("AAA_2.csv", bars.slice(30, 75));
      if (bars === history) lake.deliver("AAA_3.csv", bars.slice(75));
      await lake.night(night);
    }
    expect(await lake.closes()).toEqual(closesOf(rebased));
  });

  test.each([
    ["one after the other", true],
    ["at once", false],
  ])("follows the greater name when two downloads come %s", async (_, apart) => {
    const lake = vendor({ path: "{symbol}_*.csv" });
    lake.deliver("AAA_april.csv", history.slice(0, 60));
    if (apart) await lake.night("2025-05-01");
    lake.deliver("AAA_may.csv", rebased.slice(5));
    expect(rules(await lake.night("2025-05-02"))).toEqual(["rebased-history"]);
    expect(await lake.closes()).toEqual(closesOf(rebased.slice(5)));
  });

  test.each([
    [undefined, 19, false],
    [undefined, 20, true],
    ["adjusted", 1, false],
    ["adjusted", 3, true],
    ["raw", 50, false],
  ])("with prices %s, %i moved sessions show a new basis: %s", async (prices, moved, shown) => {
    const lake = vendor({ prices });
    lake.deliver("AAA.csv", history);
    await lake.night("2025-05-01");
    lake.deliver("AAA.csv", adjusted(history, DATES[1 + moved], 0.98).slice(1));
    expect(rules(await lake.night("2025-05-02"))).toEqual([shown ? "rebased-history" : "kept-rows"]);
    expect((await lake.closes()).length).toBe(DATES.length - Number(shown));
  });

  test("is not seen in corrections that leave the earliest sessions alone, or go both ways", async () => {
    const middle = history.map((bar, i) => (i >= 10 && i < 50 ? rebased[i] : bar));
    const noisy = history.map((bar, i) => adjusted([bar], "2026", i % 2 ? 1.01 : 0.99)[0]);
    for (const corrected of [middle, noisy]) {
      const lake = vendor();
      lake.deliver("AAA.csv", history);
      await lake.night("2025-05-01");
      lake.deliver("AAA.csv", corrected.slice(1));
      expect(rules(await lake.night("2025-05-02"))).toEqual(["kept-rows"]);
    }
  });
});

describe("a known split", () => {
  const raw = adjusted(history, "2025-04-30", 20);
  const splits = { kind: "actions", source: { type: "files", path: "actions/*.csv" } };

  function withSplits() {
    const eod = dailyDataset({ start: DATES[0], end: DATES.at(-1), actions: "splits" });
    const lake = project({ datasets: { eod, splits } });
    lake.write("actions/all.csv", "symbol,ex_date,type,value\nBBB,2025-04-30,split,20\n");
    return lake;
  }

  test("releases the session that its jump held back", async () => {
    const lake = withSplits();
    lake.write("AAA.csv", csv(raw, LAYOUT.daily));
    expect(rules((await lake.run()).eod)).toEqual(["price-spike"]);
    lake.write("actions/all.csv", "symbol,ex_date,type,value\nAAA,2025-04-30,split,20\n");
    expect((await lake.run()).eod).toMatchObject({ loaded: 1, problems: [], watermark: "2025-04-30" });
  });

  test("is no fault of prices that the vendor has already adjusted", async () => {
    const lake = withSplits();
    lake.write("BBB.csv", csv(daily("BBB", DATES), LAYOUT.daily));
    expect((await lake.run()).eod).toMatchObject({ loaded: DATES.length, problems: [] });
  });

  test("must come from a dataset of actions", async () => {
    const lake = project({ datasets: { eod: dailyDataset({ actions: "eod" }) } });
    await expect(lake.run()).rejects.toThrow("names eod, which is not a dataset of kind actions");
  });
});
