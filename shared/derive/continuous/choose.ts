/** Which contract of one root is held in each session. */

import { formatMonth, type Month, monthOfDay } from "../../base/contracts.ts";
import type { Day } from "../../base/day.ts";
import type { DerivedProblem } from "../kind.ts";
import * as problem from "./problems.ts";
import { type Skip, type Skipped, skippedFor } from "./skipped.ts";
import type { Traded } from "./traded.ts";

/** The sessions in which one contract is held, from its first bar on. */
export interface Leg {
  contract: string;
  month: Month;
  first: Day;
  /** Null while it is held, so that a night with no roll changes nothing. */
  last: Day | null;
  /** The old contract and this one, in the session before the roll. */
  eve?: [Traded, Traded] | undefined;
}

export interface Rule {
  /** The measure of `activity`, if rolls follow it. */
  by: string | undefined;
  /** The earliest contract to hold on a date, or -Infinity. */
  scheduled(day: Day): Month;
}

/** Where a series stops for want of a price. `wanted` is the contract that it was to roll to, if any. */
export interface Unpriced {
  day: Day;
  held: Month;
  wanted?: Month;
  cause: string;
}

export interface Chosen {
  legs: Leg[];
  problems: DerivedProblem[];
  unpriced?: Unpriced | undefined;
  skip?: Skip;
}

/** The busiest contract of a session, and of equals the nearest. */
export function leaderOf(session: Traded[]): Month {
  return session.reduce((best, own) => ((own.activity ?? 0) > (best.activity ?? 0) ? own : best)).month!;
}

/** In days. A session from before a longer gap in the bars says nothing of where the trade is now. */
const RECENT = 14;

/**
 * An exchange publishes a session's open interest during the next. This gives each contract that of the session before,
 * which is the last that is known when its own ends.
 */
export function asPublished(sessions: Traded[][]): Traded[][] {
  return sessions.map((session, i) => {
    const known = knownOf(session, sessions[i - 1]);
    return session.map((own) => ({
      ...own,
      activity: known.find(({ month }) => month === own.month)?.activity ?? null,
    }));
  });
}

/** What `before`, the input's last session before `session`, tells of that one's contracts. */
export function knownOf(session: Traded[], before: Traded[] | undefined): Traded[] {
  const { day } = session[0]!;
  return (before ?? []).filter(
    (own) => day - own.day <= RECENT && own.activity !== null && session.some(({ month }) => month === own.month),
  );
}

/** The contract to begin a series with, or -Infinity. With nothing known it is the nearest: the session's volume is yet to come. */
export function firstChoice(session: Traded[], before: Traded[] | undefined, { by, scheduled }: Rule): Month {
  const [{ day, month }, known] = [session[0]!, knownOf(session, before)];
  return Math.max(scheduled(day), !by ? -Infinity : known.length > 0 ? leaderOf(known) : month!);
}

/**
 * What a roll from `leg` to the leader of the last of `past` would skip. A contract after the one held cannot have expired.
 * One beyond the leader counts only if it beat that during the leg: years out, a few lots lead by chance.
 */
function skippedByRoll(leg: Leg, scheduled: Month, past: Traded[][]): Skipped[] {
  const eve = past.at(-1)!;
  const leader = leaderOf(eve);
  return skippedFor(leader, Math.max(leg.month + 1, scheduled), eve, past).filter(
    ({ last, rival }) => last.month! < leader || (rival && last.day >= leg.first),
  );
}

/** What a series that begins with `first` would skip. Next month's contract may have expired, unless an earlier one trades. */
function skippedByStart(first: Month, scheduled: Month, session: Traded[], past: Traded[][]): Skipped[] {
  const now = monthOfDay(session[0]!.day);
  const earliest = now + (session.some(({ month }) => month === now) ? 1 : 2);
  const known = knownOf(session, past.at(-1));
  return skippedFor(first, Math.max(earliest, scheduled), known, past).filter(
    ({ last, rival }) => known.length > 0 && rival && last.month! < first,
  );
}

function faultOfNames(root: string, session: Traded[]): DerivedProblem | undefined {
  for (const [i, { day, contract, month }] of session.entries()) {
    if (month === null) return problem.unknownContract(root, day, contract);
    const before = session[i - 1];
    if (before?.month === month) return problem.ambiguousContract(root, day, [before.contract, contract]);
  }
  return undefined;
}

/** An earlier contract that is the busiest for so many sessions in a row shows that a roll was set off by a blip. */
const LASTING = 5;

/** Warns of the legs that were rolled to before their time. One that was scheduled is as someone asked. */
function earlyRolls(root: string, sessions: Traded[][], legs: Leg[], { scheduled }: Rule): DerivedProblem[] {
  return legs.flatMap(({ contract, month, first, last }) => {
    if (scheduled(first) === month) return [];
    const after = sessions.filter(([own]) => own!.day >= first && own!.day <= (last ?? Infinity));
    let run = 0;
    for (const session of after) {
      run = leaderOf(session) < month ? run + 1 : 0;
      if (run === LASTING) return [problem.earlyRoll(root, first, contract, LASTING)];
    }
    return [];
  });
}

/**
 * `sessions` are in date order, and each has its contracts in the order of their months. The choice for a session sees
 * only those before it. `earlier` are those before the first. An error ends the legs.
 */
export function choose(root: string, sessions: Traded[][], earlier: Traded[][], rule: Rule): Chosen {
  const legs: Leg[] = [];
  const problems: DerivedProblem[] = [];
  const endBefore = (day: Day): void => {
    const leg = legs.at(-1);
    if (leg) leg.last ??= day - 1;
  };
  const fail = (day: Day, error: DerivedProblem): Chosen => {
    endBefore(day);
    return { legs, problems: [...problems, error] };
  };
  const nameOf = (month: Month): string =>
    sessions.flat().find((own) => own.month === month)?.contract ?? `the contract of ${formatMonth(month)}`;

  // One missing bar is waited out. It costs open interest two figures, since that is known a session late.
  const patience = rule.by === "open-interest" ? 2 : 1;

  let held = -Infinity;
  let eve: Leg["eve"];
  let absent: Day[] = [];
  for (const [i, session] of sessions.entries()) {
    const { day } = session[0]!;
    const misnamed = faultOfNames(root, session);
    if (misnamed) return fail(day, misnamed);

    const before = sessions[i - 1];
    const old = before?.find(({ month }) => month === held);
    // A contract that lacks its bar has not been overtaken, and a roll cannot be taken back.
    const isCompared = rule.by && old && old.activity !== null;
    const scheduled = rule.scheduled(day);
    const least = Math.max(held, scheduled);
    let wanted = before
      ? Math.max(least, isCompared ? leaderOf(before) : -Infinity)
      : firstChoice(session, earlier.at(-1), rule);
    if (wanted === -Infinity) return fail(day, problem.unscheduled(root, day));
    if (wanted > least) {
      const skipped = before
        ? skippedByRoll(legs.at(-1)!, scheduled, [...earlier, ...sessions.slice(0, i)])
        : skippedByStart(wanted, scheduled, session, earlier);
      const lost = skipped.find(({ missing }) => !before || missing > patience);
      if (lost) {
        endBefore(day);
        const next = (before ?? session).find(({ month }) => month === wanted)!;
        return { legs, problems, skip: { last: lost.last, day, next } };
      }
      if (skipped.length > 0) wanted = least;
    }
    if (before && wanted > held) {
      const next = before.find(({ month }) => month === wanted);
      endBefore(day);
      if (!old || !next) {
        const cause = problem.noBar(day, before[0]!.day, nameOf(old ? wanted : held));
        return { legs, problems, unpriced: { day, held, wanted, cause } };
      }
      eve = [old, next];
    }
    held = wanted;

    const own = session.find(({ month }) => month === held);
    if (!own) {
      absent.push(day);
      continue;
    }
    if (absent.length > 0) problems.push(problem.missingBars(root, absent, own.contract));
    absent = [];
    if (legs.at(-1)?.month !== held) legs.push({ contract: own.contract, month: held, first: day, last: null, eve });
  }
  const unpriced = absent.length > 0 ? { day: absent[0]!, held, cause: problem.neverRolled(nameOf(held)) } : undefined;
  return { legs, problems: [...problems, ...earlyRolls(root, sessions, legs, rule)], unpriced };
}
