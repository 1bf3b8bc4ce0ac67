/** DuckDB's syntax tree of an expression: reading it, changing it, and writing it as SQL again. */

import { remember } from "../../../base/collections.ts";
import { literal } from "../../../table/duckdb.ts";
import { rowsOf } from "../../sql/ask.ts";
import type { Syntax } from "../../sql/inspect.ts";
import { readTree } from "../../sql/inspect.ts";

export interface Order {
  type: string;
  null_order: string;
  expression: Syntax;
}

export interface Window extends Syntax {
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
  filter_expr: Syntax | null;
}

function syntaxOf(sql: string): ReturnType<typeof readTree> {
  return readTree(rowsOf(`select json_serialize_sql(${literal(sql)})`)[0]![0]!);
}

/** Each node after all that it holds. */
export function descendants(value: unknown): Syntax[] {
  return typeof value === "object" && value !== null ? [...Object.values(value).flatMap(descendants), value] : [];
}

export function nameOf(node: Syntax | undefined): string | undefined {
  return node?.class === "COLUMN_REF" ? node.column_names!.at(-1)!.toLowerCase() : undefined;
}

export function columnRef(name: string): Syntax {
  return { class: "COLUMN_REF", type: "COLUMN_REF", column_names: [name] };
}

export function replaceNode(node: Syntax, other: Syntax): void {
  for (const key of Object.keys(node)) Reflect.deleteProperty(node, key);
  Object.assign(node, other);
}

export function isWindow(node: Syntax): node is Window {
  return node.class === "WINDOW";
}

const parsed = new Map<string, Syntax>();

/** The tree of one of barlake's own expressions, with `values` in place of the columns of their names. */
export function template(sql: string, values: Record<string, Syntax | undefined> = {}): Syntax {
  const tree = structuredClone(
    remember(parsed, sql, () => syntaxOf(`select ${sql}`).statements[0].node.select_list[0]),
  );
  for (const node of descendants(tree)) {
    const value = Object.hasOwn(values, nameOf(node) ?? "") && values[nameOf(node)!];
    if (value) replaceNode(node, structuredClone(value));
  }
  return tree;
}

/** The same, where each `over ()` stands for the rows of `window`. `values` may hold no window. */
export function templateOver(window: Window, sql: string, values: Record<string, Syntax | undefined>): Syntax {
  const tree = template(sql, values);
  for (const node of descendants(tree).filter(isWindow)) {
    const { type, function_name, qualified_name, arguments: own, arg_orders } = node;
    Object.assign(node, structuredClone(window), { type, function_name, qualified_name, arguments: own, arg_orders });
  }
  return tree;
}

let statement: ReturnType<typeof syntaxOf>;

/** By tree. Features share many windows, and asking DuckDB takes time. */
const written = new Map<string, string>();

export function toSql(nodes: Syntax[]): string[] {
  statement ??= syntaxOf("select null");
  const trees = nodes.map((node) => {
    statement.statements[0].node.select_list = [{ ...node, alias: "" }];
    return JSON.stringify(statement);
  });
  const unwritten = trees.filter((tree) => !written.has(tree));
  const calls = unwritten.map((tree) => `json_deserialize_sql(${literal(tree)})`);
  const [answers] = calls.length > 0 ? rowsOf(`select ${calls.join(", ")}`) : [];
  for (const [i, tree] of unwritten.entries()) written.set(tree, answers![i]!.replace(/^SELECT /, ""));
  return trees.map((tree) => written.get(tree)!);
}
