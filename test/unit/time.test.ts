import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { DAY, dayOf, formatDay, formatTime, HOUR, MINUTE, parseDay, weekday } from "../../shared/base/day.ts";
import { isZone, zone } from "../../shared/base/zone.ts";

const formats = new Map();

/** What clocks show, according to Intl. */
function wallOf(timeZone, time) {
  if (!formats.has(timeZone)) {
    formats.set(timeZone, new Intl.DateTimeFormat("sv-SE", { timeZone, dateStyle: "short", timeStyle: "medium" }));
  }
  return Date.parse(`${formats.get(timeZone).format(time).replace(" ", "T")}Z`) + (((time % 1000) + 1000) % 1000);
}

describe("days", () => {
  test("count from 1970-01-01", () => {
    expect(["1969-12-31", "1970-01-01", "2000-01-01"].map(parseDay)).toEqual([-1, 0, 30 * 365 + 7]);
  });

  test.each(["2023-02-29", "1900-02-29", "2024-04-31", "2024-13-01", "2024-00-10", "2024-1-2", "2024-01-02 ", ""])(
    "%j is not a date",
    (text) => expect(parseDay(text)).toBeNaN(),
  );

  test("a two-digit year is not taken for one of the 1900s", () => {
    expect(dayOf(24, 1, 2)).toBeNaN();
  });

  test("dates and weekdays agree with Intl", () => {
    const names = new Intl.DateTimeFormat("en-US", { timeZone: "UTC", weekday: "short" });
    fc.assert(
      fc.property(fc.integer({ min: -30_000, max: 50_000 }), (day) => {
        expect(formatDay(day)).toBe(new Date(day * DAY).toLocaleDateString("sv-SE", { timeZone: "UTC" }));
        expect(parseDay(formatDay(day))).toBe(day);
        expect(["Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"][weekday(day)]).toBe(names.format(day * DAY));
      }),
      { seed: 1 },
    );
  });

  test("times show milliseconds only when there are any", () => {
    expect([1000, 1010].map(formatTime)).toEqual(["1970-01-01T00:00:01Z", "1970-01-01T00:00:01.010Z"]);
  });
});

describe("zones", () => {
  test("are known by their IANA names", () => {
    expect(["UTC", "Asia/Tokyo", "Tokyo", ""].map(isZone)).toEqual([true, true, false, false]);
  });

  test("agree with Intl anywhere from 1900 to 2099", () => {
    const names = fc.constantFrom(...Intl.supportedValuesOf("timeZone"));
    const times = fc.noBias(fc.integer({ min: Date.UTC(1900, 0), max: Date.UTC(2100, 0) }));
    fc.assert(
      fc.property(names, times, (name, time) => {
        const wall = wallOf(name, time);
        expect(zone(name).toWall(time)).toBe(wall);
        expect(zone(name).dayAt(time)).toBe(Math.floor(wall / DAY));
        expect(zone(name).instants(wall)).toContain(time);
      }),
      { seed: 1, numRuns: 1000 },
    );
  });

  test.each([
    ["America/New_York", "2024-03-10T07:00:00Z"],
    ["America/New_York", "2024-11-03T06:00:00Z"],
    ["Australia/Lord_Howe", "2024-04-06T15:00:00Z"], // by half an hour
    ["America/St_Johns", "2010-11-07T02:31:00Z"], // back across midnight
    ["Pacific/Apia", "2011-12-30T10:00:00Z"], // by a whole day
    ["Africa/Monrovia", "1972-01-07T00:44:30Z"], // from less than an hour behind UTC, in mid-minute
    ["Europe/Dublin", "1916-05-21T02:25:21Z"],
  ])("%s agrees with Intl around its change at %s", (name, text) => {
    const change = Date.parse(text);
    expect(wallOf(name, change) - wallOf(name, change - 1)).not.toBe(1);
    for (const distance of [0, 1, 1000, MINUTE, 20 * MINUTE, HOUR, DAY, 3 * DAY]) {
      for (const time of [change - distance, change + distance]) {
        expect(zone(name).toWall(time)).toBe(wallOf(name, time));
        expect(zone(name).instants(wallOf(name, time))).toContain(time);
      }
    }
  });

  test("a skipped time has no instant, and a repeated one has two, in order", () => {
    const instants = (wall) =>
      zone("America/New_York")
        .instants(Date.parse(`${wall}Z`))
        .map(formatTime);
    expect(instants("2024-03-10T02:30")).toEqual([]);
    expect(instants("2024-11-03T01:30")).toEqual(["2024-11-03T05:30:00Z", "2024-11-03T06:30:00Z"]);
    expect(instants("2024-11-03T02:00")).toEqual(["2024-11-03T07:00:00Z"]);
  });
});
