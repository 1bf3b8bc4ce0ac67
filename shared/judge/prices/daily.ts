/** The session of a row that covers all of one. Its stamp may be a date, a midnight somewhere, an open or a close. */

import type { Day } from "../../base/day.ts";
import { DAY, formatDay, formatTime, HOUR, LAST_DAY, MINUTE, NO_DAY, weekday } from "../../base/day.ts";
import { zone } from "../../base/zone.ts";
import { instantAt } from "../../calendar/clock.ts";
import { sessionOn, sessionsWithin } from "../../calendar/grid.ts";
import type { Session } from "../../calendar/types.ts";
import type { Block } from "../../decode/types.ts";
import { UnreadableFile } from "../../decode/types.ts";
import type { Clock } from "../../decode/values/clock.ts";
import { mayBeMidnight, unpackClock } from "../../decode/values/clock.ts";
import { crossesMidnight } from "./overnight.ts";
import type { PriceDataset } from "./settings.ts";

/** A stamp that could start one session or end another. `lean` is the side that it fits to the second, if just one. */
interface Doubt {
  start: Day | undefined;
  end: Day | undefined;
  lean?: Side | undefined;
  instant: number;
}

type Side = "start" | "end";

/** Turns the dates in `ts` into the sessions' opens. Throws `UnreadableFile` if the stamps could mean two things. */
export function placeDates(
  dataset: PriceDataset,
  { lines, numbers, clocks: { ts: clocks } = {} }: Block,
  session: Int32Array,
): void {
  const { calendar } = dataset;
  const ts = numbers.ts!;
  const doubts = new Map<number, Doubt>();
  let [lastDay, lastClock, meant]: [Day, number, Day | Doubt] = [Number.NaN, 0, 0];
  for (let row = 0; row < ts.length; row++) {
    const [day, clock] = [ts[row]!, clocks![row]!];
    if (clock === 0 || !(Math.abs(day) < LAST_DAY)) continue;
    if (day !== lastDay || clock !== lastClock) meant = meaningOfStamp(dataset, day, unpackClock(clock));
    lastDay = day;
    lastClock = clock;
    if (typeof meant === "number") ts[row] = meant;
    else doubts.set(row, meant);
  }
  if (doubts.size > 0) {
    const side = labelOf(dataset) ?? sideShown(doubts, lines);
    for (const [row, doubt] of doubts) ts[row] = doubt[side] ?? doubt.start ?? doubt.end!;
  }
  for (let row = 0; row < ts.length; row++) {
    const day = ts[row]!;
    const readable = Math.abs(day) <= LAST_DAY;
    session[row] = readable ? day : NO_DAY;
    ts[row] = readable ? (sessionOn(calendar, day | 0)?.open ?? day * DAY) : Number.NaN;
  }
}

function labelOf({ settings }: PriceDataset): Side | undefined {
  return (settings as { label?: Side }).label;
}

/** A stamp on a Sunday evening can only start a session, and one on a Friday evening only end one. */
function sideShown(doubts: Map<number, Doubt>, lines: Uint32Array): Side {
  const all = [...doubts.values()];
  const sure = new Set(
    all.flatMap(({ start, end }): Side[] => (end === undefined ? ["start"] : start === undefined ? ["end"] : [])),
  );
  const [side, ...others] = sure.size > 0 ? sure : new Set(all.map(({ lean }) => lean));
  const open = [...doubts].find(([, { start, end }]) => start !== undefined && end !== undefined);
  if (!open || (side && others.length === 0)) return side ?? "start";
  const [row, { instant, start, end }] = open;
  throw new UnreadableFile(
    "ambiguous-format",
    `the bar on line ${lines[row]} is stamped ${formatTime(instant)}, which could start the session of ${formatDay(start!)} or end that of ${formatDay(end!)}`,
    "Set label: start if a stamp marks when its bar opens, or label: end if it marks the close.",
  );
}

/** A vendor that keeps one time of day all year is this far off an open or a close for part of it. */
const NEAR = 2 * HOUR;
/** From this hour on, it is already the next day where some markets start theirs. */
const LATE = 15 * HOUR;

function meaningOfStamp(dataset: PriceDataset, written: Day, { time, offset }: Clock): Day | Doubt {
  const { calendar, settings } = dataset;
  const endsBars = labelOf(dataset) === "end";
  if (time === 0 && !endsBars) return written;
  const [local, own] = [zone(calendar.timezone), zone(settings.timezone ?? calendar.timezone)];
  const instant = Number.isNaN(offset) ? instantAt(own, written, time) : written * DAY + time - offset;
  const date = local.dayAt(instant);
  const near = sessionsWithin(calendar, { from: date - 1, to: date + 4 });
  const closing = near.find(({ close }) => close === instant)?.day;
  if (time === 0) return closing ?? written;
  const isOvernight = near.some((session) => crossesMidnight(calendar, session));
  const hasNoZone = Number.isNaN(offset) && settings.timezone === undefined;
  if (hasNoZone && !isOvernight) return written;
  for (const { toWall, dayAt } of [own, local]) {
    if (toWall(instant) % DAY === 0) return endsBars ? (closing ?? dayAt(instant)) : dayAt(instant);
  }
  const doubt = (start: Day | undefined, end: Day | undefined, lean?: Side): Day | Doubt => {
    const [opens, closes] = [start, end].map((day) => (day === undefined ? day : sessionOn(calendar, day)?.day));
    return opens === undefined && closes === undefined ? date : { start: opens, end: closes, lean, instant };
  };
  const within = near.find((session) => instant >= opensOf(session)[0]! && instant <= session.close);
  if (isOvernight) {
    const start = near.find((session) => opensOf(session).some((open) => Math.abs(open - instant) <= NEAR));
    const end = near.find(({ close }) => Math.abs(close - instant) <= NEAR);
    const isOpen = start !== undefined && opensOf(start).includes(instant);
    // With no zone, 17:00 is as well New York's close as Chicago's open.
    const lean = isOpen === (closing !== undefined) || (isOpen && hasNoZone) ? undefined : isOpen ? "start" : "end";
    if (start || end) return doubt(start?.day, end?.day, lean);
    return within && within.day > date && instant >= within.open ? doubt(within.day, date) : (within?.day ?? date);
  }
  // A stamp with an offset of its own is dated by the vendor's clock, and one in UTC by `timezone` or the exchange's.
  const stated = offset ? written : settings.timezone === undefined ? date : own.dayAt(instant);
  if (near.some(({ open, close }) => close - open >= DAY - HOUR)) {
    const isLate = local.toWall(instant) - date * DAY >= LATE && time % (30 * MINUTE) === 0;
    const isOwnDay = stated !== date || (offset !== 0 && time < LATE + NEAR && settings.timezone !== "UTC");
    return isLate && !isOwnDay ? doubt(date + 1, date) : stated;
  }
  // With no zone to go by, a late hour in UTC may be midnight further east.
  const mayBeEastern = offset === 0 && settings.timezone === undefined && mayBeMidnight(time);
  const next = sessionOn(calendar, date + 1)?.day;
  if (mayBeEastern && stated === written && !endsBars && instant !== within?.open) {
    const isSession = sessionOn(calendar, date) !== undefined;
    // A vendor may repeat a close on a holiday, but hardly on a Sunday.
    const end = isSession || weekday(date) !== 0 ? date : undefined;
    if (isSession || next !== undefined)
      return { start: next, end, lean: closing === date ? "end" : undefined, instant };
  }
  if (within) return within.day;
  const extended = sessionOn(calendar, date)?.extended;
  const isTold =
    stated === written ||
    settings.timezone !== undefined ||
    (extended && instant >= extended.start && instant <= extended.end);
  return isTold ? stated : doubt(Math.max(date, written), Math.min(date, written));
}

/** A session that follows a holiday's short one has two, the earlier first. */
function opensOf({ open, heldOver }: Session): number[] {
  return heldOver ? [heldOver.open, open] : [open];
}
