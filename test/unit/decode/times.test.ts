import { afterEach, expect, test, vi } from "vitest";
import { FAULT } from "../../../shared/decode/types.ts";
import { column, day, NEW_YORK, read, refusal } from "./support.ts";

const OPEN = Date.parse("2026-01-26T14:30:00Z");
const instants = (cells, options) => column("instant", cells, { timezone: NEW_YORK, ...options });
const dates = (cells, options) => column("date", cells, options);

afterEach(() => vi.unstubAllEnvs());

test.each([
  "2026-01-26T14:30:00Z",
  "2026-01-26t14:30z",
  "2026-01-26 09:30:00-05:00",
  "2026-01-26 20:00:00.000 +0530",
  "2026-01-26 14:30:00+00",
  "2026-01-26 14:30:00 UTC",
  "2026-01-26T09:30:00-05:00[America/New_York]",
  "2026-01-26 09:30",
  "2026/1/26 9:30",
  "2026.01.26 09:30",
  "20260126 093000",
  "20260126T143000Z",
  "20260126093000",
  "202601260930",
  "20260126  08:30:00 US/Central",
  "1/26/2026 9:30 AM",
  "26/01/2026, 9:30:00 a. m.",
  "26.01.2026 09:30:00.000 GMT-0500",
  "Mon, 26 Jan 2026 14:30:00 GMT",
  "January 26th, 2026 9:30am",
  "26 de enero de 2026 09:30",
  "1769437800",
  "1769437800.0",
  "1769437800000",
  "1769437800000000",
  "1769437800000000000",
])("%s is the open", async (cell) => {
  expect((await instants([cell])).values).toEqual([OPEN]);
});

test.each([
  ["epoch-s", "1769437800"],
  ["ms-of-day", "34200000"],
  [undefined, "09:30"],
  [undefined, "93000"],
  ["dd/MM/yy HH:mm", "26/01/26 09:30"],
  ["dd/MM/yyyy", "26/01/2026 09:30"],
  ["ddMMyyyy HHmm", "26012026 0930"],
  ["yyMMdd-HH.mm XXX", "260126-15.30 +01:00"],
  ["HH'h'mm", "09h30"],
  ["excel", "46048.3958333333"],
])("with dateFormat %s, %s is the open", async (dateFormat, cell) => {
  expect((await instants([cell], { dateFormat, pathDay: day("2026-01-26") })).values).toEqual([OPEN]);
});

test("a pattern does not depend on the machine's zone", async () => {
  vi.stubEnv("TZ", "Europe/Madrid");
  const { values } = await instants(["29032026 0230"], { dateFormat: "ddMMyyyy HHmm", timezone: "UTC" });
  expect(values).toEqual([Date.parse("2026-03-29T02:30:00Z")]);
});

test.each(["nonsense", "MM/dd", "yyyyMMdd hh:mm"])("dateFormat %s is refused", async (dateFormat) => {
  expect((await refusal(instants(["1"], { dateFormat }))).message).toContain("cannot be used");
});

test("nanoseconds never round into the next millisecond", async () => {
  const { values } = await instants(["1769437800123999999", "2026-01-26T14:30:00.123999999Z", "1769437800123500000"]);
  expect(values.map(Math.floor)).toEqual([OPEN + 123, OPEN + 123, OPEN + 123]);
  expect(values[2]).toBe(OPEN + 123.5);
});

test.each([
  ["Date,Time", "20260126,93000"],
  ["Date,Time", "20260126,930"],
  ["Date,Time", "20260126.0,93000.0"],
  ["Date,Time", "20.260.126,93.000"],
  ["Hora,Fecha", "09:30,26/01/2026"],
  ["Date,Time", "2026-01-26 00:00:00,9:30 AM"],
  ["date,timestamp", "2026-01-25,1769437800"],
  ["date,time", "2026-01-26T15:30:00+01:00,15:30"],
])("joins %s: %s", async (header, cells) => {
  const decoded = await read(`${header},o,h,l,c,v\n${cells},1,1,1,1,1\n`, { daily: false, timezone: NEW_YORK });
  expect([...decoded.numbers.ts]).toEqual([OPEN]);
});

test("a pattern may cover two joined columns, or only the date", async () => {
  for (const dateFormat of ["ddMMyy HH:mm", "ddMMyy"]) {
    const options = { daily: false, timezone: NEW_YORK, dateFormat, columns: { ts: ["a", "b"] } };
    expect([...(await read("a,b,o,h,l,c,v\n260126,09:30,1,1,1,1,1\n", options)).numbers.ts]).toEqual([OPEN]);
  }
});

test("HHMMSS that lost its zeros is told from HHMM by the other rows", async () => {
  const { values } = await instants(["0", "500", "93000"], { pathDay: 0, timezone: "UTC" });
  expect(values).toEqual([0, 300_000, 34_200_000]);
});

test.each([
  [["03/04/2025", "03/13/2025"], {}, "2025-03-04"],
  [["03/04/2025", "13/04/2025"], {}, "2025-04-03"],
  [["03/04/2025"], { pathDay: day("2025-04-03") }, "2025-04-03"],
  [["03/04/2025"], { dateFormat: "M/d/yyyy" }, "2025-03-04"],
  [["03/03/2025"], {}, "2025-03-03"],
  [["03.04.2025"], {}, "2025-04-03"],
  [["12/31/99"], {}, "1999-12-31"],
  [["10-Jan-24", "9-Jan-24"], {}, "2024-01-10"],
  [["10-Jan-24"], { dateFormat: "d-MMM-yy" }, "2024-01-10"],
  [["3 dic. 2024"], {}, "2024-12-03"],
  [["mar 4, 2025"], {}, "2025-03-04"],
  [["2022-06-06 00:00:00+09:00"], {}, "2022-06-06"],
  [["1672704000"], {}, "2023-01-03"],
  [["1672722000000"], {}, "2023-01-03"],
  [["1672671600000"], { timezone: "Asia/Tokyo" }, "2023-01-03"],
  [["86400000", "1672704000000"], {}, "1970-01-02"],
])("%j with %j begins on %s", async (cells, options, first) => {
  const { values, faults } = await dates(cells, options);
  expect(values[0]).toBe(day(first));
  expect(faults).toEqual(cells.map(() => 0));
});

test.each([
  [["03/04/2025"], 'line 2 has "03/04/2025", and the file does not show whether that is 2025-03-04 or 2025-04-03'],
  [["10-Jan-24"], "2024-01-10 or 2010-01-24"],
  [["13/04/2025", "04/14/2025"], "mixes orders"],
  [[...new Array(77).fill("03/04/2025"), "13/04/2025"], "does not show"],
  [["45817"], "cannot be read"],
])("dates %# are refused", async (cells, message) => {
  expect(await refusal(dates(cells))).toEqual({
    rule: "ambiguous-format",
    message: expect.stringContaining(message),
    remedy: expect.stringContaining("dateFormat"),
  });
});

test.each(["25/04/2025", "2025-02-30", "04/14/2025 25:00", "1769437800"])("%s is its own row's fault", async (cell) => {
  const { faults } = await dates([cell, ...new Array(9).fill("04/14/2025")].concat("20250414", "20250415"));
  expect(faults).toEqual([FAULT.unreadable, ...new Array(11).fill(0)]);
});

test("a file that lacks a zone, a time or a date is refused, and a row that does is a fault", async () => {
  expect((await refusal(column("instant", ["2026-01-26 09:30"]))).rule).toBe("time-zone");
  expect((await refusal(instants(["2026-01-26"]))).remedy).toContain("interval: 1d");
  expect((await refusal(instants(["09:30"]))).remedy).toContain("{session}");
  const decoded = await column("instant", ["2026-01-26 09:30", ...new Array(9).fill("2026-01-26T14:30Z")]);
  expect(decoded.describeFault(0)).toBe('column x holds "2026-01-26 09:30", which has no time zone');
});

test("times that clocks skip or repeat are faults", async () => {
  const decoded = await instants(["2025-03-09 02:30", "2025-11-02 01:30", "2025-03-09 01:59", "2025-03-09 03:00"]);
  expect(decoded.faults).toEqual([FAULT.clockChange, FAULT.clockChange, 0, 0]);
  expect(decoded.values.slice(2)).toEqual([Date.parse("2025-03-09T06:59Z"), Date.parse("2025-03-09T07:00Z")]);
  expect(decoded.describeFault(1)).toContain("show twice in America/New_York");
  const midnight = await instants(["2018-02-17 23:30", "2018-11-04 00:30"], { timezone: "America/Sao_Paulo" });
  expect(midnight.faults).toEqual([FAULT.clockChange, FAULT.clockChange]);
});
