/** The rule `shifted-session` across files. With no daily pause, only the files at a week's ends show a wrong zone. */

import { remember } from "../../base/collections.ts";
import { DAY, type Day, formatDay, MINUTE } from "../../base/day.ts";
import { sessionOn } from "../../calendar/grid.ts";
import { withoutDate } from "../../dataset/part-names.ts";
import { newestParts, type Provenance, type SliceVersion } from "../../dataset/provenance.ts";
import { type Verdict, verdict } from "../../dataset/rules.ts";
import { hasNoPause } from "./overnight.ts";
import { mondayOf } from "./pauses.ts";
import type { PriceDataset } from "./settings.ts";

/** Rows that reach this near to an end of the week are on time. */
const NEAR = 30 * MINUTE;

export function shiftedWeeks(dataset: PriceDataset, provenances: Provenance[]): (version: SliceVersion) => Verdict[] {
  const { calendar, rules } = dataset;
  const shifted = provenances
    .filter(({ parts }) => parts.some(({ findings }) => findings.length > 0))
    .flatMap(({ parts }) => [...newestParts(parts).values()].flatMap(({ findings }) => findings))
    .filter(({ rule }) => rule === "shifted-session");

  /** Whether files of this name start or end the week on time, so that the shifted one is alone in that. */
  function isOnTime(label: string, monday: Day): boolean {
    const isNear = ({ part, session: day, times }: SliceVersion): boolean => {
      const session = (day === monday || day === monday + 4) && sessionOn(calendar, day);
      if (!session || !times || withoutDate(part.name) !== label) return false;
      const off = day === monday ? times.first - session.open : times.last - session.close;
      return Math.abs(day * DAY + off) < NEAR && !shifted.some((own) => own.session === day);
    };
    return provenances.some(({ versions }) => versions.some(isNear));
  }

  const known = new Map<string, Verdict[]>();
  return ({ part, session }) => {
    if (shifted.length === 0 || !hasNoPause(calendar, session)) return [];
    if (part.findings.some(({ rule }) => rule === "shifted-session")) return [];
    const [label, monday] = [withoutDate(part.name), mondayOf(session)];
    return remember(known, `${monday}/${label}`, () => {
      const witness = shifted.find(
        (own) => own.session! >= monday - 3 && own.session! <= monday + 7 && withoutDate(own.file!) === label,
      );
      if (!witness || witness.file === part.name || isOnTime(label, monday)) return [];
      const message = `${witness.file} is hours off on ${formatDay(witness.session!)}, and nothing shows that this week's other files are not`;
      return verdict(rules, "shifted-session", message);
    });
  };
}
