/** The last line that some vendors add to a table: a total, a count of its rows, or a mark of its end. */

const END_MARK = /^(eof|trailer)$/i;
const TOTAL = /^(grand )?totals?:?$/i;
const COUNT = /^(trailer|trl|t|(total )?(records?|rows?)( count)?|count):?$/i;
const COUNT_ALONE = /^\((\d+) rows?\)$/;

/** What is known of a file's last line. */
interface LastLine {
  cells: string[];
  /** How many columns the header names. */
  columns: number;
  /** The rows above it, and all the file's lines. A vendor's count is one of them, or between. */
  rows: number;
  lines: number;
  hasBreak: boolean;
}

/** A count must be right, since a wrong one shows lost rows, and `T` is also a ticker. */
export function isTrailer({ cells, columns, rows, lines, hasBreak }: LastLine): boolean {
  const [first = "", ...rest] = cells;
  const figures = rest.filter(Boolean);
  const isCount = (text: string | undefined): boolean =>
    /^\d+$/.test(text ?? "") && Number(text) >= rows && Number(text) <= lines;
  if (figures.length === 0) return END_MARK.test(first) || isCount(COUNT_ALONE.exec(first)?.[1]);
  if (TOTAL.test(first)) return rest[0] === "" && 2 * figures.length <= columns;
  const isShort = cells.length < columns || 2 * figures.length < columns - 1;
  return COUNT.test(first) && isShort && (hasBreak || first.length > 1) && figures.some(isCount);
}
