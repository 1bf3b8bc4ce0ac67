/** What the dates in the files' names mean, and the dataset's `start` and `end`. */

import { groupBy, median } from "../../base/collections.ts";
import { DAY, type Day, formatDay, HOUR, weekday } from "../../base/day.ts";
import { UsageError } from "../../base/errors.ts";
import { zone } from "../../base/zone.ts";
import { ALL_DAY } from "../../calendar/exchanges.ts";
import { sessionOn } from "../../calendar/grid.ts";
import type { Calendar, Stretch } from "../../calendar/types.ts";
import { WEEKEND } from "../../judge/prices/silent-hours.ts";
import type { Asked } from "./download.ts";
import { AS_TOLD, type Draft, isAsked, setKey } from "./draft.ts";
import { type Clockwork, ENOUGH_BARS, firstBars, instantOf, sessionAt } from "./fit.ts";
import { dateIn } from "./names.ts";
import { type Dating, hasPlainDate } from "./paths.ts";
import type { PriceSample } from "./sample.ts";
import type { Survey } from "./source.ts";

/** Where the rows of a dataset's tables belong. */
export interface Placement {
  calendar: Calendar;
  /** Of a table's first and last row. */
  sessions(sample: PriceSample): Day[];
  /** Of intraday rows: how their times are read, the zone that files are cut in, and a bar's length. */
  clock?: Clockwork & { cutZone: string; interval: number };
}

/** Files that end longer ago than this are history, and no later session is expected of them. */
const LIVE_DAYS = 14;

export function datingOf(samples: PriceSample[], { calendar, sessions, clock }: Placement): Dating {
  const named = samples.map((sample) => ({ sample, day: dateIn(sample.name)! }));
  if (named.some(({ day }) => day === undefined)) return undefined;
  const bySession = named.every(({ sample, day }) => sessions(sample).every((session) => session === day));
  if (!clock) return bySession || samples[0]!.undated ? "session" : undefined;
  const wallOf = (time: number): number => zone(clock.cutZone).toWall(instantOf(clock, time));
  const isOn = (day: Day, time: number): boolean =>
    Math.floor(wallOf(time) / DAY) === day || (clock.label === "end" && wallOf(time) === (day + 1) * DAY);
  const byDate = named.every(
    ({ sample: { name, first, last }, day }) => hasPlainDate(name) && isOn(day, first) && isOn(day, last),
  );
  // A Friday's file has only Friday's session, but it starts at midnight and lacks Thursday's evening.
  const startsAtMidnight = named.some(({ sample, day }) => {
    const open = sessionOn(calendar, day)?.open;
    return open !== undefined && zone(clock.cutZone).dayAt(open) < day && wallOf(sample.first) - day * DAY < 3 * HOUR;
  });
  if (byDate && (!bySession || startsAtMidnight)) return "date";
  return bySession || samples[0]!.undated ? "session" : undefined;
}

const LOAD_PARTS = { "incomplete-session": "warning" };
const AS_WHOLE = "a daily bar or a panel takes each part for its whole session";

/** A day at an end of the dataset, and why. */
interface End {
  day: Day;
  why: string;
}

/** `files` are those that the path matches, whether they were read or not. */
export function inferSpan(
  draft: Draft,
  samples: PriceSample[],
  placement: Placement,
  { dating, files, asked }: { dating: Dating; files: string[]; asked: Asked },
  { now, answers }: Survey,
): void {
  const { calendar, sessions } = placement;
  const dates = dating ? [...files, ...samples.map(({ name }) => name)].flatMap((name) => dateIn(name) ?? []) : [];
  const days = [...samples.flatMap(sessions), ...dates].sort((a, b) => a - b);
  const [first, last] = [days[0]!, Math.min(days.at(-1)!, calendar.last)];
  if (last < calendar.first || first > calendar.last) {
    const outside = `The files begin on ${formatDay(first)} and lie outside ${calendar.name}.`;
    throw new UsageError(`${outside} Try --calendar weekdays.`);
  }
  let hasEnd = last < calendar.dayAt(now) - LIVE_DAYS;
  // Another answer may move a row at either end into the next session, where these keys would leave it out.
  const isOpen = placement.clock && ["timezone", "label", "calendar"].some((key) => isAsked(draft, key));
  const under = isOpen ? " under the suggested answers" : "";
  let start: End = { day: first, why: `the first date${under}` };
  let end: End = { day: last, why: `the last date${under}` };
  const hasCome =
    dating === "date" ? hasItsFiles(placement, dates) : hasItsRows(placement, dating ? [] : samples, asked.held);
  const wasAsked = isWithin(placement, asked.bounds, samples[0]!.kind === "bars");
  const isWhole = (day: Day): boolean => hasCome(day) && wasAsked(day);
  const all = calendar.sessions(Math.max(first, calendar.first), last).map(({ day }) => day);
  const isCut = (day: Day): boolean => !wasAsked(day) || ((day === first || day === last) && !hasCome(day));
  const cut = all.filter(isCut);
  const only = (days: Day[]): string => `the files hold only part of ${days.map(formatDay).join(" and ")}`;
  if (dating === "date" && answers.parts) setKey(draft, "rules", LOAD_PARTS, `${AS_TOLD}; ${AS_WHOLE}`);
  else if (all.some(isWhole)) {
    const kept = all.filter((day) => !isCut(day));
    // A day's file may hold nothing of the session that has its date.
    const [before, after] = [cut.filter((day) => day < kept[0]!).at(-1), cut.find((day) => day > kept.at(-1)!)];
    if (before) start = { day: kept[0]!, why: `${only([before])}${under}, which is left out` };
    if (after) end = { day: kept.at(-1)!, why: `${only([after])}${under}, which is left out` };
    // A run reads no query, and would load a part that only the query shows.
    if (after && hasCome(after)) hasEnd = true;
    if (after && !hasEnd) draft.notes.push(`The last session awaits its rest: ${only([after])}.`);
  } else if (dating === "date" && !all.some(hasCome)) {
    const question =
      "The files are cut by calendar day, and no session has all of its own. Are the parts to be loaded?";
    const evidence = `Unless this is set, a session's rows wait for the file of each day that it touches. If it is, ${AS_WHOLE}.`;
    draft.questions.push({ key: "rules", question, evidence, suggestion: LOAD_PARTS, option: "--parts" });
  } else if (cut.length > 0) draft.notes.push(`No session is whole: ${only(cut)}.`);
  // A day's file may begin with the evening, after a session that did not trade.
  const firstFile = dating === "date" ? samples.filter(({ name }) => dateIn(name) === first) : [];
  if (start.day === first && cut.includes(first) && firstFile.length > 0)
    start.day = Math.min(...firstFile.flatMap(sessions), last);
  if (first < calendar.first) {
    const why = `where the calendar begins; rows from ${formatDay(first)} until then are left out`;
    start = { day: calendar.first, why };
  }
  setKey(draft, "start", formatDay(start.day), start.why);
  if (hasEnd) {
    setKey(draft, "end", formatDay(end.day), `${end.why}; remove this if more will come, or it will be ignored`);
  }
}

/** Whether a session's regular hours were all asked for. A query takes the bars that start within it. */
function isWithin({ calendar, clock }: Placement, { start, end }: Stretch, isBars: boolean): (day: Day) => boolean {
  return (day) => {
    const session = sessionOn(calendar, day);
    if (!session || !clock) return true;
    const startOf = (time: number): number => (isBars ? time - (time % clock.interval) : time);
    return start <= startOf(session.open) && startOf(session.close - 1) < end;
  };
}

/** Whether a session has the file of each day of its regular hours. A closed day lacks none. */
function hasItsFiles({ calendar, clock }: Placement, dates: Day[]): (day: Day) => boolean {
  const [come, { dayAt }] = [new Set(dates), zone(clock!.cutZone)];
  return (day) => {
    const session = sessionOn(calendar, day);
    return !session || (come.has(dayAt(session.open)) && come.has(dayAt(session.close - 1)));
  };
}

/** Whether the files reach the open and the close of a session of most of a day. A shorter one that is cut is a defect to report. */
function hasItsRows({ calendar, clock }: Placement, samples: PriceSample[], held: Stretch[]): (day: Day) => boolean {
  if (!clock || samples.length === 0) return () => true;
  const edges = samples.flatMap(({ edges }) => edges.map((time) => instantOf(clock, time)));
  const [before, after] = clock.label === "end" ? [clock.interval, 0] : [0, clock.interval];
  const stretches = edges.flatMap((time, i) => (i % 2 ? [] : { from: time - before, to: edges[i + 1]! + after }));
  const slack = Math.max(HOUR / 4, usualWait(clock, samples));
  const reaches = (time: number): boolean =>
    held.some(({ start, end }) => start <= time && time <= end) ||
    stretches.some(({ from, to }) => from - slack < time && time < to + slack);
  // Whole days may stand in for a market that closes for the weekend.
  const hasWeekends = ALL_DAY.has(calendar.name) && !edges.some((time) => weekday(calendar.dayAt(time)) === 6);
  return (day) => {
    const session = sessionOn(calendar, day);
    if (!session || session.close - session.open < DAY / 2) return true;
    const closed = hasWeekends ? WEEKEND[weekday(day)] : undefined;
    const open = closed?.start === 0 ? session.open + closed.end : session.open;
    const close = closed?.end === DAY ? session.open + closed.start : session.close;
    return reaches(open) && reaches(close);
  };
}

/** The longest wait between rows in a usual session. A quiet symbol may start as late, and stop as early. */
function usualWait(clock: Clockwork, samples: PriceSample[]): number {
  const busiest = samples.map((sample) => sample.busiest);
  const bars = firstBars(busiest, ENOUGH_BARS).flatMap(({ times }) => times);
  const sessions = groupBy(Float64Array.from(bars).sort(), (time) => sessionAt(clock, time));
  const longest = (own: number[]): number =>
    own.reduce((most, time, i) => Math.max(most, time - (own[i - 1] ?? time)), 0);
  return median([...sessions.values()].map(longest)) || 0;
}
