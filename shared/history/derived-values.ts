/** The values that each revision of a derived dataset changed, for `explain`. */

import { groupBy } from "../base/collections.ts";
import { type Day, NO_DAY } from "../base/day.ts";
import type { Ports } from "../dataset/ports.ts";
import { currentDerived } from "../derive/settings.ts";
import type { Frame } from "../table/frame.ts";
import { type DerivedExplanation, explainDerived } from "./explain-derived.ts";
import { type ExplainOptions, LIMIT } from "./focus.ts";
import { type Changed, firstChanges, readRevision, type Selection } from "./values.ts";

export interface DerivedStory extends DerivedExplanation {
  revisions: (DerivedExplanation["revisions"][number] & Changed)[];
}

/** `explainDerived`, with the values that each revision after the first changed. */
export async function explainWithValues(
  ports: Ports,
  dataset: string,
  day: Day,
  options: ExplainOptions,
): Promise<DerivedStory> {
  const explanation = await explainDerived(ports, dataset, day, options);
  const { order, shape } = (await currentDerived(ports, dataset))!.settings;
  // A query with its own ORDER BY names no columns to sort by, so its rows are known by all but their floats.
  const key =
    order.length > 0 ? order : shape.table.columns.flatMap(({ name, type }) => (type === "double" ? [] : name));
  const revisions: DerivedStory["revisions"] = [];
  let before: Map<string, Selection> | undefined;
  for (const revision of explanation.revisions) {
    const { partition, sha256 } = revision;
    const frame = sha256 ? await readRevision(ports.store, dataset, partition, { sha256 }) : undefined;
    const after = frame ? bySymbol(frame, day, options.symbol) : sha256 ? undefined : new Map<string, Selection>();
    const symbols = [...new Set([...(before?.keys() ?? []), ...(after?.keys() ?? [])])];
    const pairs = symbols.map((symbol) => ({ before: before?.get(symbol), after: after?.get(symbol) }));
    const changed = before && after ? firstChanges(pairs, options.limit ?? LIMIT, key) : undefined;
    revisions.push({ ...revision, ...(changed ?? { values: revisions.length === 0 ? [] : null, truncated: false }) });
    before = after;
  }
  return { ...explanation, revisions };
}

function bySymbol(frame: Frame, day: Day, symbol: string | undefined): Map<string, Selection> {
  const has = (column: string): boolean => frame.fields.some(({ name }) => name === column);
  const [sessions, symbols] = [frame.numbers("session"), frame.texts("symbol")];
  const [anyDay, anySymbol] = [day === NO_DAY || !has("session"), symbol === undefined || !has("symbol")];
  const isWanted = (i: number): boolean => (anyDay || sessions[i] === day) && (anySymbol || symbols[i] === symbol);
  const rows = [...symbols.keys()].filter(isWanted);
  return new Map([...groupBy(rows, (i) => symbols[i]!)].map(([own, positions]) => [own, { frame, positions }]));
}
