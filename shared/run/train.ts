/** Planning and doing the fits of a model. Each is made from a recorded version of its panel, which can be loaded later. */

import { spanOfWindow } from "../base/span.ts";
import { readGraph } from "../config/recorded.ts";
import type { Ports } from "../dataset/ports.ts";
import type { Job } from "../dataset/settings-log.ts";
import { unfinishedUpstream } from "../derive/find-work.ts";
import { builderOf } from "../derive/kinds.ts";
import { openDerived } from "../derive/settings.ts";
import { recordedVersion, recordVersion } from "../read/versions.ts";
import type { Task } from "./agenda.ts";

export interface Fits {
  items: string[];
  /** The hash of the panel's version. */
  trainOn: string;
}

/** Those that are due and can be made here. A user's command runs only where a barlake.yaml gives it. */
export async function planFits(ports: Ports, task: Job & Pick<Task, "window">, configFile: string): Promise<Fits[]> {
  const derived = await openDerived(ports, task);
  const { settings } = derived;
  const { training } = builderOf(settings);
  const command = training?.command(settings);
  if (!training || (command && ports.commandFolder?.(task.dataset, command) === undefined)) return [];
  const items = await training.due(ports, settings);
  if (items.length === 0 || (await unfinishedUpstream(ports, derived, spanOfWindow(task.window))).length > 0) return [];
  const config = { datasets: await readGraph(ports), file: configFile };
  const version = await recordVersion({ config, ports }, training.from(settings));
  return version ? [{ items, trainOn: version.hash }] : [];
}

export async function makeFits(ports: Ports, job: Job, { items, trainOn }: Fits): Promise<void> {
  const { settings } = await openDerived(ports, job);
  const training = builderOf(settings).training!;
  await training.train(ports, settings, items, (await recordedVersion(ports, training.from(settings), trainOn))!);
}
