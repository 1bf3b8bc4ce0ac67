/** DuckDB's values as JSON, without losing a digit. */

import type { DuckDBValueConverter, Json } from "@duckdb/node-api";
import { DAY, formatDay } from "../base/day.ts";

export type Value = Json;

type Api = typeof import("@duckdb/node-api");

/** Times beyond this, `infinity` among them, keep DuckDB's own spelling. */
const LAST_MILLISECOND = Date.UTC(9999, 11, 31);

/** Whole numbers and decimals become numbers where a double holds them, and stay text where it does not. */
export function valueConverter(api: Api): DuckDBValueConverter<Value> {
  return (value, type, convert) => {
    if (value === null || typeof value === "string") return value;
    if (typeof value === "number") return Number.isFinite(value) ? value : String(value);
    if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
    if (value instanceof api.DuckDBDateValue && Math.abs(value.days) * DAY <= LAST_MILLISECOND) {
      return formatDay(value.days);
    }
    if (value instanceof api.DuckDBDecimalValue) {
      const digits = String(value.value).replace(/^-|0+$/g, "").length;
      return digits <= 15 ? Number(value.toString()) : value.toString();
    }
    if (value instanceof api.DuckDBIntervalValue) return value.toString();
    return isoTime(value) ?? api.JsonDuckDBValueConverter(value, type, convert);
  };

  function isoTime(value: unknown): string | undefined {
    if (value instanceof api.DuckDBTimestampTZValue || value instanceof api.DuckDBTimestampValue) {
      return fromNanoseconds(value.micros * 1000n);
    }
    if (value instanceof api.DuckDBTimestampMillisecondsValue) return fromNanoseconds(value.millis * 1_000_000n);
    if (value instanceof api.DuckDBTimestampSecondsValue) return fromNanoseconds(value.seconds * 1_000_000_000n);
    if (value instanceof api.DuckDBTimestampNanosecondsValue && value.isFinite) return fromNanoseconds(value.nanos);
    return undefined;
  }
}

const SECOND = 1_000_000_000n;

function fromNanoseconds(time: bigint): string | undefined {
  const fraction = ((time % SECOND) + SECOND) % SECOND;
  const milliseconds = Number((time - fraction) / SECOND) * 1000;
  if (Math.abs(milliseconds) > LAST_MILLISECOND) return undefined;
  const digits = String(fraction).padStart(9, "0");
  const decimals = fraction === 0n ? "" : `.${digits.replace(/(000)+$/, "")}`;
  return `${new Date(milliseconds).toISOString().slice(0, -5)}${decimals}Z`;
}
