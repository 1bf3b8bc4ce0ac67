/** Remembers what was made of each distinct run of bytes, so that a repeated cell costs no string. */
export class Dictionary<Value> {
  private readonly make: (start: number, end: number) => Value;
  private readonly capacity: number;
  /** An open-addressed table of entry numbers, from 1. */
  private slots = new Int32Array(16);
  /** The entries' bytes, one after another, since a file's own are gone once its window has moved. */
  private keys = new Uint8Array(64);
  /** Where each entry starts in `keys`, and where the last ends. */
  private starts = [0];
  private hashes: number[] = [];
  private values: Value[] = [];
  private last = -1;
  private readonly seed = (Math.random() * 2 ** 30) | 0;

  /** Past `capacity` entries it starts afresh. */
  constructor(make: (start: number, end: number) => Value, capacity = 2 ** 17) {
    this.make = make;
    this.capacity = capacity;
  }

  get(bytes: Uint8Array, start: number, end: number): Value {
    if (this.last < 0 || !this.holds(this.last, bytes, start, end)) this.last = this.find(bytes, start, end);
    return this.values[this.last]!;
  }

  private find(bytes: Uint8Array, start: number, end: number): number {
    let hash = this.seed;
    for (let at = start; at < end; at++) hash = Math.imul(hash ^ bytes[at]!, 0x01000193);
    hash = (hash ^ (hash >>> 15)) & 0x3fffffff;
    const mask = this.slots.length - 1;
    for (let slot = hash & mask; this.slots[slot] !== 0; slot = (slot + 1) & mask) {
      const entry = this.slots[slot]! - 1;
      if (this.hashes[entry] === hash && this.holds(entry, bytes, start, end)) return entry;
    }
    return this.add(bytes, start, end, hash);
  }

  private add(bytes: Uint8Array, start: number, end: number, hash: number): number {
    if (this.values.length === this.capacity || this.starts.at(-1)! > MOST_BYTES) {
      this.slots.fill(0);
      [this.starts, this.hashes, this.values, this.last] = [[0], [], [], -1];
    }
    const added = this.values.push(this.make(start, end)) - 1;
    const from = this.starts[added]!;
    if (from + end - start > this.keys.length) {
      const old = this.keys;
      this.keys = new Uint8Array(2 * (from + end - start));
      this.keys.set(old);
    }
    for (let at = start; at < end; at++) this.keys[from + at - start] = bytes[at]!;
    this.starts.push(from + end - start);
    this.hashes.push(hash);
    if (2 * added >= this.slots.length) {
      this.slots = new Int32Array(4 * this.slots.length);
      for (let entry = 0; entry < added; entry++) this.place(entry);
    }
    this.place(added);
    return added;
  }

  private place(entry: number): void {
    const mask = this.slots.length - 1;
    let slot = this.hashes[entry]! & mask;
    while (this.slots[slot] !== 0) slot = (slot + 1) & mask;
    this.slots[slot] = entry + 1;
  }

  private holds(entry: number, bytes: Uint8Array, start: number, end: number): boolean {
    const { keys, starts } = this;
    const shift = starts[entry]! - start;
    if (starts[entry + 1]! - shift !== end) return false;
    for (let at = end - 1; at >= start; at--) if (bytes[at] !== keys[at + shift]) return false;
    return true;
  }
}

const MOST_BYTES = 2 ** 24;
