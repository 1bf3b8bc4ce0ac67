import { quote } from "../messages.ts";
import { type Example, placeOf, type Table } from "../table.ts";
import { UnreadableFile } from "../types.ts";
import type { DecimalMark } from "./number-text.ts";

/** What the cells of a file say for one decimal mark. */
export interface MarkVotes {
  /** Cells that are numbers only with this mark: `1.5`, `1,234,567`. */
  sure: number;
  /** Cells such as `1.234`, where this mark could also separate thousands. */
  unsure: number;
  firstSure?: Example;
  firstUnsure?: Example;
}

export type DecimalVotes = Record<DecimalMark, MarkVotes>;

export function noDecimalVotes(): DecimalVotes {
  return { ".": { sure: 0, unsure: 0 }, ",": { sure: 0, unsure: 0 } };
}

/** Whether `votes` cells settle a matter against `against` others, for `open` cells that could go either way. */
export function settles(votes: number, against: number, open: number): boolean {
  // A bad cell, or a bad row, must not decide how a whole file is read.
  const enough = 4 * votes >= open || (votes >= 5 && 100 * votes >= open);
  return votes > 4 * against && enough;
}

/** The file's decimal mark, or the reason why it cannot be told. */
export function decideMark(votes: DecimalVotes, table: Table): DecimalMark | UnreadableFile {
  const { ".": dot, ",": comma } = votes;
  if (settles(dot.sure, comma.sure, comma.unsure)) return ".";
  if (settles(comma.sure, dot.sure, dot.unsure)) return ",";
  const dotIsUsual = table.format !== "csv" || table.delimiter === ",";
  if (dotIsUsual && dot.sure + dot.unsure > 4 * comma.sure && dot.unsure > comma.unsure) return ".";
  const at = (example: Example): string => `${placeOf(table, example)} has ${quote(example.text)}`;
  const unsure = dot.unsure > comma.unsure ? dot.firstUnsure : comma.firstUnsure;
  const cause =
    dot.firstSure && comma.firstSure
      ? `the file mixes decimal marks: ${at(dot.firstSure)} and ${at(comma.firstSure)}`
      : unsure && `${at(unsure)}, and the file does not show whether that mark is decimal or separates thousands`;
  if (!cause) return ".";
  return new UnreadableFile("ambiguous-format", cause, 'Set decimal: "." or decimal: "," to the mark the vendor uses.');
}
