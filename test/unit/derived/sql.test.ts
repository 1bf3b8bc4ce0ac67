import { expect, onTestFinished, test } from "vitest";
import { LIMITS } from "../../../shared/base/limits.ts";
import { intraday } from "../../support/bars.ts";
import { sql } from "../../support/project.ts";
import { barsProject, DAYS, query } from "./support.ts";

test("every type arrives whole, nulls included", async () => {
  const long = "a text that is too long to be held in place, with a ñ";
  const lake = barsProject({
    typed: query(`from (values
      ('${long}', date '1969-12-31', timestamp '1969-12-31 23:59:59.5', 1.25, -9007199254740991, true),
      ('', date '2025-06-16', timestamp '2025-06-16 13:30:00', 0, 0, false),
      (null, null, null, null, null, null)) as t("it's ""text""", d, t, x, n, b);`),
  });
  await lake.run({ datasets: ["typed"] });
  const text = `it's "text"`;
  expect(await lake.rows("typed")).toEqual([
    { [text]: "", d: "2025-06-16", t: "2025-06-16T13:30:00Z", x: 0, n: 0, b: false },
    { [text]: long, d: "1969-12-31", t: "1969-12-31T23:59:59.500Z", x: 1.25, n: -9007199254740991, b: true },
    { [text]: null, d: null, t: null, x: null, n: null, b: null },
  ]);
});

test("texts and nulls keep their rows across DuckDB's chunks", async () => {
  const text = "case when i % 7 = 0 then null else repeat('x', (i // 3 % 20)::int) end";
  const lake = barsProject({ many: query(`select i, ${text} as t from range(5000) as r(i)`) });
  await lake.run({ datasets: ["many"] });
  const expected = Array.from({ length: 5000 }, (_, i) => ({
    i,
    t: i % 7 === 0 ? null : "x".repeat(Math.floor(i / 3) % 20),
  }));
  expect(await lake.rows("many")).toEqual(expected);
});

test("rows follow the query's ORDER BY, and without one all their columns", async () => {
  const lake = barsProject({
    ordered: query("select close from bars order by ts desc"),
    unordered: query("select close from bars"),
  });
  await lake.run();
  const closes = DAYS.flatMap((day) => intraday("NOVA", day)).map(({ close }) => close);
  expect((await lake.rows("ordered")).map(({ close }) => close)).toEqual(closes.toReversed());
  expect((await lake.rows("unordered")).map(({ close }) => close)).toEqual(closes.toSorted((a, b) => a - b));
});

test("a query that fails on the data is a problem, keeps the last result, and holds up what reads it", async () => {
  const limit = Math.max(...intraday("NOVA", DAYS[0]).map(({ close }) => close));
  const lake = barsProject({
    top: query(`select if(max(close) = ${limit}, 1, error('moved')) as n from bars where session = '${DAYS[0]}'`),
    below: query("select n + 1 as n from top"),
  });
  await lake.run();
  lake.deliver(DAYS[0], 1);
  for (const news of [[0], []]) {
    const { top, below } = await lake.run();
    expect(top).toMatchObject({ attention: true, vetoed: true, new: { problems: news } });
    expect(top.problems).toMatchObject([
      { rule: "query-failed", severity: "error", message: expect.stringContaining("moved") },
    ]);
    expect(below.waiting).toEqual([{ dataset: "top", reason: "could not be built" }]);
  }
  expect(await lake.rows("top")).toEqual([{ n: 1 }]);

  lake.deliver(DAYS[0], 0);
  expect((await lake.run()).top).toMatchObject({ attention: false, problems: [] });
});

test("an integer of 64 bits is kept exactly", async () => {
  const integers = [1n - 2n ** 63n, -(2n ** 53n) - 1n, -(2n ** 31n), 2n ** 32n, 2n ** 53n + 1n, 2n ** 63n - 1n, null];
  const lake = barsProject({ q: query(`from (values ${integers.map((n) => `(${n})`)}) as t(n)`) });
  await lake.run({ datasets: ["q"] });
  const stored = await sql("select n from read_parquet(?)", [`${lake.lake}/lago/q/*/*`]);
  expect(stored.map(({ n }) => n)).toEqual(integers);
});

test.each([
  ["select 9223372036854775808::ubigint as n", "n holds an integer of 2^63 or more"],
  ["select (-9223372036854775808)::bigint as n", "n holds an integer of 2^63 or more"],
  ["select 'infinity'::date as d", "d holds infinity"],
])("%s is refused, not rounded", async (text, message) => {
  const lake = barsProject({ q: query(text) });
  expect((await lake.run({ datasets: ["q"] })).q.problems[0].message).toContain(message);
  expect(lake.files("lago/q")).toEqual([]);
});

test("a runaway query is stopped at the limit of rows", async () => {
  const { rows } = LIMITS.whole;
  LIMITS.whole.rows = 1000;
  onTestFinished(() => {
    LIMITS.whole.rows = rows;
  });
  const lake = barsProject({ endless: query("from range(1000000000000)"), full: query("from range(1000)") });
  const { endless, full } = await lake.run({ datasets: ["endless", "full"] });
  expect(endless.problems).toMatchObject([{ rule: "too-many-rows", severity: "error" }]);
  expect(full).toMatchObject({ rows: 1000, problems: [] });
});

test("a query over a dataset with no rows still has its result", async () => {
  const lake = barsProject({ size: query("select count(*) as n from bars"), none: query("from bars") });
  for (const day of DAYS) lake.remove(`NOVA_${day}.csv`);
  await lake.run();
  expect(await sql("from read_parquet(?, hive_partitioning = false)", [`${lake.lake}/lago/size/*/*`])).toEqual([
    { n: 0n },
  ]);
  expect(lake.files("lago/none")).toEqual([]);
});
