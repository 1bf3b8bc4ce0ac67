import { describe, expect, test } from "vitest";
import { parseDay } from "../../../shared/base/day.ts";
import { openDataset } from "../../../shared/kinds/kinds.ts";
import { timetable } from "../../../shared/run/timetable.ts";
import { csv, daily, intraday, LAYOUT, random, sessions } from "../../support/bars.ts";
import { zip } from "../../support/formats.ts";
import { dailyDataset, intradayDataset } from "../../support/project.ts";
import { states } from "../core/support.ts";
import { DAY, lakeWith, tradesDataset, verdictsOf } from "./support.ts";

const HEADER = "ts,open,high,low,close,volume\n";
const barsAt = (...stamps) => HEADER + stamps.map((ts, i) => `${ts},10,12,9,11,${500 + i}\n`).join("");
const between = (symbol, session, open, close, options) =>
  intraday(symbol, session, { hours: { open: Date.parse(open), close: Date.parse(close) }, ...options });
const RELAXED = { missingBars: "allow", label: "start" };

describe("files that are cut at midnight UTC", () => {
  const futures = (keys) =>
    intradayDataset({ calendar: "CME_EQUITY", path: "{symbol}_{date}.csv", start: "2025-06-17", ...keys });
  const tuesday = between("ES", "2025-06-17", "2025-06-16T22:00Z", "2025-06-17T21:00Z");
  const [evening, day] = [csv(tuesday.slice(0, 24)), csv(tuesday.slice(24))];

  test.each([{}, RELAXED])(
    "give a session once both have come, which is due 2.5 hours after the second's day (%o)",
    async (keys) => {
      const lake = lakeWith(futures(keys), { "ES_20250616.csv": evening });
      const at = (time) => {
        lake.setClock(time);
        return lake.load();
      };
      expect(await at("2025-06-17T01:00Z")).toMatchObject({ rows: 0, problems: [], attention: false });
      expect(await at("2025-06-18T02:29Z")).toMatchObject({ rows: 0, pending: 1, attention: false });
      const late = await at("2025-06-18T02:30Z");
      expect(late).toMatchObject({ rows: 0, unpublished: 1, attention: true });
      expect(late.gaps[0].reason).toBe("the session is not complete: the file of 2025-06-17 has not come");
      lake.write("ES_20250617.csv", day);
      expect(await lake.load()).toMatchObject({ loaded: 1, problems: [], attention: false });
      expect(await lake.loaded()).toEqual(tuesday);
      expect(lake.files("cuarentena")).toEqual([]);
    },
  );

  test("load as far as they go once a person accepts that", async () => {
    const lake = lakeWith(futures({ end: "2025-06-17" }), { "ES_20250617.csv": day });
    await lake.load();
    await lake.accept("2025-06-17");
    expect(await lake.load()).toMatchObject({ rows: 252, attention: false });
    expect(await lake.checked()).toBe(true);
  });

  describe("beside whole sessions", () => {
    const whole = (symbol, date) =>
      between(symbol, `2025-06-${date}`, `2025-06-${date - 1}T22:00Z`, `2025-06-${date}T21:00Z`);
    const filesOf = (symbol, keeps = (_) => true) => {
      const bars = [24, 25, 26, 27].flatMap((date) => whole(symbol, date)).filter(keeps);
      const of = (date) => csv(bars.filter(({ ts }) => ts.startsWith(`2025-06-${date}`)));
      return Object.fromEntries([23, 24, 25, 26, 27].map((date) => [`${symbol}_202506${date}.csv`, of(date)]));
    };
    const afterAccepting = async ({ "ES_20250623.csv": _, ...files }) => {
      const lake = lakeWith(futures({ start: "2025-06-24", end: "2025-06-27", ...RELAXED }), files);
      expect((await lake.load()).gaps[0].reason).toMatch(/the file of 2025-06-23 has not come/);
      await lake.accept("2025-06-24");
      return (await lake.load()).problems.map(({ message }) => message);
    };

    test("need that accepted only once", async () => {
      expect(await afterAccepting(filesOf("ES"))).toEqual([]);
      expect(await afterAccepting({ ...filesOf("ES"), ...filesOf("NQ") })).toEqual([]);
    });

    test("but other hours that the session lacks still ask", async () => {
      const files = filesOf("ES", ({ ts }) => ts < "2025-06-24T12:00" || ts >= "2025-06-24T14:00");
      expect(await afterAccepting(files)).toEqual([expect.stringMatching(/no file has a row from 1[12]:/)]);
    });
  });

  test("are counted for each symbol, and not when unreadable, of another day, or fetched before their day ended", async () => {
    const files = {
      "ES_20250616.csv": evening,
      "ES_20250617.csv": day,
      "NQ_20250617.csv": day,
      "YM_20250616.csv": "<html>",
      "YM_20250617.csv": day,
      "ZN_20250616.csv": evening,
      "ZN_20250617.csv": evening,
    };
    const lake = lakeWith(futures({ end: "2025-06-17", ...RELAXED }), {});
    lake.write("RTY_20250616.csv", csv(tuesday.slice(0, 6)));
    lake.setClock("2025-06-16T23:00Z");
    await lake.load();
    for (const [name, text] of Object.entries({ ...files, "RTY_20250617.csv": day })) lake.write(name, text);
    lake.setClock("2025-06-19T00:00Z");
    const { problems } = await lake.load();
    expect(problems.map(({ symbol, rule }) => `${symbol} ${rule}`).sort()).toEqual([
      "NQ incomplete-session",
      "RTY unfinished-session",
      "YM incomplete-session",
      "YM unreadable-file",
      "ZN incomplete-session",
      "ZN time-zone",
      "null silent-symbol",
    ]);
    expect(await lake.loaded()).toEqual(tuesday);
  });

  describe("with extended hours that pass midnight", () => {
    const stocks = (keys) =>
      intradayDataset({
        interval: "1m",
        path: "{symbol}_{date}.csv",
        start: "2024-01-05",
        end: "2024-01-05",
        extendedHours: "keep",
        ...RELAXED,
        ...keys,
      });
    const friday = { "A_2024-01-05.csv": barsAt("2024-01-05T14:30Z", "2024-01-05T20:59Z") };

    test.each([
      ["has the evening's rows", barsAt("2024-01-06T00:30Z"), 3],
      ["has only a header", HEADER, 2],
    ])("are complete once the next day's file %s", async (_, saturday, rows) => {
      const lake = lakeWith(stocks(), friday);
      lake.setClock("2024-01-06T12:00Z");
      expect(await lake.load()).toMatchObject({ rows: 2, pending: 1, attention: false });
      lake.setClock("2024-01-07T02:30Z");
      expect(verdictsOf(await lake.load())).toEqual(["error incomplete-session"]);
      lake.write("A_2024-01-06.csv", saturday);
      expect(await lake.load()).toMatchObject({ rows, problems: [], attention: false });
    });

    test("or once a later one has come", async () => {
      const lake = lakeWith(stocks({ end: "2024-01-08" }), {
        ...friday,
        "A_2024-01-08.csv": barsAt("2024-01-08T14:30Z"),
      });
      expect((await lake.load()).problems).toMatchObject([{ session: "2024-01-08", rule: "incomplete-session" }]);
    });
  });

  test("in timezone give times of day their date", async () => {
    const files = { "ES_20250616.csv": barsAt("17:00", "23:55"), "ES_20250617.csv": barsAt("00:00", "15:55") };
    const lake = lakeWith(futures({ end: "2025-06-17", timezone: "America/Chicago", ...RELAXED }), files);
    expect(verdictsOf(await lake.load())).toEqual([]);
    expect((await lake.loaded()).map(({ ts }) => ts)).toEqual([
      "2025-06-16T22:00:00Z",
      "2025-06-17T04:55:00Z",
      "2025-06-17T05:00:00Z",
      "2025-06-17T20:55:00Z",
    ]);
  });

  test("of bars that are stamped with their end wait for the bar that ends at midnight", async () => {
    const hours = (from, to) =>
      barsAt(
        ...Array.from({ length: to - from }, (_, i) =>
          new Date(Date.parse(DAY) + (from + i) * 3_600_000).toISOString(),
        ),
      );
    const lake = lakeWith(futures({ calendar: "24/7", interval: "1h", label: "end", start: DAY, end: DAY }), {
      "BTC_20250616.csv": hours(0, 24),
    });
    expect(verdictsOf(await lake.load())).toEqual(["error incomplete-session"]);
    lake.write("BTC_20250617.csv", hours(24, 48));
    expect(await lake.load()).toMatchObject({ rows: 24, problems: [] });
  });

  test("may be the members of zips", async () => {
    const lake = lakeWith(futures({ path: "*.zip/{symbol}_{date}.csv", end: "2025-06-17", ...RELAXED }), {
      "b.zip": zip({ "ES_20250617.csv": day }),
    });
    expect(await lake.load()).toMatchObject({
      rows: 0,
      problems: [{ message: expect.stringContaining("2025-06-16 has not come") }],
    });
    for (const [name, members] of [
      ["a.zip", { "ES_20250616.csv": evening }],
      ["b.zip", { "ES_20250616.csv": evening, "ES_20250617.csv": day }],
    ]) {
      lake.write(name, zip(members));
      expect(verdictsOf(await lake.load())).toEqual([]);
      expect(await lake.loaded()).toEqual(tuesday);
    }
  });

  test("may each hold a month", async () => {
    const first = between("ES", "2025-07-01", "2025-06-30T22:00Z", "2025-07-01T21:00Z");
    const files = { "ES_202506.csv": csv(first.slice(0, 24)), "ES_202507.csv": csv(first.slice(24)) };
    const lake = lakeWith(futures({ path: "{symbol}_{yyyy}{mm}.csv", start: "2025-07-01", end: "2025-07-01" }), files);
    expect(verdictsOf(await lake.load())).toEqual([]);
    expect(await lake.loaded()).toEqual(first);
  });

  test("by a broker's clock are run for by the zone that it follows", async () => {
    const settings = await lakeWith(futures({ calendar: "FX", timezone: "America/New_York+7" })).withLake(
      ({ config }) => config.datasets.get("bars"),
    );
    // The broker's day ends with the session, at 17:00 in New York.
    expect(timetable([openDataset("bars", settings)], parseDay(DAY))).toMatchObject([
      { timezone: "America/New_York", hour: 19, minute: 30, weekdays: [1, 2, 3, 4, 5] },
    ]);
  });

  test("tell what is derived from them when they are due", async () => {
    const lake = lakeWith(futures());
    lake.configure({ datasets: { bars: futures(), hourly: { kind: "resample", from: "bars", interval: "1h" } } });
    // 02:30Z is 21:30 in Chicago in summer.
    expect(await lake.withLake(({ config }) => config.datasets.get("hourly").shape.due)).toBe("+0d 21:30");
  });

  test("are run for at 02:30 on the days after their sessions", async () => {
    const settings = await lakeWith(futures()).withLake(({ config }) => config.datasets.get("bars"));
    expect(timetable([openDataset("bars", settings)], parseDay(DAY))).toEqual([
      { timezone: "UTC", hour: 2, minute: 30, weekdays: [2, 3, 4, 5, 6], datasets: ["bars"] },
    ]);
  });
});

describe("a daily bar", () => {
  const FX = ["2025-06-02T21:00Z", "2025-06-03T21:00Z"];
  const load = async (calendar, stamps, keys) => {
    const lake = lakeWith(dailyDataset({ calendar, start: "2025-01-02", ...keys }), { "A.csv": barsAt(...stamps) });
    const { problems } = await lake.load();
    return problems.length > 0 ? problems : (await lake.loaded()).map(({ session }) => session.slice(5));
  };

  test.each([
    ["CME_EQUITY", [1744149600], {}, ["04-09"]],
    ["CME_EQUITY", ["2025-04-08 17:00"], { timezone: "America/Chicago" }, ["04-09"]],
    ["CME_EQUITY", ["2025-04-10 17:00", "2025-04-11 17:00"], {}, ["04-10", "04-11"]],
    ["CME_EQUITY", ["2025-04-09T21:00Z"], {}, ["04-09"]],
    ["CME_EQUITY", ["2025-04-09T05:00+0000"], {}, ["04-09"]],
    // 22:00Z is the close in winter, but no session closes on a Sunday.
    ["CME_EQUITY", ["2025-01-12T22:00Z", "2025-01-13T22:00Z"], {}, ["01-13", "01-14"]],
    // Sunday evening opens a holiday's short session, which trades for the Tuesday.
    ["CME_EQUITY", ["2025-01-19T23:00Z"], {}, ["01-21"]],
    ["FX", FX, { label: "start" }, ["06-03", "06-04"]],
    ["FX", FX, { label: "end" }, ["06-02", "06-03"]],
    ["FX", ["2025-06-01T21:00Z", ...FX], {}, ["06-02", "06-03", "06-04"]],
    ["FX", [...FX, "2025-06-06T21:00Z"], {}, ["06-02", "06-03", "06-06"]],
    ["weekdays", ["2025-06-01T21:00Z", ...FX], {}, ["06-02", "06-03", "06-04"]],
    ["weekdays", ["2025-06-03T15:00Z"], { timezone: "Asia/Tokyo" }, ["06-04"]],
    ["weekdays", ["2025-06-03T16:00-04:00"], {}, ["06-03"]],
    ["weekdays", ["2025-06-03 23:00"], {}, ["06-03"]],
    ["24/7", ["2025-06-03T23:59:59.999Z"], {}, ["06-03"]],
    ["24/7", ["2025-06-04T00:00Z"], { label: "end" }, ["06-03"]],
    [
      "XNYS",
      ["2025-06-03T00:00Z", "2025-06-04T04:00Z", "2025-06-05T13:30Z", "2025-06-06T20:00Z"],
      {},
      ["06-03", "06-04", "06-05", "06-06"],
    ],
    ["XNYS", ["2025-06-03T15:00Z"], { timezone: "Asia/Tokyo" }, ["06-04"]],
    ["XETR", ["2025-06-02T22:00Z"], {}, ["06-03"]],
    ["XNYS", ["2025-06-03T22:00Z"], { label: "end" }, ["06-03"]],
    ["XNYS", ["2025-06-03T22:00Z"], { label: "start" }, ["06-04"]],
    ["XNYS", ["2025-06-03T22:00Z"], { timezone: "Europe/Madrid" }, ["06-04"]],
    ["XNYS", ["2025-06-05T22:00Z", "2025-06-06T22:00Z"], {}, ["06-05", "06-06"]],
    ["XNYS", ["2025-06-01T15:00Z", "2025-06-02T15:00Z"], {}, ["06-02", "06-03"]],
    // 21:00Z is the close in winter, and midnight in Istanbul.
    ["XNYS", ["2025-01-13T21:00Z", "2025-01-14T21:00Z"], {}, ["01-13", "01-14"]],
    ["XNYS", ["2025-01-12T21:00Z", "2025-01-13T21:00Z"], {}, ["01-13", "01-14"]],
  ])("on %s stamped %j with %j is of %j", async (calendar, stamps, keys, expected) => {
    expect(await load(calendar, stamps, keys)).toEqual(expected);
  });

  test.each([
    ["FX", FX, "start the session of 2025-06-03 or end that of 2025-06-02"],
    ["24/7", ["2025-06-02T16:00Z"], "start the session of 2025-06-03 or end that of 2025-06-02"],
    ["CME_EQUITY", ["2025-06-02 23:00"], "start the session of 2025-06-03 or end that of 2025-06-02"],
    ["CME_EQUITY", ["2025-06-02 17:00"], "start the session of 2025-06-03 or end that of 2025-06-02"],
    ["XNYS", ["2025-06-02T22:00Z"], "start the session of 2025-06-03 or end that of 2025-06-02"],
    ["XLON", ["2025-06-02T15:00Z"], "start the session of 2025-06-03 or end that of 2025-06-02"],
    ["XNYS", ["2025-06-19T20:00Z"], "start the session of 2025-06-20 or end that of 2025-06-19"],
    ["XNYS", ["2025-06-03T02:00Z"], "start the session of 2025-06-03 or end that of 2025-06-02"],
  ])("on %s stamped %j asks", async (calendar, stamps, words) => {
    expect(await load(calendar, stamps)).toMatchObject([
      { rule: "ambiguous-format", message: expect.stringContaining(words), remedy: expect.stringContaining("label") },
    ]);
  });
});

describe("a daily bar with its time of day in a column of its own", () => {
  test.each([
    ["date,time", "2025-06-16,17:00", "2025-06-17"],
    ["<DTYYYYMMDD>,<TIME>", "20250616,170000", "2025-06-17"],
    ["<DTYYYYMMDD>,<TIME>", "20250616,000000", "2025-06-16"],
    ["date,time", "2025-06-16,16:00", "2025-06-16"],
    ["date,time", "2025-06-16,", "2025-06-16"],
    ["date,time", "2025-06-16,2025-07-01 09:00", "2025-06-16"],
    ["trade_date,time", "2025-06-16,17:00", "2025-06-16"],
  ])("under %s, %s is of %s", async (header, stamp, session) => {
    const dataset = dailyDataset({ calendar: "CME_EQUITY", timezone: "America/Chicago" });
    const lake = lakeWith(dataset, { "A.csv": barsAt(stamp).replace("ts", header) });
    expect(verdictsOf(await lake.load())).toEqual([]);
    expect(await lake.loaded()).toMatchObject([{ session }]);
  });
});

describe("daily bars that are all a day off", () => {
  const DAYS = sessions("2025-06-02", "2025-06-13");
  const stamps = (hours) => DAYS.map((day) => new Date(Date.parse(day) + hours * 3_600_000).toISOString());
  const lakeOfStamps = (all) =>
    lakeWith(dailyDataset({ calendar: "weekdays", start: DAYS[0], end: DAYS.at(-1) }), { "A.csv": barsAt(...all) });

  test.each([
    [-10, "a day early"],
    [24, "a day late"],
  ])("by %d hours are all refused", async (hours, words) => {
    expect(await lakeOfStamps(stamps(hours)).load()).toMatchObject({
      rows: 0,
      problems: [{ rule: "ambiguous-format", message: expect.stringContaining(words) }],
    });
  });

  test("are refused for one symbol among others too, unless that is left out", async () => {
    const early = daily("B", DAYS).map((bar) => ({
      ...bar,
      session: stamps(-24)[DAYS.indexOf(bar.session)].slice(0, 10),
    }));
    const dataset = dailyDataset({ path: "all.csv", start: DAYS[0], end: DAYS.at(-1) });
    const lake = lakeWith(dataset, { "all.csv": csv([...daily("A", DAYS), ...early], LAYOUT.dailyMany) });
    expect((await lake.load()).problems).toMatchObject([
      { message: expect.stringContaining("B has bars from Sunday") },
    ]);
    lake.set({ symbols: ["A"] });
    expect(await lake.load()).toMatchObject({ rows: 10, problems: [] });
  });

  test("load by the remedy", async () => {
    const lake = lakeOfStamps(stamps(-10));
    lake.set({ timezone: "Australia/Sydney" });
    expect(verdictsOf(await lake.load())).toEqual([]);
    expect((await lake.loaded()).map(({ session }) => session)).toEqual(DAYS);
  });

  test("are not shown by one Sunday, which costs only its own bar", async () => {
    expect(await lakeOfStamps([...DAYS.slice(0, 4), "2025-06-08"]).load()).toMatchObject({
      rows: 4,
      problems: [{ rule: "closed-day", remedy: expect.stringContaining("timezone") }],
    });
  });
});

describe("the file of a day that only a session's evening touches", () => {
  const DAYS = ["2024-12-05", "2024-12-06", "2024-12-09"];
  const HALF_DAY = "2024-11-29";
  const lakeOfEvenings = (minutes, days = DAYS) => {
    const bars = days.flatMap((day) => {
      const open = Date.parse(`${day}T09:00Z`);
      const length = day === HALF_DAY ? 13 * 60 : 15 * 60 + minutes;
      return intraday("A", day, { hours: { open, close: open + length * 60_000 } });
    });
    const dates = [...new Set(bars.map(({ ts }) => ts.slice(0, 10)))].filter((date) => date !== "2024-12-07");
    const files = dates.map((date) => [`A_${date}.csv`, csv(bars.filter(({ ts }) => ts.startsWith(date)))]);
    const keys = { path: "{symbol}_{date}.csv", start: days[0], end: days[2], extendedHours: "keep", ...RELAXED };
    return lakeWith(intradayDataset(keys), Object.fromEntries(files));
  };

  test("is missed where the other sessions are busy then", async () => {
    expect((await lakeOfEvenings(60).load()).problems).toMatchObject([
      { rule: "incomplete-session", session: DAYS[1], message: expect.stringContaining("2024-12-07") },
    ]);
  });

  test("counts as empty where they have few rows", async () => {
    expect(verdictsOf(await lakeOfEvenings(15).load())).toEqual([]);
  });

  test("and after a half day", async () => {
    expect(verdictsOf(await lakeOfEvenings(60, [HALF_DAY, "2024-12-02", "2024-12-03"]).load())).toEqual([]);
  });
});

describe("a wrong time zone", () => {
  /** Trades from 04:00 to 20:00 in New York: ten a minute in the session, `early` a minute before it, and a few after. */
  function tapeWith(early) {
    const next = random(early);
    const lines = [];
    for (let minute = 240; minute < 1200; minute++) {
      const rate = minute < 570 ? early : minute < 960 ? 10 : 0.3;
      const clock = new Date(minute * 60_000).toISOString().slice(11, 16);
      for (let n = Math.floor(rate + next()); n > 0; n--) lines.push(`AAA,${DAY} ${clock},10,${1 + next.below(200)}\n`);
    }
    return { [`${DAY}_a.csv`]: `symbol,ts,price,size\n${lines.join("")}` };
  }
  const rulesUnder = async (timezone, early, extendedHours) =>
    (await lakeWith(tradesDataset({ timezone, extendedHours }), tapeWith(early)).load()).problems.map(
      ({ rule }) => rule,
    );

  test("is not read into a few trades", async () => {
    const hours = ["12:40", "13:10", "14:10", "15:10", "16:10", "17:10", "18:10"];
    const lines = hours.map((time) => `AAA,${DAY}T${time}Z,10,100\n`);
    const files = { [`${DAY}_a.csv`]: `symbol,ts,price,size\n${lines.join("")}` };
    expect((await lakeWith(tradesDataset({ extendedHours: "keep" }), files).load()).problems).toEqual([]);
  });

  test.each(["keep", "drop"])("is asked about under extendedHours: %s, and a busy pre-market is not", async (hours) => {
    for (const zone of ["America/Chicago", "UTC"])
      expect(await rulesUnder(zone, 0.3, hours)).toContain("shifted-session");
    for (const early of [0.3, 30]) expect(await rulesUnder("America/New_York", early, hours)).toEqual([]);
  });
});

test("futures that trade through their pause, and stop four hours after the close, are shifted", async () => {
  const late = between("ES", "2025-06-17", "2025-06-17T04:00Z", "2025-06-18T01:00Z");
  const keys = { calendar: "CME_EQUITY", path: "{symbol}.csv", start: "2025-06-17", end: "2025-06-17" };
  const lake = lakeWith(intradayDataset({ ...keys, extendedHours: "keep", ...RELAXED }), { "ES.csv": csv(late) });
  expect((await lake.load()).problems).toMatchObject([
    { rule: "shifted-session", message: expect.stringContaining("4 hours after") },
  ]);
});

describe("a week of currencies, which has no daily pause,", () => {
  /** The week opens at 21:00Z on Sunday 8 June, and closes then on Friday. */
  async function shiftsOf(open, close, volume = 100) {
    const lines = [];
    for (let time = Date.parse(open); time < Date.parse(close); time += 300_000) {
      const isOpen = time >= Date.parse("2025-06-08T21:00Z") && time < Date.parse("2025-06-13T21:00Z");
      lines.push(`${new Date(time).toISOString()},10,12,9,11,${isOpen ? 100 : volume}\n`);
    }
    const span = { start: "2025-06-08", end: "2025-06-13" };
    const dataset = intradayDataset({
      calendar: "FX",
      path: "{symbol}.csv",
      extendedHours: "drop",
      ...span,
      ...RELAXED,
    });
    const { problems } = await lakeWith(dataset, { "EUR.csv": HEADER + lines.join("") }).load();
    const shifted = problems.filter(({ rule, session }) => rule === "shifted-session" && session !== span.start);
    return shifted.map(({ message }) => /runs (.*) the/.exec(message)[1]);
  }

  test.each([
    ["goes on after the close", "2025-06-08T22:00Z", "2025-06-13T22:00Z", "1 hour after"],
    ["starts and ends an hour early", "2025-06-08T20:00Z", "2025-06-13T20:00Z", "1 hour before"],
    ["starts three hours early", "2025-06-08T18:00Z", "2025-06-13T21:00Z", "3 hours before"],
  ])("is refused if it %s", async (_, open, close, shift) => {
    expect(await shiftsOf(open, close)).toEqual(Array(5).fill(shift));
  });

  test.each([
    ["two early hours", "2025-06-08T19:00Z", "2025-06-13T21:00Z"],
    ["a few late bars", "2025-06-08T21:00Z", "2025-06-13T21:20Z"],
    ["bars of no volume up to midnight", "2025-06-08T00:00Z", "2025-06-14T00:00Z", 0],
  ])("is not shifted by %s", async (_, open, close, volume) => {
    expect(await shiftsOf(open, close, volume)).toEqual([]);
  });
});

describe("strays", () => {
  const session = between("ES", "2025-06-17", "2025-06-16T22:00Z", "2025-06-17T21:10Z", { minutes: 1 });
  const load = async (bars) => {
    const dataset = intradayDataset({
      interval: "1m",
      calendar: "CME_EQUITY",
      path: "{symbol}.csv",
      start: "2025-06-17",
      end: "2025-06-17",
      ...RELAXED,
    });
    const lake = lakeWith(dataset, { "ES.csv": csv(bars) });
    return [verdictsOf(await lake.load()), (await lake.loaded()).length, await lake.checked()];
  };

  test("load with their session if they are few", async () => {
    expect(await load(session.slice(0, 1385))).toEqual([["warning stray-rows"], 1385, true]);
  });

  test.each([
    ["many", session.slice(0, 1386)],
    ["the sign of bars that are stamped with their end", session.slice(1, 1381)],
  ])("refuse it if they are %s", async (_, bars) => {
    expect((await load(bars)).slice(0, 2)).toEqual([["error outside-session"], 0]);
  });
});

describe("a market's nightly files", () => {
  const DATES = sessions("2025-06-02", "2025-06-13");
  const symbols = (n) => Array.from({ length: n }, (_, i) => `S${i}`);
  const lakeOfMarket = (days, layout = LAYOUT.dailyMany, keys = {}) =>
    lakeWith(
      dailyDataset({ path: "{session}.csv", start: DATES[0], end: DATES[days.length - 1], ...keys }),
      Object.fromEntries(days.map((bars, i) => [`${DATES[i]}.csv`, csv(bars, layout)])),
    );
  const sized = (counts) => counts.map((n, i) => symbols(n).flatMap((symbol) => daily(symbol, [DATES[i]])));

  test.each([
    [[230, 231, 229, 230, 232, 230, 228, 230, 231, 140], ["error thin-session"]],
    [[40, 40, 40, 40, 30], ["error thin-session"]],
    [[40, 40, 40, 40, 31], []],
    [[40, 19], ["error thin-session"]],
    [[40, 25], []],
    [[200, 140], ["error thin-session"]],
    [[40, 40, 25, 40, 40], ["error thin-session"]],
    [[12, 12, 40, 40, 40], []],
    [[20, 14, 22, 15, 21, 14, 13], []],
  ])("of %j symbols give %j", async (counts, expected) => {
    expect(verdictsOf(await lakeOfMarket(sized(counts)).load())).toEqual(expected);
  });

  test("may be thin on a Sunday if the one before was", async () => {
    const days = Array.from({ length: 14 }, (_, i) => `2025-06-${String(i + 1).padStart(2, "0")}`);
    const files = days.map((day, i) => [
      `${day}.csv`,
      csv(
        symbols(i % 7 === 0 || i === 10 ? 10 : 40).flatMap((symbol) => daily(symbol, [day])),
        LAYOUT.dailyMany,
      ),
    ]);
    const dataset = dailyDataset({ calendar: "24/7", path: "{session}.csv", start: days[0], end: days.at(-1) });
    expect((await lakeWith(dataset, Object.fromEntries(files)).load()).problems).toMatchObject([
      { rule: "thin-session", session: "2025-06-11" },
    ]);
  });

  test("of 2,300 symbols with heavy swings give few warnings of low volume, and still one for a steady symbol", async () => {
    const next = random(1);
    const normal = () => Math.sqrt(-2 * Math.log(1 - next())) * Math.cos(2 * Math.PI * next());
    const market = symbols(2300).map((symbol) => ({
      symbol,
      usual: Math.exp(11.5 + 2 * normal()),
      swing: 0.7 * Math.exp(0.4 * normal()),
    }));
    const days = DATES.map((date) =>
      market.flatMap(({ symbol, usual, swing }) =>
        daily(symbol, [date], { volume: 1 + usual * Math.exp(swing * normal()) }),
      ),
    );
    const under = (i) =>
      days[i].filter(({ volume }, s) => market[s].usual > 5000 && volume < market[s].usual / 10).length;
    expect(under(9) + under(8)).toBeGreaterThan(20);
    for (const [i, bars] of days.entries())
      bars.push(...daily("STEADY", [DATES[i]], { volume: i === 9 ? 50_000 : 1_000_000 }));
    const { problems } = await lakeOfMarket(days).load();
    expect(problems.filter(({ symbol }) => symbol === "STEADY")).toMatchObject([
      { rule: "low-volume", session: DATES[9] },
    ]);
    expect(problems.length - 1).toBeLessThanOrEqual(2 * 7);
  });

  test("with no dates are refused when one repeats an earlier one, in any order, unless it could by chance", async () => {
    const undated = ["symbol", "open", "high", "low", "close", "volume"];
    const [first, second] = sized([3, 3]);
    const stale = lakeOfMarket([first, second, first.toReversed()], undated);
    expect(states(await stale.load())).toEqual({ loaded: 2, quarantined: 1 });
    const flat = [{ symbol: "A", open: 5, high: 5, low: 5, close: 5, volume: 100 }];
    expect(verdictsOf(await lakeOfMarket([flat, flat], undated).load())).toEqual([]);
  });

  test("refuse a symbol in mixed case that upperCase would join to another day's", async () => {
    const days = [
      daily("BCPC", [DATES[0]]),
      daily("BCpC", [DATES[1]]),
      [...daily("bcpc", [DATES[2]]), ...daily("AGMpD", [DATES[2]])],
    ];
    const { problems } = await lakeOfMarket(days, LAYOUT.dailyMany, { rename: { upperCase: true } }).load();
    expect(problems).toMatchObject([{ rule: "merged-symbols", session: DATES[1], symbol: "BCPC" }]);
  });
});

test.each([
  ["bcpc", ["error stray-spelling"]],
  ["ＢＣＰＣ", ["error stray-spelling"]],
  ["BCpC", []],
  ["bolt", []],
])("%s beside BCPC in one file gives %j", async (other, verdicts) => {
  const trades = `symbol,ts,price,size\nBCPC,${DAY}T14:00Z,10,100\n${other},${DAY}T15:00Z,11,200\n`;
  const actions = `symbol,ex_date,dividend\nBCPC,2025-03-17,0.25\n${other},${DAY},0.3\n`;
  const source = { type: "files", path: "all.csv" };
  expect(verdictsOf(await lakeWith(tradesDataset({ source }), { "all.csv": trades }).load())).toEqual(verdicts);
  expect(verdictsOf(await lakeWith({ kind: "actions", source }, { "all.csv": actions }).load())).toEqual(verdicts);
});

describe("currencies in a file for each day", () => {
  /** Hourly bars in UTC with no zone written. Two hours on each side of 21:00 are quiet. */
  function files(from, to, quiet = 100) {
    const found = {};
    for (let time = Date.parse(from); time < Date.parse(to); time += 3_600_000) {
      const stamp = new Date(time).toISOString().slice(0, 16);
      const name = `EUR_${stamp.slice(0, 10)}.csv`;
      found[name] = `${found[name] ?? HEADER}${stamp},10,12,9,11,${Number(stamp.slice(11, 13)) >= 19 ? quiet : 1000}\n`;
    }
    return found;
  }
  const keys = { calendar: "FX", interval: "1h", path: "{symbol}_*.csv", start: "2025-06-10", ...RELAXED };
  const load = (timezone, own, end) => lakeWith(intradayDataset({ ...keys, timezone, end }), own).load();
  const shiftedIn = ({ problems }) => [
    ...new Set(problems.filter(({ rule }) => rule === "shifted-session").map(({ session }) => session)),
  ];
  const MIDWEEK = ["2025-06-10T00:00Z", "2025-06-12T00:00Z"];

  test("show a wrong zone by their lull, with no weekend, and ask for the zone if none is set", async () => {
    const midweek = files(...MIDWEEK);
    expect((await load("UTC", midweek, "2025-06-11")).problems).toEqual([]);
    expect(shiftedIn(await load("America/Chicago", midweek, "2025-06-11"))).toEqual(["2025-06-10", "2025-06-11"]);
    expect((await load(undefined, midweek, "2025-06-11")).problems).toMatchObject(Array(2).fill({ rule: "time-zone" }));
  });

  test("are all in doubt once Friday's runs past the close, unless the week began on time", async () => {
    const late = "Etc/GMT+2";
    expect(shiftedIn(await load(late, files(...MIDWEEK, 1000), "2025-06-11"))).toEqual([]);
    const week = await load(late, files(MIDWEEK[0], "2025-06-13T21:00Z", 1000), "2025-06-13");
    expect([week.rows, shiftedIn(week)]).toEqual([0, ["2025-06-10", "2025-06-11", "2025-06-12", "2025-06-13"]]);

    const dataset = intradayDataset({ ...keys, timezone: "UTC", start: "2025-06-09", end: "2025-06-13" });
    const alone = await lakeWith(dataset, files("2025-06-08T21:00Z", "2025-06-13T23:00Z", 1000)).load();
    expect(shiftedIn(alone)).toEqual(["2025-06-13"]);
  });

  test.each([
    ["Etc/GMT-1", "21", "21", 4],
    ["Etc/GMT-2", "21", "21", 4],
    ["UTC", "20", "21", 0],
    ["UTC", "21", "19", 0],
  ])(
    "in %s, from Friday's close at %s to Sunday's open at %s, have %i sessions in doubt",
    async (zone, to, from, n) => {
      const dataset = intradayDataset({ ...keys, timezone: zone, start: "2025-06-11", end: "2025-06-16" });
      const lake = lakeWith(dataset, files(MIDWEEK[0], `2025-06-13T${to}:00Z`, 1000));
      lake.setClock("2025-06-14T12:00Z");
      expect(await lake.load()).toMatchObject({ loaded: 3, problems: [] });
      for (const file of Object.entries(files(`2025-06-15T${from}:00Z`, "2025-06-17T00:00Z", 1000)))
        lake.write(...file);
      lake.setClock("2025-06-17T12:00Z");
      const outcome = await lake.load();
      expect([shiftedIn(outcome).length, (await lake.loaded()).length === 0]).toEqual([n, n > 0]);
    },
  );
});
