/** What the dates in the files' names mean, and the dataset's `start` and `end`. */

import { DAY, type Day, formatDay, HOUR } from "../../base/day.ts";
import { UsageError } from "../../base/errors.ts";
import { zone } from "../../base/zone.ts";
import { sessionOn } from "../../calendar/grid.ts";
import type { Calendar } from "../../calendar/types.ts";
import { AS_TOLD, type Draft, isAsked, isTicks, setKey, settingOf } from "./draft.ts";
import { type Clockwork, instantOf } from "./fit.ts";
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
  { dating, files }: { dating: Dating; files: string[] },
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
  const isHistory = last < calendar.dayAt(now) - LIVE_DAYS;
  // Another answer may move a row at either end into the next session, where these keys would leave it out.
  const isOpen = placement.clock && ["timezone", "label", "calendar"].some((key) => isAsked(draft, key));
  const under = isOpen ? " under the suggested answers" : "";
  let start: End = { day: first, why: `the first date${under}` };
  let end: End = { day: last, why: `the last date${under}` };
  const isWhole = dating === "date" ? hasItsFiles(placement, dates) : hasItsRows(placement, dating ? [] : samples);
  const all = calendar.sessions(Math.max(first, calendar.first), last).map(({ day }) => day);
  const cut = [...new Set([first, last])].filter((day) => !isWhole(day));
  const only = (days: Day[]): string => `the files hold only part of ${days.map(formatDay).join(" and ")}`;
  // Under these settings a part of a session loads, so it is not left out.
  if (!dating && (isTicks(samples[0]!.kind) || settingOf(draft, "missingBars") === "allow")) {
    if (cut.length > 0) draft.notes.push(`Some rows are of a session that is not whole: ${only(cut)}.`);
    // An evening that belongs to the next month's first session is no gap in a history.
    if (isHistory && cut.includes(last) && all.length > 3) {
      setKey(draft, "rules", { "thin-session": "warning" }, `${only([last])}; remove this with end`);
    }
  } else if (dating === "date" && answers.parts) setKey(draft, "rules", LOAD_PARTS, AS_TOLD);
  else if (dating === "date" && !all.some(isWhole)) {
    const question =
      "The files are cut by calendar day, and no session has all of its own. Are the parts to be loaded?";
    const evidence = "Unless this is set, a session's rows wait for the file of each day that it touches.";
    draft.questions.push({ key: "rules", question, evidence, suggestion: LOAD_PARTS, option: "--parts" });
  } else if (all.some(isWhole)) {
    if (cut.includes(first)) start = { day: all[1]!, why: `${only([first])}, which is left out` };
    if (cut.includes(last)) end = { day: all.at(-2)!, why: `${only([last])}, which is left out` };
  }
  // A day's file may begin with the evening, after a session that did not trade.
  const firstFile = dating === "date" ? samples.filter(({ name }) => dateIn(name) === first) : [];
  if (start.day === first && cut.includes(first) && firstFile.length > 0)
    start.day = Math.min(...firstFile.flatMap(sessions), last);
  if (first < calendar.first) {
    const why = `where the calendar begins; rows from ${formatDay(first)} until then are left out`;
    start = { day: calendar.first, why };
  }
  setKey(draft, "start", formatDay(start.day), start.why);
  if (isHistory) {
    setKey(draft, "end", formatDay(end.day), `${end.why}; remove this if more will come, or it will be ignored`);
  }
}

/** Whether a session has the file of each day of its regular hours. A closed day lacks none. */
function hasItsFiles({ calendar, clock }: Placement, dates: Day[]): (day: Day) => boolean {
  const [come, { dayAt }] = [new Set(dates), zone(clock!.cutZone)];
  return (day) => {
    const session = sessionOn(calendar, day);
    return !session || (come.has(dayAt(session.open)) && come.has(dayAt(session.close - 1)));
  };
}

/** Whether a session of most of a day lies within the files' times. A shorter one that is cut is a defect to report. */
function hasItsRows({ calendar, clock }: Placement, samples: PriceSample[]): (day: Day) => boolean {
  if (!clock || samples.length === 0) return () => true;
  const times = samples.flatMap(({ first, last }) => [first, last]).sort((a, b) => a - b);
  const [from, to] = [instantOf(clock, times[0]!), instantOf(clock, times.at(-1)!)];
  const slack = Math.max(clock.interval, HOUR / 4);
  return (day) => {
    const session = sessionOn(calendar, day);
    if (!session || session.close - session.open < DAY / 2) return true;
    return from <= session.open + slack && to >= session.close - slack;
  };
}
