import { expect, test } from "vitest";
import { csv, hoursOf, iso, random } from "../../support/bars.ts";
import { dailySlots, expectColumn, intradaySlots, market, of, split, walk } from "./market.ts";

const [MONDAY, TUESDAY, WEDNESDAY] = ["2025-06-16", "2025-06-17", "2025-06-18"];
const SLOTS = intradaySlots(MONDAY, TUESDAY, 60);
const COLUMNS = ["symbol", "ts", "bid", "ask", "bid_size", "ask_size"];

const quote = (symbol, ts, bid, ask, bid_size = 1, ask_size = 1) => ({ symbol, ts, bid, ask, bid_size, ask_size });
const taking = (column, tolerance = "2d", more = {}) => ({ asof: "top", column, tolerance, ...more });

/** Hourly bars of A and B, with quotes `top`. */
function quoted(quotes, panel, { top = {}, bars = [...walk("A", SLOTS), ...walk("B", SLOTS)], ...options } = {}) {
  const own = {
    kind: "quotes",
    calendar: "XNYS",
    start: MONDAY,
    end: TUESDAY,
    rules: { "thin-session": "off" },
    ...top,
  };
  const others = { top: { ...own, source: { type: "files", path: "top.csv" } } };
  const lake = market({ bars, panel, others, keys: { interval: "1h" }, ...options });
  lake.setQuotes = (next) => lake.write("top.csv", csv(next, COLUMNS));
  lake.setQuotes(quotes);
  return lake;
}

test("seeded quotes give the spread, mid, imbalance and age of a plain loop, with a lag and a limit for each symbol", async () => {
  const next = random("quotes");
  const quotes = ["A", "B"].flatMap((symbol) =>
    [MONDAY, TUESDAY].flatMap((session) =>
      Array.from({ length: 12 }, () => hoursOf(session).open + 36e5 + next.below(198e5))
        .sort()
        .map((time) => {
          const bid = 100 + next.below(8) / 4;
          return {
            ...quote(symbol, iso(time), bid, bid + next.below(4) / 4 + 0.25, 1 + next.below(9), 1 + next.below(9)),
            session,
          };
        }),
    ),
  );
  const tolerance = { default: "2d", B: "20m" };
  const features = Object.fromEntries(["spread", "mid", "imbalance"].map((name) => [name, taking(name, tolerance)]));
  const more = { late: taking("ask_size", "2d", { lag: "30m" }), leader: taking("bid", "2d", { symbol: "A" }) };
  const rows = await quoted(quotes, { latency: "2s", features: { ...features, ...more } }).build();

  const standing = (i, { symbol = rows[i].symbol, lag = 0, limit = Infinity }) => {
    const time = Date.parse(rows[i].ts_available);
    const own = quotes.findLast(
      (q) => q.symbol === symbol && q.session === rows[i].session && Date.parse(q.ts) <= time - lag,
    );
    return own && time - Date.parse(own.ts) <= limit ? { ...own, age: (time - Date.parse(own.ts)) / 1000 } : {};
  };
  const fresh = rows.map(({ symbol }, i) => standing(i, symbol === "B" ? { limit: 12e5 } : {}));
  expectColumn(rows, "spread", (i) => fresh[i].ask - fresh[i].bid);
  expectColumn(rows, "mid", (i) => (fresh[i].ask + fresh[i].bid) / 2);
  expectColumn(
    rows,
    "imbalance",
    (i) => (fresh[i].bid_size - fresh[i].ask_size) / (fresh[i].bid_size + fresh[i].ask_size),
  );
  expectColumn(rows, "mid_age", (i) => fresh[i].age);
  expectColumn(rows, "late", (i) => standing(i, { lag: 18e5 }).ask_size);
  expectColumn(rows, "leader", (i) => standing(i, { symbol: "A" }).bid);
  // Tuesday's first bar has no quote yet, and B's limit has a say.
  expect(rows[7]).toMatchObject({ symbol: "A", session: TUESDAY, mid: null, mid_age: null });
  expect(of(rows, "B").filter(({ mid, late }) => mid === null && late !== null).length).toBeGreaterThan(0);
});

test("a quote is known to the nanosecond, and one that lacks a side is not passed over for an older one", async () => {
  const quotes = [
    quote("A", `${MONDAY}T14:30:00.000000000Z`, 100, 101),
    quote("A", `${MONDAY}T14:30:00.000000001Z`, 102, 103),
    quote("A", `${MONDAY}T16:00:00.000000000Z`, 104, null, 1, null),
    quote("A", `${MONDAY}T17:00:00.000000000Z`, 105, 104.5),
  ];
  const rows = await quoted(
    quotes,
    { features: { spread: taking("spread"), bid: taking("bid") } },
    { top: { end: MONDAY } },
  ).build();
  expect(rows.slice(0, 4).map(({ spread, bid }) => [spread, bid])).toEqual([
    [1, 100],
    [1, 102],
    [null, 104],
    [-0.5, 105],
  ]);
});

test("a placeholder gives no mid, and the true quote of a cheap option does", async () => {
  const bids = [2, 0.01, 0.5];
  const quotes = bids.map((bid, i) => quote("A", `${MONDAY}T${14 + i}:00:00Z`, bid, 2.5));
  const rows = await quoted(quotes, { features: { mid: taking("mid") } }, { top: { end: MONDAY } }).build();
  expect(rows.slice(0, 3).map(({ mid }) => mid)).toEqual([2.25, null, 1.5]);
});

test("a contract takes the quotes of its own name, or else of the one other name that means it", async () => {
  const bids = { ESM25: 101, ESM26: 102, NQM5: 103, NQM25: 104, "YMM5.A": 105, "YMM5.B": 106 };
  const quotes = Object.entries(bids).map(([symbol, bid]) => quote(symbol, `${MONDAY}T14:00:00Z`, bid, 110));
  const symbols = ["ESM5", "NQM5", "YMM5"];
  const options = { bars: symbols.flatMap((symbol) => walk(symbol, SLOTS)), top: { end: MONDAY } };
  const rows = await quoted(quotes, { features: { bid: taking("bid") } }, options).build();
  expect(symbols.map((symbol) => of(rows, symbol)[0].bid)).toEqual([101, 103, null]);
});

test("a feature that no quote ever fills is reported", async () => {
  const features = { own: taking("bid"), other: taking("bid", "2d", { symbol: "A.US" }) };
  const lake = quoted([quote("A.US", `${MONDAY}T14:00:00Z`, 100, 101)], { features }, { top: { end: MONDAY } });
  expect((await lake.run()).panel.problems).toMatchObject([
    { rule: "empty-feature", message: expect.stringMatching(/^own is null throughout: no row of top/) },
    { rule: "misspelt-symbol", message: "own takes no rows of A.US, which the bars spell A" },
  ]);
});

test("quotes of another market are taken only while it is open", async () => {
  const top = { calendar: "XLON" };
  const quotes = [quote("L", `${MONDAY}T15:29:00Z`, 100, 101), quote("L", `${TUESDAY}T08:00:00Z`, 102, 103)];
  const rows = of(
    await quoted(quotes, { features: { bid: taking("bid", "2d", { symbol: "L" }) } }, { top }).build(),
    "A",
  );
  // London closes at 15:30Z, when New York's second bar ends.
  const closed = Array(5).fill(null);
  expect(rows.map(({ bid }) => bid)).toEqual([null, 100, ...closed, 102, 102, ...closed]);
});

test("a daily row has its session's last quote, and a window sees earlier ones in the row's own shares", async () => {
  const bars = split(walk("A", dailySlots(MONDAY, WEDNESDAY)), TUESDAY, 2);
  const quotes = [quote("A", `${MONDAY}T19:59:00Z`, 100, 102, 5), quote("A", `${TUESDAY}T19:59:00Z`, 50, 51)];
  const features = {
    _size: taking("bid_size"),
    mid: taking("mid"),
    was: { sql: "lag(mid) over w" },
    size: { sql: "lag(_size) over w" },
  };
  const lake = quoted(
    quotes,
    { features },
    { bars, keys: {}, top: { actions: "actions" }, actions: [`A,${TUESDAY},split,2`] },
  );
  expect(await lake.build()).toMatchObject([
    { mid: 101, mid_age: 151 * 60 },
    { mid: 50.5, was: 50.5, size: 10 },
    { mid: null },
  ]);
});

test("a window that reads a later quote fails the truncation test", async () => {
  const quotes = SLOTS.map(({ ts }, i) => quote("A", ts, 100 + i / 4, 110));
  const lake = quoted(quotes, { features: { bid: taking("bid"), peek: { sql: "lead(bid) over w" } } });
  expect((await lake.run()).panel.problems).toMatchObject([
    { rule: "look-ahead", message: expect.stringMatching(/^peek/) },
  ]);
});

test("a night keeps the quotes that it knew, though a vendor then corrects one, withdraws one and adds one", async () => {
  const at = (hour, bid) => quote("A", `${MONDAY}T${hour}:00:00Z`, bid, 110);
  const [first, second] = [
    [at(14, 100), at(15, 101), at(17, 103)],
    [at(14, 99), at(16, 102), at(17, 103)],
  ];
  const bars = walk("A", SLOTS);
  const panel = { features: { bid: taking("bid") } };
  const lake = quoted(first, panel, { bars, keys: { interval: "1h", end: undefined }, top: { end: undefined } });
  const bids = async () => (await lake.build()).slice(0, 4).map(({ bid }) => bid);
  lake.setClock(`${MONDAY}T23:30:00Z`);
  lake.setBars(bars.slice(0, 7));
  expect(await bids()).toEqual([100, 101, 101, 103]);

  lake.setClock(`${TUESDAY}T23:30:00Z`);
  lake.setBars(bars);
  lake.setQuotes([...second, quote("A", `${TUESDAY}T14:00:00Z`, 104, 110)]);
  expect(await bids()).toEqual([100, 101, 101, 103]);
  expect((await lake.rows("panel"))[7]).toMatchObject({ bid: 104, known_then: true });
  lake.setPanel({ ...panel, knowledge: "latest" });
  expect(await bids()).toEqual([99, 99, 102, 103]);
});

test("a limit by symbol holds for other datasets too", async () => {
  const features = {
    earlier: { asof: "bars", column: "close", lag: "1h", tolerance: { default: "2h", "B'": "1s", B: "1d" } },
  };
  const rows = await market({
    bars: [...walk("A", SLOTS), ...walk("B", SLOTS), ...walk("B'", SLOTS)],
    keys: { interval: "1h" },
    panel: { features },
  }).build();
  expect([of(rows, "A")[7].earlier, of(rows, "B")[7].earlier]).toEqual([null, walk("B", SLOTS)[6].close]);
});

test.each([
  [taking("sprad"), 'Did you mean "spread"?'],
  [taking("mid", { A: "1s" }), "needs a default"],
  [taking("mid", { default: "soon" }), "must be a length of time"],
])("%j is refused", async (feature, message) => {
  await expect(quoted([], { features: { feature } }).run()).rejects.toThrow(message);
});
