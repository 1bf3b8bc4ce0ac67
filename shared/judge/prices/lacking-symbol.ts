/** The rule `incomplete-session` for a busy symbol that has no rows, where no list of `symbols` expects it. */

import { groupBy, remember, sum } from "../../base/collections.ts";
import { type Day, formatDay, NO_DAY } from "../../base/day.ts";
import { byteOrder, some } from "../../base/text.ts";
import { sessionOn } from "../../calendar/grid.ts";
import type { Neighbours } from "../../dataset/kind.ts";
import { withoutDate } from "../../dataset/part-names.ts";
import { type Holding, isRange, lastSession, type Part } from "../../dataset/provenance.ts";
import { type Verdict, verdict } from "../../dataset/rules.ts";
import { DAYS_AFTER, DAYS_BEFORE } from "../neighbourhood.ts";
import type { Endings } from "./endings.ts";
import { FEWEST_NEIGHBOURS, WIDE_MARKET } from "./neighbours.ts";
import type { PriceDataset } from "./settings.ts";
import { MANY_ROWS } from "./tapes.ts";
import type { Point, Timelines } from "./timelines.ts";

/** A symbol is busy if it was so in its last sessions, up to this many. */
const RECENT = 5;
/** One that lacks more of its sessions than this comes and goes. */
const SELDOM = 0.25;
/** The earlier deliveries of so many other histories are read, of those that were sent most often. */
const WITNESSES = 3;
/** No day has so many halts and delistings of busy symbols. */
const TOO_MANY = { symbols: 3, share: 0.005 };

/** A symbol is only noted if it has no habit yet, or is one of a wide file, from which some go every day. */
type Lack = "missed" | "new" | "oneOfMany";

/** What one partition was delivered, refused or not. */
interface Delivered {
  bySymbol: Map<string, Holding[]>;
  /** The parts that hold several symbols. */
  shared: Set<Part>;
}

/** `days` are the sessions with any rows, in order. */
export async function lackingSymbols(
  dataset: PriceDataset,
  { provenances, sentAround }: Neighbours,
  { timelines, days, endings }: { timelines: Timelines; days: Day[]; endings: Endings },
): Promise<(day: Day) => Verdict[]> {
  const { partitions, calendar, kind, rules, settings } = dataset;
  const isIntraday = dataset.table.unit === "day";
  const known = new Map<string, Delivered>();
  /** By session and the label of a file. */
  const lastSymbols = new Map<Day, Map<string, string>>();
  const deliveredFor = (day: Day): Delivered =>
    remember(known, partitions.of(day), () => {
      const { versions = [], ranges = [] } = provenances.get(partitions.of(day)) ?? {};
      const [all, firsts, shared] = [[...versions, ...ranges], new Map<Part, string>(), new Set<Part>()];
      for (const { part, symbol } of all) if (remember(firsts, part, () => symbol) !== symbol) shared.add(part);
      return { bySymbol: groupBy(all, ({ symbol }) => symbol), shared };
    });
  const holdingsOn = (day: Day, symbol: string): Holding[] =>
    (deliveredFor(day).bySymbol.get(symbol) ?? []).filter((own) =>
      isRange(own) ? day >= own.session && (own.days >>> (day - own.session)) & 1 : own.session === day,
    );
  const rowsOn = (day: Day, symbol: string): number =>
    sum(holdingsOn(day, symbol), (own) => (isRange(own) ? 1 : own.rows));

  /** The vendor has delivered since `last`. In one download of many histories, those that end early have ended. */
  async function isPassedOver(symbol: string, last: Day, day: Day): Promise<boolean> {
    const own = holdingsOn(last, symbol).map(({ part }) => part);
    if (own.length === 0) return false;
    const grows = own.some(({ seq }) => seq > 1);
    const histories: Part[] = [];
    for (const other of deliveredFor(day).bySymbol.keys()) {
      const before = holdingsOn(last, other);
      for (const { part } of before.length > 0 ? holdingsOn(day, other) : []) {
        const same = before.filter((holding) => holding.part.name === part.name);
        if (grows || same.length === 0) return true;
        // A month's rows pass to the delivery that repeats them, so only a day's show which one brought them.
        if (isIntraday && same.every((holding) => holding.part.seq !== part.seq)) return true;
        if (!isIntraday && part.seq > 1) histories.push(part);
      }
    }
    for (const history of histories.sort((a, b) => b.seq - a.seq).slice(0, WITNESSES))
      if (await endedThen(own[0]!, history, last, day)) return true;
    return false;
  }

  /** Whether another history also went no further than `last` when `own` came, which was therefore up to date. */
  async function endedThen(own: Part, history: Part, last: Day, day: Day): Promise<boolean> {
    const sent = await sentAround(own, history, [...new Set([partitions.of(last), partitions.of(day)])]);
    return sent.some((holdings) => holdings.reduce((end, next) => Math.max(end, lastSession(next)), NO_DAY) === last);
  }

  function hasEmptyFile(own: Part[], day: Day): boolean {
    const labels = own.map(({ name }) => withoutDate(name));
    const parts = isIntraday ? provenances.get(partitions.of(day))!.parts : [];
    return parts.some(({ name }) => labels.includes(withoutDate(name)));
  }

  function wasBusy(symbol: string, recent: Point[]): boolean {
    return recent.every(({ session, volume }) => {
      const rows = rowsOn(session, symbol);
      const isFull = rows >= (kind.rowsPerSession?.(dataset, sessionOn(calendar, session)!) ?? Infinity);
      const isTraded = isFull && !(volume < rules["low-volume"].minVolume);
      return rows >= MANY_ROWS || isTraded;
    });
  }

  /** Whether it has most of the sessions from `from` to `to`, and enough to show a habit. */
  function isRegular(symbol: string, from: Day, to: Day): boolean {
    const line = timelines.of(symbol);
    const own = timelines.positionOf(line, to + 1) - timelines.positionOf(line, from);
    return own >= FEWEST_NEIGHBOURS && own >= (1 - SELDOM) * days.filter((day) => day >= from && day <= to).length;
  }

  /** A file that is sorted by symbol and cut has lost its last symbols. */
  function sortsLast(symbol: string, own: Part[], day: Day): boolean {
    const { versions } = provenances.get(partitions.of(day))!;
    const ends = remember(lastSymbols, day, () => {
      const byName = new Map(versions.map((version) => [version.part.name, version.symbol]));
      return new Map([...byName].map(([name, end]) => [withoutDate(name), end]));
    });
    return own.some(({ name }) => byteOrder(symbol, ends.get(withoutDate(name)) ?? versions.at(-1)!.symbol) > 0);
  }

  async function lackOf(symbol: string, day: Day): Promise<Lack | undefined> {
    const { earlier, next } = timelines.around(symbol, day);
    const last = earlier.at(-1)?.session;
    if (last === undefined) return undefined;
    const own = holdingsOn(last, symbol).map(({ part }) => part);
    const isShared = own.some((part) => deliveredFor(last).shared.has(part));
    if ((isShared && !isIntraday) || rowsOn(day, symbol) > 0 || !wasBusy(symbol, earlier.slice(-RECENT)))
      return undefined;
    if ((!next && endings.hasEnded(symbol, last, day)) || (!isShared && hasEmptyFile(own, day))) return undefined;
    // A session or two may have been fetched for a look.
    const isNew = earlier.length < FEWEST_NEIGHBOURS;
    const isUsual = isRegular(symbol, earlier[0]!.session, isNew ? day + DAYS_AFTER : last);
    if (!isUsual && !(isNew && days[days.indexOf(last) + 1] === day)) return undefined;
    if (!(isIntraday && (next || isShared)) && !(await isPassedOver(symbol, last, day))) return undefined;
    const isOneOfMany = isShared && deliveredFor(last).bySymbol.size > WIDE_MARKET && !sortsLast(symbol, own, day);
    return !isUsual ? "new" : isOneOfMany ? "oneOfMany" : "missed";
  }

  const lacksOn = new Map<Day, Record<Lack, string[]>>();
  for (const [day, symbols] of settings.symbols ? [] : absencesIn(timelines, days)) {
    for (const symbol of symbols) {
      const lack = await lackOf(symbol, day);
      if (lack) remember(lacksOn, day, () => ({ missed: [], new: [], oneOfMany: [] }))[lack].push(symbol);
    }
  }

  return (day) => {
    const lacks = lacksOn.get(day);
    if (!lacks) return [];
    const come = [...deliveredFor(day).bySymbol.keys()].filter((symbol) => holdingsOn(day, symbol).length > 0);
    const [missed, noted] = [[...lacks.missed], [...lacks.new]];
    const areTooMany = lacks.oneOfMany.length >= Math.max(TOO_MANY.symbols, TOO_MANY.share * come.length);
    for (const symbol of lacks.oneOfMany) (areTooMany ? missed : noted).push(symbol);
    const named = (symbols: string[]): string =>
      some(
        symbols,
        (symbol) => `${symbol} (last on ${formatDay(timelines.around(symbol, day).earlier.at(-1)!.session)})`,
      );
    const notes = noted.length > 0 ? verdict(rules, "silent-symbol", `there is no row of ${named(noted)}`) : [];
    if (missed.length === 0) return notes;
    const message = `the session is not complete: other symbols' rows have come, but no rows of ${named(missed)}`;
    const remedy =
      "Ask the vendor for them. If the symbol has stopped trading, run barlake accept: later sessions will not ask.";
    const verdicts = verdict(rules, "incomplete-session", message, { remedy, lacksOnly: "symbols" });
    return [...tolerated(dataset, verdicts, missed.length / (come.length + missed.length)), ...notes];
  };
}

/** Verdicts about a share of a session's symbols are warnings if it is within `tolerate`. */
export function tolerated({ settings }: PriceDataset, verdicts: Verdict[], share: number): Verdict[] {
  return share <= (settings.tolerate ?? 0) ? verdicts.map((own) => ({ ...own, severity: "warning" })) : verdicts;
}

/** The first session that a symbol lacks after one that it has, and those soon before it is back. */
function absencesIn(timelines: Timelines, days: Day[]): Map<Day, string[]> {
  const absences = new Map<Day, string[]>();
  const { session } = timelines;
  for (const symbol of timelines.symbols()) {
    const { from, to } = timelines.of(symbol);
    for (let at = from, i = 0; at < to; at++) {
      const [last, back] = [session[at]!, at + 1 < to ? session[at + 1]! : Infinity];
      while (days[i]! <= last) i++;
      for (let k = i; days[k]! < back && days[k]! <= last + DAYS_BEFORE; k++)
        if (k === i || back <= days[k]! + DAYS_AFTER) remember(absences, days[k]!, () => []).push(symbol);
    }
  }
  return absences;
}
