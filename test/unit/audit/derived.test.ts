import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { csv, daily, edited, hoursOf, intraday, LAYOUT } from "../../support/bars.ts";
import { cliOf } from "../../support/cli.ts";
import { dailyDataset, intradayDataset, project } from "../../support/project.ts";
import { deliver, fileOf, rewrite, WEEK, week } from "../check/support.ts";

const DAY = WEEK[2];

function graph(keys = {}, hourly = {}) {
  const lake = week();
  lake.configure({
    datasets: {
      bars: intradayDataset({ start: WEEK[0], end: WEEK[4], ...keys }),
      hourly: { kind: "resample", from: "bars", interval: "1h", ...hourly },
      totals: { kind: "sql", query: "select session, sum(volume) as volume from hourly group by all order by all" },
    },
  });
  const cli = cliOf(lake);
  const failed = async () =>
    Object.entries((await cli("check", "--json")).json().datasets).flatMap(([dataset, { checks }]) =>
      checks.filter(({ passed }) => !passed).map(({ name }) => `${dataset} ${name}`),
    );
  return { lake, cli, failed };
}

test("derived tables are checked, and derived bars as bars", async () => {
  const { lake, failed } = graph();
  await lake.run();
  expect(await failed()).toEqual([]);
  await rewrite(fileOf(lake, `day=${DAY}`, "hourly"), "select * replace (low as high) from t union all from t");
  await rewrite(fileOf(lake, "part=all", "totals"), "select volume from t");
  expect(await failed()).toEqual([
    "hourly ohlc",
    "hourly duplicates",
    "hourly hashes",
    "totals schema",
    "totals hashes",
  ]);
  await lake.run();
  expect(await failed()).toEqual([]);
});

test("one that is behind its settings is stale", async () => {
  const { lake, failed } = graph();
  await lake.run();
  fs.writeFileSync(lake.file, fs.readFileSync(lake.file, "utf8").replace("sum(", "max("));
  expect(await failed()).toEqual(["totals freshness"]);
});

test("a coarse bar may start before the extended hours of its rows", async () => {
  const { lake, failed } = graph({ extendedHours: "keep", label: "start" }, { hours: "extended" });
  const hours = { ...hoursOf(DAY), open: Date.parse(`${DAY}T08:00:00Z`) };
  deliver(lake, "NOVA", DAY, intraday("NOVA", DAY, { hours }));
  await lake.run();
  expect((await lake.rows("hourly")).length).toBeGreaterThan(5 * 7);
  expect(await failed()).toEqual([]);
});

test("a decision reaches derived datasets at once, and their checks honour it", async () => {
  const { lake, cli, failed } = graph();
  deliver(lake, "NOVA", DAY, edited(intraday("NOVA", DAY), 0, { open: 110 }));
  await lake.run();
  expect((await cli("accept", "bars", DAY, "--reason", "auction")).stdout).toContain("Built again: hourly, totals");
  expect((await lake.rows("hourly")).filter(({ open, high }) => open > high)).toHaveLength(1);
  expect(await failed()).toEqual([]);
  await cli("retract", "bars", `${WEEK[0]}..${DAY}`, "--reason", "wrong");
  expect((await lake.rows("totals")).map(({ session }) => session)).toEqual(WEEK.slice(3));
  expect(await cli("retract", "totals", DAY, "--reason", "x")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("Decide on what it reads: bars"),
  });
});

test("a correction is explained down to the vendor's file, and every revision is rebuilt", async () => {
  const { lake, cli } = graph();
  for (const close of [100.1, 100.2]) {
    deliver(lake, "NOVA", DAY, edited(intraday("NOVA", DAY), 11, { close }));
    await lake.run();
  }
  const { revisions } = (await cli("explain", "hourly", DAY, "--json")).json();
  expect(revisions.map(({ values }) => values)).toEqual([
    [],
    [{ row: { symbol: "NOVA", ts: `${DAY}T13:30:00Z` }, column: "close", old: 100.1, new: 100.2 }],
  ]);
  expect((await cli("explain", "totals")).stdout).toContain(`NOVA_${DAY}.csv #2`);

  const before = ["historial", "lago"].map(lake.bytes);
  const wipe = () => {
    for (const folder of ["historial", "lago"]) fs.rmSync(join(lake.lake, folder), { recursive: true });
  };
  wipe();
  const { status, json } = await cli("rebuild", "totals", "--json");
  expect([status, json().datasets.hourly]).toMatchObject([0, { revisions: 6, restored: 6, published: 5 }]);
  expect(["historial", "lago"].map(lake.bytes)).toEqual(before);

  wipe();
  fs.rmSync(lake.inbox, { recursive: true });
  fs.rmSync(join(lake.lake, "crudo", lake.files("crudo")[0]));
  const broken = await cli("rebuild");
  expect([broken.status, broken.stdout]).toEqual([1, expect.stringMatching(/historial\/hourly\/.*: cannot be made/)]);
});

test("golden, adjusted and research datasets follow a retraction, and are rebuilt with their helpers", async () => {
  const vendor = (path) => dailyDataset({ start: WEEK[0], end: WEEK[4], path, prices: "raw" });
  const lake = project({
    datasets: {
      one: vendor("one/{symbol}.csv"),
      two: vendor("two/{symbol}.csv"),
      events: { kind: "actions", prices: "raw", calendar: "XNYS", source: { type: "files", path: "events.csv" } },
      best: { kind: "golden", from: ["one", "two"] },
      adjusted: { kind: "adjusted", from: "best", actions: "events" },
      panel: { kind: "research", from: "best", features: { ret: { return: 1 } }, labels: { fwd: { horizon: 1 } } },
    },
  });
  for (const name of ["one", "two"]) lake.write(`${name}/A.csv`, csv(daily("A", WEEK), LAYOUT.daily));
  lake.write("events.csv", `symbol,ex_date,type,value\nA,${DAY},dividend,1\n`);
  await lake.run();
  const cli = cliOf(lake);
  expect((await cli("retract", "one", DAY, "--reason", "wrong")).status).toBe(0);
  expect((await cli("explain", "best", DAY)).stdout).toMatch(/vendor +one -> two/);
  for (const name of ["adjusted", "panel"]) expect((await cli("explain", name, DAY)).stdout).toContain("two/A.csv #1");

  const before = ["historial", "lago"].map(lake.bytes);
  for (const folder of ["historial", "lago"]) fs.rmSync(join(lake.lake, folder), { recursive: true });
  expect((await cli("rebuild")).status).toBe(0);
  expect(["historial", "lago"].map(lake.bytes)).toEqual(before);
  const { status, stdout } = await cli("check");
  expect(status, stdout).toBe(0);
});
