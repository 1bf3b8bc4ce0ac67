import type { Arrival } from "../dataset/kind.ts";
import { dayOfPath } from "../dataset/pattern.ts";
import { decode } from "../decode/decode.ts";
import type { Decoded, DecodeOptions, Field } from "../decode/types.ts";

/** Decodes a delivery by its dataset's settings, or by `own` where a kind gives those. */
export function decodeArrival(
  { dataset, bytes, path }: Arrival,
  fields: Record<string, Field>,
  own: Partial<DecodeOptions> = {},
): Promise<Decoded> {
  const { header, records, timezone, dateFormat, decimal, delimiter } = dataset.settings;
  // Only actions give a column as a constant, and they bring their own `columns`.
  const columns = dataset.settings.columns as DecodeOptions["columns"];
  const options = { columns, header, records, timezone, dateFormat, decimal, delimiter, ...own };
  return decode(bytes, { fields, exchangeZone: dataset.calendar.timezone, pathDay: dayOfPath(path), ...options });
}
