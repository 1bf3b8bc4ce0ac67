/** The one Parquet writer. Equal columns give equal bytes, however they are cut. Import it lazily. */

import type { Content } from "../base/content.ts";
import { spooled } from "../base/spool.ts";
import { arrowStream } from "./arrow-stream.ts";
import { countOf, type Rows, type Stretch } from "./rows.ts";
import { type ColumnSpec, ROW_GROUP } from "./table.ts";

/** What a host may offer the writer. */
export interface WriterPorts {
  /** Where a long file is put together. */
  temporary?: string | undefined;
  /** Turns an Arrow stream into Parquet on another thread. It may take the stream's buffer. */
  toParquet?(stream: Uint8Array, columns: ColumnSpec[]): Promise<Uint8Array>;
}

/** `chunks` give `rows` rows in all. One row group is held at a time. */
export async function writeParquet(
  { temporary, toParquet }: WriterPorts,
  columns: ColumnSpec[],
  rows: number,
  chunks: AsyncIterable<Rows>,
): Promise<Content> {
  if (rows > ROW_GROUP) {
    const { groupsToParquet } = await import("./parquet-wasm.ts");
    return spooled(groupsToParquet(rowGroups(columns, chunks), columns), temporary, ["sha256", "md5"]);
  }
  const stretches: Stretch[] = [];
  for await (const values of chunks) stretches.push({ values, start: 0, rows: countOf(values) });
  if (toParquet) return toParquet(arrowStream(columns, stretches), columns);
  const { streamToParquet } = await import("./parquet-wasm.ts");
  return streamToParquet(arrowStream(columns, stretches, reusing(shared)), columns);
}

interface Room {
  bytes: Uint8Array<ArrayBuffer>;
}

/** For a stream that is used up at once. */
const shared: Room = { bytes: new Uint8Array(0) };

function reusing(room: Room): (size: number) => Uint8Array<ArrayBuffer> {
  return (size) => {
    if (room.bytes.length < size) room.bytes = new Uint8Array(Math.ceil(1.25 * size));
    return room.bytes.subarray(0, size);
  };
}

/** Pages end where the writer's input does, so it is given whole row groups. Each is good until the next is asked for. */
async function* rowGroups(columns: ColumnSpec[], chunks: AsyncIterable<Rows>): AsyncIterable<Uint8Array> {
  const room = reusing({ bytes: new Uint8Array(0) });
  const group: Stretch[] = [];
  let held = 0;
  for await (const values of chunks) {
    for (let start = 0, end = countOf(values); start < end; ) {
      const rows = Math.min(end - start, ROW_GROUP - held);
      group.push({ values, start, rows });
      start += rows;
      held = (held + rows) % ROW_GROUP;
      if (held === 0) yield arrowStream(columns, group.splice(0), room);
    }
  }
  if (held > 0) yield arrowStream(columns, group, room);
}
