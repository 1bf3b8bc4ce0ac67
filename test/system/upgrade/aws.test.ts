/** The entries and objects that barlake 0.1.0 wrote in a folder, in a table and a bucket, under this release's functions. */

import fs from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { startEmulator } from "../../support/emulator/emulator.ts";
import { temporaryFolder } from "../../support/project.ts";
import { digest } from "./archive.ts";
import { DAYS, HISTORY, history, ticks } from "./market.ts";
import { ends, expectAnswers, oldProject } from "./support.ts";

/** Both hosts keep the same entries and keys. Only the way in which each knows a vendor's file differs. */
async function move(lake, stack) {
  const { manifest, store, source } = stack.ports;
  let text = JSON.stringify(lake.entries());
  for (const [file] of lake.old.stamps) await stack.put(file, fs.readFileSync(join(lake.inbox, file)));
  const inbox = source("", { source: { type: "files" } });
  for (const { name, version } of await inbox.list({ prefixes: [""], depth: 1, wants: () => true })) {
    const last = lake.entries().findLast((entry) => entry.log.startsWith("deliveries/") && entry.name === name);
    text = text.replaceAll(last.body.version, version);
  }
  const entries = JSON.parse(text);
  for (let seq = 1; entries.some((entry) => entry.seq === seq); seq++)
    await manifest.append(entries.filter((entry) => entry.seq === seq));
  const objects = Object.entries(lake.bytes("")).filter(([key]) => !key.includes("manifest.db"));
  await store.put(objects.map(([key, bytes]) => ({ key, bytes })));
  await stack.receive();
}

test("a stack of format 1 reads as it is, is migrated by its next execution, and goes on as a folder does", async () => {
  vi.stubEnv("XDG_CACHE_HOME", temporaryFolder());
  const emulator = await startEmulator();
  onTestFinished(() => emulator.stop());
  const lake = oldProject("market");
  const stack = await emulator.deploy(lake.file);
  await move(lake, stack);
  const remote = (...args) => lake.cli(...args, "--stack", stack.name);
  const format = async () => (await stack.ports.manifest.list("format"))[0].body.version;

  await expectAnswers(
    remote,
    lake.old.answers.filter(({ about }) => about === "now"),
  );
  expect((await remote("manifest")).json()).toEqual(lake.old.manifest);
  expect(await format()).toBe(1);

  // A history grows, and the broken file of trades is mended.
  const grown = history("AAA", HISTORY, { "2025-02-03": 101.5 });
  for (const file of [
    ["eod/AAA.csv", grown],
    [`ticks/${DAYS[3]}.csv`, ticks(DAYS[3])],
  ]) {
    lake.write(...file);
    await stack.put(...file);
  }
  // Judged rows expire before they are written, so that write makes them again.
  stack.intercept = async (handler) => {
    const rows = handler === "write" ? await stack.ports.store.list("trabajo/.rows/") : [];
    await stack.ports.store.replace(rows.map(({ key, md5 }) => ({ key, bytes: null, expect: md5 })));
  };
  expect(await stack.execute()).toMatchObject({ status: "SUCCEEDED" });
  expect(await format()).toBe(2);
  await ends(0, lake.cli("run"));
  expect(await stack.bytes("lago")).toEqual(lake.bytes("lago"));
  await expectAnswers(remote, lake.old.answers);
  await ends(0, remote("check"));

  expect(Object.keys(await stack.bytes("crudo/eod/deltas"))).toHaveLength(1);
  expect((await ends(0, remote("raw", "eod", digest(grown)))).stdout).toBe(grown);
  expect(stack.denied()).toEqual([]);
});
