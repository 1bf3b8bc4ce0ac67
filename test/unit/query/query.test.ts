import fs from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { query } from "../../../shared/index.ts";
import { createView, literal, openDuckDb } from "../../../shared/table/duckdb.ts";
import { csv, daily, edited, LAYOUT } from "../../support/bars.ts";
import { cliOf } from "../../support/cli.ts";
import { dailyDataset, project, temporaryFolder } from "../../support/project.ts";

const BARS = daily("ACME", ["2025-06-16", "2025-06-17"]);
const dataset = (path) => dailyDataset({ end: "2025-06-17", path });

async function loaded() {
  const own = project({ datasets: { daily: dataset("{symbol}.csv"), "no-rows": dataset("none/{symbol}.csv") } });
  own.write("ACME.csv", csv(BARS, LAYOUT.daily));
  own.setClock("2025-07-01T10:00Z");
  await own.run();
  return [own, cliOf(own)];
}

test("json gives the rows with plain dates, times and counts", async () => {
  const [own, cli] = await loaded();
  expect((await cli("query", "from daily order by ts", "--format", "json")).json()).toEqual(BARS);
  expect((await cli("query", "select count(*) as n from DAILY;", "--json")).json()).toEqual([{ n: 2 }]);
  expect(await own.withLake((lake) => query(lake, "from daily order by ts"))).toEqual(BARS);
});

test("no value loses a digit", async () => {
  const [, cli] = await loaded();
  const cases = [
    ["9007199254740991::bigint", 9007199254740991],
    ["-9007199254740993::hugeint", "-9007199254740993"],
    ["1.10", 1.1],
    ["0.12345678901234567890", "0.12345678901234567890"],
    ["'nan'::double", "NaN"],
    ["timestamptz '2025-06-16 09:30:00.25-04'", "2025-06-16T13:30:00.250Z"],
    ["timestamp '1969-12-31 23:59:59.000001'", "1969-12-31T23:59:59.000001Z"],
    ["'infinity'::timestamp", "infinity"],
    ["{ n: [1::bigint], d: date '2025-06-16' }", { n: [1], d: "2025-06-16" }],
    ["null", null],
  ];
  const [row] = (await cli("query", `select ${cases.map(([sql]) => `${sql} as v`).join()}`, "--json")).json();
  expect(Object.values(row)).toEqual(cases.map(([, value]) => value));
});

test("csv disarms formulas and keeps negative numbers", async () => {
  const [, cli] = await loaded();
  const sql = `select '=1+1' as "@a", -1.5::double as b, -9007199254740993 as c, 'x,"y"' as d, null as e`;
  expect((await cli("query", sql, "--format", "csv")).stdout).toBe(
    `'@a,b,c,d,e\n'=1+1,-1.5,-9007199254740993,"x,""y""",\n`,
  );
});

test("a table is aligned, and carries no escapes", async () => {
  const [, cli] = await loaded();
  const { stdout } = await cli("query", "from (values ('日本', 1), (chr(27), 1000)) t(name, n)");
  expect(stdout).toBe("name       n\n日本       1\n\\u001b  1000\n");
});

test("a dataset with no rows has its columns", async () => {
  const [, cli] = await loaded();
  expect((await cli("query", 'from "no-rows"', "--format", "csv")).stdout).toBe(
    "symbol,ts,open,high,low,close,volume,session\n",
  );
  expect((await cli("query", "from no_rows join daily using (ts)", "--json")).json()).toEqual([]);
  expect((await cli("query", "show tables")).stdout).toContain("daily");
});

test("results longer than a chunk are whole in every format", async () => {
  const [, cli] = await loaded();
  const ask = (format) => cli("query", "select range as n from range(5000)", "--format", format);
  expect((await ask("json")).json()).toEqual(Array.from({ length: 5000 }, (_, n) => ({ n })));
  for (const format of ["csv", "table"]) expect((await ask(format)).stdout.match(/\d+/g)).toHaveLength(5000);
});

test("a value that goes 5000, 5001, 5000 reads back so at the three moments", async () => {
  const [own, cli] = await loaded();
  for (const [hour, volume] of [
    [11, 5000],
    [12, 5001],
    [13, 5000],
  ]) {
    own.write("ACME.csv", csv(edited(BARS, 0, { volume }), LAYOUT.daily));
    own.setClock(`2025-07-01T${hour}:00Z`);
    await own.run();
  }
  const at = async (time) =>
    (await cli("query", "select min(volume) as v from daily", "--as-of", time, "--json")).json()[0].v;
  expect(await at("2025-07-01")).toBe(null);
  expect(await at("2025-07-01T11:59:59.999Z")).toBe(5000);
  expect(await at("2025-07-01T08:00-04:00")).toBe(5001);
  expect(await at("2025-07-01 13:00")).toBe(5000);
  expect((await cli("query", "select 1", "--as-of", "2025-02-30")).status).toBe(2);
});

test.each([
  ["selec 1", "syntax error"],
  ["from dialy", "The tables are: daily, no-rows"],
  ["select nope from daily", "nope"],
  ["select symbol::int from daily", "Conversion Error"],
  ["select case when range = 3000000 then error('late') end from range(4000000)", "late"],
  [" ", "empty"],
  ["-- nothing\n;", "empty"],
])("a mistake in the SQL exits 2: %s", async (sql, message) => {
  const [, cli] = await loaded();
  const { status, stderr } = await cli("query", sql, "--format", "csv");
  expect([status, stderr]).toEqual([2, expect.stringContaining(message)]);
});

test("it cannot alter the lake", async () => {
  const [own, cli] = await loaded();
  const before = [own.bytes("lago"), own.bytes("historial")];
  const target = literal(join(own.lake, "lago/daily/month=2025-06/data.parquet"));
  const statements = [
    "delete from daily",
    `copy (select 1) to ${target}`,
    `select 1; copy (select 1) to ${target}`,
    `with done as (/**/COPY (select 1) to ${target}) select 1`,
    `create table t as with done as (copy daily to ${target}) from done`,
    `from json_execute_serialized_sql(json_serialize_sql(${literal(`with c as (copy (select 1) to ${target}) from c`)}))`,
    `explain analyze copy (select 1) to ${target}`,
    `copy (pivot daily on symbol using count(*)) to ${target}`,
    `attach ${literal(join(own.lake, "lago/daily/new.db"))}`,
    `export database ${literal(join(own.lake, "lago/daily/export"))}`,
  ];
  for (const sql of statements) expect((await cli("query", sql)).status, sql).toBe(2);
  expect([own.bytes("lago"), own.bytes("historial")]).toEqual(before);
});

test("pivots, macros and plans are allowed", async () => {
  const [, cli] = await loaded();
  const pivot = "pivot (select symbol, session from daily) on symbol using count(*) order by 1";
  expect((await cli("query", pivot, "--json")).json()).toEqual(BARS.map(({ session }) => ({ session, ACME: 1 })));
  expect((await cli("query", "create macro two() as 2; select two() as n", "--json")).json()).toEqual([{ n: 2 }]);
  expect((await cli("query", "select 'copy' as copy", "--json")).json()).toEqual([{ copy: "copy" }]);
  expect((await cli("query", "explain analyze from daily")).status).toBe(0);
});

test("it opens only the datasets that it names, and says when their files are gone", async () => {
  const [own, cli] = await loaded();
  fs.rmSync(join(own.lake, "historial"), { recursive: true });
  expect((await cli("query", "from no_rows")).status).toBe(0);
  expect(await cli("query", "from daily")).toMatchObject({
    status: 3,
    stderr: expect.stringContaining("barlake rebuild"),
  });
});

test("a view reads exactly its files, whatever their paths hold", async () => {
  const dir = temporaryFolder();
  const { connection, close } = await openDuckDb();
  onTestFinished(close);
  const names = ["it's [a]*?", "it's abc", "day=1"];
  for (const name of names) {
    fs.mkdirSync(join(dir, name));
    await connection.run(`copy (select ${literal(name)} as name) to ${literal(join(dir, name, "f.parquet"))}`);
  }
  for (const name of names) {
    await createView(connection, "v", [join(dir, name, "f.parquet")], []);
    expect((await connection.runAndReadAll("from v")).getRowObjects()).toEqual([{ name }]);
  }
});
