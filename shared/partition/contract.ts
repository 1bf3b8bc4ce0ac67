import { formatDay } from "../base/day.ts";
import { RunError } from "../base/errors.ts";
import { asWords, fingerprint } from "../base/hash.ts";
import type { Dataset } from "../dataset/kind.ts";
import type { StepLog } from "../dataset/logs.ts";
import { spotKey } from "../dataset/problem.ts";
import { type SliceVersion, sliceOrder } from "../dataset/provenance.ts";
import { countOf, type Rows } from "../table/rows.ts";
import type { Choice } from "./choose.ts";

/** The output contract: checked on what is about to be committed, apart from the rules that should have ensured it. */

function broken(dataset: Dataset, partition: string, what: string): never {
  throw new RunError(
    `${dataset.name} ${partition} breaks the output contract, and was not committed: ${what}. Please report this.`,
  );
}

export function checkSteps(
  dataset: Dataset,
  partition: string,
  { rowsIn, loaded, quarantined, dropped }: StepLog,
): void {
  if (rowsIn === loaded + quarantined + dropped) return;
  broken(
    dataset,
    partition,
    `${rowsIn} rows came in, but ${loaded} were loaded, ${quarantined} quarantined and ${dropped} dropped`,
  );
}

export function checkRows(dataset: Dataset, partition: string, { loaded, overruled, steps }: Choice, rows: Rows): void {
  if (countOf(rows) !== steps.loaded)
    broken(dataset, partition, `it has ${countOf(rows)} rows instead of ${steps.loaded}`);
  const exempt = new Set(overruled.map(spotKey));
  const words = dataset.columns.map((name) => asWords(rows[name]!));
  const ownFault = dataset.kind.contract(dataset, rows);

  const faultIn = (
    version: SliceVersion,
    before: SliceVersion | undefined,
    from: number,
    to: number,
  ): string | undefined => {
    if (before && sliceOrder(before, version) >= 0) return "is out of order, or there twice";
    if (dataset.partitions.of(version.session) !== partition) return "is not of this partition";

    if (fingerprint(words, from, to) !== version.hash) return "does not hold the values that were judged";
    return ownFault(version, from, to, exempt.size === 0 || !exempt.has(spotKey(version)));
  };
  for (let i = 0, at = 0; i < loaded.length; at += loaded[i++]!.rows) {
    const version = loaded[i]!;
    const fault = faultIn(version, loaded[i - 1], at, at + version.rows);
    if (fault) broken(dataset, partition, `${version.symbol} on ${formatDay(version.session)} ${fault}`);
  }
}
