import { randomUUID } from "node:crypto";
import { type Config, chooseDatasets } from "../config/load.ts";
import { openDataset } from "../config/settings.ts";
import { recordSettings } from "../manifest/settings.ts";
import { conclude, type RunOutcome } from "../status/conclude.ts";
import { sessionsIn, spanOfWindow, type Window } from "../status/window.ts";
import type { Ports } from "../storage/ports.ts";
import { ingest, type Progress } from "./ingest.ts";
import { type Difference, differenceBetween, guardSettings, preview } from "./preview.ts";

export interface RunOptions extends Window {
  /** Go on even if new settings remove or change loaded rows. */
  confirm?: boolean | undefined;
  /** Report what would happen, and write nothing. */
  dryRun?: boolean | undefined;
  onProgress?: ((progress: Progress) => void) | undefined;
}

export interface RunResult {
  datasets: Record<string, RunOutcome & { changes?: Difference }>;
}

/** Brings datasets up to date in this process. One that fails stops no other, and its error is thrown at the end. */
export async function run(
  ports: Ports,
  config: Config,
  names: string[] = [],
  options: RunOptions = {},
): Promise<RunResult> {
  const span = spanOfWindow(options);
  const work = { run: randomUUID(), sight: { span }, span, onProgress: options.onProgress };
  const opened = chooseDatasets(config, names).map((name) => openDataset(name, config.datasets.get(name)!));
  for (const dataset of opened) {
    sessionsIn(dataset, span, ports.now()); // a window beyond the calendar is refused before any work
    if (!options.confirm && !options.dryRun) await guardSettings(ports, dataset.name, dataset.settings);
  }

  const result: RunResult = { datasets: {} };
  const failures: unknown[] = [];
  for (const dataset of opened) {
    const { name, settings } = dataset;
    try {
      if (options.dryRun) {
        result.datasets[name] = await preview(ports, name, settings, work, async (after) => ({
          ...(await conclude(after, dataset, span, work.run)).outcome,
          changes: await differenceBetween(ports, after, name),
        }));
      } else {
        await ingest(ports, await recordSettings(ports, name, settings), work);
        const { outcome, record } = await conclude(ports, dataset, span, work.run);
        await record();
        result.datasets[name] = outcome;
      }
    } catch (error) {
      failures.push(error);
    }
  }
  if (failures.length > 0) throw failures[0];
  return result;
}
