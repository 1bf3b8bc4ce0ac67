import { text as readAll } from "node:stream/consumers";
import { utc } from "@date-fns/utc";
import { parseISO } from "date-fns/parseISO";
import { formatTime } from "../shared/base/day.ts";
import { UsageError } from "../shared/base/errors.ts";
import { count, csvCell } from "../shared/base/text.ts";
import { type Answer, rowObject, streamQuery } from "../shared/read/query.ts";
import type { Value } from "../shared/read/values.ts";
import { withLake } from "./open.ts";
import type { CommonOptions } from "./options.ts";
import { table } from "./table.ts";
import { inertJson, note, terminal, write } from "./terminal.ts";
import { plain } from "./text.ts";

interface Options extends CommonOptions {
  format?: keyof typeof FORMATS;
  asOf?: string;
  snapshot?: string;
}

const FORMATS = { table: writeTable, csv: writeCsv, json: writeJson };

export async function queryCommand(argument: string, options: Options): Promise<void> {
  const format = options.format ?? (options.json ? "json" : "table");
  if (options.json && format !== "json") throw new UsageError(`--json and --format ${format} disagree. Give one.`);
  const asOf = options.asOf === undefined ? undefined : readMoment(options.asOf);
  const sql = argument === "-" ? await readAll(process.stdin) : argument;
  await withLake({ ...options, readOnly: true }, (lake) =>
    streamQuery(lake, sql, { asOf, snapshot: options.snapshot }, FORMATS[format]),
  );
}

function readMoment(text: string): Date {
  const parts = /^\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(Z|[+-]\d\d(?::?\d\d)?)?)?$/.exec(text);
  const time = parts ? parseISO(text, { in: utc }).getTime() : Number.NaN;
  if (Number.isNaN(time)) throw new UsageError(`--as-of is "${text}": write a time such as 2025-07-11T22:30:00Z.`);
  if (!parts![1]) note(`Reading the lake as it was at ${formatTime(time)}.`);
  return new Date(time);
}

function textOf(value: Value): string {
  return typeof value === "object" ? JSON.stringify(value) : String(value);
}

/** Each chunk is aligned and headed by itself, so that nothing is held back or cut off. */
async function writeTable({ columns, chunks }: Answer): Promise<void> {
  const header = columns.map(({ name }) => name);
  let rows = 0;
  for await (const chunk of chunks) {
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
  if (rows === 0 || terminal().stdout.isTTY) note(count(rows, "row"));
}

async function writeCsv({ columns, chunks }: Answer): Promise<void> {
  const text = terminal().stdout.isTTY ? (cell: string) => csvCell(plain(cell)) : csvCell;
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

async function writeJson({ columns, chunks }: Answer): Promise<void> {
  let any = false;
  for await (const chunk of chunks) {
    const lines = chunk.map((row) => JSON.stringify(rowObject(columns, row)));
    await write(`${any ? "," : "["}\n${inertJson(lines.join(",\n"))}`);
    any = true;
  }
  await write(any ? "\n]\n" : "[]\n");
}
