/** What a panel may take from a continuous series of futures, whose adjusted levels show later rolls. */

import { heldInput } from "../continuous/held.ts";
import type { ContinuousSettings } from "../continuous/settings.ts";
import { BuildStopped, type Computation, type Input, type Resolver } from "../kind.ts";
import { LOAD_CONTRACTS, renamedSplices, splicedSeries, symbolsIn, unadjustedSplice } from "../splices.ts";
import { findAbove } from "./context.ts";
import { ALIAS, type Match, type ResearchSettings } from "./settings.ts";

/** Whether a dataset is a continuous series, or holds bars or a query's rows that are made from one. */
export function isRolled(input: Input, resolver: Resolver): boolean {
  const isSeries = ({ rolled }: Input): boolean => rolled !== undefined;
  return findAbove(input, resolver, isSeries, (own) => isSeries(own) || ["bars", "sql"].includes(own.rows)).length > 0;
}

/** The bars of the contracts held, if `from` names a continuous series. `actions` are those that the panel names. */
export function heldBars(from: Input, actions: string[], resolver: Resolver): Input | undefined {
  if (!isRolled(from, resolver)) return undefined;
  if (from.settings.kind !== "continuous") {
    const remedy = "Do that to the single contracts, make the continuous series from those, and name it here.";
    resolver.refuse(
      "from",
      `names ${from.name}, which is made from a continuous series and hides its rolls. ${remedy}`,
    );
  }
  if (actions.length > 0) resolver.refuse("actions", `is for stocks, and ${from.name} holds futures. Remove it.`);
  return heldInput(from.settings as ContinuousSettings);
}

/** For a join of prices that a window reads. Only the panel's own bars say where their rolls are. */
export function refuseWindowOverRolls(
  source: Input,
  { alias, match }: { alias: string; match: Match },
  resolver: Resolver,
): void {
  const isSpliced = typeof match === "object" && unadjustedSplice(match.symbol, renamedSplices(source, resolver));
  if (!isSpliced && !isRolled(source, resolver)) return;
  const remedy = `${isSpliced ? `${LOAD_CONTRACTS} ` : ""}Use a return or the bar's own prices, in a panel on the continuous series.`;
  const message = `takes prices of a continuous series from ${source.name}, and a window would see its rolls. ${remedy}`;
  resolver.refuse(`features.${alias.slice(ALIAS.length)}`, message);
}

/** Stops a panel whose bars hold a vendor's splice. The roots of a continuous series may have any name. */
export async function refuseSplices({ settings, connection, view }: Computation<ResearchSettings>): Promise<void> {
  const { bars, rolled, renamed, adjusted } = settings;
  if (rolled) return;
  const spliced = (await symbolsIn(connection, view(bars))).filter((own) => unadjustedSplice(own, renamed, adjusted));
  const harm = "returns, windows and labels would take the jumps for moves, so nothing was published";
  if (spliced.length > 0) throw new BuildStopped(spliced.map((symbol) => splicedSeries(symbol, renamed, harm)));
}
