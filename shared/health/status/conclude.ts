/** Judges a run of one dataset from the manifest alone, and tells new problems from those already reported. */

import { NO_DAY, parseDay } from "../../base/day.ts";
import { fingerprintText } from "../../base/hash.ts";
import { inSpan, type Span } from "../../base/span.ts";
import type { Dataset } from "../../dataset/kind.ts";
import type { RunEntry } from "../../dataset/logs.ts";
import { type Reported, runLog } from "../../dataset/logs.ts";
import type { Ports } from "../../dataset/ports.ts";
import { DRIFT } from "../../derive/monitor/settings.ts";
import type { DerivedDataset } from "../../derive/settings.ts";
import type { RecordedDataset } from "../../kinds/recorded.ts";
import { commit, readHead } from "../../store/commit.ts";
import { putDoc, readDoc } from "../../store/doc.ts";
import { assess } from "./assess.ts";
import { type DerivedOutcome, derivedOutcome, type Viewpoint } from "./derived-outcome.ts";
import { type Outcome, toOutcome } from "./outcome.ts";
import { readState } from "./state.ts";

export interface RunOutcome extends Outcome, Partial<Omit<DerivedOutcome, keyof Outcome>> {
  /** The positions in `problems` and `gaps` of those that no earlier run reported. */
  new: { problems: number[]; gaps: number[] };
}

export interface Conclusion {
  outcome: RunOutcome;
  /** For `recordRun`. */
  record: Omit<RunEntry, "reported"> & { reported: Reported[] };
}

export interface RunView extends Viewpoint {
  span: Span;
  run: string;
  /** If false, a gap that nobody has been told of is left for a later run to report. */
  newGaps: boolean;
}

/** A problem, by a fingerprint that stays the same from run to run. */
interface Identified {
  reported: Reported;
  /** Rows that are still on their way would mend it. */
  isGap: boolean;
}

async function judgeSourced(ports: Ports, dataset: Dataset, { span, run }: RunView): Promise<[Outcome, Identified[]]> {
  const assessment = assess(dataset, await readState(ports, dataset.name), span, ports.now(), run);
  // Not by message: its line numbers move each time a history is delivered again.
  const problems = assessment.problems.map(({ session, symbol, file, rule, hash }): Identified => {
    const key = fingerprintText(JSON.stringify([session, symbol, file, rule, hash]));
    return { reported: [session, key], isGap: dataset.rules[rule]?.ofCoverage === true };
  });
  return [toOutcome(dataset, assessment), problems];
}

async function judgeDerived(ports: Ports, derived: DerivedDataset, view: RunView): Promise<[Outcome, Identified[]]> {
  const outcome = await derivedOutcome(ports, derived, view);
  // A problem of the whole dataset holds figures that move every night, and is no news for that.
  const problems = outcome.problems.map(({ session, symbol, rule, message }): Identified => {
    // An episode of drift is known by its session: its message grows as more features show it.
    const words = rule === DRIFT ? "" : message.replace(/[\d.,]+/g, "");
    const key = fingerprintText(JSON.stringify([session, symbol, rule, words]));
    return { reported: [session === null ? null : parseDay(session), key], isGap: false };
  });
  return [outcome, problems];
}

export async function conclude(
  ports: Ports,
  dataset: RecordedDataset | DerivedDataset,
  view: RunView,
): Promise<Conclusion> {
  const { span, run, newGaps } = view;
  const [outcome, problems] = await ("kind" in dataset
    ? judgeSourced(ports, dataset, view)
    : judgeDerived(ports, dataset, view));
  const last = await readHead(ports, runLog, dataset.name);
  const before = last ? await readDoc(ports.store, last.body.reported) : [];
  const known = new Set(before.map(([, key]) => key));

  const gaps = outcome.gaps.map(({ session, state, missing }): Reported[] => {
    const lacks = state === "pending" ? [] : missing.length > 0 ? missing : state === "unpublished" ? [""] : [];
    const keys = lacks.map((symbol): Reported => [parseDay(session), fingerprintText(`${session}/${symbol}`)]);
    return keys.filter(([, key]) => newGaps || known.has(key));
  });
  const told = problems.map(({ reported, isGap }) => (newGaps || !isGap || known.has(reported[1]) ? [reported] : []));
  const fresh = (items: Reported[][]): number[] =>
    items.flatMap((keys, i) => (keys.some(([, key]) => !known.has(key)) ? [i] : []));

  const unseen = before.filter(([session]) => session !== null && session !== NO_DAY && !inSpan(session, span));
  const { loaded, unchanged, quarantined, unpublished, pending, attention } = outcome;
  const sessions = { loaded, unchanged, quarantined, unpublished, pending };
  return {
    outcome: { ...outcome, new: { problems: fresh(told), gaps: fresh(gaps) } },
    record: { run, sessions, attention, reported: [...unseen, ...told.flat(), ...gaps.flat()] },
  };
}

/** Notes the run, and that its problems are now known. Call it once people have been told. */
export async function recordRun(ports: Ports, dataset: string, { record }: Conclusion): Promise<void> {
  const body = { ...record, reported: await putDoc(ports.store, record.reported) };
  await commit(ports, runLog, [dataset], async ([head]) => [head?.entry?.body.run === body.run ? undefined : body]);
}
