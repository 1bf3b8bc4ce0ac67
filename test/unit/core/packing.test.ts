import fc from "fast-check";
import { expect, test } from "vitest";
import { asWords, canonicalJson, fingerprint } from "../../../shared/base/hash.ts";
import { byteOrder } from "../../../shared/base/text.ts";
import { packProvenance, unpackProvenance } from "../../../shared/dataset/packed-provenance.ts";
import { packSteps, unpackSteps } from "../../../shared/store/packed.ts";

const check = (...args) => fc.assert(fc.property(...args), { seed: 1, numRuns: 300 });
const hashOf = (...columns) =>
  fingerprint(
    columns.map((values) => asWords(Float64Array.from(values))),
    0,
    columns[0].length,
  );
const numbers = fc.array(fc.double({ noNaN: true }), { minLength: 1 });

test("a fingerprint is a safe integer that depends on its own rows alone", () => {
  check(numbers, numbers, numbers, (before, rows, after) => {
    const words = asWords(Float64Array.from([...before, ...rows, ...after]));
    expect(fingerprint([words], before.length, before.length + rows.length)).toBe(hashOf(rows));
    expect(Number.isSafeInteger(hashOf(rows))).toBe(true);
  });
});

test("any flipped bit, and any swap of two values, changes it", () => {
  check(numbers, fc.nat(), fc.nat(), (rows, i, j) => {
    const flipped = Float64Array.from(rows);
    asWords(flipped)[i % (2 * rows.length)] ^= 1 << (j % 32);
    expect(fingerprint([asWords(flipped)], 0, rows.length)).not.toBe(hashOf(rows));
    const [a, b] = [i % rows.length, j % rows.length];
    if (rows[a] !== rows[b]) expect(hashOf(rows.with(a, rows[b]).with(b, rows[a]))).not.toBe(hashOf(rows));
  });
});

test("bars that differ by cents, ticks or a few shares do not collide", () => {
  const hashes = new Set();
  for (let n = 0; n < 2 ** 17; n++) {
    const [high, close, volume] = [101 + (n & 31) / 4, 100 + ((n >> 5) & 63) / 100, 1000 + (n >> 11)];
    hashes.add(hashOf([1.75e12], [100], [high], [99], [close], [volume]));
  }
  expect(hashes.size).toBe(2 ** 17);
});

test("whole numbers come back from their steps, and an even run takes one pair", () => {
  check(fc.array(fc.oneof(fc.integer(), fc.nat(2))), (values) => {
    expect([...unpackSteps(packSteps(values))]).toEqual(values);
  });
  expect(packSteps([3, 6, 9, 12])).toEqual([3, 4]);
});

test("provenance comes back from JSON whole", () => {
  const parts = ["a", "b", "c"].map((name) => ({
    name,
    seq: 1,
    sha256: null,
    read: 0,
    strays: 0,
    dropped: {},
    findings: [],
  }));
  const claim = fc.record({
    symbol: fc.oneof(fc.constantFrom("A", "B", "__proto__"), fc.string({ unit: "grapheme" })),
    session: fc.integer({ min: -30_000, max: 30_000 }),
    part: fc.constantFrom(...parts),
    rows: fc.nat(),
    status: fc.nat(2),
    hash: fc.maxSafeNat(),
    level: fc.float(),
    volume: fc.float(),
  });
  check(fc.array(fc.tuple(claim, fc.boolean())), (pairs) => {
    const provenance = { parts, versions: pairs.map(([one]) => ({ ...one })) };
    provenance.loaded = provenance.versions.filter((_, i) => pairs[i][1]);
    expect(unpackProvenance(JSON.parse(JSON.stringify(packProvenance(provenance))))).toMatchObject(provenance);
  });
});

test("names sort as their UTF-8 bytes do", () => {
  const text = fc.string({ unit: fc.constantFrom("a", "B", "é", "\uFF21", "😀", "😁"), maxLength: 3 });
  check(text, text, (a, b) => {
    expect(Math.sign(byteOrder(a, b))).toBe(Buffer.compare(Buffer.from(a), Buffer.from(b)));
  });
});

test("settings hash the same whatever the order of their keys", () => {
  expect(canonicalJson({ b: [{ y: 1, x: 2 }], a: null })).toBe('{"a":null,"b":[{"x":2,"y":1}]}');
});
