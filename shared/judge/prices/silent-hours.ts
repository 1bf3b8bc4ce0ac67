/** The rule `incomplete-session` for hours with no row, of any symbol or of a busy one, that other sessions have rows in. */

import { sum } from "../../base/collections.ts";
import { DAY, type Day, HOUR, MINUTE, weekday } from "../../base/day.ts";
import { count, some } from "../../base/text.ts";
import { without } from "../../calendar/breaks.ts";
import type { Session, Stretch } from "../../calendar/types.ts";
import { type Verdict, verdict } from "../../dataset/rules.ts";
import { DAYS_AFTER, DAYS_BEFORE } from "../neighbourhood.ts";
import { unsentHours } from "./complete.ts";
import type { Endings } from "./endings.ts";
import { incomplete } from "./lacking-part.ts";
import { tolerated } from "./lacking-symbol.ts";
import { mayLackRows, SHORTEST_SILENCE, standsOut } from "./lulls.ts";
import { FEWEST_NEIGHBOURS, WIDE_MARKET } from "./neighbours.ts";
import type { PriceDataset } from "./settings.ts";
import type { Cover, Silence, Tape, Tapes } from "./tapes.ts";
import { coverOf, during, lengthIn, longest, MANY_ROWS } from "./tapes.ts";

/** A bar stands for any number of trades, so fewer of them tell. */
const MANY_BARS = 8;
/** A random wait is this many times its median once in a million. */
const LONG_WAIT = 20;
/** Where two files meet, a wait of this many times any other's length is no matter of chance. */
const BETWEEN_FILES = 3;
/** In a wide market, some stock's opening auction is late every day. */
const LATE_OPENING = 30 * MINUTE;
/** So many symbols that are silent together, each for this share of the other's time, were not halted by chance. */
const OUTAGE = { symbols: 3, overlap: 0.8 };
/** By weekday, the hours in UTC for which markets that trade round the clock may close. */
export const WEEKEND: Record<number, Stretch> = { 5: { start: 20 * HOUR, end: DAY }, 0: { start: 0, end: 23 * HOUR } };

/** A session's rows, of one symbol or of all, as they are held against other sessions'. */
interface Subject extends Cover {
  /** The hours in which it need have no rows. */
  excused: Stretch[];
  /** To lack so many rows is no matter of chance. */
  many: number;
}

interface Found extends Silence {
  symbol: string;
}

export function silentHours(
  dataset: PriceDataset,
  { tapeOn, tapesFrom }: Tapes,
  endings: Endings,
): Record<"ofAll" | "ofSymbols", (day: Day) => Verdict[]> {
  const many = dataset.kind.rowsPerSession ? MANY_BARS : MANY_ROWS;
  const sidesOf = (day: Day): [Tape[], Tape[]] => [tapesFrom(day, -1, DAYS_BEFORE), tapesFrom(day, 1, DAYS_AFTER)];
  const mayTell = ({ silences }: Cover): boolean =>
    silences.some(({ length, rows }) => length >= SHORTEST_SILENCE && rows >= many);
  const mayBeCut = ({ outside }: Cover): boolean => dataset.settings.extendedHours === "keep" && outside.includes(0);
  /** Its last silence is excused from `end` on. */
  const subjectOf = (cover: Cover, end: number, excused: Stretch[]): Subject => {
    const { open, close } = cover.session;
    const last = cover.silences.find((own) => own.end >= close - open)!;
    return { ...cover, many, excused: [...excused, { start: Math.max(last.start, end - open), end: Infinity }] };
  };

  /** The first sessions have few before them, and are judged again as later ones come. */
  function ofAll(day: Day): Verdict[] {
    const tape = mayLackRows(dataset) && tapeOn(day);
    if (!tape || !(mayTell(tape.cover) || mayBeCut(tape.cover))) return [];
    const { session, cover, bySymbol } = tape;
    const [earlier, later] = sidesOf(day);
    let end = -Infinity;
    for (const symbol of bySymbol.keys()) if (end < Infinity) end = Math.max(end, endings.endIn(symbol, day, false));
    // A day's file that has not come is asked about as such.
    const asked = unsentHours(dataset, tape, [...bySymbol.keys()]);
    function unlike(tapes: Tape[], side: string, finds: Finder[]): string | undefined {
      const { alike, closed } = alikeAmong(tapes, session, [...earlier, ...later]);
      const [subject, others] = [subjectOf(cover, end, [...closed, ...asked]), alike.map((own) => own.cover)];
      const [silence] = finds.flatMap((find) => find(subject, others));
      return (
        silence && `no file has a row ${during(session, silence)}, unlike the ${count(alike.length, "session")} ${side}`
      );
    }
    // A contract that becomes busy had rightly been quiet, but a file's ends say the same from either side.
    const isEarly = earlier.length < FEWEST_NEIGHBOURS;
    const ofLater = isEarly ? ANY : later.length >= FEWEST_NEIGHBOURS ? [cutEnds] : [];
    const lack = unlike(earlier, "before", ANY) ?? unlike(later, "after", ofLater);
    return lack ? incomplete(dataset, lack) : [];
  }

  function ofSymbols(day: Day): Verdict[] {
    const tape = mayLackRows(dataset) && tapeOn(day);
    if (!tape || tape.bySymbol.size < 2) return [];
    const { session, bySymbol } = tape;
    const [before, after] = sidesOf(day);
    const isWide = bySymbol.size > WIDE_MARKET;
    const [unusual, uncompared]: [Found[], Found[]] = [[], []];
    for (const [symbol, reaches] of bySymbol) {
      const cover = coverOf(session, reaches);
      if (!mayTell(cover) && (isWide || !mayBeCut(cover))) continue;
      const withSymbol = (tapes: Tape[]): Tape[] => tapes.filter((own) => own.bySymbol.has(symbol));
      const earlier = withSymbol(before);
      const near = earlier.length < FEWEST_NEIGHBOURS ? [...earlier, ...withSymbol(after)] : earlier;
      const { alike, closed } = alikeAmong(near, session, [...before, ...after]);
      const isBusyIn = (own: Tape): boolean => sum(own.bySymbol.get(symbol)!, ({ rows }) => rows) >= many;
      if (alike.length > 0 ? 2 * alike.filter(isBusyIn).length < alike.length : cover.rows < MANY_ROWS) continue;
      const others = alike.map((own) => coverOf(own.session, own.bySymbol.get(symbol)!));
      const excused = [...closed, ...unsentHours(dataset, tape, [symbol])];
      const subject = subjectOf(cover, endings.endIn(symbol, day, true), excused);
      // With no other session, there are only the other symbols to go by.
      const silences =
        others.length === 0
          ? holes(subject, [{ ...tape.cover, wait: 0 }])
          : (isWide ? [holes] : ANY).flatMap((find) => find(subject, others));
      const isListing = earlier.length === 0 && before.length > 0;
      const isLate = ({ start, length }: Silence): boolean => start < 0 || length >= LATE_OPENING;
      const telling = silences.filter((own) => own.start > 0 || (!isListing && isLate(own)));
      const silence = telling.find((own) => isAtEdge(session, own)) ?? telling[0];
      if (silence) (others.length === 0 ? uncompared : unusual).push({ ...silence, symbol });
    }

    const mayBeHalts = isWide && !isOutage(unusual);
    const isHalt = (own: Found): boolean => mayBeHalts && !isAtEdge(session, own) && !isBetweenFiles(tape, own);
    const [lost, noted] = [unusual.filter((own) => !isHalt(own)), [...unusual.filter(isHalt), ...uncompared]];
    const noRowOf = (found: Found[]): string =>
      `there is no row of ${some(found, (own) => `${own.symbol} (${fileBeside(tape, own)}) ${during(session, own)}`)}`;
    const notes = noted.length > 0 ? verdict(dataset.rules, "silent-symbol", noRowOf(noted)) : [];
    if (lost.length === 0) return notes;
    const message = `the session is not complete: ${noRowOf(lost)}, unlike in other sessions`;
    const remedy =
      "Ask the vendor for the whole file. If the symbol was halted or has stopped trading, run barlake accept.";
    const verdicts = verdict(dataset.rules, "incomplete-session", message, { remedy, lacksOnly: "hours" });
    return [...tolerated(dataset, verdicts, lost.length / bySymbol.size), ...notes];
  }

  return { ofAll, ofSymbols };
}

type Finder = (subject: Subject, others: Cover[]) => Silence[];

const ANY: Finder[] = [cutEnds, holes, lostEdges];

/** Silences that are far longer than any wait of other sessions. Hours that both sessions lack count for neither. */
function holes(subject: Subject, others: Cover[]): Silence[] {
  const { session, silences, excused, many, wait } = subject;
  const longestOf = (stretches: Stretch[], cuts: Stretch[], within: Session): number =>
    without(stretches, cuts).reduce((most, own) => Math.max(most, lengthIn(within, own)), 0);
  // A few rows leave nearly all hours silent, which shows no habit.
  const habits = subject.rows >= many ? pausesOf(subject) : [];
  const standsOutFrom = (silence: Silence, other: Cover): boolean => {
    const length = longestOf([silence], [...excused, ...pausesOf(other)], session);
    const usual = Math.max(wait, other.wait, longestOf(other.silences, habits, other.session));
    const lacking = length * Math.min(silence.rows / silence.length, paceOf(other));
    return lacking >= many && standsOut(length, usual);
  };
  const isWitness = (silence: Silence, other: Cover): boolean =>
    silence.end < session.close - session.open || endsAsUsual(other, others);
  return silences.filter(
    (own) => own.rows >= many && holdsForHalf(others, (other) => standsOutFrom(own, other) && isWitness(own, other)),
  );
}

/** Whether its rows stop at the close, or when those of another session do. An extract stops anywhere. */
function endsAsUsual(cover: Cover, all: Cover[]): boolean {
  const lacking = ({ atEnds }: Cover): number => atEnds.at(-1)!.length;
  const isNear = (apart: number): boolean =>
    !standsOut(Math.abs(apart) - (isWholeDay(cover.session) ? HOUR : 0), cover.wait);
  return isNear(lacking(cover)) || all.some((other) => other !== cover && isNear(lacking(other) - lacking(cover)));
}

/** Trading is busy at the open and the close, so a file's ends tell of a shorter loss than its middle does. */
function cutEnds({ session, atEnds, excused, many, wait }: Subject, others: Cover[]): Silence[] {
  return atEnds.filter((silence) => {
    const length = sum(without([silence], excused), (own) => lengthIn(session, own));
    const rows = (silence.rows * length) / silence.length;
    const standsOutFrom = (other: Cover): boolean =>
      length > LONG_WAIT * longest(other.atEnds).length &&
      (rows >= MANY_ROWS || length > BETWEEN_FILES * Math.max(wait, other.wait));
    return length >= SHORTEST_SILENCE && rows >= many && holdsForHalf(others, standsOutFrom);
  });
}

/** No row reaches past the close, or comes before the open, though every other session's do. However short, that tells. */
function lostEdges({ session, atEnds, outside, excused }: Subject, others: Cover[]): Silence[] {
  const hoursOf = ({ open, close }: Session): number => close - open;
  const alike = others.filter((other) => hoursOf(other.session) === hoursOf(session));
  // Beyond a session that runs through the night is only a pause, or the weekend.
  if (alike.length < FEWEST_NEIGHBOURS || hoursOf(session) > DAY / 2) return [];
  const none = { start: 0, end: 0, length: 0, rows: 0 };
  return [atEnds.find(({ start }) => start === 0) ?? none, atEnds.at(-1)!].flatMap((silence, side) => {
    const usual = Math.min(...alike.map((other) => other.outside[side]!));
    const edge = side === 0 ? 0 : silence.end;
    const isExcused = excused.some(({ start, end }) => (side === 0 ? start < edge : start <= edge) && end > edge);
    const isLost = outside[side] === 0 && usual > 0 && usual + silence.rows >= MANY_ROWS && !isExcused;
    return isLost ? [side === 0 ? { ...silence, start: -Infinity } : { ...silence, end: Infinity }] : [];
  });
}

/** A median would not do: of two sessions, one may have only just begun. */
function holdsForHalf(others: Cover[], test: (other: Cover) => boolean): boolean {
  return others.length > 0 && 2 * others.filter(test).length >= others.length;
}

/** Rows in a millisecond, silences aside. */
function paceOf({ silences }: Cover): number {
  const { rows, length } = longest(silences);
  return length > 0 ? rows / length : Infinity;
}

/** Under a calendar of whole days, a market's own pauses move by an hour when its clocks change. */
function pausesOf({ session, silences }: Cover): Stretch[] {
  const widen = (own: Silence): Stretch =>
    isWholeDay(session) && own.length >= HOUR / 2 ? { start: own.start - HOUR, end: own.end + HOUR } : own;
  return silences.filter(({ length }) => length >= SHORTEST_SILENCE).map(widen);
}

function isWholeDay({ open, close }: Session): boolean {
  return close - open >= DAY && open % DAY === 0;
}

/**
 * A calendar of whole days may stand in for a market's real hours, which differ from Friday to Sunday. With no such day
 * of another week among `others`, the weekend's hours count as `closed`, unless a Saturday `around` has rows.
 */
function alikeAmong(others: Tape[], session: Session, around: Tape[]): { alike: Tape[]; closed: Stretch[] } {
  if (!isWholeDay(session)) return { alike: others, closed: [] };
  const on = (tapes: Tape[], ...days: number[]): Tape[] =>
    tapes.filter((own) => days.includes(weekday(own.session.day)));
  const [same, midweek] = [on(others, weekday(session.day)), on(others, 1, 2, 3, 4)];
  if (same.length > 0) return { alike: same, closed: [] };
  const closed = on(around, 6).length > 0 ? [] : (WEEKEND[weekday(session.day)] ?? []);
  return { alike: midweek.length > 0 ? midweek : others, closed: [closed].flat() };
}

function isAtEdge({ open, close }: Session, { start, end }: Stretch): boolean {
  return start <= 0 || end >= close - open;
}

function isBetweenFiles({ bySymbol }: Tape, { symbol, start }: Found): boolean {
  return bySymbol.get(symbol)!.some(({ end }) => end === start);
}

function isOutage(found: Found[]): boolean {
  const coincide = (a: Stretch, b: Stretch): boolean =>
    Math.min(a.end, b.end) - Math.max(a.start, b.start) >= OUTAGE.overlap * Math.max(a.end - a.start, b.end - b.start);
  return found.some((own) => found.filter((other) => coincide(own, other)).length >= OUTAGE.symbols);
}

function fileBeside({ bySymbol }: Tape, { symbol, start, end }: Found): string {
  const reaches = bySymbol.get(symbol)!;
  return (reaches.find((own) => own.end >= start && own.start <= end) ?? reaches[0]!).part.name;
}
