/** Judged rows on their way from validate to write, in `trabajo/`. Only a cache: a damaged piece counts as missing. */

import { randomUUID } from "node:crypto";
import { crc32 } from "node:zlib";
import { sum } from "../collections.ts";
import type { Dataset } from "../config/settings.ts";
import type { Indexed, WorkRange } from "../manifest/logs.ts";
import { workKey } from "../storage/keys.ts";
import type { Store } from "../storage/ports.ts";
import { type Ledger, locate, packLedger, unpackLedger } from "./ledger.ts";
import { copyStretches, rowsIn, type Stretch } from "./rows.ts";

type Ranges = Pick<Indexed, "claims" | "rows">;

/** Writes freshly judged ledgers as one object, and tells where each lies in it. */
export async function putWork(store: Store, { name, columns }: Dataset, ledgers: Ledger[]): Promise<Ranges[]> {
  const key = workKey(name, randomUUID());
  const width = columns.length * 8;
  const texts = ledgers.map((ledger) => JSON.stringify(packLedger(ledger)));
  const counts = ledgers.map(({ claims }) => sum(claims, ({ rows }) => rows));
  const rowBytes = sum(counts, (rows) => rows * width);
  const bytes = Buffer.allocUnsafeSlow(rowBytes + sum(texts, (text) => Buffer.byteLength(text)));
  const range = (offset: number, length: number): WorkRange => {
    return { key, offset, length, crc: crc32(bytes.subarray(offset, offset + length)) };
  };

  let [rowsAt, claimsAt] = [0, rowBytes];
  const ranges = ledgers.map(({ claims }, i) => {
    copyStretches(claims as Stretch[], rowsIn(columns, bytes.buffer, rowsAt, counts[i]!));
    const placed = {
      rows: range(rowsAt, counts[i]! * width),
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
