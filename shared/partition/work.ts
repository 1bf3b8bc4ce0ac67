/** Judged rows on their way from validate to write, in `trabajo/`. Only a cache: what is damaged counts as missing. */

import { crc32 } from "node:zlib";
import { asBuffer } from "../base/content.ts";
import { randomId } from "../base/hash.ts";
import { HELD } from "../base/limits.ts";
import { Spool } from "../base/spool.ts";
import type { Dataset, Keep } from "../dataset/kind.ts";
import type { WorkRange } from "../dataset/logs.ts";
import {
  type PackedParts,
  type PackedSlices,
  packParts,
  packSlices,
  unpackParts,
  unpackRanges,
  unpackVersions,
} from "../dataset/packed-provenance.ts";
import {
  type Holding,
  intoBlocks,
  type JudgedPart,
  locate,
  type Provenance,
  type StoredRows,
} from "../dataset/provenance.ts";
import { parseJson } from "../store/doc.ts";
import { rowsKey } from "../store/keys.ts";
import { packFloats, packSteps, unpackFloats, unpackSteps } from "../store/packed.ts";
import type { Storage, Store } from "../store/ports.ts";
import {
  arrayOf,
  type Column,
  joinStretches,
  joinTexts,
  makeRows,
  type Rows,
  rowsIn,
  type Stretch,
} from "../table/rows.ts";

/** What some deliveries hold for one partition. It follows a block of their rows, if those are few. */
interface Section extends PackedSlices {
  parts: PackedParts;
  /** Where each block is, and its rows. Null is the block within the section. */
  blocks: [WorkRange | null, number][];
  /** For the versions and then the ranges: their block, and where in it they start. */
  block: number[];
  start: number[];
  /** Of the ranges. */
  hash: string;
  detail: string;
}

/** An object is closed once it has this many bytes, so that a function's disk need hold no more. */
const OBJECT_BYTES = 64 * 2 ** 20;
/** So many rows come in one read with their versions. */
const FEW_ROWS = 8192;

const padding = (length: number): Buffer => Buffer.alloc(-length & 7, " ");

/** A block is its columns, and then the values of those that hold text, as JSON. */
function blockBytes({ columns }: Dataset, stretches: Stretch[]): Uint8Array[] {
  const joined = joinStretches(columns, stretches);
  const texts: string[][] = [];
  const pieces = columns.flatMap(({ name }) => {
    let column = joined[name]!;
    if ("codes" in column) {
      column = joinTexts([{ values: joined, start: 0, rows: column.codes.length }], name, column.codes.length);
      texts.push(column.values);
    }
    const bytes = asBuffer(arrayOf(column));
    return bytes.length % 8 === 0 ? [bytes] : [bytes, padding(bytes.length)];
  });
  return texts.length === 0 ? pieces : [...pieces, Buffer.from(JSON.stringify(texts))];
}

function rowsOfBlock({ columns }: Dataset, stored: Uint8Array, rows: number): Rows {
  const bytes = stored.byteOffset % 8 === 0 ? stored : new Uint8Array(stored);
  const texts: { values: string[] }[] = [];
  let at = 0;
  const values = makeRows(columns, ({ type }): Column => {
    const place = [bytes.buffer, bytes.byteOffset + at, rows] as const;
    at += type === "text" ? 8 * Math.ceil(rows / 2) : 8 * rows;
    if (type !== "text") return type === "integer" ? new BigInt64Array(...place) : new Float64Array(...place);
    const column = { values: [], codes: new Int32Array(...place) };
    texts.push(column);
    return column;
  });
  const stated = texts.length > 0 ? parseJson<string[][]>(bytes.subarray(at)) : [];
  for (const [i, own] of stated.entries()) texts[i]!.values = own;
  return values;
}

async function read(
  store: Store,
  dataset: string,
  [object, offset, length, crc]: WorkRange,
): Promise<Uint8Array | undefined> {
  const bytes = await store.get(rowsKey(dataset, object), { offset, length });
  return bytes?.length === length && crc32(bytes) === crc ? bytes : undefined;
}

function blockAt(store: Store, dataset: Dataset, range: WorkRange, rows: number): StoredRows {
  return async () => {
    const bytes = await read(store, dataset.name, range);
    return bytes && rowsOfBlock(dataset, bytes, rows);
  };
}

/** Objects of one shelf start alike, so an entry that names one stands for all. */
export function shelfOf(object: string): string {
  return object.split(".")[0]!;
}

/** Puts judged rows away. They can be read once it has been flushed. */
export class Shelf {
  private readonly storage: Pick<Storage, "store" | "temporary">;
  private readonly dataset: Dataset;
  private readonly id = randomId();
  private readonly blocks = new WeakMap<StoredRows, [WorkRange, number]>();
  private spool: Spool | undefined;
  private objects = 0;

  constructor(storage: Pick<Storage, "store" | "temporary">, dataset: Dataset) {
    this.storage = storage;
    this.dataset = dataset;
  }

  /** For holdings of one partition whose rows are in memory. */
  async putRows(holdings: Holding[]): Promise<void> {
    for (const block of intoBlocks(holdings)) {
      const range = await this.append(blockBytes(this.dataset, block as Stretch[]));
      const rows = rowsIn(block);
      const stored = blockAt(this.storage.store, this.dataset, range, rows);
      this.blocks.set(stored, [range, rows]);
      locate(block, stored);
    }
  }

  /** For parts of one partition, whose rows are in memory or on this shelf. */
  async putParts(judged: JudgedPart[]): Promise<WorkRange> {
    const parts = judged.map(({ part }) => part);
    const [versions, ranges]: [JudgedPart["versions"], JudgedPart["ranges"]] = [[], []];
    for (const own of judged) {
      for (const version of own.versions) versions.push(version);
      for (const range of own.ranges) ranges.push(range);
    }
    const holdings = [...versions, ...ranges];
    const loose = holdings.filter(({ values }) => typeof values !== "function");
    const rows = rowsIn(loose);
    const near =
      rows > 0 && rows <= Math.min(FEW_ROWS, HELD.blockRows) ? blockBytes(this.dataset, loose as Stretch[]) : undefined;
    if (near) locate(loose, undefined);
    else await this.putRows(loose);

    const blocks = new Map<Holding["values"], number>();
    const block = packSteps(holdings, ({ values }) => blocks.get(values) ?? blocks.set(values, blocks.size).size - 1);
    const section: Section = {
      parts: packParts(parts),
      ...packSlices(parts, versions, ranges, () => false),
      blocks: [...blocks.keys()].map((values) => (values ? this.blocks.get(values as StoredRows)! : [null, rows])),
      block,
      start: packSteps(holdings, ({ start }) => start),
      hash: packFloats(Float64Array, ranges, ({ hash }) => hash),
      detail: ranges.some(({ detail }) => detail) ? packFloats(Float64Array, ranges, ({ detail }) => detail) : "",
    };
    const json = Buffer.from(JSON.stringify(section));
    return this.append([...(near ?? []), json, asBuffer(Uint32Array.of(json.length))]);
  }

  private async append(pieces: Uint8Array[]): Promise<WorkRange> {
    if (this.spool && this.spool.size >= OBJECT_BYTES) await this.flush();
    this.spool ??= new Spool(this.storage.temporary);
    const offset = this.spool.size;
    let crc = 0;
    for (const piece of pieces) {
      this.spool.append(piece);
      if (piece.length > 0) crc = crc32(piece, crc);
    }
    return [`${this.id}.${this.objects}`, offset, this.spool.size - offset, crc];
  }

  async flush(): Promise<void> {
    if (!this.spool) return;
    const object = { key: rowsKey(this.dataset.name, `${this.id}.${this.objects++}`), bytes: this.spool.finish() };
    this.spool = undefined;
    await this.storage.store.put([object]);
  }
}

/** Puts away the rows of the partitions that have a shelf, and forgets the others'. */
export function keepOn(shelfFor: (partition: string) => Shelf | undefined): Keep {
  return async (byPartition) => {
    for (const [partition, holdings] of byPartition) {
      const shelf = shelfFor(partition);
      if (shelf) await shelf.putRows(holdings);
      else locate(holdings, undefined);
    }
  };
}

/** Reads the parts, versions and ranges now. Their rows, unless they are few, are read only when they are needed. */
export async function getWork(store: Store, dataset: Dataset, range: WorkRange): Promise<Provenance | undefined> {
  const found = await read(store, dataset.name, range);
  if (!found) return undefined;
  const bytes = asBuffer(found);
  const at = bytes.length - 4 - bytes.readUInt32LE(bytes.length - 4);
  const section = parseJson<Section>(bytes.subarray(at, -4));
  const parts = unpackParts(section.parts);
  const [{ versions }, ranges] = [unpackVersions(parts, section), unpackRanges(parts, section)];
  const blocks = section.blocks.map(([own, rows]) =>
    own ? blockAt(store, dataset, own, rows) : rowsOfBlock(dataset, bytes.subarray(0, at), rows),
  );
  const [block, start] = [unpackSteps(section.block), unpackSteps(section.start)];
  const [hashes, details] = [unpackFloats(Float64Array, section.hash), unpackFloats(Float64Array, section.detail)];
  for (let i = 0; i < block.length; i++) {
    const nth = i - versions.length;
    const holding = nth < 0 ? versions[i]! : ranges[nth]!;
    holding.values = blocks[block[i]!];
    holding.start = start[i]!;
    if (nth < 0) continue;
    holding.hash = hashes[nth]!;
    holding.detail = nth < details.length ? details[nth]! : 0;
  }
  return { parts, versions, loaded: [], ranges };
}
