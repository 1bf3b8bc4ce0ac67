/** The steps of derived datasets, called in this process in the order of the graph. */

import { sum } from "../base/collections.ts";
import type { Progress } from "../base/progress.ts";
import type { Window } from "../base/span.ts";
import { spanOfWindow } from "../base/span.ts";
import { type Graph, withUpstream } from "../config/resolve-derived.ts";
import type { Published } from "../dataset/logs.ts";
import type { Ports } from "../dataset/ports.ts";
import type { Workbench } from "../derive/compute.ts";
import { derive, tryDerived } from "../derive/derive.ts";
import { cut, planDerived, survey, type Wait } from "../derive/find-work.ts";
import type { Upstream } from "../derive/recipe.ts";
import { asIfRecorded, type DerivedJob, jobFor, recordDerived } from "../derive/settings.ts";
import type { RunOutcome } from "../health/status/conclude.ts";
import {
  concludeDerived,
  concludeOutcome,
  type DerivedOutcome,
  derivedOutcome,
} from "../health/status/derived-outcome.ts";

export interface Flow extends Window {
  graph: Graph;
  /** In the order to build, helpers included. */
  names: string[];
  run: string;
  onProgress?: ((progress: Progress) => void) | undefined;
}

export type FlowOutcome = RunOutcome & DerivedOutcome & { rebuild?: Estimate };

/** A node that fails, or is among `unfinished`, stops those below it and no other. */
export async function flow(
  ports: Ports,
  { graph, names, run, from, to, onProgress }: Flow,
  unfinished: Wait[],
  bench: Workbench,
): Promise<{ outcomes: Record<string, FlowOutcome>; failures: unknown[] }> {
  const outcomes: Record<string, FlowOutcome> = {};
  const failures: unknown[] = [];
  const blocked = [...unfinished];
  for (const name of names) {
    const settings = graph.get(name)!;
    try {
      const job = { ...jobFor(await recordDerived(ports, name, settings), run), from, to };
      const above = withUpstream(graph, [name]);
      const waiting = blocked.filter(({ dataset }) => above.has(dataset));
      const progress = (done: number, total: number): void =>
        onProgress?.({ dataset: settings.owner ?? name, stage: "writing partitions", done, total });
      if (waiting.length === 0) await build(ports, job, bench, progress);
      if (settings.owner) continue;
      const { outcome, record } = await concludeDerived(ports, job, waiting);
      await record();
      outcomes[name] = outcome;
    } catch (error) {
      failures.push(error);
      blocked.push({ dataset: name, reason: "failed in this run" });
    }
  }
  return { outcomes, failures };
}

async function build(
  ports: Ports,
  job: DerivedJob & Window,
  bench: Workbench,
  progress: (done: number, total: number) => void,
): Promise<void> {
  const { batches, gated } = await planDerived(ports, job);
  const total = sum(batches, (batch) => batch.length);
  for (const step of gated ? [tryDerived, derive] : [derive]) {
    let done = 0;
    for (const partitions of batches) {
      progress(done, total);
      await step(ports, { ...job, partitions }, bench);
      done += partitions.length;
    }
  }
  if (total > 0) progress(total, total);
}

/** At most this much: a partition that comes out unchanged leaves those below it alone. */
export interface Estimate {
  partitions: string[];
  /** Of Parquet that the build would read, its helpers' included. */
  bytes: number;
}

/** What `flow` would rebuild, with nothing written. `supposed` has the heads that the run would give to its sources. */
export async function previewFlow(ports: Ports, work: Flow, supposed: Upstream): Promise<Record<string, FlowOutcome>> {
  const outcomes: Record<string, FlowOutcome> = {};
  const heads = new Map(supposed);
  const bytes = new Map<string, number>();
  const span = spanOfWindow(work);
  for (const name of work.names) {
    const node = await asIfRecorded(ports, name, work.graph.get(name)!);
    const { stale, upstream, heads: own } = await survey(ports, node, heads);
    const owner = node.settings.owner ?? name;
    const read = sum(cut(node, stale, upstream), ({ files }) => sum(files, (file) => file.bytes));
    bytes.set(owner, (bytes.get(owner) ?? 0) + read);

    // A partition that was never built is taken to be as large as the largest file that it reads.
    const after = new Map<string, Published>(own);
    for (const { partition, reads } of stale) {
      const files = reads.flatMap(([dataset, part]) => upstream.get(dataset)!.get(part)!.file ?? []);
      const like = own.get(partition)?.file ?? files.sort((a, b) => b.bytes - a.bytes)[0];
      after.set(partition, { file: like ? { ...like } : null, revision: Infinity });
    }
    heads.set(name, after);
    if (node.settings.owner) continue;

    // What it waits for now is what the run would do first.
    const now = await derivedOutcome(ports, node, { span, run: work.run });
    const problems = now.problems.filter(({ rule }) => rule !== "waiting");
    const { outcome } = await concludeOutcome(ports, jobFor(node, work.run), span, { ...now, problems, waiting: [] });
    outcomes[name] = {
      ...outcome,
      rebuild: { partitions: stale.map(({ partition }) => partition), bytes: bytes.get(name)! },
    };
  }
  return outcomes;
}
