type Typed = Uint8Array | Uint16Array | Uint32Array | Int32Array | Float64Array | BigInt64Array;

export interface ArrayType<T> {
  new (buffer: ArrayBuffer, offset: number, length: number): T;
  BYTES_PER_ELEMENT: number;
}

/** Arrays for a loop that needs the same ones in each round. New memory costs several times as much as clearing old. */
export class Room {
  private readonly buffers: ArrayBuffer[] = [];
  private taken = 0;

  /** All zeros. */
  take<T extends Typed>(type: ArrayType<T>, length: number): T {
    const [bytes, old] = [length * type.BYTES_PER_ELEMENT, this.buffers[this.taken]];
    if (old && old.byteLength >= bytes) new Uint8Array(old, 0, bytes).fill(0);
    // Rounds differ a little in size.
    else this.buffers[this.taken] = new ArrayBuffer(old ? Math.ceil(1.1 * bytes) : bytes);
    return new type(this.buffers[this.taken++]!, 0, length);
  }

  /** Starts a round. What was taken before is given out again. */
  reset(): Room {
    this.taken = 0;
    return this;
  }
}
