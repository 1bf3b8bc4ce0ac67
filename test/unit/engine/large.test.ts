/** A partition of several row groups, which every command must take a piece at a time. */

import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROW_GROUP } from "../../../shared/table/table.ts";
import { hoursOf } from "../../support/bars.ts";
import { cliOf } from "../../support/cli.ts";
import { shrink } from "../../support/limits.ts";
import { project, sql } from "../../support/project.ts";

const DAY = "2025-06-16";
const SYMBOLS = ["A", "B", "C", "D"];
/** So the rows of B and of D each lie in two row groups. */
const EACH = Math.ceil(0.6 * ROW_GROUP);

/** Trade `i` of a symbol is `i` seconds and `i` nanoseconds after the open, and has the size `i + 1`. */
function file(symbols, lastPrice = 10) {
  const lines = ["symbol,ts,price,size"];
  for (let i = 0; i < EACH; i++) {
    const time = `${hoursOf(DAY).open / 1000 + i}${String(i).padStart(9, "0")}`;
    for (const symbol of symbols) lines.push(`${symbol},${time},${i === EACH - 1 ? lastPrice : 10},${i + 1}`);
  }
  return `${lines.join("\n")}\n`;
}

test("it is corrected from its own file, resampled, explained, checked and rebuilt", async () => {
  shrink({ held: { bytes: 2 ** 16, runRows: 2 ** 14, blockRows: 2 ** 13 } });
  const source = { type: "files", path: ["others.csv", "b.csv"] };
  const lake = project({
    datasets: {
      ticks: { kind: "trades", calendar: "XNYS", start: DAY, end: DAY, source },
      bars: { kind: "resample", from: "ticks", interval: "1d" },
    },
  });
  const cli = cliOf(lake);
  lake.write("others.csv", file(["A", "C", "D"]));
  for (const lastPrice of [10, 11]) {
    lake.write("b.csv", file(["B"], lastPrice));
    expect((await cli("run")).status).toBe(0);
  }

  const open = BigInt(hoursOf(DAY).open) * 10n ** 6n;
  const isRight = `ts_ns = ${open} + seq * 1000000001 and size = seq + 1 and file_row_number = ${EACH} * (ascii(symbol) - 65) + seq`;
  const stored = `select count(*)::int as n from read_parquet(?, file_row_number = true) where ${isRight}`;
  expect(await sql(stored, [`${lake.lake}/lago/ticks/*/*`])).toEqual([{ n: SYMBOLS.length * EACH }]);
  const volume = (EACH * (EACH + 1)) / 2;
  expect(await lake.rows("bars")).toMatchObject(
    SYMBOLS.map((symbol) => ({ symbol, close: symbol === "B" ? 11 : 10, volume, trade_count: EACH })),
  );
  const { revisions } = (await cli("explain", "ticks", DAY, "--symbol", "B", "--json")).json();
  expect(revisions[1].values).toMatchObject([{ column: "price", old: 10, new: 11 }]);
  expect((await cli("check")).status).toBe(0);

  const before = lake.bytes("historial/ticks");
  fs.rmSync(join(lake.lake, "historial/ticks"), { recursive: true });
  expect((await cli("rebuild", "ticks")).status).toBe(0);
  const after = lake.bytes("historial/ticks");
  expect(Object.entries(before).map(([path, bytes]) => after[path].equals(bytes))).toEqual([true, true]);
});
