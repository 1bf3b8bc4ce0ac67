/** Settings are a log like any other input. Datasets with a source and derived ones each have one, kept the same way. */

import { RunError } from "../base/errors.ts";
import { canonicalJson, sha256 } from "../base/hash.ts";
import { commit, type Log, readEntries, readHead } from "../store/commit.ts";
import { putDoc, readDoc } from "../store/doc.ts";
import { stampFormat } from "../store/format.ts";
import type { Entry, Storage } from "../store/ports.ts";
import type { SettingsEntry } from "./logs.ts";

/** How the settings of one side are kept: of the datasets with a source, or of the derived ones. */
export interface SettingsLog<S> {
  log: Log<SettingsEntry<S>>;
  /** Stored settings as this release would write them, so that an upgrade alone changes none. */
  normalise?(stored: S): S;
  /** The part of them that can change a verdict or a value. By default, all. */
  judging?(settings: S): unknown;
}

/** A dataset under one entry of its settings log. */
export interface Recorded<S> {
  name: string;
  settings: S;
  recorded: { seq: number; epoch: number; sha256: string };
}

/** Which dataset a step is to work on, and under which settings. Every step's message starts with it. */
export interface Job {
  dataset: string;
  epoch: number;
}

export function jobFor({ name, recorded }: Recorded<unknown>): Job {
  return { dataset: name, epoch: recorded.epoch };
}

/** Newer settings were recorded while this worker ran. The run that recorded them finishes the work. */
export class Superseded extends RunError {
  override name = "Superseded";
}

export function hashOfSettings(settings: unknown): string {
  return sha256(canonicalJson(settings));
}

/** The settings last read for each dataset, since every step reads them. */
const lastRead = new Map<string, { sha256: string; settings: unknown }>();

async function open<S>({ store }: Storage, side: SettingsLog<S>, entry: Entry<SettingsEntry<S>>): Promise<Recorded<S>> {
  const { name, seq, body } = entry;
  let known = lastRead.get(name);
  if (known?.sha256 !== body.sha256) {
    const stored = await readDoc(store, body.settings);
    known = { sha256: body.sha256, settings: side.normalise?.(stored) ?? stored };
    lastRead.set(name, known);
  }
  return { name, settings: known.settings as S, recorded: { seq, epoch: body.epoch ?? seq, sha256: body.sha256 } };
}

/** The dataset under its newest settings, or undefined if none were ever recorded. */
export async function readSettings<S>(
  storage: Storage,
  side: SettingsLog<S>,
  name: string,
): Promise<Recorded<S> | undefined> {
  const head = await readHead(storage, side.log, name);
  return head && open(storage, side, head);
}

export async function readSettingsAt<S>(
  storage: Storage,
  side: SettingsLog<S>,
  name: string,
  seq: number,
): Promise<Recorded<S>> {
  const [entry] = await readEntries(storage, side.log, [{ name, seq }]);
  if (!entry) throw new RunError(`The manifest lacks settings ${seq} of ${name}. Restore it from a backup.`);
  return open(storage, side, entry);
}

/** A worker holding superseded settings stops here. */
export async function readSettingsOf<S>(storage: Storage, side: SettingsLog<S>, job: Job): Promise<Recorded<S>> {
  const found = await readSettings(storage, side, job.dataset);
  if (found?.recorded.epoch === job.epoch) return found;
  throw new Superseded(`The settings of ${job.dataset} were changed while this run was working. Run again.`);
}

function judgingHash<S>(side: SettingsLog<S>, settings: S): string {
  return hashOfSettings(side.judging?.(settings) ?? settings);
}

/** What recording `settings` after `last` gives. It is `last` itself if they are the same. */
export function following<S>(
  side: SettingsLog<S>,
  last: Recorded<S> | undefined,
  name: string,
  settings: S,
): Recorded<S> {
  const hash = hashOfSettings(settings);
  if (last && (last.recorded.sha256 === hash || hashOfSettings(last.settings) === hash)) return last;
  const seq = (last?.recorded.seq ?? 0) + 1;
  const judgesAlike = last && judgingHash(side, last.settings) === judgingHash(side, settings);
  return { name, settings, recorded: { seq, epoch: judgesAlike ? last.recorded.epoch : seq, sha256: hash } };
}

/** Appends `settings` if they are new, unless the last were recorded later than `loadedAt`. Returns those in force. */
export async function appendSettings<S>(
  storage: Storage,
  side: SettingsLog<S>,
  name: string,
  settings: S,
  loadedAt = Infinity,
): Promise<Recorded<S>> {
  await stampFormat(storage);
  let inForce!: Recorded<S>;
  await commit(storage, side.log, [name], async ([head]) => {
    const last = head?.entry && (await open(storage, side, head.entry));
    inForce = last && head.entry!.knownAt > loadedAt ? last : following(side, last, name, settings);
    if (inForce === last) return [undefined];
    const doc = await putDoc(storage.store, JSON.parse(canonicalJson(settings)) as S);
    const { sha256, epoch } = inForce.recorded;
    return [{ sha256, judging: judgingHash(side, settings), epoch, settings: doc }];
  });
  return inForce;
}
