/** Tells from an order's id when it was placed, where the exchange numbers orders as they come. */

import { SECOND } from "../../base/day.ts";

/** Ids count as such numbers after so many seconds with an order, if they rise in this share of them. */
const RISING = { after: 20, share: 0.9 };

export class Placings {
  /** Of the last order of each second. */
  private readonly ids: number[] = [];
  private readonly times: number[] = [];
  private secondEnds = -Infinity;

  note(id: number, time: number): void {
    const at = time < this.secondEnds ? this.ids.length - 1 : this.ids.length;
    if (time >= this.secondEnds) this.secondEnds = (Math.floor(time / SECOND) + 1) * SECOND;
    this.ids[at] = id;
    this.times[at] = time;
  }

  /** The time of an order that came shortly before this one. Undefined if ids do not tell, or it is older than all. */
  before(id: number): number | undefined {
    const { ids, times } = this;
    const rises = ids.filter((own, i) => own > ids[i - 1]!).length;
    if (ids.length < RISING.after || rises < RISING.share * (ids.length - 1)) return undefined;
    const later = ids.findIndex((own) => own >= id);
    return times[(later < 0 ? ids.length : later) - 1];
  }
}

/** Of the two halves of an id. Digits may be lost, but not the order. */
export function idOf(low: number, high: number): number {
  return (high >>> 0) * 2 ** 32 + (low >>> 0);
}
