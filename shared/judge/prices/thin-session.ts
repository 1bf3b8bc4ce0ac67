/** The rule that a session has about as many symbols and rows as those before it. */

import { median, quantile, remember } from "../../base/collections.ts";
import type { Day } from "../../base/day.ts";
import { formatDay, weekday } from "../../base/day.ts";
import { daysIn } from "../../base/span.ts";
import { count, grouped } from "../../base/text.ts";
import { sessionOn } from "../../calendar/grid.ts";
import { slicesByDay } from "../../dataset/provenance.ts";
import { OR_ACCEPT, type Verdict, verdict } from "../../dataset/rules.ts";
import { DAYS_AFTER, DAYS_BEFORE } from "../neighbourhood.ts";
import { FEWEST_NEIGHBOURS, WIDE_MARKET } from "./neighbours.ts";
import type { Seen } from "./seen.ts";
import type { PriceDataset } from "./settings.ts";
import type { Timelines } from "./timelines.ts";

/** Of one session: the slices that were delivered, and those that passed on their own. */
type Size = Record<"delivered" | "passed", { symbols: number; rows: number }>;

export function sizesOf(partitions: Seen[]): Map<Day, Size> {
  const sizes = new Map<Day, Size>();
  const empty = (): Size => ({ delivered: { symbols: 0, rows: 0 }, passed: { symbols: 0, rows: 0 } });
  for (const { passed, refused, ranges } of partitions) {
    for (const [day, slices] of slicesByDay(ranges)) {
      for (const size of Object.values(remember(sizes, day, empty))) {
        size.symbols += slices;
        size.rows += slices;
      }
    }
    for (const versions of [passed, refused]) {
      for (const { session, rows } of versions) {
        const size = remember(sizes, session, empty);
        for (const own of versions === passed ? [size.delivered, size.passed] : [size.delivered]) {
          own.symbols++;
          own.rows += rows;
        }
      }
    }
  }
  return sizes;
}

const [HALF, SWINGS] = [0.5, 3];
const [FEW_KNOWN, MOST_KNOWN] = [0.1, 0.9];

export function thinSession(dataset: PriceDataset, sizes: Map<Day, Size>, day: Day): Verdict[] {
  const { calendar, kind, rules } = dataset;
  const { ratio, minSymbols, minRows } = rules["thin-session"];
  const { delivered, passed } = sizes.get(day)!;
  if (passed.symbols === 0) return [];
  // Where weekends trade at all, they may always be thin.
  const weekBefore = weekday(day) % 6 === 0 ? sizes.get(day - 7)?.passed : undefined;
  if (
    weekBefore?.symbols &&
    weekBefore.symbols * HALF <= delivered.symbols &&
    weekBefore.rows * HALF <= delivered.rows &&
    isQuiet(sizes, day - 7, ratio)
  )
    return [];
  const expected = (on: Day): number => kind.rowsPerSession?.(dataset, sessionOn(calendar, on)!) ?? 1;
  const symbols: number[] = [];
  const rows: number[] = [];
  for (let earlier = day - DAYS_BEFORE; earlier < day; earlier++) {
    const size = sizes.get(earlier)?.passed;
    if (!size?.symbols) continue;
    symbols.push(size.symbols);
    rows.push(size.rows / expected(earlier)); // so that half days compare
  }
  if (symbols.length === 0) return [];
  const isEarly = symbols.length < FEWEST_NEIGHBOURS;
  const against = isEarly
    ? "where the sessions before have"
    : `where the median of the ${symbols.length} sessions before is`;
  const thin = (found: string, usual: number): Verdict[] =>
    verdict(rules, "thin-session", `${found}, ${against} ${grouped(usual)}`);
  const [usualSymbols, usualRows] = [isEarly ? Math.min(...symbols) : median(symbols), median(rows) * expected(day)];
  // Where symbols come and go, a fall short of half must also be well beyond their ordinary swings. At the start of a
  // history, later sessions show those, and a wide market has none so large.
  for (let later = day + 1; isEarly && later <= day + DAYS_AFTER; later++) {
    if (sizes.get(later)?.passed.symbols) symbols.push(sizes.get(later)!.passed.symbols);
  }
  const fall = usualSymbols - delivered.symbols;
  const swing = symbols.length < FEWEST_NEIGHBOURS ? Infinity : quantile(symbols, 0.75) - quantile(symbols, 0.25);
  const isUnusual = fall > usualSymbols * HALF || fall > SWINGS * swing || (isEarly && usualSymbols > WIDE_MARKET);
  if (usualSymbols >= minSymbols && delivered.symbols <= usualSymbols * ratio && isUnusual) {
    return thin(count(delivered.symbols, "symbol"), usualSymbols);
  }
  // Where the calendar does not fix the number of rows, it swings too widely to tell anything.
  const lacksRows =
    !isEarly && kind.rowsPerSession && usualRows >= minRows && delivered.rows < usualRows * Math.min(ratio, HALF);
  return lacksRows ? thin(count(delivered.rows, "row"), usualRows) : [];
}

/** A daily file may have as many symbols as ever, and be another market's, or have respelt them all. */
export function otherSymbols(
  { rules }: PriceDataset,
  sizes: Map<Day, Size>,
  timelines: Timelines,
  day: Day,
): Verdict[] {
  const symbolsOn = (on: Day): number => sizes.get(on)?.passed.symbols ?? 0;
  /** How many of a session's symbols had rows in the weeks before. It counts no further than `enough`. */
  function knownOn(on: Day, enough: number): number {
    let known = 0;
    for (const symbol of timelines.symbols()) {
      const line = timelines.of(symbol);
      const at = timelines.positionOf(line, on);
      const isKnown = at > line.from && at < line.to && timelines.session[at - 1]! >= on - DAYS_BEFORE;
      if (isKnown && timelines.session[at] === on && ++known >= enough) break;
    }
    return known;
  }
  const last = daysIn({ from: day - DAYS_AFTER, to: day - 1 }).findLast(symbolsOn);
  const usual = last === undefined ? 0 : symbolsOn(last);
  if (last === undefined || usual < rules["thin-session"].minSymbols) return [];
  const known = knownOn(day, usual * FEW_KNOWN);
  // A list of each day's movers or expiring options changes every day.
  if (known >= usual * FEW_KNOWN || symbolsOn(day) - known < usual * HALF || knownOn(last, usual) < usual * MOST_KNOWN)
    return [];
  const message = `only ${known} of its ${count(symbolsOn(day), "symbol")} had rows before, where ${formatDay(last)} has ${grouped(usual)}`;
  const remedy = `If the vendor has respelt them, set rename. Otherwise ask it for this market's file, ${OR_ACCEPT}.`;
  return verdict(rules, "thin-session", message, { remedy });
}

/** Whether a session had far fewer rows than the Wednesday nearest to it. */
function isQuiet(sizes: Map<Day, Size>, day: Day, ratio: number): boolean {
  const midweek = sizes.get(day + 3 - weekday(day))?.passed;
  return midweek !== undefined && sizes.get(day)!.passed.rows <= midweek.rows * Math.max(ratio, 0.9);
}
