/** Which sheet of a workbook holds the table, and where its header stands. */

import { LIMITS } from "../../base/limits.ts";
import { some } from "../../base/text.ts";
import { type Binding, bind } from "../columns.ts";
import { looksLikeData } from "../csv/header.ts";
import { emptyFile, excerpt, quote, unreadable } from "../messages.ts";
import { type DecodeOptions, UnreadableFile } from "../types.ts";
import { type Row, rowsIn } from "./sheet.ts";
import type { Sheet, Workbook } from "./workbook.ts";

export interface Choice {
  sheet: Sheet;
  headers: string[];
  binding: Binding;
  /** The rows are those after this one. */
  headerLine: number;
}

const fits = ({ binding }: Choice): boolean => !binding.problem && binding.matched > 0;
const namesOf = (sheets: Sheet[]): string => some(sheets, ({ name }) => quote(name), 20);

/** The one that matches most columns, or the first of those. */
function nearest(choices: Choice[]): Choice | undefined {
  return choices.toSorted((a, b) => b.binding.matched - a.binding.matched)[0];
}

export async function chooseSheet(workbook: Workbook, options: DecodeOptions): Promise<Choice> {
  const { records } = options;
  const sheets = workbook.sheets.filter(({ name }) => name === (records ?? name));
  if (records !== undefined && sheets.length === 0) {
    const message = `the workbook has no sheet ${quote(records)}, only ${namesOf(workbook.sheets)}`;
    throw unreadable(message, "Set records to one of those, or remove it.");
  }
  const choices: Choice[] = [];
  const leading = new Map<Sheet, Row[]>();
  for (const sheet of sheets) {
    leading.set(sheet, await leadingRows(workbook, sheet));
    const choice = tableIn(sheet, leading.get(sheet)!, options);
    if (choice) choices.push(choice);
  }
  const fitting = choices.filter(fits);
  if (fitting.length === 1)
    return requireAlone(
      fitting[0]!,
      choices.filter((own) => !fits(own)),
      leading,
      options,
    );
  if (fitting.length > 1) {
    throw new UnreadableFile(
      "columns",
      `the workbook has several sheets with the columns: ${namesOf(fitting.map(({ sheet }) => sheet))}`,
      remedyFor(fitting[0]!.sheet),
    );
  }
  const best = nearest(choices);
  if (!best)
    throw emptyFile(records === undefined ? "the workbook's sheets are empty" : `the sheet ${quote(records)} is empty`);
  const { message, remedy } = best.binding.problem ?? NO_HEADER;
  throw new UnreadableFile("columns", `in the sheet ${quote(best.sheet.name)}, ${message}`, remedy);
}

function remedyFor({ name }: Sheet): string {
  return `If all hold rows to load, put them in one sheet, or each in a file of its own. To load one and leave the others out, name it, as in records: ${JSON.stringify(excerpt(name))}.`;
}

/** A header with so many of the columns is of the same kind of table. */
const FEWEST_MATCHED = 4;

/** A table may go on in another sheet, without its header or without one of its columns. */
function requireAlone(choice: Choice, others: Choice[], leading: Map<Sheet, Row[]>, { fields }: DecodeOptions): Choice {
  const typesOf = ({ cells }: Row): string =>
    Array.from(cells, (cell) => (typeof cell === "object" ? "time" : typeof cell)).join();
  const { sheet, headerLine, binding } = choice;
  const own = new Set(leading.get(sheet)!.flatMap((row) => (row.line > headerLine && isData(row) ? typesOf(row) : [])));
  // A sheet of statistics has the headers of the prices, and no dates.
  const times = Object.keys(binding.columns).filter((name) => ["date", "instant"].includes(fields[name]!.type));
  const isAlike = ({ binding: { matched, columns } }: Choice): boolean =>
    matched >= Math.max(FEWEST_MATCHED, binding.matched - 1) && times.every((name) => columns[name]?.length);
  for (const other of others) {
    const first = leading.get(other.sheet)!.find(({ cells }) => cells.length > 1);
    const isBare = first !== undefined && isData(first) && own.has(typesOf(first));
    if (!isBare && !isAlike(other)) continue;
    const sign = isBare ? "no header, and rows like those" : "nearly all the columns";
    const message = `the sheet ${quote(other.sheet.name)} has ${sign} of the sheet ${quote(sheet.name)}`;
    throw new UnreadableFile("columns", message, remedyFor(sheet));
  }
  return choice;
}

const NO_HEADER = {
  message: "no row is a header",
  remedy: "Name its columns with header, such as header: [date, open, high, low, close, volume].",
};

async function leadingRows(workbook: Workbook, sheet: Sheet): Promise<Row[]> {
  const rows: Row[] = [];
  for await (const more of rowsIn(workbook, sheet)) if (rows.push(...more) > LIMITS.linesAboveHeader) break;
  return rows.slice(0, LIMITS.linesAboveHeader + 1);
}

export function headersIn({ cells }: Row): string[] {
  return Array.from(cells, (cell) => (typeof cell === "object" ? "" : String(cell ?? "").trim()));
}

/** The sheet's own header if it has the columns, or else the setting `header`. */
function tableIn(sheet: Sheet, rows: Row[], options: DecodeOptions): Choice | undefined {
  const at = (headers: string[], headerLine: number): Choice => ({
    sheet,
    headers,
    headerLine,
    binding: bind(headers, options),
  });
  const choices: Choice[] = [];
  for (const row of rows) {
    const choice = at(headersIn(row), row.line);
    if (fits(choice)) return choice;
    if (row.cells.length > 1 && !isData(row)) choices.push(choice);
  }
  const first = rows.find(isData) ?? rows[0];
  if (!first) return undefined;
  const { header } = options;
  if (!header) return nearest(choices) ?? { sheet, headers: [], headerLine: 0, binding: { columns: {}, matched: 0 } };
  const given = at(header, first.line - 1);
  const width = Math.max(...rows.filter(({ line }) => line >= first.line).map(({ cells }) => cells.length));
  if (given.binding.problem || width === header.length) return given;
  const message = `header names ${header.length} columns, but the rows have ${width}`;
  return {
    ...given,
    binding: { ...given.binding, problem: { message, remedy: "List every column in header, in order." } },
  };
}

function isData({ cells }: Row): boolean {
  return (
    cells.some((cell) => typeof cell !== "string") || looksLikeData(cells.filter((cell) => typeof cell === "string"))
  );
}
