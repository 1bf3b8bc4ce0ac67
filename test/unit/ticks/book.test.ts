import { describe, expect, test } from "vitest";
import { cliOf } from "../../support/cli.ts";
import { TINY, under } from "../../support/limits.ts";
import { at, CME, csv, DAY, FEED, fed, load, runOf } from "./support.ts";

const COLUMNS = "action,side,price,size,order_id";
const book = (files, keys = {}) => load("book", files, keys);
/** Rows are the text after the time, a second apart. */
const plain = (rows, { header = COLUMNS, from = 0 } = {}) =>
  csv(
    `time,${header}`,
    rows.map((row, i) => [at(from + i), row]),
  );
const mbo = (rows) => csv(`${FEED},${COLUMNS}`, rows);
const actionsOf = async (run) => (await run.cells("action")).join(" ");
const [CLEAR, ADD] = ["clear,,,,", "add,bid,10,5,1"];

describe("words", () => {
  test("the lake's own load as they are, with exact ids", async () => {
    const ids = ["9007199254740993", "9007199254740992", "18446744073709551614"];
    const rows = [CLEAR, `Add,BID,10,5,${ids[0]}`, `add,ask,11,5,${ids[1]}`, `add,ask,12,1,${ids[2]}`];
    const run = await book(plain([...rows, `modify,bid,9,4,${ids[0]}`, `cancel,,,,${ids[1]}`, "trade,,10,1,"]));
    expect(run.rules).toEqual([]);
    expect(await run.cells(COLUMNS)).toEqual([
      ["clear", null, null, null, null],
      ["add", "bid", 10, 5, 2n ** 53n + 1n],
      ["add", "ask", 11, 5, 2n ** 53n],
      ["add", "ask", 12, 1, -2n],
      ["modify", "bid", 9, 4, 2n ** 53n + 1n],
      ["cancel", null, null, null, 2n ** 53n],
      ["trade", null, 10, 1, null],
    ]);
  });

  test("LOBSTER's numbers", async () => {
    const rows = [
      "1,7,9,100000,1",
      "2,7,2,100000,1",
      "4,7,3,100000,1",
      "3,7,4,100000,1",
      "5,0,6,100100,-1",
      "6,-1,8,100000,-1",
      "7,0,0,-1,-1",
    ];
    const run = await book(plain(rows, { header: "type,order,size,price,direction" }), { priceScale: 0.0001 });
    expect(run.rules).toEqual([]);
    expect(await run.cells(COLUMNS)).toEqual([
      ["add", "bid", 10, 9, 7n],
      ["cancel", "bid", 10, 2, 7n],
      ["execute", "bid", 10, 3, 7n],
      ["cancel", "bid", 10, 4, 7n],
      ["trade", "bid", 10.01, 6, null],
      ["trade", null, 10, 8, null],
      ["halt", null, null, null, null],
    ]);
  });

  test("others ask, and words answers", async () => {
    const file = plain(["add,V,10,5,1", "D,V,10,0,1"]);
    const { problems } = await book(file, { words: { side: { V: "ask" } } });
    expect(problems).toMatchObject([{ rule: "columns", message: 'line 3 has the action "D", which is not known' }]);
    const run = await book(file, { words: { action: { D: "delete" }, side: { V: "ask" } } });
    expect(await run.cells("action, side, size")).toEqual([
      ["add", "ask", 5],
      ["cancel", "ask", null],
    ]);
  });

  test("a level is set, and deleted by a size of 0", async () => {
    const run = await book(
      plain(["new,buy,10,5", "change,buy,10,7", "delete,buy,10,7"], { header: "action,side,price,size" }),
    );
    expect(await run.cells("action, size, order_id")).toEqual([5, 7, 0].map((size) => ["set", size, null]));
  });

  test.each([
    ["trades", plain(["buy,10,5"], { header: "side,price,amount" }), /as a trade has/],
    ["adds with no order", plain(["add,bid,10,5"], { header: "action,side,price,size" }), /no column for its order/],
    ["orders with no action", plain(["bid,10,5,1"], { header: "side,price,size,order_id" }), /no action/],
    ["another vendor's numbers", plain(["1,bid,10,5,1"]), /the action "1"/],
    ["Databento's quotes", mbo([[...fed(1, at(0)), "T,B,10.5,1,0"]]), /not of a whole book/],
    ["the top alone", mbo([[...fed(160, at(0), { flags: 192 }), "A,B,10.5,1,0"]]), /not of a whole book/],
    [
      "newest first",
      csv(`time,${COLUMNS}`, [
        [at(1), "cancel,bid,10,5,1"],
        [at(0), ADD],
      ]),
      /newest first/,
    ],
    ["an add with no price", plain([ADD, "add,bid,,5,2"]), /line 3: column price is empty/],
    ["an id that a spreadsheet has rounded", plain([ADD, "add,bid,10,5,6.41278E+12"]), /not an exact 64-bit integer/],
    ["a price of zero", plain([ADD, "add,bid,0,5,2"]), /zero or less/],
  ])("a file of %s is refused", async (_, file, message) => {
    const run = await book(file);
    expect(run.problems).toMatchObject([{ severity: "error", message: expect.stringMatching(message) }]);
    expect(await run.cells("seq")).toEqual([]);
  });
});

describe("snapshots", () => {
  test("each of Tardis's starts with a clear, for its own symbol, and keeps nothing of the next row", async () => {
    const rows = [
      [0, "A", true],
      [0, "B", true],
      [0, "A", true],
      [1, "A", false],
      [2, "A", true],
      [3, "A", true],
      [3, "B", false],
    ];
    const file = csv(
      "timestamp,symbol,is_snapshot,side,price,amount,note",
      rows.map(([time, ...row]) => [at(time), ...row, "bid,10,1,7"]),
    );
    const run = await book(file, { path: "*.csv", keep: ["note"] });
    expect(await actionsOf(run)).toBe("clear set set set clear set clear set clear set set");
    expect((await run.cells("side, price, size, note")).slice(0, 2)).toEqual([
      [null, null, null, null],
      ["bid", 10, 1, 7],
    ]);
  });

  test("Databento's stand when they were sent, and one that has a clear gets no second", async () => {
    const old = (received, row) => [...fed(160, "2025-06-13T20:00:00Z", { received, flags: 40 }), row];
    const rows = [old(at(0), "R,N,,0,0"), old(at(0), "A,B,10.5,1,1"), old(at(60), "A,B,10.5,1,1")];
    const run = await book(mbo(rows));
    expect([run.rules, await actionsOf(run)]).toEqual([[], "clear add clear add"]);
    expect((await run.cells("ts")).map(([ts]) => ts.toISOString())).toEqual([at(0), at(0), at(60), at(60)]);
  });

  test("one that is cut between two files stays whole, and one that starts again asks", async () => {
    const part = (...rows) =>
      csv(
        "time,is_snapshot,side,price,size",
        rows.map(([time, price]) => [at(time), time === 0, "bid", price, 1]),
      );
    const cut = await book({ "AAA_am.csv": part([0, 10], [0, 9]), "AAA_pm.csv": part([0, 8], [1, 7]) });
    expect([cut.rules, (await cut.cells("price")).flat()]).toEqual([[], [null, 10, 9, 8, 7]]);
    expect((await cliOf(cut.lake)("check")).status).toBe(0);
    const again = await book({ "AAA_am.csv": part([0, 10], [0, 9]), "AAA_pm.csv": part([0, 10], [1, 7]) });
    expect([again.rules, await again.cells("price")]).toEqual([["error ambiguous-boundary"], []]);
  });

  test("rows keep the file's order within a millisecond", async () => {
    const rows = [
      [`${DAY}T14:00:00.0000009Z`, ADD],
      [`${DAY}T14:00:00.0000001Z`, "cancel,bid,10,5,1"],
      [at(9000), CLEAR],
    ];
    expect(await actionsOf(await book(csv(`time,${COLUMNS}`, rows)))).toBe("add cancel clear");
  });
});

describe("gaps", () => {
  const numbered = (rows, header = "symbol,sequence") =>
    plain(
      rows.map((row) => `${row},bid,10,1`),
      { header: `${header},side,price,size` },
    );
  const gapsIn = async (rows, header = undefined, keys = {}) => {
    const run = await book(numbered(rows, header), { path: "*.csv", ...keys });
    return (await run.cells("symbol, action, seq"))
      .filter((row) => row[1] === "gap")
      .map(([symbol, , seq]) => `${symbol}${seq}`);
  };

  test("Databento's flag makes one for each run of rows, and its sequence none", async () => {
    const rows = [130, 134, 134, 130].map((flags, i) => [
      ...fed(160, at(i), { flags }),
      `A,B,10.5,1,${i + 1}`,
      100 * i,
    ]);
    const run = await book(csv(`${FEED},${COLUMNS},sequence`, rows));
    expect([run.rules, await actionsOf(run)]).toEqual([["warning sequence-gap"], "add gap add add add"]);
    expect(run.problems[0].message).toContain("line 3");
  });

  test("numbers may count each symbol's messages", async () => {
    expect(await gapsIn(["A,1", "B,1", "A,2", "A,2", "B,2", "A,3"])).toEqual([]);
    expect(await gapsIn(["A,1", "B,1", "A,2", "B,2", "A,3", "A,4", "B,4"])).toEqual(["B2"]);
    expect(await gapsIn(["A,1", "A,2", "A,3", "A,1"])).toEqual(["A3"]);
  });

  test("or the file's, and then a loss may be any symbol's", async () => {
    expect(await gapsIn(["A,1", "B,2", "A,3", "B,4", "B,5", "A,6"])).toEqual([]);
    expect(await gapsIn(["A,1", "B,2", "A,3", "B,5", "A,6"])).toEqual(["A2", "B1"]);
    expect(await gapsIn(["A,1", "B,2", "A,3", "B,4", "A,5"], undefined, { where: { symbol: "A" } })).toEqual([]);
  });

  test("they may start again on another day", async () => {
    const rows = [
      [0, 1],
      [1, 2],
      [86_400, 1],
      [86_401, 2],
    ].map(([time, number]) => [at(time), number, "bid,10,1"]);
    expect((await book(csv("time,sequence,side,price,size", rows), { end: "2025-06-17" })).rules).toEqual([]);
  });

  test("a message may name the one before it", async () => {
    expect(await gapsIn(["A,10,5", "A,10,5", "A,20,10", "A,40,30"], "symbol,last_update_id,pu")).toEqual(["A3"]);
  });

  test("numbers that count something else ask", async () => {
    const file = numbered([1, 5, 9, 20, 31, 32].map((number) => `A,${number}`));
    expect((await book(file, { path: "*.csv" })).rules).toEqual(["error columns"]);
    expect((await book(file, { path: "*.csv", columns: { sequence: null } })).rules).toEqual([]);
  });
});

describe("orders", () => {
  test.each([
    ["cancel,bid,10,5,2", "is for order 2, which is not in the book"],
    ["modify,bid,10,5,2", "is for order 2, which is not in the book"],
    ["execute,bid,10,6,1", "takes 6 off order 1, which has 5"],
    [ADD, "adds order 1, which is in the book already"],
  ])("%s is reported, and loads", async (row, message) => {
    const run = await book(plain([CLEAR, ADD, row]));
    expect(run.problems).toMatchObject([
      { rule: "unknown-order", severity: "warning", message: expect.stringContaining(`(line 4) ${message}`) },
    ]);
    expect((await run.cells("seq")).length).toBe(3);
  });

  test("sizes with decimals come to nothing, and a broken book is not held to its orders", async () => {
    const rows = [
      CLEAR,
      "add,bid,10,0.3,1",
      "cancel,,,0.1,1",
      "cancel,,,0.2,1",
      "add,bid,10,1,1",
      "gap,,,,",
      "cancel,,,1,9",
    ];
    expect((await book(plain(rows))).rules).toEqual(["warning sequence-gap"]);
  });

  test("a later part may cancel an earlier one's, and a lost part shows", async () => {
    const [first, last] = [plain([CLEAR, ADD]), (id) => plain([`cancel,bid,10,5,${id}`], { from: 60 })];
    expect((await book({ "AAA_am.csv": first, "AAA_pm.csv": last(1) })).rules).toEqual([]);
    expect((await book({ "AAA_am.csv": first, "AAA_pm.csv": last(2) })).rules).toEqual(["warning unknown-order"]);
    expect((await book({ "AAA_pm.csv": last(1) })).rules).toEqual(["warning earlier-orders"]);
  });

  test("a future's orders rest through the night, from one UTC day's file into the next", async () => {
    const day = (date, rows) =>
      mbo(rows.map(([time, row, flags = 130]) => [...fed(160, `${date}T${time}:00Z`, { flags }), row]));
    const snapshot = (id) => ["00:00", `A,B,10.5,5,${id}`, 40];
    const files = (cancelled) => ({
      "AAA_20250615.csv": day("2025-06-15", [snapshot(1), ["21:30", "A,B,10.5,5,2"], ["22:30", "C,B,10.5,5,1"]]),
      "AAA_20250616.csv": day(DAY, [
        snapshot(2),
        ["14:00", "A,B,10.5,5,3"],
        ["21:50", "A,B,10.5,5,4"],
        ["22:30", `C,B,10.5,5,${cancelled}`],
        ["22:31", "C,B,10.5,5,4"],
      ]),
      "AAA_20250617.csv": day("2025-06-17", [snapshot(3), ["14:00", "C,B,10.5,5,3"]]),
    });
    const keys = { ...CME, path: "{symbol}_{date}.csv", end: "2025-06-17" };
    const run = await book(files(2), keys);
    expect([run.rules, await actionsOf(run)]).toEqual([
      [],
      "clear add add cancel clear add add add cancel cancel clear add cancel",
    ]);
    expect((await cliOf(run.lake)("check")).status).toBe(0);
    expect((await book(files(9), keys)).rules).toEqual(["warning unknown-order"]);
  });
});

describe("hours", () => {
  const EARLY = plain([ADD, "trade,ask,10,1,", "cancel,bid,10,1,1"], { from: -600 });

  test("extendedHours is about trades, and never takes an order away", async () => {
    expect((await book(EARLY)).rules).toEqual(["error outside-session"]);
    expect(await actionsOf(await book(EARLY, { extendedHours: "drop" }))).toBe("add cancel");
    expect(await actionsOf(await book(EARLY, { extendedHours: "keep" }))).toBe("add trade cancel");
  });

  test("a trade on a closed day is no pre-open", async () => {
    const file = csv(`time,${COLUMNS}`, [
      ["2025-06-15T12:00:00Z", "trade,ask,10,1,"],
      [at(0), ADD],
    ]);
    expect((await book(file, { ...CME, extendedHours: "keep" })).rules).toEqual(["error closed-day"]);
  });
});

test("a file that is read in many blocks gives the same rows and problems", async () => {
  const rows = Array.from({ length: 900 }, (_, i) => {
    const flags = i % 97 < 6 ? 40 : i % 211 === 0 ? 134 : 130;
    const time = at(flags === 40 ? i - (i % 97) : i);
    return [
      ...fed(160, time, { flags }),
      `${i % 5 === 4 && flags !== 40 ? "C" : "A"},B,10.5,1,${2n ** 60n + BigInt(i % 5 === 4 ? i - 3 : i)}`,
      "ABC"[i % 3],
    ];
  });
  const outcome = async () => {
    const run = await book(csv(`${FEED},${COLUMNS},symbol`, rows), { path: "*.csv" });
    return { problems: run.problems, rows: await run.cells("*") };
  };
  const whole = await outcome();
  // Ten snapshots of three symbols, and four flagged rows.
  expect(whole.rows.length).toBe(900 + 30 + 4);
  expect(await under(TINY, outcome)).toEqual(whole);
});

describe("files that overlap", () => {
  /** Each row is `second:size`, of one level. */
  const levels = (rows) =>
    csv(
      "time,side,price,size",
      rows.split(" ").map((row) => [at(Number(row.split(":")[0])), "bid,10", row.split(":")[1]]),
    );
  const joined = async (first, second, keys = {}) => {
    const run = await book({ "AAA_x.csv": levels(first), "AAA_y.csv": levels(second) }, keys);
    return [run.rules.some((rule) => rule.startsWith("error")), (await run.cells("size")).join("")];
  };
  const [OVERLAP, OFF] = [{ boundary: "overlap" }, { rules: { "interleaved-files": "off" } }];

  test.each([
    ["0:1 1:2 1:3", "1:4 2:5", {}, "12345"],
    ["0:1 1:2 1:3", "1:3 1:4 2:5", OVERLAP, "12345"],
    ["0:1 1:2 1:3 1:2", "1:3 1:2 1:3 1:4 2:5", OVERLAP, "1232345"],
    ["0:1 1:2 1:3 2:4", "1:3 2:4 2:5 3:6", {}, "123456"],
  ])("%s and %s are spliced", async (first, second, keys, sizes) => {
    expect(await joined(first, second, keys)).toEqual([false, sizes]);
  });

  test.each([
    ["0:1 1:2 1:3", "1:3 1:4 2:5", {}],
    ["0:1 1:5 1:7 1:8", "1:6 1:5 2:9", OVERLAP],
    ["0:1 1:2 1:3 2:4", "0:1 1:3 1:2 2:4 3:5", {}],
    ["0:1 1:2 1:3 2:4", "0:1 1:3 1:2 2:4 3:5", OFF],
    ["0:1 2:2 4:3", "1:4 3:5 5:6", {}],
  ])("%s and %s ask, under %j", async (first, second, keys) => {
    expect(await joined(first, second, keys)).toEqual([true, ""]);
  });

  test("an event that both have is never doubled, however few they share", async () => {
    const [first, second] = ["0:1 2:1 4:1 6:1 7:9 8:1 10:1 12:1", "1:2 3:2 5:2 7:9 9:2 11:2 13:2"];
    expect(await joined(first, second, OFF)).toEqual([false, "12121219121212"]);
  });

  test("a file that rolls on, and now starts among the events of one time, keeps those before", async () => {
    const { lake } = await book(levels("0:1 1:2 1:3"));
    lake.write("AAA_1.csv", levels("1:4 2:5"));
    expect((await (await runOf(lake)).cells("size")).join("")).toBe("12345");
  });
});
