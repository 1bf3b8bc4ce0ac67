import { DAY, HOUR, MINUTE, SECOND } from "./day.ts";

const UNITS: Record<string, number> = { s: SECOND, m: MINUTE, h: HOUR };

/** A bar's length in milliseconds: `Ns`, `Nm` or `Nh` of under a day, or `1d`. */
export function parseInterval(text: string): number | undefined {
  if (text === "1d") return DAY;
  const parts = /^([1-9]\d*)([smh])$/.exec(text);
  const length = parts && Number(parts[1]) * UNITS[parts[2]!]!;
  return length && length < DAY ? length : undefined;
}
