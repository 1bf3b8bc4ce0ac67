/**
 * Deliveries in `crudo/`. One is kept whole, or as a delta if it nearly repeats an earlier one of its name.
 * A delta is a line of JSON, its `Header`, and then the bytes that it adds. Part of the stored format.
 */

import { asBuffer, type Content, hashOf, release, sizeOf } from "../base/content.ts";
import { sha256 } from "../base/hash.ts";
import { HELD } from "../base/limits.ts";
import { diff, type Piece, patched } from "./delta.ts";
import { parseJson } from "./doc.ts";
import { deltasKey, rawKey } from "./keys.ts";
import type { Store, StoredObject } from "./ports.ts";

/** Some bytes, and where their delta lies if they are kept as one. */
export interface Raw {
  sha256: string;
  delta?: [object: string, offset: number, length: number] | undefined;
}

interface Header {
  sha256: string;
  base: Raw;
  /** Counts the deltas since the name's last whole delivery, from 1. */
  nth: number;
  pieces: Piece[];
}

/** A delivery's bytes, then those of its base, and so on down to one that is whole. */
type Chain = { raw: Raw; nth: number; content: Content }[];

/** The object that holds them, or their delta. */
export function keyOfRaw(dataset: string, { sha256, delta }: Raw): string {
  return delta ? deltasKey(dataset, delta[0]) : rawKey(dataset, sha256);
}

async function openChain(store: Store, dataset: string, raw: Raw): Promise<Chain | undefined> {
  // What `rebuild` puts back is whole, whatever it was before.
  const whole = await store.open(rawKey(dataset, raw.sha256));
  if (whole || !raw.delta) return whole && [{ raw, nth: 0, content: whole }];
  const [, offset, length] = raw.delta;
  const bytes = asBuffer((await store.get(keyOfRaw(dataset, raw), { offset, length })) ?? new Uint8Array());
  try {
    const line = bytes.indexOf("\n");
    const { base, nth, pieces } = parseJson<Header>(bytes.subarray(0, line));
    const below = await openChain(store, dataset, base);
    const content = below && patched(below[0]!.content, { pieces, added: bytes.subarray(line + 1) });
    return content && [{ raw, nth, content }, ...below];
  } catch (error) {
    if (error instanceof SyntaxError || error instanceof TypeError) return undefined; // a damaged header
    throw error;
  }
}

/** The bytes as they are stored, which may be damaged. */
export async function openUnchecked(store: Store, dataset: string, raw: Raw): Promise<Content | undefined> {
  return (await openChain(store, dataset, raw))?.[0]?.content;
}

/** Undefined if the bytes, or some that they are made from, are missing or damaged. */
export async function openRaw(store: Store, dataset: string, raw: Raw): Promise<Content | undefined> {
  const content = await openUnchecked(store, dataset, raw);
  return content && (await hashOf(content)) === raw.sha256 ? content : undefined;
}

/** Below this, a delta would save less than the block that a file takes on disk. */
const SMALLEST = 16_384;

/** Keeps a batch of new deliveries.  Their deltas share one object. */
export class RawBatch {
  private readonly store: Store;
  private readonly dataset: string;
  private readonly wholes = new Map<string, StoredObject>();
  private readonly deltas: { raw: Raw; bytes: Buffer }[] = [];
  private readonly added: [Raw, Uint8Array | undefined][] = [];

  constructor(store: Store, dataset: string) {
    this.store = store;
    this.dataset = dataset;
  }

  /** `last` is the name's delivery before. If the bytes are kept as a delta, `put` notes in `raw` where. */
  async add(raw: Raw, content: Content, last: Raw | undefined): Promise<void> {
    const { sha256 } = raw;
    const bytes = last && sizeOf(content) >= SMALLEST ? await this.deltaOf(sha256, content, last) : undefined;
    if (bytes) this.deltas.push({ raw, bytes });
    if (bytes || this.wholes.has(sha256)) release(content);
    else this.wholes.set(sha256, { key: rawKey(this.dataset, sha256), bytes: content });
    this.added.push([raw, content instanceof Uint8Array ? content : undefined]);
  }

  /** After `put`: the bytes that were added, by their hash. */
  async contents(): Promise<Map<string, Content>> {
    const contents = new Map<string, Content>();
    for (const [raw, held] of this.added) {
      // A delta that is not at hand is checked when it is read, as proof that it gives the bytes.
      const content = held ?? (raw.delta ? undefined : await openUnchecked(this.store, this.dataset, raw));
      if (content) contents.set(raw.sha256, content);
    }
    return contents;
  }

  async put(): Promise<void> {
    const bytes = Buffer.concat(this.deltas.map((delta) => delta.bytes));
    const object = sha256(bytes);
    const joint = bytes.length === 0 ? [] : [{ key: deltasKey(this.dataset, object), bytes }];
    await this.store.put([...this.wholes.values(), ...joint]);
    let offset = 0;
    for (const { raw, bytes } of this.deltas) {
      raw.delta = [object, offset, bytes.length];
      offset += bytes.length;
    }
  }

  /**
   * Delta n has as its base the one numbered n without its lowest bit: 7 builds on 6, 6 on 4, and 4 on the whole file.
   * So a thousand nights take at most ten steps to read, and each row is stored about five times.
   */
  private async deltaOf(sha256: string, content: Content, last: Raw): Promise<Buffer | undefined> {
    const chain = await openChain(this.store, this.dataset, last);
    if (!chain) return undefined;
    const nth = chain[0]!.nth + 1;
    const base = chain.find((link) => link.nth <= (nth & (nth - 1)))!;
    const delta = await diff(base.content, content, Math.min(sizeOf(content) / 4, 4 * HELD.bytes));
    if (!delta) return undefined;
    // A delta of a damaged base would break when that is restored. One that only copies the base's start would not.
    const copies = delta.pieces.filter((piece) => Array.isArray(piece));
    const isStart = copies.length === 1 && copies[0]![0] === 0;
    if (!isStart && (await hashOf(base.content)) !== base.raw.sha256) return undefined;
    const header: Header = {
      sha256,
      base: { sha256: base.raw.sha256, delta: base.raw.delta },
      nth,
      pieces: delta.pieces,
    };
    return Buffer.concat([Buffer.from(`${JSON.stringify(header)}\n`), delta.added]);
  }
}
