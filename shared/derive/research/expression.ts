/** A user's SQL feature: checked, measured for how far its windows look, and made to give the same bits every time. */

import { DAY } from "../../base/day.ts";
import { literal } from "../../table/duckdb.ts";
import type { ColumnSpec, Table } from "../../table/table.ts";
import { ask, rowsOf } from "../sql/ask.ts";
import { describeQuery, parseQuery, type Refuse, type Syntax } from "../sql/inspect.ts";
import { EVERYTHING } from "./settings.ts";

interface Order {
  type: string;
  null_order: string;
  expression: Syntax;
}

interface Window extends Syntax {
  function_name: string;
  qualified_name: { path: string[] };
  partitions: Syntax[];
  orders: Order[];
  arg_orders: Order[];
  arguments: { expression: Syntax }[];
  start: string;
  end: string;
  start_expr: Syntax | null;
  end_expr: Syntax | null;
  ignore_nulls: boolean;
  distinct: boolean;
}

export interface Expression {
  /** To run over the frame, whose hidden columns it may name. */
  sql: string;
  type: ColumnSpec["type"];
  /** The columns that it names, in lower case. */
  names: string[];
  windows: boolean;
  /** Set if one of its windows can hold later rows: the same SQL, with the row's own value in place of that window. */
  blind?: string;
  /** In grid steps. */
  back: number;
  ahead: number;
}

const WINDOWS = "window w as (partition by security_id order by ts_event), peers as (partition by ts_event)";

export function inspectExpression(text: string, columns: ColumnSpec[], interval: number, refuse: Refuse): Expression {
  const select = (from: string): string => `select (\n${text}\n) as feature ${from} ${WINDOWS}`;
  const [table] = parseQuery(select(""), refuse).tables;
  if (table) refuse(`reads ${table}, and may read no table. Join another dataset with an asof feature.`);
  const tree = syntaxOf(select(""));
  const { type, select_list, from_table, where_clause } = tree.statements[0].node;
  if (type !== "SELECT_NODE" || select_list.length !== 1 || from_table.type !== "EMPTY" || where_clause) {
    refuse("must be one expression, such as (high - low) / close.");
  }
  const toSql = (node: Syntax): string => {
    tree.statements[0].node.select_list = [{ ...node, alias: "" }];
    return rowsOf(`select json_deserialize_sql(${literal(JSON.stringify(tree))})`)[0]![0]!.replace(/^SELECT /, "");
  };

  const nodes = descendants(select_list[0]);
  if (nodes.some((node) => node.class === "SUBQUERY" || node.class === "STAR")) {
    refuse("holds a subquery or *. Name columns, and use windows such as avg(close) over (w rows 19 preceding).");
  }
  // With a column beside it, an aggregate that lacks its window is an error.
  const probe = `select symbol, ${toSql(select_list[0])} as feature from (from "a panel's bars")`;
  const tables: Record<string, Table> = { "a panel's bars": { columns, unit: "all" } };
  const described = describeQuery(probe, tables, (message) =>
    refuse(
      /GROUP BY/.test(message)
        ? "aggregates without a window. Add one, as in avg(close) over (w rows 19 preceding)."
        : `${message} It sees the bar and earlier features, and no label.`,
    ),
  );
  const names = nodes.flatMap((node) => nameOf(node) ?? []);
  const windows = nodes.filter((node): node is Window => node.class === "WINDOW");
  const expression = select_list[0];
  const blind = structuredClone(expression);
  const twins = descendants(blind).filter((node): node is Window => node.class === "WINDOW");
  const context: Context = { interval, toSql, typeOf: (node) => typeOf(toSql(node), tables) };
  const extents = windows.map((window) => confine(window, context));
  const suspects = twins.filter((window, i) => extents[i]!.ahead > 0 || holdsRestOfSession(window, interval));
  const nothing = syntaxOf("select null").statements[0].node.select_list[0];
  for (const window of twins) {
    if (suspects.includes(window)) replace(window, window.arguments[0]?.expression ?? nothing);
    else confine(window, context);
  }
  return {
    sql: toSql(expression),
    ...(suspects.length > 0 && { blind: toSql(blind) }),
    type: described[1]!.type,
    names,
    windows: windows.length > 0,
    back: Math.max(0, ...extents.map(({ back }) => back)),
    ahead: Math.max(0, ...extents.map(({ ahead }) => ahead)),
  };
}

/** Undefined for a type that no column can have, such as an interval. */
function typeOf(value: string, tables: Record<string, Table>): ColumnSpec["type"] | undefined {
  try {
    return describeQuery(`select ${value} as value from "a panel's bars"`, tables, (message) => {
      throw new Error(message);
    })[0]!.type;
  } catch {
    return undefined;
  }
}

// biome-ignore lint/suspicious/noExplicitAny: DuckDB's whole syntax tree, handed back to it
function syntaxOf(sql: string): any {
  // A place in the text may be 2^64 - 1, which would not survive as a number.
  return JSON.parse(rowsOf(`select json_serialize_sql(${literal(sql)})`)[0]![0]!, (key, value) =>
    key.startsWith("query_location") ? undefined : value,
  );
}

function descendants(value: unknown): Syntax[] {
  return typeof value === "object" && value !== null ? [value, ...Object.values(value).flatMap(descendants)] : [];
}

function nameOf(node: Syntax | undefined): string | undefined {
  return node?.class === "COLUMN_REF" ? node.column_names!.at(-1)!.toLowerCase() : undefined;
}

function column(name: string): Syntax {
  return { class: "COLUMN_REF", type: "COLUMN_REF", column_names: [name] };
}

function replace(node: Syntax, other: Syntax): void {
  for (const key of Object.keys(node)) Reflect.deleteProperty(node, key);
  Object.assign(node, other);
}

const INSTANTS = ["ts", "ts_event", "ts_available"];
const TIMES = [...INSTANTS, "session"];
const SECURITIES = ["security_id", "symbol"];
const BY_PEERS = /^WINDOW_(RANK|RANK_DENSE|PERCENT_RANK|CUME_DIST)$/;
const BY_POSITION = /^WINDOW_(ROW_NUMBER|NTILE|LAG|LEAD|FILL)$/;

interface Context {
  interval: number;
  toSql(node: Syntax): string;
  typeOf(node: Syntax): ColumnSpec["type"] | undefined;
}

type Extent = Pick<Expression, "back" | "ahead">;

/** Tells how far a window looks, and rewrites it so that it keeps to one security and meets its rows in one order. */
function confine(window: Window, context: Context): Extent {
  const { interval, toSql } = context;
  const keys = window.partitions.map((node) => nameOf(node) ?? "");
  const sortedBy = nameOf(window.orders[0]?.expression) ?? "";
  const bySecurity = keys.some((key) => SECURITIES.includes(key));
  const oneRowATime = bySecurity && TIMES.includes(sortedBy) && (sortedBy !== "session" || interval === DAY);

  let extent: Extent = { back: EVERYTHING, ahead: EVERYTHING };
  if (keys.some((key) => TIMES.includes(key))) {
    extent = { back: 0, ahead: 0 };
  } else if (TIMES.includes(sortedBy)) {
    const countable = bySecurity && keys.every((key) => SECURITIES.includes(key));
    const rows = (node: Syntax | null | undefined): number =>
      countable && node?.literal?.kind === "INTEGER" ? Math.min(Number(node.literal.text), EVERYTHING) : EVERYTHING;
    const { back, ahead } = alongOrder(window, rows, (node) => stepsIn(toSql(node), interval));
    extent = window.orders[0]!.type === "DESCENDING" ? { back: ahead, ahead: back } : { back, ahead };
    // Counting rows only counts steps of the grid while the security has a row at each, so a window ends at a gap.
    if (countable && Math.max(back, ahead) < EVERYTHING && !/RANGE/.test(window.start)) {
      window.partitions.push(column("_spell"));
    }
  }
  if (keys.includes("symbol")) window.partitions.push(column("security_id"));
  fixOrder(window, oneRowATime, context);
  return extent;
}

function holdsRestOfSession(window: Window, interval: number): boolean {
  const keys = window.partitions.map((node) => nameOf(node) ?? "");
  if (interval === DAY || !keys.includes("session") || keys.some((key) => INSTANTS.includes(key))) return false;
  const [order] = window.orders;
  if (!order || order.type === "DESCENDING" || !INSTANTS.includes(nameOf(order.expression) ?? "")) return true;
  const unbounded = (): number => EVERYTHING;
  return alongOrder(window, unbounded, unbounded).ahead > 0;
}

/** How far it looks before and after a row in its own order. */
function alongOrder(
  window: Window,
  rows: (node: Syntax | null | undefined) => number,
  lasting: (node: Syntax) => number,
): Extent {
  const { type = "", start, end, start_expr, end_expr } = window;
  if (type === "WINDOW_LAG" || type === "WINDOW_LEAD") {
    const offset = window.arguments[1]?.expression ?? { literal: { kind: "INTEGER", text: "1" } };
    // One that is computed may be negative.
    const plain = offset.literal?.kind === "INTEGER" && Number(offset.literal.text) >= 0;
    if (!plain || window.arg_orders.length > 0) return { back: EVERYTHING, ahead: EVERYTHING };
    const far = window.ignore_nulls ? EVERYTHING : rows(offset);
    return type === "WINDOW_LAG" ? { back: far, ahead: 0 } : { back: 0, ahead: far };
  }
  if (/^WINDOW_(NTILE|PERCENT_RANK|CUME_DIST|FILL)$/.test(type)) return { back: EVERYTHING, ahead: EVERYTHING };
  if (BY_PEERS.test(type) || BY_POSITION.test(type)) return { back: EVERYTHING, ahead: 0 };
  const side = (bound: string, node: Syntax | null, word: string): number => {
    if (!bound.includes(word)) return 0;
    if (bound.endsWith("ROWS")) return rows(node);
    return bound.endsWith("RANGE") ? lasting(node!) : EVERYTHING;
  };
  return { back: side(start, start_expr, "PRECEDING"), ahead: side(end, end_expr, "FOLLOWING") };
}

/** An upper bound on the grid steps in a SQL interval, with room for short bars and for months of different lengths. */
function stepsIn(length: string, interval: number): number {
  const answer = ask(`select epoch_ms(date '2000-04-01') - epoch_ms((date '2000-04-01' - (${length}))::timestamp)`);
  const time = "error" in answer ? Number.NaN : 1.1 * Number(answer.rows[0]![0]);
  if (!(time >= 0)) return EVERYTHING;
  return Math.min(Math.ceil(time / interval + (interval === DAY ? 1 : 4 * (time / DAY + 1))), EVERYTHING);
}

const ANY_ORDER = /^(count|count_star|count_if|min|max|bool_and|bool_or|median|mad|quantile(_cont|_disc)?)$/;
const OF_A_LIST = /^(sum|avg|mean|product|stddev(_samp|_pop)?|var_samp|var_pop|variance|sem|skewness|kurtosis(_pop)?)$/;

/**
 * Rewrites a window so that it meets its rows in one fixed order. Otherwise the last digit of a sum, and the order of
 * rows that tie, would depend on DuckDB's threads. `distinct` says that no two rows of a partition tie.
 */
function fixOrder(window: Window, distinct: boolean, context: Context): void {
  const { type = "", orders, start, end } = window;
  const name = window.function_name.toLowerCase();
  if (BY_PEERS.test(type) || type === "WINDOW_FILL") return;
  const ascending = (key: string): Order => ({
    type: "ORDER_DEFAULT",
    null_order: "ORDER_DEFAULT",
    expression: column(key),
  });
  const total = [ascending("_step"), ascending("security_id")];
  const byRows = [start, end].every((bound) => /ROWS$|^UNBOUNDED/.test(bound));
  const whole = start === "UNBOUNDED_PRECEDING" && (end === "UNBOUNDED_FOLLOWING" || (!byRows && orders.length === 0));
  const aggregate = type === "WINDOW_AGGREGATE";
  const ordered = distinct || BY_POSITION.test(type) || (byRows && !(whole && aggregate));
  if (ordered && !distinct) orders.push(...total);
  if (aggregate ? ANY_ORDER.test(name) : ordered && window.arg_orders.length === 0) return;

  if (/^(sum|avg|mean)$/.test(name) && start === "UNBOUNDED_PRECEDING" && !whole && !window.distinct) {
    const value = window.arguments[0]!.expression;
    const added = context.typeOf(value);
    if (added === "double") replace(window, exactly(window, context.toSql(value), name !== "sum"));
    if (added === "double" || added === "integer" || added === "boolean") return;
  }
  if (aggregate && OF_A_LIST.test(name) && (!whole || window.distinct)) {
    // Left to itself, DuckDB adds up a moving window from partial sums that depend on where its rows happen to lie.
    const list = { ...window, function_name: "list", qualified_name: { path: ["list"] }, arg_orders: [] };
    const call = syntaxOf(`select list_aggregate(list_sort(null), ${literal(name)})`).statements[0].node.select_list[0];
    const sorted = call.arguments[0].expression.arguments[0];
    (ordered && !window.distinct ? call.arguments[0] : sorted).expression = list;
    replace(window, call);
  } else if (!window.distinct) {
    // The last key changes no order. It keeps DuckDB from dropping the others as those of the window itself.
    window.arg_orders.push(...orders, ...total, ascending("_spell"));
  }
}

/** The bits of one digit. A 128-bit sum has room for 2^31 of them. */
const DIGIT = 96;

/**
 * A running sum or mean of floats that has the same bits in any order of adding. Each float is cut into four integers
 * of `DIGIT` bits, which cover 2^-192 to 2^192, and integers add exactly. Listing each row's past to add it in order,
 * as is done for a moving window, would take quadratic time here.
 */
function exactly(window: Window, value: string, mean: boolean): Syntax {
  const x = `(${value})::double`;
  const unit = (place: number): string => `'${2 ** (DIGIT * place)}'::double`;
  const digits = [-2, -1, 0, 1].map(
    (place) => `sum(try_cast(trunc(${x} % ${unit(place + 1)} / ${unit(place)}) as hugeint)) over () * ${unit(place)}`,
  );
  const total = `${digits.join(" + ")} + max(if(abs(${x}) >= ${unit(2)}, 'nan'::double, 0)) over ()`;
  const sql = mean ? `(${total}) / count(${x}) over ()` : total;
  const result = syntaxOf(`select ${sql}`).statements[0].node.select_list[0];
  for (const node of descendants(result).filter((node): node is Window => node.class === "WINDOW")) {
    const { function_name, qualified_name, arguments: own } = node;
    Object.assign(node, window, { function_name, qualified_name, arguments: own, arg_orders: [] });
  }
  return result;
}
