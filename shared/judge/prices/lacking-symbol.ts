/** The rule `incomplete-session` for a busy symbol whose own file has not come, where no list of `symbols` expects it. */

import { groupBy, remember, sum } from "../../base/collections.ts";
import { type Day, formatDay, NO_DAY } from "../../base/day.ts";
import { some } from "../../base/text.ts";
import { sessionOn } from "../../calendar/grid.ts";
import type { Neighbours } from "../../dataset/kind.ts";
import { withoutDate } from "../../dataset/part-names.ts";
import { type Holding, isRange, lastSession, type Part } from "../../dataset/provenance.ts";
import { type Verdict, verdict } from "../../dataset/rules.ts";
import { DAYS_AFTER, DAYS_BEFORE } from "../neighbourhood.ts";
import type { Endings } from "./endings.ts";
import { FEWEST_NEIGHBOURS } from "./neighbours.ts";
import type { PriceDataset } from "./settings.ts";
import { MANY_ROWS } from "./tapes.ts";
import type { Point, Timelines } from "./timelines.ts";

/** A symbol is busy if it was so in its last sessions, up to this many. */
const RECENT = 5;
/** One that lacks more of its sessions than this comes and goes. */
const SELDOM = 0.25;
/** The earlier deliveries of so many other histories are read, of those that were sent most often. */
const WITNESSES = 3;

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
  async function isPassedOver(symbol: string, last: Day, day: Day): Promise<boolean> {
    const own = holdingsOn(last, symbol).map(({ part }) => part);
    if (own.length === 0 || hasEmptyFile(own, day)) return false;
    const grows = own.some(({ seq }) => seq > 1);
    const histories: Part[] = [];
    for (const other of deliveredFor(day).bySymbol.keys()) {
      const before = holdingsOn(last, other);
      for (const { part } of before.length > 0 ? holdingsOn(day, other) : []) {
        const same = before.filter((holding) => holding.part.name === part.name);
        if (grows || same.length === 0) return true;
        // A month's rows pass to the delivery that repeats them, so only a day's show which one brought them.
        if (dataset.table.unit === "day" && same.every((holding) => holding.part.seq !== part.seq)) return true;
        if (dataset.table.unit !== "day" && part.seq > 1) histories.push(part);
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
    const parts = dataset.table.unit === "day" ? provenances.get(partitions.of(day))!.parts : [];
    return parts.some(({ name }) => labels.includes(withoutDate(name)));
  }

  function wasBusy(symbol: string, recent: Point[]): boolean {
    // A session or two may have been fetched for a look, and show no habit.
    if (recent.length < FEWEST_NEIGHBOURS) return false;
    return recent.every(({ session, volume }) => {
      const rows = rowsOn(session, symbol);
      const isFull = rows >= (kind.rowsPerSession?.(dataset, sessionOn(calendar, session)!) ?? Infinity);
      const isTraded = isFull && !(volume < rules["low-volume"].minVolume);
      return rows >= MANY_ROWS || isTraded;
    });
  }

  async function isMissed(symbol: string, day: Day): Promise<boolean> {
    const { earlier, next } = timelines.around(symbol, day);
    const last = earlier.at(-1)?.session;
    if (last === undefined || holdingsOn(last, symbol).some(({ part }) => deliveredFor(last).shared.has(part)))
      return false;
    if (rowsOn(day, symbol) > 0) return false;
    const since = days.filter((own) => own >= earlier[0]!.session && own <= last).length;
    if (earlier.length < (1 - SELDOM) * since || !wasBusy(symbol, earlier.slice(-RECENT))) return false;
    return (next !== undefined || !endings.hasEnded(symbol, last, earlier)) && isPassedOver(symbol, last, day);
  }

  const missedOn = new Map<Day, string[]>();
  for (const [day, symbols] of settings.symbols ? [] : absencesIn(timelines, days))
    for (const symbol of symbols) if (await isMissed(symbol, day)) remember(missedOn, day, () => []).push(symbol);

  return (day) => {
    const missed = missedOn.get(day) ?? [];
    if (missed.length === 0) return [];
    const come = [...deliveredFor(day).bySymbol.keys()].filter((symbol) => holdingsOn(day, symbol).length > 0);
    const named = some(missed, (symbol) => {
      return `${symbol} (last on ${formatDay(timelines.around(symbol, day).earlier.at(-1)!.session)})`;
    });
    const message = `the session is not complete: other symbols' files have come, but no rows of ${named}`;
    const remedy =
      "Ask the vendor for that file. If the symbol has stopped trading, run barlake accept: later sessions will not ask.";
    const verdicts = verdict(rules, "incomplete-session", message, { remedy });
    return tolerated(dataset, verdicts, missed.length / (come.length + missed.length));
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
