/** The helper that freezes each reference, in the partition of its last session. */

import { inSpan } from "../../base/span.ts";
import { readHead } from "../../store/commit.ts";
import { readDoc } from "../../store/doc.ts";
import { dateLiteral, selectFiles } from "../../table/duckdb.ts";
import { WHOLE } from "../../table/partitioning.ts";
import { type ColumnSpec, columnsOf } from "../../table/table.ts";
import type { Builder } from "../kind.ts";
import { derivedLog } from "../logs.ts";
import { hull } from "../research/helpers/helper.ts";
import type { BinsSettings, Reference } from "./settings.ts";
import { batchRows, memberRows, readsOfValues, sessionsBack } from "./values.ts";

/** A bin holds the values above the `edge` of the one before, up to its own. The last has none. */
export const BIN_COLUMNS: ColumnSpec[] = columnsOf({
  session: "date",
  feature: "integer",
  bin: "integer",
  edge: "double",
  share: "double",
});

const DECILES = "[0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9]";

/** SQL for the bin of `x`, from 0, among the list `edges`. */
export const BIN = "len(list_filter(edges, lambda edge: edge < x))";

export const bins: Builder<BinsSettings> = {
  reads: (settings, { from, to }) =>
    readsOfValues(settings, { from: sessionsBack(settings, from, settings.reference - 1), to }),
  covers: ({ panel }, held) => held(panel),
  batchRows,

  async consult(ports, { verdict }, spans) {
    const head = await readHead(ports, derivedLog(verdict), WHOLE);
    const references = ((head && (await readDoc(ports.store, head.body.summary)).note) ?? []) as Reference[];
    return spans.map((span) => references.filter(([, , to]) => inSpan(to, span)));
  },

  async compute({ settings, partitions }) {
    const references = partitions.flatMap(({ facts }) => facts as Reference[]);
    if (references.length === 0) return { query: selectFiles([], BIN_COLUMNS) };
    const listed = references.map(([feature, from, to]) => `(${feature}, ${dateLiteral(from)}, ${dateLiteral(to)})`);
    const span = hull(references.map(([, from, to]) => ({ from, to })));
    const query = `
      with pooled as (
        select r.closes as session, feature, xs[feature + 1] as x from (${memberRows(settings, span)}) m
        join (values ${listed.join(", ")}) r(feature, opens, closes) on m.session between r.opens and r.closes
        where x is not null
      ), cuts as (
        select session, feature, count(*) as total, list_sort(list_distinct(quantile_disc(x + 0, ${DECILES}))) as edges
        from pooled group by all
      ), counts as (
        select session, feature, ${BIN} as bin, count(*) as held from pooled join cuts using (session, feature) group by all
      )
      select session, feature, bin, edges[bin + 1] as edge, coalesce(held, 0) / total as share
      from (select *, unnest(range(len(edges) + 1)) as bin from cuts) left join counts using (session, feature, bin)`;
    return { query };
  },
};
