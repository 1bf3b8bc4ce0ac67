/** The rule `shifted-session` across files. With no daily pause, only the files at a week's ends show a wrong zone. */

import { groupBy, remember } from "../../base/collections.ts";
import { DAY, type Day, formatDay, HOUR, MINUTE } from "../../base/day.ts";
import { parseInterval } from "../../base/interval.ts";
import type { Span } from "../../base/span.ts";
import { count } from "../../base/text.ts";
import { sessionOn } from "../../calendar/grid.ts";
import { withoutDate } from "../../dataset/part-names.ts";
import { currentParts, newestParts, type Provenance, type SliceVersion } from "../../dataset/provenance.ts";
import { type Verdict, verdict } from "../../dataset/rules.ts";
import { hasNoPause } from "./overnight.ts";
import { mondayOf } from "./pauses.ts";
import type { PriceDataset } from "./settings.ts";

/** Rows that reach this near to an end of the week are on time. */
const NEAR = 30 * MINUTE;

export function shiftedWeeks(dataset: PriceDataset, provenances: Provenance[]): (version: SliceVersion) => Verdict[] {
  const { calendar, rules, settings } = dataset;
  const barLength = settings.interval ? parseInterval(settings.interval)! : 0;
  const shifted = provenances
    .filter(({ parts }) => parts.some(({ findings }) => findings.length > 0))
    .flatMap(({ parts }) => [...newestParts(parts).values()].flatMap(({ findings }) => findings))
    .filter(({ rule }) => rule === "shifted-session");

  let bySession: Map<Day, SliceVersion[]> | undefined;
  /** When files of this name have their first and last row of some days. */
  function timesOn(label: string, days: Day[]): Span {
    bySession ??= groupBy(
      provenances.flatMap(({ parts, versions }) => {
        const current = currentParts(parts);
        return versions.filter(({ part, times }) => times && current.has(part));
      }),
      ({ session }) => session,
    );
    const own = days.flatMap((day) => bySession!.get(day) ?? []).filter(({ part }) => withoutDate(part.name) === label);
    return own.reduce(
      ({ from, to }, { session, times }) => ({
        from: Math.min(from, session * DAY + times!.first),
        to: Math.max(to, session * DAY + times!.last),
      }),
      { from: Infinity, to: -Infinity },
    );
  }

  /** How long before its open a week's rows start. */
  const startsEarly = (label: string, monday: Day): number =>
    (sessionOn(calendar, monday)?.open ?? Number.NaN) - timesOn(label, [monday - 1, monday]).from;
  const endsEarly = (label: string, friday: Day): number =>
    (sessionOn(calendar, friday)?.close ?? Number.NaN) - timesOn(label, [friday]).to - barLength;

  /** Whether files of this name start or end the week on time, so that the shifted one is alone in that. */
  function isOnTime(label: string, monday: Day): boolean {
    const isNear = (early: number, day: Day): boolean =>
      Math.abs(early) < NEAR && !shifted.some((own) => own.session === day);
    return isNear(startsEarly(label, monday), monday) || isNear(endsEarly(label, monday + 4), monday + 4);
  }

  /** Brokers may open early or close early, but not both by the same whole hours. No one file need show both. */
  function ofWeekend(label: string, monday: Day): string | undefined {
    const early = startsEarly(label, monday);
    const hours = Math.round(early / HOUR);
    const isAlike = (own: number): boolean => Math.abs(own - hours * HOUR) < NEAR;
    if (!(hours > 0 && isAlike(early) && isAlike(endsEarly(label, monday - 3)))) return undefined;
    return `the weekend before ${formatDay(monday)} starts and ends ${count(hours, "hour")} early`;
  }

  function ofWitness(label: string, monday: Day, name: string): string | undefined {
    const witness = shifted.find(
      (own) => own.session! >= monday - 3 && own.session! <= monday + 7 && withoutDate(own.file!) === label,
    );
    return witness && witness.file !== name
      ? `${witness.file} is hours off on ${formatDay(witness.session!)}`
      : undefined;
  }

  const known = new Map<string, Verdict[]>();
  return ({ part, session, times }) => {
    if (!times || !hasNoPause(calendar, session)) return [];
    if (part.findings.some(({ rule }) => rule === "shifted-session")) return [];
    const [label, monday] = [withoutDate(part.name), mondayOf(session)];
    return remember(known, `${monday}/${label}`, () => {
      const sign = ofWitness(label, monday, part.name) ?? ofWeekend(label, monday) ?? ofWeekend(label, monday + 7);
      if (!sign || isOnTime(label, monday)) return [];
      return verdict(rules, "shifted-session", `${sign}, and nothing shows that this week's times are right`);
    });
  };
}
