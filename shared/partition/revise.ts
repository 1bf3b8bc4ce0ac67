/** From a partition's provenance to its next entry, and the objects that the entry names. */

import { groupBy } from "../base/collections.ts";
import { type Day, NO_DAY } from "../base/day.ts";
import { fingerprintText } from "../base/hash.ts";
import type { Comparison } from "../dataset/kind.ts";
import type { Revision, Summary } from "../dataset/logs.ts";
import { packProvenance, provenanceJson } from "../dataset/packed-provenance.ts";
import type { Ports } from "../dataset/ports.ts";
import { problemOrder, type StoredProblem, valueKey } from "../dataset/problem.ts";
import { forEachChange, type Provenance } from "../dataset/provenance.ts";
import { errorsByValue, quarantineVersions } from "../judge/quarantine.ts";
import type { RecordedDataset } from "../kinds/recorded.ts";
import { readDoc, toDoc } from "../store/doc.ts";
import type { Entry, StoredObject } from "../store/ports.ts";
import { spanOf } from "../table/partitioning.ts";
import { shiftsIn } from "./basis/shifts.ts";
import { type Choice, choose } from "./choose.ts";
import { checkRows, checkSteps } from "./contract.ts";
import type { DecisionsInForce } from "./decided.ts";
import { encodeFile } from "./file.ts";
import { gatherRows, type Replay } from "./replay.ts";
import { summarisePresence, summariseSessions } from "./summary.ts";

/** What the partitions of one batch share. */
export interface WriteContext {
  ports: Ports;
  dataset: RecordedDataset;
  run: string;
  comparison: Comparison | undefined;
  replay: Replay;
  /** To be put before any entry is appended. */
  objects: StoredObject[];
}

/** A stale partition, with all that it is to be made from. */
export interface Draft {
  partition: string;
  head: Entry<Revision> | undefined;
  /** The provenance of `head`. */
  before: Provenance;
  provenance: Provenance;
  inputs: Revision["inputs"];
  inForce: DecisionsInForce;
}

export async function revise(context: WriteContext, draft: Draft): Promise<Revision> {
  const { partition, head, before, provenance, inputs, inForce } = draft;
  const { ports, dataset, comparison, objects } = context;
  const choice = choose(dataset.rules, provenance, inForce, comparison?.slicesOf(partition) ?? (() => []));
  checkSteps(dataset, partition, choice);
  const previous = head && (await readDoc(ports.store, head.body.summary));
  const changed = new Set<Day>();
  forEachChange(before.loaded, choice.loaded, (old, next) => changed.add((next ?? old)!.session));

  let file = head?.body.file ?? null;
  let ofLoaded = previous?.emptyBars ?? [];
  if (choice.loaded.length === 0) {
    file = null;
    ofLoaded = [];
  } else if (changed.size > 0 || head?.body.settings.epoch !== dataset.recorded.epoch) {
    const rows = await gatherRows(dataset, partition, choice.loaded, context.replay);
    checkRows(dataset, partition, choice, rows);
    ofLoaded = dataset.kind.judgeLoaded?.(dataset, choice.loaded, rows) ?? [];
    if (changed.size > 0) {
      const encoded = await encodeFile(dataset, partition, choice.loaded, rows, ports.toParquet);
      file = encoded.file;
      objects.push(encoded.object);
    }
  }
  await quarantineOutliers(context, partition, choice, previous);

  // After a change of interval or kind, a partition of the old shape must not speak for the new ones' sessions.
  const isInUse = dataset.partitions.of(Math.max(spanOf(partition).from, NO_DAY)) === partition;
  const sessions = isInUse ? summariseSessions(choice, previous, changed, context.run) : [];
  const coverage = sessions.flatMap(({ day, symbols, rows }) => {
    const verdicts = rows === 0 ? [] : [...(comparison?.session?.(day) ?? []), ...ofLoaded];
    return verdicts.map((verdict): StoredProblem => {
      return { session: day, symbol: null, file: null, ...verdict, hash: fingerprintText(`${symbols}/${rows}`) };
    });
  });
  const summary: Summary = {
    sessions,
    findings: [...choice.problems, ...coverage.filter((problem) => !inForce.on(problem))].sort(problemOrder),
    ...(choice.overruled.length > 0 && { overruled: choice.overruled }),
    ...(choice.excused.length > 0 && { excused: choice.excused }),
    ...(choice.withdrawn.length > 0 && { withdrawn: choice.withdrawn }),
    ...(ofLoaded.length > 0 && { emptyBars: ofLoaded }),
    ...(dataset.kind.everySession &&
      dataset.settings.symbols && { present: summarisePresence(choice, spanOf(partition).from) }),
  };

  const shifts = dataset.kind.mayRebase ? shiftsIn(provenance) : [];
  const sameProvenance =
    head &&
    provenance === before &&
    choice.loaded.every((version, i) => version === before.loaded[i]) &&
    changed.size === 0;
  return {
    file,
    revision: head && head.body.file?.sha256 === file?.sha256 ? head.body.revision : (head?.seq ?? 0) + 1,
    settings: dataset.recorded,
    inputs,
    ledger: sameProvenance
      ? head.body.ledger
      : toDoc(packProvenance({ ...provenance, loaded: choice.loaded }), objects, provenanceJson),
    summary: toDoc(summary, objects),
    ...(shifts.length > 0 && { shifts: toDoc(shifts, objects) }),
    steps: choice.steps,
  };
}

/** Validate could not know that these would be refused, so their rows are set aside here. */
async function quarantineOutliers(
  context: WriteContext,
  partition: string,
  choice: Choice,
  previous: Summary | undefined,
): Promise<void> {
  if (choice.outliers.length === 0) return;
  const [errors, known] = [errorsByValue(choice.problems), errorsByValue(previous?.findings ?? [])];
  const fresh = choice.outliers.filter((version) => errors.has(valueKey(version)) && !known.has(valueKey(version)));
  for (const versions of groupBy(fresh, (version) => version.part).values()) {
    const rows = await gatherRows(context.dataset, partition, versions, context.replay);
    context.objects.push(...quarantineVersions(context.dataset, versions, errors, rows));
  }
}
