/** Long lists of numbers, small and quick as JSON. Part of the stored format. */

/** Whole numbers as pairs: the step from the one before, and how many times in a row it is taken. */
export function packSteps<T>(items: T[], value: (item: T) => number): number[] {
  const pairs: number[] = [];
  let previous = 0;
  for (const item of items) {
    const step = value(item) - previous;
    previous += step;
    if (pairs.length > 0 && pairs[pairs.length - 2] === step) pairs[pairs.length - 1]!++;
    else pairs.push(step, 1);
  }
  return pairs;
}

export function unpackSteps(pairs: number[]): number[] {
  const values: number[] = [];
  let value = 0;
  for (let i = 0; i < pairs.length; i += 2) {
    for (let n = 0; n < pairs[i + 1]!; n++) {
      value += pairs[i]!;
      values.push(value);
    }
  }
  return values;
}

type Floats = typeof Float64Array | typeof Float32Array;

/** Little-endian floats in base64. */
export function packFloats<T>(type: Floats, items: T[], value: (item: T) => number): string {
  const bytes = Buffer.allocUnsafe(items.length * type.BYTES_PER_ELEMENT);
  const floats = new type(bytes.buffer as ArrayBuffer, bytes.byteOffset, items.length);
  for (let i = 0; i < items.length; i++) floats[i] = value(items[i]!);
  return bytes.toString("base64");
}

export function unpackFloats(type: Floats, text: string): Float64Array | Float32Array {
  const bytes = Buffer.from(text, "base64");
  return new type(bytes.buffer as ArrayBuffer, bytes.byteOffset, bytes.length / type.BYTES_PER_ELEMENT);
}
