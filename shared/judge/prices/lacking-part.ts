/**
 * The rule `incomplete-session` where no `{date}` says which files a session needs. A part is missed by its name, if it
 * usually comes or another name calls for it.
 */

import { groupBy, remember } from "../../base/collections.ts";
import { type Day, HOUR } from "../../base/day.ts";
import { count } from "../../base/text.ts";
import type { Neighbours } from "../../dataset/kind.ts";
import { withoutVersion } from "../../dataset/names.ts";
import {
  labelOf,
  type Sibling,
  type Siblings,
  seriesOf,
  siblingsAmong,
  withoutDate,
} from "../../dataset/part-names.ts";
import type { Part } from "../../dataset/provenance.ts";
import type { Verdict } from "../../dataset/rules.ts";
import { verdict } from "../../dataset/rules.ts";
import { DAYS_AFTER, DAYS_BEFORE } from "../neighbourhood.ts";
import { mayLackRows } from "./lulls.ts";
import { FEWEST_NEIGHBOURS } from "./neighbours.ts";
import type { PriceDataset } from "./settings.ts";
import type { Share, Silence, Tape, Tapes } from "./tapes.ts";
import { during, hull, isTelling, lengthIn, longest, MANY_ROWS, silencesIn } from "./tapes.ts";
import { siblingsOfMembers, unpacked } from "./unpacked.ts";

/** Among more files than this, some small one is rightly absent every night. */
const FEW_FILES = 24;
const SMALLEST_PAGE = 500;
const MOST_HOURS = 3 / 4;

export interface Parts {
  lacking(day: Day): Verdict[];
  /** See `Comparison`. */
  extract(day: Day): string | undefined;
}

export function lackingParts(
  dataset: PriceDataset,
  { provenances, near }: Neighbours,
  { tapeOn, tapesFrom }: Tapes,
): Parts {
  const isOfOneSession = (name: string): boolean =>
    !dataset.pattern.byDate && Boolean(dataset.pattern.match(name)?.span);
  const partsNear = ({ session }: Tape): Part[] =>
    near(dataset.partitions.of(session.day)).flatMap((name) => provenances.get(name)?.parts ?? []);
  /** Any other file may have the next number and only other sessions' rows. */
  function siblingsAround(tape: Tape): Siblings {
    if (tape.names.every(isOfOneSession)) return siblingsAmong(tape.names);
    return siblingsAmong([...new Set(partsNear(tape).map(({ name }) => name))]);
  }
  function lackIn(tape: Tape, siblingsOf: Siblings, view: (other: Tape) => Tape): string | undefined {
    const { day } = tape.session;
    const earlier = tapesFrom(day, -1, DAYS_BEFORE).map(view);
    return (
      calledFor(dataset, tape, siblingsOf) ??
      usualPart(dataset, tape, earlier) ??
      skippedNumber(dataset, tape, siblingsOf, (side) =>
        side === "before" ? earlier : tapesFrom(day, 1, DAYS_AFTER).map(view),
      )
    );
  }
  const unpackedTapes = new Map<Tape, Tape>();
  const unpack = (tape: Tape): Tape => remember(unpackedTapes, tape, () => unpacked(dataset, tape));
  /** A session is judged by the names of its files, and then by those of its zips' members. */
  function lacking(day: Day): Verdict[] {
    const tape = tapeOn(day);
    if (!tape) return [];
    let lack = lackIn(tape, siblingsAround(tape), (other) => other);
    if (tape.shares.some(({ members }) => members))
      lack ??= lackIn(
        unpack(tape),
        siblingsOfMembers(dataset, tape, () => partsNear(tape)),
        unpack,
      );
    return lack ? incomplete(dataset, lack) : [];
  }
  function extract(day: Day): string | undefined {
    const tape = tapeOn(day);
    if (!tape || !mayLackRows(dataset) || tapesFrom(day, -1, DAYS_BEFORE).length >= FEWEST_NEIGHBOURS) return undefined;
    const [{ session, shares }, silence] = [tape, longest(tape.cover.silences)];
    if (!isTelling(silence)) return undefined;
    const rows = hull(shares);
    const gap = silence.start > rows.start && silence.end < rows.end ? ` with none ${during(session, silence)},` : "";
    return `rows ${during(session, rows)},${gap} of a session ${during(session, { start: 0, end: session.close - session.open })}`;
  }
  return { lacking, extract };
}

export function incomplete({ rules }: PriceDataset, lack: string): Verdict[] {
  const remedy =
    "Ask the vendor for the rest, or widen path if that is in the inbox. Run barlake accept if there is no more.";
  return verdict(rules, "incomplete-session", `the session is not complete: ${lack}`, { remedy });
}

/** Such as 1,000, 2,500 or 65,536. A count that the clock gives, such as 36,000 an hour, is a multiple of 3. */
export function isPageSize(rows: number): boolean {
  return rows >= SMALLEST_PAGE && 10n ** 24n % BigInt(rows) === 0n;
}

function seriesIn({ name, within }: Share): string {
  return within?.series ?? seriesOf(name);
}

/** Whether one file starts and ends later than the other, as parts do and versions do not. */
function areInTurn(a: Share, b: Share): boolean {
  return (a.start - b.start) * (a.end - b.end) > 0;
}

/** For each file, another of its series that has as many rows of the same symbols and times. */
function twinsAmong(shares: Share[]): Map<string, string> {
  const alike = groupBy(shares, (share) =>
    [seriesIn(share), share.start, share.end, share.rows, ...share.bySymbol.keys()].join(),
  );
  const sets = [...alike.values()].filter((own) => own.length > 1);
  return new Map(sets.flatMap((own) => own.map(({ name }, i): [string, string] => [name, own.at(i - 1)!.name])));
}

/** A busy `_am` needs its `_pm`, and a `part3` its `part2`, unless other files have the rows of those hours. */
function calledFor(dataset: PriceDataset, { session, shares }: Tape, siblingsOf: Siblings): string | undefined {
  const byName = new Map(shares.map((share) => [share.name, share]));
  const groups = groupBy(shares, ({ bySymbol }) => (bySymbol.size === 1 ? [...bySymbol.keys()][0] : undefined));
  let twins: Map<string, string> | undefined;
  function twinOf(name: string): string | undefined {
    twins ??= twinsAmong(shares);
    return twins.get(name);
  }
  const series = new Map<string, string>();
  const seriesFor = (share: Share): string => remember(series, share.name, () => seriesIn(share));
  /** Where files are cut by size, the last is not full. */
  function isFull(share: Share, other: Share | undefined): boolean {
    if (!other || (other.rows !== share.rows && other.read !== share.rows)) return false;
    return areInTurn(share, other) || [...other.bySymbol.keys()].some((symbol) => !share.bySymbol.has(symbol));
  }
  /** Whether a series seems to go on past its first or last file. */
  function goesOn(share: Share, { side, outside, isPart, isCounted }: Sibling): boolean {
    const inner = byName.get(outside!.inner ?? "");
    if (!inner) return isPart && !outside!.inner && isPageSize(share.rows);
    if (side === "after") return isFull(share, inner);
    return (isCounted || (isFull(share, inner) && isPageSize(share.rows))) && areInTurn(share, inner);
  }
  /** In words, if the sibling should have rows of its own and has none. */
  function lackOf(share: Share, group: Share[], sibling: Sibling): string | undefined {
    const { name, side, come, outside, isPart } = sibling;
    if (sibling.first === 0 || (outside && !goesOn(share, sibling))) return undefined;
    if (!come) return `${name ?? `the file ${side} ${share.name}`} has not come`;
    const twin = twinOf(come);
    const isCut = (other: Share): boolean => seriesFor(other) === seriesFor(share) && areInTurn(share, other);
    return twin && (isPart || group.some(isCut)) ? `${come} repeats ${twin}` : undefined;
  }
  /** A page may take only seconds, or hold other symbols, so its loss need leave no silence. */
  function isAmongPages(share: Share, group: Share[], { name, outside, isCounted, isPart }: Sibling): boolean {
    return (
      isCounted &&
      name !== undefined &&
      isPageSize(share.rows) &&
      mayLackRows(dataset) &&
      group.every((other) => seriesFor(other) === seriesFor(share)) &&
      ((isPart && !outside) || group.some((other) => isFull(share, other)))
    );
  }
  for (const [symbol, own] of groups) {
    // One symbol's files are held against each other, since another's may trade on.
    const group = symbol === undefined ? shares : [...own, ...(groups.get(undefined) ?? [])];
    let silences: Silence[] | undefined;
    let ofPages: string | undefined;
    for (const share of own.filter(({ rows }) => rows >= MANY_ROWS)) {
      for (const sibling of siblingsOf(share.name, symbol)) {
        const lack = lackOf(share, group, sibling);
        if (!lack) continue;
        silences ??= silencesIn(session, group);
        const venue = ofOneVenue(dataset, group, share);
        const silence = (venue === group ? silences : silencesIn(session, venue)).find(({ start, end }) =>
          sibling.side === "before" ? end === share.start : start === share.end,
        );
        if (silence && isTelling(silence)) return `${lack}, and rows are lacking ${during(session, silence)}`;
        if (isAmongPages(share, venue, sibling)) ofPages ??= `${lack}, among pages of ${count(share.rows, "row")}`;
      }
    }
    if (ofPages) return ofPages;
  }
  return undefined;
}

function isBySymbol(shares: Share[]): boolean {
  const symbols = shares.flatMap(({ bySymbol }) => [...bySymbol.keys()]);
  return shares.length > 1 && symbols.length === shares.length && new Set(symbols).size === shares.length;
}

/** A part may hold a few seconds, or other symbols, so a number that is lacking needs no silence to bear it out. */
function skippedNumber(
  dataset: PriceDataset,
  { session, shares }: Tape,
  siblingsOf: Siblings,
  tapes: (side: Sibling["side"]) => Tape[],
): string | undefined {
  const byName = new Map(shares.map((share) => [share.name, share]));
  /** Of the other sessions with a file like `witness`, the share that has one like `name`. NaN if there are none. */
  function habit(name: string, witness: string, others: Tape[]): number {
    const known = others.filter(({ labels }) => labels.has(labelOf(witness)));
    return known.filter(({ labels }) => labels.has(labelOf(name))).length / known.length;
  }
  /** Bare numbers may be hours, of which a quiet or closed one has no file. */
  function isGap(share: Share, other: Share | undefined, side: Sibling["side"]): boolean {
    // A browser numbers the copies of one download.
    if (!other || share.rows < MANY_ROWS || other.print === share.print) return false;
    const between = { start: Math.min(share.end, other.end), end: Math.max(share.start, other.start) };
    // The hours of an overnight session start again at midnight, so its last and first seem to skip those of its pause.
    const isReversed = side === "after" ? other.end < share.start : share.end < other.start;
    const isBetween = (own: Share): boolean =>
      own.start > between.start && own.end < between.end && seriesIn(own) === seriesIn(share);
    return lengthIn(session, between) >= between.end - between.start && !(isReversed && shares.some(isBetween));
  }
  /** Where each file has a symbol of its own, its number may be that symbol's. One that is never busy is not missed. */
  function isQuietId(name: string): boolean {
    const others = isBySymbol(shares) ? [...tapes("before"), ...tapes("after")] : [];
    const own = others.flatMap(({ shares: all }) => all.filter((share) => labelOf(share.name) === labelOf(name)));
    return own.length > 0 && own.every(({ rows, bySymbol }) => rows < MANY_ROWS && bySymbol.size === 1);
  }
  /** A download in parts may have begun long before, or go on long after. */
  function endsHere({ name, within }: Share, side: Sibling["side"]): boolean {
    const has = (file: string, way: Sibling["side"]): boolean => tapes(way).some(({ names }) => names.includes(file));
    if (withoutDate(name) !== name) return !has(name, side);
    return within !== undefined && !has(within.zip, "before") && !has(within.zip, "after");
  }
  /** Whether the next rows on that side are of a file with another kind of name. */
  function isTakenOver(share: Share, side: Sibling["side"]): boolean {
    const isBeyond = (other: Share): boolean => (side === "after" ? other.end > share.end : other.start < share.start);
    const distance = (other: Share): number => (side === "after" ? other.start : -other.end);
    const [next] = ofOneVenue(dataset, shares, share)
      .filter((other) => isBeyond(other) && [...share.bySymbol.keys()].some((symbol) => other.bySymbol.has(symbol)))
      .sort((a, b) => distance(a) - distance(b));
    return next !== undefined && seriesIn(next) !== seriesIn(share);
  }
  /** Whether a `_2` is a part: no version, since `_3` goes on from it, and too long to be named for its hour. */
  function isSecond(share: Share, { first, outside }: Sibling): boolean {
    const third = byName.get(outside?.inner ?? "");
    return first === 1 && third !== undefined && third.start >= share.end && share.end - share.start > HOUR;
  }
  function isLacking(share: Share, name: string, sibling: Sibling): boolean {
    const { side, beyond, isNamed, first } = sibling;
    const earlier = tapes("before");
    if (isGap(share, byName.get(beyond ?? ""), side)) return !(habit(name, beyond!, earlier) < 0.5) && !isQuietId(name);
    // A zip comes whole, so no later file is to fill a gap among its members.
    const isInZip = share.within !== undefined && beyond !== undefined;
    const isCalledFor = (isNamed || isSecond(share, sibling)) && (isInZip || endsHere(share, side));
    if (isCalledFor && !(habit(name, share.name, earlier) < 0.5)) return true;
    if (first === undefined) return false;
    return (
      habit(name, share.name, earlier.length < FEWEST_NEIGHBOURS ? [...earlier, ...tapes("after")] : earlier) > 0.5
    );
  }
  for (const share of shares.toSorted((a, b) => a.start - b.start)) {
    const symbol = share.bySymbol.size === 1 ? [...share.bySymbol.keys()][0] : undefined;
    for (const sibling of siblingsOf(share.name, symbol)) {
      const { name, come, side } = sibling;
      if (name && !come && isLacking(share, name, sibling) && !isTakenOver(share, side)) return `${name} has not come`;
    }
  }
  return undefined;
}

/** Whether two files have other rows of the same symbols and hours, as two venues do. */
function areBeside({ rules }: PriceDataset, a: Share, b: Share): boolean {
  const [shared, both] = [Math.min(a.end, b.end) - Math.max(a.start, b.start), hull([a, b])];
  // Unless files are said to interleave, those that share hours may be pages of one tape, or a copy that grows.
  const areVenues =
    rules["interleaved-files"]!.severity === "off"
      ? a.start < b.end && b.start < a.end
      : shared > MOST_HOURS * (both.end - both.start) && !(a.start === b.start && a.head === b.head);
  return areVenues && a.print !== b.print && [...a.bySymbol.keys()].some((own) => b.bySymbol.has(own));
}

function labelsBeside(dataset: PriceDataset, { parts }: Tape, share: Share): string[] {
  return [...parts].filter(([, other]) => areBeside(dataset, share, other)).map(([label]) => label);
}

/** Leaves out the series of other venues, whose rows are no part of this one's. */
function ofOneVenue(dataset: PriceDataset, shares: Share[], share: Share): Share[] {
  // Within one session, pages that overlap far look like venues.
  if (dataset.rules["interleaved-files"]!.severity !== "off") return shares;
  const venueOf = ({ name }: Share): string => seriesOf(withoutVersion(name));
  const others = new Set(shares.filter((other) => areBeside(dataset, share, other)).map(venueOf));
  others.delete(venueOf(share));
  return others.size === 0 ? shares : shares.filter((other) => !others.has(venueOf(other)));
}

/** A part that the sessions before had, and whose rows no other file has taken over. */
function usualPart(dataset: PriceDataset, tape: Tape, earlier: Tape[]): string | undefined {
  const seen = new Set<string>();
  const byPrint = groupBy([...tape.parts.values()], ({ print }) => print);
  for (const before of earlier) {
    const { parts, session } = before;
    for (const [label, share] of parts) {
      if (seen.has(label)) continue;
      seen.add(label);
      const now = tape.parts.get(label);
      if (now && now.rows >= MANY_ROWS && byPrint.get(now.print)!.length > 1) {
        const beside = labelsBeside(dataset, before, share);
        const twin = byPrint.get(now.print)!.find(({ name }) => beside.includes(labelOf(name)));
        if (twin) return `${[now.name, twin.name].sort().join(" and ")} have the same rows, unlike before`;
      }
      if (tape.labels.has(label)) continue;
      const times = earlier.filter(({ labels }) => labels.has(label)).length;
      const isUsual =
        share.rows >= MANY_ROWS
          ? 2 * times > earlier.length
          : times === earlier.length &&
            times >= FEWEST_NEIGHBOURS &&
            tape.labels.size <= FEW_FILES &&
            !isBySymbol(before.shares);
      const isAfterEarlyClose =
        share.start >= tape.session.close - tape.session.open && share.start < session.close - session.open;
      if (isUsual && !isAfterEarlyClose && isMissed(dataset, tape, share, labelsBeside(dataset, before, share)))
        return `no file like ${share.name} has come, as one did for ${times} of the ${count(earlier.length, "session")} before`;
    }
  }
  return undefined;
}

/** A symbol may stop trading, so one that has no rows at all is left to `lackingSymbols` if its file is named for it. */
function isMissed({ pattern }: PriceDataset, { bySymbol, shares }: Tape, share: Share, beside: string[]): boolean {
  const present = [...share.bySymbol].filter(([symbol]) => bySymbol.has(symbol));
  const isNamedFor = (symbol: string): boolean =>
    pattern.match(share.name)?.symbol !== undefined || share.name.toUpperCase().includes(symbol.toUpperCase());
  if (present.length === 0) return share.bySymbol.size > 1 || ![...share.bySymbol.keys()].some(isNamedFor);
  return !present.some(([symbol, stretches]) => {
    const { start, end } = hull(stretches);
    const middle = (start + end) / 2;
    return shares.some(
      (now) =>
        now.bySymbol.get(symbol)?.some((own) => own.start <= middle && middle <= own.end) &&
        !beside.includes(labelOf(withoutVersion(now.name))),
    );
  });
}
