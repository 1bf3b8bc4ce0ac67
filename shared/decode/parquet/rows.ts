/** A vendor's Parquet file as rows. Import it lazily: it loads Arrow, and compiles 5 MB of WebAssembly. */

import { DataType, Timestamp } from "apache-arrow";
import type { Content } from "../../base/content.ts";
import { some } from "../../base/text.ts";
import { type Binding, bind, normalize } from "../columns.ts";
import { emptyFile, quote, unreadable } from "../messages.ts";
import type { Chunks } from "../stream.ts";
import { boundColumns, type TypedRows } from "../typed/format.ts";
import { RowWriter } from "../typed/writer.ts";
import { type DecodeOptions, UnreadableFile } from "../types.ts";
import { isWithinBounds } from "./bounds.ts";
import { readRows, readSchema } from "./engine.ts";
import { type Column, damaged, fileOfPages, readFooter } from "./footer.ts";
import { runsOf } from "./pages.ts";
import { isTime, opaqueContent, plainType, valueWriter, type WriteValue } from "./values.ts";
import { zonesOf } from "./zones.ts";

const LZO = 3;

type TypedColumn = Column & { type: DataType };

export async function openParquet(file: Content, options: DecodeOptions): Promise<TypedRows> {
  const footer = await readFooter(file);
  // pandas writes such a file for a day with no rows.
  if (footer.rows === 0 && footer.columns.length === 0) throw emptyFile("the Parquet file has no rows and no columns");
  const { fields } = readSchema(footer.alone).schema;
  if (fields.length !== footer.columns.length) throw damaged("its schema does not list its columns");
  const types = fields.map(({ type }) => plainType(type));
  const zones = types.some(DataType.isTimestamp) ? zonesOf(footer) : undefined;
  const columns = footer.columns.map((column, i): TypedColumn => {
    const [type, zone] = [types[i]!, zones?.get(column.name)];
    return {
      ...column,
      type: zone && DataType.isTimestamp(type) && type.timezone ? new Timestamp(type.unit, zone) : type,
    };
  });
  const headers = headersOf(columns, options);
  const binding = bind(headers, options);
  requireReadable(columns, binding);
  const rows = (wanted: number[]): Chunks =>
    rowsOf(
      file,
      footer.rows,
      wanted.map((at) => columns[at]!),
    );
  return { format: "parquet", headers, binding, rows };
}

/** What pyarrow and fastparquet call a pandas index that has no name. */
const UNNAMED_INDEX = /^(__index_level_\d+__|index)$/;

/** Such an index is the `timestamp`, if it is the only column of times and the settings do not name it. */
function headersOf(columns: TypedColumn[], options: DecodeOptions): string[] {
  const [time, other] = columns.filter(({ type }) => isTime(type));
  const isRenamed =
    time &&
    !other &&
    UNNAMED_INDEX.test(time.name) &&
    !Object.values(options.columns ?? {})
      .flat()
      .includes(time.name) &&
    !columns.some(({ name }) => normalize(name) === "timestamp");
  return columns.map((column) => (isRenamed && column === time ? "timestamp" : column.name.trim()));
}

function requireReadable(columns: TypedColumn[], binding: Binding): void {
  const { problem } = binding;
  const among = problem ? columns : boundColumns(binding).map((at) => columns[at]!);
  const opaque = among.filter(({ type }) => opaqueContent(type));
  if (opaque.length === 0 && !problem) return;
  if (opaque.length === 0) throw new UnreadableFile("columns", problem!.message, problem!.remedy);
  const listed = some(opaque, ({ name, type }) => `${quote(name)} holds ${opaqueContent(type)}`, 4);
  const message = `${opaque.length === 1 ? "a column is" : "columns are"} not numbers, times or text: ${listed}`;
  const remedy = "Export the file again with plain types, from the program that wrote it.";
  throw problem
    ? new UnreadableFile("columns", `${problem.message}; and ${message}`, `${remedy} ${problem.remedy}`)
    : new UnreadableFile("columns", message, remedy);
}

/** Some consecutive rows of one column. */
interface Piece {
  /** Its first row in the file, and the one after its last. */
  from: number;
  to: number;
  write: WriteValue;
}

async function* piecesOf(file: Content, column: TypedColumn, writer: RowWriter): AsyncGenerator<Piece> {
  if (opaqueContent(column.type)) return yield { from: 0, to: Infinity, write: () => writer.empty() };
  const name = `column ${quote(column.name)}`;
  let from = 0;
  for (const chunk of column.chunks) {
    if (chunk.codec === LZO)
      throw unreadable(`${name} is compressed with LZO`, "Write the file again with Snappy or zstd.");
    for await (const { pages, rows } of runsOf(file, column, chunk)) {
      const place = `${name}, from row ${from + 1} on,`;
      const table = readRows(fileOfPages(column, chunk, pages, rows), rows, place);
      if (table.numRows !== rows) throw damaged(`${place} has fewer values than its pages declare`);
      for (const data of table.getChildAt(0)!.data) {
        if (!isWithinBounds(data, chunk)) throw damaged(`${place} has a value outside its own statistics`);
        yield { from, to: from + data.length, write: valueWriter(writer, data, column.type) };
        from += data.length;
      }
    }
  }
}

async function* rowsOf(file: Content, rows: number, columns: TypedColumn[]): Chunks {
  const writer = new RowWriter("parquet");
  const sources = columns.map((column) => piecesOf(file, column, writer));
  const pieces: Piece[] = [];
  for (let row = 0; row < rows; ) {
    for (const [i, source] of sources.entries()) {
      if (row < (pieces[i]?.to ?? 0)) continue;
      const next = await source.next();
      if (next.done) throw damaged(`column ${quote(columns[i]!.name)} ends before the others`);
      pieces[i] = next.value;
    }
    row = writeRows(writer, pieces, row, Math.min(rows, ...pieces.map(({ to }) => to)));
    yield writer.take();
  }
}

/** Returns the row that it stopped at. */
function writeRows(writer: RowWriter, pieces: Piece[], first: number, last: number): number {
  let row = first;
  for (; row < last && !writer.isFull; row++) {
    writer.begin(row + 1);
    for (const { from, write } of pieces) write(row - from);
    writer.end();
  }
  return row;
}
