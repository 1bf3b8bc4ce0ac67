/** The truncation test: built again with all inputs after a time removed, the rows up to that time must not change. */

import { formatTime } from "../../base/day.ts";
import { inSpan, type Span } from "../../base/span.ts";
import { identifier } from "../../table/duckdb.ts";
import type { DerivedProblem } from "../kind.ts";
import { PASSING } from "../sql/sql.ts";
import { createPanel } from "./features.ts";
import { between, createFrame, type FrameBounds, type Site } from "./frame.ts";
import { hop, type Step } from "./grid.ts";
import type { Feature, ResearchSettings } from "./settings.ts";

/** At most `most` items: the last, the first, and others spaced by the golden ratio, so as not to repeat a time of day. */
export function spread<T>(items: T[], most: number): T[] {
  if (items.length <= most) return items;
  const golden = (Math.sqrt(5) - 1) / 2;
  const places = Array.from({ length: most - 1 }, (_, i) => Math.floor(((i * golden) % 1) * items.length));
  return [...new Set([items.length - 1, ...places])].map((place) => items[place]!);
}

/** A window that a user wrote gets more cuts, since the built-in features are covered by barlake's own tests. */
function cutCount({ features }: ResearchSettings): number {
  return features.some((feature) => feature.type === "sql" && feature.windows) ? 8 : 3;
}

/** The rows of `kept` in `table`, which were made with `bounds` and have bars at the steps `traded`. */
interface Built extends Site {
  table: string;
  steps: Step[];
  traded: number[];
  bounds: FrameBounds;
  kept: Span;
}

/** For each feature, how many more cuts go where a window that can hold later rows decides its value. */
const AIMED_CUTS = 4;

/**
 * The steps that are most worth a cut. A backward fill leaks only at gaps, which evenly spread cuts would miss. So the
 * feature is built once more without its windows that can hold later rows, and the steps at which it then differs are
 * returned. A difference alone does not prove a leak: only the cut does.
 */
async function suspectSteps(built: Built, suspect: Feature): Promise<number[]> {
  const { connection, settings, table, traded, bounds, kept } = built;
  if (suspect.type !== "sql" || !suspect.blind) return [];
  const above = settings.features.slice(0, settings.features.indexOf(suspect));
  const features = [...above, { ...suspect, expression: suspect.blind }];
  const blinded = { connection, settings: { ...settings, features, labels: [] } };
  const name = identifier(suspect.name);
  await createFrame(blinded, bounds);
  try {
    await createPanel(blinded, bounds, "_blind", kept);
    const found = await connection.runAndReadAll(`
      select distinct _step from ${table} a join _blind b using (security_id, _step)
      where a.${name} is distinct from b.${name} and _step < ${traded.at(-1) ?? 0} order by 1`);
    return spread((found.getColumnsJS()[0] ?? []) as number[], AIMED_CUTS);
  } catch (error) {
    // The row's own value may not fit where the window stood, which is no fault of the feature.
    if (PASSING.test((error as Error).message)) throw error;
    return [];
  }
}

/** Each cut builds only the sessions just before it, so the test costs little however long the panel is. */
export async function truncationTest(built: Built): Promise<DerivedProblem[]> {
  const { connection, settings, table, steps, traded, bounds, kept } = built;
  const { timing, features, labels, back } = settings;
  // After the last bar there is nothing to remove.
  const candidates = traded.slice(0, -1).filter((index) => inSpan(steps[index]!.day, kept));
  const cuts = spread(candidates, cutCount(settings));
  const horizon = Math.max(0, ...labels.map((label) => label.horizon));
  const names = [...features, ...labels].map(({ name }) => name);
  const leaks = new Map<string, number>();
  async function cutAt(index: number): Promise<void> {
    const last = { ...steps[index]!, index };
    const compared = { from: Math.max(steps[Math.max(0, index - horizon - 3)]!.day, kept.from), to: last.day };
    const from = Math.max(hop(timing, compared.from, -1, back), bounds.span.from);
    const cut: FrameBounds = { span: { from, to: last.day }, last };
    await createFrame(built, cut);
    await createPanel(built, cut, "_cut", compared);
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
  for (const index of names.length > 0 ? cuts : []) await cutAt(index);
  for (const feature of features) {
    if (leaks.has(feature.name)) continue;
    for (const index of await suspectSteps(built, feature)) await cutAt(index);
  }
  const remedy = "Make its windows end at the current row, as in avg(close) over (w rows 19 preceding).";
  return [...leaks].map(([name, time]) =>
    looksAhead(name, `its values up to ${formatTime(time)} change when the inputs after that time are removed`, remedy),
  );
}

export function looksAhead(feature: string, evidence: string, cure: string): DerivedProblem {
  const [message, remedy] = [`${feature} looks ahead: ${evidence}`, `${cure} Nothing was published.`];
  return { session: null, symbol: null, rule: "look-ahead", severity: "error", message, remedy };
}
