/** Turns the keys of one feature into its terms, or into a join. */

import { suggest } from "../../../base/text.ts";
import { keptColumns } from "../../../dataset/kept.ts";
import type { ColumnSpec } from "../../../table/table.ts";
import { ROLL } from "../../continuous/held.ts";
import { refuseClash } from "../../kept.ts";
import type { Input } from "../../kind.ts";
import type { Refuse } from "../../sql/inspect.ts";
import type { Context } from "../context.ts";
import { KEYS, scaleOf } from "../context.ts";
import type { FeatureConfig } from "../schema.ts";
import type { Feature, ResearchSettings } from "../settings.ts";
import { ALIAS } from "../settings.ts";
import { addSpell, finite, marketReturn, moving, rankOf, returnOver } from "./built-in.ts";
import type { Visible } from "./expression.ts";
import { inspectExpression } from "./expression.ts";
import { Joins } from "./joins.ts";
import { Terms, termsFor } from "./terms.ts";

/** Each kind of feature, with the other keys that it takes. */
const FORMULAS = {
  return: ["skip"],
  volatility: ["minObservations"],
  dollarVolume: ["minObservations"],
  beta: ["to", "minObservations"],
  rank: ["by"],
  sql: ["minObservations"],
  attribute: [],
  fundamental: ["period", "ttm", "unit", "lag", "tolerance"],
  asof: ["column", "field", "time", "symbol", "unit", "lag", "tolerance"],
};

/** What the features of one panel add up to, so far. */
export interface Gathered {
  terms: Terms;
  resolved: Resolved[];
  joins: Joins;
  attributes: ResearchSettings["attributes"];
}

export interface Resolved {
  feature: Feature;
  /** Its value, and its age if it has one. */
  columns: Visible[];
}

export function gather(context: Context): Gathered {
  const terms = new Terms();
  addSpell(terms);
  for (const { name } of context.bars.table.columns)
    terms.given(name, { levels: scaleOf(context.bars.kept, name) !== undefined });
  return { terms, resolved: [], joins: new Joins(context), attributes: [] };
}

export function resolveFeature(context: Context, gathered: Gathered, name: string, keys: FeatureConfig): Resolved {
  const { resolver, bars, timing } = context;
  const { terms, resolved } = gathered;
  const refuse = (key: string, message: string): never => resolver.refuse(`features.${name}${key}`, message);
  const kinds = Object.keys(FORMULAS) as (keyof typeof FORMULAS)[];
  const [type, ...more] = kinds.filter((key) => keys[key] !== undefined);
  if (!type || more.length > 0) return refuse("", `needs exactly one of these keys: ${kinds.join(", ")}.`);
  const stray = Object.keys(keys).find((key) => ![type, ...FORMULAS[type]].includes(key));
  if (stray) refuse(`.${stray}`, `does not go with ${type}. Remove it.`);

  const alias = ALIAS + name;
  const made = (columnType: ColumnSpec["type"], rest: Partial<Feature> = {}): Resolved => {
    const { ahead, foreign } = terms.of(alias);
    const suspected = termsFor(terms.all, [alias]).some(({ blind }) => blind);
    const age: Visible[] = rest.aged ? [{ name: `${name}_age`, alias: `${alias}_age`, type: "double" }] : [];
    refuseClash(bars, age, `features.${name}`, resolver);
    const feature = { name, alias, plain: !foreign && !suspected && ahead.length === 0, ...rest };
    return { feature, columns: [{ name, alias, type: columnType }, ...age] };
  };
  const computed = (term: string): Resolved => {
    terms.named({ name: alias, sql: term, uses: [term], pass: "row" });
    return made("double");
  };
  const earlier = (key: "rank" | "by"): string => {
    const names = resolved.map(({ feature }) => feature.name);
    if (!names.includes(keys[key]!)) refuse(`.${key}`, `must name a feature above it. ${suggest(keys[key]!, names)}`);
    return ALIAS + keys[key];
  };

  if (type === "rank") return computed(rankOf(terms, earlier("rank"), keys.by && earlier("by")));
  if (type === "sql") {
    const visible = visibleTo(context, resolved);
    const scope = { visible, terms, interval: timing.interval, least: keys.minObservations };
    const found = inspectExpression(keys.sql!, { ...scope, refuse: (message) => refuse(".sql", message) });
    const sql = found.type === "double" ? finite(`(${found.sql})::double`) : found.sql;
    terms.named({ name: alias, sql, uses: found.uses, pass: "row" });
    return made(found.type, found.suspects.length > 0 ? { suspects: found.suspects } : {});
  }
  if (type === "attribute") {
    const { of, column } = attributeOf(context, keys.attribute!, (message) => refuse(".attribute", message));
    gathered.attributes.push({ alias, column: column.name, of });
    return made(column.type);
  }
  if (type === "fundamental" || type === "asof") {
    const joined = gathered.joins.add(name, keys);
    terms.given(alias, { foreign: true, levels: joined.scale !== undefined });
    terms.given(`${alias}_age`, { foreign: true });
    return made(joined.type, { aged: true });
  }

  const { [type]: length = 0, skip = 0, minObservations: least } = keys;
  if (skip >= length)
    refuse(".skip", `must be less than return, which counts from the same bar: { return: 252, skip: 21 }.`);
  if (least && least > length) refuse(".minObservations", `cannot be more than the ${length} bars of the window.`);
  if (type === "return") return computed(returnOver(terms, length, skip));
  if (type === "dollarVolume") return computed(moving(terms, "avg", ["_dollars"], length, least));
  if (type === "volatility") return computed(moving(terms, "stddev_samp", [returnOver(terms, 1)], length, least));
  return computed(moving(terms, "regr_slope", [returnOver(terms, 1), marketReturn(terms, keys.to)], length, least));
}

/** Of two columns with one name the later is seen, so a column of the bars hides a feature. */
function visibleTo({ bars }: Context, resolved: Resolved[]): Visible[] {
  const own = (columns: ColumnSpec[]): Visible[] => columns.map((column) => ({ ...column, alias: column.name }));
  const all = [
    { name: "bar_index", type: "integer", alias: "_index" } as const,
    ...resolved.flatMap(({ columns }) => columns),
    ...own(bars.table.columns.filter(({ name }) => name !== ROLL)),
    ...own(KEYS),
  ];
  return [...new Map(all.map((column) => [column.name.toLowerCase(), column])).values()];
}

function attributeOf(
  { master, universe }: Context,
  wanted: string,
  refuse: Refuse,
): { of: "master" | "universe"; column: ColumnSpec } {
  const kept = (input: Input | undefined): ColumnSpec[] => keptColumns(input?.kept);
  for (const [of, input] of [
    ["master", master],
    ["universe", universe],
  ] as const) {
    const column = kept(input).find(({ name }) => name === wanted);
    if (column) return { of, column };
  }
  const names = [...kept(master), ...kept(universe)].map(({ name }) => name);
  return refuse(
    `must name a column that securities or universe keeps, as with keep: { ${wanted}: { type: text } }. ${names.length > 0 ? suggest(wanted, names) : ""}`.trim(),
  );
}
