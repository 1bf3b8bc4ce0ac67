/** The output contract. What is about to be committed is checked afresh, in case a rule has failed to ensure it. */

import { formatDay } from "../base/day.ts";
import { RunError } from "../base/errors.ts";
import { asWords, fingerprint } from "../base/hash.ts";
import type { Dataset } from "../dataset/kind.ts";
import { spotKey } from "../dataset/problem.ts";
import { type SliceVersion, sliceOrder } from "../dataset/provenance.ts";
import { countOf, type Rows } from "../table/rows.ts";
import type { Choice } from "./choose.ts";

function broken(dataset: Dataset, partition: string, what: string): never {
  throw new RunError(
    `${dataset.name} ${partition} breaks the output contract, and was not committed: ${what}. Please report this.`,
  );
}

export function checkSteps(dataset: Dataset, partition: string, { steps }: Choice): void {
  const { rowsIn, loaded, quarantined, dropped } = steps;
  if (rowsIn === loaded + quarantined + dropped) return;
  const went = `${loaded} were loaded, ${quarantined} quarantined and ${dropped} dropped`;
  broken(dataset, partition, `${rowsIn} rows came in, but ${went}`);
}

export function checkRows(dataset: Dataset, partition: string, { loaded, overruled, steps }: Choice, rows: Rows): void {
  if (countOf(rows) !== steps.loaded)
    broken(dataset, partition, `it has ${countOf(rows)} rows instead of ${steps.loaded}`);
  const exempt = new Set(overruled.map(spotKey));
  const words = dataset.columns.map((name) => asWords(rows[name]!));
  const ownFault = dataset.kind.contract(dataset, rows);

  const faultIn = (version: SliceVersion, before: SliceVersion | undefined, from: number): string | undefined => {
    const to = from + version.rows;
    if (before && sliceOrder(before, version) >= 0) return "is out of order, or there twice";
    if (dataset.partitions.of(version.session) !== partition) return "is not of this partition";
    if (fingerprint(words, from, to) !== version.hash) return "does not hold the values that were judged";
    return ownFault(version, from, to, exempt.size === 0 || !exempt.has(spotKey(version)));
  };
  for (let i = 0, at = 0; i < loaded.length; at += loaded[i++]!.rows) {
    const version = loaded[i]!;
    const fault = faultIn(version, loaded[i - 1], at);
    if (fault) broken(dataset, partition, `${version.symbol} on ${formatDay(version.session)} ${fault}`);
  }
}
