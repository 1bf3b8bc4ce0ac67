/** One symbol's order book, and what each event does to it. */

import { RestingOrders } from "../../kinds/book/resting.ts";
import { Ladder, less } from "./ladder.ts";

export class Book {
  readonly bids = new Ladder(1);
  readonly asks = new Ladder(-1);
  private readonly orders = new RestingOrders();

  /** False if the order was resting already. Like all below, it then leaves the book as near to right as it can. */
  add(low: number, high: number, side: number, price: number, size: number): boolean {
    const slot = this.orders.find(low, high);
    this.replace(slot, low, high, side, price, size);
    return slot < 0;
  }

  /** Gives the order a new price and size. False if it is unknown. */
  modify(low: number, high: number, side: number, price: number, size: number): boolean {
    const slot = this.orders.find(low, high);
    this.replace(slot, low, high, side, price, size);
    return slot >= 0;
  }

  /** Takes `size` off the order, or all of it if no size is given. False if it is unknown, or has less. */
  cancel(low: number, high: number, size: number): boolean {
    const { orders } = this;
    const slot = orders.find(low, high);
    if (slot < 0) return false;
    const left = size > 0 ? less(orders.sizes[slot]!, size) : 0;
    if (left > 0) {
      this.ladder(orders.sides[slot]!).add(orders.prices[slot]!, -size);
      orders.sizes[slot] = left;
    } else this.remove(slot);
    return left >= 0;
  }

  /** Gives a price level its whole size. */
  set(side: number, price: number, size: number): void {
    this.ladder(side).set(price, size);
  }

  /** The best levels as text, by which two books are compared. It is empty if the book is. */
  top(levels: number): string {
    const sides = [this.bids, this.asks].map((side) =>
      Array.from({ length: Math.min(levels, side.depth) }, (_, i) => `${side.price(i)}:${side.size(i).toFixed(9)}`),
    );
    return sides.some((side) => side.length > 0) ? sides.join("/") : "";
  }

  private replace(slot: number, low: number, high: number, side: number, price: number, size: number): void {
    if (slot >= 0) this.remove(slot);
    this.orders.add(low, high, side, price, size);
    this.ladder(side).add(price, size);
  }

  private remove(slot: number): void {
    const { orders } = this;
    this.ladder(orders.sides[slot]!).add(orders.prices[slot]!, -orders.sizes[slot]!);
    orders.remove(slot);
  }

  private ladder(side: number): Ladder {
    return side > 0 ? this.bids : this.asks;
  }
}
