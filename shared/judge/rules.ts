import { count, some } from "../base/text.ts";
import { RESEND, type Rules } from "../dataset/rules.ts";
import { type Decoded, FAULT } from "../decode/types.ts";

export const LONGER_CALENDAR =
  "Give the calendar a file with later sessions under calendars, or end the dataset within it.";

export const CHOOSE = "Have the vendor correct the wrong file, or choose one with barlake accept and --file NAME";

/** The rules of every kind that has a source. */
export const COMMON_RULES = {
  "empty-file": { severity: "error", remedy: `${RESEND}.` },
  "unreadable-file": { severity: "error", remedy: `${RESEND}.` },
  "truncated-file": { severity: "error", remedy: `${RESEND} whole. If it is whole, end it with a line break.` },
  "too-large": { severity: "error", remedy: "Split it into smaller files." },
  "ambiguous-format": { severity: "error", remedy: "Set dateFormat or decimal." },
  columns: { severity: "error", remedy: "Name the vendor's headers under columns." },
  "time-zone": { severity: "error", remedy: "Set timezone to the zone that the vendor writes times in." },
  "bad-value": { severity: "error", remedy: `${RESEND}, or set columns or dateFormat if the file is being misread.` },
  "missing-values": {
    severity: "error",
    remedy: `${RESEND} with every value, or run barlake retract to do without it.`,
  },
  "future-rows": { severity: "error", remedy: `${RESEND}, or check timezone and dateFormat.` },
  "kept-rows": {
    severity: "warning",
    remedy: "Run barlake retract if the earlier rows are wrong, or barlake accept --keep if they are right.",
  },
  "conflicting-files": { severity: "error", remedy: `${CHOOSE}. Set corrections if some files always win.` },
  "interleaved-files": {
    severity: "error",
    adjustable: {},
    remedy:
      "If they are of two venues, run barlake accept to load both, or set rules: { interleaved-files: off } for every session. If one is wrong, have it corrected, or load only the other with barlake accept and --file NAME.",
  },
  "merged-symbols": {
    severity: "error",
    adjustable: {},
    remedy:
      "If they are two securities, take out rename or list them under symbols. If they are one, run barlake accept.",
  },
  "stray-spelling": {
    severity: "error",
    adjustable: {},
    remedy: `${RESEND} with one spelling, or run barlake accept if they are two securities.`,
  },
  "missing-part": {
    severity: "error",
    remedy: "Ask the vendor for it. If there is none, run barlake accept with --file and the file that is named here.",
  },
  "degraded-day": {
    severity: "error",
    remedy:
      "Download that day again once the vendor has it as available, or run barlake retract on the sessions that it touches. Then, or to keep its rows as they are, run barlake accept with --file and the file that is named here.",
  },
  "nothing-wanted": {
    severity: "error",
    remedy: "Check the values under where, and their letter case. If none is expected yet, run barlake accept --file.",
  },
  "unclaimed-file": {
    severity: "error",
    remedy:
      "Add it to a dataset's path or symbols, or give it a dataset. To do without it, add it to watch after a !, or run barlake accept with --file.",
  },
  "unfinished-work": { severity: "error", remedy: "Run barlake run, unless a run is under way." },
  "calendar-ending": { severity: "warning", alerts: true, remedy: LONGER_CALENDAR },
  "calendar-ended": { severity: "error", remedy: LONGER_CALENDAR },
} as const satisfies Rules;

export function ruleOfFault(fault: number): keyof typeof COMMON_RULES {
  return fault === FAULT.cut ? "truncated-file" : fault === FAULT.missing ? "missing-values" : "bad-value";
}

/** What a message needs to know of some rows of a file. */
export type Lines = Pick<Decoded, "lines" | "placeOf" | "memberOf" | "describeFault">;

export function lineOf(decoded: Lines, row: number): string {
  return decoded.placeOf(decoded.lines[row]!);
}

export function describeFaults(decoded: Lines, rule: string, rows: ArrayLike<number>): string {
  if (rule === "truncated-file") return `the file is cut off in mid-row, at ${lineOf(decoded, rows[0]!)}`;
  const what = `${count(rows.length, "row")} with ${rule === "missing-values" ? "missing" : "unreadable"} values`;
  return `${what}: ${some(rows, (row) => `${lineOf(decoded, row)}: ${decoded.describeFault(row)}`, 2)}`;
}

/** How many of a problem's lines are kept. */
export const MOST_LINES = 3;

/** For `Verdict.lines`. */
export function linesOf(decoded: Lines, rows: number[]): number[] {
  return rows.slice(0, MOST_LINES).map((row) => decoded.lines[row]!);
}
