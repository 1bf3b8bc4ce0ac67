import { expect, test } from "vitest";
import { init } from "./support.ts";

/** The first days of the last four months that have ended, so that no series is stale. */
const MONTHS = [4, 3, 2, 1].map((back) => {
  const now = new Date();
  return new Date(Date.UTC(now.getUTCFullYear(), now.getUTCMonth() - back, 1)).toISOString().slice(0, 10);
});
const fred = (header, dates = MONTHS) => `${header}\n${dates.map((date, i) => `${date},${i + 1}.5\n`).join("")}`;

test("FRED's files of one frequency are one series with no symbol, which asks for lag", async () => {
  const files = { "CPI.csv": fred("observation_date,CPI"), "UNRATE.csv": fred("DATE,UNRATE") };
  const asked = await init({ "CPI.csv": files["CPI.csv"] });
  expect(asked.settings).toEqual({
    kind: "series",
    every: "month",
    source: { type: "files", path: "CPI.csv", watch: ["CPI*.csv", "CPI*.csv.gz"] },
  });
  expect(asked.stdout).toMatch(/How long after the end of its month/);
  expect((await asked.cli("run")).status).toBe(1);

  const { load, datasets } = await init(files, ["--lag", "14d"]);
  expect(Object.keys(datasets)).toEqual(["series"]);
  const rows = await load();
  expect([rows.length, ...new Set(rows.map(({ symbol, field }) => `${symbol} ${field}`).sort())]).toEqual([
    8,
    "null CPI",
    "null UNRATE",
  ]);
});

test.each([
  ["day", ["2024-01-04", "2024-01-05", "2024-01-08"]],
  ["week", ["2024-01-06", "2024-01-13", "2024-01-20"]],
  ["month", ["2024-01", "2024-02", "2024-03"]],
  ["quarter", ["20231001", "20240101", "20240401"]],
  ["quarter", ["2023Q4", "2024Q1"]],
  [undefined, ["2021-01-01", "2022-01-01", "2023-01-01"]],
])("every is %s for %j", async (every, dates) => {
  const { settings, stdout } = await init({ "x.csv": fred("date,GDP", dates) }, ["--lag", "1d"]);
  expect([settings.kind, settings.every]).toEqual(["series", every]);
  expect(stdout).toContain(`loaded ${dates.length} rows`);
});

test("files of two frequencies are two datasets", async () => {
  const files = { "M.csv": fred("DATE,CPI"), "D.csv": fred("DATE,DGS10", ["2024-01-04", "2024-01-05", "2024-01-08"]) };
  const { datasets } = await init(files, ["--lag", "1d"]);
  expect(Object.values(datasets).map(({ every, source }) => `${every} ${source.path}`)).toEqual([
    "day D.csv",
    "month M.csv",
  ]);
});

test.each([
  "date,value,realtime_start,realtime_end\n2023-10-01,1,2024-01-25,2024-02-27\n2023-10-01,2,2024-02-28,9999-12-31\n",
  "observation_date,GDP_20240125,GDP_20240228\n2023-10-01,1,2\n",
  "symbol,period,available_at,score,buzz\nAAA,2024-01-02,2024-01-02T22:00:00Z,1,2\n",
])("a file that says when needs no answer: %j", async (text) => {
  const { settings, load, stdout } = await init({ "data.csv": text });
  expect([settings.kind, stdout.includes("cannot tell"), (await load()).length]).toEqual(["series", false, 2]);
});

test("times of release with no zone are asked about, and closes alone are not taken for a series", async () => {
  const { stdout } = await init({ "a.csv": "period,released_at,CPI\n2024-01-01,2024-02-13 08:30,1\n" });
  expect(stdout).toContain("The times of release carry no zone");
  expect((await init({ "ACME.csv": fred("date,close") })).status).toBe(2);
  expect((await init({ "ACME.csv": fred("date,close") }, ["--kind", "series", "--lag", "soon"])).stderr).toContain(
    "--lag",
  );
});
