/** The rule that a session has about as many symbols and rows as those before it. */

import { median, remember } from "../../base/collections.ts";
import type { Day } from "../../base/day.ts";
import { count, grouped } from "../../base/text.ts";
import { sessionOn } from "../../calendar/grid.ts";
import { forEachSlice, type Provenance, slicesByDay } from "../../dataset/provenance.ts";
import { type Verdict, verdict } from "../../dataset/rules.ts";
import { DAYS_BEFORE } from "../neighbourhood.ts";
import { FEWEST_NEIGHBOURS } from "./neighbours.ts";
import type { PriceDataset } from "./settings.ts";
import { bestPassed } from "./timelines.ts";

/** Of one session: the slices that were delivered, and those that passed on their own. */
type Size = Record<"delivered" | "passed", { symbols: number; rows: number }>;

export function sizesOf(provenances: Provenance[]): Map<Day, Size> {
  const sizes = new Map<Day, Size>();
  const empty = (): Size => ({ delivered: { symbols: 0, rows: 0 }, passed: { symbols: 0, rows: 0 } });
  for (const { versions, ranges } of provenances) {
    for (const [day, slices] of slicesByDay(ranges)) {
      for (const size of Object.values(remember(sizes, day, empty))) {
        size.symbols += slices;
        size.rows += slices;
      }
    }
    forEachSlice(versions, (from, to) => {
      const best = bestPassed(versions, from, to);
      const { session, rows } = best ?? versions[from]!;
      const { delivered, passed } = remember(sizes, session, empty);
      delivered.symbols++;
      delivered.rows += rows;
      if (!best) return;
      passed.symbols++;
      passed.rows += rows;
    });
  }
  return sizes;
}

export function thinSession(dataset: PriceDataset, sizes: Map<Day, Size>, day: Day): Verdict[] {
  const { calendar, kind, rules } = dataset;
  const { ratio, minSymbols, minRows } = rules["thin-session"];
  const { delivered, passed } = sizes.get(day)!;
  if (passed.symbols === 0) return [];
  const expected = (on: Day): number => kind.rowsPerSession?.(dataset, sessionOn(calendar, on)!) ?? 1;
  const symbols: number[] = [];
  const rows: number[] = [];
  for (let earlier = day - DAYS_BEFORE; earlier < day; earlier++) {
    const size = sizes.get(earlier)?.passed;
    if (!size?.symbols) continue;
    symbols.push(size.symbols);
    rows.push(size.rows / expected(earlier)); // so that half days compare
  }
  if (symbols.length < FEWEST_NEIGHBOURS) return [];
  const against = `where the median of the ${symbols.length} sessions before is`;
  const thin = (found: string, usual: number): Verdict[] =>
    verdict(rules, "thin-session", `${found}, ${against} ${grouped(usual)}`);
  const [usualSymbols, usualRows] = [median(symbols), median(rows) * expected(day)];
  if (usualSymbols >= minSymbols && delivered.symbols < usualSymbols * ratio) {
    return thin(count(delivered.symbols, "symbol"), usualSymbols);
  }
  // Where the calendar does not fix the number of rows, it swings too widely to tell anything.
  const lacksRows = kind.rowsPerSession && usualRows >= minRows && delivered.rows < usualRows * ratio;
  return lacksRows ? thin(count(delivered.rows, "row"), usualRows) : [];
}
