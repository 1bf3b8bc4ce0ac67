import { describe, expect, test } from "vitest";
import { FORMATS, inFormat } from "../../support/formats.ts";
import { endOf, load, MONTHLY, seriesLake } from "./support.ts";

describe("a file of dates and values", () => {
  test("needs only lag, and has no row where it has no value", async () => {
    const text = "DATE,DGS10\n2024-01-01,.\n2024-01-02,3.950\n2024-01-03,\n2024-01-04,-0.125\n";
    expect(await load(text, { lag: "1d" })).toMatchObject({
      problems: [],
      rows: [
        [null, "2024-01-02", endOf("2024-01-03"), "DGS10", 3.95],
        [null, "2024-01-04", endOf("2024-01-05"), "DGS10", -0.125],
      ],
    });
  });

  test.each([
    ["01 02 03", { lag: "14d" }, "warning", 3],
    ["01 02 03", { lag: "1d", every: "day" }, "error", 0],
    ["01 04 07", MONTHLY, "error", 0],
    ["01 02 03", { lag: "45d" }, undefined, 3],
    ["01 02 03", { lag: "0d", every: "month" }, undefined, 3],
    ["01 02 05", MONTHLY, undefined, 3],
  ])("of the months %s, under %j, has a lag that ends within them: %s", async (months, keys, severity, loaded) => {
    const lines = months.split(" ").map((month) => `2023-${month}-01,1.5\n`);
    const { problems, rows } = await load(`date,CPI\n${lines.join("")}`, keys);
    const found = problems.filter(({ rule }) => rule === "lag-within-period").map((problem) => problem.severity);
    expect([found, rows.length]).toEqual([severity ? Array(loaded ? 1 : 3).fill(severity) : [], loaded]);
  });

  test("is refused without lag", async () => {
    expect(await load("date,CPI\n2024-01-01,1\n", { every: "month" })).toMatchObject({
      rows: [],
      problems: [{ rule: "columns", file: "a.csv", remedy: expect.stringContaining("Set lag") }],
    });
  });

  test.each([
    ["2024-01-01", MONTHLY, endOf("2024-02-14")],
    ["2024-01-31", MONTHLY, endOf("2024-02-14")],
    ["2024-01-01", { lag: "14d" }, endOf("2024-01-15")],
    ["2024-01-01", { every: "quarter", lag: "30d" }, endOf("2024-04-30")],
    ["2024-01-01", { every: "week", lag: "4d" }, endOf("2024-01-11")],
    ["2024-01-06", { every: "week", lag: "4d" }, endOf("2024-01-11")],
    ["2024-01-02", { every: "day", lag: "0d" }, endOf("2024-01-02")],
    ["2024-01-02", { lag: "9h" }, "2024-01-03T08:59:59.999Z"],
    // New York's clocks go forward on 10 March.
    ["2024-02-01", { ...MONTHLY, calendar: "XNYS" }, "2024-03-15T03:59:59.999Z"],
    ["2024-03-09", { lag: "3h", timezone: "America/New_York" }, "2024-03-10T07:59:59.999Z"],
  ])("%s under %j is known at %s", async (date, keys, time) => {
    expect((await load(`date,X\n${date},1\n`, keys)).rows).toEqual([[null, date, time, "X", 1]]);
  });

  test.each([
    ...["2024-02", "202402", "2024M02", "2024/2", "Feb 2024"].map((text) => [text, "month", "2024-02-01"]),
    ...["2023Q4", "2023-Q4", "Q4 2023"].map((text) => [text, "quarter", "2023-10-01"]),
  ])("reads %s as a %s, and only so", async (text, every, period) => {
    const file = `TIME_PERIOD,OBS_VALUE\n${text},1.5\n`;
    expect((await load(file, { every, lag: "1d" })).rows.map((row) => row[1])).toEqual([period]);
    expect(await load(file, { lag: "1d" })).toMatchObject({ attention: true, rows: [] });
  });

  test("fields names a column that is only called value", async () => {
    expect((await load("date,value\n2024-02-01,1\n", { ...MONTHLY, fields: ["CPI"] })).rows[0][3]).toBe("CPI");
  });
});

describe("a column for each field", () => {
  const WIDE = ",date,ticker,value,momentum,note\n0,2024-01-02,AAA,1,,Q1 was fine\n1,2024-01-02,BBB,2,3,\n";
  const shown = ({ rows }) => rows.map(([symbol, , , field, value]) => `${symbol} ${field} ${value}`).sort();

  test("gives all that hold figures, or those listed", async () => {
    expect(shown(await load(WIDE, { lag: "1d" }))).toEqual(["AAA value 1", "BBB momentum 3", "BBB value 2"]);
    expect(shown(await load(WIDE, { lag: "1d", fields: ["momentum"] }))).toEqual(["BBB momentum 3"]);
    expect((await load(WIDE, { lag: "1d", fields: ["size"] })).rules).toEqual(["columns"]);
  });

  test("a column called signal is a field if it holds figures, and else names them", async () => {
    const [wide, long] = [
      "signal\n2024-01-02,AAA,-0.5\n2024-01-02,BBB,\n",
      "signal,value\n2024-01-02,AAA,12M,1\n2024-01-02,AAA,mom,2\n",
    ];
    expect(shown(await load(`date,symbol,${wide}`, { lag: "1d" }))).toEqual(["AAA signal -0.5"]);
    expect(shown(await load(`date,symbol,${long}`, { lag: "1d" }))).toEqual(["AAA 12M 1", "AAA mom 2"]);
  });

  test("a signal that has lost its symbol is not macro data", async () => {
    const loaded = await load("date,symbol,score\n2024-01-02,AAA,1\n2024-01-02,,2\n", { lag: "1d" });
    expect([loaded.rules, shown(loaded)]).toEqual([["missing-values"], ["AAA score 1"]]);
  });

  test.each(["oops", "inf", "5%"])("a cell of %s is not passed over", async (cell) => {
    const loaded = await load(`date,A,B\n2024-01-02,1,2\n2024-01-03,.,${cell}\n`, { lag: "1d" });
    expect(loaded.problems[0]).toMatchObject({ rule: "bad-value", symbol: null, session: "2024-01-04" });
    expect(shown(loaded)).toEqual(["null A 1", "null B 2"]);
  });
});

describe("a file that says when its values came out", () => {
  const HEADER = "period,available_at,field,value\n";

  test("loads two revisions and a new period that share a release, whatever lag says", async () => {
    const release = "2024-03-08T13:30:00Z";
    const text = `${HEADER}2024-02-01,${release},JOBS,275\n2024-01-01,${release},JOBS,229\n2023-12-01,${release},JOBS,290\n2024-01-01,2024-02-02,JOBS,353\n2024-03-01,,JOBS,.\n`;
    expect(await load(text, MONTHLY)).toMatchObject({
      problems: [],
      rows: [
        [null, "2024-01-01", endOf("2024-02-02"), "JOBS", 353],
        [null, "2023-12-01", release, "JOBS", 290],
        [null, "2024-01-01", release, "JOBS", 229],
        [null, "2024-02-01", release, "JOBS", 275],
      ],
    });
  });

  test.each([
    "period_start_date,GDP,realtime_start_date,realtime_end_date\n2023-10-01,27938.831,2024-01-25,2024-02-27\n2023-10-01,27944.627,2024-02-28,\n",
    "observation_date,GDP_20240125,GDP_20240228\n2023-10-01,27938.831,27944.627\n2024-01-01,.,.\n",
    "series_id,date,release_date,obs\nGDP,2023-10-01,2024-01-25,27938.831\nGDP,2023-10-01,2024-02-28,27944.627\n",
    `${HEADER}2023-10-01,2024-01-25T00:00:00Z,GDP,27938.831\n2023-10-01,2024-02-28T00:00:00Z,GDP,27944.627\n`,
  ])("reads vintages from %j", async (text) => {
    expect(await load(text)).toMatchObject({
      problems: [],
      rows: [
        [null, "2023-10-01", endOf("2024-01-25"), "GDP", 27938.831],
        [null, "2023-10-01", endOf("2024-02-28"), "GDP", 27944.627],
      ],
    });
  });

  test.each(FORMATS)("reads a column for each field in %s", async (format) => {
    const rows = [
      ["2024-01-01", "2024-02-13T13:30:00Z", 1.5, null],
      ["2024-02-01", "2024-03-12T12:30:00Z", 2, 3],
    ];
    const loaded = await load(await inFormat(format, ["period", "available_at", "A", "B"], rows));
    expect(loaded.rows.map((row) => row.slice(3).join()).sort()).toEqual(["A,1.5", "A,2", "B,3"]);
  });

  test("joins a date and a time of release, in timezone", async () => {
    const text = "date,release_date,release_time,CPI\n2024-01-01,2024-02-13,08:30,1\n";
    expect((await load(text)).rules).toEqual(["time-zone"]);
    expect((await load(text, { timezone: "America/New_York" })).rows[0][2]).toBe("2024-02-13T13:30:00Z");
  });

  test("the day of a request to FRED gives way to lag", async () => {
    const row = (date, value) => ({ realtime_start: "2024-03-15", realtime_end: "2024-03-15", date, value });
    const text = JSON.stringify({ count: 2, observations: [row("2024-01-01", "1.5"), row("2024-02-01", ".")] });
    const keys = { records: "observations", fields: ["CPI"] };
    expect((await load(text, keys)).rows).toEqual([[null, "2024-01-01", endOf("2024-03-15"), "CPI", 1.5]]);
    expect((await load(text, { ...keys, ...MONTHLY })).rows[0][2]).toBe(endOf("2024-02-14"));
  });

  test("macro data and signals may share a file, which keep and where read as any other", async () => {
    const text = `symbol,${HEADER.trim()},unit\n,2024-01-02,2024-01-03,RATE,1,pct\nAAA,2024-01-02,2024-01-03,X,2,pct\n,2024-01-02,2024-01-03,X,9,usd\n`;
    const { rows } = await load(text, { where: { unit: "pct" }, keep: { unit: { type: "text" } } });
    expect(rows.map((row) => [row[0], ...row.slice(4)])).toEqual([
      [null, 1, "pct"],
      ["AAA", 2, "pct"],
    ]);
  });

  test.each([
    [
      "conflicting-values",
      "2024-01-01,2024-02-13,X,1\n2024-01-01,2024-02-13,X,2\n",
      /as 1 \(line 2\) and 2 \(line 3\)/,
    ],
    ["released-early", "2024-02-13,2024-01-01,X,1\n", /line 2 came out on 2024-01-01, before its period began/],
    ["future-rows", "2024-01-01,2024-04-13,X,1\n", /line 2 came out in the future/],
    ["missing-values", "2024-01-01,,X,1\n", /available_at is empty/],
  ])("%s refuses the value", async (rule, rows, message) => {
    expect(await load(`${HEADER}${rows}2024-01-01,2024-02-13,Y,3\n`)).toMatchObject({
      problems: [{ rule, message: expect.stringMatching(message) }],
      rows: [[null, "2024-01-01", endOf("2024-02-13"), "Y", 3]],
    });
  });

  test.each([
    ["2024-01-01", "2024-02-01"],
    ["2024-01-31", "2024-02-29"],
    ["2024-01-01T00:00:00Z", "2024-02-01T00:00:00Z"],
    ["2024-01-01T13:30:00Z", "2024-02-01T13:30:00Z"],
  ])("released-with-period asks about %s", async (first, second) => {
    const text = `${HEADER}2024-01-01,${first},X,1\n2024-02-01,${second},X,2\n`;
    const keys = { every: "month", end: "2024-02-29" };
    expect(await load(text, keys)).toMatchObject({ rules: Array(2).fill("released-with-period"), rows: [] });
    expect((await load(text, { ...keys, rules: { "released-with-period": "off" } })).rows).toHaveLength(2);
    const lagged = await load(text, { ...MONTHLY, columns: { available_at: null } });
    expect(lagged.rows.map((row) => row[2])).toEqual([endOf("2024-02-14"), endOf("2024-03-14")]);
  });

  test("a daily signal may be made on its own day", async () => {
    const text = `${HEADER}2024-01-02,2024-01-02T21:30:00Z,X,1\n2024-01-03,2024-01-03T21:30:00Z,X,2\n`;
    expect((await load(text)).problems).toEqual([]);
  });

  test("a later name corrects a value", async () => {
    const files = Object.fromEntries([1, 2].map((n) => [`v${n}.csv`, `${HEADER}2024-01-01,2024-02-13,X,${n}\n`]));
    const { attention, rows } = await seriesLake().deliver("2024-03-16", files);
    expect([attention, rows.map((row) => row[4])]).toEqual([false, [2]]);
  });
});
