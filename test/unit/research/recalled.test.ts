/** A night keeps the features that it published, whatever later befalls bars long before it, or the vote among vendors. */

import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { parseDay } from "../../../shared/base/day.ts";
import { rebuildLake } from "../../../shared/history/rebuild.ts";
import { decideIn } from "../../../shared/run/decide.ts";
import { csv, LAYOUT } from "../../support/bars.ts";
import { dailySlots, market, of, scaled, split, walk } from "./market.ts";

const SLOTS = dailySlots("2025-01-27", "2025-06-10");
const NIGHTS = SLOTS.slice(-4).map(({ session }) => session);
const flat = (slots) =>
  slots.map((slot) => ({ symbol: "A", ...slot, open: 96, high: 96, low: 96, close: 96, volume: 1e4 }));

/** Gives the named columns of each night so far. The first `doubted` of them are not `known_then`. */
async function runNight(lake, i, files, columns, doubted = 0) {
  lake.setClock(`${NIGHTS[i]}T23:30:00Z`);
  for (const [name, bars] of Object.entries(files))
    lake.write(
      `${name}.csv`,
      csv(
        bars.filter(({ session }) => session <= NIGHTS[i]),
        LAYOUT.dailyMany,
      ),
    );
  await lake.run();
  const nights = (await lake.rows("panel")).filter(({ session }) => session >= NIGHTS[0]);
  expect(nights.map(({ known_then }) => known_then)).toEqual(Array.from({ length: i + 1 }, (_, k) => k >= doubted));
  return nights.map((row) => columns.map((name) => row[name]));
}

/** A panel that is first built long after has the same rows. */
async function expectSameLater(lake) {
  const config = parse(fs.readFileSync(lake.file, "utf8"));
  lake.configure({ ...config, datasets: { ...config.datasets, late: config.datasets.panel } });
  lake.setClock("2025-12-01T12:00:00Z");
  await lake.run();
  expect(await lake.rows("late")).toEqual(await lake.rows("panel"));
}

describe("a figure per share, beside bars that their vendor adjusts", { timeout: 60_000 }, () => {
  const right = flat(SLOTS);
  const adjusted = (actions) =>
    market({
      bars: right,
      actions,
      fundamentals: ["A,2024-12-31,2025-02-03,eps,4,FY"],
      keys: { end: undefined, prices: "split-adjusted" },
      panel: { features: { eps: { fundamental: "eps", unit: "per-share" } } },
    });
  const figures = async (lake, nights) => {
    let rows = [];
    for (const [i, bars] of nights.entries()) rows = await runNight(lake, i, { bars }, ["eps"]);
    return rows.flat();
  };
  const doubledBefore = (day, bars) => bars.map((bar) => (bar.session < day ? scaled(bar, 2) : bar));

  test("stays null on the night of an old jump that was undone", async () => {
    const lake = adjusted(["A,2025-02-12,split,2"]);
    expect(await figures(lake, [right, doubledBefore("2025-02-12", right), right])).toEqual([2, null, 2]);
    await expectSameLater(lake);

    // Each night's versions of the bars were made from the last night's.
    const before = lake.bytes("historial");
    for (const path of Object.keys(before).filter((path) => path.includes("panel.versions-of-bars")))
      fs.rmSync(join(lake.lake, "historial", path));
    const { panel } = await lake.withLake((opened) => rebuildLake(opened, ["panel"], {}));
    expect([panel.faults, panel.restored > 0]).toEqual([[], true]);
    expect(lake.bytes("historial")).toEqual(before);
  });

  test("and of one between two partitions, though a split follows", async () => {
    const lake = adjusted(["A,2025-03-03,split,2", `A,${NIGHTS[1]},split,4`]);
    const rebased = right.map((bar) => scaled(bar, 1 / 4));
    expect(await figures(lake, [doubledBefore("2025-03-03", right), rebased])).toEqual([null, 0.5]);
  });
});

test("a night keeps its verdict on a dividend when the prices of the last one, months before, are corrected", async () => {
  const right = flat(SLOTS);
  // They show the payment of 5, and so bear out the cut to a tenth.
  const fallen = right.map((bar) => (bar.session < "2025-01-29" ? scaled(bar, 101 / 96) : bar));
  const lake = market({
    bars: right,
    actions: ["A,2025-01-29,dividend,5", `A,${NIGHTS[0]},dividend,0.5`],
    keys: { end: undefined, prices: "split-adjusted" },
    panel: { features: { gain: { return: 1 } } },
  });
  const published = await runNight(lake, 0, { bars: fallen }, ["gain"]);
  expect(published).toEqual([[expect.closeTo(0.5 / 96, 4)]]);
  expect(await runNight(lake, 1, { bars: right }, ["gain"])).toEqual([...published, [0]]);
  await expectSameLater(lake);
}, 60_000);

test("a night's window over all symbols stays when a bar from before a split is corrected", async () => {
  const [a, b] = ["A", "B"].map((symbol) => walk(symbol, SLOTS.slice(-20)));
  const lake = market({
    bars: [...a, ...b],
    actions: [`A,${NIGHTS[1]},split,4`],
    keys: { start: a[0].session, end: undefined, prices: "split-adjusted" },
    panel: { features: { own: { beta: 10, to: "A" }, market: { beta: 10 } } },
  });
  const rebased = a.map((bar) => scaled(bar, 1 / 4));
  const corrected = rebased.with(14, scaled(rebased[14], 1.02));
  const published = [];
  let rows = [];
  for (const [i, bars] of [a, rebased, rebased, corrected].entries()) {
    lake.setClock(`${NIGHTS[i]}T23:30:00Z`);
    lake.setBars([...bars, ...b].filter(({ session }) => session <= NIGHTS[i]));
    rows = (await lake.build()).filter(({ session }) => session >= NIGHTS[0]);
    published.push(...rows.filter(({ session }) => session === NIGHTS[i]));
  }
  const betas = (own) => Object.fromEntries(own.map((row) => [row.symbol + row.session, [row.own, row.market]]));
  expect(betas(rows)).toEqual(betas(published));
  expect(of(rows, "A").map(({ own }) => own)).toEqual(Array(4).fill(expect.closeTo(1, 12)));
});

describe("golden bars", { timeout: 60_000 }, () => {
  const slots = SLOTS.slice(-12);
  const EX_DATE = slots[6].session;
  const SPLIT = `A,${EX_DATE},split,2`;
  const traded = split(flat(slots), EX_DATE, 2);
  /** The raw vendor lacks May, so only the other's bars are there, and only while the split can be undone. */
  const raw = traded.filter(({ session }) => session >= "2025-06");
  const rebased = flat(slots).map((bar) => scaled(bar, 1 / 2));
  const risen = (bars, factor) => bars.map((bar) => (bar.session < EX_DATE ? bar : scaled(bar, factor)));

  function voted(actions, features = {}, hasThird = false) {
    const source = { type: "files", path: "other.csv" };
    const other = {
      kind: "bars",
      interval: "1d",
      calendar: "XNYS",
      start: slots[0].session,
      prices: "split-adjusted",
      source,
    };
    const vendors = {
      other,
      ...(hasThird && { third: { ...other, prices: "raw", source: { ...source, path: "third.csv" } } }),
    };
    const lake = market({
      bars: raw,
      actions,
      keys: { end: undefined },
      others: { ...vendors, gold: { kind: "golden", from: ["bars", ...Object.keys(vendors)], actions: "actions" } },
      panel: {
        from: "gold",
        features: {
          count: { sql: "count(close) over (w rows 20 preceding)" },
          most: { sql: "max(close) over (w rows 20 preceding)" },
          ...features,
        },
      },
    });
    lake.night = (i, bars, theirs = rebased) => runNight(lake, i, { bars, other: theirs }, ["count", "most"]);
    return lake;
  }

  test("keep each night's own verdict on a split", async () => {
    const lake = voted([SPLIT]);
    const off = raw.map((bar) => (bar.session === EX_DATE ? scaled(bar, 1.8) : bar));
    const published = [];
    for (const [i, bars] of [raw, off].entries()) published.push((await lake.night(i, bars))[i]);
    expect(published.flat()).toEqual([9, 48, 4, 86.4]);
    expect(await lake.night(2, raw)).toEqual([...published, [11, 48]]);
    await expectSameLater(lake);
  });

  test("take a late split on all nights, and still no later correction", async () => {
    const lake = voted(["Z,2025-01-02,dividend,1"]);
    const high = rebased.map((bar, i) => (i === 1 ? scaled(bar, 49 / 48) : bar));
    const last = raw.filter(({ session }) => session >= EX_DATE);
    await lake.night(0, last, high);
    await lake.night(1, last);
    lake.set("actions", ["Z,2025-01-02,dividend,1", SPLIT]);
    expect(await lake.night(2, last)).toEqual([
      [9, 49],
      [10, 48],
      [11, 48],
    ]);
  });

  test("stay as they were traded when a late split comes with the vendor's own adjustment for it", async () => {
    const lake = voted(["Z,2025-01-02,dividend,1"]);
    const last = raw.filter(({ session }) => session >= EX_DATE);
    await lake.night(0, last, traded.with(1, scaled(traded[1], 98 / 96)));
    await lake.night(1, last, traded);
    lake.set("actions", ["Z,2025-01-02,dividend,1", SPLIT]);
    expect(await lake.night(2, last)).toEqual([
      [9, 49],
      [10, 48],
      [11, 48],
    ]);
    await expectSameLater(lake);
  });

  test("take a person's word for a split on all nights", async () => {
    const lake = voted([SPLIT]);
    await lake.night(0, risen(raw, 1.6), risen(rebased, 1.6));
    lake.setClock(`${NIGHTS[1]}T18:00:00Z`);
    const about = { span: { from: parseDay(EX_DATE), to: parseDay(EX_DATE) } };
    const request = { command: "accept", about, symbol: "A", reason: "It rose", by: "ops" };
    await lake.withLake(({ ports, config }) => decideIn(ports, config.datasets, "actions", request));
    expect((await lake.night(1, risen(raw, 1.6), risen(rebased, 1.6))).map(([count]) => count)).toEqual([9, 10]);
  });

  describe("keep a correction apart from the late split that comes with it", () => {
    const last = raw.filter(({ session }) => session >= EX_DATE);
    const opening = (bars, i, open) => bars.with(i, { ...bars[i], open, high: open });
    async function opens(first, second, doubted) {
      const lake = voted(["Z,2025-01-02,dividend,1"], { top: { sql: "max(open) over (w rows 20 preceding)" } });
      await runNight(lake, 0, first, []);
      lake.set("actions", ["Z,2025-01-02,dividend,1", SPLIT]);
      const rows = await runNight(lake, 1, second, ["top"], doubted);
      await expectSameLater(lake);
      return rows.flat();
    }
    const right = { bars: last, other: rebased };

    test("of the raw vendor", async () => {
      expect(await opens({ ...right, bars: opening(last, 1, 49) }, right)).toEqual([49, 48]);
    });

    test("of a bar that the split moves too", async () => {
      expect(await opens({ ...right, other: opening(rebased, 1, 49) }, right)).toEqual([49, 48]);
    });

    test("or doubt the night, where no price tells which did what", async () => {
      const other = rebased.with(1, scaled(rebased[1], 49 / 48));
      expect((await opens({ ...right, other }, right, 1))[1]).toBe(48);
    });
  });

  test("doubt the nights whose bar a late split takes from another vendor, which has corrected it since", async () => {
    const lake = voted(["Z,2025-01-02,dividend,1"], {}, true);
    const right = { bars: traded.with(5, scaled(traded[5], 0.99)), other: rebased, third: traded };
    await runNight(lake, 0, { ...right, other: rebased.with(5, scaled(rebased[5], 48.03125 / 48)) }, []);
    await runNight(lake, 1, right, []);
    lake.set("actions", ["Z,2025-01-02,dividend,1", SPLIT]);
    expect((await runNight(lake, 2, right, ["most"], 2))[2]).toEqual([48]);
    expect((await lake.rows("gold"))[5]).toMatchObject({ vendor: "other", close: 96 });
  });

  test("keep a night's vote when a vendor's corrected bar, which by now decides nothing, is retracted", async () => {
    const lake = voted([SPLIT], {}, true);
    const day = slots[7].session;
    const high = (bars) => bars.map((bar) => (bar.session === day ? scaled(bar, 49 / 48) : bar));
    const right = { bars: raw, other: rebased, third: traded };
    await runNight(lake, 0, { bars: raw, other: high(rebased), third: high(traded) }, []);
    await runNight(lake, 1, right, []);
    lake.setClock(`${NIGHTS[2]}T18:00:00Z`);
    const about = { span: { from: parseDay(day), to: parseDay(day) } };
    const request = { command: "retract", about, symbol: "A", reason: "Not needed", by: "ops" };
    await lake.withLake(({ ports, config }) => decideIn(ports, config.datasets, "third", request));
    expect((await runNight(lake, 2, right, ["most"])).flat()).toEqual([49, 48, 48]);
    await expectSameLater(lake);
  });

  describe("after one vendor's bar is retracted", () => {
    const day = slots[7].session;
    const high = (bars) => bars.map((bar) => (bar.session === day ? scaled(bar, 48.03125 / 48) : bar));
    async function retracting(vendor, first, doubted) {
      const lake = voted([SPLIT]);
      const right = { bars: raw, other: rebased };
      await runNight(lake, 0, { ...right, ...first }, []);
      await runNight(lake, 1, right, []);
      lake.setClock(`${NIGHTS[2]}T18:00:00Z`);
      const about = { span: { from: parseDay(day), to: parseDay(day) } };
      const request = { command: "retract", about, symbol: "A", reason: "A bad print", by: "ops" };
      await lake.withLake(({ ports, config }) => decideIn(ports, config.datasets, vendor, request));
      const rows = await runNight(lake, 2, right, ["most"], doubted);
      await expectSameLater(lake);
      return rows.flat();
    }

    test("keep the versions that the other gave", async () => {
      expect(await retracting("other", { bars: high(raw) })).toEqual([48.03125, 48, 48]);
    });

    test("take the other's on all nights", async () => {
      expect(await retracting("bars", { bars: high(raw) })).toEqual([48, 48, 48]);
    });

    test("doubt the nights before a correction of the other's, which was never chosen", async () => {
      expect((await retracting("bars", { other: high(rebased) }, 1)).slice(1)).toEqual([48, 48]);
    });
  });
});
