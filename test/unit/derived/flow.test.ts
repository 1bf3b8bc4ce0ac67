import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { intraday } from "../../support/bars.ts";
import { intradayDataset } from "../../support/project.ts";
import { barsProject, DAYS, query, resampled } from "./support.ts";

const CHAIN = {
  total: query("select sum(volume) as volume from daily"),
  daily: resampled("hourly", "1d"),
  hourly: resampled("bars", "1h"),
};

test("a first run builds the whole graph, and a second changes nothing", async () => {
  const lake = barsProject(CHAIN);
  const first = await lake.run();
  expect(Object.keys(first)).toEqual(["bars", "hourly", "daily", "total"]);
  expect(first.daily).toMatchObject({
    loaded: 3,
    unchanged: 0,
    watermark: DAYS[2],
    problems: [],
    attention: false,
    stale: 0,
  });
  const volume = DAYS.flatMap((day) => intraday("NOVA", day)).reduce((total, bar) => total + bar.volume, 0);
  expect(await lake.rows("total")).toEqual([{ volume }]);

  expect((await lake.run()).daily).toMatchObject({ loaded: 0, unchanged: 3 });
  expect(await lake.heads("daily")).toEqual({ "month=2025-06": [1, 1], "month=2025-07": [1, 1] });
});

test("a correction flows to the end of the graph, and rebuilds only what it reaches", async () => {
  const lake = barsProject(CHAIN);
  await lake.run();
  lake.deliver(DAYS[1], 1);
  const outcomes = await lake.run({ datasets: ["bars"] });
  expect(outcomes.daily).toMatchObject({ loaded: 1, unchanged: 2 });
  expect(Object.values(await lake.heads("hourly"))).toEqual([
    [1, 1],
    [2, 2],
    [1, 1],
  ]);
  expect(await lake.heads("daily")).toEqual({ "month=2025-06": [2, 2], "month=2025-07": [1, 1] });
  expect(await lake.heads("total")).toEqual({ "part=all": [2, 2] });
});

test("a partition that comes out the same gets an entry but no revision, and stops the rebuild there", async () => {
  const lake = barsProject({
    size: query("select count(*) as n from bars"),
    twice: query("select 2 * n as n from size"),
  });
  await lake.run();
  lake.deliver(DAYS[0], 1);
  expect((await lake.run()).size).toMatchObject({ loaded: 0, unchanged: 1 });
  expect(await lake.heads("size")).toEqual({ "part=all": [2, 1] });
  expect(await lake.heads("twice")).toEqual({ "part=all": [1, 1] });
});

test("running a derived dataset first brings up to date what it reads, and nothing beside it", async () => {
  const lake = barsProject({ hourly: resampled("bars", "1h"), daily: resampled("bars", "1d") });
  expect(Object.keys(await lake.run({ datasets: ["daily"] }))).toEqual(["bars", "daily"]);
  expect(await lake.rows("daily")).toHaveLength(3);
});

test("a dataset waits for an input that has never run, or not with its present settings", async () => {
  const other = intradayDataset({ start: DAYS[0], end: DAYS[2] });
  const both = query("select count(*) as n from (from bars union all from other)");
  const lake = barsProject({ other, both });
  const waited = (await lake.run({ datasets: ["bars"] })).both;
  expect(waited.problems).toMatchObject([{ rule: "waiting", message: "waits for other, which has never been run" }]);
  expect(await lake.rows("both")).toEqual([]);

  await lake.run({ datasets: ["other"] });
  expect(await lake.rows("both")).toEqual([{ n: 2 * 3 * 78 }]);

  lake.derive({ other: { ...other, priceScale: 2 }, both });
  lake.deliver(DAYS[0], 1);
  expect((await lake.run({ datasets: ["bars"] })).both).toMatchObject({ stale: 1, waiting: [{ dataset: "other" }] });
});

test("new settings rebuild, and partitions of the old unit are emptied", async () => {
  const lake = barsProject({ coarse: resampled("bars", "1h") });
  await lake.run();
  const hourly = lake.bytes("lago/coarse");
  lake.derive({ coarse: resampled("bars", "1d") });
  await lake.run();
  expect(lake.files("lago/coarse")).toEqual(["month=2025-06/data.parquet", "month=2025-07/data.parquet"]);
  lake.derive({ coarse: resampled("bars", "1h") });
  await lake.run();
  expect(lake.bytes("lago/coarse")).toEqual(hourly);
});

test("a partition whose inputs are gone becomes empty", async () => {
  const daily = resampled("bars", "1d");
  const lake = barsProject({ daily });
  await lake.run();
  lake.derive({ bars: intradayDataset({ start: DAYS[0], end: DAYS[1] }), daily });
  expect((await lake.run({ confirm: true })).daily.watermark).toBe(DAYS[1]);
  expect(lake.files("lago/daily")).toEqual(["month=2025-06/data.parquet"]);
});

test("a published file that was lost comes back with no new entry", async () => {
  const lake = barsProject({ daily: resampled("bars", "1d") });
  await lake.run();
  const before = lake.bytes("lago/daily");
  fs.rmSync(join(lake.lake, "lago/daily"), { recursive: true });
  await lake.run();
  expect(lake.bytes("lago/daily")).toEqual(before);
  expect(Object.values(await lake.heads("daily"))).toEqual([
    [1, 1],
    [1, 1],
  ]);
});

test("a damaged input is named, and stops only what is derived from it", async () => {
  const lake = barsProject({});
  await lake.run();
  const [file] = lake.files("historial/bars");
  fs.writeFileSync(join(lake.lake, "historial/bars", file), "not Parquet");
  lake.derive({ ...CHAIN, one: query("select 1 as n") });
  await expect(lake.run()).rejects.toThrow(`hourly reads historial/bars/${file}, which is missing or damaged`);
  expect(lake.files("lago/total")).toEqual([]);
  expect(await lake.rows("one")).toEqual([{ n: 1 }]);
});

test("a dry run says what would be rebuilt and read, and writes nothing", async () => {
  const lake = barsProject(CHAIN);
  await lake.run();
  expect((await lake.run({ dryRun: true })).daily.rebuild).toEqual({ partitions: [], bytes: 0 });
  lake.deliver(DAYS[2], 1);
  const before = lake.files("historial");
  const { hourly, daily, total } = await lake.run({ dryRun: true });
  expect(lake.files("historial")).toEqual(before);
  expect([daily.rebuild.partitions, total.rebuild.partitions]).toEqual([["month=2025-07"], ["part=all"]]);

  await lake.run();
  const read = lake.bytes("lago/bars")[`day=${DAYS[2]}/data.parquet`];
  expect(hourly.rebuild).toEqual({ partitions: [`day=${DAYS[2]}`], bytes: read.length });
});

test("a name cannot pass from a dataset with a source to a derived one, nor back", async () => {
  const lake = barsProject({ daily: resampled("bars", "1d") });
  await lake.run();
  lake.derive({ daily: intradayDataset() });
  await expect(lake.run()).rejects.toThrow("In this lake daily is derived, and in barlake.yaml it has a source");
  lake.derive({ bars: query("select 1 as n") });
  await expect(lake.run()).rejects.toThrow("In this lake bars has a source");
});
