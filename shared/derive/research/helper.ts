/** The kind of a panel's hidden helpers: a query over reference data. helpers.ts says what each one is. */

import { type Day, formatDay, LAST_DAY } from "../../base/day.ts";
import type { Span } from "../../base/span.ts";
import { ALL_TIME } from "../../base/span.ts";
import type { CalendarSpec } from "../../calendar/spec.ts";
import { type Basis, todayAt } from "../actions/basis.ts";
import { mergeActions } from "../actions/merge.ts";
import { BuildStopped, type DerivedProblem, type DerivedSettings, type Kind } from "../kind.ts";
import { type Audit, auditQuery } from "./audit.ts";

export interface HelperSettings extends DerivedSettings {
  kind: "research-helper";
  /** It may read `MONTHS` and the tables of `mergeActions`. */
  query: string;
  /** The inputs that it reads, all of them whole. Any other only tells which months there are. */
  whole: string[];
  /** It has a partition for every month from the first to the last that these hold, and for `margin` days more. */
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

export const dateLiteral = (day: Day): string => `date '${formatDay(day)}'`;

/** SQL for a date as a `Day`. */
export const dayNumber = (date: string): string => `(${date} - date '1970-01-01')::integer`;

export function hull(spans: Span[]): Span {
  return spans.reduce((all, { from, to }) => ({ from: Math.min(all.from, from), to: Math.max(all.to, to) }), {
    from: Infinity,
    to: -Infinity,
  });
}

export const researchHelper: Kind<HelperSettings> = {
  reads: ({ whole }) => whole.map((dataset) => ({ dataset, span: ALL_TIME })),

  covers({ over }, held) {
    const { from, to } = hull(over.datasets.flatMap(held));
    return from <= to ? [{ from: from - over.margin, to: to + over.margin }] : [];
  },

  clock: ({ today }, _, now) => today && todayAt(today, now),
  undated: ({ actions }) => (actions ?? []).flatMap(({ files }) => files ?? []),

  // An audit runs users' queries again, as their own datasets did.
  oneThread: true,

  async compute(batch) {
    const { settings, connection, partitions } = batch;
    const today = (partitions[0]!.clock as Day | undefined) ?? LAST_DAY;
    const months = partitions.map(({ span }) => `(${dateLiteral(span.from)}, ${dateLiteral(span.to)})`);
    await connection.run(`create temp table ${MONTHS} as from (values ${months.join(", ")}) as months(session, last)`);
    const problems = settings.actions ? await mergeActions(batch, settings.actions, today) : [];
    const stops: DerivedProblem[] = [];
    for (const audit of settings.audits ?? []) stops.push(...(await auditQuery(connection, audit)));
    if (stops.length > 0) throw new BuildStopped(stops);
    const warnings = settings.warnings ? (await connection.runAndReadAll(settings.warnings)).getRowsJS() : [];
    for (const [message, remedy] of warnings as [string, string][]) {
      problems.push({ session: null, symbol: null, rule: "empty-feature", severity: "warning", message, remedy });
    }
    return { query: settings.query, problems };
  },
};
