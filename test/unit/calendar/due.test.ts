import { expect, test } from "vitest";
import { HOUR, parseDay } from "../../../shared/base/day.ts";
import { defaultDue, dueAt, lastClosed, parseDue } from "../../../shared/calendar/due.ts";
import { calendar, expectRefusal, FUTURES, saved, utc } from "./support.ts";

const nyse = calendar("XNYS");

test("a due time is a clock time, on the session's date or some days later", () => {
  expect(["18:30", "+1d 11:00", "+0d 7:00", "24:00"].map(parseDue)).toEqual([
    { days: 0, time: 18.5 * HOUR },
    { days: 1, time: 11 * HOUR },
    { days: 0, time: 7 * HOUR },
    { days: 1, time: 0 },
  ]);
});

test.each(["", "18", "24:01", "18:60", "6:30 pm", "+1d", "-1d 11:00", "1d 11:00"])("%j is not a due time", (text) => {
  expect(parseDue(text)).toBeUndefined();
  expectRefusal(() => dueAt(nyse, nyse.session(parseDay("2024-01-02")), text), /Write it as "18:30"/);
});

test("the default is 2.5 hours after the regular close, on the next day if need be", () => {
  expect(defaultDue(nyse, parseDay("2024-11-29"))).toEqual({ days: 0, time: 18.5 * HOUR });
  expect(defaultDue(calendar("24/7"), 0)).toEqual({ days: 1, time: 2.5 * HOUR });
});

test.each([
  ["2024-07-02", undefined, "2024-07-02T22:30", "summer time"],
  ["2024-11-29", undefined, "2024-11-29T23:30", "a half day"],
  ["2024-03-08", "+1d 11:00", "2024-03-09T16:00", "calendar days, not sessions"],
  ["2024-03-08", "+2d 11:00", "2024-03-10T15:00", "after the clocks change"],
  ["2024-03-08", "+2d 02:30", "2024-03-10T07:30", "a time that the clocks skip"],
  ["2024-03-08", "12:00", "2024-03-08T21:00", "never before the close"],
])("%s with due %s is expected at %s: %s", (date, due, expected) => {
  expect(dueAt(nyse, nyse.session(parseDay(date)), due)).toBe(utc(expected));
});

test.each([
  ["2024-07-03T16:59:59", "2024-07-02"],
  ["2024-07-03T17:00:00", "2024-07-03"],
  ["2024-07-05T14:00:00", "2024-07-03"],
  ["2001-09-17T12:00:00", "2001-09-10"],
  ["2036-01-01T04:59:59", "2035-12-31"],
])("at %s the last closed session is %s", (now, date) => {
  expect(lastClosed(nyse, utc(now))).toBe(parseDay(date));
});

test("nothing has closed before the first close, and past the range nobody knows", () => {
  expect(lastClosed(nyse, utc("1990-01-02T15:00"))).toBeUndefined();
  expect(lastClosed(nyse, utc("1980-01-02T15:00"))).toBeUndefined();
  expectRefusal(() => lastClosed(nyse, utc("2036-01-01T05:00")), /2036-01-01 is outside calendar XNYS/);
});

test("while tomorrow's futures session trades, today's is the last closed", () => {
  const futures = calendar("CME", saved(FUTURES, "America/Chicago"));
  expect(lastClosed(futures, utc("2024-03-08T01:00"))).toBe(parseDay("2024-03-07"));
});
