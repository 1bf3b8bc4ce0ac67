/** DBN's records are read straight into columns where they can be. The reader of their text is the judge of that. */

import { expect, test } from "vitest";
import { decode, scan } from "../../../shared/decode/decode.ts";
import { bookFields } from "../../../shared/kinds/book/fields.ts";
import { quoteFields } from "../../../shared/kinds/quotes/fields.ts";
import { dbn, dbnMapping, dbnRecord, zstd } from "../../support/formats.ts";
import { shrink, TINY } from "../../support/limits.ts";

const MIDNIGHT = BigInt(Date.parse("2025-06-17")) * 1_000_000n;
const EDGES = [
  0n,
  1n,
  -1n,
  2n ** 63n - 1n,
  -(2n ** 63n),
  2n ** 53n + 1n,
  10_250_000_000n,
  -250_000_000n,
  2n ** 32n - 1n,
];

function recordsOf(schema) {
  let state = 7;
  const roll = (below) => {
    state = (state * 48_271) % 2_147_483_647;
    return state % below;
  };
  return Array.from({ length: 700 }, (_, i) => {
    if (i % 150 === 149) return dbnMapping(3, `LIVE${i}`);
    // From half a day before midnight to half a day after, and ever closer together towards it.
    const received = MIDNIGHT + BigInt(i - 350) ** 3n * 999_999n - BigInt(roll(2));
    const bytes = dbnRecord(schema, { id: 1 + roll(3), ts: roll(20) ? received : null, received });
    for (const offset of schema === "mbo" ? [16, 24] : [48, 56, 64])
      bytes.writeBigInt64LE(EDGES[roll(EDGES.length)], offset);
    bytes[schema === "mbo" ? 38 : 30] = [65, 67, 0, 32, 7, 200][roll(6)];
    return bytes;
  });
}

function rowsOf({ rows, lines, faults, numbers, nanos, texts }) {
  return Array.from({ length: rows }, (_, row) => ({
    line: lines[row],
    fault: faults[row],
    ...Object.fromEntries(
      Object.entries(numbers).map(([name, own]) => [name, [own[row], Number.isNaN(own[row]) || nanos[name]?.[row]]]),
    ),
    ...Object.fromEntries(Object.entries(texts).map(([name, { values, codes }]) => [name, values[codes[row]]])),
  }));
}

test.each([
  ["mbp-1", quoteFields(1)],
  ["mbo", bookFields(1)],
])("%s gives the same rows and faults either way", async (schema, fields) => {
  const mappings = [
    ["OLD", 20250616, 20250617, 1],
    ["NEW", 20250617, 20250618, 1],
    ["ONCE", 20250616, 20250617, 2],
  ];
  const file = dbn(schema, recordsOf(schema), { mappings });
  const options = { fields, exchangeZone: "UTC" };
  const spelt = await decode(file, options);
  expect(new Set(spelt.faults).size).toBeGreaterThan(2);
  shrink(TINY);
  for (const bytes of [file, zstd(file, { frames: 7 })]) {
    const rows = [];
    const { layout } = await scan(bytes, options, () => (block) => rows.push(...rowsOf(block)));
    expect(rows).toEqual(rowsOf(spelt));
    expect(layout).toEqual(spelt.layout);
  }
});
