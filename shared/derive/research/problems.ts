/** Problems of a panel as a whole. */

import { some } from "../../base/text.ts";
import type { Severity } from "../../dataset/rules.ts";
import { plainSpelling } from "../actions/spelling.ts";
import type { DerivedProblem } from "../kind.ts";

export function ofPanel(rule: string, severity: Severity, message: string, remedy: string): DerivedProblem {
  return { session: null, symbol: null, rule, severity, message, remedy };
}

/** A symbol of another dataset, and the bars' spelling of it. */
export type Twins = [spelt: string, loaded: string];

/** SQL for the `spelt` symbols of some rows that the `loaded` rows have only in another spelling, among rows of one `key`. */
export function twinsOf(rows: string, loaded: string, key?: string): string {
  const keys = key ? `${key}, ` : "";
  const symbols = (of: string): string =>
    `(select *, ${plainSpelling("symbol")} as plain from (select distinct ${keys} symbol from (${of})))`;
  return `
    with loaded as ${symbols(loaded)}
    select ${keys} own.symbol as spelt, loaded.symbol as loaded
    from (from ${symbols(rows)} anti join loaded using (${keys} symbol)) own join loaded using (${keys} plain)`;
}

export function misspelt(feature: string, dataset: string, twins: Twins[]): DerivedProblem[] {
  if (twins.length === 0) return [];
  const message = `${feature} takes no rows of ${some(twins, ([spelt, loaded]) => `${spelt}, which the bars spell ${loaded}`)}`;
  const [spelt, loaded] = twins[0]!.map((symbol) => JSON.stringify(symbol));
  const remedy = `Give them one spelling, as with rename: { map: { ${spelt}: ${loaded} } } on ${dataset}. If they are two securities, map one to a name that is not alike.`;
  return [ofPanel("misspelt-symbol", "error", message, remedy)];
}
