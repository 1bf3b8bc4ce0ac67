import { beforeAll, describe, expect, test } from "vitest";
import { openFolder } from "../../../shared/hosts/folder/folder.ts";
import { memoryPorts } from "../../support/memory.ts";
import { temporaryFolder } from "../../support/project.ts";
import { loadProduct, MUTANTS, seeds, simulate } from "../../support/simulation/simulate.ts";

describe("overlapping runs, crashes, lost replies and a fickle vendor", () => {
  let product = null;
  beforeAll(async () => {
    product = await loadProduct();
  });

  test("leave what the model says, in memory", async () => {
    const traces = [];
    for (const seed of seeds(70)) traces.push(...(await simulate(product, memoryPorts, seed)));
    if (process.env.SEED) return;
    // The seeds are only worth something if they tell every kind of story.
    const faults = ["append .*: crash", "put .*: crash", "replace .*: crash", ": error", ": lost reply", ": told it"];
    for (const event of [...faults, "reverts", "removes", "vanishes", "settings become", "replace indice/"]) {
      expect(traces.join("\n")).toMatch(new RegExp(event));
    }
  });

  test("leave what the model says, in a folder", async () => {
    for (const seed of seeds(4)) await simulate(product, () => openFolder(temporaryFolder(), { create: true }), seed);
  });

  test("a seed replays", async () => {
    const [first, second] = [await simulate(product, memoryPorts, 7), await simulate(product, memoryPorts, 7)];
    expect(second).toEqual(first);
    expect(await simulate(product, memoryPorts, 8)).not.toEqual(first);
  });
});

test.each([
  ["swappedReads", "a partition never goes back to older inputs"],
  ["noAppendWhenUnchanged", "the heads hold the model's rows"],
  ["noSecondLook", "lago/ and indice/ show the heads"],
])("the mutant %s breaks the invariant: %s", async (name, invariant) => {
  const mutant = await loadProduct(MUTANTS[name]);
  const broken = new Set();
  for (let seed = 1; seed <= 300 && !broken.has(invariant); seed++) {
    await simulate(mutant, memoryPorts, seed).catch((error) => broken.add(error.invariant ?? error.message));
  }
  expect([...broken]).toContain(invariant);
});
