import fs from "node:fs";
import { text as readAll } from "node:stream/consumers";
import { UsageError } from "../shared/base/errors.ts";
import { count, csvCell } from "../shared/base/text.ts";
import type { Lake } from "../shared/hosts/types.ts";
import { formatOfName, writeWhole } from "../shared/read/out-file.ts";
import { type Answer, type QueryOptions, rowObject, streamQuery } from "../shared/read/query.ts";
import { saveQuery, TYPED_FORMATS } from "../shared/read/typed-result.ts";
import type { Value } from "../shared/read/values.ts";
import { readMoment } from "./moment.ts";
import { withLake } from "./open.ts";
import type { CommonOptions } from "./options.ts";
import { table } from "./table.ts";
import { inertJson, note, print, printJson, terminal, write } from "./terminal.ts";
import { plain } from "./text.ts";

const FILE_FORMATS = [...TYPED_FORMATS, "csv", "json"] as const;

type FileFormat = (typeof FILE_FORMATS)[number];

interface Options extends CommonOptions {
  format?: FileFormat | "table";
  out?: string;
  asOf?: string;
  snapshot?: string;
}

/** Where text goes. */
interface Sink {
  write(text: string): Promise<void>;
  isTTY?: boolean | undefined;
}

const TEXT_FORMATS = { table: writeTable, csv: writeCsv, json: writeJson };

export async function queryCommand(argument: string, options: Options): Promise<void> {
  const { out, json, snapshot } = options;
  const format = options.format ?? (out !== undefined ? formatOfName(out, FILE_FORMATS) : json ? "json" : "table");
  const moment = { asOf: readMoment(options.asOf), snapshot };
  const run = async (use: (lake: Lake, sql: string) => Promise<void>): Promise<void> => {
    const sql = argument === "-" ? await readAll(process.stdin) : argument;
    await withLake({ ...options, readOnly: true }, (lake) => use(lake, sql));
  };
  if (out !== undefined) {
    if (format === "table") throw new UsageError(`--out takes one of the formats ${FILE_FORMATS.join(", ")}.`);
    return run(async (lake, sql) => {
      const saved = await save(lake, sql, moment, out, format);
      if (json) printJson(saved);
      else print(`Wrote ${count(saved.rows, "row")} to ${saved.file}`);
    });
  }
  if (format === "parquet" || format === "arrow") {
    throw new UsageError(`--format ${format} is not text, and is not printed. Add --out result.${format}.`);
  }
  if (json && format !== "json") throw new UsageError(`--json and --format ${format} disagree. Give one.`);
  const sink = { write, isTTY: terminal().stdout.isTTY };
  await run((lake, sql) => streamQuery(lake, sql, moment, (answer) => TEXT_FORMATS[format](answer, sink)));
}

async function save(
  lake: Lake,
  sql: string,
  moment: QueryOptions,
  out: string,
  format: FileFormat,
): Promise<{ file: string; rows: number }> {
  if (format === "parquet" || format === "arrow") return saveQuery(lake, sql, { ...moment, out, format });
  let rows = 0;
  async function* counted(chunks: Answer["chunks"]): Answer["chunks"] {
    for await (const chunk of chunks) {
      rows += chunk.length;
      yield chunk;
    }
  }
  const file = await writeWhole(lake, out, (draft) =>
    streamQuery(lake, sql, moment, ({ columns, chunks }) =>
      TEXT_FORMATS[format](
        { columns, chunks: counted(chunks) },
        { write: (text) => fs.promises.appendFile(draft, text) },
      ),
    ),
  );
  return { file, rows };
}

function textOf(value: Value): string {
  return typeof value === "object" ? JSON.stringify(value) : String(value);
}

const PAGE_ROWS = 2000;

/** DuckDB gives a chunk for each file, however few rows it has. */
async function* pagesOf<Row>(chunks: AsyncIterable<Row[]>): AsyncIterable<Row[]> {
  let page: Row[] = [];
  for await (const chunk of chunks) {
    page = page.concat(chunk);
    if (page.length >= PAGE_ROWS) yield page.splice(0);
  }
  if (page.length > 0) yield page;
}

/** Each page is aligned and headed by itself, so that little is held back and nothing cut off. */
async function writeTable({ columns, chunks }: Answer, { write, isTTY }: Sink): Promise<void> {
  const header = columns.map(({ name }) => name);
  let rows = 0;
  for await (const chunk of pagesOf(chunks)) {
    const cells = chunk.map((row) =>
      row.map((value, i) => ({
        text: value === null ? "NULL" : textOf(value),
        style: value === null ? ("dim" as const) : undefined,
        right: columns[i]!.numeric,
      })),
    );
    await write(`${rows > 0 ? "\n" : ""}${table(header, cells).join("\n")}\n`);
    rows += chunk.length;
  }
  if (rows === 0) await write(`${table(header, [])}\n`);
  if (rows === 0 || isTTY) note(count(rows, "row"));
}

async function writeCsv({ columns, chunks }: Answer, { write, isTTY }: Sink): Promise<void> {
  const text = isTTY ? (cell: string) => csvCell(plain(cell)) : csvCell;
  const cell = (value: Value, i: number): string =>
    value === null ? "" : columns[i]!.numeric ? String(value) : text(textOf(value));
  // The header waits for the first rows, so that a query that fails at once prints nothing.
  let header = `${columns.map(({ name }) => text(name)).join()}\n`;
  for await (const chunk of chunks) {
    await write(header + chunk.map((row) => `${row.map(cell).join()}\n`).join(""));
    header = "";
  }
  await write(header);
}

async function writeJson({ columns, chunks }: Answer, { write }: Sink): Promise<void> {
  let any = false;
  for await (const chunk of chunks) {
    const lines = chunk.map((row) => JSON.stringify(rowObject(columns, row)));
    await write(`${any ? "," : "["}\n${inertJson(lines.join(",\n"))}`);
    any = true;
  }
  await write(any ? "\n]\n" : "[]\n");
}
