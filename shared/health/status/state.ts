import { decisionLog, NO_SESSION, type Revision, revisionLog, type Settled, settledLog } from "../../dataset/logs.ts";
import { currentDataset, type RecordedDataset } from "../../dataset/settings-log.ts";
import type { Finding } from "../../judge/verdict.ts";
import { rebaseFindings } from "../../partition/basis/problems.ts";
import { readBases, readRebases } from "../../partition/basis/state.ts";
import { readRulings } from "../../partition/decided.ts";
import type { Summary } from "../../partition/summary.ts";
import { listHeads, readHead } from "../../store/commit.ts";
import { readDocs } from "../../store/doc.ts";
import type { Entry, Ports } from "../../store/ports.ts";

/** What the manifest says of a dataset now. */
export interface State {
  /** Undefined before the first run. */
  recorded: RecordedDataset | undefined;
  /** In date order. */
  partitions: { entry: Entry<Revision>; summary: Summary }[];
  marks: Map<string, Entry<Settled>>;
  /** The problems that stand and belong to no partition. */
  fileFindings: Finding[];
}

export async function readState(ports: Ports, dataset: string): Promise<State> {
  const recorded = await currentDataset(ports, dataset);
  if (!recorded) return { recorded, partitions: [], marks: new Map(), fileFindings: [] };
  const entries = [...(await listHeads(ports, revisionLog(dataset))).values()];
  const summaryDocs = entries.map(({ body }) => body.summary);
  const summaries = await readDocs(ports.store, summaryDocs);
  const marks = await listHeads(ports, settledLog(dataset, recorded.recorded.epoch));
  const findingDocs = [...marks.values()].map(({ body }) => body.findings);
  const findings = (await readDocs(ports.store, findingDocs)).flat();
  const rebases = await readRebases(ports, await readBases(ports, { dataset, epoch: recorded.recorded.epoch }));
  const decided = await readHead(ports, decisionLog(dataset), NO_SESSION);
  const [rulings] = await readRulings(ports, dataset, [{ name: NO_SESSION, upTo: decided?.seq ?? 0 }]);
  return {
    recorded,
    partitions: entries.map((entry, i) => ({ entry, summary: summaries[i]! })),
    marks,
    fileFindings: [...findings, ...rebaseFindings(rebases, marks)].filter((finding) => !rulings!.on(finding)),
  };
}
