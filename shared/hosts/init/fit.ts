/** How well each calendar, time zone and label explains the times in some files. */

import { groupBy, remember, sum } from "../../base/collections.ts";
import { DAY, type Day } from "../../base/day.ts";
import { zone } from "../../base/zone.ts";
import { barCount, barIndex, sessionOn, startOfBarEnding } from "../../calendar/grid.ts";
import type { Calendar } from "../../calendar/types.ts";
import type { Sample } from "./sample.ts";

/** The shortest step between bars that is not rare. Thin symbols skip bars, and a session's last may be short. */
export function intervalOf({ bars, daily }: Sample): number {
  const steps = bars.slice(1).map(({ time }, i) => time - bars[i]!.time);
  const alike = [...groupBy(steps, (step) => step)].filter(([step]) => step > 0 && (daily || step < DAY));
  const most = Math.max(...alike.map(([, { length }]) => length));
  const common = alike.filter(([, { length }]) => length >= most / 3).map(([step]) => step);
  return common.length === 0 ? DAY : Math.min(...common);
}

export interface DateFit {
  calendar: Calendar;
  /** Dates that have rows. */
  dates: number;
  /** Those on which it was closed. */
  closed: number;
  /** Its sessions, between the first date and the last, that have none. */
  missing: number;
}

export function dayIn(calendar: Calendar, { daily, zoneless }: Sample, time: number): Day {
  return daily || zoneless ? Math.floor(time / DAY) : calendar.dayAt(time);
}

export function fitDates(calendar: Calendar, samples: Sample[]): DateFit {
  const all = new Set<Day>();
  for (const sample of samples) for (const { time } of sample.bars) all.add(dayIn(calendar, sample, time));
  const days = [...all].filter((day) => day >= calendar.first && day <= calendar.last).sort((a, b) => a - b);
  const closed = days.filter((day) => !calendar.session(day)).length;
  const sessions = days.length === 0 ? 0 : calendar.sessions(days[0]!, days.at(-1)!).length;
  return { calendar, dates: days.length, closed, missing: sessions - (days.length - closed) };
}

/** One way to read intraday times. */
interface Reading {
  calendar: Calendar;
  /** Undefined where the times carry their own. */
  timezone: string | undefined;
  label: "start" | "end";
}

export interface HoursFit extends Reading {
  /** The share of the calendar's regular bars that are there. */
  coverage: number;
  /** The share of the volume, or else of the bars, that falls on them. */
  inside: number;
  /** The share of sessions that have every regular bar, and of those that have others. */
  complete: number;
  extended: number;
}

export function fitHours(samples: Sample[], interval: number, how: Reading): HoursFit {
  const { calendar, timezone, label } = how;
  const slices = samples.flatMap(({ bars }) => {
    const days = new Map<Day, { expected: number; regular: number; others: number; inside: number; all: number }>();
    for (const bar of bars) {
      const time = timezone === undefined ? bar.time : zone(timezone).instants(bar.time)[0];
      if (time === undefined) continue;
      const day = calendar.dayAt(label === "end" ? time - 1 : time);
      const session = sessionOn(calendar, day);
      const expected = session ? barCount(session, interval) : 0;
      const slice = remember(days, day, () => ({ expected, regular: 0, others: 0, inside: 0, all: 0 }));
      const start = session && label === "end" ? startOfBarEnding(session, interval, time) : time;
      const regular = session !== undefined && barIndex(session, interval, start) >= 0;
      slice[regular ? "regular" : "others"]++;
      slice.all += bar.volume || 1;
      if (regular) slice.inside += bar.volume || 1;
    }
    return [...days.values()];
  });
  const share = (part: number, whole: number): number => (whole === 0 ? 0 : Math.min(1, part / whole));
  const total = (key: keyof (typeof slices)[number]): number => sum(slices, (slice) => slice[key]);
  return {
    ...how,
    coverage: share(total("regular"), total("expected")),
    inside: share(total("inside"), total("all")),
    complete: share(slices.filter(({ regular, expected }) => regular >= expected).length, slices.length),
    extended: share(slices.filter(({ others }) => others > 0).length, slices.length),
  };
}
