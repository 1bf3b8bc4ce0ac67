/** `shrunk-slice`: which of a slice's rows are no longer there when its file comes again. */

import { sum } from "../../base/collections.ts";
import { clock, DAY } from "../../base/day.ts";
import { count, grouped } from "../../base/text.ts";
import type { Resend, WithRows } from "../../dataset/kind.ts";
import type { Verdict } from "../../dataset/rules.ts";
import { verdict } from "../../dataset/rules.ts";
import type { JoinOptions } from "./join.ts";
import { exactTimes } from "./join.ts";
import { MOVED_REMEDY, moveIn } from "./moved.ts";
import type { PriceRules } from "./settings.ts";

/** Fewer than this may be busted trades, however small the slice. */
const FEWEST_LOST = 3;

/** In nanoseconds, the coarsest first. */
const UNITS = [60e9, 1e9, 1e8, 1e7, 1e6, 1e5, 1e4, 1e3, 100, 10, 1];

/** A version's rows, as far as they are compared. */
interface Marks {
  /** In nanoseconds after the session's midnight, in order. */
  times: Float64Array;
  /** Unset where rows have none. */
  volumes: Float64Array | undefined;
}

export function shrunkSlice(
  rules: PriceRules,
  resend: Resend<WithRows>,
  { implied }: Pick<JoinOptions, "implied">,
): Verdict[] {
  const { now, before, isCopy } = resend;
  // Finer times lie within one of the earlier units.
  const move = !isCopy && moveIn(now, before, unitOf(marksOf(before).times));
  if (move) return verdict(rules, "shrunk-slice", move, { remedy: MOVED_REMEDY });
  // Another file need not have all the rows, unless it takes this one's place.
  const message = (isCopy || now.part.name === before.part.name) && lossIn(rules["shrunk-slice"], resend, implied);
  return message ? verdict(rules, "shrunk-slice", message) : [];
}

function lossIn(
  limits: PriceRules["shrunk-slice"],
  { now, before, isCarried }: Resend<WithRows>,
  implied: JoinOptions["implied"],
): string | undefined {
  const [own, old] = [marksOf(now), marksOf(before)];
  const isImplied = implied?.(before.values);
  // A file that rolls on may start among the rows of one time.
  const isOwed = (row: number): boolean => !isImplied?.(row) && !(isCarried && old.times[row]! <= own.times[0]!);
  const lostFrom = (from: Float64Array, to: Float64Array): number[] =>
    lostRows({ ...old, times: from }, { ...own, times: to }).filter(isOwed);

  let lost = lostFrom(old.times, own.times);
  if (lost.length === 0) return undefined;
  const [unit, oldUnit] = [unitOf(own.times), unitOf(old.times)];
  if (unit > oldUnit && roundings(old.times, unit).some((times) => lostFrom(times, own.times).length < lost.length))
    return "its times are rounded, where an earlier delivery had finer ones";
  // The same rows may come with finer times.
  const readings = unit < oldUnit ? roundings(own.times, oldUnit) : [];
  let times = own.times;
  for (const reading of readings) {
    const fewer = lostFrom(old.times, reading);
    if (fewer.length < lost.length) [lost, times] = [fewer, reading];
  }
  if (lost.length === 0) return undefined;

  const fewer = `${count(now.rows, "row")}, where an earlier delivery had ${grouped(before.rows)}`;
  const at = (row: number): string => clock((before.values.ts as Float64Array)[row]!);
  const last = before.rows - 1;
  // Among as many rows, a first or last one that has moved is a correction of its time.
  if (now.rows !== before.rows) {
    if (endsEarlier(times, old.times)) return `${fewer}: it has lost those at the end, up to ${at(last)}`;
    if (lost[0] === 0 && times[0]! > old.times[0]!) return `${fewer}: it has lost those at the start, from ${at(0)}`;
  }
  const share = Math.max(
    lost.length / before.rows,
    old.volumes ? sum(lost, (row) => old.volumes![row]!) / before.volume : 0,
  );
  const isMuch = lost.length > limits.rows || (lost.length >= FEWEST_LOST && 1 - share < limits.ratio);
  // The only rows of a slice may be given another time.
  const isRetimed = now.rows === before.rows && old.times[0] === old.times[last];
  if (!isMuch && (lost.length < before.rows || isRetimed)) return undefined;
  return `${fewer}: it has lost ${grouped(lost.length)} of those, from ${at(lost[0]!)} to ${at(lost.at(-1)!)}`;
}

function marksOf({ values, session, volume }: WithRows): Marks {
  const volumes = volume > 0 ? ((values.volume ?? values.size) as Float64Array | undefined) : undefined;
  return { times: exactTimes(values, session * DAY), volumes };
}

/** Whether the last time is earlier, or has fewer rows. */
function endsEarlier(times: Float64Array, old: Float64Array): boolean {
  const [last, oldLast] = [times.at(-1)!, old.at(-1)!];
  return (last - oldLast || times.length - times.indexOf(last) - (old.length - old.indexOf(last))) < 0;
}

function unitOf(times: Float64Array): number {
  return UNITS.find((unit) => times.every((time) => time % unit === 0)) ?? 1;
}

function roundings(times: Float64Array, unit: number): Float64Array[] {
  return [Math.floor, Math.round, Math.ceil].map((round) => times.map((time) => round(time / unit) * unit));
}

/**
 * The rows of `old` that `now` lacks. A time that has as many rows as it had has lost none, whatever their values: that
 * is a correction. At any other, rows are told apart by their volumes.
 */
function lostRows(old: Marks, now: Marks): number[] {
  const lost: number[] = [];
  for (let from = 0, to = 0, start = 0, end = 0; from < old.times.length; from = to, start = end) {
    const time = old.times[to++]!;
    while (old.times[to] === time) to++;
    while (now.times[start]! < time) start++;
    for (end = start; now.times[end] === time; ) end++;
    if (end - start === to - from) continue;
    const left = new Map<number, number>();
    const keyOf = ({ volumes }: Marks, row: number): number => (old.volumes && volumes ? volumes[row]! : 0);
    for (let row = start; row < end; row++) left.set(keyOf(now, row), (left.get(keyOf(now, row)) ?? 0) + 1);
    for (let row = from; row < to; row++) {
      const matches = left.get(keyOf(old, row));
      if (matches) left.set(keyOf(old, row), matches - 1);
      else lost.push(row);
    }
  }
  return lost;
}
