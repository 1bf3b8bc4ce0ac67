import { beforeAll, describe, expect, test } from "vitest";
import { openFolder } from "../../../shared/hosts/folder/folder.ts";
import { memoryPorts } from "../../support/memory.ts";
import { temporaryFolder } from "../../support/project.ts";
import { loadProduct, MUTANTS, seeds, simulate } from "../../support/simulation/simulate.ts";

const FAULTS = [": error", ": lost reply", ": told it"];
const ECONOMIES = ["has a delta", "get crudo/bars/deltas", "has a range", "has an edit of earlier provenance"];

/** The seeds are only worth something if they tell every kind of story, so each of `events` must be in a trace. */
const SCENARIOS = {
  corrections: {
    inMemory: 70,
    inFolder: 4,
    events: [
      ...["append .*: crash", "put .*: crash", "replace .*: crash", ...FAULTS, ...ECONOMIES],
      ...["reverts", "removes", "vanishes", "settings become", "replace indice/", "has an appended history"],
    ],
  },
  decisions: {
    inMemory: 12,
    inFolder: 1,
    events: [
      ...["on bars: loaded", "on bars: removed", "on bars: restored", "on splits: removed", ": refused"],
      ...["split of 128", "split of 2", "decision .* (append|put) .*: crash", ...FAULTS, ...ECONOMIES],
      ...["append revisions/adjusted.*: crash", "replace lago/adjusted.*: crash"],
    ],
  },
  rebasing: {
    inMemory: 20,
    inFolder: 1,
    events: [
      ...["re-bases .* missing", "re-bases .* broken", "re-bases .* unreadable", "on bars: removed"],
      ...[
        "append bases/.*: crash",
        "append revisions/bars: crash",
        "replace lago/ranges.*: crash",
        ...FAULTS,
        ...ECONOMIES,
      ],
    ],
  },
};

let product = null;
beforeAll(async () => {
  product = await loadProduct();
});

describe.each(Object.entries(SCENARIOS))("overlapping runs, crashes and lost replies amid %s", (scenario, own) => {
  test("leave what the model says, in memory", async () => {
    const traces = [];
    for (const seed of seeds(own.inMemory)) traces.push(...(await simulate(product, memoryPorts, scenario, seed)));
    if (process.env.SEED) return;
    expect(own.events.filter((event) => !new RegExp(event).test(traces.join("\n")))).toEqual([]);
  });

  test("leave what the model says, in a folder", async () => {
    const inFolder = () => openFolder(temporaryFolder(), { create: true });
    for (const seed of seeds(own.inFolder)) await simulate(product, inFolder, scenario, seed);
  });

  test("a seed replays", async () => {
    const play = (seed) => simulate(product, memoryPorts, scenario, seed);
    const first = await play(7);
    expect(await play(7)).toEqual(first);
    expect(await play(8)).not.toEqual(first);
  });
});

test.each([
  ["swappedReads", "a partition never goes back to older inputs", "corrections"],
  ["noAppendWhenUnchanged", "the heads hold the model's rows", "corrections"],
  ["noSecondLook", "lago/ and indice/ show the heads", "corrections"],
  ["olderRowsAfterRetract", "the heads of bars hold the model's rows", "decisions"],
  ["splitsAreNoInput", "the heads of bars hold the model's rows", "decisions"],
  ["noPassAfterRebase", "the heads of bars hold the model's rows", "rebasing"],
  ["derivedNeverRepublished", "lago/ and indice/ show the heads", "rebasing"],
])("the mutant %s breaks the invariant: %s", async (name, invariant, scenario) => {
  const mutant = await loadProduct(MUTANTS[name]);
  const broken = new Set();
  for (let seed = 1; seed <= 300 && !broken.has(invariant); seed++) {
    await simulate(mutant, memoryPorts, scenario, seed).catch((error) => broken.add(error.invariant ?? error.message));
  }
  expect([...broken]).toContain(invariant);
});
