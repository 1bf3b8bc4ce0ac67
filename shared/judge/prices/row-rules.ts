/** Rules about single rows. Rows are flagged in one quick pass, and only flagged slices are put into words. */

import { clock, DAY, type Day, formatDay, formatTime } from "../../base/day.ts";
import { count, some } from "../../base/text.ts";
import { withinExtendedHours } from "../../calendar/grid.ts";
import type { Session } from "../../calendar/types.ts";
import { type ActiveRules, type Verdict, verdict } from "../../dataset/rules.ts";
import type { Block } from "../../decode/types.ts";
import type { Lines } from "../rules.ts";
import { lineOf, linesOf, MOST_LINES } from "../rules.ts";
import type { PriceDataset } from "./settings.ts";

export const FLAG = {
  fault: 1 << 0,
  wrongSession: 1 << 1,
  disordered: 1 << 2,
  infinite: 1 << 3,
  nonPositive: 1 << 4,
  negativeVolume: 1 << 5,
  outsideHours: 1 << 6,
  outsideExtended: 1 << 7,
  jump: 1 << 8,
  /** Of a slice, not of a row: `RowJudge.noted` has something to say. */
  noted: 1 << 9,
  /** A kind's own flags are this one and its doublings, up to 16 bits. */
  own: 1 << 10,
} as const;

/** Rows of a delivery in slice order. */
export interface SlicedFile<D extends PriceDataset = PriceDataset> {
  dataset: D;
  knownAt: number;
  decoded: Lines & Pick<Block, "faults">;
  /** The line in which the file breaks off, if it does. */
  cutLine: number | undefined;
  /** The file gives dates, and no times. */
  dated: boolean;
  /** When the calendar day ends by which the file was cut, or Infinity. */
  endsAt: number;
  /** Whether the file of another day holds more of this session. */
  isShare(day: Day): boolean;
  /** Which row of `decoded` each is. */
  rows: Uint32Array;
  flags: Uint16Array;
  ts: Float64Array;
}

/** One slice under judgement: rows `from` to `to` of the file, in time order. */
export interface JudgedSlice extends SlicedFile {
  day: Day;
  session: Session | undefined;
  from: number;
  to: number;
}

export interface RowRule {
  rule: string;
  flag: number;
  /** What to call one such row, and several. */
  names: [string, string];
  evidence?(slice: JudgedSlice, i: number): string;
  remedy?(slice: JudgedSlice): string | undefined;
}

/** The flags of a row's last price and its volume. `before` is the price of the row before, or NaN. */
export function flagPrice(price: number, before: number, volume: number, jump: number): number {
  let flag = 0;
  if (Math.abs(price) === Infinity || volume === Infinity) flag |= FLAG.infinite;
  if (price <= 0) flag |= FLAG.nonPositive;
  if (volume < 0) flag |= FLAG.negativeVolume;
  if (price >= before * jump || before >= price * jump) flag |= FLAG.jump;
  return flag;
}

/** The flag of a time that is outside regular hours. */
export function flagHours({ settings }: PriceDataset, session: Session, time: number): number {
  if (!withinExtendedHours(session, time)) return FLAG.outsideExtended;
  return settings.extendedHours === "keep" ? 0 : FLAG.outsideHours;
}

type CommonRules = Record<Exclude<keyof typeof FLAG, "fault" | "jump" | "noted" | "own">, RowRule>;

/** The rules for the common flags, in a kind's words. `prices` describes row `i`, as in `is at 10`. */
export function rowRules(rowName: string, prices: (i: number) => string, volume: Float64Array): CommonRules {
  const named = (what: string, name = rowName): RowRule["names"] => [`${name} ${what}`, `${name}s ${what}`];
  return {
    wrongSession: {
      rule: "wrong-session",
      flag: FLAG.wrongSession,
      names: named("of another session than the path names", "row"),
      evidence: ({ dataset, dated, ts }, i) =>
        `is on ${formatDay(dated && ts[i]! % DAY === 0 ? ts[i]! / DAY : dataset.calendar.dayAt(ts[i]!))}`,
    },
    disordered: { rule: "disordered-ts", flag: FLAG.disordered, names: named("out of time order", "row") },
    infinite: {
      rule: "bad-value",
      flag: FLAG.infinite,
      names: named("with an infinite value"),
      evidence: (_, i) => `${prices(i)}, volume ${volume[i]}`,
    },
    nonPositive: {
      rule: "non-positive-price",
      flag: FLAG.nonPositive,
      names: named("with a price of zero or less"),
      evidence: (_, i) => prices(i),
    },
    negativeVolume: {
      rule: "negative-volume",
      flag: FLAG.negativeVolume,
      names: named("with a negative volume"),
      evidence: (_, i) => `has ${volume[i]}`,
    },
    outsideHours: {
      rule: "outside-session",
      flag: FLAG.outsideHours,
      names: named("outside the session"),
      evidence: ({ session }) => {
        const show = session!.open < session!.day * DAY ? formatTime : clock;
        const pause = session!.breaks ? ", less its breaks" : "";
        return `is not within ${show(session!.open)} to ${show(session!.close)}${pause}`;
      },
    },
    outsideExtended: {
      rule: "outside-session",
      flag: FLAG.outsideExtended,
      names: named("outside even the extended hours"),
      evidence: ({ session }) => `is not within ${clock(session!.extended!.start)} to ${clock(session!.extended!.end)}`,
      remedy: () => "The time zone is probably wrong: set timezone to the one that the vendor writes times in.",
    },
  };
}

export function rowVerdict(slice: JudgedSlice, { rule, flag, names, evidence, remedy }: RowRule): Verdict[] {
  const rows = flagged(slice, flag);
  const [first, others] = [rows[0]!, rows.slice(1)];
  const also = others.length > 0 ? `; also ${places(slice, others)}` : "";
  const shown = evidence ? `${place(slice, first)} ${evidence(slice, first)}${also}` : places(slice, rows);
  const details = { remedy: remedy?.(slice), lines: linesAt(slice, rows) };
  return verdict<ActiveRules>(slice.dataset.rules, rule, `${count(rows.length, ...names)}: ${shown}`, details);
}

export function flagged({ flags, from, to }: JudgedSlice, flag: number): number[] {
  const found: number[] = [];
  for (let i = from; i < to; i++) if (flags[i]! & flag) found.push(i);
  return found;
}

/** `14:20Z (line 12)`. */
export function place({ dated, decoded, ts, rows }: SlicedFile, i: number): string {
  const line = lineOf(decoded, rows[i]!);
  return dated || Number.isNaN(ts[i]) ? line : `${clock(ts[i]!)} (${line})`;
}

export function places(file: SlicedFile, positions: number[]): string {
  return some(positions, (i) => place(file, i));
}

export function linesAt({ decoded, rows }: SlicedFile, positions: number[]): number[] {
  const inFile = positions.slice(0, MOST_LINES).map((i) => rows[i]!);
  return linesOf(decoded, inFile);
}
