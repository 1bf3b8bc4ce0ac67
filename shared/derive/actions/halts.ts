/** A vendor may fill a halt with flat bars at the last close, with no volume. Nobody traded at those, so they show no action. */

import { groupBy, sum } from "../../base/collections.ts";
import type { Day } from "../../base/day.ts";
import { sessionsWithin } from "../../calendar/grid.ts";
import type { Calendar } from "../../calendar/types.ts";
import type { Basis } from "./basis.ts";
import { between, isPayment, isTrusted, type JudgedRow, type KeySession, ratioOf, type Step } from "./history.ts";
import { cutWhere } from "./sessions.ts";

interface Halt {
  /** The last bar that traded. */
  before: KeySession;
  /** The last bar of filler, and the one after it, if that has come. */
  last: KeySession;
  after: KeySession | undefined;
}

/** The filled halts whose end is among the key sessions, or is yet to come. */
function haltsIn(sessions: KeySession[]): Halt[] {
  if (!sessions.some(({ traded }) => traded)) return [];
  const runs = cutWhere(sessions, (own, before) => own.traded?.day !== before.traded?.day);
  return runs.flatMap((run, i) => {
    const [last, after] = [run.at(-1)!, runs[i + 1]?.[0]];
    if (!last.traded || (after && !after.follows)) return [];
    const day = Math.max(last.traded.day, sessions[0]!.day);
    return [{ before: { ...last, day, volume: last.traded.volume }, last, after }];
  });
}

/** The steps as they would be without the filler: one leads from the last trade before a halt to the first after it. */
export function acrossHalts(steps: Step[], sessions: KeySession[], calendar: Calendar): Step[] {
  const halts = haltsIn(sessions);
  return steps.flatMap((step) => {
    const { after } = step;
    if (halts.some(({ before, last }) => before.day < after.day && after.day <= last.day)) return [];
    const before = halts.find(({ last }) => last === step.before)?.before;
    if (!before) return [step];
    return [{ before, after, missing: sessionsWithin(calendar, { from: before.day + 1, to: after.day - 1 }).length }];
  });
}

/** The day on which a row takes effect in the bars. */
export type Effect = (row: JudgedRow) => Day;

/** A split or payment among filler waits for the first bar after it, unless the vendor has applied it already. */
export function effectIn(sessions: KeySession[], { prices }: Basis): Effect {
  const halts = haltsIn(sessions);
  return (row) => {
    const halt = halts.find(({ before, last }) => before.day < row.day && row.day <= last.day);
    if (!halt || !(row.type === "split" || isPayment(row))) return row.day;
    const isApplied = row.day <= halt.last.through && (row.type === "split" || prices === "adjusted");
    return isApplied ? row.day : (halt.after?.day ?? halt.last.day + 1);
  };
}

/** One security's rows on the days of their `effect`, with cash for each share of that day. Those that meet become one. */
export function postponed(rows: JudgedRow[], effect: Effect): JudgedRow[] {
  if (rows.every((row) => effect(row) === row.day)) return rows;
  const moved = rows.flatMap((row) => {
    const day = effect(row);
    const value = isPayment(row) ? row.value / ratioOf(between(rows, row.day, day)) : row.value;
    // The factors of another vendor's bars look for a split in doubt under its own date.
    const stays = row.type === "split" && !isTrusted(row) && day !== row.day;
    return [...(stays ? [row] : []), { ...row, day, value, dated: row.day }];
  });
  return [...groupBy(moved, ({ day, type }) => `${day}/${type}`).values()].map((own) => {
    const values = own.map(({ value }) => value);
    return { ...own[0]!, value: own[0]!.type === "split" ? values.reduce((a, b) => a * b) : sum(values, (one) => one) };
  });
}
