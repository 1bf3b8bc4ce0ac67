import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { rebuildLake } from "../../../shared/history/rebuild.ts";
import { cliOf } from "../../support/cli.ts";
import { scaled } from "../research/market.ts";
import { BARS, DAYS, modelled, nightOf, PANEL, rulesOf, SYMBOLS, upTo } from "./support.ts";

const liveOf = async (lake) => (await lake.rows("scores")).filter(({ live }) => live);
const sessionsOf = (rows) => [...new Set(rows.map(({ session }) => session))].sort();

test("only a session that is scored before the next is due is live", async () => {
  const lake = modelled();
  for (const i of [35, 36, 39]) await lake.night(i);
  lake.setBars(upTo(BARS, 40));
  lake.setClock(nightOf(41));
  await lake.run();
  expect(sessionsOf(await liveOf(lake))).toEqual([DAYS[35], DAYS[36], DAYS[39]]);
  expect(sessionsOf(await lake.rows("scores"))).toEqual(DAYS.slice(18, 41));
});

test("no correction, fit, setting or retraction rewrites a live row, and a rebuild makes them all again", async () => {
  const panel = { ...PANEL, knowledge: "latest" };
  const lake = modelled({ panel });
  for (const i of [40, 41, 42]) await lake.night(i);
  const [live, backfilled] = [await liveOf(lake), (await lake.rows("scores")).filter(({ live }) => !live)];
  expect(live).toHaveLength(18);
  const expectKept = async () =>
    expect((await lake.rows("scores")).filter((row) => DAYS.slice(40, 43).includes(row.session))).toEqual(live);

  const corrected = BARS.map((bar) => (bar.symbol === "A" && bar.session === DAYS[41] ? scaled(bar, 1.08) : bar));
  await lake.night(43, corrected);
  await expectKept();
  lake.setModel({ features: ["mom"], retrain: 2, embargo: "2d" }, { ...panel, latency: "9h" });
  await lake.night(44, corrected);
  await expectKept();
  expect(await lake.rows("scores")).not.toContainEqual(backfilled.at(-1));
  lake.setModel({ minSessions: 200 }, panel);
  await lake.run();
  await expectKept();
  expect(sessionsOf(await lake.rows("scores"))).toEqual(DAYS.slice(40, 45));

  const before = [lake.bytes("lago"), lake.bytes("historial")];
  for (const prefix of ["lago", "historial"]) fs.rmSync(join(lake.lake, prefix), { recursive: true });
  const reports = await lake.withLake((opened) => rebuildLake(opened, [], {}));
  expect(Object.values(reports).flatMap(({ faults }) => faults)).toEqual([]);
  expect([lake.bytes("lago"), lake.bytes("historial")]).toEqual(before);
});

test("a master that gives other ids does not score a live session twice", async () => {
  const securities = (prefix) => SYMBOLS.map((symbol) => `${prefix}${symbol},${symbol},2020-01-01,`);
  const lake = modelled({ securities: securities("x") });
  await lake.night(30);
  lake.remove("securities.csv");
  lake.set("securities", securities("y"));
  lake.setModel({}, { ...PANEL, securities: undefined });
  await lake.night(31);
  const ids = (await lake.rows("scores")).filter(({ session }) => session === DAYS[30]).map((row) => row.security_id);
  expect(ids).toEqual(SYMBOLS.map((symbol) => `x${symbol}`));
});

test("a session that has partly come is not scored until it is whole or due", async () => {
  const lake = modelled();
  await lake.night(30);
  const early = async (i, bars) => {
    lake.setBars(upTo(bars, i));
    lake.setClock(nightOf(i) - 3 * 3_600_000);
    return (await lake.run()).scores;
  };
  const without = (i) => BARS.filter(({ symbol, session }) => symbol !== "A" || session !== DAYS[i]);
  expect(rulesOf(await early(31, without(31)))).toEqual(["scores-held"]);
  expect(sessionsOf(await liveOf(lake))).toEqual([DAYS[30]]);
  expect(rulesOf(await early(31, BARS))).toEqual([]);
  await early(32, without(32));
  expect(await liveOf(lake)).toHaveLength(12);
  await lake.night(32, without(32));
  expect(await liveOf(lake)).toHaveLength(17);
});

test("running again changes nothing, and a new fit leaves earlier months alone", async () => {
  const lake = modelled();
  await lake.night(47);
  const before = lake.files("historial/scores");
  lake.setClock(nightOf(47) + 60_000);
  expect((await lake.run()).scores).toMatchObject({ loaded: 0, stale: 0 });
  await lake.night(48);
  const added = lake.files("historial/scores").filter((file) => !before.includes(file));
  expect(added).toEqual([expect.stringContaining("2025-05-")]);
});

test("the name of predictions cannot pass to a dataset that would lose the live rows", async () => {
  const lake = modelled();
  await lake.night(30);
  fs.writeFileSync(
    lake.file,
    fs.readFileSync(lake.file, "utf8").replace("predictions\n    from: ranker", "sql\n    query: from bars"),
  );
  expect(await cliOf(lake)("run")).toMatchObject({ status: 2, stderr: expect.stringContaining("another name") });
});

test("scores feed another panel through a query that is tested for leaks, and fits do not", async () => {
  const stacked = (query) => {
    const score = { asof: "signal", column: "score", time: "ts_available", tolerance: "1d" };
    const second = { kind: "research", from: "bars", features: { score } };
    return modelled({ more: { signal: { kind: "sql", query }, second } });
  };
  const lake = stacked("select symbol, ts_available, score from scores");
  await lake.night(25);
  const expected = (await lake.rows("scores")).map(({ symbol, session, score }) => ({ symbol, session, score }));
  expect((await lake.rows("second")).filter(({ score }) => score !== null)).toMatchObject(expected);

  const ahead =
    "select symbol, ts_available, lead(score) over (partition by symbol order by session) as score from scores";
  expect(rulesOf((await stacked(ahead).night(25)).second)).toContain("look-ahead");
  const ofFits = stacked("select trained_through as ts_available, rows::double as score from ranker");
  await expect(ofFits.night(25)).rejects.toThrow("do not say when they were known");
});

test("a month that loses its bars is emptied once, and keeps its live rows", async () => {
  const lake = modelled();
  for (const i of [30, 60]) await lake.night(i);
  fs.writeFileSync(lake.file, fs.readFileSync(lake.file, "utf8").replace(`start: ${DAYS[0]}`, "start: 2025-05-01"));
  await lake.run({ confirm: true });
  lake.setClock(nightOf(60) + 60_000);
  expect((await cliOf(lake)("status", "scores", "--json")).json().datasets.scores).toMatchObject({ stale: 0 });
  expect(sessionsOf(await lake.rows("scores")).filter((session) => session < "2025-05")).toEqual([DAYS[30]]);
});

test("a model may take a feature's age, and its monitor watches that too", async () => {
  const features = { ...PANEL.features, peer: { asof: "bars", column: "close", symbol: "A", tolerance: "9d" } };
  const more = { watch: { kind: "monitor", from: "scores" } };
  const lake = modelled({ panel: { ...PANEL, features }, model: { features: ["ret", "peer_age"] }, more });
  expect((await lake.night(20)).watch).toMatchObject({ attention: false, watermark: DAYS[20] });
  expect(await lake.rows("watch")).toContainEqual({
    session: DAYS[20],
    feature: "peer_age",
    metric: "coverage",
    value: 1,
  });
});
