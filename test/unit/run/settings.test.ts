/** A dataset's hashed settings hold only what bears on its kind. */

import { expect, onTestFinished, test } from "vitest";
import { SOURCED_KINDS } from "../../../shared/kinds/kinds.ts";
import { actions, DAYS, history, market } from "./support.ts";

async function loaded() {
  const lake = market();
  lake.write("bars/A.csv", history([10, 10, 10, 10, 10]));
  lake.write("events.csv", actions(`A,${DAYS[2]},dividend,1`));
  await lake.run();
  return lake;
}

const settingsOf = (lake) => lake.withLake(({ ports }) => ports.manifest.list("settings"));

test("stored settings name no rule of another kind", async () => {
  const lake = await loaded();
  const rules = (name) => lake.withLake(({ config }) => Object.keys(config.datasets.get(name).rules));
  expect(await rules("events")).toEqual([
    "interleaved-files",
    "merged-symbols",
    "stray-spelling",
    "conflicting-actions",
    "missing-action",
    "foreign-currency",
    "changed-unit",
    "closed-ex-date",
  ]);
  expect(await rules("bars")).not.toContain("closed-ex-date");
});

test("a release with a new rule for one kind appends no settings for another", async () => {
  const lake = await loaded();
  const before = await settingsOf(lake);
  const { rules } = SOURCED_KINDS.find(({ keys }) => keys.shape.kind.value === "universe");
  rules["new-rule"] = { severity: "error", adjustable: { ratio: 0.5 }, remedy: "None." };
  onTestFinished(() => delete rules["new-rule"]);
  await lake.run();
  expect(await settingsOf(lake)).toEqual(before);
});

test("a rule of another kind may be named, and changes nothing", async () => {
  const lake = await loaded();
  const before = await settingsOf(lake);
  const source = { type: "files", path: "events.csv" };
  lake.configure({ datasets: { events: { kind: "actions", prices: "raw", source, rules: { "price-spike": "off" } } } });
  await lake.run();
  expect(await settingsOf(lake)).toEqual(before);
});
