import type { Excerpt } from "../dataset/kind.ts";
import type { Decoded } from "../decode/types.ts";

/** Quotes a vendor's file. `rows` are shown, and those among them that are on one of `lines` are at fault. */
export function excerptOf(decoded: Decoded, rows: number[], lines: number[]): Excerpt | undefined {
  if (rows.length === 0) return undefined;
  const { format, headers, delimiter } = decoded.layout;
  return {
    header: format === "csv" ? headers.join(delimiter) : undefined,
    rows: [...new Set(rows)].map((row) => {
      const line = decoded.lines[row]!;
      return { line, text: decoded.rowText(row), offending: lines.includes(line) };
    }),
  };
}

export function rowsOnLines(decoded: Decoded, lines: number[]): number[] {
  return lines.map((line) => decoded.lines.indexOf(line)).sort((a, b) => a - b);
}
