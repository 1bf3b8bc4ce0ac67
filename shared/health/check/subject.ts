/** Gathers the checks of one dataset from its kind. */

import { parseDay } from "../../base/day.ts";
import { ALL_TIME, overlap, type Span } from "../../base/span.ts";
import { count, some } from "../../base/text.ts";
import { isSourced, type Named } from "../../config/graph.ts";
import { storedTableOf } from "../../config/recorded.ts";
import type { Check } from "../../dataset/check.ts";
import type { Checked, Dataset } from "../../dataset/kind.ts";
import type { Ports } from "../../dataset/ports.ts";
import { spotKey } from "../../dataset/problem.ts";
import { derivedKindOf } from "../../derive/kinds.ts";
import { lostArtifacts } from "../../derive/rebuild.ts";
import { asIfRecorded, helpersOf, sourcesOf } from "../../derive/settings.ts";
import { lostDeliveries, lostRevisions } from "../../ingest/archive.ts";
import { findUnfinished, type Unfinished } from "../../ingest/find-work.ts";
import { distinctRows } from "../../judge/checks.ts";
import { COMMON_RULES } from "../../judge/rules.ts";
import { openDataset, SOURCED_KINDS } from "../../kinds/kinds.ts";
import type { Entry } from "../../store/ports.ts";
import type { Raw } from "../../store/raw.ts";
import { keyOfRaw } from "../../store/raw.ts";
import { type DerivedOutcome, derivedOutcome } from "../status/derived-outcome.ts";
import { isOverdue, isOverdueAfter } from "../status/overdue.ts";
import { readState, type State } from "../status/state.ts";
import { calendarChecks } from "./calendar-checks.ts";
import type { Subject } from "./types.ts";

export async function subjectOf(ports: Ports, named: Named, span: Span, currentOnly: boolean): Promise<Subject> {
  const { name, settings } = named;
  if (isSourced(settings)) return sourcedSubject(ports, openDataset(name, settings), span, currentOnly);
  const derived = await asIfRecorded(ports, name, settings);
  const { shape, order } = settings;
  const sources: Checked[] = [];
  for (const source of await sourcesOf(ports, derived))
    sources.push(checkedAs(source, await readState(ports, source.name)));
  const ofRows = SOURCED_KINDS.flatMap((kind) => kind.checksOfDerived?.(shape, sources, ports.now()) ?? []);
  const ofKind = [...(derivedKindOf(settings).checks?.(ports, name, settings, span) ?? []), ...ofRows];
  const outcome = await derivedOutcome(ports, derived, { span });
  const needsDistinct = order.length > 0 && !ofKind.some((check) => check.name === "duplicates");
  return {
    name,
    table: shape.table,
    kept: shape.kept,
    // Gaps are left to the datasets that have a source, so that each is reported once.
    checks: [
      builtFromInputs(name, outcome),
      ...standingErrors(outcome),
      ...ofKind,
      ...(needsDistinct ? [distinctRows(order)] : []),
    ],
    async lost() {
      const lost = currentOnly ? [] : await lostArtifacts(ports, settings);
      for (const own of [derived, ...(await helpersOf(ports, derived))])
        lost.push(...(await lostRevisions(ports, own.name, span, currentOnly)));
      return lost;
    },
  };
}

async function sourcedSubject(ports: Ports, dataset: Dataset, span: Span, currentOnly: boolean): Promise<Subject> {
  const { name, kind } = dataset;
  const state = await readState(ports, name);
  const table = await storedTableOf(ports, dataset);
  const unfinished = state.recorded && (await findUnfinished(ports, state.recorded, span));
  // What is written and not published fails `hashes`.
  const behind = unfinished?.step === "publish" ? undefined : unfinished;
  const ofCalendar = kind.everySession ? calendarChecks(dataset, state, span, ports.now()) : [];
  const ofKind = kind.checks(checkedAs(dataset, state), ports.now());
  return {
    name,
    table,
    kept: dataset.settings.keep,
    checks: [
      ...ofCalendar,
      ...ofKind,
      ...(kind.overdue ? [notOverdue(dataset, state, span)] : []),
      ...(behind ? [finished(name, behind)] : []),
    ],
    async lost() {
      const inWindow = (file: Entry): boolean => overlap(dataset.pattern.match(file.name)?.span ?? ALL_TIME, span);
      const deliveries = currentOnly ? [] : await lostDeliveries(ports, name, inWindow);
      const revisions = await lostRevisions(ports, name, span, currentOnly);
      return [...revisions, ...deliveries.map(({ body }) => keyOfRaw(name, body as Raw))];
    },
  };
}

function checkedAs(dataset: Dataset, { partitions }: State): Checked {
  const overruled = new Set(partitions.flatMap(({ summary }) => summary.overruled ?? []).map(spotKey));
  return { dataset, overruled: (session, symbol) => overruled.has(spotKey({ session, symbol })) };
}

function notOverdue({ rules }: Dataset, { fileProblems }: State, span: Span): Check {
  const late = fileProblems.filter((own) => isOverdue(own) && own.severity === "error" && !isOverdueAfter(own, span));
  return {
    name: "freshness",
    passes: "no value is overdue",
    fails: () => "the data is stale",
    remedy: rules["stale-series"]!.remedy,
    finish(fail) {
      for (const { message } of late) fail(() => ({ message }));
    },
  };
}

/** Listed only when it fails. */
function finished(dataset: string, { reason, names }: Unfinished): Check {
  return {
    name: "unfinished-work",
    passes: "",
    fails: () => "a run or a decision did not finish",
    remedy: COMMON_RULES["unfinished-work"].remedy,
    finish: (fail) => fail(() => ({ message: `${dataset} ${reason} (${some(names)})` })),
  };
}

/** An error of a derived dataset means rows that are lacking or in doubt, which its files cannot show. Listed only when it fails. */
function standingErrors({ problems, vetoed }: DerivedOutcome): Check[] {
  const errors = problems.filter(({ severity }) => severity === "error");
  if (vetoed || errors.length === 0) return [];
  const check: Check = {
    name: "errors",
    passes: "",
    fails: (failures) => count(failures, "error stands", "errors stand"),
    remedy: "barlake status says what each needs.",
    finish(fail) {
      for (const { session, symbol, rule, message } of errors)
        fail(() => ({
          ...(session !== null && { session: parseDay(session) }),
          ...(symbol !== null && { symbol }),
          message: `${rule}: ${message}`,
        }));
    },
  };
  return [check];
}

function builtFromInputs(dataset: string, { stale, vetoed, waiting }: DerivedOutcome): Check {
  return {
    name: "freshness",
    passes: "it is built from its inputs as they are now",
    fails: () => "the data is stale",
    remedy: `Run barlake run ${dataset}.`,
    finish(fail) {
      if (vetoed) fail(() => ({ message: "its last build was stopped: barlake status says why" }));
      else if (stale > 0) fail(() => ({ message: `${count(stale, "partition")} behind its inputs or settings` }));
      else
        for (const { dataset, reason } of waiting)
          fail(() => ({ message: `it waits for ${dataset}, which ${reason}` }));
    },
  };
}
