/** examples/multi-vendor, in a folder and on the emulator. */

import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import fs from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { stock, weekdays } from "../../examples/multi-vendor/market.mjs";
import { ROOT, spawnBarlake } from "../support/cli.ts";
import { startEmulator } from "../support/emulator/emulator.ts";
import { filesUnder, project } from "../support/project.ts";

const hashes = (files) =>
  Object.entries(files)
    .map(([path, bytes]) => `${path} ${createHash("sha256").update(bytes).digest("hex")}`)
    .sort();

function example() {
  const own = project();
  for (const name of ["barlake.yaml", "generate.mjs", "market.mjs"])
    fs.copyFileSync(join(ROOT, "examples/multi-vendor", name), join(own.dir, name));
  return { ...own, generate: (...args) => execFileSync(process.execPath, [join(own.dir, "generate.mjs"), ...args]) };
}

test("in a folder, the example does what its page says", async () => {
  const { dir, generate, bytes, lake } = example();
  const cli = async (...args) => {
    const result = await spawnBarlake(args, { cwd: dir });
    expect(result.status, result.stdout + result.stderr).toBe(0);
    return result;
  };
  const problems = async () =>
    Object.values((await cli("run", "--json")).json().datasets).flatMap((dataset) =>
      dataset.problems.map(({ symbol, rule }) => `${symbol} ${rule}`),
    );
  const page = fs.readFileSync(join(ROOT, "examples/multi-vendor/README.md"), "utf8");
  const [passedOver, crux] = [...page.matchAll(/^barlake query "(.*)"$/gm)].map(([, sql]) => sql);
  const ask = async (...args) => (await cli("query", ...args, "--format", "json")).json();

  generate();
  expect(await problems()).toEqual(["CRUX steady-ratio", "CRUX jump-without-split"]);
  expect(await ask(passedOver)).toMatchObject([
    { symbol: "ACME", vendor: "beta", reason: "all agree; fallback from alpha", dissent: null },
    { symbol: "BOLT", vendor: "beta", reason: "largest group", dissent: expect.stringMatching(/^alpha=/) },
  ]);
  const truth = stock("ACME", weekdays("2025-01-02", "2025-06-30"), { "2025-03-10": 4 });
  expect(await ask("select close from golden where symbol = 'ACME' order by ts")).toEqual(
    truth.map(({ close }) => ({ close })),
  );
  await cli("report");
  const [before, then] = [await ask(crux), new Date().toISOString()];

  generate("--late");
  expect(await problems()).toEqual([]);
  expect((await ask(crux)).map(({ close }) => close)).toEqual(before.map(({ close }) => close / 2));
  expect(await ask(crux, "--as-of", then)).toEqual(before);

  await cli("check");
  const all = [bytes("lago"), bytes("historial")];
  for (const prefix of ["lago", "historial"]) fs.rmSync(join(lake, prefix), { recursive: true });
  await cli("rebuild");
  expect([bytes("lago"), bytes("historial")]).toEqual(all);
});

test("on the emulator, the late split flows to the end of the graph and gives a folder's bytes", async () => {
  const emulator = await startEmulator();
  onTestFinished(() => emulator.stop());
  const folder = example();
  const stack = await emulator.deploy(folder.file);
  const upload = (file) => stack.put(file, fs.readFileSync(join(folder.inbox, file)));

  folder.generate();
  for (const file of filesUnder(folder.inbox)) await upload(file);
  await stack.receive();
  expect(await stack.execute()).toMatchObject({ status: "SUCCEEDED" });
  await folder.run();
  expect(hashes(await stack.bytes("lago"))).toEqual(hashes(folder.bytes("lago")));

  folder.generate("--late");
  await upload("actions/late.csv");
  const told = stack.updates().length;
  expect(await stack.deliver(await stack.receive())).toMatchObject({ status: "SUCCEEDED" });
  await folder.run();
  expect(hashes(await stack.bytes("lago"))).toEqual(hashes(folder.bytes("lago")));
  expect(stack.updates().slice(told)).toContainEqual(expect.objectContaining({ dataset: "adjusted" }));
  expect(stack.denied()).toEqual([]);
});
