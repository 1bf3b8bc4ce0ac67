/** The truncation test: built again with all inputs after a time removed, the rows up to that time must not change. */

import type { DuckDBConnection } from "@duckdb/node-api";
import type { Span } from "../../partition/partitioning.ts";
import { identifier } from "../../query/duckdb.ts";
import { formatTime } from "../../time/day.ts";
import type { DerivedFinding } from "../kind.ts";
import { createPanel } from "./features.ts";
import { between, createFrame, type Sight } from "./frame.ts";
import { hop, type Step } from "./grid.ts";
import type { ResearchSettings } from "./settings.ts";

/** At most `most` items: the last, the first, and others at distances that no session's or month's length divides. */
export function spread<T>(items: T[], most: number): T[] {
  if (items.length <= most) return items;
  const golden = (Math.sqrt(5) - 1) / 2;
  const places = Array.from({ length: most - 1 }, (_, i) => Math.floor(((i * golden) % 1) * items.length));
  return [...new Set([items.length - 1, ...places])].map((place) => items[place]!);
}

/** Only a window that a user wrote has not been through barlake's own tests. */
function cutCount({ features }: ResearchSettings): number {
  return features.some((feature) => feature.type === "sql" && feature.windows) ? 8 : 3;
}

/**
 * Tests the rows of `kept` in `table`, which were made with `sight` and have bars at the steps `traded`. Each cut
 * builds only the sessions just before it, so the test costs little however long the panel is.
 */
export async function truncationTest(
  connection: DuckDBConnection,
  settings: ResearchSettings,
  { table, steps, traded, sight, kept }: { table: string; steps: Step[]; traded: number[]; sight: Sight; kept: Span },
): Promise<DerivedFinding[]> {
  const { timing, features, labels, back } = settings;
  // After the last bar there is nothing to remove.
  const cuts = spread(
    traded.slice(0, -1).filter((index) => steps[index]!.day >= kept.from && steps[index]!.day <= kept.to),
    cutCount(settings),
  );
  const horizon = Math.max(0, ...labels.map((label) => label.horizon));
  const names = [...features, ...labels].map(({ name }) => name);
  const leaks = new Map<string, number>();
  for (const index of names.length > 0 ? cuts : []) {
    const last = { ...steps[index]!, index };
    const compared = { from: Math.max(steps[Math.max(0, index - horizon - 3)]!.day, kept.from), to: last.day };
    const from = Math.max(hop(timing, compared.from, -1, back), sight.span.from);
    const cut: Sight = { span: { from, to: last.day }, last };
    await createFrame(connection, settings, cut);
    await createPanel(connection, settings, { sight: cut, table: "_cut", span: compared });
    const differs = (name: string): string => `a.${identifier(name)} is distinct from b.${identifier(name)}`;
    const tests = [
      ...features.map(({ name }) => differs(name)),
      ...labels.map(({ name }) => `${differs(name)} and epoch_ms(a.${identifier(`${name}_end`)}) <= ${last.start}`),
    ];
    const answer = await connection.runAndReadAll(`
      select ${tests.map((test) => `bool_or(${test})`).join(", ")}
      from (from ${table} where ${between(compared)} and _step <= ${index}) a
      full join _cut b using (security_id, _step)`);
    for (const [i, differ] of answer.getRowsJS()[0]!.entries()) {
      if (differ && !leaks.has(names[i]!)) leaks.set(names[i]!, last.available);
    }
  }
  return [...leaks].map(([name, time]) => ({
    session: null,
    symbol: null,
    rule: "look-ahead",
    severity: "error",
    message: `${name} looks ahead: its values up to ${formatTime(time)} change when the inputs after that time are removed`,
    remedy:
      "Make its windows end at the current row, as in avg(close) over (w rows 19 preceding). Nothing was published.",
  }));
}
