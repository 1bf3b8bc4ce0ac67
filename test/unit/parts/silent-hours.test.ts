/** Hours and symbols that are lacking from intraday data are missed, however the vendor cuts its files. */

import { describe, expect, test } from "vitest";
import { groupBy } from "../../../shared/base/collections.ts";
import { random } from "../../support/bars.ts";
import { memoryLakeOf } from "../core/support.ts";

const MINUTE = 60_000;
/** New York is open from 13:30Z to 20:00Z on each. */
const WEEK = ["2025-06-09", "2025-06-10", "2025-06-11", "2025-06-12", "2025-06-13"];
const FRIDAY = WEEK.at(-1);
const at = (day, time) => Date.parse(`${day}T${time}Z`);
const numbered = (length) => Array.from({ length }, (_, i) => `S${String(i).padStart(3, "0")}`);

/** A row of each symbol every `minutes`, by session and symbol. `hoursOf` gives a session's first time and its end. */
function rowsOf(days, symbols, { minutes = 1, hoursOf = (day) => [at(day, "13:30"), at(day, "20:00")] } = {}) {
  return days.flatMap((day) => {
    const [open, close] = hoursOf(day);
    const length = Math.ceil((close - open) / (minutes * MINUTE));
    return symbols.flatMap((symbol) =>
      Array.from({ length }, (_, i) => ({ day, symbol, ts: open + i * minutes * MINUTE })),
    );
  });
}

/** Without the rows of some symbols, or of all, from one time of a day up to another. */
const cut = (rows, day, from, to, symbols = undefined) =>
  rows.filter(({ symbol, ts }) => !(ts >= at(day, from) && ts < at(day, to) && (symbols?.includes(symbol) ?? true)));

const LAYOUTS = {
  "a file a session": ({ day }) => `all_${day}.csv`,
  "a file a symbol and session": ({ day, symbol }) => `${symbol}_${day}.csv`,
  "a file a symbol": ({ symbol }) => `${symbol}.csv`,
  "one file": () => "all.csv",
};
const KINDS = {
  trades: { header: "price,size", cells: "10,100", keys: { kind: "trades" } },
  quotes: { header: "bid,ask,bid_size,ask_size", cells: "10,11,1,1", keys: { kind: "quotes" } },
  bars: {
    header: "open,high,low,close,volume",
    cells: "10,10,10,10,100",
    keys: { kind: "bars", interval: "1m", label: "start", missingBars: "allow" },
  },
};

function send(lake, rows, { layout = "a file a session", kind = "trades" } = {}) {
  const { header, cells } = KINDS[kind];
  for (const [name, own] of groupBy(rows, LAYOUTS[layout]))
    lake.write(name, `symbol,ts,${header}\n${own.map(({ symbol, ts }) => `${symbol},${ts},${cells}\n`).join("")}`);
}

function lakeFor(rows, { layout = undefined, kind = "trades", ...keys } = {}) {
  const days = [...new Set(rows.map(({ day }) => day))].sort();
  const source = { type: "files", path: "*.csv" };
  const span = { start: days[0], end: days.at(-1) };
  const lake = memoryLakeOf({ ...KINDS[kind].keys, calendar: "XNYS", ...span, source, ...keys });
  send(lake, rows, { layout, kind });
  return lake;
}

async function told(rows, options = {}) {
  const { problems } = await lakeFor(rows, options).load();
  return problems
    .filter(({ rule }) => rule !== "low-volume")
    .map(({ session, severity, rule, message }) => `${session} ${severity} ${rule} ${message}`);
}
const asks = (day, text = "") => expect.stringMatching(`^${day} error incomplete-session .*${text}`);
const notes = (day, text = "") => expect.stringMatching(`^${day} warning silent-symbol .*${text}`);

describe.each(Object.keys(LAYOUTS))("in %s", (layout) => {
  const rows = rowsOf(WEEK, ["AAA", "BBB", "CCC"]);

  test.each([
    ["is cut short", FRIDAY, "16:00", "20:00", "15:59Z to 20:00Z"],
    ["starts late", WEEK[2], "13:30", "16:00", "13:30Z to 16:00Z"],
    ["has a hole", FRIDAY, "15:00", "17:00", "14:59Z to 17:00Z"],
    ["has a hole in the first session", WEEK[0], "15:00", "17:00", "14:59Z to 17:00Z"],
  ])("a symbol that %s asks, and so do all together", async (_, day, from, to, silence) => {
    expect(await told(cut(rows, day, from, to, ["CCC"]), { layout })).toEqual([asks(day, `CCC .* from ${silence}`)]);
    expect(await told(cut(rows, day, from, to), { layout })).toEqual([asks(day, `no file has a row from ${silence}`)]);
  });

  test("a symbol that lacks a whole session asks", async () => {
    const lacking = cut(rows, WEEK[3], "13:30", "20:00", ["BBB"]);
    expect(await told(lacking, { layout })).toEqual([asks(WEEK[3], "no rows of BBB")]);
  });
});

describe("a hole", () => {
  const rows = rowsOf(WEEK, ["AAA"]);
  const holed = cut(rows, FRIDAY, "15:00", "17:00");

  test.each(["quotes", "bars"])("in %s asks", async (kind) => {
    expect(await told(holed, { kind })).toEqual([asks(FRIDAY, "14:59Z to 17:00Z")]);
  });

  test("of a dozen bars asks, where other sessions have every bar", async () => {
    const bars = cut(rowsOf(WEEK, ["AAA"], { minutes: 5 }), FRIDAY, "15:00", "16:00");
    expect(await told(bars, { kind: "bars", interval: "5m" })).toEqual([asks(FRIDAY, "14:55Z to 16:00Z")]);
  });

  test("asks in a session that is allowed to have fewer symbols", async () => {
    const symbols = numbered(40);
    const thin = cut(rowsOf(WEEK, symbols, { minutes: 2 }), WEEK[3], "13:30", "20:00", symbols.slice(20));
    expect(await told(cut(thin, WEEK[3], "15:00", "18:00"), { rules: { "thin-session": "warning" } })).toEqual([
      expect.stringMatching("warning thin-session"),
      asks(WEEK[3], "no file has a row"),
    ]);
  });

  test("is not taken from extracts that each stop at another hour", async () => {
    const ends = ["14:30", "16:30", "18:00", "17:15", "14:20"];
    expect(
      await told(
        WEEK.reduce((left, day, i) => cut(left, day, ends[i], "20:00"), rows),
        { rules: { "thin-session": "off" } },
      ),
    ).toEqual([]);
  });

  test("asks until the file comes whole", async () => {
    const lake = lakeFor(holed);
    expect(await lake.load()).toMatchObject({ attention: true });
    send(lake, rows);
    expect(await lake.load()).toMatchObject({ attention: false, problems: [], rows: 5 * 390 });
  });

  test("in a file that comes again does not replace its rows", async () => {
    const lake = lakeFor(rows);
    await lake.load();
    send(lake, cut(rows, FRIDAY, "15:00", "15:30"));
    const { problems, rows: loaded } = await lake.load();
    expect([problems[0].rule, loaded]).toEqual(["shrunk-slice", 5 * 390]);
  });

  test("asks beside longer nights, and beside a pause that every session has", async () => {
    const early = WEEK.map((day) => ({ day, symbol: "AAA", ts: at(day, "08:00") }));
    const extended = [...early, ...holed].sort((a, b) => a.ts - b.ts);
    expect(await told(extended, { extendedHours: "keep" })).toEqual([asks(FRIDAY, "14:59Z to 17:00Z")]);
    const lunches = WEEK.reduce((own, day) => cut(own, day, "16:00", "18:00"), rows);
    expect(await told(lunches)).toEqual([]);
    expect(await told(cut(lunches, FRIDAY, "14:00", "15:00"))).toEqual([asks(FRIDAY, "13:59Z to 15:00Z")]);
  });

  test("asks where only all symbols together are busy", async () => {
    const quiet = numbered(15).flatMap((symbol, i) =>
      rowsOf(WEEK, [symbol], { minutes: 30, hoursOf: (day) => [at(day, "13:30") + 2 * i * MINUTE, at(day, "20:00")] }),
    );
    expect(await told(quiet)).toEqual([]);
    expect(await told(cut(quiet, FRIDAY, "15:00", "17:00"))).toEqual([asks(FRIDAY, "14:58Z to 17:00Z")]);
  });

  test("with no other session to compare is reported", async () => {
    const lone = rowsOf([FRIDAY], ["AAA", "BBB"]);
    expect(await told(cut(lone, FRIDAY, "16:00", "20:00", ["BBB"]))).toEqual([notes(FRIDAY, "BBB .*15:59Z to 20:00Z")]);
    const { extracts } = await lakeFor(cut(lone, FRIDAY, "15:00", "17:00")).load();
    expect(extracts).toMatchObject([{ hours: expect.stringContaining("none from 14:59Z to 17:00Z") }]);
  });
});

describe("with extended hours", () => {
  const keys = { extendedHours: "keep" };
  const until = (end, options = {}) =>
    rowsOf(WEEK, ["AAA", "BBB"], { hoursOf: (day) => [at(day, "12:30"), at(day, end)], ...options });

  test.each([
    ["13:30", "12:30", "before 13:30Z"],
    ["23:00", "20:00", "after 19:59Z"],
  ])("a session that lacks them up to %s asks", async (to, from, text) => {
    const rows = until("21:00");
    expect(await told(rows, keys)).toEqual([]);
    expect(await told(cut(rows, FRIDAY, from, to), keys)).toEqual([asks(FRIDAY, `no file has a row ${text}`)]);
    expect(await told(cut(rows, FRIDAY, from, to, ["BBB"]), keys)).toEqual([asks(FRIDAY, `BBB .* ${text}`)]);
  });

  test("a file that stops two minutes early asks, where the others pass the close", async () => {
    const rows = until("20:00:10", { minutes: 1 / 30 });
    expect(await told(cut(rows, FRIDAY, "19:58", "23:00"), keys)).toEqual([asks(FRIDAY, "after 19:57:58Z")]);
  });

  test("a few late trades may fail to come, as may many that another session lacks too", async () => {
    expect(await told(cut(until("20:10"), FRIDAY, "20:00", "23:00"), keys)).toEqual([]);
    const twice = cut(cut(until("21:00"), WEEK[1], "20:00", "23:00"), FRIDAY, "20:00", "23:00");
    expect(await told(twice, keys)).toEqual([]);
  });
});

test("a file of bars that lacks its first minutes asks, though the session has shorter lulls", async () => {
  const lulled = WEEK.reduce((rows, day) => cut(rows, day, "18:00", "18:03"), rowsOf(WEEK, ["AAA"]));
  expect(await told(cut(lulled, FRIDAY, "13:30", "13:55"), { kind: "bars" })).toEqual([asks(FRIDAY, "to 13:55Z")]);
  expect(await told(cut(lulled, FRIDAY, "13:30", "13:40"), { kind: "bars" })).toEqual([]);
});

describe("in a wide market", () => {
  const [days, symbols] = [WEEK.slice(1), numbered(110)];
  const rows = rowsOf(days, symbols, { minutes: 2 });

  test.each([
    ["a halt", "15:00", "17:00", ["S050"], notes],
    ["a symbol with no rows", "13:30", "20:00", ["S050"], notes],
    ["an outage of some symbols", "15:00", "17:00", symbols.slice(50, 53), asks],
    ["several symbols with no rows", "13:30", "20:00", symbols.slice(50, 53), asks],
    ["a symbol that is cut short", "16:00", "20:00", ["S109"], asks],
    ["a file that is cut between two symbols", "13:30", "20:00", symbols.slice(-2), asks],
  ])("%s is told", async (_, from, to, own, tells) => {
    expect(await told(cut(rows, FRIDAY, from, to, own))).toEqual([tells(FRIDAY, own[0])]);
  });

  test("trades that come in bursts, at any pace, raise nothing", async () => {
    const next = random(1);
    const trades = numbered(300).flatMap((symbol) => {
      const usual = 2 * 500 ** next();
      return WEEK.flatMap((day) => {
        // Busiest at both ends, and up to three times as busy or as quiet as on other days.
        const bursts = Array.from(
          { length: Math.ceil((usual * 9 ** next()) / 9) },
          () => (1 - Math.cos(Math.PI * next())) / 2,
        );
        const times = bursts.flatMap((share) => Array(1 + next.below(6)).fill(Math.floor(share * 389.9 * MINUTE)));
        return times.sort((a, b) => a - b).map((time) => ({ day, symbol, ts: at(day, "13:30") + time }));
      });
    });
    expect(await told(trades)).toEqual([]);
  });
});

describe("a contract's newest session", () => {
  /** In summer, Globex trades from 22:00Z to 21:00Z. */
  const hoursOf = (day) => [at(day, "00:00") - 120 * MINUTE, at(day, "21:00")];
  const until = (days, time, symbols, calendar) =>
    told(cut(rowsOf(days, symbols, { minutes: 2, hoursOf }), days.at(-1), time, "21:00", [symbols[0]]), { calendar });
  const SEPTEMBER = ["15", "16", "17", "18", "19"].map((date) => `2025-09-${date}`);
  const TO_MONDAY = [...WEEK.slice(2), "2025-06-16"];

  test.each([
    [["NQU5", "NQZ5"], SEPTEMBER, "13:30", "CME_EQUITY"],
    [["NQU5"], SEPTEMBER, "13:30", "CME_EQUITY"],
    [["NQU5-NQZ5", "NQZ5"], SEPTEMBER, "13:30", "CME_EQUITY"],
    [["ESJ25", "ESM25"], ["14", "15", "16", "17"].map((date) => `2025-04-${date}`), "13:30", "CME_EQUITY"],
    [["6EM5", "6EU5"], TO_MONDAY, "14:16", "CME_FX"],
    [["6CM5", "6CU5"], [...TO_MONDAY, "2025-06-17"], "14:16", "CME_FX"],
  ])("of %j may end at its expiry, and no earlier", async (symbols, days, time, calendar) => {
    expect(await until(days, time, symbols, calendar)).toEqual([]);
    expect(await until(days, "09:00", symbols, calendar)).toEqual([asks(days.at(-1))]);
    expect(await until(days.slice(0, -1), time, symbols, calendar)).toEqual([asks(days.at(-2))]);
  });

  test("asks where the product's rule is not known, or is another's", async () => {
    expect(await until(SEPTEMBER, "13:30", ["CLV5", "CLX5"], "CME_ENERGY_METALS")).toEqual([asks(SEPTEMBER[4])]);
    expect(await until(TO_MONDAY, "14:16", ["ESM5", "ESU5"], "CME_EQUITY")).toEqual([asks(TO_MONDAY[3])]);
  });

  test("asks for a hole before its end, and where it has traded past the expiry in its name", async () => {
    const rows = rowsOf(WEEK, ["AAA", "BTC250613", "ESH25"]);
    expect(await told(cut(rows, FRIDAY, "15:00", "17:00", ["BTC250613"]))).toEqual([asks(FRIDAY, "BTC250613")]);
    expect(await told(cut(rows, FRIDAY, "16:00", "20:00", ["ESH25"]))).toEqual([asks(FRIDAY, "ESH25")]);
  });

  test("asks after a quiet day, if no other symbol trades on", async () => {
    const rows = [
      ...rowsOf(WEEK.slice(0, 3), ["AAA"]),
      ...rowsOf([WEEK[3]], ["AAA"], { minutes: 7 }),
      ...rowsOf([FRIDAY], ["AAA"]),
    ];
    expect(await told(cut(rows, FRIDAY, "16:00", "20:00"))).toEqual([asks(FRIDAY)]);
  });

  test("is not missed after its expiry", async () => {
    const rows = [
      ...rowsOf(SEPTEMBER, ["NQU5"], { minutes: 2, hoursOf }),
      ...rowsOf([...SEPTEMBER, "2025-09-22"], ["NQZ5"], { minutes: 2, hoursOf }),
    ];
    expect(await told(cut(rows, SEPTEMBER[4], "13:30", "21:00", ["NQU5"]), { calendar: "CME_EQUITY" })).toEqual([]);
  });
});

describe("a symbol that came only once or twice", () => {
  const withBbb = (marks) => {
    const days = WEEK.slice(0, marks.length);
    const own = days.filter((_, i) => marks[i] === "x");
    return told([...rowsOf(days, ["AAA"]), ...rowsOf(own, ["BBB"])], { layout: "a file a symbol and session" });
  };

  test("is reported once, and asks if it then comes regularly", async () => {
    expect(await withBbb("x---")).toEqual([notes(WEEK[1], "BBB")]);
    expect(await withBbb("xx---")).toEqual([notes(WEEK[2], "BBB")]);
    expect(await withBbb("xx-x")).toEqual([asks(WEEK[2], "BBB")]);
  });
});

describe("under a calendar of whole days", () => {
  const hoursOf = (day) => [at(day, "00:00"), at(day, "24:00")];
  const [SATURDAY, SUNDAY] = ["2025-06-14", "2025-06-15"];
  const allDay = (days) => rowsOf(days, ["AAA"], { minutes: 2, hoursOf });

  test.each([FRIDAY, SATURDAY, SUNDAY])("a part of the first %s asks", async (day) => {
    const rows = allDay([...WEEK.slice(2), SATURDAY, SUNDAY]);
    for (const [from, to] of [
      ["00:00", "12:00"],
      ["10:00", "14:00"],
      ["21:00", "24:00"],
    ])
      expect(await told(cut(rows, day, from, to), { calendar: "24/7" })).toEqual([asks(day)]);
  });

  test("a market may close on Friday evening and open on Sunday's, but not close at noon", async () => {
    const week = (close) => cut(allDay(WEEK), FRIDAY, close, "24:00");
    expect(await told(week("21:00"), { calendar: "weekdays" })).toEqual([]);
    expect(await told(week("12:00"), { calendar: "weekdays" })).toEqual([asks(FRIDAY)]);
    expect(
      await told(cut(allDay(["2025-06-08", ...WEEK.slice(0, 3)]), "2025-06-08", "00:00", "22:00"), {
        calendar: "24/7",
      }),
    ).toEqual([]);
  });

  test("a stock's own hours are no loss, even as the clocks change, but half of them are", async () => {
    const winter = (day) => [at(day, "14:30"), at(day, "21:00")];
    const march = [
      ...rowsOf(
        ["03", "04", "05", "06", "07"].map((date) => `2025-03-${date}`),
        ["AAA"],
        { hoursOf: winter },
      ),
      ...rowsOf(["2025-03-10"], ["AAA"]),
    ];
    expect(await told(march, { calendar: "weekdays" })).toEqual([]);
    expect(await told(cut(rowsOf(WEEK, ["AAA"]), FRIDAY, "16:00", "20:00"), { calendar: "weekdays" })).toEqual([
      asks(FRIDAY),
    ]);
  });
});
