/** Files that have decayed never give a wrong value. */

import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { actions, history, market } from "./support.ts";

async function corrected() {
  const lake = market();
  lake.write("events.csv", actions());
  lake.write("bars/A.csv", history([10, 10, 10, 10, 10]));
  await lake.run();
  await lake.cli("snapshot", "first");
  const [first] = lake.files("historial/bars");
  lake.write("bars/A.csv", history([11, 11, 11, 11, 11]));
  await lake.run();
  const current = lake.files("historial/bars").find((path) => path !== first);
  return { ...lake, first: `historial/bars/${first}`, current: `historial/bars/${current}` };
}

function flipOneBit(lake, key) {
  const bytes = fs.readFileSync(join(lake.lake, key));
  bytes[bytes.length >> 3] ^= 1;
  fs.writeFileSync(join(lake.lake, key), bytes);
}

async function expectLost(lake, key) {
  const { status, json } = await lake.cli("check", "--json");
  const failed = Object.values(json().datasets).flatMap(({ checks }) => checks.filter(({ passed }) => !passed));
  expect([status, failed]).toMatchObject([1, [{ name: "hashes", examples: [{ file: key }] }]]);
}

test.each([
  ["current", [], 11],
  ["first", ["--snapshot", "first"], 10],
])("a flipped bit in the %s revision stops a query and fails check, until rebuild", async (which, options, close) => {
  const lake = await corrected();
  const query = () => lake.cli("query", "select max(close) as close from bars", "--json", ...options);
  flipOneBit(lake, lake[which]);
  expect(await query()).toMatchObject({ status: 3, stdout: "", stderr: expect.stringContaining(lake[which]) });
  await expectLost(lake, lake[which]);
  expect((await lake.cli("rebuild")).status).toBe(0);
  expect((await query()).json()).toEqual([{ close }]);
  expect((await lake.cli("check")).status).toBe(0);
});

test("no other way of reading hands out a damaged revision", async () => {
  const lake = await corrected();
  for (const key of [lake.first, lake.current]) flipOneBit(lake, key);
  expect((await lake.cli("export", "bars", "--out", join(lake.dir, "out.csv"))).status).toBe(3);
  expect((await lake.cli("snapshot", "first", "--files", "bars")).status).toBe(3);
});

test("check covers the revisions of a hidden helper", async () => {
  const lake = await corrected();
  const key = `historial/${lake.files("historial").find((path) => path.startsWith("adjusted."))}`;
  flipOneBit(lake, key);
  await expectLost(lake, key);
});

test("a file of lago/ that decays with its times unchanged fails check, and rebuild replaces it", async () => {
  const lake = await corrected();
  const key = "lago/bars/month=2025-06/data.parquet";
  const sound = fs.readFileSync(join(lake.lake, key));
  const { checks, published } = await lake.withLake(async (opened) => {
    // No program can hide a write from the change time, so the store is made to read as a decayed disk would.
    const { open, replace } = opened.ports.store;
    let decayed = true;
    opened.ports.store.open = async (own) => (own === key && decayed ? Buffer.concat([sound, sound]) : open(own));
    opened.ports.store.replace = (changes) => {
      decayed &&= !changes.some((change) => change.key === key && sound.equals(change.bytes));
      return replace(changes);
    };
    const { check } = await import("../../../shared/health/check/check.ts");
    const { rebuildLake } = await import("../../../shared/history/rebuild.ts");
    const dataset = { name: "bars", settings: opened.config.datasets.get("bars") };
    const found = await check(opened.ports, dataset, { from: -Infinity, to: Infinity });
    const { bars } = await rebuildLake(opened, ["bars"], {});
    expect(decayed).toBe(false);
    return { ...found, ...bars };
  });
  expect([checks.find(({ name }) => name === "hashes").passed, published]).toEqual([false, 1]);
});

test.each([
  ["damaged", flipOneBit],
  ["removed", (lake, key) => fs.rmSync(join(lake.lake, key))],
])("a %s delivery fails check, and rebuild restores it from the inbox", async (_, spoil) => {
  const lake = market();
  lake.write("events.csv", actions());
  lake.write("bars/A.csv", history([10, 10, 10, 10, 10]));
  await lake.run();
  const sound = lake.bytes("crudo");
  // One gave rows and one gave none, so a rebuild needs only one of them.
  for (const path of Object.keys(sound)) {
    spoil(lake, `crudo/${path}`);
    await expectLost(lake, `crudo/${path}`);
    const { status, json } = await lake.cli("rebuild", "--json");
    expect([status, json().datasets[path.split("/")[0]].raw]).toEqual([0, 1]);
    expect(lake.bytes("crudo")).toEqual(sound);
  }
  expect((await lake.cli("check")).status).toBe(0);
});

test("other bytes under the same name restore nothing", async () => {
  const lake = await corrected();
  const [first] = Object.entries(lake.bytes("crudo")).find(([, bytes]) => bytes.includes(",10,10,"));
  flipOneBit(lake, `crudo/${first}`);
  const { status, json } = await lake.cli("rebuild", "--json");
  expect([status, json().datasets.bars.raw, json().datasets.bars.faults[0].key]).toEqual([1, 0, `crudo/${first}`]);
});
