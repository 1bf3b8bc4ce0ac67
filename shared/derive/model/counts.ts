/** A helper that sums up what each session has to train on, so that fits are planned from the manifest alone. */

import { groupBy } from "../../base/collections.ts";
import type { Day } from "../../base/day.ts";
import type { Ports } from "../../dataset/ports.ts";
import { listBodies } from "../../store/commit.ts";
import { readDocs } from "../../store/doc.ts";
import { dayNumber } from "../../table/duckdb.ts";
import { partitioning } from "../../table/partitioning.ts";
import { columnsOf } from "../../table/table.ts";
import { type Builder, type DerivedSettings, type Input, type Resolver, tablesByName } from "../kind.ts";
import { derivedLog } from "../logs.ts";
import { finite, hasAny } from "./values.ts";

/** Of the members that have some feature: how many have a label, their features' values, and the sum of the labels' sizes. Then the size of each `sized` feature. */
export type Count = [day: Day, labelled: number, values: number, moves: number, ...sizes: number[]];

interface CountsSettings extends DerivedSettings {
  kind: "model-counts";
  panel: string;
  features: string[];
  label: string;
  /** The features whose unit a fit depends on. */
  sized: string[];
}

const COLUMNS = columnsOf({ session: "date", labelled: "double", filled: "double", moves: "double" });

export function countsHelper(
  { helper }: Resolver,
  panel: Input,
  features: string[],
  label: string,
  sized: string[],
): Input {
  return helper<CountsSettings>("counts", {
    kind: "model-counts",
    shape: { rows: "model-counts", table: { columns: COLUMNS, unit: panel.table.unit } },
    order: ["session"],
    inputs: tablesByName([panel]),
    panel: panel.name,
    features,
    label,
    sized,
  });
}

export const counts: Builder<CountsSettings> = {
  reads: ({ panel }, span) => [{ dataset: panel, span }],

  async compute({ settings: { panel, features, label, sized, shape }, connection, view }) {
    const filled = features.map((name) => `count(${finite(name)}) filter (in_universe)`).join(" + ");
    // A high quantile is moved by a new unit for some members, and not by one corrected value.
    const sizes = sized.map(
      (name, i) => `, coalesce(quantile_disc(abs(${finite(name)}), 0.9) filter (in_universe), 0) as size_${i}`,
    );
    await connection.run(`
      create temp table _counts as
      select session, count(_label)::double as labelled, (${filled})::double as filled,
        coalesce(list_sum(list_sort(list(abs(_label)))), 0) as moves ${sizes.join("")}
      from (select *, if(in_universe and ${hasAny(features)}, ${finite(label)}, null) as _label from ${view(panel)})
      group by session`);
    const read = await connection.runAndReadAll(
      `select ${dayNumber("session")}, * exclude (session) from _counts order by session`,
    );
    const { of } = partitioning(shape.table.unit);
    const notes = Object.fromEntries(groupBy(read.getRowsJS() as Count[], ([day]) => of(day)));
    return { query: "select session, labelled, filled, moves from _counts", isMade: true, notes };
  },
};

/** Every session of the panel, in order. */
export async function readCounts(ports: Ports, helper: string): Promise<Count[]> {
  const docs = [...(await listBodies(ports, derivedLog(helper))).values()].map(({ summary }) => summary);
  return (await readDocs(ports.store, docs)).flatMap(({ note }) => (note ?? []) as Count[]);
}
