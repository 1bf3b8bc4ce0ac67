import { decisionLog, NO_SESSION, type Revision, revisionLog, type Settled, settledLog } from "../../dataset/logs.ts";
import type { Ports } from "../../dataset/ports.ts";
import { currentDataset, type RecordedDataset } from "../../dataset/settings-log.ts";
import type { StoredProblem } from "../../judge/verdict.ts";
import { rebaseProblems } from "../../partition/basis/problems.ts";
import { readBases, readRebases } from "../../partition/basis/state.ts";
import { readDecisionsInForce } from "../../partition/decided.ts";
import type { Summary } from "../../partition/summary.ts";
import { listHeads, readHead } from "../../store/commit.ts";
import { readDocs } from "../../store/doc.ts";
import type { Entry } from "../../store/ports.ts";

/** What the manifest says of a dataset now. */
export interface State {
  /** Undefined before the first run. */
  recorded: RecordedDataset | undefined;
  /** In date order. */
  partitions: { entry: Entry<Revision>; summary: Summary }[];
  marks: Map<string, Entry<Settled>>;
  /** The problems that stand and belong to no partition. */
  fileProblems: StoredProblem[];
}

export async function readState(ports: Ports, dataset: string): Promise<State> {
  const recorded = await currentDataset(ports, dataset);
  if (!recorded) return { recorded, partitions: [], marks: new Map(), fileProblems: [] };
  const entries = [...(await listHeads(ports, revisionLog(dataset))).values()];
  const summaryDocs = entries.map(({ body }) => body.summary);
  const summaries = await readDocs(ports.store, summaryDocs);
  const marks = await listHeads(ports, settledLog(dataset, recorded.recorded.epoch));
  const problemDocs = [...marks.values()].map(({ body }) => body.findings);
  const problems = (await readDocs(ports.store, problemDocs)).flat();
  const rebases = await readRebases(ports, await readBases(ports, { dataset, epoch: recorded.recorded.epoch }));
  const decided = await readHead(ports, decisionLog(dataset), NO_SESSION);
  const [rulings] = await readDecisionsInForce(ports, dataset, [{ name: NO_SESSION, upTo: decided?.seq ?? 0 }]);
  return {
    recorded,
    partitions: entries.map((entry, i) => ({ entry, summary: summaries[i]! })),
    marks,
    fileProblems: [...problems, ...rebaseProblems(rebases, marks)].filter((problem) => !rulings!.on(problem)),
  };
}
