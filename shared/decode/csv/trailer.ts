/** The last line that some vendors add to a table: a total, a count of its rows, or a mark of its end. */

const END_MARK = /^(eof|trailer)$/i;
const TOTAL = /^(grand )?totals?:?$/i;

/** As in `TRAILER|250|20250618`, `Record Count: 250` and `(250 rows affected)`, with any separator. */
const ROWS = String.raw`(?:records?|rows?|row\(s\))`;
const COUNTS = [
  new RegExp(String.raw`^(?:trailer|trl|t|eof|count|(?:total )?${ROWS}(?: count)?)\W+(?<figures>\d[\d\s,;|:-]*)$`, "i"),
  new RegExp(String.raw`^(?:total|end of file)?\W*(?<figures>\d+) ${ROWS}(?: affected| selected)?\W*$`, "i"),
];

/** The numbers of a line that counts rows. One of them is the count. */
export function countsIn(cells: string[]): number[] {
  const text = cells.filter(Boolean).join(" ").slice(0, 200);
  const figures = COUNTS.map((form) => form.exec(text)?.groups?.figures).find(Boolean);
  return (figures?.split(/[\s,;|]+/) ?? []).filter((figure) => /^\d+$/.test(figure)).map(Number);
}

/** What is known of a file's last line. */
interface LastLine {
  cells: string[];
  /** How many columns the header names. */
  columns: number;
  /** The rows above it, and all the file's lines. A vendor's count is one of them, or between. */
  rows: number;
  lines: number;
  hasBreak: boolean;
  firstRow(): string[];
}

/** A count must be right, since a wrong one shows lost rows, and `T` is also a ticker. */
export function trailerIn(line: LastLine): "sound" | "wrong" | undefined {
  const { cells, columns, rows, lines, hasBreak } = line;
  const [first = "", ...rest] = cells;
  const filled = rest.filter(Boolean).length;
  if (filled === 0 && END_MARK.test(first)) return "sound";
  if (filled > 0 && TOTAL.test(first)) {
    const isNoTicker = /[a-z]/.test(first) && !/[a-z]/.test(line.firstRow()[0] ?? "");
    return isNoTicker || (rest[0] === "" && 2 * filled <= columns) ? "sound" : undefined;
  }
  const mayBeRow = (cells.length >= columns && 2 * filled >= columns - 1) || (first.length === 1 && !hasBreak);
  const counts = mayBeRow ? [] : countsIn(cells);
  if (counts.length === 0) return undefined;
  return counts.some((count) => count >= rows && count <= lines) ? "sound" : "wrong";
}
