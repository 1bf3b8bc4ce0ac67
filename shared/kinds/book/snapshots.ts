/** Tells where a snapshot starts, among rows that are only flagged as being of one. */

import { SECOND } from "../../base/day.ts";

/** The rows of one snapshot or event follow each other within this. */
export const LONGEST_PAUSE = 5 * SECOND;

/** The last row of a symbol, if it was of a snapshot. */
interface Open {
  time: number;
  side: number;
  price: number;
  /** The sides that the snapshot has had, as bits. */
  sides: number;
  /** 1 if this side's prices have been rising, and -1 if falling. */
  course: number;
}

export class Snapshots {
  private readonly open: (Open | undefined)[] = [];

  /** The symbol has a row that is of no snapshot. */
  end(symbol: number): void {
    this.open[symbol] = undefined;
  }

  /** The symbol has a `clear` of the vendor's own, after which no other is needed. */
  begin(symbol: number, time: number): void {
    this.open[symbol] = { time, side: -1, price: Number.NaN, sides: 0, course: 0 };
  }

  /** Whether a row starts a snapshot. A later one goes on with the last if it takes up that one's list of prices. */
  starts(symbol: number, time: number, side: number, price: number, isOrder: boolean, slack: number): boolean {
    const before = this.open[symbol];
    const pause = before ? time - before.time : Infinity;
    const starts = !(pause <= slack || (pause <= LONGEST_PAUSE && goesOn(before!, side, price, isOrder)));
    if (starts) this.begin(symbol, time);
    const open = this.open[symbol]!;
    // A side is listed from its best price, until its rows show otherwise.
    open.course = side === open.side ? Math.sign(price - open.price) || open.course : side === 0 ? -1 : 1;
    open.time = time;
    open.side = side;
    open.price = price;
    open.sides |= 1 << side;
    return starts;
  }
}

function goesOn(before: Open, side: number, price: number, isOrder: boolean): boolean {
  if (side !== before.side) return (before.sides & (1 << side)) === 0;
  return Math.sign(price - before.price) === before.course || (isOrder && price === before.price);
}
