import fs from "node:fs";
import { describe, expect, test } from "vitest";
import { csv, daily, edited, intraday, LAYOUT, sessions } from "../../support/bars.ts";
import { dailyDataset, intradayDataset, parquetRows, sql } from "../../support/project.ts";
import { lakeOf, rulesOf, states } from "./support.ts";

const DAY = "2025-06-16";
const FILE = `AAA_${DAY}.csv`;
const [A, B] = [intraday("AAA", DAY), intraday("AAA", DAY, { seed: 1 })];
const BROKEN = csv(edited(B, 0, { high: 99 }));

async function loadedWith(bars, keys) {
  const lake = lakeOf(intradayDataset({ end: DAY, ...keys }), { [FILE]: csv(bars) });
  await lake.load();
  return lake;
}

const DATES = sessions(DAY, "2025-08-29");
const history = daily("AAA", DATES);
const historyLake = (keys) =>
  lakeOf(dailyDataset({ end: DATES.at(-1), ...keys }), { "AAA.csv": csv(history, LAYOUT.daily) });

describe("corrections", () => {
  test("A, B, A leaves A's bytes, and both revisions in historial/", async () => {
    const lake = await loadedWith(A);
    const first = lake.bytes("lago");
    for (const bars of [B, A]) {
      lake.write(FILE, csv(bars));
      expect(states(await lake.load())).toEqual({ loaded: 1 });
      expect(await lake.loaded()).toEqual(bars);
    }
    expect(lake.bytes("lago")).toEqual(first);
    expect(lake.files("crudo")).toHaveLength(2);
    const past = await Promise.all(
      lake.files("historial").map((path) => parquetRows(`${lake.lake}/historial/${path}`)),
    );
    expect(past).toEqual(expect.arrayContaining([A, B]));
  });

  test.each([
    ["a bad bar", BROKEN, "inconsistent-ohlc"],
    ["an empty file", "", "empty-file"],
    ["an error page", "<html>Bad gateway</html>", "unreadable-file"],
    ["half a file", csv(B.slice(0, 40)), "missing-bars"],
  ])("%s never replaces good rows, and is reported until it is mended", async (_, content, rule) => {
    const lake = await loadedWith(A);
    lake.write(FILE, content);
    for (const _run of [1, 2]) {
      const outcome = await lake.load();
      expect([states(outcome), rulesOf(outcome).sort()]).toEqual([{ quarantined: 1 }, [rule, "kept-rows"].sort()]);
      expect(await lake.loaded()).toEqual(A);
    }
    lake.write(FILE, csv(A));
    expect(await lake.load()).toMatchObject({ unchanged: 1, problems: [], attention: false });
  });

  test("an unreadable history is a problem of no session, and its rows stay", async () => {
    const lake = historyLake();
    await lake.load();
    lake.write("AAA.csv", "Exceeded the daily hits limit");
    expect(await lake.load()).toMatchObject({
      unchanged: DATES.length,
      attention: true,
      problems: [{ session: null }],
    });
    expect(await lake.loaded()).toEqual(history);
  });

  test("removing a vendor's file, or reformatting it, changes nothing", async () => {
    const lake = await loadedWith(A);
    lake.remove(FILE);
    expect(await lake.load()).toMatchObject({ unchanged: 1, problems: [] });
    lake.write(FILE, csv(A.toReversed(), LAYOUT.intraday.toReversed()).replaceAll(",", ";").replaceAll("\n", "\r\n"));
    expect(await lake.load()).toMatchObject({ unchanged: 1, problems: [] });
    expect(lake.files("historial")).toHaveLength(1);
  });

  test("a correction of the same size, with its old modification time, is seen", async () => {
    const lake = lakeOf(intradayDataset({ end: DAY }));
    for (const volume of [11_111, 22_222]) {
      fs.utimesSync(lake.write(FILE, csv(edited(A, 5, { volume }))), 1e9, 1e9);
      await lake.load();
      expect((await lake.loaded())[5].volume).toBe(volume);
    }
  });

  test("a history delivered again rewrites only the month that changed", async () => {
    const lake = historyLake();
    await lake.load();
    const inodes = () => lake.files("lago").map((path) => fs.statSync(`${lake.lake}/lago/${path}`).ino);
    const before = inodes();
    const corrected = edited(history, DATES.indexOf("2025-07-15"), { volume: 12_345 });
    lake.write("AAA.csv", csv(corrected, LAYOUT.daily));
    expect(states(await lake.load())).toEqual({ loaded: 1, unchanged: DATES.length - 1 });
    expect(inodes().map((inode, i) => inode === before[i])).toEqual([true, false, true]);
    expect(lake.files("historial")).toHaveLength(4);
    expect(await lake.loaded()).toEqual(corrected);
  });

  test.each([
    ["v1", "v2"],
    ["v2", "v1"],
  ])("the greater name wins when %s comes before %s", async (...order) => {
    const lake = lakeOf(intradayDataset({ path: "*/{symbol}_{session}.csv", end: DAY }));
    for (const folder of order) {
      lake.write(`${folder}/${FILE}`, csv(folder === "v1" ? A : B));
      await lake.load();
    }
    expect(await lake.loaded()).toEqual(B);
    lake.write(`v1/${FILE}`, csv(B));
    expect((await lake.load()).problems).toEqual([]);
  });

  test("a good file under a greater name settles a bad one", async () => {
    const lake = lakeOf(intradayDataset({ path: "*/{symbol}_{session}.csv", end: DAY }), { [`v1/${FILE}`]: BROKEN });
    expect(states(await lake.load())).toEqual({ quarantined: 1 });
    lake.write(`v2/${FILE}`, csv(A));
    expect(await lake.load()).toMatchObject({ loaded: 1, problems: [] });
  });

  test("a window reads only its own files, and the next run the rest", async () => {
    const dates = DATES.slice(0, 3);
    const files = Object.fromEntries(dates.map((date) => [`AAA_${date}.csv`, csv(intraday("AAA", date))]));
    const lake = lakeOf(intradayDataset({ end: dates[2] }), files);
    expect(states(await lake.load({ from: dates[1], to: dates[1] }))).toEqual({ loaded: 1 });
    expect(lake.files("crudo")).toHaveLength(1);
    expect(states(await lake.load())).toEqual({ loaded: 2, unchanged: 1 });
  });
});

describe("new settings", () => {
  test.each([
    [{ start: DATES[2] }, /2 rows in 2 slices removed: AAA 2025-06-16, AAA 2025-06-17/, history.slice(2)],
    [{ symbols: ["BBB"] }, /removed/, []],
    [{ source: { type: "files", path: "other/{symbol}.csv" } }, /removed/, []],
    [{ columns: { volume: null } }, /changed/, history.map((bar) => ({ ...bar, volume: null }))],
  ])("%j waits for confirm", async (keys, message, rows) => {
    const lake = historyLake();
    await lake.load();
    const [files, heads] = [lake.files("historial"), await lake.heads()];
    lake.set(keys);
    await expect(lake.load()).rejects.toThrow(message);
    expect([lake.files("historial"), await lake.heads(), await lake.loaded()]).toEqual([files, heads, history]);

    await lake.load({ confirm: true });
    expect(await lake.loaded()).toEqual(rows);
    lake.remove("AAA.csv");
    lake.set({});
    await lake.load({ confirm: true });
    expect(await lake.loaded()).toEqual(history);
  });

  test("those that only add rows need no confirm, and no vendor", async () => {
    const lake = historyLake({ start: "2025-07-15" });
    await lake.load();
    lake.remove("AAA.csv");
    lake.set({ start: DAY });
    expect((await lake.load()).loaded).toBe(DATES.indexOf("2025-07-15"));
    expect(await lake.loaded()).toEqual(history);
  });

  test("a wrong interval is stopped before it empties the lake", async () => {
    const lake = await loadedWith(A);
    lake.set({ interval: "1m" });
    await expect(lake.load()).rejects.toThrow(/78 rows in 1 slice removed/);
  });

  test("going from intraday to daily leaves no partition of the old shape", async () => {
    const lake = await loadedWith(A);
    lake.write("daily/AAA.csv", csv(history, LAYOUT.daily));
    lake.set({ interval: "1d", source: { type: "files", path: "daily/{symbol}.csv" } });
    expect(await lake.load({ confirm: true })).toMatchObject({ loaded: 1, rows: 1, problems: [] });
    expect(lake.files("lago")).toEqual(["bars/month=2025-06/data.parquet"]);
  });

  test("going from daily to intraday counts the sessions of the new shape", async () => {
    const lake = lakeOf(dailyDataset({ end: DAY }), { "AAA.csv": csv(history, LAYOUT.daily) });
    await lake.load();
    lake.write(FILE, csv(A));
    lake.set(intradayDataset());
    expect(await lake.load({ confirm: true })).toMatchObject({ loaded: 1, rows: 78, watermark: DAY, gaps: [] });
  });

  test("due and tolerate judge nothing again", async () => {
    const lake = await loadedWith(A);
    const heads = await lake.heads();
    lake.set({ due: "21:00", tolerate: 0.1 });
    await lake.load();
    expect(await lake.heads()).toEqual(heads);
  });
});

test("a dry run reports what the run then does, and writes nothing", async () => {
  const lake = historyLake();
  lake.write("AAA.csv", csv(history.slice(0, -2), LAYOUT.daily));
  await lake.load();
  lake.write("AAA.csv", csv(edited(edited(history, 0, { volume: 9999 }), -1, { high: 99 }), LAYOUT.daily));
  const stored = async () => [await lake.heads(), ...["lago", "crudo", "historial", "cuarentena"].map(lake.bytes)];
  const before = await stored();
  const { changes, ...foreseen } = await lake.load({ dryRun: true });
  expect(changes).toMatchObject({ added: { rows: 1 }, changed: { examples: [`AAA ${DAY}`] }, removed: { rows: 0 } });
  expect(await stored()).toEqual(before);
  expect(await lake.load()).toEqual(foreseen);
});

test("a revision's step log accounts for every row", async () => {
  const early = { ...A[0], ts: `${DAY}T13:00:00Z` };
  const bars = [early, ...A, ...intraday("BAD", DAY).slice(1), ...intraday("OTHER", DAY)];
  const keys = { path: "{session}.csv", end: DAY, symbols: ["AAA", "BAD"], extendedHours: "drop", label: "start" };
  const lake = lakeOf(intradayDataset(keys), { [`${DAY}.csv`]: csv(bars, LAYOUT.intradayMany) });
  await lake.load();
  const [{ body }] = await lake.heads();
  expect(body.steps).toEqual({
    rowsIn: 234,
    loaded: 78,
    quarantined: 77,
    dropped: 79,
    droppedBy: { extendedHours: 1, symbols: 78 },
  });
});

describe("the lake's files", () => {
  test("a reader with no help gets the documented types", async () => {
    const lake = await loadedWith(A);
    const columns = await sql(`describe from '${lake.lake}/lago/bars/**/*.parquet'`);
    expect(Object.fromEntries(columns.map((column) => [column.column_name, column.column_type]))).toEqual({
      symbol: "VARCHAR",
      ts: "TIMESTAMP WITH TIME ZONE",
      ...Object.fromEntries(["open", "high", "low", "close", "volume"].map((name) => [name, "DOUBLE"])),
      session: "DATE",
      day: "DATE",
    });
    expect(lake.files("trabajo")).toEqual([]);
  });

  test.each([
    ["removed", (path) => fs.rmSync(path)],
    ["overwritten", (path) => fs.writeFileSync(path, "junk")],
  ])("a file in lago/ that was %s is put back", async (_, damage) => {
    const lake = await loadedWith(A);
    damage(`${lake.lake}/lago/bars/day=${DAY}/data.parquet`);
    await lake.load();
    expect(await lake.loaded()).toEqual(A);
  });

  test("a correction still lands when the last revision's file is lost", async () => {
    const lake = historyLake();
    lake.write("BBB.csv", csv(daily("BBB", DATES), LAYOUT.daily));
    await lake.load();
    fs.rmSync(`${lake.lake}/historial`, { recursive: true });
    lake.write("AAA.csv", csv(edited(history, 0, { volume: 9999 }), LAYOUT.daily));
    await lake.load();
    expect(await lake.loaded()).toHaveLength(2 * DATES.length);
  });

  test("a lake that has lost its manifest is not loaded over without confirm", async () => {
    const lake = historyLake();
    await lake.load();
    fs.rmSync(`${lake.lake}/manifiesto`, { recursive: true });
    lake.write("AAA.csv", csv(history.slice(-2), LAYOUT.daily));
    await expect(lake.load()).rejects.toThrow(/holds 3 files, but the manifest does not know bars/);
    expect(await lake.loaded()).toEqual(history);
    expect((await lake.load({ confirm: true })).loaded).toBe(2);
  });

  test("a lake in a newer format is refused", async () => {
    const lake = await loadedWith(A);
    const entry = { log: "format", name: "lake", seq: 2, knownAt: Date.now(), token: "t", body: { version: 1000 } };
    await lake.withLake(({ ports }) => ports.manifest.append([entry]));
    lake.write(FILE, csv(B));
    await expect(lake.load()).rejects.toThrow(/format 1000.*Upgrade barlake/);
    expect(await lake.loaded()).toEqual(A);
  });

  test("symbols and file names stay text, and steer no write", async () => {
    const symbols = [
      "../../../../out",
      "/tmp/out",
      "=1+1",
      "__proto__",
      "a'b\"c",
      "constructor",
      "day=1/x",
      "\uFF21",
      "😀",
    ];
    const good = symbols.flatMap((symbol) => daily(symbol, [DAY]));
    const bad = good.map((bar) => ({ ...bar, symbol: `${bar.symbol}!`, high: 99 }));
    const lake = lakeOf(dailyDataset({ path: "*.csv", end: DAY }), { "all.csv": csv(good, LAYOUT.dailyMany) });
    const names = [
      "a..\\..\\..\\out.csv",
      "%2e%2e%2fout.csv",
      "x'; drop table entries; --.csv",
      `${"é".repeat(120)}.csv`,
      "a\nb.csv",
    ];
    for (const name of names) lake.write(name, csv(bad, LAYOUT.dailyMany));
    expect((await lake.load()).problems).toHaveLength(names.length * symbols.length);
    expect(await lake.loaded()).toEqual(good);

    const outside = fs.readdirSync(lake.dir).sort();
    expect(outside).toEqual(["barlake.yaml", "lake", "vendor"]);
    for (const path of lake.files())
      expect(path).toMatch(/^(crudo|cuarentena|historial|lago|manifiesto)(\/[\w-][\w.=-]*)+$/);
    const rows = Object.entries(lake.bytes("cuarentena")).filter(([path]) => path.endsWith("rows.csv"));
    expect(rows).toHaveLength(names.length);
    for (const [, bytes] of rows) expect(bytes.toString()).toContain("\"'=1+1!");
  });
});
