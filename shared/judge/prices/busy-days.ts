/** Whether the file of a day that only a session's extended hours touch may be taken to have been empty. */

import { remember } from "../../base/collections.ts";
import type { Day } from "../../base/day.ts";
import { inSpan } from "../../base/span.ts";
import { sessionOn } from "../../calendar/grid.ts";
import type { Session } from "../../calendar/types.ts";
import { daysTouched } from "../../dataset/cut-days.ts";
import type { Neighbours } from "../../dataset/kind.ts";
import type { Part } from "../../dataset/provenance.ts";
import type { PriceDataset } from "./settings.ts";

/** With so many rows in this share of the sessions, those hours are not empty by chance. */
const BUSY = { rows: 50, bars: 8, share: 0.75, sessions: 2 };

/** That of a path, where each symbol has files of its own. */
type Owner = string | undefined;

/** Gives whether nearly all the sessions around `day` have many rows in the file that `date` is to it. */
export function busyDays(
  dataset: PriceDataset,
  { provenances, near }: Neighbours,
  filingOf: (part: Part) => [owner: Owner, dates: Day[]],
): (day: Day, date: Day, owner: Owner) => boolean {
  const { calendar, kind, partitions } = dataset;
  const fewest = kind.rowsPerSession ? BUSY.bars : BUSY.rows;

  /** For each owner: how many rows each other session has in its file of so many days after its date. */
  function rowsAround(day: Day, offset: number): Map<Owner, number[]> {
    const all = new Map<Owner, number[]>();
    const lengthOf = ({ open, close }: Session): number => close - open;
    for (const name of near(partitions.of(day))) {
      const versions = provenances.get(name)?.versions ?? [];
      const session = versions[0] && sessionOn(calendar, versions[0].session);
      if (!session || session.day === day || !inSpan(session.day + offset, daysTouched(dataset, session).all)) continue;
      // The evening of a half day ends early too.
      if (lengthOf(session) > lengthOf(calendar.session(day)!)) continue;
      const rows = new Map<Owner, number>();
      for (const version of versions) {
        const [owner, dates] = filingOf(version.part);
        const isThen = dates.length === 1 && dates[0] === session.day + offset;
        rows.set(owner, (rows.get(owner) ?? 0) + (isThen ? version.rows : 0));
      }
      for (const [owner, count] of rows) remember(all, owner, () => []).push(count);
    }
    return all;
  }

  const known = new Map<string, Map<Owner, number[]>>();
  return (day, date, owner) => {
    const counts = remember(known, `${day}/${date}`, () => rowsAround(day, date - day)).get(owner) ?? [];
    const busy = counts.filter((rows) => rows >= fewest).length;
    return busy >= BUSY.sessions && busy >= BUSY.share * counts.length;
  };
}
