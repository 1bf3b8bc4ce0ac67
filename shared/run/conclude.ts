/** Judges a run from the manifest alone, whatever its workers reported. */

import { spanOfWindow } from "../base/span.ts";
import type { Named } from "../config/graph.ts";
import { readGraph } from "../config/recorded.ts";
import { derivedKindOf } from "../derive/kinds.ts";
import { openDerived } from "../derive/settings.ts";
import { type Conclusion, conclude, type RunOutcome } from "../health/status/conclude.ts";
import { openJob } from "../kinds/recorded.ts";
import { recordVersion } from "../read/versions.ts";
import { blockers, type Run } from "./agenda.ts";
import type { Difference } from "./difference.ts";
import { attempt } from "./failures.ts";

export interface RunResult {
  datasets: Record<string, RunOutcome & { changes?: Difference; rebuild?: Rebuild; version?: string | undefined }>;
}

/** What a dry run built of a derived dataset. */
export interface Rebuild {
  partitions: string[];
  /** Of Parquet that the build read, its helpers' included. */
  bytes: number;
}

/** One dataset of a run that has ended. */
export interface Concluded extends Conclusion {
  dataset: Named;
  outcome: RunResult["datasets"][string];
  /** Its vendor was asked and all its work was done, so whatever it lacks is really lacking. */
  isComplete: boolean;
}

export async function concludeRun(run: Run): Promise<Concluded[]> {
  const { ports, agenda, state } = run;
  const all: Concluded[] = [];
  for (const task of agenda.loads.flat()) {
    await attempt(state, task.dataset, async () => {
      const dataset = await openJob(ports, task);
      // While files are still arriving, or after a failure of our own, a gap is not the vendor's yet.
      const isComplete =
        agenda.trigger !== "correction" && !task.follows && !state.cutShort && !state.broken.includes(task.dataset);
      const view = { span: spanOfWindow(task.window), run: state.run, newGaps: isComplete };
      const own = await conclude(ports, dataset, view);
      const isNews = own.outcome.loaded > 0 || own.outcome.new.problems.length > 0;
      if (isNews || !task.follows) all.push({ ...own, dataset, isComplete });
    });
  }
  for (const task of agenda.builds.flat()) {
    await attempt(state, task.dataset, async () => {
      const dataset = await openDerived(ports, task);
      if (dataset.settings.owner) return;
      const waiting = blockers(run, task);
      const view = { span: spanOfWindow(task.window), run: state.run, newGaps: true, waiting };
      const own: Concluded = { ...(await conclude(ports, dataset, view)), dataset, isComplete: waiting.length === 0 };
      all.push(own);
      if (!derivedKindOf(dataset.settings).versionParameters) return;
      const config = { datasets: await readGraph(ports), file: agenda.configFile };
      own.outcome.version = (await recordVersion({ config, ports }, dataset.name))?.hash;
    });
  }
  return all;
}

export function resultOf(concluded: Concluded[]): RunResult {
  return { datasets: Object.fromEntries(concluded.map(({ dataset, outcome }) => [dataset.name, outcome])) };
}
