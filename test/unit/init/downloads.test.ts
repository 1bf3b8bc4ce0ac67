/** Downloads of futures, which are asked for by UTC day and so begin and end within a session. */

import fs from "node:fs";
import { dirname } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { groupBy } from "../../../shared/base/collections.ts";
import { iso } from "../../support/bars.ts";
import { cliOf } from "../../support/cli.ts";
import { dbn, zip } from "../../support/formats.ts";
import { project } from "../../support/project.ts";
import { HOUR, init } from "./support.ts";

const STEP = HOUR / 4;
const between = (from, to, step = STEP) =>
  Array.from({ length: (Date.parse(to) - Date.parse(from)) / step }, (_, i) => Date.parse(from) + i * step);

/** Monday to Thursday in UTC, without CME's daily pause. The sessions of Tuesday to Thursday are whole. */
const TIMES = between("2025-06-09", "2025-06-13").filter((time) => new Date(time).getUTCHours() !== 21);
const WHOLE = TIMES.map(iso).filter((ts) => ts >= "2025-06-09T22" && ts < "2025-06-12T21");

const lines = (header, times, cells) => `${header}\n${times.map((time) => `${iso(time)},${cells}\n`).join("")}`;
const bars = (times) => lines("ts_event,rtype,open,high,low,close,volume,symbol", times, "33,2.5,3,2,2.5,9,ESU5");
const trades = (times) =>
  lines(
    "time,price,size",
    times.map((time) => time + 1500),
    "2.5,9",
  );

const dateOf = (time) => iso(time).slice(0, 10).replaceAll("-", "");
function byDay(folderOf = (_date) => "") {
  const days = [...groupBy(TIMES, dateOf)];
  return Object.fromEntries(days.map(([date, own]) => [`${folderOf(date)}glbx-mdp3-${date}.ohlcv-1m.csv`, bars(own)]));
}

// The first job was asked for on a day that it also holds.
const jobOf = (date) => (date <= "20250610" ? "GLBX-20250610-AAAAAAAAAA/" : "GLBX-20250702-B7BBB3BBBB/");

test.each([
  ["two jobs", byDay(jobOf), "GLBX-*/glbx-mdp3-{date}.ohlcv-1m.csv"],
  ["one range", { "glbx-mdp3-20250609-20250612.ohlcv-1m.csv": bars(TIMES) }, "glbx-mdp3-*.ohlcv-1m.csv"],
])("the bars of %s load their whole sessions, and no part of another", async (_, files, path) => {
  const { settings, load } = await init(files);
  expect(settings).toMatchObject({ start: "2025-06-10", end: "2025-06-12", source: { path } });
  expect(settings).not.toHaveProperty("rules");
  expect((await load()).map(({ ts }) => ts)).toEqual(WHOLE);
});

test("in winter, a session that lacks only its first hourly bar is left out", async () => {
  const times = between("2025-02-04", "2025-02-07", HOUR).filter((time) => new Date(time).getUTCHours() !== 22);
  const { settings, load } = await init({ "glbx-mdp3-20250204-20250206.ohlcv-1h.csv": bars(times) });
  expect(settings).toMatchObject({ start: "2025-02-05", end: "2025-02-06" });
  expect(await load()).toHaveLength(2 * 23);
});

test("trades load only their whole sessions", async () => {
  const { settings, load } = await init({ "ESU5.csv": trades(TIMES) });
  expect(settings).toMatchObject({ start: "2025-06-10", end: "2025-06-12" });
  expect(await load()).toHaveLength(WHOLE.length);
});

test.each([
  ["a quiet contract", "ESU5", "CME_EQUITY", between("2025-06-10T00:00Z", "2025-06-12T21:00Z", 3 * HOUR)],
  ["extracts of three days", "ESU5", "CME_EQUITY", TIMES.filter((time) => /(09|10|12)T14/.test(iso(time)))],
  ["a week that ends on Friday evening", "ACME", "weekdays", between("2025-06-11", "2025-06-13T21:00Z")],
])("no row of %s is taken for a part and left out", async (_, symbol, calendar, all) => {
  const times = all.filter((time) => calendar === "weekdays" || new Date(time).getUTCHours() !== 21);
  const { settings } = await init({ [`${symbol}.csv`]: trades(times) }, ["--calendar", calendar]);
  expect([settings.start, settings.end]).toEqual([times[0], times.at(-1)].map((time) => iso(time).slice(0, 10)));
});

test("a folder's date is not taken for that of rows which have none, where the file has another", async () => {
  const file = "time,price,size\n14:00:01,2.5,9\n14:00:02,2.5,9\n";
  const files = { "2025-06-09/ACME_20250610.csv": file, "2025-06-10/ACME_20250611.csv": file };
  expect((await init(files, ["--timezone", "UTC"])).status).toBe(2);
});

const SIDE_FILES = {
  "condition.json": '[{"date":"2025-06-09","condition":"available","last_modified_date":"2025-06-10"}]',
  "manifest.json": '{"job_id":"GLBX-1","files":[{"filename":"x","size":1}]}',
  "metadata.json": '{"version":1,"job_id":"x","query":{"dataset":"GLBX.MDP3","symbols":["ES.FUT"]}}',
  "symbology.json": '{"result":{"ESU5":[{"d0":"2025-06-09","d1":"2025-06-13","s":"1"}]}}',
  "symbology.csv": "raw_symbol,instrument_id,date\nESU5,1,2025-06-09\n",
};

test.each([
  ["a folder", (files) => files, ""],
  ["a zip", (files) => ({ "job.zip": zip(files) }), "job.zip/"],
])("the files that describe a download in %s are passed over", async (_, pack, prefix) => {
  const { json, load } = await init(pack({ ...byDay(), ...SIDE_FILES }), ["--json"]);
  const { datasets, skipped, passedOver } = json();
  const names = Object.keys(SIDE_FILES).map((name) => prefix + name);
  expect([datasets.length, skipped, passedOver.sort()]).toEqual([1, [], names.sort()]);
  expect(await load()).toHaveLength(WHOLE.length);
});

test("away from a download, such a name is read as any other", async () => {
  const master = await init({ "symbology.csv": "permno,ticker,from,to\n007,ACME,2020-01-02,2021-01-04\n" });
  expect(master.settings.kind).toBe("securities");
  expect((await init({ "metadata.json": SIDE_FILES["metadata.json"] })).stderr).toContain("the file has no columns");
});

test("a run counts the rows and the newer files that end leaves out", async () => {
  const all = Object.entries(byDay());
  const { own, cli } = await init(Object.fromEntries(all.slice(0, 2)));
  for (const [name, text] of all.slice(2)) own.write(name, text);
  // Tuesday's file has two hours of Wednesday's session.
  const { status, stderr } = await cli("run");
  expect([status, stderr]).toEqual([0, expect.stringContaining("end: 2025-06-10 leaves out 8 rows and 2 files")]);
});

test("a path is quoted, so that {date} can be added to it, and the hint says so if it is not", async () => {
  const { own, cli } = await init({ "glbx-mdp3-20250609-20250612.ohlcv-1m.csv": bars(TIMES) });
  const text = fs.readFileSync(own.file, "utf8");
  expect(text).toContain('source: { type: files, path: "glbx-mdp3-*.ohlcv-1m.csv",');
  fs.writeFileSync(own.file, text.replace(/"glbx.*?csv"/, "glbx-mdp3-{date}.ohlcv-1m.csv"));
  expect((await cli("run")).stderr).toMatch(/not valid YAML.*Quote a value that .* holds a brace/s);
});

const FIRST_JOB = "downloads/GLBX-20250610-AAAAAAAAAA";
const LATER_JOB = "downloads/GLBX-20250702-B7BBB3BBBB";
const inFolder = (folder, files) => Object.fromEntries(files.map(([name, text]) => [`${folder}/${name}`, text]));
const inZip = (folder, files) => ({ [`${folder}.zip`]: zip(Object.fromEntries(files)) });
const DAYS = Object.entries(byDay());
const RANGES = [
  ["glbx-mdp3-20250609-20250610.ohlcv-1m.csv", bars(TIMES.filter((time) => iso(time) < "2025-06-11"))],
  ["glbx-mdp3-20250611-20250612.ohlcv-1m.csv", bars(TIMES.filter((time) => iso(time) >= "2025-06-11"))],
];

/** Takes out `end`, as the comment on it says to do when more will come. */
function extend({ file }) {
  fs.writeFileSync(file, fs.readFileSync(file, "utf8").replace(/ end: \S+/, " end: 2025-06-12"));
}

test.each([
  ["days in a folder", DAYS, inFolder],
  ["days in a zip", DAYS, inZip],
  ["a range in a folder", RANGES, inFolder],
])("after one job of %s, the next job beside it loads", async (_, files, pack) => {
  const half = files.length / 2;
  const { own, load } = await init(pack(FIRST_JOB, files.slice(0, half)));
  for (const [name, text] of Object.entries(pack(LATER_JOB, files.slice(half)))) own.write(name, text);
  extend(own);
  expect((await load()).map(({ ts }) => ts)).toEqual(WHOLE);
});

test("a job that is picked from among others keeps its name, with a note", async () => {
  const picked = inFolder(FIRST_JOB, [RANGES[0]]);
  const { settings, stdout } = await init({ ...picked, ...inFolder(LATER_JOB, [RANGES[1]]) }, [], Object.keys(picked));
  expect(settings.source.path).toMatch(/^GLBX-20250610-AAAAAAAAAA/);
  expect(stdout).toContain("Add a later job to it");
});

test("the one dated folder in a folder that was shown stands for later ones", async () => {
  const own = project();
  fs.rmSync(own.file);
  const cli = cliOf(own);
  const path = own.write(`downloads/export_2025-06-20/${RANGES[0][0]}`, RANGES[0][1]);
  expect((await cli("init", dirname(dirname(path)))).status).toBe(0);
  own.write(`downloads/export_2025-07-01/${RANGES[1][0]}`, RANGES[1][1]);
  extend(own);
  expect((await cli("run")).status).toBe(0);
  expect((await own.rows("bars_15m")).map(({ ts }) => ts)).toEqual(WHOLE);
});

const conditions = (...all) => JSON.stringify(all.map((condition, i) => ({ date: `2025-06-${10 + i}`, condition })));

test.each([
  ["a folder", inFolder, undefined],
  ["a zip", inZip, undefined],
  ["a folder of which only the rows are shown", inFolder, Object.keys(inFolder(FIRST_JOB, DAYS))],
])("the days that the vendor doubts in %s are told of", async (_, pack, shown) => {
  const condition = conditions("available", "degraded", "degraded", "missing", "pending");
  const { stdout, own } = await init(pack(FIRST_JOB, [...DAYS, ["condition.json", condition]]), [], shown);
  for (const text of [stdout, fs.readFileSync(own.file, "utf8")]) {
    expect(text).toMatch(/condition.json marks 2025-06-11, 2025-06-12 as degraded.*barlake retract bars_15m/);
    expect(text).toMatch(/marks 2025-06-13 as missing.*marks 2025-06-14 as pending/s);
    expect(text).not.toMatch(/marks 2025-06-10/);
  }
});

test.each([
  [conditions("available", "available"), false],
  ['[{"date":"2025-06-10","cond', true],
])("a condition.json of %s is spoken of: %s", async (text, isTold) => {
  const { json } = await init({ ...byDay(), "condition.json": text }, ["--json"]);
  expect(json().datasets[0].notes.join().includes("condition.json")).toBe(isTold);
});

/** Trades of a query from one time until another, in a file whose header says so. */
function asked(from, to, { times = TIMES, limit = 0 } = {}) {
  const own = times.map((time) => time + 1500).filter((time) => time >= Date.parse(from) && time < Date.parse(to));
  const rows = own.slice(0, limit || undefined).map((ts) => ({ symbol: "ESU5", ts, price: 2.5, size: 9 }));
  const bytes = dbn("trades", rows);
  for (const [i, time] of [from, to].entries())
    bytes.writeBigUInt64LE(BigInt(Date.parse(time)) * 10n ** 6n, 26 + 8 * i);
  bytes.writeBigUInt64LE(BigInt(limit), 42);
  return bytes;
}

// Tuesday's session opens on Monday at 22:00, and Thursday's closes at 21:00.
test.each([
  ["2025-06-09T22:00Z", "2025-06-12T21:00Z", "2025-06-10", "2025-06-12"],
  ["2025-06-09T22:05Z", "2025-06-12T21:00Z", "2025-06-11", "2025-06-12"],
  ["2025-06-09T22:00Z", "2025-06-12T20:55Z", "2025-06-10", "2025-06-11"],
])("a query from %s to %s has whole sessions from %s to %s", async (from, to, start, end) => {
  const times = between("2025-06-09", "2025-06-13", 300_000).filter((time) => new Date(time).getUTCHours() !== 21);
  const cuts = [from, "2025-06-10T00:00Z", "2025-06-11T00:00Z", "2025-06-12T00:00Z", to];
  const days = cuts
    .slice(1)
    .map((until, i) => [`glbx-mdp3-${dateOf(Date.parse(cuts[i]))}.trades.dbn`, asked(cuts[i], until, { times })]);
  const query = `{"query":{"start":${Date.parse(from)}000000,"end":${Date.parse(to)}000000,"limit":null}}`;
  const within = times.filter((time) => time >= Date.parse(from) && time < Date.parse(to));
  const csv = { "glbx-mdp3-20250609-20250612.ohlcv-1m.csv": bars(within), "metadata.json": query };
  for (const files of [{ "es.dbn": asked(from, to, { times }) }, Object.fromEntries(days), csv]) {
    const { settings, load } = await init(files);
    expect(settings).toMatchObject({ start, end });
    expect(await load()).toHaveLength(((Date.parse(end) - Date.parse(start)) / (24 * HOUR) + 1) * 23 * 12);
  }
});

test.each([
  ["2025-06-12T20:55Z", "2025-06-11"],
  ["2025-06-12T21:00Z", undefined],
])("yesterday's query until %s gets the end %s", async (to, end) => {
  vi.setSystemTime("2025-06-13T12:00Z");
  onTestFinished(() => vi.useRealTimers());
  expect((await init({ "es.dbn": asked("2025-06-09T22:00Z", to) })).settings.end).toBe(end);
});

test("a first session whose first trade is late is whole if the query began before it", async () => {
  const times = TIMES.filter((time) => iso(time) >= "2025-06-09T23");
  const { settings } = await init({ "es.dbn": asked("2025-06-09T21:30Z", "2025-06-12T21:00Z", { times }) });
  expect(settings).toMatchObject({ start: "2025-06-10", end: "2025-06-12" });
});

test("a query that reached its limit ends with its last row", async () => {
  const { settings } = await init({ "es.dbn": asked("2025-06-09T22:00Z", "2025-06-13T00:00Z", { limit: 3 * 92 - 1 }) });
  expect(settings).toMatchObject({ start: "2025-06-10", end: "2025-06-11" });
});

test("status says that the files go on past end, and not where they stop there", async () => {
  const { own, cli, load } = await init({ "es.dbn": asked("2025-06-09T22:00Z", "2025-06-11T21:00Z") });
  await load();
  expect((await cli("status")).stdout).toContain("up to date");
  own.write("es.dbn", asked("2025-06-09T22:00Z", "2025-06-12T21:00Z"));
  await load();
  const { status, stdout } = await cli("status");
  expect([status, stdout]).toEqual([0, expect.stringContaining("end: 2025-06-11 leaves out 92 rows")]);
  expect(stdout).not.toContain("up to date");
  expect((await cli("status", "--to", "2025-06-10")).stdout).toContain("up to date");
});

test("status counts the files whose names are past end", async () => {
  const { own, cli, load } = await init(Object.fromEntries(DAYS.slice(0, 2)));
  await load();
  own.write(...DAYS[3]);
  const { pastEnd, freshness } = (await cli("status", "--json")).json().datasets.bars_15m;
  expect(pastEnd).toEqual({ end: "2025-06-10", rows: 8, files: [DAYS[3][0]] });
  expect(freshness.message).toContain("leaves out 8 rows and 1 file");
});
