import { describe, expect, test } from "vitest";
import { cliOf } from "../../support/cli.ts";
import { dbn, zip } from "../../support/formats.ts";
import { at, CME, csv, DAY, FEED, fed, load } from "./support.ts";

const HEADER = "time,bid,ask,bid_size,ask_size";
const SIDES = "bid, ask, bid_size, ask_size";
const plain = (rows, from = 0) =>
  csv(
    HEADER,
    rows.map((row, i) => [at(from + i), ...row]),
  );
const quotes = (files, keys = {}) => load("quotes", files, keys);
const many = (length, row) => Array.from({ length }, (_, i) => row(i));
const mbp = (rows) => csv(`${FEED},bid_px_00,ask_px_00`, rows);

describe("sides", () => {
  test("an absent one is null, whether it is written empty or as zeros", async () => {
    const run = await quotes(
      plain([
        [10, 11, 1, 2],
        ["", 11, "", 2],
        [10, 0, 1, 0],
        ["", "", 0, 0],
        [10, 11, "", 0],
      ]),
    );
    expect(run.rules).toEqual([]);
    expect(await run.cells(SIDES)).toEqual([
      [10, 11, 1, 2],
      [null, 11, null, 2],
      [10, null, 1, null],
      [null, null, null, null],
      [10, 11, null, 0],
    ]);
  });

  const ONE_A_ROW = [
    [0, 12, 0, 5],
    [10, 0, 1, 0],
    [0, 11, 0, 2],
  ];
  const CARRIED = [
    [null, 12, null, 5],
    [10, 12, 1, 5],
    [10, 11, 1, 2],
  ];

  test("one a row is carried forward, unless emptySide says otherwise", async () => {
    expect(await (await quotes(plain(ONE_A_ROW))).cells(SIDES)).toEqual(CARRIED);
    const run = await quotes(plain(ONE_A_ROW), { emptySide: "absent" });
    expect(await run.cells("bid, ask")).toEqual([
      [null, 12],
      [10, null],
      [null, 11],
    ]);
  });

  test("it is carried into the session's next file, and never into another session or symbol", async () => {
    const files = {
      "AAA_am.csv": plain(ONE_A_ROW.slice(0, 2)),
      "AAA_pm.csv": `${plain(ONE_A_ROW.slice(2), 60)}${at(86_400)},9,0,1,0\n`,
      "BBB_am.csv": plain([[0, 7, 0, 1]]),
    };
    const run = await quotes(files, { emptySide: "unchanged", end: "2025-06-17" });
    expect(await run.cells(SIDES)).toEqual([...CARRIED, [9, null, 1, null], [null, 7, null, 1]]);
  });

  test("where it could be either, barlake asks", async () => {
    const file = plain(
      many(
        90,
        (i) =>
          [
            [10, 11, 1, 1],
            [10, "", 1, ""],
            ["", 11, "", 1],
          ][i % 3],
      ),
    );
    expect((await quotes(file)).rules).toEqual(["error one-sided-quotes"]);
    const run = await quotes(file, { emptySide: "unchanged" });
    expect([run.rules, await run.cells("bid, ask")]).toEqual([[], many(90, () => [10, 11])]);
  });

  test("a feed's are never carried", async () => {
    const run = await quotes(
      mbp([
        [...fed(1, at(0)), 10.5, ""],
        [...fed(1, at(1)), "", 11],
      ]),
    );
    expect(await run.cells("bid, ask")).toEqual([
      [10.5, null],
      [null, 11],
    ]);
  });

  test.each([
    [["", 11, 5, 1], "missing-values"],
    [[0, 11, 5, 1], "non-positive-price"],
    [[10, 11, -5, 1], "negative-volume"],
    [[10, "inf", 5, 1], "bad-value"],
    [[1000, 1001, 5, 1], "price-spike"],
  ])("%j is refused as %s", async (row, rule) => {
    const run = await quotes(plain([[10, 11, 1, 1], row, [10, 11, 1, 1]]));
    expect([run.rules, await run.cells("bid")]).toEqual([[`error ${rule}`], []]);
    expect(run.problems[0].message).toContain("line 3");
  });

  test("placeholders far from the market are no spike", async () => {
    const run = await quotes(
      plain([
        [0.01, 199_999, 1, 1],
        [10, 11, 1, 1],
        [10, 2000, 1, 1],
        [10, 11, 1, 1],
      ]),
    );
    expect(run.rules).toEqual([]);
  });

  test("a spread's prices may be zero or less once the rules are off", async () => {
    const rows = [
      [-0.5, -0.25, 1, 1],
      [-0.25, 0, 1, 2],
      [0, 0.05, 3, 1],
      [0.75, 1, 1, 1],
    ];
    const rules = { "non-positive-price": "off", "price-spike": "off", "price-jump": "off" };
    const run = await quotes(plain(rows), { rules });
    expect([run.rules, await run.cells(SIDES)]).toEqual([[], rows]);
    expect((await cliOf(run.lake)("check")).status).toBe(0);
  });
});

describe("crossed and locked quotes", () => {
  const some = (crossed, locked, all) =>
    many(all, (i) => [i < crossed ? 12 : i < crossed + locked ? 11 : 10, 11, 1, 1]);

  test("are kept, and their share is that of the whole session", async () => {
    const run = await quotes({ "AAA_am.csv": plain(some(2, 1, 10)), "AAA_pm.csv": plain(some(0, 1, 10), 60) });
    expect([run.rules, (await run.cells("bid")).length]).toEqual([["warning crossed-quotes"], 20]);
    expect(run.problems[0].message).toContain("of 20 quotes, 2 crossed (10%) and 2 locked (10%)");
    expect((await quotes(plain(some(1, 0, 10)), { rules: { "crossed-quotes": { ratio: 0.1 } } })).rules).toEqual([]);
  });

  test("more than half refuse the session, until it is accepted", async () => {
    expect((await quotes(plain(some(5, 5, 10)))).rules).toEqual(["warning crossed-quotes"]);
    const run = await quotes(plain(some(6, 0, 10)));
    expect([run.rules, await run.cells("bid")]).toEqual([["error mostly-crossed"], []]);
    await cliOf(run.lake)("accept", "ticks", DAY, "--reason", "real");
    expect((await run.cells("bid")).length).toBe(10);
  });

  test("a crossed pre-open does not count against the session", async () => {
    expect((await quotes(plain(some(8, 0, 10), -8), { extendedHours: "keep" })).rules).toEqual([
      "warning crossed-quotes",
    ]);
  });
});

describe("absurdly wide quotes", () => {
  const rulesOf = async (rows, keys, from) => (await quotes(plain(rows, from), keys)).rules;
  const session = (bid, ask) => many(4, () => [bid, ask, 1, 1]);

  test.each([
    ["a size for a bid", 12, 5000.25],
    ["a bid in other units", 0.0138, 1.3801],
    ["an ask in other units", 20, 200.1],
  ])("%s refuses the session, until it is accepted", async (_, bid, ask) => {
    const run = await quotes(plain(session(bid, ask)));
    expect([run.rules, await run.cells("bid")]).toEqual([["error mostly-wide"], []]);
    expect(run.problems[0].message).toContain(`bids ${bid} and asks ${ask}`);
    await cliOf(run.lake)("accept", "ticks", DAY, "--reason", "real");
    expect((await run.cells("bid")).length).toBe(4);
  });

  test("sizes on either side of the ask count together", async () => {
    const rows = [5, 8, 39, 50, 45].map((size) => [size, 40, 39.99, 1]);
    expect(await rulesOf(rows)).toContain("error mostly-wide");
  });

  test.each([
    ["a penny stock", 0.0002, 0.001],
    ["an option", 0.1, 4.8],
    ["a spread", -20, 35],
  ])("%s is truly wide", async (_, bid, ask) => {
    expect(await rulesOf(session(bid, ask), { rules: { "non-positive-price": "off" } })).toEqual([]);
  });

  test("placeholders before the open do not count", async () => {
    const early = session(0.01, 11);
    expect(await rulesOf([...early, [10, 11, 1, 1]], { extendedHours: "keep" }, -4)).toEqual([]);
    expect(await rulesOf(early, { extendedHours: "keep" }, -4)).toEqual([]);
  });
});

describe("hours", () => {
  const timed = (times) =>
    csv(
      "time,bid,ask",
      times.map((time) => [time, 10, 11]),
    );
  const SUNDAY = timed(["2025-06-15T21:30:00Z", "2025-06-15T22:30:00Z"]);

  test("Sunday's pre-open is Monday's", async () => {
    const kept = await quotes(SUNDAY, { ...CME, extendedHours: "keep" });
    expect([kept.rules, await kept.cells("session::text")]).toEqual([[], [[DAY], [DAY]]]);
    expect((await cliOf(kept.lake)("check")).status).toBe(0);
    expect((await (await quotes(SUNDAY, { ...CME, extendedHours: "drop" })).cells("ts")).length).toBe(1);
  });

  test("a weekend of quotes is no pre-open, and a stock has none on a closed day", async () => {
    const weekend = timed([...many(12, (i) => `2025-06-15T${10 + i}:00:00Z`), at(0)]);
    expect((await quotes(weekend, { ...CME, extendedHours: "keep" })).rules).toEqual(["error closed-day"]);
    expect((await quotes(SUNDAY, { start: "2025-06-13", extendedHours: "keep" })).rules).toContain("error closed-day");
  });

  test("a stock's quotes may end just after the extended hours, and no later", async () => {
    const until = (time) => quotes(timed([at(0), `2025-06-17T${time}:00Z`]), { extendedHours: "keep" });
    expect([(await until("00:01")).rules, (await until("01:00")).rules]).toEqual([[], ["error outside-session"]]);
  });
});

describe("a feed", () => {
  const timesOf = async (run) => (await run.cells("ts")).map(([ts]) => ts.toISOString());

  test("a row that came later stands no earlier than the one before", async () => {
    const run = await quotes(
      mbp([
        [...fed(1, at(5), { received: at(6) }), 10.5, 11],
        [...fed(1, at(4), { received: at(7) }), 10.25, 11],
      ]),
    );
    expect([run.rules, await timesOf(run), await run.cells("bid")]).toEqual([[], [at(5), at(5)], [[10.5], [10.25]]]);
  });

  test("a time that is far ahead of its receipt moves no other", async () => {
    const rows = [1, 2, 40, 4, 5].map((ts, i) => [...fed(1, at(ts), { received: at(i + 1) }), 10.5, 11]);
    expect((await quotes(mbp(rows))).rules).toEqual(["error disordered-ts"]);
  });

  test("samples stand at the end of their interval, with or without a last trade", async () => {
    const rows = ["", at(5), at(5)].map((ts, i) => [...fed(196, ts, { received: at(60 * i) }), 10.5, 11]);
    expect(await timesOf(await quotes(mbp(rows)))).toEqual([at(0), at(60), at(120)]);
  });

  test("files of UTC days make a session, and the snapshot that starts one stands at its midnight", async () => {
    const [evening, midnight] = ["2025-06-15T23:59:00.000Z", `${DAY}T00:00:00.000Z`];
    const files = {
      "AAA_20250615.csv": mbp([[...fed(1, evening), 10.5, 11]]),
      "AAA_20250616.csv": mbp([
        [...fed(1, evening, { received: midnight, flags: 168 }), 10.5, 11],
        [...fed(1, at(0)), 10.25, 11],
      ]),
    };
    const run = await quotes(files, { ...CME, path: "{symbol}_{date}.csv" });
    expect([run.rules, await timesOf(run)]).toEqual([[], [evening, midnight, at(0)]]);
  });

  test("Tardis's row from just before its file's day is of that day", async () => {
    const micros = (time) => Date.parse(time) * 1000;
    const row = [micros("2025-06-15T23:59:59.900Z"), micros(`${DAY}T00:00:00.100Z`), 10, 11];
    const files = { [`AAA_${DAY}.csv`]: csv("timestamp,local_timestamp,bid_price,ask_price", [row]) };
    const run = await quotes(files, { calendar: "24/7", path: "{symbol}_{date}.csv" });
    expect([run.rules, await timesOf(run)]).toEqual([[], [`${DAY}T00:00:00.000Z`]]);
  });

  test("two venues' quotes are not mixed", async () => {
    const file = mbp([39, 40].map((publisher, i) => [...fed(1, at(i), { publisher }), 10.5 + i, 12]));
    const run = await quotes(file);
    expect([run.rules, run.problems[0].message]).toEqual([
      ["error columns"],
      expect.stringContaining('line 3 has publisher_id "40"'),
    ]);
    expect(await (await quotes(file, { where: { publisher_id: 40 } })).cells("bid")).toEqual([[11.5]]);
  });

  test("prices in billionths are refused until they are scaled, and the largest is none", async () => {
    const file = mbp([[...fed(1, at(0)), 10_250_000_000, "9223372036854775807"]]);
    expect((await quotes(file)).problems).toMatchObject([{ rule: "columns", remedy: "Set priceScale: 1e-9." }]);
    expect(await (await quotes(file, { priceScale: 1e-9 })).cells("bid, ask")).toEqual([[10.25, null]]);
  });

  test("quotes that the vendor doubts are reported", async () => {
    const run = await quotes(mbp([130, 134].map((flags, i) => [...fed(1, at(i), { flags }), 10.5, 11])));
    expect([run.rules, run.problems[0].message]).toEqual([["warning sequence-gap"], expect.stringContaining("line 3")]);
  });

  test("DBN keeps nanoseconds, and its undefined price is null", async () => {
    const ts = BigInt(Date.parse(at(0))) * 1_000_000n + 999_999n;
    const run = await quotes({ "day.dbn": dbn("mbp-1", [{ symbol: "AAA", ts, ask: 11.01 }]) }, { path: "*.dbn" });
    expect(await run.cells("symbol, ts, ts_ns, bid, ask")).toEqual([["AAA", new Date(at(0)), ts, null, 11.01]]);
  });
});

test("TrueFX's own layout has no header", async () => {
  const keys = { calendar: "FX", header: ["symbol", "time", "bid", "ask"], timezone: "UTC", path: "*.csv" };
  const run = await quotes("EUR/USD,20250616 00:00:01.295,1.15412,1.15421\n", keys);
  expect(await run.cells(`symbol, ts, ${SIDES}`)).toEqual([
    ["EUR/USD", new Date(`${DAY}T00:00:01.295Z`), 1.15412, 1.15421, null, null],
  ]);
});

test("a quote that two members of a zip have is not loaded twice", async () => {
  const member = Buffer.from(plain([[10, 11, 1, 1]]));
  const run = await quotes({ "AAA.zip": zip({ "a.csv": member, "b.csv": member }) }, { path: "{symbol}.zip/*.csv" });
  expect(run.rules).toEqual(["error ambiguous-boundary"]);
});
