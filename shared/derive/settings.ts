/** Derived datasets and their helpers, under the settings that the manifest records. */

import type { Ports } from "../dataset/ports.ts";
import type { Job, Recorded, SettingsLog } from "../dataset/settings-log.ts";
import { following, readSettings, readSettingsOf } from "../dataset/settings-log.ts";
import type { RecordedDataset } from "../kinds/recorded.ts";
import { currentDataset } from "../kinds/recorded.ts";
import type { Storage } from "../store/ports.ts";
import type { DerivedSettings } from "./kind.ts";
import { builderOf } from "./kinds.ts";
import { derivedSettingsLog } from "./logs.ts";

export const DERIVED_SETTINGS: SettingsLog<DerivedSettings> = { log: derivedSettingsLog };

export type DerivedDataset = Recorded<DerivedSettings>;

/** Undefined if no derived dataset of that name was ever recorded. */
export function currentDerived(storage: Storage, name: string): Promise<DerivedDataset | undefined> {
  return readSettings(storage, DERIVED_SETTINGS, name);
}

export function openDerived(storage: Storage, job: Job): Promise<DerivedDataset> {
  return readSettingsOf(storage, DERIVED_SETTINGS, job);
}

/** The dataset as it would be once `settings` are recorded. Nothing is written. */
export async function asIfRecorded(storage: Storage, name: string, settings: DerivedSettings): Promise<DerivedDataset> {
  return following(DERIVED_SETTINGS, await currentDerived(storage, name), name, settings);
}

/** A dataset's hidden helpers, each after those that it reads. */
export async function helpersOf(ports: Ports, { name, settings }: DerivedDataset): Promise<DerivedDataset[]> {
  const helpers = new Map<string, DerivedDataset>();
  for (const input of Object.keys(settings.inputs)) {
    const helper = input.startsWith(`${settings.owner ?? name}.`) ? await currentDerived(ports, input) : undefined;
    if (helper) for (const one of [...(await helpersOf(ports, helper)), helper]) helpers.set(one.name, one);
  }
  return [...helpers.values()];
}

/** The datasets with a source that it is made from, at any distance. */
export async function sourcesOf(storage: Storage, { settings }: DerivedDataset): Promise<RecordedDataset[]> {
  const sources: RecordedDataset[] = [];
  const names = new Set(Object.keys(settings.inputs));
  for (const name of names) {
    const source = await currentDataset(storage, name);
    if (source) sources.push(source);
    else
      for (const input of Object.keys((await currentDerived(storage, name))?.settings.inputs ?? {})) names.add(input);
  }
  return sources;
}

/** A dataset's helpers whose files hold the times of loads, and so differ between lakes of the same data. */
export async function holdingLoadTimes(ports: Ports, dataset: string): Promise<Set<string>> {
  const derived = await currentDerived(ports, dataset);
  const helpers = derived ? await helpersOf(ports, derived) : [];
  return new Set(helpers.filter(({ settings }) => builderOf(settings).holdsLoadTimes).map(({ name }) => name));
}
