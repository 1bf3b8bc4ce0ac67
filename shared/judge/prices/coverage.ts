/** Rules about a session as a whole. Its rows load, but it lacks data that should be there. */

import { median, remember } from "../../base/collections.ts";
import { DAY, type Day } from "../../base/day.ts";
import { count, grouped, some } from "../../base/text.ts";
import { barCount, barIndex, barStarts, sessionOn } from "../../calendar/grid.ts";
import { forEachSlice, type Provenance, type SliceVersion } from "../../dataset/provenance.ts";
import type { RuleId } from "../../dataset/rules.ts";
import type { Dataset } from "../../dataset/settings.ts";
import type { Bars } from "../../kinds/bars/columns.ts";
import { type Verdict, verdict } from "../verdict.ts";
import { bestPassed, DAYS_BEFORE, FEWEST_NEIGHBOURS } from "./neighbours.ts";
import { clock } from "./slice-rules.ts";

export const COVERAGE_RULES: RuleId[] = ["thin-session", "empty-bars"];

interface Size {
  symbols: number;
  rows: number;
}

/** For each session, the slices that were delivered, and those that passed on their own. */
export type Sizes = Map<Day, { delivered: Size; passed: Size }>;

export function sizesOf(provenances: Provenance[]): Sizes {
  const sizes: Sizes = new Map();
  const empty = (): { delivered: Size; passed: Size } => ({
    delivered: { symbols: 0, rows: 0 },
    passed: { symbols: 0, rows: 0 },
  });
  for (const { versions } of provenances) {
    forEachSlice(versions, (from, to) => {
      const best = bestPassed(versions, from, to);
      const { session, rows } = best ?? versions[from]!;
      const { delivered, passed } = sizes.get(session) ?? remember(sizes, session, empty);
      delivered.symbols++;
      delivered.rows += rows;
      if (!best) return;
      passed.symbols++;
      passed.rows += rows;
    });
  }
  return sizes;
}

export function thinSession({ calendar, interval, settings }: Dataset, sizes: Sizes, day: Day): Verdict[] {
  const { ratio, minSymbols, minRows } = settings.rules["thin-session"];
  const { delivered, passed } = sizes.get(day)!;
  if (passed.symbols === 0) return [];
  const bars = (on: Day): number => barCount(sessionOn(calendar, on)!, interval || DAY);
  const symbols: number[] = [];
  const rows: number[] = [];
  for (let earlier = day - DAYS_BEFORE; earlier < day; earlier++) {
    const size = sizes.get(earlier)?.passed;
    if (!size?.symbols) continue;
    symbols.push(size.symbols);
    rows.push(size.rows / bars(earlier)); // so that half days compare
  }
  if (symbols.length < FEWEST_NEIGHBOURS) return [];
  const thin = (found: string, usual: number): Verdict[] =>
    verdict(
      settings.rules,
      "thin-session",
      `${found}, where the median of the ${symbols.length} sessions before is ${grouped(usual)}`,
    );
  const [usualSymbols, usualRows] = [median(symbols), median(rows) * bars(day)];
  if (usualSymbols >= minSymbols && delivered.symbols < usualSymbols * ratio) {
    return thin(count(delivered.symbols, "symbol"), usualSymbols);
  }
  // The number of trades swings too widely to tell anything.
  return interval > 0 && usualRows >= minRows && delivered.rows < usualRows * ratio
    ? thin(count(delivered.rows, "row"), usualRows)
    : [];
}

/** Empty bars are reported only if chance alone would leave fewer than this many in a session. */
const BY_CHANCE = 0.002;

/** Bars of one intraday session that no symbol has, though together the symbols trade too often for that. */
export function emptyBars({ calendar, interval, settings }: Dataset, loaded: SliceVersion[], bars: Bars): Verdict[] {
  if (interval === 0 || interval === DAY) return [];
  if (loaded.length < Math.max(1, settings.rules["empty-bars"].minSymbols)) return [];
  const session = calendar.session(loaded[0]!.session)!;
  const traded = new Uint8Array(barCount(session, interval));
  const counts: number[] = [];
  let at = 0;
  for (const { rows } of loaded) {
    let regular = 0;
    for (const end = at + rows; at < end; at++) {
      const index = barIndex(session, interval, bars.ts[at]!);
      if (index < 0) continue;
      traded[index] = 1;
      regular++;
    }
    if (regular === traded.length) return [];
    counts.push(regular);
  }
  const empty = barStarts(session, interval).filter((_, index) => !traded[index]);
  const open = traded.length - empty.length;
  const chance = counts.reduce((product, regular) => (product * (open - regular + 1)) / (open + 1), traded.length);
  if (empty.length === 0 || chance > BY_CHANCE) return [];
  const message = `${count(empty.length, "bar is", "bars are")} empty for all ${count(loaded.length, "symbol")}: ${some(empty, clock)}`;
  return verdict(settings.rules, "empty-bars", message);
}
