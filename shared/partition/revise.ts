/** From a partition's ledger to its next entry, and the objects that the entry names. */

import { groupBy } from "../base/collections.ts";
import { type Day, NO_DAY } from "../base/day.ts";
import { fingerprintText } from "../base/hash.ts";
import type { Revision } from "../dataset/logs.ts";
import { ledgerJson, packLedger } from "../dataset/packed-provenance.ts";
import { findingOrder } from "../dataset/problem.ts";
import { forEachChange, type Ledger } from "../dataset/provenance.ts";
import type { RecordedDataset } from "../dataset/settings-log.ts";
import { emptyBars, type Sizes, thinSession } from "../judge/prices/coverage.ts";
import { errorsByValue, quarantineClaims } from "../judge/quarantine.ts";
import type { Finding } from "../judge/verdict.ts";
import type { Bars } from "../kinds/bars/columns.ts";
import { readDoc, toDoc } from "../store/doc.ts";
import type { Entry, Ports, StoredObject } from "../store/ports.ts";
import { spanOf } from "../table/partitioning.ts";
import { shiftsIn } from "./basis/shifts.ts";
import { type Choice, type Compare, choose, valueKey } from "./choose.ts";
import { checkRows, checkSteps } from "./contract.ts";
import type { Rulings } from "./decided.ts";
import { encodeFile } from "./file.ts";
import { gatherRows, type Replay } from "./replay.ts";
import { type Summary, summarisePresence, summariseSessions } from "./summary.ts";

/** What the partitions of one batch share. */
export interface Batch {
  ports: Ports;
  dataset: RecordedDataset;
  run: string;
  compareIn(partition: string): Compare;
  sizes: Sizes;
  replay: Replay;
  /** To be put before any entry is appended. */
  objects: StoredObject[];
}

export interface Draft {
  partition: string;
  head: Entry<Revision> | undefined;
  /** The ledger of `head`. */
  before: Ledger;
  ledger: Ledger;
  inputs: Revision["inputs"];
  rulings: Rulings;
}

export async function revise(
  batch: Batch,
  { partition, head, before, ledger, inputs, rulings }: Draft,
): Promise<Revision> {
  const { ports, dataset, objects } = batch;
  const choice = choose(ledger, rulings, batch.compareIn(partition));
  checkSteps(dataset, partition, choice.steps);
  const previous = head && (await readDoc(ports.store, head.body.summary));
  const changed = new Set<Day>();
  forEachChange(before.loaded, choice.loaded, (old, next) => changed.add((next ?? old)!.session));

  let file = head?.body.file ?? null;
  let empty = previous?.emptyBars ?? [];
  if (choice.loaded.length === 0) {
    file = null;
    empty = [];
  } else if (changed.size > 0 || head?.body.settings.epoch !== dataset.recorded.epoch) {
    const rows = await gatherRows(dataset, partition, choice.loaded, batch.replay);
    checkRows(dataset, partition, choice, rows);
    empty = emptyBars(dataset, choice.loaded, rows as Bars);
    if (changed.size > 0) {
      const encoded = await encodeFile(dataset, partition, choice.loaded, rows, ports.toParquet);
      file = encoded.file;
      objects.push(encoded.object);
    }
  }
  await quarantineOutliers(batch, partition, choice, previous);

  // After a change of interval or kind, a partition of the old shape must not speak for the new ones' sessions.
  const isInUse = dataset.partitions.of(Math.max(spanOf(partition).from, NO_DAY)) === partition;
  const sessions = isInUse ? summariseSessions(choice, previous, changed, batch.run) : [];
  const coverage = sessions.flatMap(({ day, symbols, rows }) => {
    const verdicts = rows === 0 || !dataset.kind.series ? [] : [...thinSession(dataset, batch.sizes, day), ...empty];
    return verdicts.map((verdict): Finding => {
      return { session: day, symbol: null, file: null, ...verdict, hash: fingerprintText(`${symbols}/${rows}`) };
    });
  });
  const summary: Summary = {
    sessions,
    findings: [...choice.findings, ...coverage.filter((finding) => !rulings.on(finding))].sort(findingOrder),
    ...(choice.overruled.length > 0 && { overruled: choice.overruled }),
    ...(choice.excused.length > 0 && { excused: choice.excused }),
    ...(choice.withdrawn.length > 0 && { withdrawn: choice.withdrawn }),
    ...(empty.length > 0 && { emptyBars: empty }),
    ...(dataset.kind.series &&
      dataset.settings.symbols && { present: summarisePresence(choice, spanOf(partition).from) }),
  };

  const shifts = dataset.kind.series ? shiftsIn(ledger) : [];
  const sameLedger =
    head && ledger === before && choice.loaded.every((claim, i) => claim === before.loaded[i]) && changed.size === 0;
  return {
    file,
    revision: head && head.body.file?.sha256 === file?.sha256 ? head.body.revision : (head?.seq ?? 0) + 1,
    settings: dataset.recorded,
    inputs,
    ledger: sameLedger
      ? head.body.ledger
      : toDoc(packLedger({ ...ledger, loaded: choice.loaded }), objects, ledgerJson),
    summary: toDoc(summary, objects),
    ...(shifts.length > 0 && { shifts: toDoc(shifts, objects) }),
    steps: choice.steps,
  };
}

/** Validate could not know that these would be refused, so their rows are set aside here. */
async function quarantineOutliers(
  batch: Batch,
  partition: string,
  choice: Choice,
  previous: Summary | undefined,
): Promise<void> {
  if (choice.outliers.length === 0) return;
  const [errors, known] = [errorsByValue(choice.findings), errorsByValue(previous?.findings ?? [])];
  const fresh = choice.outliers.filter((claim) => errors.has(valueKey(claim)) && !known.has(valueKey(claim)));
  for (const claims of groupBy(fresh, (claim) => claim.part).values()) {
    const rows = await gatherRows(batch.dataset, partition, claims, batch.replay);
    batch.objects.push(...quarantineClaims(batch.dataset, claims, errors, rows));
  }
}
