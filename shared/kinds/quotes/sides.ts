/** A side that a row leaves empty: there is none, or the last one still stands. */

import { type Block, FAULT } from "../../decode/types.ts";
import type { QuoteSettings, Sides } from "./settings.ts";

/** Makes both columns of an empty side NaN. Vendors write one with empty cells, or with a price and a size of zero. */
export function readSide(block: Block, side: "bid" | "ask", mayBeZero: boolean): void {
  const [price, size, { faults }] = [block.numbers[side]!, block.numbers[`${side}_size`], block];
  for (let row = 0; row < price.length; row++) {
    if (price[row]) continue;
    const hasSize = size !== undefined && size[row] !== 0 && !Number.isNaN(size[row]);
    if (price[row] === 0 && (size ? hasSize : mayBeZero)) continue;
    if (hasSize) faults[row] ||= FAULT.missing;
    price[row] = Number.NaN;
    if (size) size[row] = Number.NaN;
  }
}

/** Sides that go this often, and in such a share of the rows, are more likely left out than gone. */
const OFTEN = { times: 20, share: 0.1 };

/** What the empty sides of a slice show themselves to mean. */
export function meaningOfEmpty({ bid, ask }: Sides, from: number, to: number): QuoteSettings["emptySide"] {
  let [both, bidGoes, askGoes] = [0, 0, 0];
  for (let i = from; i < to; i++) {
    const [noBid, noAsk] = [Number.isNaN(bid[i]), Number.isNaN(ask[i])];
    if (!noBid && !noAsk) both++;
    else if (!noAsk && (i === from || !Number.isNaN(bid[i - 1]))) bidGoes++;
    else if (!noBid && (i === from || !Number.isNaN(ask[i - 1]))) askGoes++;
  }
  const fewer = Math.min(bidGoes, askGoes);
  if (both === 0 && fewer > 0) return "unchanged";
  return fewer >= OFTEN.times && bidGoes + askGoes >= OFTEN.share * (to - from) ? undefined : "absent";
}

export function carryForward({ bid, ask, bid_size, ask_size }: Sides, from: number, to: number): void {
  carry(bid, bid_size, from, to);
  carry(ask, ask_size, from, to);
}

function carry(price: Float64Array, size: Float64Array, from: number, to: number): void {
  for (let i = from + 1; i < to; i++) {
    if (!Number.isNaN(price[i])) continue;
    price[i] = price[i - 1]!;
    size[i] = size[i - 1]!;
  }
}
