/** Quotes and books under the commands that every kind has. */

import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { currentTable } from "../../../infra/glue-tables.ts";
import { loadConfig } from "../../../shared/config/load.ts";
import { sourcedTable } from "../../../shared/kinds/kinds.ts";
import { cliOf } from "../../support/cli.ts";
import { sql } from "../../support/project.ts";
import { at, csv, DAY, lakeOf, runOf } from "./support.ts";

const ID = "9007199254740993";
const KINDS = {
  quotes: {
    column: "bid",
    file: (price) =>
      csv("time,bid,ask,venue", [
        [at(0), "", 11, "Q"],
        [at(1), price, 11, "P"],
      ]),
  },
  book: {
    column: "price",
    file: (price) =>
      csv("time,action,side,price,size,order_id,venue", [
        [at(0), "clear,,,,,Q"],
        [at(1), `add,bid,${price},5,${ID},P`],
      ]),
  },
};

describe.each(Object.entries(KINDS))("%s", (kind, { column, file }) => {
  const KEYS = { keep: { exchange: { from: "venue", type: "text" } }, corrections: "*_fixed.csv" };

  test("a correction wins, is explained, and can be rebuilt and retracted", async () => {
    const lake = lakeOf(kind, { "AAA_1.csv": file(10) }, KEYS);
    const cli = cliOf(lake);
    await runOf(lake);
    lake.write("AAA_fixed.csv", file(10.5));
    const run = await runOf(lake);
    expect([run.rules, await run.cells(`${column}, exchange`)]).toEqual([
      [],
      [
        [null, "Q"],
        [10.5, "P"],
      ],
    ]);
    expect((await cli("explain", "ticks", DAY)).stdout).toMatch(new RegExp(`${column}.*10\\b.*10\\.5`));

    const stored = lake.bytes("historial");
    for (const folder of ["historial", "trabajo"]) fs.rmSync(join(lake.lake, folder), { recursive: true, force: true });
    expect((await cli("rebuild", "ticks")).status).toBe(0);
    expect(lake.bytes("historial")).toEqual(stored);
    expect((await cli("check")).status).toBe(0);
    expect((await cli("iceberg", "ticks")).stdout).toContain("metadata.json");

    await cli("retract", "ticks", DAY, "--reason", "wrong");
    expect(await run.cells(column)).not.toContainEqual([10.5]);
  });

  test("an order's or a quote's fault is in the report, with its row", async () => {
    const lake = lakeOf(kind, { "AAA_1.csv": file(-3.25) });
    await runOf(lake);
    const out = join(lake.dir, "report.html");
    await cliOf(lake)("report", "--out", out);
    expect(fs.readFileSync(out, "utf8")).toMatch(/non-positive-price[\s\S]*-3\.25,/);
  });

  test("check finds an impossible value in a file that was put into the lake", async () => {
    const lake = lakeOf(kind, { "AAA_1.csv": file(10) });
    await runOf(lake);
    const path = join(lake.lake, "lago", lake.files("lago")[0]);
    await sql(
      `copy (select * replace (-${column} as ${column}) from read_parquet('${path}', hive_partitioning = false)) to '${path}.new' (format parquet)`,
    );
    fs.renameSync(`${path}.new`, path);
    expect((await cliOf(lake)("check")).stdout).toContain("1 row with impossible or missing values");
  });

  test("Athena's table has its integers as such, and the session as its partition", async () => {
    const settings = (await loadConfig(lakeOf(kind, {}).file)).datasets.get("ticks");
    const { storageDescriptor, partitionKeys } = currentTable("s3://lake/", "ticks", sourcedTable(settings), settings);
    const integers = storageDescriptor.columns.filter(({ type }) => type === "bigint").map(({ name }) => name);
    expect(integers).toEqual(["ts_ns", "seq", ...(kind === "book" ? ["order_id"] : [])]);
    expect(partitionKeys).toEqual([{ name: "session", type: "date" }]);
  });
});

test("an order id that changes in its last bit makes a revision, and is shown exactly", async () => {
  const lake = lakeOf("book", { "AAA_1.csv": KINDS.book.file(10).replace(ID, "9007199254740992") });
  await runOf(lake);
  lake.write("AAA_1.csv", KINDS.book.file(10));
  expect(await (await runOf(lake)).cells("order_id")).toEqual([[null], [BigInt(ID)]]);
  expect((await cliOf(lake)("explain", "ticks", DAY)).stdout).toContain(ID);
});

test("a history of levels, which has no trade to give it a price, is sent again with one session corrected", async () => {
  const history = (size) =>
    csv(
      "time,side,price,size",
      [0, 1, 2].map((day) => [at(day * 86_400), "bid", 10, day === 1 ? size : 1]),
    );
  const lake = lakeOf("book", { "AAA_1.csv": history(2) }, { end: "2025-06-18" });
  await runOf(lake);
  lake.write("AAA_1.csv", history(3));
  const run = await runOf(lake);
  expect([run.rules, await run.cells("size"), lake.files("historial").length]).toEqual([[], [[1], [3], [1]], 4]);
});
