/**
 * Each feature's health by session. Three helpers lead to it: `profile` sums up each session, `verdict` judges those
 * sums and chooses the references, and `bins` freezes them.
 */

import type { Span } from "../../base/span.ts";
import { dateLiteral, identifier, literal } from "../../table/duckdb.ts";
import type { DerivedKind } from "../kind.ts";
import { sessionsOf } from "../research/grid.ts";
import { hull } from "../research/helpers/helper.ts";
import { BIN, bins } from "./bins.ts";
import { daysToMature, profile } from "./profile.ts";
import { type MonitorConfig, monitorSchema, resolveMonitor } from "./resolve.ts";
import type { MonitorSettings } from "./settings.ts";
import { batchRows, eachValue, memberRows, readsOfValues, sessionsBack } from "./values.ts";
import { verdict } from "./verdict.ts";

/** An empty bin counts as this share, since the logarithm of none has no value. */
const LEAST_SHARE = 0.0001;

export const monitor: DerivedKind<MonitorConfig, MonitorSettings> = {
  keys: monitorSchema,
  resolve: resolveMonitor,
  helpers: { "monitor-profile": profile, "monitor-verdict": verdict, "monitor-bins": bins },
  covers: ({ panel }, held) => held(panel),
  batchRows,

  reads(settings, span) {
    const from = sessionsBack(settings, span.from, settings.window - 1) - daysToMature(settings);
    return [
      ...readsOfValues(settings, span),
      { dataset: settings.profile, span: settings.label ? { from, to: span.to } : span },
      { dataset: settings.bins, span: { from: -Infinity, to: span.to } },
    ];
  },

  async compute({ settings, partitions }) {
    const span = hull(partitions.map((partition) => partition.span));
    const names = settings.watched.map(({ name }) => literal(name));
    const query = `
      with sights as (from ${identifier(settings.profile)} where matured is null and feature < ${names.length})
      select session, [${names.join(", ")}][feature + 1] as feature, metric, value from (
        select session, feature, 'coverage' as metric, valued / members as value from sights
        union all select session, feature, 'nulls', members - valued from sights
        union all select session, feature, 'psi', value from (${psi(settings, span)})
        union all select session, feature, 'ic', value from (${rollingIc(settings, span)}) semi join sights using (session)
      )`;
    return { query };
  },
};

/** Against the last reference that closed before the session. */
function psi(settings: MonitorSettings, span: Span): string {
  const table = identifier(settings.bins);
  return `
    with cuts as (
      select session as closed, feature, list(edge order by bin) filter (edge is not null) as edges from ${table} group by all
    ), held as (
      select s.session, s.feature, s.valued, closed, edges
      from (from sights where valued > 0) s asof join cuts c on s.feature = c.feature and s.session > c.closed
    ), counts as (
      select session, feature, ${BIN} as bin, count(*) as found
      from (select session, ${eachValue(settings)} from (${memberRows(settings, span)}))
      join held using (session, feature) where x is not null group by all
    )
    select session, feature, sum((now - was) * ln(now / was) order by bin) as value from (
      select h.session, h.feature, b.bin, greatest(coalesce(found, 0) / valued, ${LEAST_SHARE}) as now, greatest(share, ${LEAST_SHARE}) as was
      from held h join ${table} b on b.feature = h.feature and b.session = h.closed
      left join counts n on n.session = h.session and n.feature = h.feature and n.bin = b.bin
    ) group by all`;
}

function rollingIc(settings: MonitorSettings, span: Span): string {
  const windows = sessionsOf(settings.timing, span).map(
    ({ day }) => `(${dateLiteral(day)}, ${dateLiteral(sessionsBack(settings, day, settings.window - 1))})`,
  );
  return `
    select w.session, feature, sum(ic order by matured, p.session) / sum(times) as value
    from (values ${[...windows, "(null::date, null::date)"].join(", ")}) w(session, opens)
    join ${identifier(settings.profile)} p on matured between w.opens and w.session group by all`;
}
