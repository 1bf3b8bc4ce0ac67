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
import { type Answers, AS_TOLD, type Draft, setKey } from "./draft.ts";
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
  const timezone = answers.timezone ?? (header && samples[0]!.zoneless ? "UTC" : undefined);
  const fits = rank(times, candidates(answers), timezone);
  // Quotes and orders go on in a market's pauses, so rows there say nothing against it once their zone is known.
  const isTrusted = isFeed(samples[0]!.kind) && (timezone !== undefined || !samples[0]!.zoneless);
  const hinted = fits.find(
    (fit) => fit.calendar.name === hint && (isTrusted ? fit.dates.uncovered === 0 : isFair(fit)),
  );
  // Days of the vendor's own clock fit in any zone, so the market's hours are the better witness to that.
  const wanted = fits.find((fit) => fit.calendar.name === hint && fit.hours.strays < POOR_FIT);
  const best = hinted ?? fits.find((fit) => fit.timezone === (wanted ?? fit).timezone)!;
  const { calendar, dates, hours } = best;
  const close = fits.filter(({ score }) => score > best.score - Math.abs(best.score) / 10);
  const rivals = [...new Set(close.map((fit) => fit.calendar.name))].filter((name) => name !== calendar.name);
  const isHinted = hinted !== undefined;
  const why = answers.calendar ? AS_TOLD : describeChoice({ name: calendar.name, dates, hours, rivals, isHinted });
  const shown = sum(times.busiest, (series) => series.times.length) * interval;
  const isTooShort = !answers.calendar && !isHinted && shown < 2 * HOUR;
  setCalendar(draft, calendar, isTooShort ? undefined : why);
  if (isTooShort) {
    const question = "The rows are too few to show a market's hours. Which calendar do they keep?";
    const evidence = "24/7 takes rows of any time. For an exchange, give its name, such as XNYS or CME_EQUITY.";
    draft.questions.push({ key: "calendar", question, evidence, suggestion: calendar.name, option: "--calendar" });
  }
  if (best.grid === "clock") setKey(draft, "grid", "clock", "the bars start by the clock, and not at the open");

  if (timezone) {
    const said = answers.timezone ? AS_TOLD : `the header ${header} says so`;
    setKey(draft, "timezone", timezone, samples[0]!.zoneless ? `${said}; ${effect(best)}` : said);
  } else if (samples[0]!.zoneless) askZone(draft, hinted ?? wanted ?? best, fits);
  if (hint === "FX" && timezone && wanted && ALL_DAY.has(calendar.name)) {
    draft.notes.push(
      `Read as ${timezone}, some bars lie outside the week of FX. If the broker's clock changes on New York's dates, ` +
        `its times are an hour off for some weeks a year: give --timezone ${BROKERS} then.`,
    );
  }
  return best;
}

/** Every way to read the times, the best first. */
function rank({ samples, busiest, interval, label, unread }: Times, names: string[], told: string | undefined): Fit[] {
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
    for (const zone of told || !zoneless ? [told] : new Set([own.timezone, ...VENDOR_ZONES])) {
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
