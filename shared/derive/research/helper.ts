/** The kind of a panel's hidden helpers: a query over reference data. helpers.ts says what each one is. */

import { type Day, LAST_DAY } from "../../base/day.ts";
import { ALL_TIME, type Span } from "../../base/span.ts";
import type { CalendarSpec } from "../../calendar/spec.ts";
import { dateLiteral } from "../../table/duckdb.ts";
import { type Basis, todayAt } from "../actions/basis.ts";
import { mergeActions } from "../actions/merge.ts";
import { type Builder, BuildStopped, type DerivedProblem, type DerivedSettings } from "../kind.ts";
import { type Audit, auditQuery } from "./audit.ts";

export interface HelperSettings extends DerivedSettings {
  kind: "research-helper";
  /** It may read `MONTHS` and the tables of `mergeActions`. */
  query: string;
  /** The inputs that `query` reads, each in full. Its other inputs only decide which months it has. */
  whole: string[];
  /** The helper has a partition for each month from the first date of `datasets` to the last, widened by `margin` days. */
  over: { datasets: string[]; margin: number };
  actions?: Basis[];
  /** Set where the result depends on today's date in this calendar. */
  today?: CalendarSpec | undefined;
  audits?: Audit[];
  /** A query for `message` and `remedy`. */
  warnings?: string;
}

/** A table of the first and last day, `session` and `last`, of each month that is being built. */
export const MONTHS = '"months built"';

export function hull(spans: Span[]): Span {
  const widen = (all: Span, own: Span): Span => ({ from: Math.min(all.from, own.from), to: Math.max(all.to, own.to) });
  return spans.reduce(widen, { from: Infinity, to: -Infinity });
}

export const researchHelper: Builder<HelperSettings> = {
  reads: ({ whole }) => whole.map((dataset) => ({ dataset, span: ALL_TIME })),

  covers({ over }, held) {
    const { from, to } = hull(over.datasets.flatMap(held));
    return from <= to ? [{ from: from - over.margin, to: to + over.margin }] : [];
  },

  clock: ({ today }, _, now) => today && todayAt(today, now),
  undated: ({ actions }) => (actions ?? []).flatMap(({ files }) => files ?? []),

  // An audit runs a user's query again, and must add its floats in the same order as the sql dataset did.
  oneThread: true,

  async compute(computation) {
    const { settings, connection, partitions } = computation;
    const today = (partitions[0]!.clock as Day | undefined) ?? LAST_DAY;
    const months = partitions.map(({ span }) => `(${dateLiteral(span.from)}, ${dateLiteral(span.to)})`);
    await connection.run(`create temp table ${MONTHS} as from (values ${months.join(", ")}) as months(session, last)`);
    const problems = settings.actions ? await mergeActions(computation, settings.actions, today) : [];
    const leaks: DerivedProblem[] = [];
    for (const audit of settings.audits ?? []) leaks.push(...(await auditQuery(connection, audit)));
    if (leaks.length > 0) throw new BuildStopped(leaks);
    const warnings = settings.warnings ? (await connection.runAndReadAll(settings.warnings)).getRowsJS() : [];
    for (const [message, remedy] of warnings as [string, string][]) {
      problems.push({ session: null, symbol: null, rule: "empty-feature", severity: "warning", message, remedy });
    }
    return { query: settings.query, problems };
  },
};
