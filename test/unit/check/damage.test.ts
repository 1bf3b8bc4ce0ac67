import fs from "node:fs";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { ALL_TIME } from "../../../shared/base/span.ts";
import { check } from "../../../shared/health/check/check.ts";
import { publish } from "../../../shared/ingest/publish.ts";
import { openDataset } from "../../../shared/kinds/kinds.ts";
import { checked, failures, fileOf, rewrite, WEEK, week } from "./support.ts";

const DAY = "day=2025-06-25";
const NOON = "'2025-06-25 16:00:00+00'";
const CHANGED = { hashes: "1 file missing or changed" };
const STRAY = { strays: "1 file that the manifest does not name" };
const IMPOSSIBLE = { ohlc: "1 bar with impossible or missing values" };
const SCHEMA = { schema: "1 file with other columns or types" };
const SHORT = { "bars-per-session": "1 slice with bars missing" };

const atNoon = (column, value) => `select * replace (if(ts = ${NOON}, ${value}, ${column}) as ${column}) from t`;

async function loaded(keys = {}, symbols = undefined) {
  const lake = week(keys, symbols);
  await lake.run();
  return lake;
}

test("a sound lake passes every check", async () => {
  const result = await checked(await loaded());
  expect(result).toMatchObject({ passed: true, files: 5, rows: 5 * 78 });
  expect(
    result.checks
      .map(({ name }) => name)
      .sort()
      .join(" "),
  ).toBe(
    "bars-per-session calendar coverage duplicates freshness hashes inside-session no-future ohlc readable schema strays utc",
  );
});

describe("a rewritten file fails its check, and run mends it", () => {
  test.each([
    ["the same rows, in another order", "from t order by close", {}],
    ["a bar lost", `from t where ts <> ${NOON}`, SHORT],
    ["a bar twice", `from t union all from t where ts = ${NOON}`, { duplicates: "1 duplicate row" }],
    ["a high below the close", atNoon("high", "close - 0.05"), IMPOSSIBLE],
    ["a low above the open", atNoon("low", "open + 0.05"), IMPOSSIBLE],
    ["a price of zero", atNoon("low", "0"), IMPOSSIBLE],
    ["a missing price", atNoon("close", "null"), IMPOSSIBLE],
    ["a missing volume", atNoon("volume", "null"), IMPOSSIBLE],
    ["a negative volume", atNoon("volume", "-1"), IMPOSSIBLE],
    [
      "times with no zone",
      "select * replace (make_timestamp(epoch_us(ts)) as ts) from t",
      { utc: "1 file with times that are not in UTC" },
    ],
    [
      "New York's times called UTC",
      "select * replace (to_timestamp(epoch(ts) - 4 * 3600) as ts) from t",
      { ...SHORT, "inside-session": "48 rows out of place" },
    ],
    [
      "a bar off the grid",
      atNoon("ts", "to_timestamp(epoch(ts) + 1)"),
      { ...SHORT, "inside-session": "1 row out of place" },
    ],
    [
      "a bar in the future",
      atNoon("ts", "'2099-01-05 16:00:00+00'"),
      { ...SHORT, "inside-session": "1 row out of place", "no-future": "1 row in the future" },
    ],
    ["a bar with no session", atNoon("session", "null"), { ...SHORT, "inside-session": "1 row out of place" }],
    ["another column", "select *, 1 as extra from t", SCHEMA],
    ["another type", "select * replace (volume::bigint as volume) from t", SCHEMA],
    ["columns in another order", "select session, * exclude (session) from t", SCHEMA],
    ["no time column", "select * exclude (ts) from t", { ...SCHEMA, calendar: "1 session missing" }],
    ["no rows", "from t limit 0", { calendar: "1 session missing" }],
  ])("%s", async (_, query, expected) => {
    const lake = await loaded();
    await rewrite(fileOf(lake, DAY), query);
    expect(await failures(lake)).toEqual({ ...expected, ...CHANGED });
    await lake.run();
    expect(await failures(lake)).toEqual({});
  });
});

test("a lost file is a missing session, and stale data if it was the last", async () => {
  const lake = await loaded();
  fs.rmSync(fileOf(lake, DAY));
  expect(await failures(lake)).toEqual({ calendar: "1 session missing", ...CHANGED });
  fs.rmSync(fileOf(lake, `day=${WEEK[4]}`));
  expect(await failures(lake)).toMatchObject({ calendar: "2 sessions missing", freshness: "the data is stale" });
  expect(await failures(lake, { to: WEEK[1] })).toEqual({});
});

test.each([
  [{ symbols: ["A", "B"], tolerate: 0.9 }, "no rows for B: the manifest has rows that the files lack"],
  [{}, "1 of 2 symbols: the manifest has rows that the files lack"],
])("a symbol lost from a file is never tolerated: %j", async (keys, message) => {
  const lake = await loaded(keys, ["A", "B"]);
  await rewrite(fileOf(lake, DAY), "from t where symbol = 'A'");
  const { checks } = await checked(lake);
  expect(checks.find(({ name }) => name === "coverage").examples).toMatchObject([{ session: "2025-06-25", message }]);
});

test.each([`${DAY}/copy.parquet`, "backup.parquet", "old/day=2025-06-25/data.parquet"])(
  "a copy at %s is a stray, and duplicates every row",
  async (path) => {
    const lake = await loaded();
    fs.cpSync(fileOf(lake, DAY), join(lake.lake, "lago/bars", path));
    expect(await failures(lake)).toEqual({ ...STRAY, duplicates: "78 duplicate rows" });
  },
);

test("one session's file in another's place", async () => {
  const lake = await loaded();
  fs.cpSync(fileOf(lake, "day=2025-06-23"), fileOf(lake, DAY));
  expect(await failures(lake)).toEqual({
    ...CHANGED,
    calendar: "1 session missing",
    duplicates: "78 duplicate rows",
    "inside-session": "78 rows out of place",
  });
});

test("a partition for a Saturday", async () => {
  const lake = await loaded();
  const saturday = fileOf(lake, "day=2025-06-28");
  fs.mkdirSync(dirname(saturday));
  const shifted = "select * replace (to_timestamp(epoch(ts) + 3 * 86400) as ts, session + 3 as session) from t";
  await rewrite(fileOf(lake, DAY), shifted, saturday);
  expect(await failures(lake)).toEqual({ ...STRAY, "inside-session": "78 rows out of place" });
});

test("a note is a stray, and a hidden file is none", async () => {
  const lake = await loaded();
  fs.writeFileSync(join(lake.lake, "lago/bars/.DS_Store"), "x");
  expect(await failures(lake)).toEqual({});
  fs.writeFileSync(join(lake.lake, "lago/bars/notes.txt"), "x");
  expect(await failures(lake)).toEqual(STRAY);
});

test("a corrupt file is a failed check, wherever it is broken", async () => {
  const lake = await loaded();
  const sound = fs.readFileSync(fileOf(lake, DAY));
  for (const bytes of [sound.subarray(0, 500), "", "not parquet"]) {
    fs.writeFileSync(fileOf(lake, DAY), bytes);
    expect(await failures(lake)).toEqual({
      ...CHANGED,
      readable: "1 file cannot be read",
      calendar: "1 session missing",
    });
  }
  const flips = fc.asyncProperty(fc.nat(sound.length - 1), fc.integer({ min: 1, max: 255 }), async (at, mask) => {
    fs.writeFileSync(fileOf(lake, DAY), sound.with(at, sound[at] ^ mask));
    expect(await failures(lake)).toMatchObject(CHANGED);
  });
  await fc.assert(flips, { seed: 1, numRuns: 60 });
  await lake.run();
  expect(await failures(lake)).toEqual({});
});

test("where Athena reads, its links and the files they name are checked too", async () => {
  const lake = await loaded();
  await lake.withLake(async ({ config, ports: folder }) => {
    const ports = { ...folder, indexRoot: "s3://bucket/" };
    const failed = async () => {
      const { checks } = await check(ports, openDataset("bars", config.datasets.get("bars")), ALL_TIME);
      return checks.flatMap(({ name, examples }) => examples.map(({ file }) => `${name} ${file}`));
    };
    await publish(ports, { dataset: "bars", partitions: WEEK.map((day) => `day=${day}`) });
    expect(await failed()).toEqual([]);
    const [revision] = lake.files("historial");
    fs.writeFileSync(join(lake.lake, "indice/bars", DAY, "symlink.txt"), "s3://elsewhere\n");
    fs.writeFileSync(join(lake.lake, "indice/bars", DAY, "other.txt"), "");
    fs.rmSync(join(lake.lake, "historial", revision));
    expect(await failed()).toEqual([
      `hashes indice/bars/${DAY}/symlink.txt`,
      `hashes historial/${revision}`,
      `strays indice/bars/${DAY}/other.txt`,
    ]);
  });
});
