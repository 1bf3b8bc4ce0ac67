import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { DAY, formatDay, HOUR, MINUTE, parseDay } from "../../../shared/base/day.ts";
import { easter } from "../../../shared/calendar/rules.ts";
import { calendar, expectRefusal, FUTURES, hours, saved, utc } from "./support.ts";

const year = (of, number) => of.sessions(parseDay(`${number}-01-01`), parseDay(`${number}-12-31`));

describe("exchanges", () => {
  test.each([
    ["XNYS", "2024-03-08", "14:30 21:00", "winter time"],
    ["XNYS", "2024-03-11", "13:30 20:00", "summer time"],
    ["XNYS", "2025-07-03", "13:30 17:00", "the eve of Independence Day"],
    ["XNYS", "2020-07-03", "closed", "Independence Day on a Saturday"],
    ["XNYS", "2021-12-31", "14:30 21:00", "New Year on a Saturday is not made up"],
    ["XNYS", "2021-06-18", "13:30 20:00", "before Juneteenth was kept"],
    ["XNYS", "2022-06-20", "closed", "Juneteenth on a Sunday"],
    ["XNYS", "2012-10-30", "closed", "Hurricane Sandy"],
    ["XNAS", "2024-11-29", "14:30 18:00", "the day after Thanksgiving"],
    ["XLON", "2020-05-04", "07:00 15:30", "the bank holiday moved to VE Day"],
    ["XLON", "2021-12-28", "closed", "Boxing Day on a Sunday"],
    ["XLON", "2023-12-22", "08:00 12:30", "the last session before Christmas"],
    ["XETR", "2019-06-10", "closed", "Whit Monday"],
    ["XETR", "2024-05-20", "07:00 15:30", "Whit Monday is no longer kept"],
    ["XMAD", "2024-12-24", "08:00 13:00", "Christmas Eve"],
    ["XPAR", "2024-04-01", "closed", "Easter Monday"],
    ["XPAR", "2024-12-31", "08:00 13:05", "New Year's Eve"],
    ["XTSE", "2024-05-20", "closed", "Victoria Day"],
    ["XTSE", "2024-07-04", "13:30 20:00", "a holiday only in New York"],
  ])("%s on %s is %s: %s", (name, date, expected) => {
    expect(hours(calendar(name), date)).toBe(expected);
  });

  test("New York has the number of trading days it is known for", () => {
    expect([2001, 2012, 2020, 2023, 2024].map((number) => year(calendar("XNYS"), number).length)).toEqual([
      248, 250, 253, 250, 252,
    ]);
  });

  test("extended hours stay 04:00 to 20:00 on a half day, and only New York has them", () => {
    const day = parseDay("2024-11-29");
    expect(calendar("XNYS").session(day).extended).toEqual({
      start: utc("2024-11-29T09:00"),
      end: utc("2024-11-30T01:00"),
    });
    expect(calendar("XLON").session(day).extended).toBeUndefined();
  });

  test("Easter is right in its earliest, latest and exceptional years", () => {
    const sundays = ["1954-04-18", "1981-04-19", "2008-03-23", "2024-03-31", "2038-04-25", "2285-03-22"];
    expect(sundays.map((date) => formatDay(easter(Number(date.slice(0, 4)))))).toEqual(sundays);
  });

  test("a date outside the range is an error, never a closed day", () => {
    const nyse = calendar("XNYS");
    const message = /is outside calendar XNYS, which covers 1990-01-01 to 2035-12-31/;
    expectRefusal(() => nyse.session(parseDay("1989-12-29")), message);
    expectRefusal(() => nyse.session(Number.NaN), message);
    expectRefusal(() => nyse.sessions(nyse.last, nyse.last + 1), message);
    expectRefusal(() => nyse.sessions(nyse.first - 1, nyse.first), message);
  });
});

describe("all-day calendars", () => {
  test("2024 has 366 days and 262 weekdays", () => {
    expect(["24/7", "weekdays"].map((name) => year(calendar(name), 2024).length)).toEqual([366, 262]);
    expect(calendar("24/7").session(0)).toEqual({ day: 0, open: 0, close: DAY });
  });

  test.each(["America/New_York", "America/Sao_Paulo", "America/Havana"])(
    "in %s each session ends where the next begins, and two a year are not 24 hours long",
    (timezone) => {
      const sessions = year(calendar("24/7", { timezone }), 2017);
      expect(sessions.slice(1).map(({ open }) => open)).toEqual(sessions.slice(0, -1).map(({ close }) => close));
      const lengths = sessions.map(({ open, close }) => (close - open) / HOUR);
      expect(lengths.filter((length) => length !== 24).sort()).toEqual([23, 25]);
    },
  );

  test("the day that Samoa skipped has no session", () => {
    expect(hours(calendar("24/7", { timezone: "Pacific/Apia" }), "2011-12-30")).toBe("closed");
  });
});

describe("dayAt", () => {
  const localDate = (timeZone) => new Intl.DateTimeFormat("sv-SE", { timeZone }).format;

  test.each([
    ["America/New_York", "2024-03-08"],
    ["America/New_York", "2024-11-01"],
    ["America/St_Johns", "2010-11-05"],
    ["America/Sao_Paulo", "2017-10-13"],
  ])("is the local date in %s as the clocks change after %s, in either direction", (timezone, date) => {
    const times = Array.from({ length: 4 * 96 }, (_, index) => parseDay(date) * DAY + index * 15 * MINUTE);
    const { dayAt } = calendar("weekdays", { timezone });
    for (const order of [times, times.toReversed()]) {
      expect(order.map((time) => formatDay(dayAt(time)))).toEqual(order.map(localDate(timezone)));
    }
  });

  test("gives the evening before to a futures session, whatever was asked before", () => {
    const { dayAt } = calendar("CME", saved(FUTURES, "America/Chicago"));
    const rows = FUTURES.trim()
      .split("\n")
      .slice(1)
      .map((row) => row.split(","));
    const chicago = localDate("America/Chicago");
    fc.assert(
      fc.property(fc.integer({ min: 0, max: 9 * 24 }), fc.constantFrom(-1, 0), (hour, nudge) => {
        const time = utc("2024-03-05T00:00") + hour * HOUR + nudge;
        const row = rows.find(([, open, close]) => Date.parse(open) <= time && time < Date.parse(close));
        expect(formatDay(dayAt(time))).toBe(row?.[0] ?? chicago(time));
      }),
      { seed: 1, numRuns: 2000 },
    );
  });

  test("never throws", () => {
    for (const { dayAt } of [calendar("XNYS"), calendar("CME", saved(FUTURES, "America/Chicago"))]) {
      expect(formatDay(dayAt(utc("1975-06-02T02:00")))).toBe("1975-06-01");
      expect([Number.NaN, Number.POSITIVE_INFINITY, 1e18].map(dayAt)).toEqual([Number.NaN, Number.NaN, Number.NaN]);
    }
  });
});
