/** In which of the input's sessions each root has a contract. A root that has none would end with no sign. */

import { groupBy, remember } from "../../base/collections.ts";
import { productOf } from "../../base/contracts.ts";
import { type Day, parseDay } from "../../base/day.ts";
import type { Shape } from "../../dataset/shape.ts";
import { dayNumber } from "../../table/duckdb.ts";
import { partitioning } from "../../table/partitioning.ts";
import type { Computation, DerivedProblem } from "../kind.ts";
import { type Patterns, rootsOf } from "./names.ts";
import { noContracts, rootEnded, rootPaused } from "./problems.ts";
import type { Life } from "./settings.ts";

type Settings = Life & { from: string; contracts: Patterns };

/** Of one partition. */
export interface Presence {
  days: Day[];
  roots: { root: string; days: Day[]; products: string[] }[];
  /** For each product, the last to trade of its contracts that fit no root. */
  unfit: { product: string; symbol: string; last: Day }[];
  /** A few of the input's symbols. */
  symbols: string[];
}

/** The most sessions in a row that a holiday of one root's exchange takes, as the lunar new year does. */
const HOLIDAY = 6;

type Found = { symbol: string; days: Day[]; roots: string[]; product: string | undefined };

const daysOf = (found: Found[]): Day[] => [...new Set(found.flatMap(({ days }) => days))].sort((a, b) => a - b);

export async function notePresence({
  settings: { from, contracts, shape },
  connection,
  view,
}: Computation<Settings & { shape: Shape }>): Promise<Record<string, Presence>> {
  const { unit } = shape.table;
  const read = await connection.runAndReadAll(`
    select symbol, list(${dayNumber("session")} order by session) from (select distinct symbol, session from ${view(from)})
    group by symbol, date_trunc('${unit}', session) order by symbol`);
  const named = new Map<string, Pick<Found, "roots" | "product">>();
  const all = (read.getRowsJS() as [string, Day[]][]).map(([symbol, days]) => ({
    symbol,
    days,
    ...remember(named, symbol, () => ({ roots: rootsOf(contracts, symbol), product: productOf(symbol) })),
  }));
  const partitions = groupBy(all, ({ days }) => partitioning(unit).of(days[0]!));
  return Object.fromEntries([...partitions].map(([name, found]) => [name, presenceOf(found)]));
}

function presenceOf(found: Found[]): Presence {
  const roots = [...new Set(found.flatMap(({ roots }) => roots))].map((root) => {
    const own = found.filter(({ roots }) => roots.includes(root));
    return { root, days: daysOf(own), products: [...new Set(own.flatMap(({ product }) => product ?? []))] };
  });
  const unfit = found
    .flatMap(({ symbol, days, roots, product }) =>
      roots.length === 0 && product !== undefined ? { product, symbol, last: days.at(-1)! } : [],
    )
    .sort((a, b) => a.last - b.last);
  return {
    days: daysOf(found),
    roots,
    unfit: [...new Map(unfit.map((own) => [own.product, own])).values()],
    symbols: found.slice(0, 3).map(({ symbol }) => symbol),
  };
}

export function reviewPresence(settings: Settings, notes: Presence[]): DerivedProblem[] {
  const byRoot = groupBy(
    notes.flatMap(({ roots }) => roots),
    ({ root }) => root,
  );
  const [start, ends] = [parseDay(settings.start), new Map(Object.entries(settings.ends))];
  const [sessions, unfit] = [notes.flatMap(({ days }) => days), notes.flatMap((note) => note.unfit)];
  return Object.entries(settings.contracts).flatMap(([root, patterns]) => {
    const own = byRoot.get(root);
    if (!own) return noContracts(root, settings, notes.at(-1)!.symbols);
    const end = ends.has(root) ? parseDay(ends.get(root)!) : Infinity;
    const traded = new Set(own.flatMap(({ days }) => days));
    const problems: DerivedProblem[] = [];
    let last: Day | undefined;
    let absent: Day[] = [];
    for (const day of sessions.filter((one) => one <= end)) {
      if (traded.has(day)) {
        if (absent.length > HOLIDAY) problems.push(rootPaused(root, patterns, absent));
        [last, absent] = [day, []];
      } else if (last !== undefined && day >= start) absent.push(day);
    }
    if (absent.length === 0) return problems;
    // It is no holiday if the product trades on under other symbols.
    const { products } = own.at(-1)!;
    const renamed = unfit.find((other) => other.last >= absent[0]! && products.includes(other.product));
    if (renamed || absent.length > HOLIDAY)
      problems.push(rootEnded(root, patterns, Math.max(last!, start), absent, renamed?.symbol));
    return problems;
  });
}
