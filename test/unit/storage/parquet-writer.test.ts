import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { bytesOf, release } from "../../../shared/base/content.ts";
import { arrowStream } from "../../../shared/table/arrow-stream.ts";
import { encodeGroup } from "../../../shared/table/parquet-wasm.ts";
import { writeParquet } from "../../../shared/table/parquet-writer.ts";
import { joinStretches, NO_INTEGER } from "../../../shared/table/rows.ts";
import { columnsOf, ROW_GROUP } from "../../../shared/table/table.ts";

const TYPES = ["text", "date", "timestamp", "integer", "boolean", "double"];
const COLUMNS = [
  ...columnsOf({ ...Object.fromEntries(TYPES.map((type) => [type, type])), empty: "double", long: "text" }),
  { name: "repeating", type: "double", repeats: true },
];

/** Every type with nulls, a column of nothing else, and text that outgrows its dictionary and its page. */
function rowsOf(length) {
  const numbers = (of) => Float64Array.from({ length }, (_, i) => (i % 97 === 0 ? Number.NaN : of(i)));
  const texts = (values) => ({ values, codes: Int32Array.from({ length }, (_, i) => (i % (values.length + 1)) - 1) });
  return {
    text: texts(["A", "BRK.B", "é"]),
    date: numbers((i) => 20_000 + (i >> 16)),
    timestamp: numbers((i) => 1.7e12 + 7 * i),
    integer: BigInt64Array.from({ length }, (_, i) => (i % 89 === 0 ? NO_INTEGER : BigInt(i) ** 3n)),
    boolean: numbers((i) => i % 2),
    double: numbers((i) => (i % 1000) / 8),
    empty: numbers(() => Number.NaN),
    long: texts(Array.from({ length: 30_000 }, (_, i) => String(i).padStart(80, "x"))),
    repeating: numbers((i) => 100 * (i % 9)),
  };
}

async function written(ports, columns, values, rows) {
  async function* chunks() {
    for (let start = 0; start < rows; start += 50_000)
      yield joinStretches(columns, [{ values, start, rows: Math.min(50_000, rows - start) }]);
  }
  const content = await writeParquet(ports, columns, rows, chunks());
  return bytesOf(content).finally(() => release(content));
}

const atOnce = (columns, values, rows) => encodeGroup(columns, arrowStream(columns, [{ values, start: 0, rows }]));

// Thrift writes a list of 15 or more in another way.
test.each([ROW_GROUP + 1, 2 * ROW_GROUP, 15 * ROW_GROUP + 5])(
  "%i rows, group by group, have the bytes that the library gives for all at once",
  async (rows) => {
    const values = rowsOf(rows);
    expect(Buffer.compare(await written({}, COLUMNS, values, rows), atOnce(COLUMNS, values, rows))).toBe(0);
  },
);

test("groups keep their order when later ones are encoded first", async () => {
  const [columns, rows] = [columnsOf({ timestamp: "timestamp" }), 9 * ROW_GROUP];
  const values = rowsOf(rows);
  let delay = 90;
  const openEncoder = () => async (stream) => {
    delay -= 10;
    await sleep(delay);
    return { file: encodeGroup(columns, stream), spent: stream };
  };
  expect(Buffer.compare(await written({ openEncoder }, columns, values, rows), atOnce(columns, values, rows))).toBe(0);
});

test("a group that fails to be encoded fails the file", async () => {
  const [columns, rows] = [columnsOf({ timestamp: "timestamp" }), 3 * ROW_GROUP];
  let groups = 0;
  const openEncoder = () => async (stream) => {
    if (++groups > 1) throw new Error("out of memory");
    return { file: encodeGroup(columns, stream), spent: stream };
  };
  await expect(written({ openEncoder }, columns, rowsOf(rows), rows)).rejects.toThrow("out of memory");
});
