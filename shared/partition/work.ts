/** Judged rows on their way from validate to write, in `trabajo/`. Only a cache: what is damaged counts as missing. */

import { randomUUID } from "node:crypto";
import { crc32 } from "node:zlib";
import { sum } from "../base/collections.ts";
import type { Dataset } from "../dataset/kind.ts";
import type { Indexed, WorkRange } from "../dataset/logs.ts";
import { ProvenancePacker, provenanceJson, unpackProvenance } from "../dataset/packed-provenance.ts";
import { type JudgedPart, locate, type Provenance } from "../dataset/provenance.ts";
import { parseJson } from "../store/doc.ts";
import { workKey } from "../store/keys.ts";
import type { Store } from "../store/ports.ts";
import { addStretch, copyStretches, rowsIn, type Stretch } from "../table/rows.ts";

/** Where one partition's share of an object lies. */
export type Ranges = Pick<Indexed, "claims" | "rows">;

/** The parts judged for one partition. Their versions are packed at once: a daily history has one for every row. */
export class Pending {
  readonly deliveries: [name: string, seq: number][] = [];
  readonly packer = new ProvenancePacker();
  readonly stretches: Stretch[] = [];
  rows = 0;

  add({ part, versions }: JudgedPart): void {
    this.deliveries.push([part.name, part.seq]);
    this.packer.addPart(part);
    this.packer.addVersions(versions, []);
    for (const { values, start, rows } of versions as Stretch[]) {
      addStretch(this.stretches, values, start, rows);
      this.rows += rows;
    }
  }
}

/** Writes what is pending for each partition as one object. */
export async function putWork(
  store: Store,
  { name, columns }: Dataset,
  byPartition: Map<string, Pending>,
): Promise<Map<string, Ranges>> {
  if (byPartition.size === 0) return new Map();
  const pending = [...byPartition.values()];
  const key = workKey(name, randomUUID());
  const width = columns.length * 8;
  const texts = pending.map(({ packer }) => provenanceJson(packer.finish()));
  const padded = (text: string): number => Math.ceil(Buffer.byteLength(text) / 8) * 8;
  const bytes = Buffer.allocUnsafeSlow(sum(pending, ({ rows }) => rows * width) + sum(texts, padded));
  const range = (offset: number, length: number): WorkRange => {
    return { key, offset, length, crc: crc32(bytes.subarray(offset, offset + length)) };
  };

  let at = 0;
  const ranges = [...byPartition].map(([partition, { stretches, rows }], i): [string, Ranges] => {
    copyStretches(stretches, rowsIn(columns, bytes.buffer, at, rows));
    const [textAt, length] = [at + rows * width, padded(texts[i]!)];
    bytes.fill(" ", textAt + bytes.write(texts[i]!, textAt), textAt + length);
    const placed = { rows: range(at, rows * width), claims: range(textAt, length) };
    at = textAt + length;
    return [partition, placed];
  });
  await store.put([{ key, bytes }]);
  return new Map(ranges);
}

/** Rows of up to this size come in one read with the versions that follow them. */
const SMALL = 65_536;

/** Reads the versions now. Their rows, unless they are few, are read only when some are to be loaded. */
export async function getWork(store: Store, { claims, rows }: Ranges): Promise<Provenance | undefined> {
  const both =
    rows.length <= SMALL
      ? await store.get(rows.key, { offset: rows.offset, length: rows.length + claims.length })
      : undefined;
  const read = async ({ key, offset, length, crc }: WorkRange): Promise<Uint8Array | undefined> => {
    const at = offset - rows.offset;
    const bytes = both?.subarray(at, at + length) ?? (await store.get(key, { offset, length }));
    return bytes?.length === length && crc32(bytes) === crc ? bytes : undefined;
  };
  const text = await read(claims);
  if (!text) return undefined;
  const provenance = unpackProvenance(parseJson(text));
  locate(provenance.versions, async (columns) => {
    const found = await read(rows);
    const bytes = found && found.byteOffset % 8 !== 0 ? new Uint8Array(found) : found;
    return bytes && rowsIn(columns, bytes.buffer, bytes.byteOffset, bytes.length / (columns.length * 8));
  });
  return provenance;
}
