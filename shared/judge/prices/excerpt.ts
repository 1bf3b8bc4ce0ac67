import type { Excerpt } from "../../dataset/kind.ts";
import type { StoredProblem } from "../../dataset/problem.ts";
import type { Decoded } from "../../decode/types.ts";
import { excerptOf, rowsOnLines } from "../excerpt.ts";
import { linesOf } from "../rules.ts";
import type { Placed } from "./place.ts";

const ROWS_OF_A_SLICE = 3;

/** The rows at fault between the symbol's rows before and after them; else those around a gap, or the slice's first. */
export function excerptOfSlice(decoded: Decoded, placed: Placed, problem: StoredProblem): Excerpt | undefined {
  const { session, symbol, linesAround } = problem;
  if (linesAround) return excerptOf(decoded, rowsOnLines(decoded, linesAround), []);
  const rank = symbol === null ? -1 : placed.symbols.indexOf(symbol);
  const own: number[] = [];
  for (let row = 0; row < decoded.rows; row++) if (symbol === null || placed.symbol[row] === rank) own.push(row);
  const slice = own.filter((row) => placed.session[row] === session);
  const lines = problem.lines ?? (slice.length === 1 ? linesOf(decoded, slice) : []);
  const beside = (row: number): number[] => {
    const at = own.indexOf(row);
    return at < 0 ? [row] : own.slice(Math.max(0, at - 1), at + 2);
  };
  const rows = lines.length > 0 ? rowsOnLines(decoded, lines).flatMap(beside) : slice.slice(0, ROWS_OF_A_SLICE);
  return excerptOf(decoded, rows, lines);
}
