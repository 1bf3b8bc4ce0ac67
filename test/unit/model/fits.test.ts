import { createHash } from "node:crypto";
import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { centredRanks } from "../../../shared/derive/model/ranks.ts";
import { loadDataset } from "../../../shared/hosts/lake.ts";
import { random } from "../../support/bars.ts";
import { cliOf } from "../../support/cli.ts";
import { intradaySlots, scaled, walk } from "../research/market.ts";
import { BARS, DAYS, modelled, nightOf, PANEL, rulesOf, SLOTS, SYMBOLS } from "./support.ts";

const LAST = DAYS.length - 1;

test("ranks are centred, ties share theirs, and a missing value takes the middle", () => {
  const ranks = centredRanks(Float64Array.of(7, Number.NaN, 0, 3, -0));
  expect([...ranks]).toEqual([3.5 / 4 - 0.5, 0, 1 / 4 - 0.5, 2.5 / 4 - 0.5, 1 / 4 - 0.5]);
});

test("ranks are those of counting, among values of any sign and size, near ties included", () => {
  const next = random("ranks");
  const draws = [() => next() - 0.5, () => 1 + next.below(9) * 1e-13, () => -1e300 * next(), () => next.below(3) - 1];
  for (let round = 0; round < 100; round++) {
    const values = Array.from({ length: next.below(300) }, () => (next() < 0.1 ? Number.NaN : next.pick(draws)()));
    const count = (fits) => values.filter(fits).length;
    const rank = (own) => (count((x) => x < own) + count((x) => x <= own)) / (2 * count(Number.isFinite)) - 0.5;
    expect([...centredRanks(Float64Array.from(values))]).toEqual(
      values.map((own) => (Number.isNaN(own) ? 0 : rank(own))),
    );
  }
});

describe("the walk forward", () => {
  test("fits follow minSessions and retrain, and each is kept under its hash with a version that loads", async () => {
    const lake = modelled();
    const { ranker, panel } = await lake.night(LAST);
    expect(ranker.problems).toEqual([]);
    // Session 0 has no feature, so the fifteenth is number 15. Its label enters at 16 and exits at 18.
    const places = [18, 28, 38, 48, 58, 68];
    const fits = await lake.rows("ranker");
    expect(fits).toMatchObject(
      places.map((i) => ({
        session: DAYS[i],
        trained_through: SLOTS[i].ts,
        rows: 6 * (i - 3),
        panel_version: panel.version,
      })),
    );
    const bytes = fs.readFileSync(join(lake.lake, "modelos/ranker", `${fits[0].model}.json`));
    expect(createHash("sha256").update(bytes).digest("hex")).toBe(fits[0].model);
    expect(JSON.parse(bytes)).toMatchObject({ features: ["ret", "mom"], label: "fwd", scaling: "rank", rows: 90 });
    const { hash } = await loadDataset(`panel@${JSON.parse(bytes).panel_version}`, { config: lake.file });
    expect(hash).toBe(panel.version);
  });

  test("a window keeps to the latest sessions, and only members are trained on or scored", async () => {
    const universe = SYMBOLS.slice(0, 4).map((symbol) => `${symbol},2020-01-01,`);
    const lake = modelled({ model: { window: 20 }, universe });
    await lake.night(LAST);
    expect((await lake.rows("ranker")).map(({ rows }) => rows)).toEqual([60, 80, 80, 80, 80, 80]);
    expect(new Set((await lake.rows("scores")).map(({ symbol }) => symbol))).toEqual(new Set(["A", "B", "C", "D"]));
  });

  test.each(["0d", "5d"])(
    "with an embargo of %s, each row has the newest fit that ended before it",
    async (embargo) => {
      const lake = modelled({ model: { embargo } });
      await lake.night(LAST);
      const fits = await lake.rows("ranker");
      const gap = Number.parseInt(embargo, 10) * 86_400_000;
      const expected = (await lake.rows("panel")).flatMap(({ symbol, session, ts_available }) => {
        const fit = fits.findLast(
          ({ trained_through }) => Date.parse(trained_through) + gap < Date.parse(ts_available),
        );
        return fit ? { symbol, session, ts_available, model: fit.model, trained_through: fit.trained_through } : [];
      });
      expect(expected.length).toBeGreaterThan(280);
      expect(await lake.rows("scores")).toMatchObject(expected);
    },
  );

  test("a night that needs no fit trains nothing, though a bar is corrected or a feature added", async () => {
    const lake = modelled({ model: { features: ["ret", "mom"] } });
    await lake.night(40);
    const before = lake.files("modelos");
    const corrected = BARS.map((bar) => (bar.symbol === "A" && bar.session === DAYS[10] ? scaled(bar, 1.02) : bar));
    lake.setModel(
      { features: ["ret", "mom"], embargo: "1d" },
      { ...PANEL, features: { vol: { volatility: 5 }, ...PANEL.features } },
    );
    await lake.night(47, corrected);
    expect(lake.files("modelos")).toEqual(before);
    await lake.night(48, corrected);
    expect(lake.files("modelos")).toHaveLength(before.length + 1);
  });

  test.each([
    ["more symbols come with their history", (lake) => lake.night(40, [...BARS, ...walk("G", SLOTS)])],
    ["the edition is raised", (lake) => lake.setModel({ edition: 2, alpha: 2 })],
    [
      "a feature is defined anew",
      (lake) => lake.setModel({}, { ...PANEL, features: { ret: { return: 1 }, mom: { return: 4 } } }),
    ],
    [
      "a label is defined anew",
      (lake) => lake.setModel({}, { ...PANEL, labels: { fwd: { horizon: 2, excess: true } } }),
    ],
  ])("every fit is made again when %s", async (_, change) => {
    const lake = modelled();
    await lake.night(40);
    const before = await lake.rows("ranker");
    await change(lake);
    await lake.run();
    const after = await lake.rows("ranker");
    expect(after).toHaveLength(3);
    expect(after.filter(({ model }) => before.some((own) => own.model === model))).toEqual([]);
    expect(lake.files("modelos")).toHaveLength(6);
  });

  test("with too little history there is no score and a warning, and with one symbol an error", async () => {
    const lake = modelled();
    const { ranker } = await lake.night(17);
    expect([rulesOf(ranker), ranker.attention, await lake.rows("scores")]).toEqual([["no-fit"], false, []]);
    const lone = await modelled({ bars: walk("A", SLOTS) }).night(30);
    expect([rulesOf(lone.ranker), lone.ranker.attention]).toEqual([["nothing-to-learn"], true]);
  });
});

describe("removing every input after a time changes no score before it", () => {
  const scoresOf = async (lake, i) =>
    (await lake.rows("scores")).filter(({ session }) => session <= DAYS[i]).map(({ model, live, ...rest }) => rest);

  test.each([
    [1, {}, "plain"],
    [2, { excess: true }, "plain"],
    [3, { rank: true }, "master"],
    [4, {}, "master"],
    [5, {}, "filled"],
  ])("seed %i, with halts and delistings: %j, %s", async (seed, label, form) => {
    const next = random(`truncation/${seed}`);
    const [halted, dead] = [23 + next.below(4), 30 + next.below(8)];
    const lasts = form === "plain" ? 6 : 28;
    const trades = ({ symbol, session }) =>
      !(symbol === "A" && session >= DAYS[halted] && session < DAYS[halted + lasts]) &&
      !(symbol === "B" && session > DAYS[dead]);
    const bars = SYMBOLS.flatMap((symbol) => walk(symbol, SLOTS, seed)).filter(trades);
    const { close } = bars[halted - 1];
    const filler = { symbol: "A", open: close, high: close, low: close, close, volume: 0 };
    if (form === "filled")
      bars.splice(halted, 0, ...SLOTS.slice(halted, halted + lasts).map((slot) => ({ ...slot, ...filler })));
    const lakeAt = async (i) => {
      const securities = SYMBOLS.map((own) => `${own},${own},2020-01-01,${own === "B" && i > dead ? DAYS[dead] : ""}`);
      const lake = modelled({
        bars,
        panel: { ...PANEL, labels: { fwd: { horizon: 3, ...label } } },
        model: { retrain: 3, embargo: seed % 2 ? "0d" : "3d" },
        ...(form === "master" && { securities }),
      });
      await lake.night(i);
      return lake;
    };
    const whole = await lakeAt(LAST);
    for (const i of [halted + 4, dead + 5, halted + 26]) {
      const cut = await scoresOf(await lakeAt(i), i);
      expect(cut.length).toBeGreaterThan(20);
      expect(cut).toEqual(await scoresOf(whole, i));
    }
  });

  test("in a panel of hours", async () => {
    const bars = SYMBOLS.flatMap((symbol) => walk(symbol, intradaySlots(DAYS[0], DAYS[12], 60)));
    const lakes = [12, 8].map(() =>
      modelled({ bars, keys: { interval: "1h" }, model: { minSessions: 3, retrain: 2 } }),
    );
    await lakes[0].night(12);
    await lakes[1].night(8);
    const cut = await scoresOf(lakes[1], 8);
    expect(cut.length).toBeGreaterThan(200);
    expect(cut.filter((row) => Date.parse(row.trained_through) >= Date.parse(row.ts_available))).toEqual([]);
    expect(cut).toEqual(await scoresOf(lakes[0], 8));
  });
});

test("a delisted security's last loss is trained on once it is gone for good", async () => {
  const lake = modelled({ bars: BARS.filter(({ symbol, session }) => symbol !== "A" || session <= DAYS[20]) });
  await lake.night(LAST);
  // A's rows 1 to 17 exit at a bar. Rows 18 and 19 enter and cannot exit, and are settled 22 sessions after its last bar.
  expect((await lake.rows("ranker")).map(({ rows }) => rows)).toEqual([
    90,
    125 + 17,
    175 + 17,
    225 + 19,
    275 + 19,
    325 + 19,
  ]);
});

test.each([
  [{ features: ["fwd"] }, "is of a label"],
  [{ features: ["mum"] }, "Did you mean"],
  [{ features: ["ret", "ret"] }, "twice"],
  [{ label: "fwd_5" }, "no label of panel"],
  [{ from: "bars" }, "Name a dataset of research"],
  [{ trainer: "lasso" }, "must be ridge"],
  [{ trainer: { command: "python train.py" } }, "command"],
  [{ trainer: { command: ["x"] }, alpha: 2 }, "is for ridge"],
])("the keys %j are refused", async (model, words) => {
  const lake = modelled({ model });
  lake.setClock(nightOf(LAST));
  expect(await cliOf(lake)("run")).toMatchObject({ status: 2, stderr: expect.stringContaining(words) });
});
