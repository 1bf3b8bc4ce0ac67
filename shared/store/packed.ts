/** Long lists of numbers, small and quick as JSON. Part of the stored format. */

/** 32-bit integers as pairs: the step from the one before, and how many times in a row it is taken. */
export function packSteps<T>(items: T[], pick: (item: T) => number): number[] {
  const pairs: number[] = [];
  let last = 0;
  for (const item of items) {
    const step = pick(item) - last;
    last += step;
    if (pairs.length > 0 && pairs[pairs.length - 2] === step) pairs[pairs.length - 1]!++;
    else pairs.push(step, 1);
  }
  return pairs;
}

export function unpackSteps(pairs: number[]): Int32Array {
  let length = 0;
  for (let i = 1; i < pairs.length; i += 2) length += pairs[i]!;
  const values = new Int32Array(length);
  for (let i = 0, at = 0, value = 0; i < pairs.length; i += 2) {
    for (const end = at + pairs[i + 1]!; at < end; at++) {
      value += pairs[i]!;
      values[at] = value;
    }
  }
  return values;
}

type Floats = typeof Float64Array | typeof Float32Array;

/** Little-endian floats in base64. */
export function packFloats<T>(type: Floats, items: T[], pick: (item: T) => number): string {
  const values = new type(items.length);
  for (let i = 0; i < items.length; i++) values[i] = pick(items[i]!);
  return Buffer.from(values.buffer).toString("base64");
}

export function unpackFloats(type: Floats, text: string): Float64Array | Float32Array {
  const bytes = Buffer.from(text, "base64");
  return new type(bytes.buffer as ArrayBuffer, bytes.byteOffset, bytes.length / type.BYTES_PER_ELEMENT);
}
