/** SQL for the times of reference data. */

import type { Settings } from "../../../dataset/settings.ts";
import { identifier, literal } from "../../../table/duckdb.ts";
import type { Input } from "../../kind.ts";
import type { Timing } from "../settings.ts";

/** SQL for when a row is known, in milliseconds. A date is known at its end. */
export function knownAt(timing: Timing, { table }: Input, column: string): string {
  const isDate = table.columns.some(({ name, type }) => name === column && type === "date");
  const midnight = `timezone(${literal(timing.calendar.timezone)}, (${identifier(column)} + 1)::timestamp)`;
  return isDate ? `(epoch_ms(${midnight}) - 1)` : `epoch_ms(${identifier(column)})`;
}

export function localDate(zone: string, milliseconds: string): string {
  return `timezone(${literal(zone)}, make_timestamp_ms(${milliseconds})::timestamptz)::date`;
}

/** SQL for the first day of the month that a row of fundamentals or of a series is stored under. */
export function monthOf(timing: Timing, source: Input, column: string): string {
  const zone = (source.settings as Settings).timezone ?? source.calendar?.timezone ?? timing.calendar.timezone;
  return `date_trunc('month', ${localDate(zone, knownAt(timing, source, column))})::date`;
}
