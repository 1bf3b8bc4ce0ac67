/** The rules about one slice of bars. */

import { clock } from "../../base/day.ts";
import { count, grouped, some } from "../../base/text.ts";
import { barCount, barIndex, barStarts, inRegularHours, startsOutsideBar } from "../../calendar/grid.ts";
import type { Session } from "../../calendar/types.ts";
import { type Verdict, verdict } from "../../dataset/rules.ts";
import { apartFrom, smallestFactor, timesOf } from "../../judge/prices/levels.ts";
import { FLAG, flagHours, flagPrice, type JudgedSlice, linesAt, rowRules } from "../../judge/prices/row-rules.ts";
import type { RowJudge } from "../../judge/prices/slice-rules.ts";
import type { InOrder } from "../../judge/prices/slicing.ts";
import type { Bars } from "./columns.ts";
import { accumulation, coarseness } from "./misread.ts";
import { type BarDataset, intervalOf } from "./settings.ts";

const [REPEATED, INCONSISTENT, SPREAD, OFF_GRID] = [FLAG.own, FLAG.own << 1, FLAG.own << 2, FLAG.own << 3];

export function barJudge(file: InOrder<BarDataset>): RowJudge {
  const { dataset, numbers, ts } = file;
  const [open, high, low, close, volume] = [
    numbers("open"),
    numbers("high"),
    numbers("low"),
    numbers("close"),
    numbers("volume"),
  ];
  const bars: Bars = { ts, open, high, low, close, volume };
  const prices = (i: number): string => `has open ${open[i]}, high ${high[i]}, low ${low[i]}, close ${close[i]}`;
  const common = rowRules("bar", prices, volume);
  let hasNoVolumes: boolean | undefined;
  const interval = intervalOf(dataset);
  const flagRows = flagger(file, bars);
  const mayLackBars = dataset.settings.missingBars === "allow" || dataset.rules["missing-bars"].severity !== "error";
  let [coarse, cumulative]: (string | undefined)[] = [];
  return {
    values: bars,
    price: close,
    volume,
    priceVerb: "closes at",
    interval,
    flag(session, from, to) {
      const found = flagRows(session, from, to);
      if (file.dated) return found;
      coarse = mayLackBars ? coarseness(bars, interval, from, to) : undefined;
      cumulative = accumulation(bars, found.whole, from, to);
      if (coarse || cumulative) found.any |= FLAG.noted;
      return found;
    },
    noted: () => [
      ...(coarse ? verdict(dataset.rules, "coarse-bars", coarse) : []),
      ...(cumulative ? verdict(dataset.rules, "cumulative-volume", cumulative) : []),
    ],
    rowRules: [
      common.wrongSession,
      { rule: "repeated-ts", flag: REPEATED, names: ["repeated ts", "repeated ts"] },
      common.disordered,
      common.infinite,
      common.nonPositive,
      {
        rule: "inconsistent-ohlc",
        flag: INCONSISTENT,
        names: ["inconsistent OHLC bar", "inconsistent OHLC bars"],
        evidence: (_, i) => prices(i),
      },
      common.negativeVolume,
      {
        rule: "price-spike",
        flag: SPREAD,
        names: ["bar with a price far off its others", "bars with a price far off their others"],
        evidence: (_, i) => `${prices(i)}: the high is ${timesOf(high[i]!, low[i]!)} the low`,
      },
      { ...common.outsideHours, remedy: (slice) => remedyIfEndLabelled(dataset, slice) },
      common.outsideExtended,
      { rule: "off-grid", flag: OFF_GRID, names: ["bar off the interval's grid", "bars off the interval's grid"] },
    ],
    lacking: dataset.settings.missingBars === "reject" ? (...found) => missingBars(dataset, ...found) : undefined,
    remedyForMissing() {
      hasNoVolumes ??= dataset.settings.columns?.volume !== null && volume.every(Number.isNaN);
      const remedy = "The file has no volumes at all: set columns: { volume: null } if it is an index.";
      return hasNoVolumes ? remedy : undefined;
    },
  };
}

function flagger({ dataset, flags }: InOrder<BarDataset>, bars: Bars): RowJudge["flag"] {
  const { ts, open, high, low, close, volume } = bars;
  const interval = intervalOf(dataset);
  const spread = dataset.rules["price-spike"].factor;
  const jump = apartFrom(smallestFactor(dataset.rules));
  return (session, from, to) => {
    let any = 0;
    let regular = 0;
    for (let i = from; i < to; i++) {
      const o = open[i]!;
      const h = high[i]!;
      const l = low[i]!;
      const c = close[i]!;
      let flag = flags[i]! | flagPrice(c, i > from ? close[i - 1]! : Number.NaN, volume[i]!, jump);
      if (flag & FLAG.infinite || Math.abs(o) + Math.abs(h) + Math.abs(l) === Infinity) flag |= FLAG.infinite;
      else if (h < o || h < c || l > o || l > c) flag |= INCONSISTENT;
      else if (l > 0 && h >= l * spread) flag |= SPREAD;
      if (o <= 0 || h <= 0 || l <= 0) flag |= FLAG.nonPositive;

      const time = ts[i]!;
      if (i > from && time === ts[i - 1]) flag |= REPEATED;
      else if (session && !(flag & FLAG.wrongSession) && !Number.isNaN(time)) {
        if (barIndex(session, interval, time) >= 0) regular++;
        else flag |= flagIrregular(dataset, interval, session, time);
      }
      flags[i] = flag;
      any |= flag;
    }
    return { any, whole: session !== undefined && regular === barCount(session, interval) };
  };
}

function flagIrregular(dataset: BarDataset, interval: number, session: Session, time: number): number {
  if (inRegularHours(session, time)) return OFF_GRID;
  const outside = flagHours(dataset, session, time);
  if (outside) return outside;
  return startsOutsideBar(session, interval, time, dataset.calendar.timezone) ? 0 : OFF_GRID;
}

function remedyIfEndLabelled(dataset: BarDataset, { session, ts, from, to }: JudgedSlice): string | undefined {
  const shifted = ts[from] === session!.open + intervalOf(dataset) && ts[to - 1] === session!.close;
  const remedy = "The vendor seems to stamp each bar with its end: set label: end.";
  return shifted && dataset.settings.label === "start" ? remedy : undefined;
}

function missingBars(dataset: BarDataset, slice: JudgedSlice, session: Session): Verdict[] {
  const { from, to } = slice;
  const interval = intervalOf(dataset);
  const times = slice.ts.subarray(from, to);
  const present = new Set(times);
  const expected = barStarts(session, interval);
  const missing = expected.filter((start) => !present.has(start));
  const found = `${count(expected.length - missing.length, "bar")} of ${grouped(expected.length)}`;
  const message = `${found}: ${some(missing, clock)} ${missing.length === 1 ? "is" : "are"} missing`;
  const gap = times.findIndex((time, i) => time - times[i - 1]! > interval);
  const linesAround = linesAt(slice, gap > 0 ? [from + gap - 1, from + gap] : [from, to - 1]);
  return verdict(dataset.rules, "missing-bars", message, { remedy: remedyIfEndLabelled(dataset, slice), linesAround });
}
