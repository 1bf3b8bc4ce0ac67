/** The checks of any table of bars or trades. They read the rows afresh, and trust no verdict. */

import { DAY, formatDay, formatTime } from "../../base/day.ts";
import { inSpan } from "../../base/span.ts";
import { count, grouped } from "../../base/text.ts";
import { barCount, barIndex, inRegularHours, sessionOn, withinExtendedHours } from "../../calendar/grid.ts";
import type { Session } from "../../calendar/types.ts";
import { type Check, type Fail, MEND, type SeriesSlice, type Terms } from "../../dataset/check.ts";
import type { Bars } from "../../kinds/bars/columns.ts";
import { spanOf } from "../../table/partitioning.ts";
import { DATES, isSeries } from "./scan.ts";

type Grid = NonNullable<Terms["grid"]>;

export function seriesChecks({ grid }: Terms, now: number): Check[] {
  return [...(grid ? [insideSession(grid)] : []), duplicates(), noFuture(now)];
}

/** For any table with the columns of bars. */
export function barChecks(terms: Terms): Check[] {
  return [...(terms.grid ? [barsPerSession(terms, terms.grid)] : []), ohlc(terms)];
}

function timeText(time: number): string {
  return inSpan(time / DAY, DATES) ? formatTime(time) : "an unknown time";
}

/** Counts the rows of a slice that have a fault, and describes the first. */
export function failRows(slice: SeriesSlice, fail: Fail, faultOf: (i: number) => string | undefined): void {
  const { rows, symbol, session, from, to } = slice;
  let first = from;
  let faulty = 0;
  for (let i = from; i < to; i++) if (faultOf(i) !== undefined && faulty++ === 0) first = i;
  if (faulty === 0) return;
  const more = faulty > 1 ? ` (and ${grouped(faulty - 1)} more)` : "";
  fail(() => ({ session, symbol, message: `${timeText(rows.ts[first]!)} ${faultOf(first)}${more}` }), faulty);
}

function barsPerSession({ enforced, overruled }: Terms, { calendar, interval }: Grid): Check {
  return {
    name: "bars-per-session",
    passes: enforced.whole ? "every symbol has the calendar's bars in each session" : "bars may be missing here",
    fails: (slices) => `${count(slices, "slice")} with bars missing`,
    remedy: MEND,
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

function insideSession({ calendar, interval, outside }: Grid): Check {
  function faultAt(hours: Session | undefined, time: number): string | undefined {
    if (!hours) return `is on a day when ${calendar.name} has no session`;
    if (interval > 0 && barIndex(hours, interval, time) >= 0) return undefined;
    if (inRegularHours(hours, time)) return interval > 0 ? "is not when a bar starts" : undefined;
    if (outside === "anywhere") return undefined;
    const kept = outside === "extended" && inSpan(time / DAY, DATES) && withinExtendedHours(hours, time);
    return kept && calendar.dayAt(time) === hours.day ? undefined : "is outside the session";
  }
  return {
    name: "inside-session",
    passes: "every row is inside its session, and in that session's folder",
    fails: (rows) => `${count(rows, "row")} out of place`,
    remedy: MEND,
    file({ key, partition, frame }, fail) {
      if (partition === undefined || !isSeries(frame.fields)) return;
      const span = spanOf(partition);
      const astray = frame.numbers("session").filter((day) => !inSpan(day, span));
      const first = inSpan(astray[0]!, DATES) ? formatDay(astray[0]!) : "no session";
      if (astray.length > 0) fail(() => ({ file: key, message: `holds rows of ${first}` }), astray.length);
    },
    slice(slice, fail) {
      const hours = sessionOn(calendar, slice.session);
      failRows(slice, fail, (i) => faultAt(hours, slice.rows.ts[i]!));
    },
  };
}

function duplicates(): Check {
  return {
    name: "duplicates",
    passes: "no row is there twice",
    fails: (rows) => count(rows, "duplicate row"),
    remedy: MEND,
    slice(slice, fail) {
      const { ts, seq } = slice.rows;
      const repeats = (i: number): boolean => i > slice.from && ts[i] === ts[i - 1] && seq?.[i] === seq?.[i - 1];
      failRows(slice, fail, (i) => (repeats(i) ? "is there more than once" : undefined));
    },
  };
}

function ohlc({ enforced, overruled }: Terms): Check {
  function faultAt({ rows, session, symbol }: SeriesSlice, i: number): string | undefined {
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
    remedy: MEND,
    slice: (slice, fail) => failRows(slice, fail, (i) => faultAt(slice, i)),
  };
}

function noFuture(now: number): Check {
  return {
    name: "no-future",
    passes: "no row is in the future",
    fails: (rows) => `${count(rows, "row")} in the future`,
    remedy: `${MEND} If nothing else fails, check this machine's clock.`,
    file({ key, frame }, fail) {
      const ahead = frame.numbers("ts").filter((time) => time > now);
      if (ahead.length > 0) fail(() => ({ file: key, message: `has a row at ${timeText(ahead[0]!)}` }), ahead.length);
    },
  };
}
