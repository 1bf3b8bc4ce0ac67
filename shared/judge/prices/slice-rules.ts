/** The rules that need nothing but one slice and the calendar. */

import { groupBy } from "../../base/collections.ts";
import { DAY, type Day, formatDay, formatTime, weekday } from "../../base/day.ts";
import { count, grouped, some } from "../../base/text.ts";
import { barCount, barStarts, sessionOn } from "../../calendar/grid.ts";
import type { Session } from "../../calendar/types.ts";
import type { RuleId } from "../../dataset/rules.ts";
import type { Dataset } from "../../dataset/settings.ts";
import { type Decoded, FAULT } from "../../decode/types.ts";
import type { Bars } from "../../kinds/bars/columns.ts";
import { type Verdict, verdict } from "../verdict.ts";
import { farFrom, timesOf } from "./levels.ts";
import { FLAG, flagRows } from "./row-flags.ts";

/** A delivery's rows in slice order. */
export interface SlicedFile {
  dataset: Dataset;
  knownAt: number;
  decoded: Decoded;
  bars: Bars;
  /** Which row of the file each bar is. */
  rows: Uint32Array;
  flags: Uint16Array;
}

/** One slice under judgement. */
interface Case extends SlicedFile {
  day: Day;
  session: Session | undefined;
  from: number;
  to: number;
}

const NONE: Verdict[] = [];

/** `mayBeCut` says that the file ends in mid-row, where more of this slice could have followed. */
export function judgeSlice(file: SlicedFile, day: Day, from: number, to: number, mayBeCut: boolean): Verdict[] {
  const { dataset, knownAt } = file;
  const session = sessionOn(dataset.calendar, day);
  const { any, regular } = flagRows(dataset, session, file.bars, file.flags, from, to);
  const whole = session !== undefined && dataset.interval > 0 && regular === barCount(session, dataset.interval);
  const lacking = !whole && dataset.settings.missingBars === "reject";
  const cut = mayBeCut && (!whole || dataset.settings.extendedHours === "keep");
  if (session && any === 0 && !lacking && !cut && session.close <= knownAt) return NONE;

  const slice: Case = { ...file, day, session, from, to };
  if (!session) return closedDay(slice);
  const faults = faultyRows(slice, cut);
  // A row that could not be placed explains the bar that it leaves missing.
  const unplaced = any & FLAG.wrongSession || Number.isNaN(file.bars.ts[to - 1]);
  const explained = unplaced || faults.some(({ rule }) => rule === "truncated-file") || session.close > knownAt;
  return [
    ...faults,
    ...ROW_RULES.flatMap((rule) => (any & rule.flag ? rowVerdict(slice, rule) : [])),
    ...(any & FLAG.jump && !unplaced ? priceSteps(slice) : []),
    ...(lacking && !explained ? missingBars(slice, session) : []),
    ...(session.close > knownAt ? tooEarly(slice, session) : []),
  ];
}

export function ruleOfFault(fault: number): RuleId {
  return fault === FAULT.cut ? "truncated-file" : fault === FAULT.missing ? "missing-values" : "bad-value";
}

export function lineOf(decoded: Decoded, row: number): string {
  return `${decoded.lineUnit} ${decoded.lines[row]}`;
}

/** `16:50Z`. */
export function clock(time: number): string {
  return formatTime(time).slice(11).replace(/:00Z$/, "Z");
}

function place({ dataset, decoded, bars, rows }: Case, i: number): string {
  const line = lineOf(decoded, rows[i]!);
  return dataset.daily || Number.isNaN(bars.ts[i]) ? line : `${clock(bars.ts[i]!)} (${line})`;
}

function flagged({ flags, from, to }: Case, flag: number): number[] {
  const found: number[] = [];
  for (let i = from; i < to; i++) if (flags[i]! & flag) found.push(i);
  return found;
}

interface RowRule {
  rule: RuleId;
  flag: number;
  /** What to call one such row, and several. */
  names: [string, string];
  evidence?(slice: Case, i: number): string;
  remedy?(slice: Case): string | undefined;
}

const prices = ({ bars, dataset }: Case, i: number): string =>
  dataset.interval === 0
    ? `is at ${bars.close[i]}`
    : `has open ${bars.open[i]}, high ${bars.high[i]}, low ${bars.low[i]}, close ${bars.close[i]}`;

const hours = ({ open, close }: Session): string => `${clock(open)} to ${clock(close)}`;

const ROW_RULES: RowRule[] = [
  {
    rule: "wrong-session",
    flag: FLAG.wrongSession,
    names: ["row of another session than the path names", "rows of another session than the path names"],
    evidence: ({ dataset, bars }, i) => {
      const time = bars.ts[i]!;
      return `is on ${formatDay(dataset.daily && time % DAY === 0 ? time / DAY : dataset.calendar.dayAt(time))}`;
    },
  },
  { rule: "repeated-ts", flag: FLAG.repeated, names: ["repeated ts", "repeated ts"] },
  { rule: "disordered-ts", flag: FLAG.disordered, names: ["row out of time order", "rows out of time order"] },
  {
    rule: "bad-value",
    flag: FLAG.infinite,
    names: ["bar with an infinite value", "bars with an infinite value"],
    evidence: (slice, i) => `${prices(slice, i)}, volume ${slice.bars.volume[i]}`,
  },
  {
    rule: "non-positive-price",
    flag: FLAG.nonPositive,
    names: ["bar with a price of zero or less", "bars with a price of zero or less"],
    evidence: prices,
  },
  {
    rule: "inconsistent-ohlc",
    flag: FLAG.inconsistent,
    names: ["inconsistent OHLC bar", "inconsistent OHLC bars"],
    evidence: prices,
  },
  {
    rule: "negative-volume",
    flag: FLAG.negativeVolume,
    names: ["bar with a negative volume", "bars with a negative volume"],
    evidence: ({ bars }, i) => `has ${bars.volume[i]}`,
  },
  {
    rule: "price-spike",
    flag: FLAG.spread,
    names: ["bar with a price far off its others", "bars with a price far off their others"],
    evidence: (slice, i) =>
      `${prices(slice, i)}: the high is ${timesOf(slice.bars.high[i]!, slice.bars.low[i]!)} the low`,
  },
  {
    rule: "outside-session",
    flag: FLAG.outsideHours,
    names: ["bar outside the session", "bars outside the session"],
    evidence: ({ session }) => `is not within ${hours(session!)}`,
    remedy: (slice) => (looksEndLabelled(slice) ? END_LABEL : undefined),
  },
  {
    rule: "outside-session",
    flag: FLAG.outsideExtended,
    names: ["bar outside even the extended hours", "bars outside even the extended hours"],
    evidence: ({ session }) => `is not within ${clock(session!.extended!.start)} to ${clock(session!.extended!.end)}`,
    remedy: () => "The time zone is probably wrong: set timezone to the one that the vendor writes times in.",
  },
  { rule: "off-grid", flag: FLAG.offGrid, names: ["bar off the interval's grid", "bars off the interval's grid"] },
];

const END_LABEL = "The vendor seems to stamp each bar with its end: set label: end.";

function looksEndLabelled({ dataset, session, bars, from, to }: Case): boolean {
  const shifted = bars.ts[from] === session!.open + dataset.interval && bars.ts[to - 1] === session!.close;
  return shifted && dataset.settings.label === "start";
}

function rowVerdict(slice: Case, { rule, flag, names, evidence, remedy }: RowRule): Verdict[] {
  const rows = flagged(slice, flag);
  const places = (found: number[]): string => some(found, (i) => place(slice, i));
  const [first, others] = [rows[0]!, rows.slice(1)];
  const shown = evidence
    ? `${place(slice, first)} ${evidence(slice, first)}${others.length > 0 ? `; also ${places(others)}` : ""}`
    : places(rows);
  const message = `${count(rows.length, ...names).replace(/\bbar/, slice.dataset.interval === 0 ? "trade" : "bar")}: ${shown}`;
  return verdict(slice.dataset.settings.rules, rule, message, remedy?.(slice));
}

function faultyRows(slice: Case, cut: boolean): Verdict[] {
  const { decoded, rows } = slice;
  const byRule = groupBy(flagged(slice, FLAG.fault), (i) => ruleOfFault(decoded.faults[rows[i]!]!));
  if (cut) byRule.set("truncated-file", []);
  return [...byRule].flatMap(([rule, found]) => {
    const message = describeFaults(
      decoded,
      rule,
      found.map((i) => rows[i]!),
    );
    const onlyVolumes = rule === "missing-values" && hasNoVolumes(decoded);
    const remedy = onlyVolumes
      ? "The file has no volumes at all: set columns: { volume: null } if it is an index."
      : "";
    return verdict(slice.dataset.settings.rules, rule, message, remedy);
  });
}

export function describeFaults(decoded: Decoded, rule: RuleId, rows: number[]): string {
  if (rule === "truncated-file") return `the file is cut off in mid-row, at ${lineOf(decoded, decoded.rows - 1)}`;
  const what = `${count(rows.length, "row")} with ${rule === "missing-values" ? "missing" : "unreadable"} values`;
  return `${what}: ${some(rows, (row) => `${lineOf(decoded, row)}: ${decoded.describeFault(row)}`, 2)}`;
}

const volumeless = new WeakMap<Decoded, boolean>();

function hasNoVolumes(decoded: Decoded): boolean {
  if (!volumeless.has(decoded)) volumeless.set(decoded, decoded.numbers.volume?.every(Number.isNaN) ?? false);
  return volumeless.get(decoded)!;
}

function closedDay(slice: Case): Verdict[] {
  const { dataset, day, from, to } = slice;
  const rows = Array.from({ length: to - from }, (_, i) => from + i);
  const weekend = { 0: "a Sunday", 6: "a Saturday" }[weekday(day)];
  const why =
    day > dataset.calendar.last
      ? "beyond the end of the calendar"
      : `${weekend ?? "a day"} on which ${dataset.calendar.name} was closed`;
  const message = `${count(rows.length, "row")} on ${formatDay(day)}, ${why}: ${some(rows, (i) => place(slice, i))}`;
  return verdict(dataset.settings.rules, "closed-day", message);
}

function missingBars(slice: Case, session: Session): Verdict[] {
  const { dataset, bars, from, to } = slice;
  const present = new Set(bars.ts.subarray(from, to));
  const expected = barStarts(session, dataset.interval);
  const missing = expected.filter((start) => !present.has(start));
  const found = `${count(expected.length - missing.length, "bar")} of ${grouped(expected.length)}`;
  const message = `${found}: ${some(missing, clock)} ${missing.length === 1 ? "is" : "are"} missing`;
  return verdict(dataset.settings.rules, "missing-bars", message, looksEndLabelled(slice) ? END_LABEL : undefined);
}

/** The delivery came before the close. No message gives that time, so that equal inputs give equal problems. */
function tooEarly(slice: Case, session: Session): Verdict[] {
  const { dataset, bars, from, to, knownAt } = slice;
  const ahead = Array.from({ length: to - from }, (_, i) => from + i).filter((i) => bars.ts[i]! > knownAt);
  const { rules } = dataset.settings;
  if (ahead.length === 0) {
    return verdict(rules, "unfinished-session", `delivered before the session closed at ${clock(session.close)}`);
  }
  return verdict(
    rules,
    "future-rows",
    `${count(ahead.length, "row")} in the future when delivered: ${some(ahead, (i) => place(slice, i))}`,
  );
}

/** One step in the middle of a session is a jump. Two, or one at either edge, set some bars apart from the rest. */
function priceSteps(slice: Case): Verdict[] {
  const { bars, from, to } = slice;
  const { rules } = slice.dataset.settings;
  const steps = (factor: number): number[] =>
    flagged(slice, FLAG.jump).filter((i) => farFrom(bars.close[i]!, bars.close[i - 1]!, factor) !== 0);
  const show = (i: number): string =>
    `${place(slice, i)} closes at ${bars.close[i]}, ${timesOf(bars.close[i]!, bars.close[i - 1]!)} the bar before`;
  const spikes = steps(rules["price-spike"].factor);
  if (spikes.length > 1 || spikes[0] === from + 1 || spikes[0] === to - 1) {
    return verdict(rules, "price-spike", `prices far off their neighbours: ${some(spikes, show, 2)}`);
  }
  const jumps = steps(rules["price-jump"].factor);
  return jumps.length > 0 ? verdict(rules, "price-jump", `the price jumps and stays: ${some(jumps, show, 2)}`) : [];
}
