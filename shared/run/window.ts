/** Which sessions a scheduled run looks at. All of it follows from the scheduled time, so a late start changes nothing. */

import { type Day, HOUR, parseDay } from "../base/day.ts";
import type { Span } from "../base/span.ts";
import { ALL_TIME } from "../base/span.ts";
import { dueAt } from "../calendar/due.ts";
import type { Dataset } from "../dataset/settings.ts";
import type { ListingScope } from "../dataset/source.ts";
import { assess } from "../health/status/assess.ts";
import { expectationOf } from "../health/status/expected.ts";
import { type Gap, toOutcome } from "../health/status/outcome.ts";
import type { State } from "../health/status/state.ts";
import { sessionsIn } from "../health/status/window.ts";

const RECENT_SESSIONS = 20;
/** Past this many gaps, one whole listing is cheaper than a look at each. */
const MOST_SINGLE_DAYS = 200;
/** Under a day, whatever the clocks do, so that yesterday's gap is old. */
const LATE_FOR = 12 * HOUR;

export const RETRY_WAITS = [60, 120, 300, 600];

/** From the first to the last of the 20 sessions that had closed by `time`. */
export function recentSpan(dataset: Dataset, time: number): Span {
  const sessions = sessionsIn(dataset, ALL_TIME, time).slice(-RECENT_SESSIONS);
  return { from: sessions[0]?.day ?? dataset.start, to: sessions.at(-1)?.day ?? dataset.start - 1 };
}

/** The recent days, closed ones included, and every older gap. */
export function nightlyScope(dataset: Dataset, state: State, time: number): ListingScope {
  // A listed symbol has no gaps before its first bar, so nothing else would lead to the history of a new one.
  if (expectationOf(dataset, state).unseen.length > 0) return { span: ALL_TIME };
  const recent = recentSpan(dataset, time);
  const { gaps } = toOutcome(assess(dataset, state, { from: -Infinity, to: recent.to }, time));
  const old = gaps.map(({ session }) => parseDay(session)).filter((day) => day < recent.from);
  if (old.length > MOST_SINGLE_DAYS) return { span: ALL_TIME };
  const days: Day[] = Array.from({ length: recent.to - recent.from + 1 }, (_, i) => recent.from + i);
  return { days: [...old, ...days] };
}

/** Whether a gap fell due just now, so that the vendor may only be late. */
export function isLate({ calendar, settings }: Dataset, gap: Gap, time: number): boolean {
  const session = calendar.session(parseDay(gap.session));
  if (gap.state !== "unpublished" || gap.tolerated || !session) return false;
  const age = time - dueAt(calendar, session, settings.due);
  return age >= 0 && age < LATE_FOR;
}
