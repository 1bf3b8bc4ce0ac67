/** What a user's query reads and returns, by DuckDB's own parser and binder. */

import { identifier, literal, selectFiles } from "../../table/duckdb.ts";
import type { ColumnSpec, Table } from "../../table/table.ts";
import { ask, rowsOf } from "./ask.ts";

export type Refuse = (message: string) => never;

/** A node of DuckDB's syntax tree: the members that barlake looks at. */
export interface Syntax {
  type?: string;
  class?: string;
  function_name?: string;
  column_names?: string[];
  arguments?: unknown[];
  qualified_name?: { path?: string[] };
  function?: Syntax;
  child?: Syntax;
  cte_name?: string;
  cte_map?: { map?: { key: string; value: unknown }[] };
  modifiers?: Syntax[];
  sample?: unknown;
  select_list?: Syntax[];
  from_table?: Syntax;
  where_clause?: Syntax | null;
  literal?: { kind: string; text: string };
}

/** Table functions that make rows from their arguments alone. */
const PURE_TABLES = new Set(["range", "generate_series", "unnest", "json_each", "json_tree"]);

/** What DuckDB's catalog does not list as changeable: macros, and functions of the clock or of DuckDB itself. */
const UNSTEADY =
  /^(current_.*|localtime(stamp)?|ago|pg_.*|version|json_serialize_plan|get_block_size|reservoir_quantile)$/;

/** These need no parentheses, so they parse as columns. */
const UNSTEADY_WORDS = /^(current_(date|time|timestamp|catalog|schema|user|role)|localtime(stamp)?)$/;

const CHANGEABLE =
  "select function_name from duckdb_functions() where stability <> 'CONSISTENT' and function_name <> 'error'";
let changeable: Set<string> | undefined;

function isUnsteady({ class: kind, function_name = "", column_names = [], arguments: given }: Syntax): boolean {
  if (kind === "COLUMN_REF") return column_names.length === 1 && UNSTEADY_WORDS.test(column_names[0]!.toLowerCase());
  if (!function_name) return false;
  changeable ??= new Set(rowsOf(CHANGEABLE).flat());
  const name = function_name.toLowerCase();
  return changeable.has(name) || UNSTEADY.test(name) || (name === "age" && (given?.length ?? 0) < 2);
}

// biome-ignore lint/suspicious/noExplicitAny: DuckDB's whole syntax tree, handed back to it
export function readTree(json: string): any {
  // A place in the text may be 2^64 - 1, which would not survive as a number.
  return JSON.parse(json, (key, value) => (key.startsWith("query_location") ? undefined : value));
}

/** Trees that were asked for ahead, by query. */
const ahead = new Map<string, string>();

/** Parses the queries that `parseQuery` is about to get. One question takes far less time than one for each. */
export function parseAhead(queries: string[]): void {
  ahead.clear();
  const answer = queries.length > 1 && ask(`select json_serialize_sql(unnest([${queries.map(literal).join(", ")}]))`);
  if (answer && "rows" in answer) for (const [i, query] of queries.entries()) ahead.set(query, answer.rows[i]![0]!);
}

/** The tables that one SELECT reads, as it spells them, and whether it orders its rows. Refuses all that is impure. */
export function parseQuery(query: string, refuse: Refuse): { tables: string[]; ordered: boolean; root: Syntax } {
  const answer = ahead.has(query)
    ? { rows: [[ahead.get(query)!]] }
    : ask(`select json_serialize_sql(${literal(query)})`);
  if ("error" in answer) return refuse(`is not valid SQL: ${answer.error}`);
  const tree = readTree(answer.rows[0]![0]!);
  if (tree.error_type === "parser")
    refuse(`is not valid SQL: ${tree.error_message}. Put a name with - in double quotes.`);
  if (tree.error || tree.statements?.length !== 1) {
    refuse("must be one SELECT statement and nothing else. A PIVOT must list its values with IN.");
  }

  const tables = new Set<string>();
  function visit(value: unknown, outer: string[]): void {
    if (typeof value !== "object" || value === null) return;
    const { cte_map, ...node } = value as Syntax;
    // Each WITH name is seen by those after it and by the body; a recursive one also by its own second half.
    const scope = [...outer];
    for (const { key, value: body } of cte_map?.map ?? []) {
      visit(body, scope);
      scope.push(key.toLowerCase());
    }
    if (node.type === "BASE_TABLE") {
      const path = node.qualified_name!.path!;
      if (path.length > 1) refuse(`reads ${path.join(".")}. Name datasets plainly, with no schema.`);
      if (!scope.includes(path[0]!.toLowerCase())) tables.add(path[0]!);
    }
    const call = node.type === "TABLE_FUNCTION" ? (node.function?.function_name ?? "a table function") : undefined;
    if (node.type === "SHOW_REF" || (call && !PURE_TABLES.has(call.toLowerCase()))) {
      refuse(
        `uses ${call ?? "DESCRIBE, SHOW or SUMMARIZE"}. It may read other datasets and nothing else: no file, network or setting.`,
      );
    }
    if (node.sample || isUnsteady(node)) {
      const what = node.sample ? "a random sample" : (node.function_name ?? node.column_names![0]);
      refuse(`uses ${what}, which can differ from one run to the next. Use a fixed value or one from the data.`);
    }
    for (const [key, child] of Object.entries(node)) {
      visit(child, node.cte_name && key !== "left" ? [...scope, node.cte_name.toLowerCase()] : scope);
    }
  }
  const root: Syntax = tree.statements[0].node;
  visit(root, []);
  return { root, tables: [...tables], ordered: root.modifiers?.some(({ type }) => type === "ORDER_MODIFIER") ?? false };
}

const TYPES: [RegExp, ColumnSpec["type"]][] = [
  [/^(VARCHAR|UUID|ENUM\(.*\))$/, "text"],
  [/^DATE$/, "date"],
  [/^TIMESTAMP(_S|_MS| WITH TIME ZONE)?$/, "timestamp"],
  [/^(DOUBLE|FLOAT|DECIMAL\(.*\))$/, "double"],
  [/^U?(TINYINT|SMALLINT|INTEGER|BIGINT|HUGEINT)$/, "integer"],
  [/^BOOLEAN$/, "boolean"],
];

/** The columns that a query returns, given the tables that it reads. Nothing is run. */
export function describeQuery(query: string, tables: Record<string, Table>, refuse: Refuse): ColumnSpec[] {
  const empty = Object.entries(tables).map(
    ([name, { columns }]) => `create temp table ${identifier(name)} as ${selectFiles([], columns)};`,
  );
  const answer = ask(`${empty.join(" ")} describe\n${query}`);
  if ("error" in answer) return refuse(`cannot be run: ${firstLines(answer.error)}`);
  const seen = new Set<string>();
  return answer.rows.map(([name, given]) => {
    if (seen.has(name!.toLowerCase())) refuse(`returns two columns called ${name}. Rename one with AS.`);
    if (/^(part|rowid)$/i.test(name!))
      refuse(`returns a column called ${name}, a name that is taken. Rename it with AS.`);
    seen.add(name!.toLowerCase());
    const type = TYPES.find(([pattern]) => pattern.test(given!))?.[1];
    if (type) return { name: name!, type };
    const choices = "VARCHAR, DATE, TIMESTAMPTZ, DOUBLE, BIGINT or BOOLEAN";
    return refuse(`returns ${name} as ${given}, which a dataset cannot hold. Cast it to ${choices}.`);
  });
}

/** DuckDB's message without its excerpt of the statement, which is not quite the user's. */
export function firstLines(message: string): string {
  return message
    .split(/\n+LINE \d+:/)[0]!
    .replace(/\s*\n\s*/g, " ")
    .trim();
}
