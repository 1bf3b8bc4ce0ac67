/** Quality tests on a dataset's files as a reader finds them. */

import { formatDay } from "../../base/day.ts";
import { canonicalJson } from "../../base/hash.ts";
import type { Progress } from "../../base/progress.ts";
import type { Span } from "../../base/span.ts";
import type { Named } from "../../config/graph.ts";
import { type Check, type Fail, type Failure, MEND } from "../../dataset/check.ts";
import type { Ports } from "../../dataset/ports.ts";
import { type Survey, survey } from "../../ingest/survey.ts";
import { scan } from "./scan.ts";
import { subjectOf } from "./subject.ts";
import { tableChecks } from "./table-checks.ts";
import type { CheckOutcome, CheckResult, Inspection } from "./types.ts";

export interface CheckOptions {
  /** The most examples that each failed check lists. */
  limit?: number | undefined;
  /** Leave out earlier revisions and `crudo/`, which grow with the lake and not with the window. */
  currentOnly?: boolean;
  onProgress?: ((progress: Progress) => void) | undefined;
}

const LIMIT = 10;
const MOST_TRIES = 3;

/** Checks a dataset of any kind. A failure does not count if a run changed the dataset meanwhile: it is checked again. */
export async function check(
  ports: Ports,
  dataset: Named,
  span: Span,
  options: CheckOptions = {},
): Promise<CheckResult> {
  const { name } = dataset;
  const picture = ({ expected, publishers }: Survey): string => canonicalJson([[...expected], publishers]);
  let found = await survey(ports, name, span);
  for (let tries = 1; ; tries++) {
    const subject = await subjectOf(ports, dataset, span, options.currentOnly ?? false);
    const result = await runChecks({ ...subject, ...found, ports, span, readings: new Map() }, options);
    if (result.passed || tries === MOST_TRIES) return result;
    const again = await survey(ports, name, span);
    if (picture(again) === picture(found)) return result;
    found = again;
  }
}

async function runChecks(inspection: Inspection, { limit = LIMIT, onProgress }: CheckOptions): Promise<CheckResult> {
  const { name: dataset, publishers, readings } = inspection;
  const tallies = [...inspection.checks, ...tableChecks(inspection)].map((own) => tally(own, limit));
  const ofSlices = tallies.filter(({ own }) => own.slice);

  let rows = 0;
  await scan(inspection, {
    file(file) {
      onProgress?.({ dataset, stage: "reading files", done: readings.size, total: publishers[0]!.shown.length });
      if (!file) return;
      if (ofSlices.length === 0) rows += file.frame.rows;
      for (const { own, fail } of tallies) own.file?.(file, fail);
    },
    slice(slice) {
      rows += slice.to - slice.from;
      for (const { own, fail } of ofSlices) own.slice!(slice, fail);
    },
  });
  for (const { own, fail } of tallies) await own.finish?.(fail);
  const checks = tallies.map(({ outcome }) => outcome());
  return { passed: checks.every(({ passed }) => passed), files: readings.size, rows, checks };
}

function tally(own: Check, limit: number): { own: Check; fail: Fail; outcome(): CheckOutcome } {
  const examples: Failure[] = [];
  let failures = 0;
  return {
    own,
    fail(describe, weight = 1) {
      failures += weight;
      if (examples.length < limit) examples.push(describe());
    },
    outcome: () => ({
      name: own.name,
      passed: failures === 0,
      message: failures === 0 ? own.passes : own.fails(failures),
      failures,
      examples: examples.map(({ session, symbol = null, file = null, message }) => {
        return { session: session === undefined ? null : formatDay(session), symbol, file, message };
      }),
      remedy: failures === 0 ? null : (own.remedy ?? MEND),
    }),
  };
}
