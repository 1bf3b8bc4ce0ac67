/** Turns a model's keys of barlake.yaml into its settings. */

import { canonicalJson, sha256 } from "../../base/hash.ts";
import { parseDuration } from "../../base/interval.ts";
import { suggest } from "../../base/text.ts";
import { columnsOf } from "../../table/table.ts";
import { type Input, type Resolver, tablesByName } from "../kind.ts";
import { madeFrom } from "../research/leaves.ts";
import type { Label, ResearchSettings } from "../research/settings.ts";
import { countsHelper } from "./counts.ts";
import type { ModelConfig } from "./schema.ts";
import type { ModelSettings, TrainerSettings } from "./settings.ts";

const COLUMNS = columnsOf({
  model: "text",
  trained_through: "timestamp",
  rows: "integer",
  session: "date",
  panel_version: "text",
});

const MIN_SESSIONS = 252;

export function resolveModel(config: ModelConfig, resolver: Resolver): ModelSettings {
  const input = resolver.input("from", config.from, ["research"]);
  const panel = input.settings as ResearchSettings;
  const meanings = meaningsOf(input, resolver);
  const features = chooseFeatures(config, input, Object.keys(meanings), resolver);
  const label = chooseLabel(config, panel, resolver);
  const trainer = trainerOf(config, resolver);
  const { retrain, window, edition, minSessions = Math.min(MIN_SESSIONS, window ?? MIN_SESSIONS) } = config;
  // Ridge sees only ranks.
  const counts = countsHelper(resolver, input, features, label.name, config.trainer === "ridge" ? [] : features);
  const { securities, universe } = panel.parameters;
  const master = securities === undefined ? undefined : resolver.input("from", securities);
  const design = {
    features: features.map((name) => [name, meanings[name]]),
    members: definitionOf(universe, resolver),
    trainer: "command" in trainer ? trainer.command : trainer,
    schedule: [minSessions, retrain, window ?? null],
    label,
    edition,
  };
  return {
    kind: "model",
    shape: { rows: "model", table: { columns: COLUMNS, unit: "all" } },
    order: ["session"],
    inputs: tablesByName([input, counts]),
    name: resolver.name,
    panel: input.name,
    bars: { name: panel.bars, table: panel.inputs[panel.bars]! },
    master: master && { name: master.name, table: master.table },
    timing: panel.timing,
    features,
    label,
    minSessions,
    retrain,
    window,
    embargo: parseDuration(config.embargo)!,
    trainer,
    design: sha256(canonicalJson(design)),
    meanings,
    counts: counts.name,
  };
}

function chooseFeatures({ features }: ModelConfig, panel: Input, usable: string[], { refuse }: Resolver): string[] {
  const { labels, features: published } = panel.settings as ResearchSettings;
  const isNumber = (name: string): boolean =>
    panel.table.columns.some((own) => own.name === name && (own.type === "double" || own.type === "integer"));
  const chosen = features ?? published.map(({ name }) => name).filter(isNumber);
  if (chosen.length === 0) refuse("from", `names ${panel.name}, which has no numeric feature. Give it some.`);
  for (const [i, name] of chosen.entries()) {
    if (labels.some((label) => label.name === name || `${label.name}_end` === name))
      refuse("features", `names ${name}, which is of a label and is not known until later. Remove it.`);
    if (!usable.includes(name))
      refuse("features", `names "${name}", which is no numeric feature of ${panel.name}. ${suggest(name, usable)}`);
    if (chosen.indexOf(name) < i) refuse("features", `names ${name} twice. Remove one.`);
  }
  return chosen;
}

function chooseLabel({ from, label }: ModelConfig, { labels }: ResearchSettings, { refuse }: Resolver): Label {
  const names = labels.map(({ name }) => name);
  if (names.length === 0)
    refuse("from", `names ${from}, which has no label. Give it one, such as fwd_5: { horizon: 5 }.`);
  if (label === undefined && names.length > 1) refuse("label", `is needed: say ${names.join(" or ")}.`);
  return (
    labels.find(({ name }) => name === (label ?? name)) ??
    refuse("label", `names "${label}", which is no label of ${from}. ${suggest(label!, names)}`)
  );
}

function trainerOf({ trainer, alpha }: ModelConfig, { refuse }: Resolver): TrainerSettings {
  if (trainer === "ridge") return { alpha: alpha ?? 1 };
  if (alpha !== undefined) refuse("alpha", "is for ridge. Remove it, and set your trainer's options in its command.");
  const timeout = parseDuration(trainer.timeout)!;
  if (timeout === 0 || timeout >= 2 ** 31) refuse("trainer.timeout", "must be above nothing and at most 24d.");
  return { command: trainer.command, timeout };
}

/** A dataset's name, with the queries behind it if it is of `sql`. */
function definitionOf(name: string | undefined, resolver: Resolver): string[] {
  if (name === undefined) return [];
  return [name, ...madeFrom(resolver, "from", resolver.input("from", name)).queries.map(({ query }) => query)];
}

/** A column's meaning takes in the features that it is built on and no others, so a new feature moves no fit. */
function meaningsOf({ settings, table }: Input, resolver: Resolver): Record<string, string> {
  const { parameters, features: published } = settings as ResearchSettings;
  const { features, labels: _, missingMembers: __, fundamentals, ...shared } = parameters;
  const hashes = new Map<string, string>();
  for (const [name, keys] of Object.entries(features)) {
    const words = new Set([keys.sql, keys.rank, keys.by].join(" ").toLowerCase().match(/\w+/g));
    const builtOn = [...hashes].filter(
      ([earlier]) => words.has(earlier.toLowerCase()) || words.has(`${earlier.toLowerCase()}_age`),
    );
    const read = definitionOf(keys.fundamental ? fundamentals : keys.asof, resolver);
    hashes.set(name, sha256(canonicalJson([shared, keys, builtOn, read])).slice(0, 16));
  }
  const isUsable = (name: string): boolean =>
    table.columns.some((own) => own.name === name && ["double", "integer", "boolean"].includes(own.type));
  const columns = published.flatMap(({ name, aged }) =>
    (aged ? [name, `${name}_age`] : [name]).filter(isUsable).map((column) => [column, hashes.get(name)!]),
  );
  return Object.fromEntries(columns);
}
