import { NO_DAY, parseDay } from "../../base/day.ts";
import { fingerprintText } from "../../base/hash.ts";
import type { Span } from "../../base/span.ts";
import { type Reported, runLog } from "../../dataset/logs.ts";
import type { Ports } from "../../dataset/ports.ts";
import type { RuleId } from "../../dataset/rules.ts";
import type { Dataset } from "../../dataset/settings.ts";
import { COVERAGE_RULES } from "../../judge/prices/coverage.ts";
import { commit, readHead } from "../../store/commit.ts";
import { readDoc, toDoc } from "../../store/doc.ts";
import type { StoredObject } from "../../store/ports.ts";
import { assess } from "./assess.ts";
import { type Outcome, toOutcome } from "./outcome.ts";
import { readState } from "./state.ts";

export interface RunOutcome extends Outcome {
  /** The positions in `problems` and `gaps` of those that no earlier run reported. */
  new: { problems: number[]; gaps: number[] };
}

export interface Conclusion<T extends Outcome = Outcome> {
  outcome: T & RunOutcome;
  /** Notes the run, and that its problems are now known. Call it once people have been told. */
  record(): Promise<void>;
}

/**
 * Judges a run of one dataset from the manifest alone, and tells new problems from those already reported.
 * Without `newGaps`, a gap that nobody has been told of is left for a later run to report.
 */
export async function conclude(
  ports: Ports,
  dataset: Dataset,
  span: Span,
  run: string,
  { newGaps = true }: { newGaps?: boolean } = {},
): Promise<Conclusion> {
  const assessment = assess(dataset, await readState(ports, dataset.name), span, ports.now(), run);
  // Not by message: its line numbers move each time a history is delivered again.
  const problems = assessment.problems.map(
    ({ session, symbol, file, rule, hash }): Reported => [
      session,
      fingerprintText(JSON.stringify([session, symbol, file, rule, hash])),
    ],
  );
  return tellNewFromKnown(ports, { dataset: dataset.name, span, run, newGaps }, toOutcome(assessment), problems);
}

/** `problems` identifies each of the outcome's, in their order. */
export async function tellNewFromKnown<T extends Outcome>(
  ports: Ports,
  { dataset, span, run, newGaps = true }: { dataset: string; span: Span; run: string; newGaps?: boolean },
  outcome: T,
  problems: Reported[],
): Promise<Conclusion<T>> {
  const last = await readHead(ports, runLog, dataset);
  const before = last ? await readDoc(ports.store, last.body.reported) : [];
  const known = new Set(before.map(([, key]) => key));
  const gaps = outcome.gaps.map(({ session, state, missing }): Reported[] => {
    const lacks = state === "pending" ? [] : missing.length > 0 ? missing : state === "unpublished" ? [""] : [];
    const keys = lacks.map((symbol): Reported => [parseDay(session), fingerprintText(`${session}/${symbol}`)]);
    return keys.filter(([, key]) => newGaps || known.has(key));
  });
  // A session that is thin may only be half delivered.
  const told = problems.map((problem, i) =>
    newGaps || known.has(problem[1]) || !COVERAGE_RULES.includes(outcome.problems[i]!.rule as RuleId) ? [problem] : [],
  );
  const fresh = (items: Reported[][]): number[] =>
    items.flatMap((keys, i) => (keys.some(([, key]) => !known.has(key)) ? [i] : []));

  return {
    outcome: { ...outcome, new: { problems: fresh(told), gaps: fresh(gaps) } },
    async record() {
      const unseen = before.filter(
        ([session]) => session !== null && session !== NO_DAY && (session < span.from || session > span.to),
      );
      const objects: StoredObject[] = [];
      const reported = toDoc([...unseen, ...told.flat(), ...gaps.flat()], objects);
      await ports.store.put(objects);
      const { loaded, unchanged, quarantined, unpublished, pending, attention } = outcome;
      const body = { run, sessions: { loaded, unchanged, quarantined, unpublished, pending }, attention, reported };
      await commit(ports, runLog, [dataset], async ([head]) => [head?.entry?.body.run === run ? undefined : body]);
    },
  };
}
