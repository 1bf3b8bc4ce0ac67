/** The calendar of daily bars, and the session that each stamp means. */

import { DAY, type Day, weekday } from "../../base/day.ts";
import { zone } from "../../base/zone.ts";
import { ALL_DAY } from "../../calendar/exchanges.ts";
import { OVERNIGHT } from "../../calendar/overnight.ts";
import type { Calendar } from "../../calendar/types.ts";
import { type Block, UnreadableFile } from "../../decode/types.ts";
import { unpackClock } from "../../decode/values/clock.ts";
import { placeDates } from "../../judge/prices/daily.ts";
import type { PriceDataset } from "../../judge/prices/settings.ts";
import { calendarOf, candidates, describeChoice, POOR_FIT, setCalendar } from "./calendars.ts";
import type { Digest } from "./digest.ts";
import { type Answers, AS_TOLD, type Draft, setKey } from "./draft.ts";
import { type DateFit, fitDates, type Label } from "./fit.ts";
import type { PriceSample } from "./sample.ts";
import type { Placement } from "./span.ts";

type Stamps = Digest["stamps"];

interface Fit {
  calendar: Calendar;
  dates: DateFit;
  /** Set where the stamps could be opens or closes, and the file does not show which. */
  doubt?: string;
  label: Label | undefined;
  cost: number;
}

/** `unread` are the dates in the names of the files that were not read. */
export function inferDaily(
  draft: Draft,
  samples: PriceSample[],
  { hint, unread }: { hint: string | undefined; unread: Day[] },
  answers: Answers,
): Placement {
  const known = samples.flatMap((sample) => sample.stamps);
  const named: Stamps = known.every(([, clock]) => clock === 0 || unpackClock(clock).time < DAY / 2)
    ? unread.map((day) => [day, 0])
    : [];
  const stamps = [...new Map([...named, ...known])].sort(([a], [b]) => a - b);
  const { timezone } = answers;
  const fits = candidates(answers).flatMap((name) => {
    const calendar = calendarOf(name, timezone, DAY);
    const fitWith = (label: Label | undefined): Fit => {
      const dates = fitDates(calendar, sessionsOf(stamps, calendar, timezone, label));
      return { calendar, dates, label, cost: costOf(dates) + (name === hint ? 0 : prejudice(calendar, stamps)) };
    };
    try {
      return [fitWith(answers.label)];
    } catch (error) {
      if (!(error instanceof UnreadableFile)) throw error;
      const doubt = error.message.replace(/ on line \d+ is/, "");
      return (["start", "end"] as const).map((label) => ({ ...fitWith(label), doubt }));
    }
  });
  fits.sort((a, b) => a.cost - b.cost);
  const fair = fits.find(({ calendar: { name }, dates }) => name === hint && isFair(dates));
  // A suffix of an exchange that is not built in gives way to holidays that fit one exactly.
  const isOutdone = hint === "weekdays" && fits[0]!.cost === 0 && (fair?.dates.missing ?? 0) > 1;
  const hinted = isOutdone ? undefined : fair;
  const best = hinted ?? fits[0]!;
  const { calendar, dates, label, doubt } = best;
  const alike = fits.filter(({ cost }) => cost === best.cost).map((fit) => fit.calendar.name);
  const rivals = [...new Set(alike)].filter((name) => name !== calendar.name);
  const why = describeChoice({ name: calendar.name, dates, rivals, isHinted: hinted !== undefined });
  setCalendar(draft, calendar, answers.calendar ? AS_TOLD : why);
  if (calendar.name === "24/7" && hasSundaysAlone(stamps)) allowSundays(draft);
  if (timezone) setKey(draft, "timezone", timezone, AS_TOLD);
  if (answers.label) setKey(draft, "label", answers.label, AS_TOLD);
  if (doubt) {
    const question = "Does a daily bar's time mark the start of its session, or the end?";
    const evidence = `${doubt[0]!.toUpperCase()}${doubt.slice(1).replace(" stamped", " is stamped")}.`;
    draft.questions.push({ key: "label", question, evidence, suggestion: label, option: "--label" });
  }
  // While the label is open, the span must hold the rows under either answer.
  const labels = doubt ? (["start", "end"] as const) : [label];
  const days = new Map(labels.map((own) => [own, sessionsOf(stamps, calendar, timezone, own)]));
  const position = new Map(stamps.map(([day], i) => [day, i]));
  const sessions = ({ first, last }: PriceSample): Day[] =>
    [...days.values()].flatMap((placed) => [first, last].map((time) => placed[position.get(time / DAY)!]!));
  return { calendar, sessions };
}

/** The calendar days of a market that opens on Sunday evening. */
function hasSundaysAlone(stamps: Stamps): boolean {
  const on = (day: number): number => stamps.filter(([own]) => weekday(own) === day).length;
  return on(0) > 0 && on(6) === 0;
}

function allowSundays(draft: Draft): void {
  const why = "a Sunday's hour or two would look like a broken day";
  setKey(draft, "rules", { "thin-session": { ratio: 0.25 }, "low-volume": "off" }, why);
  draft.skipsSaturdays = true;
  draft.notes.push("These are bars of calendar days, and not of sessions. A holiday with none is reported as a gap.");
}

/** As a run would place them. Throws UnreadableFile where it would ask. */
function sessionsOf(stamps: Stamps, calendar: Calendar, timezone: string | undefined, label: Label | undefined): Day[] {
  const sessions = new Int32Array(stamps.length);
  const block = {
    lines: new Uint32Array(stamps.length),
    numbers: { ts: Float64Array.from(stamps, ([day]) => day) },
    clocks: { ts: Int32Array.from(stamps, ([, clock]) => clock) },
  };
  const dataset = { calendar, settings: { timezone, label } };
  placeDates(dataset as unknown as PriceDataset, block as unknown as Block, sessions);
  return [...sessions];
}

/** A row on a closed day weighs more against a calendar than a session without one, or a year that it lacks. */
function costOf({ dates, uncovered, closed, missing }: DateFit): number {
  return dates === 0 ? 1e6 : (10 * closed + missing) / dates + (POOR_FIT * uncovered) / (dates + uncovered);
}

function isFair({ dates, uncovered, closed }: DateFit): boolean {
  return uncovered === 0 && closed <= (POOR_FIT / 2) * dates;
}

/** What speaks against a calendar, apart from its dates. */
function prejudice({ name, timezone }: Calendar, stamps: Stamps): number {
  const [day, clock] = stamps.at(-1)!;
  const { time, offset } = clock === 0 ? { time: 0, offset: 0 } : unpackClock(clock);
  // Midnight with an offset is the exchange's own.
  const isElsewhere = time === 0 && offset && zone(timezone).toWall(day * DAY - offset) !== day * DAY;
  if (isElsewhere && !ALL_DAY.has(name)) return 1;
  // Futures keep nearly the holidays of New York's stocks, whose files are far commoner.
  return OVERNIGHT.has(name) && time === 0 ? 1.25 * POOR_FIT : 0;
}
