/** Other programs read the lake with no help from barlake, with the code that docs/read/querying.md shows. */

import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { csv, daily, LAYOUT, sessions } from "../support/bars.ts";
import { barlake } from "../support/cli.ts";
import { codeBlocks } from "../support/docs.ts";
import { dailyDataset, project, sql, temporaryFolder } from "../support/project.ts";
import { python } from "../support/tools.ts";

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
  return dir;
}

function pandas(cwd, code, result) {
  const script = `${code}\nimport json\nprint(json.dumps(${result}))`;
  return JSON.parse(execFileSync(python(), ["-c", script], { cwd, encoding: "utf8" }));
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
    codeBlocks("read/querying.md", "python").join("\n"),
    `dict(rows=len(bars), distinct=bars["ts"].nunique(), half_day=len(half_day), july=len(july), joined=len(joined),
      pinned=len(pinned), ts=str(bars["ts"].dtype), volume=str(bars["volume"].dtype), first=bars["ts"].min().isoformat(),
      corrected=[int((frame["volume"] == 7).sum()) for frame in (bars, pinned)])`,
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
    corrected: [1, 0],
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
