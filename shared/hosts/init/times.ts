/** The calendar, time zone, label and hours of a dataset: set where the files show them, asked where they do not. */

import { DAY, MINUTE } from "../../base/day.ts";
import { count, percent } from "../../base/text.ts";
import { buildCalendar } from "../../calendar/calendar.ts";
import { BUILT_IN, resolveCalendar } from "../../calendar/resolve.ts";
import type { Calendar } from "../../calendar/types.ts";
import { type Answers, AS_TOLD, type Draft, setKey } from "./draft.ts";
import { type DateFit, fitDates, fitHours, type HoursFit } from "./fit.ts";
import type { Sample } from "./sample.ts";

/** Besides the exchange's own, the zones that vendors are known to write in. */
const VENDOR_ZONES = ["UTC", "America/New_York", "America/Chicago", "Europe/London", "Europe/Warsaw", "Europe/Athens"];

/** Hours are judged on this many bars, or a file's worth more. */
const ENOUGH_BARS = 10_000;

/** If more than this share of dates does not fit, another exchange's holidays are likelier than a vendor's slips. */
const POOR_FIT = 0.02;

export function inferTimes(draft: Draft, samples: Sample[], interval: number, answers: Answers): Calendar {
  const names = answers.calendar ? [answers.calendar] : BUILT_IN.filter((name) => name !== "XNAS");
  const byDates = bestDates(names.map((name) => fitDates(buildCalendar(resolveCalendar(name)), samples)));
  const byHours = interval === DAY ? [] : rankHours(byDates, samples, interval, answers);
  const [hours] = byHours;
  const dates = byDates.find(({ calendar }) => !hours || calendar === hours.calendar)!;
  const close = hours ? byHours.filter((fit) => score(fit) > 0.9 * score(hours)) : byDates;
  const rivals = [...new Set(close.map(({ calendar }) => calendar.name))].slice(1);
  setKey(draft, "calendar", dates.calendar.name, answers.calendar ? AS_TOLD : describeFit(dates, hours, rivals));
  if (hours) {
    const sameCalendar = byHours.filter(({ calendar }) => calendar === hours.calendar);
    inferZone(draft, samples, sameCalendar, answers);
    inferHours(draft, samples, interval, sameCalendar, answers);
  }
  return dates.calendar;
}

/** A row on a closed day weighs more against a calendar than a session without one. Ties keep their order. */
function bestDates(fits: DateFit[]): DateFit[] {
  const covered = Math.max(...fits.map(({ dates }) => dates));
  const cost = ({ dates, closed, missing }: DateFit): number =>
    dates === 0 && covered > 0 ? Infinity : (20 * closed + missing) / Math.max(1, dates);
  const least = Math.min(...fits.map(cost));
  return fits.filter((fit) => cost(fit) === least);
}

function describeFit(dateFit: DateFit, hours: HoursFit | undefined, rivals: string[]): string {
  const { calendar, dates, closed, missing } = dateFit;
  const misfits = [
    closed > 0 && `${count(closed, "date")} on which it was closed`,
    missing > 0 && `${count(missing, "session")} without rows`,
  ].filter(Boolean);
  const fit = `it fits the ${count(dates, "date")} ${misfits.length > 0 ? `best, with ${misfits.join(" and ")}` : "exactly"}`;
  // Bars that are missing inside the hours, while trading goes on outside them, point to another exchange.
  const fewBars = hours !== undefined && hours.coverage < (hours.inside < 0.75 ? 0.75 : 0.5);
  if (fewBars || closed + missing > Math.max(1, POOR_FIT * dates)) {
    const bars = fewBars ? `, and only ${percent(hours.coverage)} of its bars are there` : "";
    return `ASSUMED, and a poor fit: ${fit}${bars}. For another exchange, give its file under calendars`;
  }
  if (rivals.length > 0)
    return `ASSUMED: ${fit}, but so ${rivals.length > 1 ? "do" : "does"} ${rivals.join(", ")} (--calendar)`;
  const ownFile = calendar.name === "weekdays" && missing > 0;
  return ownFile ? `${fit}; for another exchange, give its file under calendars` : fit;
}

function enough(samples: Sample[]): Sample[] {
  let bars = 0;
  return samples.filter((sample) => {
    bars += sample.bars.length;
    return bars - sample.bars.length < ENOUGH_BARS;
  });
}

function rankHours(dates: DateFit[], samples: Sample[], interval: number, answers: Answers): HoursFit[] {
  const few = enough(samples);
  const labels = answers.label ? [answers.label] : (["start", "end"] as const);
  const fits = dates.flatMap(({ calendar }) => {
    const possible = answers.timezone ? [answers.timezone] : [...new Set([calendar.timezone, ...VENDOR_ZONES])];
    return (samples[0]!.zoneless ? possible : [undefined]).flatMap((timezone) =>
      labels.map((label) => fitHours(few, interval, { calendar, timezone, label })),
    );
  });
  return fits.sort((a, b) => score(b) - score(a));
}

/** Complete sessions earn a bonus. Without it, extended hours would pass for the longer day of another exchange. */
function score({ coverage, inside, complete }: HoursFit): number {
  return coverage * inside + complete / 4;
}

function inferZone(draft: Draft, samples: Sample[], fits: HoursFit[], { timezone }: Answers): void {
  if (!samples[0]!.zoneless) return;
  const best = fits[0]!;
  const effect = ({ calendar, coverage, inside }: HoursFit): string =>
    `${percent(coverage)} of ${calendar.name}'s regular bars are there, with ${percent(inside)} of the volume`;
  if (timezone) {
    setKey(draft, "timezone", timezone, `${AS_TOLD}; ${effect(best)}`);
    return;
  }
  const next = fits.find((fit) => fit.timezone !== best.timezone)!;
  draft.questions.push({
    key: "timezone",
    question: "The times carry no zone. Which does the vendor write them in?",
    evidence: `Read as ${best.timezone}, ${effect(best)}. Read as ${next.timezone}, ${effect(next)}.`,
    suggestion: best.timezone,
    option: "--timezone",
  });
}

function inferHours(draft: Draft, samples: Sample[], interval: number, fits: HoursFit[], answers: Answers): void {
  const best = fits[0]!;
  const other = fits.find(({ timezone, label }) => timezone === best.timezone && label !== best.label);
  const typical = enough(samples).map((sample) => ({ ...sample, bars: sample.typicalBars }));
  const { complete } = fitHours(typical, interval, best);
  const relaxed = { extended: best.extended > 0.5, thin: complete < 0.5 };
  if (relaxed.extended) {
    const why = `${percent(best.extended)} of sessions have bars outside regular hours; "drop" leaves them out`;
    setKey(draft, "extendedHours", "keep", why);
  }
  if (relaxed.thin) setKey(draft, "missingBars", "allow", `only ${percent(complete)} of sessions have every bar`);

  // With long bars, the other label in a neighbouring zone gives the very same times.
  const doubtful = interval >= 30 * MINUTE && draft.questions.some(({ key }) => key === "timezone");
  if (answers.label) setKey(draft, "label", answers.label, AS_TOLD);
  else if (other && other.extended > 0.5 && !relaxed.extended && !doubtful) {
    const why = `read the other way, ${percent(other.extended)} of sessions overrun their hours`;
    setKey(draft, "label", best.label, why);
  } else {
    draft.questions.push({
      key: "label",
      question: "Does a time mark the start of its bar, or the end?",
      evidence:
        "The calendar cannot tell: see the vendor's documentation. With start, the rush of volume at the open is " +
        "in the bar stamped with the opening time; with end, it is in the next." +
        (relaxed.extended || relaxed.thin ? "" : " Unless this is set, times are read as starts."),
      suggestion: "start",
      option: "--label",
    });
  }
}
