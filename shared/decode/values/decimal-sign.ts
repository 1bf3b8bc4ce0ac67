import { quote } from "../messages.ts";
import { type Example, placeOf, type Table } from "../table.ts";
import { UnreadableFile } from "../types.ts";
import type { DecimalSign } from "./number-text.ts";

/** What the cells of a file say for one decimal sign. */
export interface SignVotes {
  /** Cells that are numbers only with this sign: `1.5`, `1,234,567`. */
  sure: number;
  /** Cells such as `1.234`, where this sign could also separate thousands. */
  unsure: number;
  firstSure?: Example;
  firstUnsure?: Example;
}

export type DecimalVotes = Record<DecimalSign, SignVotes>;

export function noDecimalVotes(): DecimalVotes {
  return { ".": { sure: 0, unsure: 0 }, ",": { sure: 0, unsure: 0 } };
}

/**
 * Whether `votes` cells that allow only one reading outweigh `against` cells that allow only the other, and are enough
 * to decide for `open` cells that allow both. One `1.5` decides for four cells like `1.234`, but not for five.
 */
export function outvotes(votes: number, against: number, open: number): boolean {
  // A bad cell, or a bad row, must not decide how a whole file is read.
  const enough = 4 * votes >= open || (votes >= 5 && 100 * votes >= open);
  return votes > 4 * against && enough;
}

/** The file's decimal sign, or the reason why it cannot be told. */
export function decideSign(votes: DecimalVotes, table: Table): DecimalSign | UnreadableFile {
  const { ".": dot, ",": comma } = votes;
  if (outvotes(dot.sure, comma.sure, comma.unsure)) return ".";
  if (outvotes(comma.sure, dot.sure, dot.unsure)) return ",";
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
