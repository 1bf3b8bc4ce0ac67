/** The checks of any table of bars, with a source or derived. */

import { parseInterval } from "../../base/interval.ts";
import { count, grouped } from "../../base/text.ts";
import { buildCalendar } from "../../calendar/calendar.ts";
import { barCount, barIndex, sessionOn } from "../../calendar/grid.ts";
import { type Check, type CheckedSlice, hasColumns } from "../../dataset/check.ts";
import type { Checked } from "../../dataset/kind.ts";
import type { Shape } from "../../dataset/shape.ts";
import { type AllowedHours, failRows, hoursOf, timeChecks } from "../../judge/prices/checks.ts";
import { BAR_TABLE, type Bars } from "./columns.ts";
import { type BarDataset, intervalOf } from "./settings.ts";

/** What the bars must be like. */
interface Terms {
  /** Undefined where the table has no calendar. */
  grid: Grid | undefined;
  /** The rules that refuse, and so must hold of every slice that no person overruled. */
  enforced: { whole: boolean; consistent: boolean; positive: boolean; volume: boolean };
  overruled: Checked["overruled"];
}

type Grid = AllowedHours & { interval: number };

export function checkBars(checked: Checked<BarDataset>, now: number): Check[] {
  const grid = { ...hoursOf(checked.dataset), interval: intervalOf(checked.dataset) };
  return checksUnder({ grid, enforced: enforcedIn(checked), overruled: checked.overruled }, now);
}

/** A derived table is held only to what all its sources enforce, since what one of them lets in may come through. */
export function checkDerivedBars(shape: Shape, all: Checked[], now: number): Check[] | undefined {
  if (!hasColumns(shape.table.columns, BAR_TABLE)) return undefined;
  const sources = all.filter(({ dataset }) => dataset.kind.everySession) as Checked<BarDataset>[];
  const inAll = (rule: keyof Terms["enforced"]): boolean => sources.every((source) => enforcedIn(source)[rule]);
  // A coarse bar can start before the extended hours that its rows are from.
  const outside = sources.some(({ dataset }) => hoursOf(dataset).outside !== "never") ? "anywhere" : "never";
  const calendar = shape.calendar && shape.interval ? buildCalendar(shape.calendar) : undefined;
  // A continuous series may be adjusted to below zero, and its symbols are not those that people decided about.
  const ofPrices = (rule: "consistent" | "positive"): boolean => !shape.rolled && inAll(rule);
  const terms: Terms = {
    grid: calendar && { calendar, interval: parseInterval(shape.interval!)!, outside },
    enforced: {
      whole: false,
      consistent: ofPrices("consistent"),
      positive: ofPrices("positive"),
      volume: inAll("volume"),
    },
    overruled: (session, symbol) => sources.some(({ overruled }) => overruled(session, symbol)),
  };
  return checksUnder(terms, now);
}

function enforcedIn({ dataset: { settings, rules } }: Checked<BarDataset>): Terms["enforced"] {
  // A source of another kind lacks some of these rules, and so lets nothing through them.
  const refuses = (rule: keyof typeof rules): boolean => (rules[rule]?.severity ?? "error") === "error";
  return {
    whole: settings.missingBars === "reject" && refuses("missing-bars"),
    consistent: refuses("inconsistent-ohlc"),
    positive: refuses("non-positive-price"),
    volume: settings.kind !== "quotes" && settings.columns?.volume !== null,
  };
}

function checksUnder(terms: Terms, now: number): Check[] {
  const { grid } = terms;
  if (!grid) return [ohlc(terms), ...timeChecks(undefined, now)];
  const faultWithin: AllowedHours["faultWithin"] = (session, time) =>
    barIndex(session, grid.interval, time) >= 0 ? undefined : "is not when a bar starts";
  return [barsPerSession(terms, grid), ohlc(terms), ...timeChecks({ ...grid, faultWithin }, now)];
}

function barsPerSession({ enforced, overruled }: Terms, { calendar, interval }: Grid): Check {
  return {
    name: "bars-per-session",
    passes: enforced.whole ? "every symbol has the calendar's bars in each session" : "bars may be missing here",
    fails: (slices) => `${count(slices, "slice")} with bars missing`,
    slice({ rows: { ts }, symbol, session, from, to }, fail) {
      const hours = enforced.whole && sessionOn(calendar, session);
      if (!hours) return;
      let found = 0;
      for (let i = from; i < to; i++) {
        if ((i === from || ts[i] !== ts[i - 1]) && barIndex(hours, interval, ts[i]!) >= 0) found++;
      }
      const wanted = barCount(hours, interval);
      if (found === wanted || overruled(session, symbol)) return;
      fail(() => ({ session, symbol, message: `${count(found, "bar")} of ${grouped(wanted)}` }));
    },
  };
}

function ohlc({ enforced, overruled }: Terms): Check {
  function faultAt({ rows, session, symbol }: CheckedSlice, i: number): string | undefined {
    const bars = rows as Bars;
    const open = bars.open[i]!;
    const high = bars.high[i]!;
    const low = bars.low[i]!;
    const close = bars.close[i]!;
    const volume = bars.volume[i]!;
    if (symbol === "") return "has no symbol";
    if (!Number.isFinite(open + high + low + close)) return "has a missing or infinite price";
    if (volume < 0 || volume === Infinity) return `has a volume of ${volume}`;
    if (enforced.volume && Number.isNaN(volume)) return "has no volume";
    const inconsistent = enforced.consistent && (high < Math.max(open, close) || low > Math.min(open, close));
    const nonPositive = enforced.positive && Math.min(open, high, low, close) <= 0;
    if ((!inconsistent && !nonPositive) || overruled(session, symbol)) return undefined;
    return `has open ${open}, high ${high}, low ${low}, close ${close}`;
  }
  return {
    name: "ohlc",
    passes: "every bar's prices and volume are possible",
    fails: (bars) => `${count(bars, "bar")} with impossible or missing values`,
    slice: (slice, fail) => failRows(slice, fail, (i) => faultAt(slice, i)),
  };
}
