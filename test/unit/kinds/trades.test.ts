import { expect, test } from "vitest";
import { project } from "../../support/project.ts";

async function load(lines, keys = {}) {
  const source = { type: "files", path: "{symbol}.csv" };
  const lake = project({
    datasets: { ticks: { kind: "trades", calendar: "XNYS", start: "2025-06-16", end: "2025-06-16", source, ...keys } },
  });
  lake.write("AAA.csv", `ts,price,size,cond\n${lines.map((line) => `2025-06-16T${line}\n`).join("")}`);
  return { lake, ...(await lake.run()).ticks, rows: await lake.rows("ticks") };
}

test("equal times and identical rows are trades, in the file's order", async () => {
  const { rows, problems } = await load([
    "14:00:00Z,10.02,5,",
    "14:00:00Z,10.01,7,",
    "14:00:00Z,10.01,7,",
    "14:00:01.250Z,10,1,",
  ]);
  expect(problems).toEqual([]);
  expect(rows.map(({ seq, price }) => [seq, price])).toEqual([
    [0, 10.02],
    [1, 10.01],
    [2, 10.01],
    [3, 10],
  ]);
  expect(rows[3]).toEqual({
    symbol: "AAA",
    ts: "2025-06-16T14:00:01.250Z",
    ts_ns: 1_750_082_401_250_000_000,
    seq: 3,
    price: 10,
    size: 1,
    session: "2025-06-16",
  });
});

test("times within a millisecond keep their order, newest first too", async () => {
  const { rows } = await load(["14:00:00.000900Z,13,1,", "14:00:00.000500Z,12,1,", "14:00:00.000100Z,11,1,"]);
  expect(rows.map(({ ts, price }) => [ts, price])).toEqual(
    [11, 12, 13].map((price) => ["2025-06-16T14:00:00Z", price]),
  );
});

test("trades that are shuffled within a millisecond are sorted", async () => {
  const lines = ["14:00:00Z,10,1,", "14:00:01.000900Z,12,1,", "14:00:01.000100Z,11,1,", "14:00:02Z,13,1,"];
  expect((await load(lines)).rows.map(({ price }) => price)).toEqual([10, 11, 12, 13]);
});

test("conditions are kept when named, and survive a correction to another symbol", async () => {
  const { lake, rows } = await load(["14:00:00Z,10,1,@ T", "14:00:01Z,10,1,"], { columns: { condition: "cond" } });
  expect(rows.map(({ condition }) => condition)).toEqual(["@ T", null]);
  lake.write("BBB.csv", "ts,price,size,cond\n2025-06-16T14:00:00Z,5,1,Z\n");
  await lake.run();
  expect((await lake.rows("ticks")).map(({ condition }) => condition)).toEqual(["@ T", null, "Z"]);
});

test.each([
  ["non-positive-price", "14:00:02Z,0,1,", "1 trade with a price of zero or less: 14:00:02Z (line 4) is at 0"],
  ["negative-volume", "14:00:02Z,10,-1,", "line 4"],
  ["missing-values", "14:00:02Z,,1,", "line 4"],
  ["outside-session", "20:00:00Z,10,1,", "1 trade outside the session"],
  ["disordered-ts", "14:00:00.500Z,10,1,", "out of time order"],
  ["price-spike", "14:00:02Z,1000,1,", "100 times"],
])("%s refuses the symbol's session", async (rule, line, words) => {
  const { problems, rows, quarantined } = await load(["14:00:00Z,10,1,", "14:00:01Z,10,1,", line]);
  expect(problems.find((problem) => problem.rule === rule).message).toContain(words);
  expect({ rows, quarantined }).toEqual({ rows: [], quarantined: 1 });
});

test("extended hours are kept or dropped as for bars", async () => {
  const lines = ["12:00:00.123Z,10,1,", "14:00:00Z,10,1,", "20:00:00Z,10,1,"];
  expect((await load(lines, { extendedHours: "keep" })).rows).toHaveLength(3);
  expect((await load(lines, { extendedHours: "drop" })).rows).toMatchObject([{ seq: 0, ts: "2025-06-16T14:00:00Z" }]);
});

test("an accent is the same whether or not it is written apart from its letter", async () => {
  const lines = ["14:00:00Z,10,5,\u00e9", "14:00:01Z,10,5,e\u0301"];
  const { rows } = await load(lines, { columns: { condition: "cond" } });
  expect(rows.map(({ condition }) => condition)).toEqual(["\u00e9", "\u00e9"]);
});
