/** A user's SQL feature: checked, and taken apart into a term for each of its windows. */

import { remember } from "../../../base/collections.ts";
import { suggest } from "../../../base/text.ts";
import { identifier, SQL_TYPES } from "../../../table/duckdb.ts";
import type { ColumnSpec } from "../../../table/table.ts";
import { columnsOf } from "../../../table/table.ts";
import type { Refuse, Syntax } from "../../sql/inspect.ts";
import { describeQuery, parseAhead, parseQuery } from "../../sql/inspect.ts";
import type { Term } from "../settings.ts";
import { ALIAS, NEEDED } from "../settings.ts";
import { confine, holdsRestOfSession } from "./extent.ts";
import { ownFunction } from "./functions.ts";
import { fixOrder } from "./order.ts";
import type { Window } from "./syntax.ts";
import { columnRef, descendants, isWindow, nameOf, replaceNode, template, templateOver, toSql } from "./syntax.ts";
import type { Terms } from "./terms.ts";

/** A column that an expression may name, and what it is called in the frame. */
export type Visible = ColumnSpec & { alias: string };

export interface Scope {
  visible: Visible[];
  terms: Terms;
  interval: number;
  /** How many values each aggregate needs. */
  least: number | undefined;
  refuse: Refuse;
}

export interface Expression extends Pick<Term, "sql" | "uses"> {
  type: ColumnSpec["type"];
  /** Its terms that can hold later rows. */
  suspects: string[];
}

const WINDOWS = "window w as (partition by security_id order by ts_event), peers as (partition by ts_event)";

export function inspectExpression(text: string, scope: Scope): Expression {
  const { visible, refuse } = scope;
  const root = parse(text, refuse);
  const byName = new Map(visible.map((column) => [column.name.toLowerCase(), column]));
  const references = descendants(root).filter((node) => nameOf(node));
  const hidden = references.find((node) => nameOf(node)!.startsWith("_") && !byName.has(nameOf(node)!));
  if (hidden)
    refuse(`names ${nameOf(hidden)}, which is no feature above it. ${suggest(nameOf(hidden)!, [...byName.keys()])}`);
  const named = references.map((node) => byName.get(nameOf(node)!));
  for (const [i, node] of references.entries()) if (named[i]) node.column_names = [named[i].alias];

  // DuckDB suggests a name from among the columns that it has.
  const shown = named.every(Boolean)
    ? visible.filter((column) => named.includes(column) || column.name === "symbol")
    : visible;
  const columns = shown.map(({ alias, type }) => ({ name: alias, type }));
  const own = new Map<Term, Syntax[]>();
  /** Writes the SQL of the terms so far, and binds an expression of them. */
  function bind(node: Syntax, complain: Refuse): Pick<Expression, "sql" | "type"> {
    const [sql, ...others] = toSql([node, ...[...own.values()].flat()]);
    for (const [term, nodes] of own) {
      term.sql = others.shift()!;
      if (nodes.length > 1) term.blind = others.shift()!;
    }
    return { sql: sql!, type: typeOf(sql!, [...own.keys()], columns, complain) };
  }
  for (const window of descendants(root).filter(isWindow))
    hoist(window, own, scope, (node) => quietly(() => bind(node, fail).type));
  const bound = bind(root, (message) =>
    refuse(
      /GROUP BY/.test(message)
        ? "aggregates without a window. Add one, as in avg(close) over (w rows 19 preceding)."
        : `${message.replaceAll(ALIAS, "")} It sees the bar and earlier features, and no label.`,
    ),
  );
  return { ...bound, uses: usesOf(root), suspects: [...own.keys()].flatMap(({ name, blind }) => (blind ? name : [])) };
}

function selectOf(text: string): string {
  return `select (\n${text}\n) as feature ${WINDOWS}`;
}

export function expectExpressions(texts: string[]): void {
  parseAhead(texts.map(selectOf));
}

function parse(text: string, refuse: Refuse): Syntax {
  const {
    tables: [table],
    root,
  } = parseQuery(selectOf(text), refuse);
  if (table) refuse(`reads ${table}, and may read no table. Join another dataset with an asof feature.`);
  const { type, select_list = [], from_table, where_clause } = root;
  if (type !== "SELECT_NODE" || select_list.length !== 1 || from_table?.type !== "EMPTY" || where_clause) {
    refuse("must be one expression, such as (high - low) / close.");
  }
  if (descendants(select_list[0]).some((node) => node.class === "SUBQUERY" || node.class === "STAR")) {
    refuse("holds a subquery or *. Name columns, and use windows such as avg(close) over (w rows 19 preceding).");
  }
  return select_list[0]!;
}

function usesOf(node: Syntax): string[] {
  return [...new Set(descendants(node).flatMap((own) => (nameOf(own) ? own.column_names!.slice(-1) : [])))];
}

/** Puts a term in a window's place, and notes in `own` the trees of its `sql` and its `blind`. Inner windows come first. */
function hoist(
  window: Window,
  own: Map<Term, Syntax[]>,
  scope: Scope,
  typeOf: (node: Syntax) => string | undefined,
): void {
  const { terms, interval, least, refuse } = scope;
  const expand = ownFunction(window, refuse);
  const holdsLater = holdsRestOfSession(window, interval);
  const confined = confine(window, interval);
  const values = window.arguments.map(({ expression }) => expression);
  const take = (node: Syntax, pass: Term["pass"]): Syntax => {
    const blind = confined.ahead > 0 || holdsLater ? [values[0] ?? template("null")] : [];
    const term = terms.shared(
      JSON.stringify({ ...node, alias: "" }),
      { sql: "", uses: usesOf(node), pass, ...(!confined.bySecurity && { across: true }) },
      confined,
    );
    own.set(term, [node, ...blind]);
    return columnRef(term.name);
  };
  const counts = least !== undefined && window.type === "WINDOW_AGGREGATE" && !/^count/i.test(window.function_name);
  const both = "count(if(x is not null and y is not null, 1, null)) over ()";
  const count = counts && templateOver(window, both, { x: values[0], y: values[1] ?? values[0] });
  if (expand && !confined.oneRowATime)
    refuse(`calls ${window.function_name} over a window that is not one security in time order. Use w.`);
  const pass = expand ? "window" : fixOrder(window, confined.oneRowATime, typeOf);
  const value = take(expand ? expand() : { ...window }, pass);
  replaceNode(window, count ? template(`if(n >= ${least}, v, null)`, { n: take(count, "window"), v: value }) : value);
}

const HIDDEN = columnsOf({
  _series: "integer",
  _spell: "integer",
  _world: "integer",
  _native: "boolean",
  [NEEDED]: "boolean",
  _step: "integer",
  _shares: "double",
});

/** Binds an expression. With a column beside it, an aggregate that lacks its window is an error. */
function typeOf(sql: string, terms: Term[], columns: ColumnSpec[], refuse: Refuse): ColumnSpec["type"] {
  const id = columns.some(({ name }) => name === "security_id") ? [] : columnsOf({ security_id: "text" });
  const nulls = [...columns, ...id, ...HIDDEN].map(
    ({ name, type }) => `null::${SQL_TYPES[type]} as ${identifier(name)}`,
  );
  const rows = terms.reduce(
    (inner, term) => `select *, ${term.sql} as ${term.name} from (${inner})`,
    `select ${nulls.join(", ")}`,
  );
  const query = `select symbol, ${sql} as feature from (${rows})`;
  return remember(types, shapeOf(query, terms), () => describeQuery(query, {}, refuse)[1]!.type);
}

const types = new Map<string, ColumnSpec["type"]>();

/** A panel often has one expression over many lengths of window. Those bind alike, and asking DuckDB takes time. */
function shapeOf(query: string, terms: Term[]): string {
  const places = new Map(terms.map(({ name }, i) => [name, `_t#${i}`]));
  return query
    .replace(/\b_t\d+\b/g, (name) => places.get(name) ?? name)
    .replace(/\b\d{1,6}(?=(, 0\))? PRECEDING)/g, "#");
}

function fail(message: string): never {
  throw new Error(message);
}

/** Undefined for a type that no column can have, such as an interval. */
function quietly(typeOf: () => string): string | undefined {
  try {
    return typeOf();
  } catch {
    return undefined;
  }
}
