/** The orders that rest in a book, by their 64-bit ids. A Map would need a BigInt for every event, which is several times slower. */

/** A table with open addressing. A slot is valid until the next `add` or `remove`. */
export class Orders {
  /** By slot: 1 for a bid, -1 for an ask, and 0 where the slot is free. */
  sides = new Int8Array(16);
  prices = new Float64Array(16);
  sizes = new Float64Array(16);
  /** The low and the high half of each slot's id. */
  private ids = new Int32Array(32);
  private count = 0;

  /** The order's slot, or -1. */
  find(low: number, high: number): number {
    const slot = this.probe(low, high);
    return this.sides[slot] === 0 ? -1 : slot;
  }

  /** The id must be new. */
  add(low: number, high: number, side: number, price: number, size: number): void {
    if (2 * ++this.count > this.sides.length) this.grow();
    this.write(this.probe(low, high), low, high, side, price, size);
  }

  /** Moves the orders after it back, so that no search ends early at the freed slot. */
  remove(slot: number): void {
    const { sides, ids, prices, sizes } = this;
    const mask = sides.length - 1;
    let free = slot;
    for (let next = (slot + 1) & mask; sides[next] !== 0; next = (next + 1) & mask) {
      const home = this.home(ids[2 * next]!, ids[2 * next + 1]!);
      if (((next - home) & mask) < ((next - free) & mask)) continue;
      this.write(free, ids[2 * next]!, ids[2 * next + 1]!, sides[next]!, prices[next]!, sizes[next]!);
      free = next;
    }
    sides[free] = 0;
    this.count--;
  }

  private home(low: number, high: number): number {
    const mixed = Math.imul(low ^ Math.imul(high, 0x85ebca77), 0x9e3779b1);
    return Math.imul(mixed ^ (mixed >>> 15), 0xc2b2ae3d) >>> (Math.clz32(this.sides.length) + 1);
  }

  /** The id's slot, or the free one where it would go. */
  private probe(low: number, high: number): number {
    const { sides, ids } = this;
    let slot = this.home(low, high);
    while (sides[slot] !== 0 && (ids[2 * slot] !== low || ids[2 * slot + 1] !== high))
      slot = (slot + 1) & (sides.length - 1);
    return slot;
  }

  private write(slot: number, low: number, high: number, side: number, price: number, size: number): void {
    this.ids[2 * slot] = low;
    this.ids[2 * slot + 1] = high;
    this.sides[slot] = side;
    this.prices[slot] = price;
    this.sizes[slot] = size;
  }

  private grow(): void {
    const { sides, ids, prices, sizes } = this;
    const slots = 2 * sides.length;
    this.sides = new Int8Array(slots);
    this.ids = new Int32Array(2 * slots);
    this.prices = new Float64Array(slots);
    this.sizes = new Float64Array(slots);
    for (let old = 0; old < sides.length; old++) {
      const [low, high] = [ids[2 * old]!, ids[2 * old + 1]!];
      if (sides[old] !== 0) this.write(this.probe(low, high), low, high, sides[old]!, prices[old]!, sizes[old]!);
    }
  }
}
