import { BAR_COLUMNS, type Bars } from "../bars/columns.ts";
import type { Dataset } from "../config/settings.ts";
import { RunError } from "../errors.ts";
import { asWords, fingerprint } from "../hash.ts";
import type { StepLog } from "../manifest/logs.ts";
import { sessionOn } from "../slices/place.ts";
import { formatDay } from "../time/day.ts";
import { type Choice, spotKey } from "./choose.ts";
import { sliceOrder } from "./ledger.ts";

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

export function checkRows(dataset: Dataset, partition: string, { loaded, overruled, steps }: Choice, bars: Bars): void {
  const { ts, open, high, low, close, volume } = bars;
  if (ts.length !== steps.loaded) broken(dataset, partition, `it has ${ts.length} rows instead of ${steps.loaded}`);
  const { rules, columns } = dataset.settings;
  const mustBeConsistent = rules["inconsistent-ohlc"].severity === "error";
  const mustBePositive = rules["non-positive-price"].severity === "error";
  const hasVolume = columns?.volume !== null;
  const exempt = new Set(overruled.map(spotKey));
  const words = BAR_COLUMNS.map((name) => asWords(bars[name]));

  let at = 0;
  const faultIn = (index: number): string | undefined => {
    const claim = loaded[index]!;
    const [from, to] = [at, at + claim.rows];
    at = to;
    if (index > 0 && sliceOrder(loaded[index - 1]!, claim) >= 0) return "is out of order, or there twice";
    const session = sessionOn(dataset.calendar, claim.session);
    if (!session || dataset.partitions.of(claim.session) !== partition) return "is not a session of this partition";
    const onItsDay = (time: number): boolean =>
      (time >= session.open && time < session.close) || dataset.calendar.dayAt(time) === claim.session;
    if (!onItsDay(ts[from]!) || !onItsDay(ts[to - 1]!)) return "has bars of another day";
    if (fingerprint(words, from, to) !== claim.hash) return "does not hold the values that were judged";
    const strict = exempt.size === 0 || !exempt.has(spotKey(claim));
    for (let i = from; i < to; i++) {
      if (!Number.isInteger(ts[i]) || (i > from && ts[i]! <= ts[i - 1]!)) return "has times that do not increase";
      if (!Number.isFinite(open[i]! + high[i]! + low[i]! + close[i]!)) return "has a missing or infinite price";
      if (hasVolume && !(volume[i]! >= 0)) return "has a missing or negative volume";
      const [least, most] = [Math.min(open[i]!, close[i]!), Math.max(open[i]!, close[i]!)];
      if (strict && mustBeConsistent && (high[i]! < most || low[i]! > least)) return "has an inconsistent bar";
      if (strict && mustBePositive && Math.min(least, low[i]!) <= 0) return "has a price of zero or less";
    }
    return undefined;
  };
  for (let index = 0; index < loaded.length; index++) {
    const fault = faultIn(index);
    if (fault) broken(dataset, partition, `${loaded[index]!.symbol} on ${formatDay(loaded[index]!.session)} ${fault}`);
  }
}
