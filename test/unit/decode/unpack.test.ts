import { gzipSync } from "node:zlib";
import { zipSync } from "fflate";
import { expect, test } from "vitest";
import { LIMITS } from "../../../shared/base/limits.ts";
import { day, HEADER, read, refusal, rowsOf } from "./support.ts";

const ROW = "2025-06-16,1,2,3,4,5\n";
const CSV = Buffer.from(`${HEADER}\n${ROW}`);
const zip = (files, level = 6) => Buffer.from(zipSync(files, { level }));

test.each([
  ["gzip", gzipSync(CSV)],
  ["gzip in two members", Buffer.concat([gzipSync(CSV.subarray(0, 9)), gzipSync(CSV.subarray(9))])],
  ["zip", zip({ "a/bars.csv": CSV, "__MACOSX/a/._bars.csv": CSV, ".DS_Store": CSV, "README.txt": CSV, b: {} })],
  ["zip in gzip", gzipSync(zip({ "bars.csv": CSV }, 0))],
])("reads %s", async (_, file) => {
  expect(rowsOf(await read(file))).toEqual([[day("2025-06-16"), 1, 2, 3, 4, 5]]);
});

function changed(bytes, at) {
  bytes[at] ^= 1;
  return bytes;
}

test.each([
  ["a cut gzip", gzipSync(CSV).subarray(0, -12), "truncated-file", "gzip"],
  ["a cut zip", zip({ "a.csv": CSV }).subarray(0, -30), "truncated-file", "zip"],
  ["a damaged gzip", changed(gzipSync(CSV, { level: 0 }), 60), "unreadable-file", "damaged"],
  ["a damaged zip", changed(zip({ "a.csv": CSV }, 0), 80), "unreadable-file", "checksum"],
  ["several files", zip({ "a.csv": CSV, "b.csv": CSV }), "unreadable-file", "a.csv, b.csv"],
  ["a workbook", zip({ "[Content_Types].xml": CSV, "xl/workbook.xml": CSV }), "unreadable-file", "workbook"],
  ["an empty zip", zip({}), "empty-file", "no data file"],
  ["an empty gzip", gzipSync(""), "empty-file", "empty"],
])("refuses %s", async (_, file, rule, words) => {
  expect(await refusal(read(file))).toMatchObject({ rule, message: expect.stringContaining(words) });
});

function zipDeclaring(size) {
  const bytes = zip({ "a.csv": CSV });
  bytes.writeUInt32LE(size, bytes.lastIndexOf("PK\x01\x02") + 24);
  return bytes;
}

const long = "x".repeat(LIMITS.lineBytes);
const many = (count) => Array.from({ length: count + 1 }, (_, index) => `c${index}`);

test.each([
  ["a gzip bomb", () => Buffer.concat(new Array(100).fill(gzipSync(Buffer.alloc(2 ** 20))))],
  ["a zip bomb", () => zipDeclaring(2 ** 31)],
  ["a zip of many entries", () => zip(Object.fromEntries(many(LIMITS.zipEntries).map((name) => [name, CSV])), 0)],
  ["layers of gzip", () => gzipSync(gzipSync(gzipSync(CSV)))],
  ["a long line", () => `${CSV}${ROW.trim()}${long}\n`],
  ["a long line of JSON", () => `{"a":1}\n{"a":"${long}"}\n`],
  ["a long record", () => `[{"a":"${long}"}]`],
  ["many columns", () => `${many(LIMITS.columns)}\n`],
  ["many keys", () => JSON.stringify([Object.fromEntries(many(LIMITS.columns).map((key) => [key, 1]))])],
  ["deep arrays", () => "[".repeat(100_000)],
  ["deep objects", () => `[${'{"a":'.repeat(100_000)}`],
])("%s is too large", async (_, make) => {
  expect((await refusal(read(make()))).rule).toBe("too-large");
});

test("a zip entry cannot expand past the size it declares", async () => {
  expect((await refusal(read(zipDeclaring(10)))).message).toContain("too many bytes");
});

test.each([
  ["bytes", 10],
  ["rows", 2],
])("the limit on the %s of a file that is read in one piece holds", async (limit, value) => {
  const stated = LIMITS.whole[limit];
  LIMITS.whole[limit] = value;
  const error = await refusal(read(`${CSV}${ROW}${ROW}`)).finally(() =>
    Object.assign(LIMITS.whole, { [limit]: stated }),
  );
  expect(error.rule).toBe("too-large");
});

test("a minified array may be longer than a line", async () => {
  const record = { date: "2025-06-16", o: 1, h: 2, l: 3, c: 4, v: 5 };
  const decoded = await read(JSON.stringify(new Array(30_000).fill(record)));
  expect([decoded.rows, decoded.numbers.volume.reduce((sum, volume) => sum + volume)]).toEqual([30_000, 150_000]);
});
