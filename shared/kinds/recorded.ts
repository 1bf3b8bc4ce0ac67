/** Datasets that have a source, under the settings that the manifest records. */

import { remember } from "../base/collections.ts";
import { archiveOf } from "../dataset/archive.ts";
import type { Dataset } from "../dataset/kind.ts";
import { settingsLog } from "../dataset/logs.ts";
import type { Settings } from "../dataset/settings.ts";
import type { Job, Recorded, SettingsLog } from "../dataset/settings-log.ts";
import { following, readSettings, readSettingsAt, readSettingsOf } from "../dataset/settings-log.ts";
import type { Storage } from "../store/ports.ts";
import { kindOf, openDataset, ruleSettingsOf } from "./kinds.ts";

export const SOURCED_SETTINGS: SettingsLog<Settings> = {
  log: settingsLog,
  normalise: (stored) => ({ ...stored, rules: ruleSettingsOf(kindOf(stored), stored.rules) }),
  judging: ({ due, grace, tolerate, adjustedAsOf, claims, source, ...rest }) => ({ ...rest, path: source.path }),
};

export type RecordedDataset = Dataset & Recorded<Settings>;

/** A calendar is costly to build again at every step. */
const opened = new WeakMap<Settings, Dataset>();

function open(storage: Storage, { name, settings, recorded }: Recorded<Settings>): RecordedDataset {
  return {
    ...remember(opened, settings, () => openDataset(name, settings)),
    recorded,
    archive: archiveOf(storage, name),
  };
}

/** Undefined before its first run. */
export async function currentDataset(storage: Storage, name: string): Promise<RecordedDataset | undefined> {
  const found = await readSettings(storage, SOURCED_SETTINGS, name);
  return found && open(storage, found);
}

export async function datasetAt(storage: Storage, name: string, seq: number): Promise<RecordedDataset> {
  return open(storage, await readSettingsAt(storage, SOURCED_SETTINGS, name, seq));
}

export async function openJob(storage: Storage, job: Job): Promise<RecordedDataset> {
  return open(storage, await readSettingsOf(storage, SOURCED_SETTINGS, job));
}

/** Whether `settings` would have the deliveries of a dataset that has been run judged again. */
export async function wouldRejudge(storage: Storage, name: string, settings: Settings): Promise<boolean> {
  const last = await readSettings(storage, SOURCED_SETTINGS, name);
  return last !== undefined && following(SOURCED_SETTINGS, last, name, settings).recorded.epoch !== last.recorded.epoch;
}
