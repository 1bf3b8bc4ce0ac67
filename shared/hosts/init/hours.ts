/** Which hours and bars a dataset has, and which edge of a bar its time marks. */

import { MINUTE } from "../../base/day.ts";
import { count, percent } from "../../base/text.ts";
import { ALL_DAY } from "../../calendar/exchanges.ts";
import { sessionOn } from "../../calendar/grid.ts";
import type { Series } from "./digest.ts";
import { type Answers, AS_TOLD, type Draft, isAsked, setKey } from "./draft.ts";
import { ENOUGH_BARS, firstBars, fitHours, type HoursFit, instantOf, type Label, type Tally } from "./fit.ts";
import type { Fit, Times } from "./intraday.ts";

/** What most sessions show, or a tenth of many, is the vendor's habit and no defect. */
function isHabit(slices: Tally[], shows: (slice: Tally) => boolean): boolean {
  const { length } = slices.filter(shows);
  return length > slices.length / 2 || (length >= 3 && length > slices.length / 10);
}

export function inferTradeHours(draft: Draft, { busiest, interval }: Times, how: Fit): void {
  const { slices } = fitHours(firstBars(busiest, ENOUGH_BARS), interval, how);
  if (!slices.some(({ others, strays }) => others > strays)) return;
  setKey(draft, "extendedHours", "keep", 'there are trades outside regular hours; "drop" leaves them out');
}

/** A venue's own feed has rows before the open and after the close, whether or not these files reach that far. */
export function inferFeedHours(draft: Draft, { busiest, interval, samples }: Times, how: Fit): void {
  const { slices } = fitHours(firstBars(busiest, ENOUGH_BARS), interval, how);
  const isWholeFeed = samples[0]!.habits.vendor === "Databento" && !ALL_DAY.has(how.calendar.name);
  if (!isWholeFeed && !slices.some(({ others }) => others > 0)) return;
  const what = samples[0]!.kind === "book" ? "trades" : "quotes";
  setKey(
    draft,
    "extendedHours",
    "keep",
    `the feed goes on outside regular hours; "drop" leaves out the ${what} of those`,
  );
}

/** Returns the label, or the likelier one. `settled` says why `times` has one. */
export function inferBarHours(draft: Draft, times: Times, how: Fit, settled: string, answers: Answers): Label {
  const { interval } = times;
  const bars = firstBars(times.busiest, ENOUGH_BARS);
  const labels: Label[] = times.label ? [times.label] : [how.label, how.label === "start" ? "end" : "start"];
  const overruns = ({ slices }: HoursFit): number => slices.filter(({ others }) => others > 0).length;
  const [best, other] = labels
    .map((label) => ({ label, ...fitHours(bars, interval, { ...how, label }) }))
    .sort((a, b) => Math.min(1, overruns(a)) - Math.min(1, overruns(b)));
  const { label } = best!;

  const extended = isHabit(best!.slices, ({ others, strays }) => others > strays);
  if (extended) {
    const why = `${percent(best!.extended)} of sessions have bars outside regular hours; "drop" leaves them out`;
    setKey(draft, "extendedHours", "keep", why);
  }
  const typical = fitHours(firstBars(times.typical, ENOUGH_BARS), interval, { ...how, label });
  const sessions = typical.slices.filter(({ expected }) => expected > 0);
  const isThin = isHabit(withoutEdges(sessions), ({ regular, expected }) => regular < expected);
  const { vendor, omits } = times.samples[0]!.habits;
  const thin = isThin || omits;
  const few = `only ${percent(typical.complete)} of sessions have every bar`;
  if (thin) setKey(draft, "missingBars", "allow", isThin ? few : `${vendor} writes no bar where nothing traded`);

  // With long bars, the other label in a neighbouring zone gives the very same times.
  const doubtful = interval >= 30 * MINUTE && isAsked(draft, "timezone");
  const isShown = other && (other.extended > 0.5 || (overruns(best!) === 0 && overruns(other) >= 2));
  if (times.label) setKey(draft, "label", label, answers.label ? AS_TOLD : settled);
  else if (isShown && !extended && best!.extended <= 0.5 && !doubtful) {
    setKey(draft, "label", label, `read the other way, ${count(overruns(other), "session")} would overrun the hours`);
  } else {
    const rush = extended ? openingRush(bars, interval, how) : undefined;
    const suggestion = rush === undefined ? label : rush < 1 / 3 ? "end" : "start";
    draft.questions.push({
      key: "label",
      question: "Does a time mark the start of its bar, or the end?",
      evidence:
        "The calendar cannot tell: see the vendor's documentation. With start, the rush of volume at the open is " +
        "in the bar stamped with the opening time; with end, it is in the next." +
        (rush === undefined ? "" : ` Here the first has ${percent(rush)} of the volume of the two.`) +
        (extended || thin ? "" : " Unless this is set, times are read as starts."),
      suggestion,
      option: "--label",
    });
    return suggestion;
  }
  return label;
}

/** The share that bars stamped with an opening time have of their volume and the next bars'. */
function openingRush(series: Series[], interval: number, how: Fit): number | undefined {
  let [first, second] = [0, 0];
  for (const { times, volumes } of series) {
    for (const [i, written] of times.entries()) {
      const time = instantOf(how, written);
      const open = sessionOn(how.calendar, how.calendar.dayAt(time))?.open ?? Number.NaN;
      if (time === open) first += volumes[i]!;
      if (time === open + interval) second += volumes[i]!;
    }
  }
  return first > 0 && second > 0 ? first / (first + second) : undefined;
}

/** Files that are cut by the calendar begin and end within a session, which says nothing of the vendor's habits. */
function withoutEdges(slices: Tally[]): Tally[] {
  const days = slices.map(({ day }) => day).sort((a, b) => a - b);
  const inner = slices.filter(({ day }) => day !== days[0] && day !== days.at(-1));
  return inner.length > 0 ? inner : slices;
}
