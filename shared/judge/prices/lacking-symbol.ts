/** The rule `incomplete-session` for a busy symbol whose own file has not come, where no list of `symbols` expects it. */

import { groupBy, median, remember, sum } from "../../base/collections.ts";
import { type Day, formatDay } from "../../base/day.ts";
import { some } from "../../base/text.ts";
import { sessionOn } from "../../calendar/grid.ts";
import type { Neighbours } from "../../dataset/kind.ts";
import { withoutDate } from "../../dataset/part-names.ts";
import { type Holding, isRange, type Part } from "../../dataset/provenance.ts";
import { type Verdict, verdict } from "../../dataset/rules.ts";
import { DAYS_AFTER, DAYS_BEFORE } from "../neighbourhood.ts";
import { MANY_ROWS } from "./lacking-part.ts";
import { type ActionsOf, FEWEST_NEIGHBOURS } from "./neighbours.ts";
import type { PriceDataset } from "./settings.ts";
import type { Point, Timelines } from "./timelines.ts";

/** A symbol is busy if it was so in its last sessions, up to this many. */
const RECENT = 5;
/** One that lacks more of its sessions than this comes and goes. */
const SELDOM = 0.25;
/** Trading falls under this share of its usual level before a contract expires. */
const FADED = 0.25;

/** What one partition was delivered, refused or not. */
interface Delivered {
  bySymbol: Map<string, Holding[]>;
  /** The parts that hold several symbols. */
  shared: Set<Part>;
}

/** `days` are the sessions with any rows, in order. */
export function lackingSymbols(
  dataset: PriceDataset,
  { provenances }: Neighbours,
  { timelines, days, actionsOf }: { timelines: Timelines; days: Day[]; actionsOf: ActionsOf },
): (day: Day) => Verdict[] {
  const { partitions, calendar, kind, rules, settings } = dataset;
  const known = new Map<string, Delivered>();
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
  function isPassedOver(symbol: string, last: Day, day: Day): boolean {
    const own = holdingsOn(last, symbol).map(({ part }) => part);
    if (own.some((part) => deliveredFor(last).shared.has(part)) || hasEmptyFile(own, day)) return false;
    const grows = own.some(({ seq }) => seq > 1);
    return [...deliveredFor(day).bySymbol.keys()].some((other) => {
      const [before, now] = [holdingsOn(last, other), holdingsOn(day, other)];
      const isNew = ({ part: { name, seq } }: Holding): boolean =>
        !before.some(({ part }) => part.name === name && part.seq === seq);
      return before.length > 0 && now.length > 0 && (grows || now.some(isNew));
    });
  }

  function hasEmptyFile(own: Part[], day: Day): boolean {
    const labels = own.map(({ name }) => withoutDate(name));
    const parts = dataset.table.unit === "day" ? provenances.get(partitions.of(day))!.parts : [];
    return parts.some(({ name }) => labels.includes(withoutDate(name)));
  }

  function wasBusy(symbol: string, recent: Point[]): boolean {
    return recent.every(({ session, volume }) => {
      const rows = rowsOn(session, symbol);
      const isFull = rows >= (kind.rowsPerSession?.(dataset, sessionOn(calendar, session)!) ?? Infinity);
      const isTraded = isFull && !(volume < rules["low-volume"].minVolume) && recent.length >= FEWEST_NEIGHBOURS;
      return rows >= MANY_ROWS || isTraded;
    });
  }

  let totals: Map<Day, number> | undefined;
  /** On a holiday's short session all symbols are quiet, so the others' fall is allowed for. */
  function hasFaded(earlier: Point[]): boolean {
    totals ??= timelines.volumesByDay();
    const fall = (volumes: number[]): number => volumes.at(-1)! / median(volumes);
    const ofOthers = fall(earlier.map(({ session, volume }) => totals!.get(session)! - volume));
    return fall(earlier.map(({ volume }) => volume)) < FADED * Math.min(1, ofOthers || 1);
  }

  function isMissed(symbol: string, day: Day): boolean {
    const { earlier, next } = timelines.around(symbol, day);
    const last = earlier.at(-1)?.session;
    if (last === undefined || !isPassedOver(symbol, last, day) || rowsOn(day, symbol) > 0) return false;
    const since = days.filter((own) => own >= earlier[0]!.session && own <= last).length;
    if (earlier.length < (1 - SELDOM) * since || !wasBusy(symbol, earlier.slice(-RECENT))) return false;
    const isDelisted = actionsOf(symbol, "delisting").some((end) => Math.abs(end.day - last) <= DAYS_AFTER);
    return next !== undefined || !(isDelisted || hasFaded(earlier));
  }

  let absences: Map<Day, string[]> | undefined;
  return (day) => {
    if (settings.symbols) return [];
    absences ??= absencesIn(timelines, days);
    const missed = (absences.get(day) ?? []).filter((symbol) => isMissed(symbol, day));
    if (missed.length === 0) return [];
    const come = [...deliveredFor(day).bySymbol.keys()].filter((symbol) => holdingsOn(day, symbol).length > 0);
    const isTolerated = missed.length <= (settings.tolerate ?? 0) * (come.length + missed.length);
    const named = some(missed, (symbol) => {
      return `${symbol} (last on ${formatDay(timelines.around(symbol, day).earlier.at(-1)!.session)})`;
    });
    const message = `the session is not complete: other symbols' files have come, but no rows of ${named}`;
    const remedy =
      "Ask the vendor for that file. If the symbol has stopped trading, run barlake accept: later sessions will not ask.";
    const verdicts = verdict(rules, "incomplete-session", message, { remedy });
    return isTolerated ? verdicts.map((own) => ({ ...own, severity: "warning" })) : verdicts;
  };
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
