/** The rules about a symbol's quotes of one session. */

import { HOUR, MINUTE } from "../../base/day.ts";
import { count, grouped } from "../../base/text.ts";
import { inRegularHours, withinExtendedHours } from "../../calendar/grid.ts";
import type { Session } from "../../calendar/types.ts";
import { type Verdict, verdict } from "../../dataset/rules.ts";
import { type JudgedSlice, linesAt, place } from "../../judge/prices/row-rules.ts";
import type { QuoteDataset, Sides } from "./settings.ts";
import { isWide } from "./wide.ts";

interface Tally {
  /** The quotes with both sides. */
  quotes: number;
  crossed: number;
  locked: number;
  wide: number;
  /** The first that is crossed, or else locked. */
  first: number;
  firstWide: number;
}

function tally({ bid, ask }: Sides, { from, to }: JudgedSlice, counts?: (i: number) => boolean): Tally {
  const found = { quotes: 0, crossed: 0, locked: 0, wide: 0, first: -1, firstWide: -1 };
  for (let i = from; i < to; i++) {
    if (Number.isNaN(bid[i]) || Number.isNaN(ask[i]) || (counts && !counts(i))) continue;
    found.quotes++;
    if (bid[i]! > ask[i]! && found.crossed++ === 0) found.first = i;
    if (bid[i] === ask[i] && found.locked++ === 0 && found.crossed === 0) found.first = i;
    if (isWide(bid[i]!, ask[i]!) && found.wide++ === 0) found.firstWide = i;
  }
  return found;
}

/** The verdicts on crossed, locked and wide quotes. */
export function oddQuotes({ rules }: QuoteDataset, sides: Sides, slice: JudgedSlice): Verdict[] {
  const all = tally(sides, slice);
  if (all.first < 0 && all.wide === 0) return [];
  const say = (rule: "crossed-quotes" | "mostly-crossed" | "mostly-wide", own: Tally): Verdict[] => {
    const share = (what: "crossed" | "locked" | "wide"): string =>
      `${grouped(own[what])} ${what} (${Number(((100 * own[what]) / own.quotes).toPrecision(2))}%)`;
    const [shares, i] =
      rule === "mostly-wide"
        ? [`${share("wide")} and ${share("crossed")}`, own.firstWide]
        : [`${share("crossed")} and ${share("locked")}`, own.first];
    const where = own.quotes < all.quotes ? " in regular hours" : "";
    const example = `${place(slice, i)} bids ${sides.bid[i]} and asks ${sides.ask[i]}`;
    return verdict(rules, rule, `of ${count(own.quotes, "quote")}${where}, ${shares}: ${example}`, {
      lines: linesAt(slice, [i]),
    });
  };
  // Orders rest crossed until an opening auction matches them, and placeholders stand while a market is closed.
  const isRegular = (i: number): boolean => inRegularHours(slice.session!, slice.ts[i]!);
  const regular = all.crossed + all.wide > 0 ? tally(sides, slice, isRegular) : all;
  const judged = regular.quotes > 0 ? regular : all;
  const crossed = judged.crossed > rules["mostly-crossed"].ratio * judged.quotes ? say("mostly-crossed", judged) : [];
  if (crossed.length > 0) return crossed;
  // A size that is taken for a price falls on either side of the other price.
  const isMostlyWide = regular.wide > 0 && regular.wide + regular.crossed > rules["mostly-wide"].ratio * regular.quotes;
  return [
    ...(isMostlyWide ? say("mostly-wide", regular) : []),
    ...(all.crossed + all.locked > rules["crossed-quotes"].ratio * all.quotes ? say("crossed-quotes", all) : []),
  ];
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
