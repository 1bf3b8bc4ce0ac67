import { expect } from "vitest";
import { decode } from "../../../shared/decode/decode.ts";
import { UnreadableFile } from "../../../shared/decode/types.ts";
import { barFields } from "../../../shared/kinds/bars/fields.ts";

export const NEW_YORK = "America/New_York";
export const HEADER = "date,open,high,low,close,volume";

export const day = (text) => Date.parse(text) / 86_400_000;

export function read(file, { daily = true, priceScale = 1, ...options } = {}) {
  return decode(Buffer.from(file), { fields: barFields({ daily, priceScale }), exchangeZone: NEW_YORK, ...options });
}

/** Each row as its symbol, if any, then its time, prices and volume. */
export function rowsOf({ rows, numbers, texts }) {
  return Array.from({ length: rows }, (_, row) => [
    ...Object.values(texts).map(({ values, codes }) => values[codes[row]]),
    ...Object.values(numbers).map((column) => column[row]),
  ]);
}

export async function refusal(reading) {
  const error = await reading.then(
    () => undefined,
    (thrown) => thrown,
  );
  expect(error).toBeInstanceOf(UnreadableFile);
  return { rule: error.rule, message: error.message, remedy: error.remedy };
}

/** Reads `cells` as the one wanted column of a file. */
export async function column(type, cells, { scale = 1, separator = ";", ...options } = {}) {
  const file = `x${separator}n\n${cells.map((cell) => `"${cell}"${separator}1\n`).join("")}`;
  const decoded = await read(file, { fields: { x: { type, aliases: ["x"], scale } }, ...options });
  return { ...decoded, values: [...decoded.numbers.x], faults: [...decoded.faults] };
}
