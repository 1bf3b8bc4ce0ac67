import type { Arrival } from "../dataset/kind.ts";
import { dayOfPath } from "../dataset/pattern.ts";
import { decode } from "../decode/decode.ts";
import type { Decoded, DecodeOptions, Field } from "../decode/types.ts";

/** How a delivery is decoded, by its dataset's settings. */
export function decodeOptions({ dataset, path }: Arrival, fields: Record<string, Field>): DecodeOptions {
  const { header, records, timezone, dateFormat, decimal, delimiter } = dataset.settings;
  // Only actions give a column as a constant, and they bring their own `columns`.
  const columns = dataset.settings.columns as DecodeOptions["columns"];
  const options = { columns, header, records, timezone, dateFormat, decimal, delimiter };
  return { fields, exchangeZone: dataset.calendar.timezone, pathDay: dayOfPath(path), ...options };
}

/** Decodes a delivery in one piece. `own` is what a kind decides for itself. */
export function decodeArrival(
  arrival: Arrival,
  fields: Record<string, Field>,
  own: Partial<DecodeOptions> = {},
): Promise<Decoded> {
  return decode(arrival.bytes, { ...decodeOptions(arrival, fields), ...own });
}
