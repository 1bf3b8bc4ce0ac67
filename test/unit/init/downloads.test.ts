/** Downloads of futures, which are asked for by UTC day and so begin and end within a session. */

import fs from "node:fs";
import { expect, test } from "vitest";
import { groupBy } from "../../../shared/base/collections.ts";
import { iso } from "../../support/bars.ts";
import { zip } from "../../support/formats.ts";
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
  ["two jobs", byDay(jobOf), "GLBX-*-*/glbx-mdp3-{date}.ohlcv-1m.csv"],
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
  expect(text).toContain('source: { type: files, path: "glbx-mdp3-*.ohlcv-1m.csv" }');
  fs.writeFileSync(own.file, text.replace(/"glbx.*csv"/, "glbx-mdp3-{date}.ohlcv-1m.csv"));
  expect((await cli("run")).stderr).toMatch(/not valid YAML.*Quote a value that .* holds a brace/s);
});
