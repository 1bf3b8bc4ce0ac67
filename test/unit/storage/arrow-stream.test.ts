import { tableFromIPC } from "apache-arrow";
import fc from "fast-check";
import { expect, test } from "vitest";
import { arrowStream } from "../../../shared/table/arrow-stream.ts";
import { NO_INTEGER } from "../../../shared/table/rows.ts";

const orNull = (value) => fc.option(value, { nil: null });
const row = fc.record({
  text: orNull(fc.string({ unit: "grapheme", maxLength: 4 })),
  date: orNull(fc.integer({ min: -30_000, max: 30_000 })),
  timestamp: orNull(fc.integer({ min: -(2 ** 42), max: 2 ** 42 })),
  integer: orNull(fc.bigInt({ min: 1n - 2n ** 63n, max: 2n ** 63n - 1n })),
  boolean: orNull(fc.integer({ min: 0, max: 1 })),
  double: orNull(fc.double({ noNaN: true })),
});

const TYPES = ["text", "date", "timestamp", "integer", "boolean", "double"];

// Long runs of one text are written in another way than short ones.
const runs = fc.array(fc.tuple(row, fc.constantFrom(1, 2, 3, 70)), { maxLength: 6 });
const stretch = fc.record({
  rows: runs.map((all) => all.flatMap(([cells, times]) => Array(times).fill(cells))),
  before: fc.array(row, { maxLength: 2 }),
  after: fc.array(row, { maxLength: 2 }),
});

function columnOf(type, cells) {
  if (type === "integer") return BigInt64Array.from(cells, (cell) => cell ?? NO_INTEGER);
  if (type !== "text") return Float64Array.from(cells, (cell) => cell ?? Number.NaN);
  const values = [...new Set(cells)].filter((cell) => cell !== null);
  return { values, codes: Int32Array.from(cells, (cell) => values.indexOf(cell)) };
}

function stretchOf({ rows, before, after }) {
  const cellsOf = (type) => [...before, ...rows, ...after].map((cells) => cells[type]);
  const values = Object.fromEntries(TYPES.map((type) => [type, columnOf(type, cellsOf(type))]));
  return { values, start: before.length, rows: rows.length };
}

test("Arrow's own reader finds every type, value and null in a stream", () => {
  const columns = TYPES.map((type) => ({ name: type, type }));
  const dirty = (bytes) => new Uint8Array(bytes).fill(0xa5);
  const plain = { date: (value) => value / 86_400_000, boolean: Number };
  const property = fc.property(fc.array(stretch, { maxLength: 4 }), (stretches) => {
    const rows = stretches.flatMap((own) => own.rows);
    const table = tableFromIPC(arrowStream(columns, stretches.map(stretchOf), dirty));
    for (const type of TYPES) {
      const found = [...table.getChild(type)].map((value) =>
        value !== null && plain[type] ? plain[type](value) : value,
      );
      expect(found).toEqual(rows.map((cells) => cells[type]));
    }
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});
