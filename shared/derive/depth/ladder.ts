/** The price levels of one side of a book. */

/** Sizes are added to nine decimals, or 0.1 + 0.2 - 0.1 would not be 0.2. */
function tidy(size: number): number {
  return Number.isInteger(size) ? size : Math.round(size * 1e9) / 1e9;
}

/** What is left of a size. */
export function less(size: number, taken: number): number {
  return tidy(size - taken);
}

export class Ladder {
  depth = 0;
  /** 1 for bids and -1 for asks. A level's key is its price times this, so the best has the greatest. */
  private readonly sign: number;
  /** A key and a size for each level, the best last: most changes are near it, and so move little. */
  private levels = new Float64Array(64);

  constructor(sign: 1 | -1) {
    this.sign = sign;
  }

  /** `level` counts from 0, the best. NaN where there is none. */
  price(level: number): number {
    return level < this.depth ? this.sign * this.levels[2 * (this.depth - 1 - level)]! : Number.NaN;
  }

  size(level: number): number {
    return level < this.depth ? this.levels[2 * (this.depth - 1 - level) + 1]! : Number.NaN;
  }

  /** `size` may be negative. */
  add(price: number, size: number): void {
    const key = this.sign * price;
    const at = this.placeOf(key);
    this.put(at, key, this.holds(at, key) ? tidy(this.levels[2 * at + 1]! + size) : size);
  }

  /** A size of 0 removes the level. */
  set(price: number, size: number): void {
    const key = this.sign * price;
    this.put(this.placeOf(key), key, size);
  }

  /** The first level whose key is not less. */
  private placeOf(key: number): number {
    let low = 0;
    let high = this.depth;
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (this.levels[2 * middle]! < key) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  private holds(at: number, key: number): boolean {
    return at < this.depth && this.levels[2 * at] === key;
  }

  private put(at: number, key: number, size: number): void {
    const isThere = this.holds(at, key);
    if (!(size > 0)) {
      if (isThere) this.levels.copyWithin(2 * at, 2 * at + 2, 2 * this.depth--);
      return;
    }
    if (!isThere) {
      if (2 * this.depth === this.levels.length) {
        const longer = new Float64Array(2 * this.levels.length);
        longer.set(this.levels);
        this.levels = longer;
      }
      this.levels.copyWithin(2 * at + 2, 2 * at, 2 * this.depth++);
      this.levels[2 * at] = key;
    }
    this.levels[2 * at + 1] = size;
  }
}
