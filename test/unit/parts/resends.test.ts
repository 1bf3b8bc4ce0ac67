import { describe, expect, test } from "vitest";
import { intradayDataset, sql } from "../../support/project.ts";
import { DAY, lakeWith, tradesDataset, verdictsOf } from "./support.ts";

const OPEN = Date.parse(`${DAY}T13:30Z`);
const ASKS = ["error shrunk-slice", "warning kept-rows"];

/** `ns` counts from the open. Every tenth is large. */
const ticks = (length, offset = 123_456_789) =>
  Array.from({ length }, (_, i) => ({ ns: offset + i * 7_001_000_003, size: i % 10 === 5 ? 900 : 100, id: i + 1 }));
const ALL = ticks(600);
const inOrder = (...lists) => lists.flat().sort((a, b) => a.ns - b.ns);
const cut = (rows, unit, round = Math.floor) => rows.map((row) => ({ ...row, ns: round(row.ns / unit) * unit }));
/** Without so many small rows, scattered over the middle. */
const less = (rows, lost) => rows.filter((_, i) => !(i % 10 === 7 && i > 100 && i < 100 + 10 * lost));
const stamp = (ns) =>
  `${new Date(OPEN + Math.floor(ns / 1e6)).toISOString().slice(0, -1)}${String(ns % 1e6).padStart(6, "0")}Z`;

const LAYOUTS = {
  trades: ["price,size", ({ size, price = 10 }) => `${price},${size}`],
  quotes: ["bid,ask,bid_size,ask_size", ({ size }) => `10,10.5,${size},100`],
  book: ["action,side,price,size,order_id", ({ size, id }) => `add,bid,10,${size},${id}`],
};

function feed(kind = "trades", keys = {}) {
  const dataset = tradesDataset({ kind, path: "latest.csv", ...keys });
  const lake = lakeWith(dataset, {});
  const [header, cells] = LAYOUTS[kind];
  async function send(...deliveries) {
    let outcome = null;
    for (const rows of deliveries) {
      const lines = rows.map((row) => `AAA,${stamp(row.ns)},${cells(row)}\n`);
      lake.write("latest.csv", `symbol,ts,${header}\n${lines.join("")}`);
      outcome = await lake.load();
    }
    return outcome;
  }
  async function times() {
    const since = `select (ts_ns - ${OPEN}000000)::double as ns from read_parquet(?) order by seq`;
    return (await sql(since, [`${lake.lake}/lago/bars/*/*.parquet`])).map(({ ns }) => ns);
  }
  return { ...lake, dataset, send, times };
}

async function expectAfter(lake, deliveries, verdicts, rows) {
  expect(verdictsOf(await lake.send(...deliveries))).toEqual(verdicts);
  expect(await lake.times()).toEqual(rows.map(({ ns }) => ns));
}

describe.each(Object.keys(LAYOUTS))("a resend of %s", (kind) => {
  test.each([
    ["without six scattered rows", less(ALL, 6)],
    [
      "with more rows, and without six",
      inOrder(
        less(ALL, 6),
        ticks(50, 3e9).map((row) => ({ ...row, id: 1000 + row.id })),
      ),
    ],
    ["cut to milliseconds", cut(ALL, 1e6)],
  ])("%s asks", async (_, second) => {
    const lake = feed(kind);
    await expectAfter(lake, [ALL, second], ASKS, ALL);
    await lake.accept(DAY);
    expect(await lake.times()).toEqual(second.map(({ ns }) => ns));
  });

  test("without five is a correction", () => expectAfter(feed(kind), [ALL, less(ALL, 5)], [], less(ALL, 5)));
});

describe("a resend of trades", () => {
  const small = ALL.filter(({ size }) => size === 100);
  const GROWN = inOrder(
    small,
    ticks(590, 3e9).map((row) => ({ ...row, size: 100 })),
  );
  const [FEW, MINUTES] = [ticks(2), cut(ALL, 60e9)];

  test.each([
    ["that grows, and drops the large trades", ALL, GROWN],
    ["that does so within the same minutes", MINUTES, cut(GROWN, 60e9)],
    ["that grows, and drops the last trade", ALL, inOrder(ALL.slice(0, -1), ticks(9, 3e9))],
    ["cut to microseconds", ALL, cut(ALL, 1e3)],
    ["whose times have been through a double", ALL, cut(ALL, 256, Math.round)],
    ["of two trades, rounded to milliseconds", FEW, cut(FEW, 1e6, Math.round)],
    ["of one trade, cut to milliseconds", ticks(1), cut(ticks(1), 1e6)],
    ["that rolls on, and loses rows that both should have", ALL.slice(0, 400), less(ALL, 6).slice(50)],
  ])("%s asks", (_, first, second) => expectAfter(feed(), [first, second], ASKS, first));

  test.each([
    ["with every price mended", ALL, ALL.map((row) => ({ ...row, price: 10.5 }))],
    ["with every size mended", MINUTES, MINUTES.map((row) => ({ ...row, size: row.size + 1 }))],
    ["with finer times", cut(ALL, 1e6), ALL],
    ["with finer times than rounded ones, and more rows", cut(ALL, 1e9, Math.round).slice(0, 500), ALL],
    ["with many late trades", small, ALL],
  ])("%s is a correction", (_, first, second) => expectAfter(feed(), [first, second], [], second));

  test.each([
    ["the first again", ALL],
    ["the first with a bust", less(ALL, 1)],
  ])("that was refused is mended by %s, under later settings too", async (_, third) => {
    const lake = feed();
    await expectAfter(lake, [ALL, GROWN, third], [], third);
    lake.configure({ datasets: { bars: { ...lake.dataset, rules: { "price-jump": "off" } } } });
    await expectAfter(lake, [third], [], third);
  });

  test("goes on asking when it comes once more", () =>
    expectAfter(feed(), [ALL, less(ALL, 6), less(ALL, 7)], ASKS, ALL));

  test("may lose as many rows as the settings say", () =>
    expectAfter(feed("trades", { rules: { "shrunk-slice": { rows: 20 } } }), [ALL, less(ALL, 20)], [], less(ALL, 20)));

  test("may lose none if they say so", () =>
    expectAfter(feed("trades", { rules: { "shrunk-slice": { rows: 0 } } }), [ALL, less(ALL, 1)], ASKS, ALL));

  test("says what is gone", async () => {
    const { problems } = await feed().send(ALL, less(ALL, 6));
    expect(problems[0].message).toBe(
      "594 rows, where an earlier delivery had 600: it has lost 6 of those, from 13:42:29.230Z to 13:48:19.280Z",
    );
  });
});

test("a resend of a book may do without the row that stood for its gap", async () => {
  const lake = lakeWith(tradesDataset({ kind: "book", path: "latest.csv" }), {});
  const send = (...events) => {
    const lines = events.map((event, i) => `AAA,${stamp(i * 1e9)},${event}\n`);
    lake.write("latest.csv", `symbol,ts,action,side,price,size,order_id\n${lines.join("")}`);
    return lake.load();
  };
  const events = ["add,bid,10,100,1", "add,ask,11,100,2"];
  await send(...events, "gap,,,,");
  expect(verdictsOf(await send(...events))).toEqual([]);
  expect((await lake.loaded()).map(({ action }) => action)).toEqual(["add", "add"]);
});

test("a resend of bars that has others in place of six asks", async () => {
  const keys = { interval: "1m", path: "AAA.csv", symbols: ["AAA"], end: DAY, label: "start", missingBars: "allow" };
  const bars = (lacking) => {
    const minutes = Array.from({ length: 390 }, (_, i) => i).filter((i) => i % 60 !== lacking);
    return `ts,open,high,low,close,volume\n${minutes.map((i) => `${stamp(i * 60e9)},10,11,9,${10 + (i % 7) / 10},${100 + (i % 11)}\n`).join("")}`;
  };
  const lake = lakeWith(intradayDataset(keys), { "AAA.csv": bars(40) });
  await lake.load();
  const before = await lake.loaded();
  lake.write("AAA.csv", bars(50));
  expect(verdictsOf(await lake.load())).toContain(ASKS[0]);
  expect(await lake.loaded()).toEqual(before);
});
