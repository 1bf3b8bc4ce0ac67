/** The kind of a panel's hidden helpers: a query over reference data. helpers.ts says what each one is. */

import { ALL_TIME, type Span } from "../../../base/span.ts";
import { dateLiteral } from "../../../table/duckdb.ts";
import type { Builder, DerivedProblem, DerivedSettings } from "../../kind.ts";
import type { Audit } from "../leaks/audit.ts";
import { passAudits } from "../leaks/audit.ts";
import type { UnitTest } from "../leaks/units.ts";
import { passUnitTest } from "../leaks/units.ts";

export interface HelperSettings extends DerivedSettings {
  kind: "research-helper";
  /** It may read `MONTHS`. */
  query: string;
  /** The inputs that `query` reads, each in full. Its other inputs only decide which months it has. */
  whole: string[];
  /** An input of which `query` reads only the months that are being built. */
  byMonth?: string | undefined;
  /** A monthly helper has a partition for each month from the first date of `datasets` to the last, widened by `margin` days. */
  over?: { datasets: string[]; margin: number };

  audits?: Audit[];
  /** For the first of `audits`. */
  unitTest?: UnitTest | undefined;
  /** A query for the `rule`, `message` and `remedy` of errors. */
  errors?: string | undefined;
}

/** A table of the first and last day, `session` and `last`, of each month that is being built. */
export const MONTHS = '"months built"';

export function hull(spans: Span[]): Span {
  const widen = (all: Span, own: Span): Span => ({ from: Math.min(all.from, own.from), to: Math.max(all.to, own.to) });
  return spans.reduce(widen, { from: Infinity, to: -Infinity });
}

export const researchHelper: Builder<HelperSettings> = {
  reads: ({ whole, byMonth }, span) => [
    ...whole.map((dataset) => ({ dataset, span: ALL_TIME })),
    ...(byMonth ? [{ dataset: byMonth, span }] : []),
  ],

  covers({ over: { datasets, margin } = { datasets: [], margin: 0 } }, held) {
    const { from, to } = hull(datasets.flatMap(held));
    return from <= to ? [{ from: from - margin, to: to + margin }] : [];
  },

  earlierMethods: ["0.1.0"],

  // An audit runs a user's query again, and must add its floats in the same order as the sql dataset did.
  oneThread: true,

  async compute(computation) {
    const { settings, connection, partitions } = computation;

    if (settings.over) {
      const months = partitions.map(({ span }) => `(${dateLiteral(span.from)}, ${dateLiteral(span.to)})`);
      await connection.run(
        `create temp table ${MONTHS} as from (values ${months.join(", ")}) as months(session, last)`,
      );
    }
    await passAudits(connection, settings.audits ?? []);
    if (settings.unitTest) await passUnitTest(connection, settings.audits![0]!, settings.unitTest);
    const errors = settings.errors ? (await connection.runAndReadAll(settings.errors)).getRowsJS() : [];
    const problems = (errors as [string, string, string][]).map(
      ([rule, message, remedy]): DerivedProblem => ({
        session: null,
        symbol: null,
        rule,
        severity: "error",
        message,
        remedy,
      }),
    );
    return { query: settings.query, problems };
  },
};
