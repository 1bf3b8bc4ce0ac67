import { formatDay } from "../base/day.ts";
import { RunError } from "../base/errors.ts";
import { asWords, fingerprint } from "../base/hash.ts";
import type { StepLog } from "../dataset/logs.ts";
import { type Claim, sliceOrder } from "../dataset/provenance.ts";
import type { Dataset } from "../dataset/settings.ts";
import { sessionOn } from "../judge/prices/place.ts";
import { countOf, type Rows } from "../table/rows.ts";
import { type Choice, spotKey } from "./choose.ts";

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

  const faultIn = (claim: Claim, before: Claim | undefined, from: number, to: number): string | undefined => {
    if (before && sliceOrder(before, claim) >= 0) return "is out of order, or there twice";
    if (dataset.partitions.of(claim.session) !== partition) return "is not of this partition";
    if (dataset.kind.series && !(isOn(dataset, claim, rows.ts![from]!) && isOn(dataset, claim, rows.ts![to - 1]!))) {
      return "has rows that are not of a session on that day";
    }
    if (fingerprint(words, from, to) !== claim.hash) return "does not hold the values that were judged";
    return ownFault(claim, from, to, exempt.size === 0 || !exempt.has(spotKey(claim)));
  };
  for (let i = 0, at = 0; i < loaded.length; at += loaded[i++]!.rows) {
    const claim = loaded[i]!;
    const fault = faultIn(claim, loaded[i - 1], at, at + claim.rows);
    if (fault) broken(dataset, partition, `${claim.symbol} on ${formatDay(claim.session)} ${fault}`);
  }
}

function isOn({ calendar }: Dataset, { session: day }: Claim, time: number): boolean {
  const session = sessionOn(calendar, day);
  return session !== undefined && ((time >= session.open && time < session.close) || calendar.dayAt(time) === day);
}
