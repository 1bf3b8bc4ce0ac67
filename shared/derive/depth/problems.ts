/** What a run says of the times that have no levels. */

import { groupBy, sum } from "../../base/collections.ts";
import { formatDay, formatTime } from "../../base/day.ts";
import { count, grouped, some } from "../../base/text.ts";
import type { Session } from "../../calendar/types.ts";
import type { DerivedProblem } from "../kind.ts";
import type { Cause, Outage } from "./replay.ts";
import type { DepthSettings } from "./settings.ts";
import type { SessionEvents } from "./slices.ts";

/** How the replay of one symbol's session went. */
export interface Replayed {
  symbol: string;
  times: number;
  outages: Outage[];
  assumed: number;
  isStopped: boolean;
}

/** Beyond this, the symbols of one session and rule share a problem. */
const MOST_NAMED = 20;

const CAUSES: Record<Cause, (at: number) => string> = {
  gap: (at) => `the feed lost events before ${formatTime(at)}`,
  stale: (at) => `the snapshot of ${formatTime(at)} differs from the book, after a silence that is unusual for it`,
  "unknown-order": (at) =>
    `an event at ${formatTime(at)} is for an order that is not in the book, or for more than it has`,
  "repeated-order": (at) => `an order that is in the book is added again at ${formatTime(at)}`,
  misfit: (at) => `an event of a later session, at ${formatTime(at)}, does not fit the book`,
  "no-snapshot": (at) =>
    `the events start with no snapshot, and that of ${formatTime(at)} changes a book that was there before them`,
  "missing-session": (at) => `the events since the last snapshot lack all or the end of ${formatDay(at)}`,
  silence: (at) =>
    `there are no changes for far too long after ${formatTime(at)}, and nothing shows that none were lost`,
  unfinished: (at) => `the event that starts at ${formatTime(at)} is left unfinished`,
};

const WITH_SNAPSHOT = "Get the events from a snapshot on, or raise lookback if that is in an earlier session.";

export function problemsOf(
  settings: DepthSettings,
  session: Session,
  events: SessionEvents,
  replays: Replayed[],
): DerivedProblem[] {
  const { day } = session;
  // With no book at all, the fault is more likely in the set-up than in the feed.
  const isBlank = replays.every(({ times, outages }) => times === sum(outages, (outage) => outage.times));
  const problems = replays.flatMap(({ symbol, times, outages, assumed }): DerivedProblem[] => {
    const about = { session: day, symbol, severity: "warning" } as const;
    const found = [...groupBy(outages, ({ cause }) => cause === "no-snapshot")].map(
      ([unfounded, own]): DerivedProblem => {
        const { cause, at, first, last } = own[0]!;
        const lost = `no levels at ${grouped(sum(own, (outage) => outage.times))} of ${count(times, "time")}`;
        const more = own.length > 1 ? `, and ${count(own.length - 1, "more break")}` : "";
        const message = `${lost}: ${CAUSES[cause](at)} (${formatTime(first)} to ${formatTime(last)})${more}`;
        if (!unfounded)
          return {
            ...about,
            rule: "broken-book",
            message,
            remedy: `Ask the vendor for the whole of the events in ${settings.from}.`,
          };
        const unlike = settings.withoutSnapshot
          ? "The book did not start empty, as withoutSnapshot has it, or events were lost. "
          : "";
        const remedy = `${unlike}${WITH_SNAPSHOT} For the levels of just the orders that the file shows, set withoutSnapshot: partial.`;
        return { ...about, severity: isBlank ? "error" : "warning", rule: "no-snapshot", message, remedy };
      },
    );
    if (assumed === 0 || settings.withoutSnapshot) return found;
    const message =
      "the events start with no snapshot, and all fit a book that was empty before them, so it is taken to have been";
    const remedy = `If the feed does start empty, set withoutSnapshot: empty. If not: ${WITH_SNAPSHOT}`;
    return [...found, { ...about, rule: "assumed-empty", message, remedy }];
  });
  const all = [...problems, ...stoppedFeeds(settings, session, events, replays)];
  return [...groupBy(all, ({ rule }) => rule).values()].flatMap((own) => {
    if (own.length <= MOST_NAMED) return own;
    const symbols = `${count(own.length, "symbol")} (${some(own, ({ symbol }) => symbol!)})`;
    return [{ ...own[0]!, symbol: null, message: `${symbols}. The first: ${own[0]!.message}` }];
  });
}

function stoppedFeeds(
  { from }: DepthSettings,
  session: Session,
  { feed, isStopped, slices }: SessionEvents,
  replays: Replayed[],
): DerivedProblem[] {
  const books = replays.flatMap((own) => (own.isStopped ? slices.get(own.symbol)! : []));
  const stopped = books.length > 0 && isStopped ? [{ ...feed, symbol: null }] : books;
  return stopped.map(({ symbol, events, last }) => ({
    session: session.day,
    symbol,
    rule: "stopped-feed",
    severity: "warning",
    message: `${count(events, "event")} in ${from} end at ${formatTime(last)}, well before the close, and there are no levels after that`,
    remedy: "Get the rest of the session's events, unless trading did end then.",
  }));
}
