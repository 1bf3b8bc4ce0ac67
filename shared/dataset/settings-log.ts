import { RunError } from "../base/errors.ts";
import { canonicalJson, sha256 } from "../base/hash.ts";
import { inheritBases } from "../partition/basis/inherit.ts";
import { commit, type Log, readEntries, readHead } from "../store/commit.ts";
import { readDoc, toDoc } from "../store/doc.ts";
import { stampFormat } from "../store/format.ts";
import type { Entry, StoredObject } from "../store/ports.ts";
import { settingsLog } from "./logs.ts";
import type { Ports } from "./ports.ts";
import { type Dataset, openDataset, type Settings } from "./settings.ts";

export type SettingsEntry = typeof settingsLog extends Log<infer Body> ? Entry<Body> : never;

/** Which dataset a step is to work on, and under which settings. Every step's message starts with it. */
export interface Job {
  dataset: string;
  epoch: number;
}

/** A dataset under settings that the manifest has recorded. */
export interface RecordedDataset extends Dataset {
  recorded: { seq: number; epoch: number; sha256: string };
}

/** Newer settings were recorded while this worker ran. The run that recorded them finishes the work. */
export class Superseded extends RunError {
  override name = "Superseded";
}

export function hashSettings(settings: Settings): { sha256: string; judging: string } {
  const { due, grace, tolerate, adjustedAsOf, source, ...rest } = settings;
  const judging = { ...rest, path: source.path };
  return { sha256: sha256(canonicalJson(settings)), judging: sha256(canonicalJson(judging)) };
}

/** With `after`, the seq of the entry that the caller saw, nothing is recorded if another has followed it. */
export async function recordSettings(ports: Ports, dataset: string, settings: Settings, after?: number): Promise<Job> {
  await stampFormat(ports);
  const hashes = hashSettings(settings);
  let epoch = 0;
  let overtaken = false;
  await commit(ports, settingsLog, [dataset], async ([head]) => {
    const last = head?.entry;
    epoch = last?.body.judging === hashes.judging ? last.body.epoch : (last?.seq ?? 0) + 1;
    overtaken = (last?.seq ?? 0) > (after ?? Infinity);
    if (last?.body.sha256 === hashes.sha256 || overtaken) return [undefined];
    const objects: StoredObject[] = [];
    const doc = toDoc(JSON.parse(canonicalJson(settings)) as Settings, objects);
    await ports.store.put(objects);
    return [{ ...hashes, epoch, settings: doc }];
  });
  if (!overtaken) await inheritBases(ports, { dataset, epoch }, settings);
  return { dataset, epoch };
}

/** The last settings opened for each dataset: a calendar is costly to build again at every step. */
const opened = new Map<string, { sha256: string; dataset: Dataset }>();

async function openRecorded(ports: Ports, { name, seq, body }: SettingsEntry): Promise<RecordedDataset> {
  let known = opened.get(name);
  if (known?.sha256 !== body.sha256) {
    known = { sha256: body.sha256, dataset: openDataset(name, await readDoc(ports.store, body.settings)) };
    opened.set(name, known);
  }
  return { ...known.dataset, recorded: { seq, epoch: body.epoch, sha256: body.sha256 } };
}

/** The dataset under its newest settings, or undefined if none were ever recorded. */
export async function currentDataset(ports: Ports, name: string): Promise<RecordedDataset | undefined> {
  const head = await readHead(ports, settingsLog, name);
  return head && openRecorded(ports, head);
}

export async function datasetAt(ports: Ports, name: string, seq: number): Promise<RecordedDataset> {
  const [entry] = await readEntries(ports, settingsLog, [{ name, seq }]);
  return openRecorded(ports, entry!);
}

/** A worker holding superseded settings stops here. */
export async function openJob(ports: Ports, job: Job): Promise<RecordedDataset> {
  const dataset = await currentDataset(ports, job.dataset);
  if (dataset?.recorded.epoch === job.epoch) return dataset;
  throw new Superseded(`The settings of ${job.dataset} were changed while this run was working. Run again.`);
}
