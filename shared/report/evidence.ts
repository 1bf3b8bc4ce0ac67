/** The rows behind a problem, as the vendor wrote them, read again from `crudo/`. */

import { groupBy, remember } from "../base/collections.ts";
import { RunError } from "../base/errors.ts";
import type { Excerpt, Judged } from "../dataset/kind.ts";
import { deliveryLog } from "../dataset/logs.ts";
import { type StoredProblem, valueKey } from "../dataset/problem.ts";
import { newestParts, type Part } from "../dataset/provenance.ts";
import { problemsOf } from "../judge/judged.ts";
import { datasetAt } from "../kinds/recorded.ts";
import { judgeStored } from "../partition/replay.ts";
import { readCompact } from "../partition/stored-provenance.ts";
import { readEntries } from "../store/commit.ts";
import type { MayRead, Subject } from "./subject.ts";

/** The rows, or why they cannot be shown. */
export type Evidence = Excerpt | string;

/** Decodes each file once, and holds one at a time. Findings that are about no rows get nothing. */
export async function readEvidence(
  subject: Subject,
  problems: StoredProblem[],
  mayRead: MayRead,
): Promise<Map<StoredProblem, Evidence>> {
  const { ports, dataset } = subject;
  const evidence = new Map<StoredProblem, Evidence>();
  for (const cases of groupBy(await traceAll(subject, problems), ({ name, seq }) => `${seq}/${name}`).values()) {
    const [delivery] = await readEntries(ports, deliveryLog(dataset.name), [cases[0]!]);
    if (!delivery?.body.sha256) continue;
    const own = cases.map(({ problem }) => problem);
    let shown: (Evidence | undefined)[] = own.map(
      () => "The rows are left out, to keep the report quick. Refused rows are in cuarentena/.",
    );
    try {
      if (mayRead(delivery.body.size)) {
        const judgedAs = await datasetAt(ports, dataset.name, cases[0]!.settings);
        shown = await excerpts(await judgeStored(ports, judgedAs, delivery), own);
      }
    } catch (error) {
      if (!(error instanceof RunError)) throw error;
      shown = own.map(() => `The rows cannot be shown: ${error.message}`);
    }
    for (const [i, problem] of own.entries()) if (shown[i]) evidence.set(problem, shown[i]);
  }
  return evidence;
}

/** Which delivery a problem was made of, and under which settings. */
interface Traced {
  problem: StoredProblem;
  name: string;
  seq: number;
  settings: number;
}

async function traceAll({ ports, dataset, state }: Subject, problems: StoredProblem[]): Promise<Traced[]> {
  const heads = new Map(state.partitions.map(({ entry }) => [entry.name, entry]));
  const ofFiles = new Set(state.fileProblems);
  const parts = new Map<string, Promise<Map<string, Part>>>();
  const traced: Traced[] = [];
  for (const problem of problems) {
    const { file: name, session, rule } = problem;
    // Kept rows are those of an earlier delivery, and nothing is wrong with them.
    if (name === null || rule === "kept-rows") continue;
    if (ofFiles.has(problem)) {
      traced.push({ problem, name, seq: state.marks.get(name)!.body.delivery, settings: state.recorded!.recorded.seq });
      continue;
    }
    const partition = dataset.partitions.of(session!);
    const head = heads.get(partition);
    if (!head) continue;
    const read = async (): Promise<Map<string, Part>> =>
      newestParts((await readCompact(ports, dataset.name, [head]))[0]!.parts);
    const part = (await remember(parts, partition, read)).get(name);
    if (part) traced.push({ problem, name, seq: part.seq, settings: head.body.settings.seq });
  }
  return traced;
}

/** Not every stored problem has its lines, so they are taken from this reading of the file. */
function excerpts(judged: Judged, problems: StoredProblem[]): Promise<(Excerpt | undefined)[]> {
  const keyOf = (problem: StoredProblem): string => `${problem.rule}/${problem.message}/${valueKey(problem)}`;
  const found = new Map(problemsOf(judged).map((problem) => [keyOf(problem), problem]));
  return judged.excerpts(problems.map((problem) => found.get(keyOf(problem)) ?? problem));
}
