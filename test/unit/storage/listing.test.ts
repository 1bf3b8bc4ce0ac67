import fc from "fast-check";
import { expect, test } from "vitest";
import { scan } from "../../../shared/sources/s3/listing.ts";

/** What a scan of sorted keys visits, and in how many requests. */
async function scanned(keys, prefixes, pageSize) {
  let requests = 0;
  async function page(left) {
    requests++;
    const rest = { lastKey: left[pageSize - 1], next: () => page(left.slice(pageSize)) };
    return {
      versions: left.slice(0, pageSize).map((key) => ({ key })),
      rest: left.length > pageSize ? rest : undefined,
    };
  }
  const seen = new Set();
  const list = ({ prefix }) => page(keys.filter((key) => key.startsWith(prefix)));
  await scan(list, { prefixes, depth: 9 }, ({ key }) => seen.add(key));
  return { seen, requests };
}

test("every key under a prefix is visited, whatever the pages", async () => {
  const key = fc.string({ unit: fc.constantFrom("a", "b", "/", "😀", "😁", "\uffee"), maxLength: 4 });
  const property = fc.asyncProperty(
    fc.uniqueArray(key, { maxLength: 60, size: "max" }),
    fc.array(key, { maxLength: 8 }),
    fc.integer({ min: 1, max: 5 }),
    async (keys, prefixes, pageSize) => {
      keys.sort((a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b)));
      const { seen } = await scanned(keys, prefixes, pageSize);
      expect(keys.filter((own) => prefixes.some((prefix) => own.startsWith(prefix)) && !seen.has(own))).toEqual([]);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 500 });
});

test("neither many names nor a vast folder costs many requests", async () => {
  const keys = Array.from({ length: 100_000 }, (_, i) => `f/${String(i).padStart(5, "0")}`);
  expect((await scanned(keys, keys.slice(50_000, 52_000), 1000)).requests).toBeLessThanOrEqual(3);
  expect((await scanned(keys, [keys[20_000], keys[90_000]], 1000)).requests).toBe(3);
});
