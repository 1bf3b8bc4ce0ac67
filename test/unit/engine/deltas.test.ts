/** A file that nearly repeats the one before is kept as what is new in it, and its bytes can still be had. */

import { createHash } from "node:crypto";
import fs from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { bytesOf } from "../../../shared/base/content.ts";
import { check } from "../../../shared/health/check/check.ts";
import { diff, patched } from "../../../shared/store/delta.ts";
import { openRaw } from "../../../shared/store/raw.ts";
import { csv, daily, edited, LAYOUT, random, weekdays } from "../../support/bars.ts";
import { cliOf } from "../../support/cli.ts";
import { dailyDataset, project } from "../../support/project.ts";
import { memoryLakeOf } from "../core/support.ts";
import { rowsOf } from "./support.ts";

const noise = (seed, length) => createHash("shake128", { outputLength: length }).update(String(seed)).digest();
const seekable = (bytes) => ({
  size: bytes.length,
  read: async (into, at) => void bytes.copy(into, 0, at, at + into.length),
});
const spliced = (bytes, at, dropped, added) =>
  Buffer.concat([bytes.subarray(0, at), added, bytes.subarray(at + dropped)]);

test("a delta gives back every stretch of the new file", async () => {
  const length = fc.oneof(fc.nat(100), fc.nat(6000));
  const edit = fc.tuple(fc.nat(30_000), length, length);
  // Bytes of few values repeat, and so match in the wrong places.
  const file = fc.tuple(fc.nat(), fc.nat(30_000), fc.constantFrom(0, 1, 255));
  const reads = fc.array(fc.tuple(fc.nat(30_000), length), { maxLength: 4 });
  const property = fc.asyncProperty(file, fc.array(edit), reads, async ([seed, size, mask], edits, stretches) => {
    const make = (own, count) => noise(own, count).map((byte) => byte & mask);
    const base = make(seed, size);
    const next = edits.reduce((bytes, [at, dropped, added], i) => spliced(bytes, at, dropped, make(i, added)), base);
    const wrap = seed % 2 ? seekable : (bytes) => bytes;
    const made = patched(wrap(base), await diff(wrap(base), wrap(next), Infinity));
    for (const [at, count] of [[0, Infinity], ...stretches]) {
      expect((await bytesOf(made, at, count)).equals(next.subarray(at, at + count))).toBe(true);
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 200 });
});

test("a few edits in a large file cost their own bytes", async () => {
  const [base, next] = [noise("large", 6e6), random("edits")];
  let changed = base;
  for (let at = 5.9e6; at > 0; at -= 3e5) changed = spliced(changed, at, next.below(3000), noise(at, 1000));
  const delta = await diff(seekable(base), seekable(changed), 25_000);
  expect(delta.added.length).toBeLessThanOrEqual(20 * 1000);
  expect((await bytesOf(patched(seekable(base), delta))).equals(changed)).toBe(true);
  expect(patched(base.subarray(0, -1), delta)).toBeUndefined();
  expect(await diff(base, noise("other", 1e6), 25_000)).toBeUndefined();
});

// Rows before the dataset's start make the file large, and cost no partitions.
const BARS = daily("A", weekdays("2022-01-03", "2024-12-31"));
const YEAR = daily("A", weekdays("2025-07-07", "2025-08-29"));
const DATASET = dailyDataset({ start: YEAR[0].session, end: YEAR.at(-1).session });
const history = (rows) => csv([...BARS, ...rows], LAYOUT.daily);

const keysOf = ({ ports }) => [...ports.store.objects.keys()].filter((key) => key.startsWith("crudo/"));
const sizeOf = (lake) => keysOf(lake).reduce((total, key) => total + lake.ports.store.objects.get(key).length, 0);

async function sendAll(files) {
  const lake = memoryLakeOf(DATASET);
  for (const file of files) {
    lake.write("A.csv", file);
    await lake.load();
  }
  return lake;
}

async function deliveriesOf({ ports }) {
  const [entries] = await ports.manifest.history("deliveries/bars", [{ name: "A.csv", after: 0, upTo: 1000 }]);
  const contents = await Promise.all(entries.map(({ body }) => openRaw(ports.store, "bars", body)));
  return Promise.all(contents.map(async (content) => content && (await bytesOf(content)).toString()));
}

test.each([
  ["gains a row at its end", (rows) => history(rows)],
  ["gains a row at its top", (rows) => csv([...BARS, ...rows].reverse(), LAYOUT.daily)],
  ["loses its oldest row too", (rows) => csv([...BARS.slice(rows.length), ...rows], LAYOUT.daily)],
])("forty nights of a history that %s cost less than two copies", async (_, fileOf) => {
  const files = YEAR.map((_, night) => fileOf(YEAR.slice(0, night + 1)));
  const lake = await sendAll(files);
  expect(await deliveriesOf(lake)).toEqual(files);
  expect(sizeOf(lake)).toBeLessThan(2 * files[0].length);
  expect(rowsOf(lake).map(({ close }) => close)).toEqual(YEAR.map(({ close }) => close));
});

test("a chain goes on past a repeat, a return, an error page and another file", async () => {
  const [a, b, c] = [10, 11, 12].map((rows) => history(YEAR.slice(0, rows)));
  const other = csv(
    [...BARS, ...YEAR].map((bar) => ({ ...bar, volume: 7 })),
    LAYOUT.daily.toReversed(),
  );
  const files = [a, b, b, a, c, b, "<html>Bad gateway</html>", c, other, `${other}\n`, c];
  expect(await deliveriesOf(await sendAll(files))).toEqual(files);
});

const THREE = [YEAR.slice(0, -2), edited(YEAR, 3, { volume: 9999 }).slice(0, -1), YEAR].map(history);

async function failedChecks({ ports, config }) {
  const settings = config.datasets.get("bars");
  const { checks } = await check(ports, { name: "bars", settings }, { from: -Infinity, to: Infinity });
  return checks.filter(({ passed }) => !passed).map(({ name }) => name);
}

test("check finds damage anywhere in a delta or its base, and no damage gives other bytes", async () => {
  const lake = await sendAll(THREE);
  const { objects } = lake.ports.store;
  expect([keysOf(lake).length, await failedChecks(lake)]).toEqual([3, []]);
  for (const key of keysOf(lake).slice(0, 2)) {
    const sound = objects.get(key);
    const step = sound.length > 1000 ? 9973 : 7;
    const spoilt = [sound.subarray(0, -1), undefined];
    for (let at = 0; at < sound.length; at += step) spoilt.push(sound.with(at, sound[at] ^ 1));
    for (const bytes of spoilt) {
      if (bytes) objects.set(key, bytes);
      else objects.delete(key);
      const found = await deliveriesOf(lake);
      expect(found.map((text, i) => text ?? THREE[i])).toEqual(THREE);
      if (found.includes(undefined)) expect(await failedChecks(lake)).toEqual(["hashes"]);
      else expect(Buffer.from(sound).indexOf("\n")).toBeGreaterThan(sound.findIndex((byte, i) => byte !== bytes[i]));
    }
    objects.set(key, sound);
  }
});

test.each([
  ["lost", (objects, key) => objects.delete(key)],
  ["damaged", (objects, key) => objects.get(key).fill(0, 5000, 6000)],
])("a history whose base is %s can still be sent again", async (_, spoil) => {
  const lake = await sendAll(THREE.slice(0, 2));
  spoil(lake.ports.store.objects, keysOf(lake)[0]);
  lake.write("A.csv", THREE[2]);
  expect(await lake.load()).toMatchObject({ attention: false, rows: YEAR.length });
  expect(await deliveriesOf(lake)).toEqual([undefined, undefined, THREE[2]]);
  expect(await failedChecks(lake)).toEqual(["hashes"]);
});

test("a history that came while its base was damaged can be read once the base is restored", async () => {
  const lake = await sendAll(THREE.slice(0, 1));
  const { objects } = lake.ports.store;
  const [key] = keysOf(lake);
  const sound = objects.get(key);
  objects.set(key, Buffer.concat([sound.subarray(0, 5000), sound.subarray(5100)]));
  lake.write("A.csv", THREE[1]);
  await lake.load();
  objects.set(key, sound);
  expect(await deliveriesOf(lake)).toEqual(THREE.slice(0, 2));
});

test("every revision is made again from deltas, and a lost delta from the inbox", async () => {
  const lake = project({ datasets: { bars: DATASET } });
  const cli = cliOf(lake);
  let last = "";
  for (const file of THREE) {
    const before = lake.files("crudo");
    lake.write("A.csv", file);
    await lake.run();
    last = lake.files("crudo").find((path) => !before.includes(path));
  }
  const revisions = lake.bytes("historial");
  expect(lake.bytes("crudo")[last].length).toBeLessThan(1000);
  for (const path of ["historial", `crudo/${last}`]) fs.rmSync(join(lake.lake, path), { recursive: true });
  expect((await cli("check")).status).toBe(1);
  expect((await cli("rebuild")).status).toBe(0);
  expect(lake.bytes("historial")).toEqual(revisions);
  expect((await cli("check")).status).toBe(0);
});
