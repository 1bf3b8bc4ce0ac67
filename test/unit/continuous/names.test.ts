import { expect, test } from "vitest";
import { formatMonth, isSpread, monthOfContract } from "../../../shared/base/contracts.ts";
import { parseDay } from "../../../shared/base/day.ts";
import { scheduledOn } from "../../../shared/derive/continuous/schedule.ts";

test.each([
  ["NQH4", "2014-01-02", "2014-03"],
  ["NQH4", "2024-03-11", "2024-03"],
  ["NQH0", "2019-12-12", "2020-03"],
  ["CLZ0", "2022-01-03", "2030-12"],
  ["SR3Z3", "2024-03-19", "2023-12"],
  ["ES 03-25", "2024-12-11", "2025-03"],
  ["NGF25", "2024-03-11", "2025-01"],
  ["ESH00", "1999-12-10", "2000-03"],
  ["esz99", "1999-12-10", "1999-12"],
  ["ESU2024", "2024-07-01", "2024-09"],
  ["ES-2024U", "2024-07-01", "2024-09"],
  ["6EH4.XCME", "2024-01-02", "2024-03"],
  ["M2KM4", "2024-01-02", "2024-06"],
  ["201312", "2013-10-07", "2013-12"],
  ["AUD_20180300", "2017-06-30", "2018-03"],
  ["CRUDE_W_20181200", "2017-06-30", "2018-12"],
  ["CH10_20240300", "2024-01-02", "2024-03"],
  ["ES_20240315", "2024-01-02", "2024-03"],
])("%s on %s is the single contract of %s", (symbol, date, month) => {
  expect([formatMonth(monthOfContract(symbol, parseDay(date))), isSpread(symbol)]).toEqual([month, false]);
});

test.each(["NQH4-NQM4", "NQH24/NQM24", "CL:BF F5-G5-H5", "SR3:AB 01Y H5", "ESH4 C5000", "201312-201403"])(
  "%s is no single contract",
  (symbol) => expect(isSpread(symbol)).toBe(true),
);

test.each(["NQ", "NQA4", "NQ.c.0", "201313"])("%s names no month", (symbol) => {
  expect(monthOfContract(symbol, 0)).toBeUndefined();
});

// The third Friday of March 2024 is the 15th, and that of December the 20th.
test.each([
  ["HMUZ", 8, "third-friday", "2024-03-06", "2024-03"],
  ["HMUZ", 8, "third-friday", "2024-03-07", "2024-06"],
  ["HMUZ", 8, "third-friday", "2024-12-11", "2024-12"],
  ["HMUZ", 8, "third-friday", "2024-12-12", "2025-03"],
  ["Z", 45, "month", "2024-10-16", "2024-12"],
  ["Z", 45, "month", "2024-10-17", "2025-12"],
  ["GJMQZ", 0, "month", "2024-08-01", "2024-12"],
])("%s, %i days before the %s, holds on %s the contract of %s", (months, daysBefore, of, date, month) => {
  expect(formatMonth(scheduledOn(parseDay(date), [], { months, daysBefore, of }))).toBe(month);
});
