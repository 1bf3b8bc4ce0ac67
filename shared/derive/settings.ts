import { RunError, UsageError } from "../base/errors.ts";
import { canonicalJson, sha256 } from "../base/hash.ts";
import { settingsLog } from "../dataset/logs.ts";
import type { Ports } from "../dataset/ports.ts";
import { Superseded } from "../dataset/settings-log.ts";
import { commit, readEntries, readHead } from "../store/commit.ts";
import { readDoc, toDoc } from "../store/doc.ts";
import { stampFormat } from "../store/format.ts";
import type { StoredObject } from "../store/ports.ts";
import type { DerivedSettings } from "./kind.ts";
import { derivedSettingsLog } from "./logs.ts";

/** A derived dataset or helper under one entry of its settings log. */
export interface DerivedDataset {
  name: string;
  settings: DerivedSettings;
  recorded: { seq: number; sha256: string };
}

/** Which dataset a step is to work on, and under which entry of its settings log. */
export interface DerivedJob {
  dataset: string;
  settings: number;
  /** Names the run, so that it can later tell which sessions it changed. */
  run: string;
}

function hashOf(settings: DerivedSettings): string {
  return sha256(canonicalJson(settings));
}

/** One name cannot hold both histories: their entries differ. */
export async function refuseChangeOfSide(ports: Ports, name: string, to: "derived" | "sourced"): Promise<void> {
  const other: string = to === "derived" ? settingsLog : derivedSettingsLog;
  if (!(await readHead(ports, other, name))) return;
  const [was, is] = to === "derived" ? ["has a source", "is derived"] : ["is derived", "has a source"];
  throw new UsageError(`In this lake ${name} ${was}, and in barlake.yaml it ${is}. Give the new dataset another name.`);
}

export async function recordDerived(ports: Ports, name: string, settings: DerivedSettings): Promise<DerivedDataset> {
  await stampFormat(ports);
  await refuseChangeOfSide(ports, name, "derived");
  const recorded = { seq: 0, sha256: hashOf(settings) };
  await commit(ports, derivedSettingsLog, [name], async ([head]) => {
    const same = head?.entry?.body.sha256 === recorded.sha256;
    recorded.seq = (head?.entry?.seq ?? 0) + (same ? 0 : 1);
    if (same) return [undefined];
    const objects: StoredObject[] = [];
    const doc = toDoc(settings, objects);
    await ports.store.put(objects);
    return [{ sha256: recorded.sha256, settings: doc }];
  });
  return { name, settings, recorded };
}

/** The node that `recordDerived` would give, with nothing written. */
export async function asIfRecorded(ports: Ports, name: string, settings: DerivedSettings): Promise<DerivedDataset> {
  const head = await readHead(ports, derivedSettingsLog, name);
  const hash = hashOf(settings);
  return { name, settings, recorded: { seq: (head?.seq ?? 0) + (head?.body.sha256 === hash ? 0 : 1), sha256: hash } };
}

/** The dataset under its newest settings, or undefined if no derived dataset of that name was ever recorded. */
export async function currentNode(ports: Ports, name: string): Promise<DerivedDataset | undefined> {
  const head = await readHead(ports, derivedSettingsLog, name);
  if (!head) return undefined;
  const settings = await readDoc(ports.store, head.body.settings);
  return { name, settings, recorded: { seq: head.seq, sha256: head.body.sha256 } };
}

/** A dataset's hidden helpers, each after those that it reads. */
export async function helpersOf(ports: Ports, { name, settings }: DerivedDataset): Promise<DerivedDataset[]> {
  const helpers = new Map<string, DerivedDataset>();
  for (const input of Object.keys(settings.inputs)) {
    const helper = input.startsWith(`${settings.owner ?? name}.`) ? await currentNode(ports, input) : undefined;
    if (helper) for (const one of [...(await helpersOf(ports, helper)), helper]) helpers.set(one.name, one);
  }
  return [...helpers.values()];
}

export async function nodeAt(ports: Ports, name: string, seq: number): Promise<DerivedDataset> {
  const [entry] = await readEntries(ports, derivedSettingsLog, [{ name, seq }]);
  if (!entry) throw new RunError(`The manifest lacks settings ${seq} of ${name}. Restore it from a backup.`);
  const settings = await readDoc(ports.store, entry.body.settings);
  return { name, settings, recorded: { seq, sha256: entry.body.sha256 } };
}

/** A worker holding superseded settings stops here. */
export async function openNode(ports: Ports, job: DerivedJob): Promise<DerivedDataset> {
  const node = await currentNode(ports, job.dataset);
  if (node?.recorded.seq === job.settings) return node;
  throw new Superseded(`The settings of ${job.dataset} were changed while this run was working. Run again.`);
}

export function jobFor({ name, recorded }: DerivedDataset, run: string): DerivedJob {
  return { dataset: name, settings: recorded.seq, run };
}
