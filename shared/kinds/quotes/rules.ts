/** The rules about a symbol's quotes of one session. */

import { HOUR, MINUTE } from "../../base/day.ts";
import { count, grouped } from "../../base/text.ts";
import { inRegularHours, withinExtendedHours } from "../../calendar/grid.ts";
import type { Session } from "../../calendar/types.ts";
import { type Verdict, verdict } from "../../dataset/rules.ts";
import { type JudgedSlice, linesAt, place } from "../../judge/prices/row-rules.ts";
import type { QuoteDataset, Sides } from "./settings.ts";

interface Tally {
  /** The quotes with both sides. */
  quotes: number;
  crossed: number;
  locked: number;
  /** The first that is crossed, or else locked. */
  first: number;
}

function tally({ bid, ask }: Sides, { from, to }: JudgedSlice, counts?: (i: number) => boolean): Tally {
  const found = { quotes: 0, crossed: 0, locked: 0, first: -1 };
  for (let i = from; i < to; i++) {
    if (Number.isNaN(bid[i]) || Number.isNaN(ask[i]) || (counts && !counts(i))) continue;
    found.quotes++;
    if (bid[i]! > ask[i]! && found.crossed++ === 0) found.first = i;
    if (bid[i] === ask[i] && found.locked++ === 0 && found.crossed === 0) found.first = i;
  }
  return found;
}

export function crossedQuotes({ rules }: QuoteDataset, sides: Sides, slice: JudgedSlice): Verdict[] {
  const all = tally(sides, slice);
  if (all.first < 0) return [];
  const say = ({ quotes, crossed, locked, first }: Tally, where = ""): [string, { lines: number[] }] => {
    const share = (rows: number): string => `(${Number(((100 * rows) / quotes).toPrecision(2))}%)`;
    const example = `${place(slice, first)} bids ${sides.bid[first]} and asks ${sides.ask[first]}`;
    return [
      `of ${count(quotes, "quote")}${where}, ${grouped(crossed)} crossed ${share(crossed)} and ${grouped(locked)} locked ${share(locked)}: ${example}`,
      { lines: linesAt(slice, [first]) },
    ];
  };
  // Orders rest crossed until an opening auction matches them.
  const regular = all.crossed > 0 ? tally(sides, slice, (i) => inRegularHours(slice.session!, slice.ts[i]!)) : all;
  const judged = regular.quotes > 0 ? regular : all;
  const where = judged.quotes < all.quotes ? " in regular hours" : "";
  const isMostly = judged.crossed > rules["mostly-crossed"].ratio * judged.quotes;
  const refusal = isMostly ? verdict(rules, "mostly-crossed", ...say(judged, where)) : [];
  if (refusal.length > 0 || all.crossed + all.locked <= rules["crossed-quotes"].ratio * all.quotes) return refusal;
  return verdict(rules, "crossed-quotes", ...say(all));
}

/** Quotes are put up just before the extended hours, and taken down just after. */
const GRACE = 5 * MINUTE;

/** Whether a quote outside regular hours counts as of the extended ones. A venue may empty its book at any hour. */
export function isOfExtendedHours(session: Session, time: number, bid: number, ask: number): boolean {
  if (withinExtendedHours(session, time - GRACE) || withinExtendedHours(session, time + GRACE)) return true;
  return Number.isNaN(bid) && Number.isNaN(ask);
}

/** A weekend's snapshots and a pre-open fill fewer hours than this. */
const MOST_HOURS_AHEAD = 8;

/** Quotes of closed days are taken for the next session's pre-open, unless they go on as those of a session do. */
export function quotedWhileClosed(slice: JudgedSlice): Verdict[] {
  const { dataset, ts, from, to, day, session } = slice;
  const hours = new Set<number>();
  for (let i = from; i < to && ts[i]! < session!.open; i++)
    if (dataset.calendar.dayAt(ts[i]!) !== day) hours.add(Math.floor(ts[i]! / HOUR));
  if (hours.size <= MOST_HOURS_AHEAD) return [];
  const message = `quotes in ${hours.size} hours of days on which ${dataset.calendar.name} was closed, from ${place(slice, from)}`;
  const remedy = "Check calendar and timezone, or add the day under calendars if the market did trade.";
  return verdict(dataset.rules, "closed-day", message, { remedy, lines: linesAt(slice, [from]) });
}
