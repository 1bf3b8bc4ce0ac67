/** Quality tests on a dataset's files as a reader finds them. */

import { formatDay } from "../../base/day.ts";
import { canonicalJson } from "../../base/hash.ts";
import type { Progress } from "../../base/progress.ts";
import type { Span } from "../../base/span.ts";
import type { Check, CheckOutcome, CheckResult, Fail, Failure, Subject } from "../../dataset/check.ts";
import type { Ports } from "../../dataset/ports.ts";
import type { Dataset } from "../../dataset/settings.ts";
import { type Survey, survey } from "../../ingest/survey.ts";
import { readState } from "../status/state.ts";
import { calendarChecks } from "./calendar-checks.ts";
import { kindChecks } from "./kind-checks.ts";
import { hasBarColumns, scan } from "./scan.ts";
import { barChecks, seriesChecks } from "./series-checks.ts";
import { type Readings, tableChecks } from "./table-checks.ts";
import { termsOf } from "./terms.ts";

export type { CheckOutcome, CheckResult };

export interface CheckOptions {
  /** The most examples that each failed check lists. */
  limit?: number | undefined;
  onProgress?: ((progress: Progress) => void) | undefined;
}

const LIMIT = 10;
const MOST_TRIES = 3;

/** Checks a dataset that has a source, within `span`. */
export function check(ports: Ports, dataset: Dataset, span: Span, options: CheckOptions = {}): Promise<CheckResult> {
  const { name, table, kind, settings } = dataset;
  return checkSubject(ports, name, span, options, async () => {
    if (!kind.series) return { name, table, checks: kindChecks(settings.kind, undefined) };
    const state = await readState(ports, name);
    const terms = termsOf(dataset, state);
    const checks = [...calendarChecks(dataset, state, span, ports.now()), ...kindChecks(settings.kind, terms)];
    return { name, table, terms, checks };
  });
}

/** Checks a table of any kind. A failure does not count if a run changed the table meanwhile: it is checked again. */
export async function checkSubject(
  ports: Ports,
  name: string,
  span: Span,
  options: CheckOptions,
  describe: () => Promise<Subject>,
): Promise<CheckResult> {
  const picture = ({ expected, publishers }: Survey): string => canonicalJson([[...expected], publishers]);
  let found = await survey(ports, name, span);
  for (let tries = 1; ; tries++) {
    const result = await runChecks(ports, await describe(), found, span, options);
    if (result.passed || tries === MOST_TRIES) return result;
    const again = await survey(ports, name, span);
    if (picture(again) === picture(found)) return result;
    found = again;
  }
}

async function runChecks(
  ports: Ports,
  subject: Subject,
  found: Survey,
  span: Span,
  { limit = LIMIT, onProgress }: CheckOptions,
): Promise<CheckResult> {
  const { table, terms } = subject;
  const readings: Readings = new Map();
  const tallies = [
    ...subject.checks,
    ...(terms && hasBarColumns(table.columns) ? barChecks(terms) : []),
    ...(terms ? seriesChecks(terms, ports.now()) : []),
    ...tableChecks(ports, subject, found, readings),
  ].map((own) => tally(own, limit));
  const ofSlices = tallies.filter(({ own }) => own.slice);

  let rows = 0;
  await scan(ports.store, subject, found, span, {
    file({ key }, sha256, file) {
      readings.set(key, { sha256, readable: file !== undefined });
      onProgress?.({
        dataset: subject.name,
        stage: "reading files",
        done: readings.size,
        total: found.publishers[0]!.shown.length,
      });
      if (!file) return;
      if (!terms) rows += file.frame.rows;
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
      remedy: failures === 0 ? null : own.remedy,
    }),
  };
}
