/** How a name's next delivery is told from its last: by a fingerprint of what each holds for each partition. */

import { remember } from "../base/collections.ts";
import type { Day } from "../base/day.ts";
import { fingerprint, fingerprintText } from "../base/hash.ts";
import { type Settled, settledLog } from "../dataset/logs.ts";
import { isPlain } from "../dataset/packed-provenance.ts";
import type { Ports } from "../dataset/ports.ts";
import type { Holding, JudgedPart } from "../dataset/provenance.ts";
import type { Job } from "../dataset/settings-log.ts";
import { readEntries } from "../store/commit.ts";
import { readDoc, toDoc } from "../store/doc.ts";
import { packFloats, packSteps, unpackFloats, unpackSteps } from "../store/packed.ts";
import type { Entry, StoredObject } from "../store/ports.ts";
import { halvesOf } from "../table/rows.ts";

/** By a partition's first day. One that is gone has 0. */
export type PartHashes = Map<Day, number>;

type StoredHashes = Pick<Settled, "parts" | "partsSince">;

/** A mark, and the one that holds its hashes whole. */
export interface LastMark {
  mark: Entry<Settled>;
  base: Entry<Settled>;
}

export async function withBases(
  ports: Ports,
  { dataset, epoch }: Job,
  marks: (Entry<Settled> | undefined)[],
): Promise<(LastMark | undefined)[]> {
  const wanted = marks.flatMap((mark) =>
    mark?.body.partsSince ? [{ name: mark.name, seq: mark.body.partsSince }] : [],
  );
  const bases = await readEntries(ports, settledLog(dataset, epoch), wanted);
  let next = 0;
  return marks.map((mark) => mark && { mark, base: mark.body.partsSince ? bases[next++]! : mark });
}

async function readInto(ports: Ports, hashes: PartHashes, { body }: Entry<Settled>, from: Day): Promise<number> {
  const packed = await readDoc(ports.store, body.parts);
  const [days, values] = [unpackSteps(packed.days), unpackFloats(Float64Array, packed.hashes)];
  for (let i = 0; i < days.length; i++) if (days[i]! >= from) hashes.set(days[i]!, values[i]!);
  return days.length;
}

/** Those of the partitions from a day on. */
export async function readHashes(ports: Ports, last: LastMark | undefined, from: Day): Promise<PartHashes> {
  const hashes: PartHashes = new Map();
  if (last) for (const entry of new Set([last.base, last.mark])) await readInto(ports, hashes, entry, from);
  return hashes;
}

/** A history has hundreds of them, so a mark holds only those that differ, for as long as they are few. */
export async function storeHashes(
  ports: Ports,
  last: LastMark | undefined,
  changes: PartHashes,
  objects: StoredObject[],
): Promise<StoredHashes> {
  const pack = (hashes: [Day, number][]): Settled["parts"] =>
    toDoc(
      { days: packSteps(hashes, ([day]) => day), hashes: packFloats(Float64Array, hashes, ([, hash]) => hash) },
      objects,
    );
  if (!last) return { parts: pack([...changes]) };
  const since: PartHashes = new Map();
  if (last.base !== last.mark) await readInto(ports, since, last.mark, -Infinity);
  for (const [day, hash] of changes) since.set(day, hash);
  const size = await readInto(ports, new Map(), last.base, Infinity);
  if (8 * (since.size + 1) <= size) return { parts: pack([...since]), partsSince: last.base.seq };
  const all = new Map([...(await readHashes(ports, last, -Infinity)), ...changes]);
  return { parts: pack([...all].filter(([, hash]) => hash !== 0)) };
}

const symbolHashes = new Map<string, number>();
const MOST_SYMBOLS_REMEMBERED = 100_000;
let scratch = new Float64Array(1024);
let words = [halvesOf(scratch)];

/** `timed` says that the rows hold their time, and so show their session. */
export function fingerprintPart({ part, versions, ranges }: JudgedPart, timed: boolean): number {
  if (symbolHashes.size > MOST_SYMBOLS_REMEMBERED) symbolHashes.clear();
  const most = 4 * (versions.length + ranges.length) + 2;
  if (scratch.length < most) {
    scratch = new Float64Array(2 * most);
    words = [halvesOf(scratch)];
  }
  scratch[0] = part.read;
  scratch[1] =
    isPlain(part) && !part.dates
      ? 0
      : fingerprintText(JSON.stringify([part.dropped, part.findings, part.dates, ...(part.messages ?? [])]));
  if (part.members) scratch[1] = fingerprintText(JSON.stringify([scratch[1], part.members]));
  let length = 2;
  let last: string | undefined;
  const add = ({ symbol, session, hash, detail }: Holding): void => {
    if (symbol !== last)
      scratch[length++] = symbolHashes.get(symbol) ?? remember(symbolHashes, symbol, () => fingerprintText(symbol));
    scratch[length++] = hash;
    if (detail) scratch[length++] = detail;
    if (!timed) scratch[length++] = session;
    last = symbol;
  };
  versions.forEach(add);
  ranges.forEach(add);
  return fingerprint(words, 0, length) || 1;
}
