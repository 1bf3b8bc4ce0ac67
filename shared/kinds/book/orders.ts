/** Follows a symbol's resting orders, to find the events that do not fit them. */

import { halvesOf } from "../../table/rows.ts";
import { ACTION } from "./events.ts";
import type { Events } from "./stored.ts";

/** So many rows, and the first few of them. */
export interface Some {
  rows: number;
  first: number[];
}

export interface Misfits {
  /** Events that the book as it stood rules out, and what is wrong with the first. */
  unknown: Some;
  why: string;
  /** Events for orders that were not seen, where no snapshot said what the book held. */
  earlier: Some;
  gaps: Some;
}

const SHOWN = 3;
/** A Map holds little more. No real book comes near it. */
const MOST_ORDERS = 10_000_000;
/** Sizes with decimals do not subtract exactly. */
const SLACK = 1e-9;

export class Orders {
  private readonly sizes = new Map<number | bigint, number>();
  private state: "unseen" | "known" | "broken" = "unseen";

  /** Goes on with one slice. */
  replay({ action, size, order }: Events, from: number, to: number): Misfits {
    const { sizes } = this;
    const halves = halvesOf(order);
    const some = (): Some => ({ rows: 0, first: [] });
    const found: Misfits = { unknown: some(), why: "", earlier: some(), gaps: some() };
    const note = (list: Some, i: number): void => {
      if (list.rows++ < SHOWN) list.first.push(i);
    };
    const misfit = (i: number, why: string): void => {
      found.why ||= why.replace("$", `order ${BigInt.asUintN(64, order[i]!)}`);
      note(found.unknown, i);
    };
    for (let i = from; i < to; i++) {
      const own = action[i]!;
      if (own === ACTION.clear || own === ACTION.gap) {
        sizes.clear();
        this.state = own === ACTION.clear ? "known" : "broken";
        if (own === ACTION.gap) note(found.gaps, i);
        else found.earlier = some();
      }
      if (own > ACTION.modify || this.state === "broken") continue;
      const high = halves[2 * i + 1]!;
      const id = Math.abs(high) < 2 ** 20 ? high * 2 ** 32 + (halves[2 * i]! >>> 0) : order[i]!;
      const resting = sizes.get(id);
      if (own === ACTION.add) {
        if (resting !== undefined) misfit(i, "adds $, which is in the book already");
      } else if (resting === undefined) {
        if (this.state === "known") misfit(i, "is for $, which is not in the book");
        else note(found.earlier, i);
      }
      if (own === ACTION.add || own === ACTION.modify) {
        if (sizes.set(id, size[i]!).size > MOST_ORDERS) this.state = "broken";
      } else if (resting !== undefined) {
        const left = resting - size[i]!;
        if (left < -SLACK * resting) misfit(i, `takes ${size[i]} off $, which has ${resting}`);
        if (left > SLACK * resting) sizes.set(id, left);
        else sizes.delete(id);
      }
    }
    return found;
  }
}
