/** The output contract. What is about to be committed is checked afresh, in case a rule has failed to ensure it. */

import { formatDay } from "../base/day.ts";
import { RunError } from "../base/errors.ts";
import { inSpan } from "../base/span.ts";
import { fingerprintsOf } from "../dataset/fingerprints.ts";
import type { Dataset } from "../dataset/kind.ts";
import { spotKey } from "../dataset/problem.ts";
import type { Holding } from "../dataset/provenance.ts";
import { isRange, lastSession, lowestBit, sliceOrder } from "../dataset/provenance.ts";
import { spanOf } from "../table/partitioning.ts";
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

/** Passes on the blocks of a partition's rows, having checked each. */
export async function* checkRows(
  dataset: Dataset,
  partition: string,
  { overruled, steps }: Choice,
  blocks: AsyncIterable<[Holding[], Rows]>,
): AsyncIterable<[Holding[], Rows]> {
  const exempt = new Set(overruled.map(spotKey));
  const span = spanOf(partition);
  let before: Holding | undefined;
  let total = 0;

  function checkBlock(holdings: Holding[], rows: Rows): void {
    const { hash, detail } = fingerprintsOf(dataset, rows);
    const ownFault = dataset.kind.contract(dataset, rows);
    const faultIn = (holding: Holding, from: number): string | undefined => {
      const to = from + holding.rows;
      const follows =
        !before ||
        (before.symbol === holding.symbol && isRange(before)
          ? lastSession(before) < holding.session
          : sliceOrder(before, holding) < 0);
      if (!follows) return "is out of order, or there twice";
      if (!inSpan(holding.session, span) || !inSpan(lastSession(holding), span)) return "is not of this partition";
      const isAsJudged =
        Number.isNaN(holding.hash) || (hash(from, to) === holding.hash && detail(from, to) === holding.detail);
      if (!isAsJudged) return "does not hold the values that were judged";
      if (!isRange(holding))
        return ownFault(holding.session, from, to, exempt.size === 0 || !exempt.has(spotKey(holding)));
      let fault: string | undefined;
      for (let mask = holding.days, row = from; mask !== 0 && !fault; mask &= mask - 1, row++) {
        fault = ownFault(holding.session + lowestBit(mask), row, row + 1, true);
      }
      return fault;
    };
    let at = 0;
    for (const holding of holdings) {
      const fault = faultIn(holding, at);
      if (fault) broken(dataset, partition, `${holding.symbol} on ${formatDay(holding.session)} ${fault}`);
      at += holding.rows;
      before = holding;
    }
  }

  for await (const [holdings, rows] of blocks) {
    checkBlock(holdings, rows);
    total += countOf(rows);
    yield [holdings, rows];
  }
  if (total !== steps.loaded) broken(dataset, partition, `it has ${total} rows instead of ${steps.loaded}`);
}
