/** `shrunk-slice`: a slice whose rows come again at other times, as when a vendor changes its zone or its labels. */

import { clock, DAY } from "../../base/day.ts";
import { grouped } from "../../base/text.ts";
import type { WithRows } from "../../dataset/kind.ts";
import { exactTimes } from "./join.ts";

export const MOVED_REMEDY =
  "Ask the vendor which times are right. Run barlake accept to take the new ones, or with --keep to keep the old.";

/** So many rows in a row, with as many different values, are not alike by chance. */
const RUN = 3;
const COMPARED = ["open", "high", "low", "close", "volume", "price", "size", "bid", "ask", "bid_size", "ask_size"];

/** Says how the rows have moved, if they have by `least` nanoseconds or more. Some may have gone to the next session. */
export function moveIn(now: WithRows, before: WithRows, least: number): string | undefined {
  const names = COMPARED.filter((name) => now.values[name] instanceof Float64Array);
  const columnsOf = ({ values }: WithRows): Float64Array[] => names.map((name) => values[name] as Float64Array);
  const [own, old] = [columnsOf(now), columnsOf(before)];
  const [times, oldTimes] = [exactTimes(now.values, now.session * DAY), exactTimes(before.values, now.session * DAY)];
  const isSame = (row: number, oldRow: number): boolean =>
    old.every((column, i) => Object.is(column[oldRow], own[i]![row]));

  /** The rows of `before` that `now` has, so much later. */
  function keptAfter(shift: number): number[] {
    const kept: number[] = [];
    for (let oldRow = 0, row = 0; oldRow < before.rows; oldRow++) {
      const time = oldTimes[oldRow]! + shift;
      while (times[row]! < time) row++;
      if (times[row] === time && isSame(row++, oldRow)) kept.push(oldRow);
    }
    return kept;
  }

  const stayed = keptAfter(0).length;
  if (before.rows < RUN || 2 * stayed > before.rows) return undefined;
  const last = before.rows - RUN;
  for (const start of [last >> 1, 0, last]) {
    const run = Array.from({ length: RUN }, (_, i) => start + i);
    if (new Set(run.map((row) => old.map((column) => column[row]).join())).size < RUN) continue;
    const row = times.findIndex((_, at) => run.every((oldRow, i) => isSame(at + i, oldRow)));
    const shift = times[row]! - oldTimes[start]!;
    if (!(Math.abs(shift) >= least)) continue;
    const moved = keptAfter(shift).length;
    const shared = oldTimes.filter((time) => time + shift >= times[0]! && time + shift <= times.at(-1)!).length;
    if (moved < RUN || moved <= 2 * stayed || 2 * moved <= shared) continue;
    const at = ({ values }: WithRows, index: number): string => clock((values.ts as Float64Array)[index]!);
    return `${grouped(moved)} of its rows were delivered before at other times: that of ${at(before, start)} is now at ${at(now, row)}`;
  }
  return undefined;
}
