/** Whether a night's own bars put an action in doubt or show a plain split, where they have since been corrected. */

import type { Day } from "../../../base/day.ts";
import { type Court, raise } from "../../actions/doubts.ts";
import type { KeySession, Stated, Step } from "../../actions/history.ts";
import { between, isTrusted } from "../../actions/history.ts";
import { reportJump } from "../../actions/jumps.ts";
import { abovePrice, unexplained } from "../../actions/moves.ts";
import { isSilence } from "../../actions/sessions.ts";
import type { Ruling } from "../../decisions.ts";

/** A row of the helper of actions. `stated` is the value of one that is not trusted, if that is known. */
export interface Judged {
  day: Day;
  type: string;
  value: number | null;
  stated: number | null;
}

export interface Verdict extends Omit<Judged, "stated"> {
  /** False for a jump that the night did not have. */
  stands: boolean;
  /** False if the night may have judged otherwise. Nothing is then computed across it. */
  isSure: boolean;
}

/**
 * The checks go by a symbol's mean daily move over three months, which lie outside a build's reach. So each of these is
 * tried that gives the known verdict on the latest bars, and a night's verdict is sure if they all agree on it.
 */
const SWINGS = Array.from({ length: 41 }, (_, i) => i / 400);
const MOVES = 60;

/** What a night made of the `rows` within its own steps and those of the latest bars, where that may differ from `rows`. */
export function verdictsOf(night: Step[], latest: Step[], rows: Judged[], ruling: Ruling): Verdict[] {
  const actions = rows.filter(({ type }) => type !== "jump");
  const doubtsBy = (steps: Step[]): Set<string>[] =>
    SWINGS.map((swing) => new Set(steps.flatMap((step) => doubtsOf(step, actions, swing, ruling))));
  const [then, now] = [doubtsBy(night), doubtsBy(latest)];
  const days = new Set([...night, ...latest].map(({ after }) => after.day));
  const jumps = [...days].map((day): Judged => ({ day, type: "jump", value: null, stated: null }));

  return [...actions, ...jumps].flatMap((row): Verdict[] => {
    const { day, type, stated } = row;
    const key = keyOf(row);
    const isDoubted = rows.some((own) => keyOf(own) === key && own.value === null);
    const answers = new Set(then.filter((_, i) => now[i]!.has(key) === isDoubted).map((own) => own.has(key)));
    // What the two bars of a step do not show, such as a delisting nearby, may speak for a jump.
    if (answers.size === 0 && !isDoubted) return [];
    const isUnknown = type !== "jump" && isDoubted && stated === null;
    if (answers.size !== 1 || isUnknown) return [{ day, type, value: null, stands: true, isSure: false }];
    if (answers.has(isDoubted)) return [];
    return [{ day, type, value: isDoubted ? stated : null, stands: !isDoubted || type !== "jump", isSure: true }];
  });
}

function keyOf({ day, type }: Pick<Judged, "day" | "type">): string {
  return `${day}/${type}`;
}

/** The keys of what the prices of one step put in doubt. */
function doubtsOf(given: Step, rows: Judged[], swing: number, ruling: Ruling): string[] {
  const swings = { moves: MOVES, swing };
  const swinging = (session: KeySession): KeySession => ({ ...session, ...swings, around: swings });
  const step = { ...given, before: swinging(given.before), after: swinging(given.after) };
  const { before, after } = step;
  const jump = keyOf({ day: after.day, type: "jump" });
  if (isSilence(step)) return [jump];
  const all = rows.map(({ day, type, value, stated }) => ({
    symbol: after.symbol,
    day,
    type,
    value: value ?? stated ?? Number.NaN,
  }));
  const actions = between(all as Stated[], before.day, after.day);
  const court: Court = {
    bars: "",
    owner: "",
    ruling,
    isUsed: () => false,
    accepted: new Set(),
    problems: [],
  };
  for (const doubt of abovePrice({ sessions: [before, after], actions }, () => true)) raise(court, doubt);
  for (const doubt of unexplained("", step, actions, court.accepted)) raise(court, doubt);
  return [
    ...actions.filter((action) => !isTrusted(action)).map(keyOf),
    ...(reportJump(court, step, actions, undefined) ? [jump] : []),
  ];
}
