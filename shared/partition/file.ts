/** A revision's Parquet file. Rows carry no load time or delivery: equal values give equal bytes. */

import { type Content, hashOf, sizeOf } from "../base/content.ts";
import type { Dataset } from "../dataset/kind.ts";
import type { RevisionFile } from "../dataset/logs.ts";
import { type Holding, isRange, lowestBit } from "../dataset/provenance.ts";
import { openIntact } from "../store/doc.ts";
import { revisionKey } from "../store/keys.ts";
import type { Store, StoredObject } from "../store/ports.ts";
import type { Frame, ParquetRows } from "../table/frame.ts";
import type { WriterPorts } from "../table/parquet-writer.ts";
import { countOf, type Rows, type Texts } from "../table/rows.ts";
import type { ColumnSpec } from "../table/table.ts";

export interface Encoded {
  file: RevisionFile;
  object: StoredObject;
}

export async function describeFile(dataset: string, partition: string, bytes: Content, rows: number): Promise<Encoded> {
  const file = { sha256: await hashOf(bytes), md5: await hashOf(bytes, "md5"), bytes: sizeOf(bytes), rows };
  return { file, object: { key: revisionKey(dataset, partition, file.sha256), bytes } };
}

/** `blocks` give `rows` rows in all. */
export async function encodeFile(
  ports: WriterPorts,
  { name, table, kind }: Dataset,
  partition: string,
  rows: number,
  blocks: AsyncIterable<[Holding[], Rows]>,
): Promise<Encoded> {
  async function* chunks(): AsyncIterable<Rows> {
    for await (const [holdings, values] of blocks) {
      const length = countOf(values);
      const sessions = kind.sessionColumn && { [kind.sessionColumn]: sessionsOf(holdings, length) };
      yield { ...values, symbol: symbolsOf(holdings, length), ...sessions };
    }
  }
  const { writeParquet } = await import("../table/parquet-writer.ts");
  return describeFile(name, partition, await writeParquet(ports, table.columns, rows, chunks()), rows);
}

function symbolsOf(holdings: Holding[], length: number): Texts {
  const column: Texts = { values: [], codes: new Int32Array(length) };
  let row = 0;
  for (const { symbol, rows } of holdings) {
    if (row === 0 || symbol !== column.values[column.values.length - 1]) column.values.push(symbol);
    const code = column.values.length - 1;
    for (const end = row + rows; row < end; row++) column.codes[row] = code;
  }
  return column;
}

function sessionsOf(holdings: Holding[], length: number): Float64Array {
  const days = new Float64Array(length);
  let row = 0;
  for (const holding of holdings) {
    const { session } = holding;
    if (isRange(holding))
      for (let mask = holding.days; mask !== 0; mask &= mask - 1) days[row++] = session + lowestBit(mask);
    else for (const end = row + holding.rows; row < end; row++) days[row] = session;
  }
  return days;
}

/** Reads rows of a revision's file. Undefined if that is missing or damaged. */
export type FileReader = (columns?: ColumnSpec[], start?: number, rows?: number) => Promise<Frame | undefined>;

/** The file is opened, and held against its hash, when it is first read. */
export function fileReader(
  store: Store,
  dataset: string,
  partition: string,
  file: Pick<RevisionFile, "sha256" | "rows">,
): FileReader {
  let opened: Promise<ParquetRows | undefined> | undefined;
  return async (columns, start = 0, rows = file.rows) => {
    const { frameOf, openParquet } = await import("../table/frame.ts");
    opened ??= openIntact(store, revisionKey(dataset, partition, file.sha256)).then(
      (content) => content && openParquet(content, file.rows),
    );
    const table = await (await opened)?.read(
      start,
      rows,
      columns?.map(({ name }) => name),
    );
    return table && frameOf(table);
  };
}
