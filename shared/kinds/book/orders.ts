/** Follows a symbol's resting orders, to find the events that do not fit them. */

import { halvesOf, type Rows } from "../../table/rows.ts";
import { ACTION } from "./events.ts";
import { Chain, type Linked } from "./links.ts";
import { RestingOrders } from "./resting.ts";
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
/** Sizes with decimals do not subtract exactly. */
const SLACK = 1e-9;

export class Orders {
  private resting = new RestingOrders();
  /** Only the whole session shows whether a file that the symbol skips has come, so `lostFiles` reports that. */
  private readonly chain = new Chain(() => {
    this.state = "broken";
    return true;
  });
  private state: "unseen" | "known" | "broken" = "unseen";

  /** Goes on with one slice. */
  replay({ action, size, order }: Events, links: Rows, from: number, to: number): Misfits {
    const linked = { ...links, time: links.ts, action } as Linked;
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
      const isLost = this.chain.breaks(linked, i) || own === ACTION.gap;
      if (own === ACTION.clear || isLost) {
        this.resting = new RestingOrders();
        this.state = isLost ? "broken" : "known";
        if (isLost) note(found.gaps, i);
        else found.earlier = some();
      }
      if (own > ACTION.modify || this.state === "broken") continue;
      const { resting } = this;
      const slot = resting.find(halves[2 * i]!, halves[2 * i + 1]!);
      if (own === ACTION.add) {
        if (slot >= 0) misfit(i, "adds $, which is in the book already");
      } else if (slot < 0) {
        if (this.state === "known") misfit(i, "is for $, which is not in the book");
        else note(found.earlier, i);
      }
      if (own === ACTION.add || own === ACTION.modify) {
        // Only sizes are followed here, so any side and price will do.
        if (slot < 0) resting.add(halves[2 * i]!, halves[2 * i + 1]!, 1, 0, size[i]!);
        else resting.sizes[slot] = size[i]!;
      } else if (slot >= 0) {
        const had = resting.sizes[slot]!;
        const left = had - size[i]!;
        if (left < -SLACK * had) misfit(i, `takes ${size[i]} off $, which has ${had}`);
        if (left > SLACK * had) resting.sizes[slot] = left;
        else resting.remove(slot);
      }
    }
    return found;
  }
}
