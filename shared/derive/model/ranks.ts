/** Ranks among the members at one time. Most of a ridge's time goes here, and a radix sort takes a third of `sort`'s. */

const DOUBLE = new Float64Array(1);
const HALVES = new Int32Array(DOUBLE.buffer);

/** Kept between calls, which are many and short. */
let room = new Uint32Array(0);
const starts = new Uint32Array(257);

/** Each value's `(rank - 0.5) / count - 0.5`, where ties share their mean rank. A missing value takes the middle, 0. */
export function centredRanks(values: Float64Array): Float64Array {
  const order = inOrder(values);
  const ranks = new Float64Array(values.length);
  for (let from = 0, to = 1; from < order.length; from = to++) {
    while (to < order.length && values[order[to]!] === values[order[from]!]) to++;
    const rank = (from + to) / (2 * order.length) - 0.5;
    for (let i = from; i < to; i++) ranks[order[i]!] = rank;
  }
  return ranks;
}

/** The places of the values that are not NaN, from the least up. The next call overwrites them. */
function inOrder(values: Float64Array): Uint32Array {
  const { length } = values;
  if (room.length < 3 * length) room = new Uint32Array(3 * length);
  const keys = room.subarray(0, length);
  let [order, other] = [room.subarray(length), room.subarray(2 * length)];
  let count = 0;
  for (let i = 0; i < length; i++) {
    if (Number.isNaN(values[i])) continue;
    DOUBLE[0] = values[i]! + 0; // -0 becomes 0
    // The high half, turned so that it sorts as the value does.
    keys[i] = HALVES[1]! ^ ((HALVES[1]! >> 31) | 0x8000_0000);
    order[count++] = i;
  }
  for (let shift = 0; shift < 32; shift += 8) {
    starts.fill(0);
    for (let i = 0; i < count; i++) starts[((keys[order[i]!]! >>> shift) & 255) + 1]!++;
    for (let digit = 1; digit < 256; digit++) starts[digit]! += starts[digit - 1]!;
    for (let i = 0; i < count; i++) other[starts[(keys[order[i]!]! >>> shift) & 255]!++] = order[i]!;
    [order, other] = [other, order];
  }
  // Values that agree in their first six digits share a key.
  for (let from = 0, to = 1; from < count; from = to++) {
    let differ = false;
    for (; to < count && keys[order[to]!] === keys[order[from]!]; to++)
      differ ||= values[order[to]!] !== values[order[from]!];
    if (differ) order.subarray(from, to).sort((a, b) => values[a]! - values[b]!);
  }
  return order.subarray(0, count);
}
