/** The rules that need nothing but one slice and the calendar. */

import { groupBy, remember } from "../../base/collections.ts";
import { clock, type Day, formatDay, weekday } from "../../base/day.ts";
import { count, some } from "../../base/text.ts";
import { buildCalendar } from "../../calendar/calendar.ts";
import { sessionOn } from "../../calendar/grid.ts";
import type { CalendarSpec } from "../../calendar/spec.ts";
import type { Calendar, Session } from "../../calendar/types.ts";
import { withoutView } from "../../calendar/views.ts";
import { type Verdict, verdict } from "../../dataset/rules.ts";
import type { Rows } from "../../table/rows.ts";
import { describeFaults, LONGER_CALENDAR, linesOf, ruleOfFault } from "../rules.ts";
import { farFrom, timesOf } from "./levels.ts";
import { areStrays } from "./overnight.ts";
import type { JudgedSlice, RowRule, SlicedFile } from "./row-rules.ts";
import { FLAG, flagged, linesAt, place, places, rowVerdict } from "./row-rules.ts";

/** How a kind sees some whole slices of a file. */
export interface RowJudge {
  /** As the lake stores them. */
  values: Rows;
  /** Those of them, besides `seq`, that say where a row stands, and so differ between copies of it. */
  positional?: string[];
  /** Each row's last price and its volume, which the rules about levels and neighbours go by. */
  price: Float64Array;
  volume: Float64Array;
  /** Sizes that are offered and not traded, which only show a change of unit. */
  sizes?: Float64Array;
  /** What a row does at that price, in a message: `closes at`. */
  priceVerb: string;
  /** How long a time a row covers, if any. */
  interval?: number;
  /** Adds to the flags of one slice's rows. `any` has every flag of any; `whole` says that no row is lacking. */
  flag(session: Session | undefined, from: number, to: number): { any: number; whole: boolean };
  /** In the order in which they are reported. */
  rowRules: RowRule[];
  /** The verdict on a slice that is not whole, where that is a fault. */
  lacking?: ((slice: JudgedSlice, session: Session) => Verdict[]) | undefined;
  /** The verdicts of the kind's own rules about a whole slice. It is asked straight after `flag`, if that found `FLAG.noted`. */
  noted?(slice: JudgedSlice): Verdict[];
  /** The verdict on rows that are copies of others, where identical rows may be real. */
  doubled?: ((from: number, to: number, any: number) => Verdict[]) | undefined;
  /** What settles `missing-values` in this file, if not the rule's own remedy. */
  remedyForMissing?(): string | undefined;
}

const NONE: Verdict[] = [];

/** `mayBeCut` says that the file ends in mid-row, where more of this slice could have followed. */
export function judgeSlice(
  file: SlicedFile,
  judge: RowJudge,
  day: Day,
  from: number,
  to: number,
  mayBeCut: boolean,
): Verdict[] {
  const { dataset, knownAt } = file;
  const session = sessionOn(dataset.calendar, day);
  const { any, whole } = judge.flag(session, from, to);
  const lacking = whole || file.isShare(day) ? undefined : judge.lacking;
  const isEarly = session !== undefined && Math.min(session.close, file.endsAt) > knownAt;
  const cut = mayBeCut && (!whole || dataset.settings.extendedHours === "keep");
  const doubled = judge.doubled?.(from, to, any) ?? NONE;
  if (session && any === 0 && !lacking && !cut && !isEarly) return doubled;

  const slice: JudgedSlice = { ...file, day, session, from, to };
  if (!session) return closedDay(slice);
  const faults = faultyRows(slice, judge, cut);
  // A row that could not be placed explains the row that it leaves missing.
  const unplaced = any & FLAG.wrongSession || Number.isNaN(file.ts[to - 1]);
  const explained = unplaced || faults.some(({ rule }) => rule === "truncated-file") || isEarly;
  const strays = any & FLAG.outsideHours ? strayRows(slice, session, judge) : undefined;
  const broken = strays ? any & ~FLAG.outsideHours : any;
  return [
    ...faults,
    ...doubled,
    ...judge.rowRules.flatMap((rule) => (broken & rule.flag ? rowVerdict(slice, rule) : [])),
    ...(strays ?? []),
    ...(any & FLAG.noted ? judge.noted!(slice) : []),
    ...(any & FLAG.jump && !unplaced ? priceSteps(slice, judge) : []),
    ...(lacking && !explained ? lacking(slice, session) : []),
    ...(isEarly ? tooEarly(slice, session) : []),
  ];
}

function positionsOf({ from, to }: JudgedSlice): number[] {
  return Array.from({ length: to - from }, (_, i) => from + i);
}

function faultyRows(slice: JudgedSlice, judge: RowJudge, cut: boolean): Verdict[] {
  const { decoded, dataset } = slice;
  const faulty = flagged(slice, FLAG.fault).map((i) => slice.rows[i]!);
  const byRule = groupBy(faulty, (row) => ruleOfFault(decoded.faults[row]!));
  if (cut) byRule.set("truncated-file", []);
  return [...byRule].flatMap(([rule, own]) => {
    const remedy = rule === "missing-values" ? judge.remedyForMissing?.() : undefined;
    // The row that was cut may be of another slice, or of none.
    const [file, rows] =
      rule === "truncated-file" ? [{ ...decoded, lines: Uint32Array.of(slice.cutLine!) }, [0]] : [decoded, own];
    return verdict(dataset.rules, rule, describeFaults(file, rule, rows), { remedy, lines: linesOf(file, rows) });
  });
}

/** Markets that trade through the night print a few rows at the close or in a pause. Undefined if these are more than that. */
function strayRows(slice: JudgedSlice, session: Session, { interval = 0 }: RowJudge): Verdict[] | undefined {
  const { dataset, ts, from } = slice;
  const rows = flagged(slice, FLAG.outsideHours);
  if (
    !areStrays(
      dataset.calendar,
      session,
      rows.map((i) => ts[i]!),
      interval,
    )
  )
    return undefined;
  // Bars that are stamped with their end have one at the close, and none at the open.
  if (interval > 0 && ts[from] === session.open + interval && rows.some((i) => ts[i] === session.close))
    return undefined;
  const message = `${count(rows.length, dataset.kind.rowName)} just outside the session: ${places(slice, rows)}`;
  return verdict(dataset.rules, "stray-rows", message, { lines: linesAt(slice, rows) });
}

const exchanges = new WeakMap<CalendarSpec, Calendar>();

function closedDay(slice: JudgedSlice): Verdict[] {
  const { dataset, day } = slice;
  const rows = positionsOf(slice);
  const weekend = { 0: "a Sunday", 6: "a Saturday" }[weekday(day)];
  const isBeyond = day > dataset.calendar.last;
  const { calendar } = dataset.settings;
  const exchange = remember(exchanges, calendar, () => buildCalendar(withoutView(calendar)));
  const why = isBeyond
    ? "beyond the end of the calendar"
    : sessionOn(exchange, day)
      ? "a holiday whose trading belongs to the next date's bar"
      : `${weekend ?? "a day"} on which ${dataset.calendar.name} was closed`;
  const message = `${count(rows.length, "row")} on ${formatDay(day)}, ${why}: ${places(slice, rows)}`;
  return verdict(dataset.rules, "closed-day", message, {
    remedy: isBeyond ? LONGER_CALENDAR : weekend && slice.dated ? DAY_OFF : undefined,
    lines: linesAt(slice, rows),
  });
}

const DAY_OFF =
  "If every bar is dated a day off, set timezone, or name a column of times in columns.ts. Otherwise run barlake retract for that date, or add it under calendars if the exchange did trade.";

/** The delivery came before the close. No message gives that time, so that equal inputs give equal problems. */
function tooEarly(slice: JudgedSlice, session: Session): Verdict[] {
  const { rules } = slice.dataset;
  const ahead = positionsOf(slice).filter((i) => slice.ts[i]! > slice.knownAt);
  if (ahead.length === 0) {
    const what =
      slice.endsAt < session.close
        ? `its day ended at ${clock(slice.endsAt)}`
        : `the session closed at ${clock(session.close)}`;
    return verdict(rules, "unfinished-session", `delivered before ${what}`);
  }
  const message = `${count(ahead.length, "row")} in the future when delivered: ${places(slice, ahead)}`;
  return verdict(rules, "future-rows", message, { lines: linesAt(slice, ahead) });
}

/** One step in the middle of a session is a jump. Two, or one at either edge, set some rows apart from the rest. */
function priceSteps(slice: JudgedSlice, { price, priceVerb }: RowJudge): Verdict[] {
  const { rules, kind } = slice.dataset;
  const steps = (factor: number): number[] =>
    flagged(slice, FLAG.jump).filter((i) => farFrom(price[i]!, price[i - 1]!, factor) !== 0);
  const show = (i: number): string =>
    `${place(slice, i)} ${priceVerb} ${price[i]}, ${timesOf(price[i]!, price[i - 1]!)} the ${kind.rowName} before`;
  const report = (rule: "price-spike" | "price-jump", what: string, found: number[]): Verdict[] =>
    verdict(rules, rule, `${what}: ${some(found, show, 2)}`, { lines: linesAt(slice, found) });

  const spikes = steps(rules["price-spike"].factor);
  if (spikes.length > 1 || spikes[0] === slice.from + 1 || spikes[0] === slice.to - 1) {
    return report("price-spike", "prices far off their neighbours", spikes);
  }
  const jumps = steps(rules["price-jump"].factor);
  return jumps.length > 0 ? report("price-jump", "the price jumps and stays", jumps) : [];
}
