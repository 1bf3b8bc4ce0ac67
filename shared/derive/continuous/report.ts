/** The rolls of a continuous series, for the report and for `explain`. Each partition notes its own. */

import { groupBy } from "../../base/collections.ts";
import { type Day, formatDay } from "../../base/day.ts";
import { count } from "../../base/text.ts";
import { dayNumber } from "../../table/duckdb.ts";
import { partitioning } from "../../table/partitioning.ts";
import type { Computation, ReportTable, Start } from "../kind.ts";
import type { ContinuousSettings } from "./settings.ts";

export async function readStarts({
  settings,
  connection,
  view,
}: Computation<ContinuousSettings>): Promise<Record<string, Start[]>> {
  const read = await connection.runAndReadAll(
    `select root, ${dayNumber("first")}, contract, new_close - old_close, ${dayNumber("eve")}
     from ${view(settings.rolls)} order by all`,
  );
  const { of } = partitioning(settings.shape.table.unit);
  return Object.fromEntries(groupBy(read.getRowsJS() as Start[], ([, day]) => of(day)));
}

/** For each root, the start of the contract that it holds on `day`, and the later ones, which adjust that day's prices. */
export function startsBearingOn({ adjust }: ContinuousSettings, notes: Start[][], day: Day): Start[] {
  return [...groupBy(notes.flat(), ([root]) => root).values()].flatMap((starts) => {
    const held = starts.findLastIndex(([, first]) => first <= day);
    return held < 0 ? [] : starts.slice(held, adjust === "none" ? held + 1 : undefined);
  });
}

export function rollTable(notes: Start[][]): ReportTable | undefined {
  const rows = [...groupBy(notes.flat(), ([root]) => root)].map(([name, starts]) => {
    const [, day, contract, gap] = starts.at(-1)!;
    const cells = [
      { text: contract, note: `since ${formatDay(day)}` },
      { text: count(starts.length - 1, "roll"), note: `since ${formatDay(starts[0]![1])}` },
      gap === null ? { note: "no roll yet" } : { text: String(Number(gap.toPrecision(8))), note: "" },
    ];
    return { name, cells };
  });
  const note = "A gap is the new contract's price less the old one's, in the session before the roll.";
  return rows.length > 0 ? { title: "Rolls", header: ["Root", "Held", "Rolls", "Last gap"], rows, note } : undefined;
}
