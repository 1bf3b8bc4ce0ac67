/** Remembers what was made of each distinct run of bytes, so that a repeated cell costs no string. */
export class Dictionary<Value> {
  private readonly bytes: Buffer;
  private readonly make: (start: number, end: number) => Value;
  private readonly capacity: number;
  /** An open-addressed table of entry numbers, from 1. */
  private slots = new Int32Array(16);
  /** The start, length and hash of each entry. */
  private entries: number[] = [];
  private values: Value[] = [];
  private last = -1;
  private readonly seed = (Math.random() * 2 ** 30) | 0;

  /** Past `capacity` entries it starts afresh. */
  constructor(bytes: Buffer, make: (start: number, end: number) => Value, capacity = 1 << 17) {
    this.bytes = bytes;
    this.make = make;
    this.capacity = capacity;
  }

  get(start: number, end: number): Value {
    if (this.last < 0 || !this.holds(this.last, start, end)) this.last = this.find(start, end);
    return this.values[this.last]!;
  }

  private find(start: number, end: number): number {
    let hash = this.seed;
    for (let at = start; at < end; at++) hash = Math.imul(hash ^ this.bytes[at]!, 0x01000193);
    hash = (hash ^ (hash >>> 15)) & 0x3fffffff;
    const mask = this.slots.length - 1;
    for (let slot = hash & mask; this.slots[slot] !== 0; slot = (slot + 1) & mask) {
      const entry = this.slots[slot]! - 1;
      if (this.entries[3 * entry + 2] === hash && this.holds(entry, start, end)) return entry;
    }
    if (this.values.length === this.capacity) {
      this.slots.fill(0);
      this.entries = [];
      this.values = [];
    }
    const added = this.values.push(this.make(start, end)) - 1;
    this.entries.push(start, end - start, hash);
    if (2 * added > mask) {
      this.slots = new Int32Array(4 * this.slots.length);
      for (let entry = 0; entry < added; entry++) this.place(entry);
    }
    this.place(added);
    return added;
  }

  private place(entry: number): void {
    const mask = this.slots.length - 1;
    let slot = this.entries[3 * entry + 2]! & mask;
    while (this.slots[slot] !== 0) slot = (slot + 1) & mask;
    this.slots[slot] = entry + 1;
  }

  private holds(entry: number, start: number, end: number): boolean {
    if (this.entries[3 * entry + 1] !== end - start) return false;
    const { bytes } = this;
    const shift = this.entries[3 * entry]! - start;
    for (let at = end - 1; at >= start; at--) if (bytes[at] !== bytes[at + shift]) return false;
    return true;
  }
}
