import { tableFromIPC } from "apache-arrow";
import fc from "fast-check";
import { expect, test } from "vitest";
import { arrowStream } from "../../../shared/table/arrow-stream.ts";

const orNull = (value) => fc.option(value, { nil: null });
const row = fc.record({
  text: orNull(fc.string({ unit: "grapheme", maxLength: 4 })),
  date: orNull(fc.integer({ min: -30_000, max: 30_000 })),
  timestamp: orNull(fc.integer({ min: -(2 ** 42), max: 2 ** 42 })),
  integer: orNull(fc.maxSafeInteger()),
  boolean: orNull(fc.integer({ min: 0, max: 1 })),
  double: orNull(fc.double({ noNaN: true })),
});

test("Arrow's own reader finds every type, value and null in a stream", () => {
  const property = fc.property(fc.array(fc.tuple(row, fc.integer({ min: 1, max: 3 }))), (runs) => {
    const rows = runs.flatMap(([cells, times]) => Array(times).fill(cells));
    const numbers = ["date", "timestamp", "integer", "boolean", "double"];
    const columns = [
      { name: "text", type: "text", runs: runs.map(([{ text }, times]) => ({ value: text, rows: times })) },
      ...numbers.map((type) => ({
        name: type,
        type,
        values: Float64Array.from(rows, (cells) => cells[type] ?? Number.NaN),
      })),
    ];
    const table = tableFromIPC(arrowStream(columns, rows.length));
    expect([...table.getChild("text")]).toEqual(rows.map(({ text }) => text));
    for (const type of numbers) {
      const found = [...table.getChild(type)].map((value) =>
        value === null ? null : Number(value) / (type === "date" ? 86_400_000 : 1),
      );
      expect(found).toEqual(rows.map((cells) => cells[type]));
    }
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});
