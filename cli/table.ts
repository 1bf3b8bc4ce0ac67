import stringWidth from "string-width";
import { grouped } from "../shared/base/text.ts";
import { paint, type Style } from "./terminal.ts";
import { plain } from "./text.ts";

/** A number is a count: it is grouped by thousands and set to the right. */
export type Cell = string | number | null | { text: string; style?: Style | undefined; right?: boolean };

/** The lines of a table with aligned columns. Its text is made safe for a terminal. An empty header is left out. */
export function table(header: string[], rows: Cell[][]): string[] {
  const body = rows.map((row) => row.map(normal));
  const top = header.map((text, i) => normal({ text, style: "bold", right: body.some((row) => row[i]?.right) }));
  const all = top.length > 0 ? [top, ...body] : body;
  const widths: number[] = [];
  for (const row of all) for (const [i, { width }] of row.entries()) widths[i] = Math.max(widths[i] ?? 0, width);
  return all.map((row) =>
    row
      .map(({ text, style, right, width }, i) => {
        const [shown, room] = [style ? paint(style, text) : text, " ".repeat(widths[i]! - width)];
        return right ? room + shown : shown + room;
      })
      .join("  ")
      .trimEnd(),
  );
}

function normal(cell: Cell): Extract<Cell, { text: string }> & { width: number } {
  if (typeof cell === "number") return normal({ text: grouped(cell), right: true });
  if (cell === null || typeof cell === "string") return normal({ text: cell ?? "" });
  const text = plain(cell.text);
  return { ...cell, text, width: stringWidth(text) };
}
