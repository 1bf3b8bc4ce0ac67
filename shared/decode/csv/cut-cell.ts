/** Whether the last cell of a file that has no final line break shows that it was cut. */

/** So many cells show that a vendor always writes a column one way. */
const FEWEST = 3;

/** `above` are the cells of the rows before it. */
export function isCutShort(cell: string, above: string[], isNumber: boolean): boolean {
  const ending = /\d([.,:/T]|[eE]?[-+]|[eE])$/.exec(cell)?.[1];
  if (ending) return !above.some((other) => other.endsWith(ending));
  // `2025-06-1` is a date, but not from a vendor that pads the month.
  if (!isNumber)
    return /^\d{4}-0\d-\d$/.test(cell) || (/^\d{4}-\d\d-\d$/.test(cell) && above.some((other) => /-0\d/.test(other)));
  const usual = decimalsOf(above[0] ?? "");
  // Only a vendor that writes trailing zeros never has fewer decimals.
  const isPadded =
    above.every((other) => decimalsOf(other) === usual) && above.some((other) => /[.,]\d+0$/.test(other));
  // After 1,250 and 2,000, 950 is whole.
  if (usual === 3 && /,\d+$/.test(above[0]!) && !cell.includes(",")) return false;
  return above.length >= FEWEST && isPadded && decimalsOf(cell) < usual;
}

/** Whether more rows above the cell could change what `isCutShort` says of it. */
export function needsMoreRows(above: string[]): boolean {
  return above.length === 0 || above.some((other) => /\D/.test(other));
}

function decimalsOf(cell: string): number {
  return /[.,](\d+)$/.exec(cell)?.[1]?.length ?? 0;
}
