import { randomUUID } from "node:crypto";
import { RunError } from "../base/errors.ts";
import type { Progress } from "../base/progress.ts";
import type { Window } from "../base/span.ts";
import { spanOfWindow } from "../base/span.ts";
import { type Config, chooseDatasets } from "../config/load.ts";
import { flowFrom, withUpstream } from "../config/resolve-derived.ts";
import { settingsLog } from "../dataset/logs.ts";
import type { Ports } from "../dataset/ports.ts";
import { openDataset } from "../dataset/settings.ts";
import { hashSettings, recordSettings } from "../dataset/settings-log.ts";
import type { Workbench } from "../derive/compute.ts";
import type { Wait } from "../derive/find-work.ts";
import { listPublished, type Upstream } from "../derive/recipe.ts";
import { refuseChangeOfSide } from "../derive/settings.ts";
import { conclude, type RunOutcome } from "../health/status/conclude.ts";
import { sessionsIn } from "../health/status/window.ts";
import { recordVersion } from "../read/versions.ts";
import { readHead } from "../store/commit.ts";
import { type FlowOutcome, flow, previewFlow } from "./flow.ts";
import { ingest } from "./ingest.ts";
import { type Difference, differenceBetween, guardSettings, preview } from "./preview.ts";
import type { Crew } from "./task.ts";

export interface RunOptions extends Window, Partial<Workbench> {
  /** Go on even if new settings remove or change loaded rows. */
  confirm?: boolean | undefined;
  /** Report what would happen, and write nothing. */
  dryRun?: boolean | undefined;
  onProgress?: ((progress: Progress) => void) | undefined;
}

export interface RunResult {
  datasets: Record<string, RunOutcome & Partial<FlowOutcome> & { changes?: Difference; version?: string | undefined }>;
}

/**
 * Brings datasets up to date in this process: the named ones, all that they read, and all that is derived from them.
 * One that fails stops only those derived from it, and its error is thrown at the end.
 */
export async function run(
  ports: Ports,
  config: Config,
  names: string[] = [],
  options: RunOptions & { crew?: Crew | undefined } = {},
): Promise<RunResult> {
  const { from, to, onProgress, localPaths = noLocalPaths, duckdb } = options;
  const span = spanOfWindow(options);
  const work = { run: randomUUID(), scope: { span }, span, onProgress };
  const chosen = chooseDatasets(config, names);
  const needed = withUpstream(config.derived, chosen);
  const opened = [...config.datasets].filter(([name]) => needed.has(name)).map(([name, own]) => openDataset(name, own));
  const derived = {
    graph: config.derived,
    names: flowFrom(config.derived, chosen),
    run: work.run,
    from,
    to,
    onProgress,
  };
  for (const name of derived.names) await refuseChangeOfSide(ports, name, "derived");
  for (const dataset of opened) {
    sessionsIn(dataset, span, ports.now()); // a window beyond the calendar is refused before any work
    await refuseChangeOfSide(ports, dataset.name, "sourced");
    if (!options.confirm && !options.dryRun) await guardSettings(ports, dataset.name, dataset.settings);
  }

  const result: RunResult = { datasets: {} };
  const failures: unknown[] = [];
  const unfinished = await awaitingSettings(ports, config, needed);
  const previewed: Upstream = new Map();
  for (const dataset of opened) {
    const { name, settings } = dataset;
    try {
      if (options.dryRun) {
        result.datasets[name] = await preview(ports, name, settings, work, async (after) => {
          previewed.set(name, await listPublished(after, name));
          const { outcome } = await conclude(after, dataset, span, work.run);
          return { ...outcome, changes: await differenceBetween(ports, after, name) };
        });
      } else {
        await ingest(ports, await recordSettings(ports, name, settings), {
          ...work,
          crew: settings.source.type === "files" ? options.crew : undefined,
        });
        const { outcome, record } = await conclude(ports, dataset, span, work.run);
        await record();
        result.datasets[name] = outcome;
      }
    } catch (error) {
      failures.push(error);
      unfinished.push({ dataset: name, reason: "failed in this run" });
    }
  }

  if (options.dryRun) {
    Object.assign(result.datasets, await previewFlow(ports, derived, previewed));
  } else {
    const flowed = await flow(ports, derived, unfinished, { localPaths, duckdb });
    Object.assign(result.datasets, flowed.outcomes);
    failures.push(...flowed.failures);
    for (const name of Object.keys(flowed.outcomes)) {
      if (config.derived.get(name)!.kind !== "research") continue;
      result.datasets[name]!.version = await recordVersion({ config, ports }, name);
    }
  }
  if (failures.length > 0) throw failures[0];
  return result;
}

async function noLocalPaths(): Promise<never> {
  throw new RunError("Derived datasets read their inputs as files: give run the option localPaths.");
}

/** Datasets left out of this run whose rows were loaded under other settings than barlake.yaml now has. */
async function awaitingSettings(ports: Ports, config: Config, running: Set<string>): Promise<Wait[]> {
  const waiting: Wait[] = [];
  for (const [dataset, settings] of config.datasets) {
    const head = running.has(dataset) ? undefined : await readHead(ports, settingsLog, dataset);
    if (head && head.body.judging !== hashSettings(settings).judging) {
      waiting.push({ dataset, reason: "has not been run with its new settings" });
    }
  }
  return waiting;
}
