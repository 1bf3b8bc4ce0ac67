/** The calendar, time zone and grid of intraday rows: set where the files show them, asked where they do not. */

import { sum } from "../../base/collections.ts";
import { DAY, type Day, HOUR, MINUTE, weekday } from "../../base/day.ts";
import { percent } from "../../base/text.ts";
import { faultOfClockGrid } from "../../calendar/clock-grid.ts";
import { ALL_DAY } from "../../calendar/exchanges.ts";
import { sessionsWithin } from "../../calendar/grid.ts";
import { OVERNIGHT } from "../../calendar/overnight.ts";
import type { Grid } from "../../calendar/views.ts";
import { calendarOf, candidates, describeChoice, POOR_FIT, setCalendar, specOf } from "./calendars.ts";
import type { Series } from "./digest.ts";
import { type Answers, AS_TOLD, type Draft, isAsked, setKey } from "./draft.ts";
import { isFeed } from "./feeds.ts";
import type { Label } from "./fit.ts";
import { type Clockwork, type DateFit, firstBars, fitDates, fitHours, type HoursFit, sessionAt } from "./fit.ts";
import type { PriceSample } from "./sample.ts";

/** The clock of most FX brokers, whose week starts on Monday at midnight. */
const BROKERS = "America/New_York+7";

/** Besides the exchange's own, the zones that vendors are known to write in. Etc/GMT+5 is New York's winter all year. */
const VENDOR_ZONES = [
  "UTC",
  "America/New_York",
  "America/Chicago",
  "Europe/London",
  "Europe/Warsaw",
  BROKERS,
  "Europe/Athens",
  "Etc/GMT+5",
];

/** Clocks that are whole hours from UTC all year. */
const FIXED_ZONES = Array.from({ length: 24 }, (_, i) => `Etc/GMT${i < 12 ? i - 12 : `+${i - 11}`}`);

/** Each reading is judged on so many bars, and on the first and last time of so many days. */
const ENOUGH = { bars: 3000, days: 400 };

/** Settles a tie between one zone's starts and the next zone's ends. */
const RARER = 1e-6;

export interface Times {
  /** The dates in the names of the files that were not read. */
  unread: Day[];
  samples: PriceSample[];
  /** The bars of each table's busiest symbol, and of its median one. */
  busiest: Series[];
  typical: Series[];
  interval: number;
  /** Where the user, the vendor's layout or the kind settles it. */
  label: Label | undefined;
  hint: string | undefined;
}

export interface Fit extends Clockwork {
  grid: Grid;
  dates: DateFit;
  hours: HoursFit;
  score: number;
}

export function inferClock(draft: Draft, times: Times, answers: Answers): Fit {
  const { samples, hint, interval } = times;
  const header = samples[0]!.columns.ts!.find((name) => /(?<![a-z])(utc|gmt)(?![a-z+-])/i.test(name));
  const told = answers.timezone ?? (header && samples[0]!.zoneless ? "UTC" : undefined);
  const asTold = readingOf(times, answers, told);
  // Whole days fit in any zone, and so may another market's hours. Either would hide that the zone is wrong.
  const isGuess = !answers.calendar && !asTold.isHinted;
  const isOffMarket = isGuess && OVERNIGHT.has(hint ?? "");
  const mayHide = isOffMarket || (isGuess && ALL_DAY.has(asTold.best.calendar.name));
  const other = mayHide && told && samples[0]!.zoneless ? inOtherZone(times, asTold.fits) : undefined;
  const { fits, best, wanted, isHinted } = other ? readingOf(times, answers, other.timezone) : asTold;
  const { calendar, dates, hours } = best;
  const close = fits.filter(({ score }) => score > best.score - Math.abs(best.score) / 10);
  const rivals = [...new Set(close.map((fit) => fit.calendar.name))].filter((name) => name !== calendar.name);
  const why = answers.calendar ? AS_TOLD : describeChoice({ name: calendar.name, dates, hours, rivals, isHinted });
  const shown = sum(times.busiest, (series) => series.times.length) * interval;
  const ask = (question: string, evidence: string): void => {
    draft.questions.push({ key: "calendar", question, evidence, suggestion: calendar.name, option: "--calendar" });
  };
  if (!answers.calendar && !isHinted && shown < 2 * HOUR) {
    ask(
      "The rows are too few to show a market's hours. Which calendar do they keep?",
      "24/7 takes rows of any time. For an exchange, give its name, such as XNYS or CME_EQUITY.",
    );
  } else if (isOffMarket && !isHinted && ALL_DAY.has(calendar.name) && (told || !samples[0]!.zoneless)) {
    ask(
      `The symbols point to ${hint}, but some rows lie outside its hours. Which calendar do they keep?`,
      `${hint} refuses those rows. ${calendar.name} takes them, even if their times are hours off.`,
    );
  }
  setCalendar(draft, calendar, isAsked(draft, "calendar") ? undefined : why);
  if (best.grid === "clock") setKey(draft, "grid", "clock", "the bars start by the clock, and not at the open");

  if (other) {
    const { name } = other.calendar;
    draft.questions.push({
      key: "timezone",
      question: `Read as ${told}, the rows do not keep the hours of ${name}. Which zone does the vendor write them in?`,
      evidence: `Read as ${other.timezone}, ${effect(other)}. If ${told} is right, give --calendar ${asTold.best.calendar.name} with it.`,
      suggestion: other.timezone,
      option: "--timezone",
    });
  } else if (told) {
    const said = answers.timezone ? AS_TOLD : `the header ${header} says so`;
    setKey(draft, "timezone", told, samples[0]!.zoneless ? `${said}; ${effect(best)}` : said);
  } else if (samples[0]!.zoneless) askZone(draft, isHinted ? best : (wanted ?? best), fits);
  return best;
}

interface Reading {
  fits: Fit[];
  best: Fit;
  /** `best` is of the calendar that the symbols point to. */
  isHinted: boolean;
  /** The best of that calendar, if it is not a poor one. */
  wanted: Fit | undefined;
}

function readingOf(times: Times, answers: Answers, timezone: string | undefined): Reading {
  const { hint, samples } = times;
  const isKnown = timezone !== undefined || !samples[0]!.zoneless;
  const fits = rank(times, candidates(answers), (own) => (isKnown ? [timezone] : [own, ...VENDOR_ZONES]));
  // Quotes and orders go on in a market's pauses, so rows there say nothing against it once their zone is known.
  const isTrusted = isFeed(samples[0]!.kind) && isKnown;
  const hinted = fits.find(
    (fit) => fit.calendar.name === hint && (isTrusted ? fit.dates.uncovered === 0 : isFair(fit)),
  );
  // Days of the vendor's own clock fit in any zone, so the market's hours are the better witness to that.
  const wanted = fits.find((fit) => fit.calendar.name === hint && fit.hours.strays < POOR_FIT);
  const best = hinted ?? fits.find((fit) => fit.timezone === (wanted ?? fit).timezone)!;
  return { fits, best, isHinted: hinted !== undefined, wanted };
}

/** A market whose hours the rows miss in the zone that was given, and keep in another. */
function inOtherZone(times: Times, asTold: Fit[]): Fit | undefined {
  const hint = times.hint && !ALL_DAY.has(times.hint) ? times.hint : undefined;
  const markets = hint ? [hint] : candidates({}).filter((name) => !ALL_DAY.has(name));
  const zonesOf = (own: string, name: string): string[] => [
    own,
    ...VENDOR_ZONES,
    ...(name === (hint ?? "FX") ? FIXED_ZONES : []),
  ];
  return rank(times, markets, zonesOf).find((fit) => {
    const told = asTold.find(({ calendar }) => calendar.name === fit.calendar.name)!;
    if (fit.score <= told.score || fit.dates.uncovered > 0) return false;
    if (!hint) return isFair(fit) && isFilled(fit) && !(isFair(told) && isFilled(told));
    // Rows of a holiday are strays in every zone.
    return 2 * fit.dates.closed <= told.dates.closed && 2 * fit.hours.strays <= told.hours.strays;
  });
}

/** Every way to read the times, the best first. `zonesOf` is given a calendar's own zone and its name. */
function rank(
  { samples, busiest, interval, label, unread }: Times,
  names: string[],
  zonesOf: (own: string, name: string) => (string | undefined)[],
): Fit[] {
  const edges = [...new Set(samples.flatMap((sample) => sample.edges))].sort((a, b) => a - b);
  const recent = edges.filter((time) => time > edges.at(-1)! - ENOUGH.days * DAY);
  const span = { from: Math.floor(edges[0]! / DAY) - 1, to: Math.floor(edges.at(-1)! / DAY) + 1 };
  const bars = firstBars(busiest, ENOUGH.bars);
  const { zoneless, kind } = samples[0]!;
  const fits: Fit[] = [];
  for (const name of names) {
    const own = calendarOf(name, undefined, interval);
    // Years that the calendar lacks could not be loaded.
    const uncovered = edges.filter((time) => time < own.first * DAY).length / edges.length;
    // A Sunday's file of futures holds the start of Monday's session.
    const named = unread.filter((day) => !OVERNIGHT.has(name) || weekday(day) !== 0);
    const isAligned = sessionsWithin(own, { from: span.from, to: span.from + 7 }).every(
      ({ open }) => open % interval === 0 && HOUR % interval === 0,
    );
    for (const zone of new Set(zonesOf(own.timezone, name))) {
      const hasClock = kind === "bars" && !isAligned && interval > MINUTE;
      const canClock = hasClock && !faultOfClockGrid(specOf(name, zone, interval, "clock"), span);
      for (const grid of canClock ? (["open", "clock"] as const) : (["open"] as const)) {
        const calendar = calendarOf(name, zone, interval, grid);
        for (const edge of label ? [label] : (["start", "end"] as const)) {
          const how = { calendar, timezone: zoneless ? zone : undefined, label: edge };
          const dates = fitDates(calendar, [...recent.map((time) => sessionAt(how, time)), ...named]);
          const hours = fitHours(bars, interval, how);
          fits.push({
            ...how,
            grid,
            dates: { ...dates, uncovered },
            hours,
            score: scoreOf(dates, hours) - uncovered - (edge === "end" ? RARER : 0),
          });
        }
      }
    }
  }
  return fits.sort((a, b) => b.score - a.score);
}

/** Complete sessions earn a bonus. Without it, extended hours would pass for the longer day of another exchange. */
function scoreOf({ dates, closed, missing }: DateFit, hours: HoursFit): number {
  const { coverage, inside, complete, strays, unknown } = hours;
  return coverage * inside + complete / 4 - 5 * strays - unknown / 2 - (5 * closed + missing) / Math.max(1, dates);
}

function isFair({ dates, hours }: Fit): boolean {
  return dates.uncovered === 0 && dates.closed === 0 && hours.strays < POOR_FIT / 4 && !hasStrayWeeks(hours);
}

/** Such rows show a market, whatever their symbol. A file's first and last session may be cut. */
function isFilled({ hours: { slices, inside } }: Fit): boolean {
  const full = slices.filter(({ regular, expected }) => regular >= 0.95 * expected);
  return 2 * full.length >= slices.length && inside >= 0.9;
}

/** Long bars that are outside the hours at all are not a few late trades. */
function hasStrayWeeks({ slices }: HoursFit): boolean {
  return slices.some(({ strays, expected }) => strays > 0 && expected <= 100);
}

function effect({ calendar, hours }: Fit): string {
  return `${percent(hours.coverage)} of ${calendar.name}'s regular bars are there, with ${percent(hours.inside)} of the volume`;
}

function askZone(draft: Draft, best: Fit, fits: Fit[]): void {
  const next = fits.find((fit) => fit.calendar.name === best.calendar.name && fit.timezone !== best.timezone)!;
  draft.questions.push({
    key: "timezone",
    question: "The times carry no zone. Which does the vendor write them in?",
    evidence: `Read as ${best.timezone}, ${effect(best)}. Read as ${next.timezone}, ${effect(next)}.`,
    suggestion: best.timezone,
    option: "--timezone",
  });
}
