import { DAY, HOUR, MINUTE, SECOND } from "./day.ts";

const UNITS: Record<string, number> = { s: SECOND, m: MINUTE, h: HOUR };

/** A bar's length in milliseconds: `Ns`, `Nm` or `Nh` of under a day, or `1d`. */
export function parseInterval(text: string): number | undefined {
  if (text === "1d") return DAY;
  const parts = /^([1-9]\d*)([smh])$/.exec(text);
  const length = parts && Number(parts[1]) * UNITS[parts[2]!]!;
  return length && length < DAY ? length : undefined;
}

/** A length of time in milliseconds, such as `500ms`, `90m` or `120d`. */
export function parseDuration(text: string): number | undefined {
  const parts = /^(\d{1,9}(?:\.\d+)?) ?(ms|[smhd])$/.exec(text);
  return parts ? Math.round(Number(parts[1]) * { ...UNITS, ms: 1, d: DAY }[parts[2] as "ms"]) : undefined;
}
