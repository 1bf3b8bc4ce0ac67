/**
 * The rule `incomplete-session` where no `{date}` says which files a session needs. A part is missed by its name, if it
 * usually comes or another name calls for it, or by the hours that it leaves without a row.
 */

import { groupBy, median, remember, sum } from "../../base/collections.ts";
import type { Day } from "../../base/day.ts";
import { clock, DAY, MINUTE, weekday } from "../../base/day.ts";
import { count } from "../../base/text.ts";
import { stretchesOf } from "../../calendar/breaks.ts";
import { sessionOn } from "../../calendar/grid.ts";
import type { Session, Stretch } from "../../calendar/types.ts";
import type { Neighbours } from "../../dataset/kind.ts";
import { isCorrection, mayBeVersion } from "../../dataset/names.ts";
import { type PartNames, partNames, type Sibling, withoutDate } from "../../dataset/part-names.ts";
import type { SliceVersion } from "../../dataset/provenance.ts";
import type { Verdict } from "../../dataset/rules.ts";
import { verdict } from "../../dataset/rules.ts";
import { DAYS_AFTER, DAYS_BEFORE } from "../neighbourhood.ts";
import { FEWEST_NEIGHBOURS } from "./neighbours.ts";
import type { PriceDataset } from "./settings.ts";

/** To lack so many rows is no matter of chance. */
export const MANY_ROWS = 50;
/** Among more files than this, some small one is rightly absent every night. */
const FEW_FILES = 24;
const SHORTEST_SILENCE = 5 * MINUTE;
/** A random wait is this many times its median once in a million. */
const LONG_WAIT = 20;

/** What one file has of a session. Its times count from the open. */
interface Share extends Stretch {
  name: string;
  rows: number;
  bySymbol: Map<string, Stretch[]>;
}

/** All that was delivered for a session, refused or not. */
interface Tape {
  session: Session;
  shares: Share[];
  /** Those of files with no rows included. */
  names: string[];
  /** The names without their dates. */
  labels: Set<string>;
  /** By label, the shares of dated files that are no new version of another. */
  parts: Map<string, Share>;
  /** The times that each file's rows of a symbol reach over. */
  bySymbol: Map<string, Stretch[]>;
  silence: Silence;
}

/** Hours that no file reaches over. `length` counts the regular ones, and `rows` is what they would hold at the pace of the rest. */
interface Silence extends Stretch {
  length: number;
  rows: number;
}

export interface Parts {
  lacking(day: Day): Verdict[];
  /** See `Comparison`. */
  extract(day: Day): string | undefined;
}

export function lackingParts(dataset: PriceDataset, { provenances, near }: Neighbours): Parts {
  const tapes = new Map<Day, Tape | null>();
  const tapeOn = (day: Day): Tape | null =>
    remember(tapes, day, () => {
      const [session, provenance] = [sessionOn(dataset.calendar, day), provenances.get(dataset.partitions.of(day))];
      const versions = provenance?.versions.filter(({ times }) => times) ?? [];
      const names = provenance?.parts.map(({ name }) => name) ?? [];
      return session && versions.length > 0 ? tapeOf(dataset, session, versions, names) : null;
    });
  /** A file with no date may have the next number, and only other sessions' rows. */
  function namesAround({ session, names }: Tape): PartNames {
    const isUndated = (name: string): boolean => withoutDate(name) === name;
    if (!names.some(isUndated)) return partNames(new Set(names));
    const around = near(dataset.partitions.of(session.day)).flatMap((name) => provenances.get(name)?.parts ?? []);
    return partNames(new Set(around.map(({ name }) => name)));
  }
  const tapesFrom = (day: Day, step: 1 | -1, length: number): Tape[] =>
    Array.from({ length }, (_, i) => tapeOn(day + step * (i + 1)) ?? []).flat();
  function lacking(day: Day): Verdict[] {
    const tape = tapeOn(day);
    if (!tape) return [];
    const earlier = tapesFrom(day, -1, DAYS_BEFORE);
    const lack =
      calledFor(tape, earlier, namesAround(tape)) ??
      usualPart(dataset, tape, earlier) ??
      longSilence(dataset, tape, earlier, () => tapesFrom(day, 1, DAYS_AFTER));
    const remedy =
      "Ask the vendor for the rest, or widen path if that is in the inbox. Run barlake accept if there is no more.";
    return lack ? verdict(dataset.rules, "incomplete-session", `the session is not complete: ${lack}`, { remedy }) : [];
  }
  function extract(day: Day): string | undefined {
    const tape = tapeOn(day);
    if (!tape || !mayLackHours(dataset, tape) || tapesFrom(day, -1, DAYS_BEFORE).length >= FEWEST_NEIGHBOURS)
      return undefined;
    const { session, shares, silence } = tape;
    const rows = hull(shares);
    const gap = silence.start > rows.start && silence.end < rows.end ? ` with none ${during(session, silence)},` : "";
    return `rows ${during(session, rows)},${gap} of a session ${during(session, { start: 0, end: session.close - session.open })}`;
  }
  return { lacking, extract };
}

function tapeOf({ settings }: PriceDataset, session: Session, versions: SliceVersion[], names: string[]): Tape {
  const open = session.open - session.day * DAY;
  const stretchOf = ({ times }: SliceVersion): Stretch => ({ start: times!.first - open, end: times!.last - open });
  const bySymbol = (own: SliceVersion[]): Map<string, Stretch[]> =>
    new Map([...groupBy(own, ({ symbol }) => symbol)].map(([symbol, all]) => [symbol, all.map(stretchOf)]));
  const shares = [...groupBy(versions, ({ part }) => part.name)].map(([name, own]): Share => {
    const newest = own.reduce((seq, { part }) => Math.max(seq, part.seq), 0);
    const rows = sum(own, (version) => (version.part.seq === newest ? version.rows : 0));
    return { name, rows, bySymbol: bySymbol(own), ...hull(own.map(stretchOf)) };
  });
  const isPart = ({ name }: Share): boolean =>
    withoutDate(name) !== name && !mayBeVersion(name) && !isCorrection(settings, name);
  return {
    session,
    shares,
    names,
    labels: new Set(names.map(withoutDate)),
    parts: new Map(shares.filter(isPart).map((share) => [withoutDate(share.name), share])),
    bySymbol: bySymbol(versions),
    silence: silencesIn(session, shares).reduce((a, b) => (b.length > a.length ? b : a)),
  };
}

function hull(stretches: Stretch[]): Stretch {
  return stretches.reduce((a, b) => ({ start: Math.min(a.start, b.start), end: Math.max(a.end, b.end) }));
}

/** Before the first share, between them and after the last. */
function silencesIn(session: Session, shares: Share[]): Silence[] {
  const whole = { start: 0, end: session.close - session.open };
  const lengthOf = ({ start, end }: Stretch): number =>
    sum(stretchesOf(session), (own) =>
      Math.max(0, Math.min(own.end - session.open, end) - Math.max(own.start - session.open, start)),
    );
  const gaps: Stretch[] = [];
  let reached = 0;
  for (const { start, end } of shares.toSorted((a, b) => a.start - b.start)) {
    if (start > reached) gaps.push({ start: reached, end: Math.min(start, whole.end) });
    reached = Math.max(reached, end);
  }
  gaps.push({ start: reached, end: whole.end });
  const pace = sum(shares, ({ rows }) => rows) / Math.max(MINUTE, lengthOf(whole) - sum(gaps, lengthOf));
  return gaps.map((gap) => ({ ...gap, length: lengthOf(gap), rows: pace * lengthOf(gap) }));
}

function isTelling({ length, rows }: Silence): boolean {
  return length >= SHORTEST_SILENCE && rows >= MANY_ROWS;
}

function during({ open }: Session, { start, end }: Stretch): string {
  return `from ${clock(open + start)} to ${clock(open + end)}`;
}

/** A busy `_am` needs its `_pm`, and a `part3` its `part2`, unless other files have the rows of those hours. */
function calledFor({ session, shares }: Tape, earlier: Tape[], names: PartNames): string | undefined {
  const byName = new Map(shares.map((share) => [share.name, share]));
  const groups = groupBy(shares, ({ bySymbol }) => (bySymbol.size === 1 ? [...bySymbol.keys()][0] : undefined));
  /** Files that are cut by symbol leave no hour without rows. A number that never comes is no part. */
  function isSkipped(share: Share, { name, beyond }: Sibling): boolean {
    const other = byName.get(beyond ?? "");
    const isHabit = ({ labels }: Tape): boolean => labels.has(withoutDate(beyond!)) && !labels.has(withoutDate(name!));
    return other !== undefined && other.start < share.end && share.start < other.end && !earlier.some(isHabit);
  }
  /** Where files are cut by size, the last is not full. */
  function afterFull({ name, rows }: Share): Sibling[] {
    const end = names.endOf(name);
    return end && byName.get(end.previous)?.rows === rows ? [{ name: end.next, side: "after" }] : [];
  }
  for (const [symbol, own] of groups) {
    // One symbol's files are held against each other, since another's may trade on.
    const group = symbol === undefined ? shares : [...own, ...(groups.get(undefined) ?? [])];
    let silences: Silence[] | undefined;
    for (const share of own.filter(({ rows }) => rows >= MANY_ROWS)) {
      for (const sibling of [...names.lacking(share.name, symbol), ...afterFull(share)]) {
        const lack = `${sibling.name ?? `the file ${sibling.side} ${share.name}`} has not come`;
        if (isSkipped(share, sibling)) return lack;
        silences ??= silencesIn(session, group);
        const silence = silences.find(({ start, end }) =>
          sibling.side === "before" ? end === share.start : start === share.end,
        );
        if (silence && isTelling(silence)) return `${lack}, and rows are lacking ${during(session, silence)}`;
      }
    }
  }
  return undefined;
}

/** A part that the sessions before had, and whose rows no other file has taken over. */
function usualPart(dataset: PriceDataset, tape: Tape, earlier: Tape[]): string | undefined {
  const seen = new Set<string>();
  for (const { parts, session } of earlier) {
    for (const [label, share] of parts) {
      if (tape.labels.has(label) || seen.has(label)) continue;
      seen.add(label);
      const times = earlier.filter(({ labels }) => labels.has(label)).length;
      const isUsual =
        share.rows >= MANY_ROWS
          ? 2 * times > earlier.length
          : times === earlier.length && times >= FEWEST_NEIGHBOURS && tape.labels.size <= FEW_FILES;
      const isAfterEarlyClose =
        share.start >= tape.session.close - tape.session.open && share.start < session.close - session.open;
      if (isUsual && !isAfterEarlyClose && isMissed(dataset, tape, share))
        return `no file like ${share.name} has come, as one did for ${times} of the ${count(earlier.length, "session")} before`;
    }
  }
  return undefined;
}

/** A symbol may stop trading, so one that has no rows at all is left to `lackingSymbols` if its file is named for it. */
function isMissed({ pattern }: PriceDataset, { bySymbol }: Tape, share: Share): boolean {
  const present = [...share.bySymbol].filter(([symbol]) => bySymbol.has(symbol));
  const isNamedFor = (symbol: string): boolean =>
    pattern.match(share.name)?.symbol !== undefined || share.name.toUpperCase().includes(symbol.toUpperCase());
  if (present.length === 0) return share.bySymbol.size > 1 || ![...share.bySymbol.keys()].some(isNamedFor);
  return !present.some(([symbol, stretches]) => {
    const { start, end } = hull(stretches);
    const middle = (start + end) / 2;
    return bySymbol.get(symbol)!.some((now) => now.start <= middle && middle <= now.end);
  });
}

/** Unless they are allowed, bars that are lacking have a rule of their own. */
function mayLackHours({ kind, settings }: PriceDataset, { silence }: Tape): boolean {
  const isUncounted = !kind.rowsPerSession || (settings as { missingBars?: string }).missingBars === "allow";
  return isUncounted && isTelling(silence);
}

/** The first sessions have few before them, and are judged again as later ones come. */
function longSilence(dataset: PriceDataset, tape: Tape, earlier: Tape[], later: () => Tape[]): string | undefined {
  if (!mayLackHours(dataset, tape)) return undefined;
  const { session, silence } = tape;
  const unlike = (others: Tape[], side: string): string | undefined => {
    const alike = alikeAmong(others, session);
    if (alike.length === 0 || silence.length <= LONG_WAIT * median(alike.map((own) => own.silence.length)))
      return undefined;
    return `no file has a row ${during(session, silence)}, unlike the ${count(alike.length, "session")} ${side}`;
  };
  const after = later();
  const isEnough = earlier.length < FEWEST_NEIGHBOURS || after.length >= FEWEST_NEIGHBOURS;
  return unlike(earlier, "before") ?? (isEnough ? unlike(after, "after") : undefined);
}

/** A calendar of whole days may stand in for a market's real hours, which differ from Friday to Sunday. */
function alikeAmong(others: Tape[], { open, close, day }: Session): Tape[] {
  if (close - open < DAY || open % DAY !== 0) return others;
  const isMidweek = (own: Day): boolean => weekday(own) >= 1 && weekday(own) <= 4;
  const same = others.filter(({ session }) => (day - session.day) % 7 === 0);
  return same.length > 0 || !isMidweek(day) ? same : others.filter(({ session }) => isMidweek(session.day));
}
