/** One file in terms of another that it nearly repeats. Part of the stored format. */

import { asBuffer, type Content, readInto, type Seekable, sizeOf } from "../base/content.ts";

/** The new file is made of these, in order: so many bytes of the base from an offset, or so many of `added`. */
export type Piece = [offset: number, length: number] | number;

export interface Delta {
  pieces: Piece[];
  added: Buffer;
}

/** Equal bytes this many are taken to be the same place in both files. */
const ANCHOR = 48;
/** How far the files may drift apart at one place. */
const REACH = 2 ** 18;
/** About what a piece takes to write down. */
const PIECE_BYTES = 16;

/** The stretch of a content that is being looked at. */
class View {
  readonly size: number;
  private readonly content: Content;
  private readonly room: Buffer;
  private from = 0;
  private to = 0;

  constructor(content: Content, room: Buffer) {
    this.content = content;
    this.size = sizeOf(content);
    this.room = room;
  }

  /** At least `least` bytes from `offset` on, unless the content ends first. */
  async at(offset: number, least: number): Promise<Buffer> {
    if (this.content instanceof Uint8Array) return asBuffer(this.content.subarray(offset));
    if (offset < this.from || Math.min(offset + least, this.size) > this.to) {
      [this.from, this.to] = [offset, Math.min(this.size, offset + this.room.length)];
      await this.content.read(this.room.subarray(0, this.to - this.from), offset);
    }
    return this.room.subarray(offset - this.from, this.to - this.from);
  }
}

const rooms: Buffer[] = [];

/** Undefined if the delta would take more than `most` bytes. */
export async function diff(base: Content, next: Content, most: number): Promise<Delta | undefined> {
  const lent = [0, 1].map(() => rooms.pop() ?? Buffer.allocUnsafeSlow(8 * REACH));
  try {
    return await diffViews(new View(base, lent[0]!), new View(next, lent[1]!), most);
  } finally {
    rooms.push(...lent);
  }
}

async function diffViews(base: View, next: View, most: number): Promise<Delta | undefined> {
  const pieces: Piece[] = [];
  const added: Buffer[] = [];
  let cost = 0;
  for (let from = 0, at = 0; at < next.size; ) {
    const [old, fresh] = [await base.at(from, 5 * REACH), await next.at(at, 2 * REACH)];
    const same = commonStart(old, fresh);
    const last = pieces.at(-1);
    if (same > 0) {
      if (Array.isArray(last) && last[0] + last[1] === from) last[1] += same;
      else pieces.push([from, same]);
      [from, at] = [from + same, at + same];
      continue;
    }
    const [dropped, inserted] = realign(old, fresh) ?? [0, Math.min(fresh.length, REACH)];
    cost += inserted + PIECE_BYTES;
    if (cost > most) return undefined;
    if (inserted > 0) pieces.push(inserted);
    added.push(Buffer.from(fresh.subarray(0, inserted)));
    [from, at] = [from + dropped, at + inserted];
  }
  return { pieces, added: Buffer.concat(added) };
}

function commonStart(a: Buffer, b: Buffer): number {
  const length = Math.min(a.length, b.length);
  let at = 0;
  for (const step of [65_536, 2048]) {
    while (at + step <= length && a.compare(b, at, at + step, at, at + step) === 0) at += step;
  }
  while (at < length && a[at] === b[at]) at++;
  return at;
}

/** How many bytes of each to pass over, so that they agree again. It looks ever further ahead. */
function realign(old: Buffer, fresh: Buffer): [dropped: number, inserted: number] | undefined {
  for (let ahead = 0; ahead <= REACH && ahead + ANCHOR <= fresh.length; ahead = 2 * ahead + ANCHOR) {
    let dropped = old.subarray(0, 4096 + 4 * ahead).indexOf(fresh.subarray(ahead, ahead + ANCHOR));
    if (dropped < 0) continue;
    let inserted = ahead;
    for (; dropped > 0 && inserted > 0 && old[dropped - 1] === fresh[inserted - 1]; dropped--) inserted--;
    return [dropped, inserted];
  }
  return undefined;
}

/** The new file. Undefined if the base or the delta is too short for its pieces. */
export function patched(base: Content, { pieces, added }: Delta): Seekable | undefined {
  let [size, used] = [0, 0];
  const spans = pieces.map((piece) => {
    const [source, offset, length] = Array.isArray(piece) ? [base, ...piece] : [added, used, piece];
    if (!Array.isArray(piece)) used += length;
    size += length;
    return { source, offset, start: size - length, end: size };
  });
  if (spans.some(({ source, offset, start, end }) => offset + end - start > sizeOf(source))) return undefined;

  async function read(into: Uint8Array, from: number): Promise<void> {
    let [low, high] = [0, spans.length - 1];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (spans[middle]!.end <= from) low = middle + 1;
      else high = middle;
    }
    for (let at = from, i = low; at < from + into.length; i++) {
      const { source, offset, start, end } = spans[i]!;
      await readInto(source, into.subarray(at - from, end - from), offset + at - start);
      at = end;
    }
  }
  return { size, read };
}
