/** Judged rows on their way from validate to write, in `trabajo/`. Only a cache: a damaged piece counts as missing. */

import { randomUUID } from "node:crypto";
import { crc32 } from "node:zlib";
import { sum } from "../collections.ts";
import type { Dataset } from "../config/settings.ts";
import type { Indexed, WorkRange } from "../manifest/logs.ts";
import type { Piece } from "../slices/judged.ts";
import { workKey } from "../storage/keys.ts";
import type { Store } from "../storage/ports.ts";
import { type Ledger, locate } from "./ledger.ts";
import { LedgerPacker, unpackLedger } from "./packed-ledger.ts";
import { addStretch, copyStretches, rowsIn, type Stretch } from "./rows.ts";

type Ranges = Pick<Indexed, "claims" | "rows">;

/** The pieces judged for one partition. Their claims are packed at once: a daily history has one for every row. */
export class Pending {
  readonly deliveries: [name: string, seq: number][] = [];
  readonly packer = new LedgerPacker();
  readonly stretches: Stretch[] = [];
  rows = 0;

  add({ part, claims }: Piece): void {
    this.deliveries.push([part.name, part.seq]);
    this.packer.addPart(part);
    this.packer.addClaims(claims, []);
    for (const { values, start, rows } of claims as Stretch[]) {
      addStretch(this.stretches, values, start, rows);
      this.rows += rows;
    }
  }
}

/** Writes what is pending as one object, and tells where each lies in it. */
export async function putWork(store: Store, { name, columns }: Dataset, pending: Pending[]): Promise<Ranges[]> {
  const key = workKey(name, randomUUID());
  const width = columns.length * 8;
  const texts = pending.map(({ packer }) => JSON.stringify(packer.finish()));
  const rowBytes = sum(pending, ({ rows }) => rows * width);
  const bytes = Buffer.allocUnsafeSlow(rowBytes + sum(texts, (text) => Buffer.byteLength(text)));
  const range = (offset: number, length: number): WorkRange => {
    return { key, offset, length, crc: crc32(bytes.subarray(offset, offset + length)) };
  };

  let [rowsAt, claimsAt] = [0, rowBytes];
  const ranges = pending.map(({ stretches, rows }, i) => {
    copyStretches(stretches, rowsIn(columns, bytes.buffer, rowsAt, rows));
    const placed = {
      rows: range(rowsAt, rows * width),
      claims: range(claimsAt, bytes.write(texts[i]!, claimsAt)),
    };
    rowsAt += placed.rows.length;
    claimsAt += placed.claims.length;
    return placed;
  });
  await store.put([{ key, bytes }]);
  return ranges;
}

/** The claims are read now; their rows only if some are loaded. */
export async function getWork(store: Store, { claims, rows }: Ranges): Promise<Ledger | undefined> {
  const text = await read(store, claims);
  if (!text) return undefined;
  const ledger = unpackLedger(JSON.parse(new TextDecoder().decode(text)));
  locate(ledger.claims, async (columns) => {
    const found = await read(store, rows);
    const bytes = found && found.byteOffset % 8 !== 0 ? new Uint8Array(found) : found;
    return bytes && rowsIn(columns, bytes.buffer, bytes.byteOffset, bytes.length / (columns.length * 8));
  });
  return ledger;
}

async function read(store: Store, { key, offset, length, crc }: WorkRange): Promise<Uint8Array | undefined> {
  const bytes = await store.get(key, { offset, length });
  return bytes?.length === length && crc32(bytes) === crc ? bytes : undefined;
}
