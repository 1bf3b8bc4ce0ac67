/** Other programs read the lake with no help from barlake, with the code that docs/read/querying.md shows. */

import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { csv, daily, LAYOUT, sessions } from "../support/bars.ts";
import { barlake } from "../support/cli.ts";
import { codeBlocks } from "../support/docs.ts";
import { polars } from "../support/polars.ts";
import { dailyDataset, project, sql, temporaryFolder } from "../support/project.ts";
import { runPython } from "../support/tools.ts";

const BARS = 17 * 78 + 42;

/** The demo's folder, after a further correction: a superseded revision must not show. */
async function corrected() {
  const dir = temporaryFolder();
  const config = join(dir, "barlake.yaml");
  await barlake(["demo", dir]);
  await barlake(["snapshot", "paper"], { config });
  const file = join(dir, "vendor/NOVA_2025-06-16.csv");
  fs.writeFileSync(file, fs.readFileSync(file, "utf8").replace(/,\d+\n/, ",7\n"));
  expect((await barlake(["run", "--json"], { config })).json().datasets.nova_5min.loaded).toBe(1);
  const files = await barlake(["snapshot", "paper", "--files", "nova_5min"], { config });
  fs.writeFileSync(join(dir, "files.txt"), files.stdout);
  for (const command of codeBlocks("read/querying.md", "sh")
    .join("")
    .match(/^barlake query .*--out .*$/gm)) {
    const args = command.match(/"[^"]*"|\S+/g).map((word, i, all) => {
      return all[i - 1] === "--out" ? join(dir, word) : word.replaceAll('"', "");
    });
    expect(await barlake(args.slice(1), { config })).toMatchObject({ status: 0 });
  }
  return dir;
}

const SHOWN = codeBlocks("read/querying.md", "python").filter((code) => !code.includes("import polars"));

function pandas(cwd, code, result) {
  const script = `${code}\nimport json\nprint(json.dumps(${result}))`;
  return JSON.parse(runPython(script, { cwd }));
}

test("DuckDB reads each row once, with the right types", async () => {
  const lake = join(await corrected(), "lake");
  const rows = await sql(codeBlocks("read/querying.md", "sql")[0].replace("'lake", `'${lake}`));
  expect(rows.map(({ session, bars }) => [session.toISOString().slice(0, 10), Number(bars)])).toEqual(
    sessions("2025-06-16", "2025-07-11").map((date) => [date, date === "2025-07-03" ? 42 : 78]),
  );
  const columns = await sql("describe from read_parquet(?)", [join(lake, "lago/nova_5min/**")]);
  expect(Object.fromEntries(columns.map((column) => [column.column_name, column.column_type]))).toEqual({
    symbol: "VARCHAR",
    ts: "TIMESTAMP WITH TIME ZONE",
    ...Object.fromEntries(["open", "high", "low", "close", "volume"].map((name) => [name, "DOUBLE"])),
    session: "DATE",
    day: "DATE",
  });
});

test("pandas reads each row once, filters and joins on session, and reads a snapshot", async () => {
  const found = pandas(
    await corrected(),
    SHOWN.join("\n"),
    `dict(rows=len(bars), distinct=bars["ts"].nunique(), half_day=len(half_day), july=len(july), joined=len(joined),
      pinned=len(pinned), ts=str(bars["ts"].dtype), volume=str(bars["volume"].dtype), first=bars["ts"].min().isoformat(),
      corrected=[int((frame["volume"] == 7).sum()) for frame in (bars, pinned, then)], closes=[len(closes), int(closes["bars"].sum())])`,
  );
  expect(found).toEqual({
    rows: BARS,
    distinct: BARS,
    half_day: 42,
    july: 7 * 78 + 42,
    joined: 78 + 42,
    pinned: BARS,
    ts: "datetime64[ms, UTC]",
    volume: "float64",
    first: "2025-06-16T13:30:00+00:00",
    corrected: [1, 0, 0],
    closes: [18, BARS],
  });
});

test("Polars reads each row once, filters on session, and reads typed results", async () => {
  const types = (frame) => `["ts", "session", "close"].map((name) => ${frame}.schema[name].variant)`;
  const found = polars(
    "read/querying.md",
    await corrected(),
    `{ rows: [bars.collectSync(), half_day, closes, then].map((frame) => frame.height),
      corrected: [bars.collectSync(), then].map((frame) => frame.filter(pl.col("volume").eq(7)).height),
      counted: closes.getColumn("bars").sum(), first: half_day.getColumn("ts").cast(pl.Float64).min(),
      types: [${["half_day", "closes", "then"].map(types)}] }`,
  );
  expect(found).toEqual({
    rows: [BARS, 42, 18, BARS],
    corrected: [1, 0],
    counted: BARS,
    first: Date.parse("2025-07-03T13:30:00Z"),
    types: Array(3).fill(["Datetime", "Date", "Float64"]),
  });
});

test("pandas reads daily bars across months", async () => {
  const own = project({ datasets: { daily: dailyDataset({ end: "2025-07-11" }) } });
  const bars = daily("0700", sessions("2025-06-16", "2025-07-11"));
  own.write("0700.csv", csv(bars, LAYOUT.daily));
  await own.run();
  const code = 'import pandas as pd\nbars = pd.read_parquet("lake/lago/daily")';
  expect(pandas(own.dir, code, "[[r.symbol, r.session.isoformat(), r.close] for r in bars.itertuples()]")).toEqual(
    bars.map(({ symbol, session, close }) => [symbol, session, close]),
  );
});

test.each([
  ["parquet", "read_parquet"],
  ["arrow", "read_feather"],
])("pandas finds every value of a result in %s, and the columns of an empty one", async (format, pd) => {
  const own = project();
  const query = `from (values (1750080600123456789, timestamptz '2025-06-16 09:30:00.5-04', date '2025-06-16', 0.1::double, 'é', true),
    (null, null, null, null, null, null)) t(ts_ns, ts, session, close, symbol, flag)`;
  for (const [name, text] of Object.entries({ full: query, empty: `${query} where false` }))
    await barlake(["query", text, "--format", format, "--out", join(own.dir, name)], { config: own.file });
  const values = ["1750080600123456789", "2025-06-16 13:30:00.500000+00:00", "2025-06-16", "0.1", "é", "True"];
  const expected = [values, Array(6).fill(true), [0, 6]];
  const inPandas = `import pandas as pd\nfull, empty = [pd.${pd}(name, dtype_backend="pyarrow") for name in ("full", "empty")]`;
  const result = "[[str(full[c][0]) for c in full], [full[c][1] is pd.NA for c in full], empty.shape]";
  expect(pandas(own.dir, inPandas, result)).toEqual(expected);
});

test("pandas reads a series that has no symbols", async () => {
  const own = project({ datasets: { macro: { kind: "series", lag: "1d", source: { type: "files", path: "*.csv" } } } });
  own.write("DGS10.csv", "DATE,DGS10\n2024-01-30,4.06\n2024-01-31,3.99\n");
  await own.run();
  const code = 'import pandas as pd\nrows = pd.read_parquet("lake/lago/macro")';
  expect(pandas(own.dir, code, '[int(rows["symbol"].isna().sum()), list(rows["value"])]')).toEqual([2, [4.06, 3.99]]);
});
