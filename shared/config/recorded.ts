/** The graph as the manifest records it. */

import { UsageError } from "../base/errors.ts";
import { settingsLog } from "../dataset/logs.ts";
import type { Ports } from "../dataset/ports.ts";
import { appendSettings, type Job, jobFor, readSettings, type SettingsLog } from "../dataset/settings-log.ts";
import { builderOf } from "../derive/kinds.ts";
import { derivedSettingsLog } from "../derive/logs.ts";
import { currentDerived, DERIVED_SETTINGS } from "../derive/settings.ts";
import { SOURCED_SETTINGS } from "../kinds/recorded.ts";
import { inheritBases } from "../partition/basis/inherit.ts";
import { listHeads, readHead } from "../store/commit.ts";
import type { Table } from "../table/table.ts";
import { type AnySettings, type Graph, graphOf, isSourced, type Named, tableOf } from "./graph.ts";

/** Every dataset under the settings of its last run or deployment. */
export async function readGraph(ports: Ports): Promise<Graph> {
  const datasets: Graph = new Map();
  for (const side of [SOURCED_SETTINGS, DERIVED_SETTINGS] as SettingsLog<AnySettings>[]) {
    for (const name of (await listHeads(ports, side.log)).keys()) {
      datasets.set(name, (await readSettings(ports, side, name))!.settings);
    }
  }
  return graphOf(datasets);
}

/** Until a run has judged a dataset's deliveries again, its files have the columns of an earlier release or `keep`. */
export async function storedTableOf(ports: Ports, { name, settings }: Named): Promise<Table> {
  const last = isSourced(settings) && (await readSettings(ports, SOURCED_SETTINGS, name));
  return tableOf(
    last ? { ...settings, judgingVersion: last.settings.judgingVersion, keep: last.settings.keep } : settings,
  );
}

/** One name cannot hold both histories: their entries differ. Nor can rows be carried into another kind of table. */
export async function refuseReusedName(ports: Ports, { name, settings }: Named): Promise<void> {
  const refuse = (was: string, is: string): never => {
    throw new UsageError(
      `In this lake ${name} ${was}, and in barlake.yaml it ${is}. Give the new dataset another name.`,
    );
  };
  if (isSourced(settings)) {
    if (await readHead(ports, derivedSettingsLog, name)) refuse("is derived", "has a source");
    return;
  }
  if (await readHead(ports, settingsLog, name)) refuse("has a source", "is derived");
  const last = (await currentDerived(ports, name))?.settings;
  if (!last || last.owner || ![last, settings].some((own) => builderOf(own).carries)) return;
  const [was, is] = [last, settings].map(({ kind, shape }) => `is of kind ${kind}, partitioned by ${shape.table.unit}`);
  if (was !== is) refuse(was!, is!);
}

/** Records a dataset's settings, unless others were recorded after `loadedAt`, and gives a job under those in force. */
export async function recordSettings(
  ports: Ports,
  name: string,
  settings: AnySettings,
  loadedAt?: number,
): Promise<Job> {
  await refuseReusedName(ports, { name, settings });
  if (!isSourced(settings)) return jobFor(await appendSettings(ports, DERIVED_SETTINGS, name, settings, loadedAt));
  const inForce = await appendSettings(ports, SOURCED_SETTINGS, name, settings, loadedAt);
  await inheritBases(ports, jobFor(inForce), inForce.settings);
  return jobFor(inForce);
}

export async function hasBeenRun(ports: Ports, name: string): Promise<boolean> {
  return Boolean((await readHead(ports, settingsLog, name)) ?? (await readHead(ports, derivedSettingsLog, name)));
}
