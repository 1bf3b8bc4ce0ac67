/** From a partition's ledger to its next entry, and the objects that the entry names. */

import { BAR_COLUMNS, type Bars } from "../bars/columns.ts";
import { groupBy } from "../collections.ts";
import { fingerprintText } from "../hash.ts";
import { readDoc, toDoc } from "../manifest/doc.ts";
import type { Revision } from "../manifest/logs.ts";
import type { RecordedDataset } from "../manifest/settings.ts";
import { emptyBars, type Sizes, thinSession } from "../rules/coverage.ts";
import type { Finding, Verdict } from "../rules/finding.ts";
import { findingOrder } from "../rules/problem.ts";
import { quarantine } from "../slices/quarantine.ts";
import type { Entry, Ports, StoredObject } from "../storage/ports.ts";
import { formatTime } from "../time/day.ts";
import { type Choice, choose, spotKey } from "./choose.ts";
import { checkRows, checkSteps } from "./contract.ts";
import { encodeFile } from "./file.ts";
import { type Claim, changesBetween, type Ledger, packLedger } from "./ledger.ts";
import { spanOf } from "./partitioning.ts";
import { gatherRows, type Replay } from "./replay.ts";
import type { Rulings } from "./rulings.ts";
import { type Summary, summarisePresence, summariseSessions } from "./summary.ts";

/** What the partitions of one batch share. */
export interface Batch {
  ports: Ports;
  dataset: RecordedDataset;
  run: string;
  compare(claim: Claim): Verdict[];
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
  const choice = choose(ledger, rulings, batch.compare);
  checkSteps(dataset, partition, choice.steps);
  const previous = head && (await readDoc(ports.store, head.body.summary));
  const changed = new Set(
    changesBetween(before.loaded, choice.loaded).map((change) => (change.after ?? change.before)!.session),
  );

  let file = head?.body.file ?? null;
  let empty = previous?.emptyBars ?? [];
  if (choice.loaded.length === 0) {
    file = null;
    empty = [];
  } else if (changed.size > 0 || head?.body.settings.epoch !== dataset.recorded.epoch) {
    const bars = await gatherRows(partition, choice.loaded, batch.replay);
    checkRows(dataset, partition, choice, bars);
    empty = dataset.daily ? [] : emptyBars(dataset, choice.loaded, bars);
    if (changed.size > 0) {
      const encoded = await encodeFile(dataset.name, partition, choice.loaded, bars);
      file = encoded.file;
      objects.push(encoded.object);
    }
  }
  await quarantineOutliers(batch, partition, choice, previous);

  const sessions = summariseSessions(choice, previous, changed, batch.run);
  const coverage = sessions.flatMap(({ day, symbols, rows }) => {
    const verdicts = rows === 0 ? [] : [...thinSession(dataset, batch.sizes, day), ...empty];
    return verdicts.map((verdict): Finding => {
      return { session: day, symbol: null, file: null, ...verdict, hash: fingerprintText(`${symbols}/${rows}`) };
    });
  });
  const summary: Summary = {
    sessions,
    findings: [...choice.findings, ...coverage.filter((finding) => !rulings.on(finding))].sort(findingOrder),
    ...(choice.overruled.length > 0 && { overruled: choice.overruled }),
    ...(choice.excused.length > 0 && { excused: choice.excused }),
    ...(empty.length > 0 && { emptyBars: empty }),
    ...(dataset.settings.symbols && { present: summarisePresence(choice, spanOf(partition).from) }),
  };

  const sameLedger =
    head && ledger === before && choice.loaded.every((claim, i) => claim === before.loaded[i]) && changed.size === 0;
  return {
    file,
    settings: dataset.recorded,
    inputs,
    ledger: sameLedger ? head.body.ledger : toDoc(packLedger({ ...ledger, loaded: choice.loaded }), objects),
    summary: toDoc(summary, objects),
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
  const errorsOf = (findings: Finding[] = []): Map<string, Finding[]> =>
    groupBy(
      findings.filter(({ severity }) => severity === "error"),
      (finding) => `${finding.hash}/${spotKey(finding)}`,
    );
  const [errors, known] = [errorsOf(choice.findings), errorsOf(previous?.findings)];
  const keyOf = (claim: Claim): string => `${claim.hash}/${spotKey(claim)}`;
  const fresh = choice.outliers.filter((claim) => errors.has(keyOf(claim)) && !known.has(keyOf(claim)));
  for (const [part, claims] of groupBy(fresh, (claim) => claim.part)) {
    const cells = rowsOf(claims, await gatherRows(partition, claims, batch.replay));
    const findings = claims.flatMap((claim) => errors.get(keyOf(claim))!);
    batch.objects.push(
      ...quarantine(batch.dataset.name, part, findings, { header: `symbol,${BAR_COLUMNS.join()}`, cells }),
    );
  }
}

function* rowsOf(claims: Claim[], { ts, open, high, low, close, volume }: Bars): Iterable<(string | number | null)[]> {
  let i = 0;
  for (const { symbol, rows } of claims) {
    for (const end = i + rows; i < end; i++) {
      yield [
        symbol,
        formatTime(ts[i]!),
        open[i]!,
        high[i]!,
        low[i]!,
        close[i]!,
        Number.isNaN(volume[i]) ? null : volume[i]!,
      ];
    }
  }
}
