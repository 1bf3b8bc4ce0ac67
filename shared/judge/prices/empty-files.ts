/** Files with a header and no rows that are no fault, since there was nothing to put in them. */

import { median } from "../../base/collections.ts";
import { siblingsAmong } from "../../dataset/part-names.ts";
import type { StoredProblem } from "../../dataset/problem.ts";
import { NO_RECORDS, NO_ROWS } from "../../decode/messages.ts";
import { DAYS_AFTER, DAYS_BEFORE } from "../neighbourhood.ts";
import { isPageSize } from "./lacking-part.ts";
import type { PriceDataset } from "./settings.ts";
import type { Tape, Tapes } from "./tapes.ts";

/** A symbol with no more rows than this on most days has none on some. */
const FEW_ROWS = 10;

export function rightlyEmpty(
  { kind }: PriceDataset,
  { tapeOn, tapesFrom }: Tapes,
): (problem: StoredProblem) => boolean {
  function isThin(symbol: string, { session: { day } }: Tape): boolean {
    const rows = [...tapesFrom(day, -1, DAYS_BEFORE), ...tapesFrom(day, 1, DAYS_AFTER)].flatMap(
      ({ bySymbol }) => bySymbol.get(symbol)?.map((reach) => reach.rows) ?? [],
    );
    return !kind.rowsPerSession && rows.length > 0 && median(rows) <= FEW_ROWS;
  }
  return ({ rule, message, session, symbol, file }) => {
    const tape = rule === "empty-file" && [NO_ROWS, NO_RECORDS].includes(message) && tapeOn(session!);
    // A file that once had rows has lost them.
    if (!tape || tape.shares.some(({ name }) => name === file)) return false;
    return (symbol !== null && isThin(symbol, tape)) || isAfterLastPage(file!, symbol ?? undefined, tape);
  };
}

/** Where the last page was full, only an empty one shows that it was the last. */
function isAfterLastPage(file: string, symbol: string | undefined, { names, shares }: Tape): boolean {
  const siblings = siblingsAmong(names)(file, symbol).filter(({ come, isCounted }) => come && isCounted);
  const isFull = (name: string | undefined): boolean => shares.some((own) => own.name === name && isPageSize(own.read));
  return siblings.length > 0 && siblings.every(({ side, come }) => side === "before" && isFull(come));
}
