/** The map's value for `key`, made on first use. */
export function remember<K, V>(
  map: Pick<Map<K, V>, "get"> & { set(key: K, value: V): unknown },
  key: K,
  make: () => V,
): V {
  let value = map.get(key);
  if (value === undefined) {
    value = make();
    map.set(key, value);
  }
  return value;
}

export function groupBy<T, K>(items: Iterable<T>, keyOf: (item: T) => K): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  for (const item of items) remember(groups, keyOf(item), () => []).push(item);
  return groups;
}

export function sum<T>(items: Iterable<T>, value: (item: T) => number): number {
  let total = 0;
  for (const item of items) total += value(item);
  return total;
}

/** Cuts `items` into runs of at most `limit.items` and `limit.weight`. A heavier item stands alone. */
export function batches<T>(
  items: T[],
  limit: { items: number; weight?: number },
  weigh: (item: T) => number = () => 0,
): T[][] {
  const result: T[][] = [];
  let weight = 0;
  for (const item of items) {
    const last = result.at(-1);
    weight += weigh(item);
    if (last && last.length < limit.items && weight <= (limit.weight ?? Infinity)) {
      last.push(item);
    } else {
      result.push([item]);
      weight = weigh(item);
    }
  }
  return result;
}

export function quantile(values: number[], share: number): number {
  const sorted = Float64Array.from(values).sort();
  const at = (sorted.length - 1) * share;
  return (sorted[Math.floor(at)]! + sorted[Math.ceil(at)]!) / 2;
}

export function median(values: number[]): number {
  return quantile(values, 0.5);
}

/** The greatest common divisor. */
export function gcd(a: number, b: number): number {
  return b >= 1 ? gcd(b, a % b) : a;
}
