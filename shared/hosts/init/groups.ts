/** Which tables make one dataset, and the length of its bars. */

import { gcd, groupBy } from "../../base/collections.ts";
import { DAY, HOUR, MINUTE, SECOND } from "../../base/day.ts";
import { parseInterval } from "../../base/interval.ts";
import { UnreadableFile } from "../../decode/types.ts";
import { type Answers, isTicks } from "./draft.ts";
import { isFeed } from "./feeds.ts";
import { calendarOfSymbol } from "./markets.ts";
import { intervalIn, LEAN_CONTRACT, sideIn, spreadIn, withoutDates } from "./names.ts";
import { symbolsInNames } from "./paths.ts";
import type { PriceSample, ReferenceSample, Sample } from "./sample.ts";
import { everyOf } from "./series.ts";

export interface Group {
  samples: Sample[];
  /** Of bars, in milliseconds. */
  interval?: number | undefined;
}

export function isPrices(sample: Sample): sample is PriceSample {
  return sample.kind === "bars" || isTicks(sample.kind);
}

/** Tables with equal keys are read with the same settings, and do not give one symbol two meanings. */
export function layoutKey(sample: Sample): string {
  const { kind, name, columns, reading, headers } = sample;
  // A series finds its own columns, whatever they are called.
  if (kind === "series")
    return JSON.stringify([kind, Object.keys(columns), reading, everyOf(sample as ReferenceSample)]);
  // A contract is named by its month alone, so each root is a dataset.
  const root = LEAN_CONTRACT.test(name) && withoutDates(name.replace(LEAN_CONTRACT, ""));
  const own = isPrices(sample)
    ? [sample.daily, sample.zoneless, sideIn(name), root, isFeed(kind) && [sample.habits.schema, headers.length]]
    : kind === "fundamentals" && headers;
  return JSON.stringify([kind, columns, reading, own]);
}

export function groupsOf(samples: Sample[], answers: Answers): Group[] {
  const alike = [...groupBy(samples, layoutKey).values()].flatMap((own) => byMarket(own, answers));
  return alike.flatMap((own) =>
    own[0]!.kind === "bars" ? byInterval(own as PriceSample[], answers) : { samples: own },
  );
}

function byInterval(bars: PriceSample[], answers: Answers): Group[] {
  const told = bars[0]!.daily ? DAY : parseInterval(answers.interval ?? "");
  if (told) return [{ samples: bars, interval: told }];
  const stepsOf = (some: PriceSample[]): number[] => some.flatMap(({ step, isRegular }) => (isRegular ? step! : []));
  const plain = [...new Set(stepsOf(bars))].sort((a, b) => b - a);
  const common = bars.reduce((divisor, sample) => gcd(divisor, gridOf(sample)), 0);
  // A thin symbol's bars are as long as its name says, or as those of the files beside it.
  const intervalOf = (series: PriceSample[]): number | undefined => {
    if (stepsOf(series).length > 0) return stepsOf(series).reduce((a, b) => Math.min(a, b));
    const { name, step } = series[0]!;
    const named = intervalIn(name);
    if (named && (step ?? named) % named === 0) return named;
    const shared = plain.find((own) => series.every((sample) => gridOf(sample) % own === 0));
    return shared ?? (common >= MINUTE && common < DAY ? common : step);
  };
  // No path could part the days of one series, or the members of one zip.
  const series = groupBy(bars, ({ file }) => withoutDates(file)).values();
  return [...groupBy(series, intervalOf)].map(([interval, own]) => ({ samples: own.flat(), interval }));
}

/** A dataset has one calendar. Among many tickers, a few that look like another market's are chance. */
function byMarket(samples: Sample[], { calendar }: Answers): Sample[][] {
  if (calendar || !isPrices(samples[0]!) || samples.some(({ symbols = [] }) => symbols.length > 1)) return [samples];
  const markets = groupBy(samples, (sample) =>
    calendarOfSymbol(sample.symbols?.[0] ?? spreadIn(sample.name) ?? symbolsInNames([sample])[0] ?? ""),
  );
  return (markets.get(undefined)?.length ?? 0) > 0.75 * samples.length ? [samples] : [...markets.values()];
}

/** The longest step of which all that it has are multiples. */
function gridOf({ busiest: { times } }: PriceSample): number {
  return times.reduce((divisor, time) => gcd(divisor, time - times[0]!), 0);
}

/** Throws UnreadableFile for rows that are not daily or intraday bars. */
export function requireBars({ name, daily, step, busiest }: PriceSample, answers: Answers): void {
  const refuse = (message: string, remedy: string): never => {
    throw new UnreadableFile("columns", message, remedy);
  };
  if (answers.interval) return;
  if (daily && step && step >= 7 * DAY && busiest.times.length > 3) {
    refuse(`the file has a bar every ${step / DAY} days`, "barlake loads daily and intraday bars.");
  }
  if (step && step % SECOND !== 0 && !intervalIn(name)) {
    refuse("the file has times less than a second apart, so these are not bars", "If they are, give --interval.");
  }
}

export function formatInterval(interval: number): string {
  const units = Object.entries({ d: DAY, h: HOUR, m: MINUTE, s: SECOND });
  const [unit, size] = units.find(([, size]) => interval % size === 0) ?? units.at(-1)!;
  return `${interval / size}${unit}`;
}
