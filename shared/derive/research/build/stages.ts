/** Computes terms over the frame in as few statements as their windows allow. */

import type { DuckDBConnection } from "@duckdb/node-api";
import { literal } from "../../../table/duckdb.ts";
import { termsFor } from "../features/terms.ts";
import type { Term } from "../settings.ts";
import { NEEDED } from "../settings.ts";

/**
 * Runs `finish` on SQL for the frame's rows with the columns `wanted`. DuckDB's usual way to add up a moving window groups
 * the floats by where the rows happen to lie. The terms that must be added in order get statements with another way, so
 * that a value has the same bits in every batch and under truncation.
 */
export async function withTerms(
  connection: DuckDBConnection,
  terms: Term[],
  wanted: string[],
  finish: (rows: string) => string,
): Promise<void> {
  let left = termsFor(terms, wanted);
  const feeding = new Set(
    termsFor(
      left,
      left.flatMap(({ pass, uses }) => (pass === "row" ? [] : uses)),
    ),
  );
  const sqlOf = (term: Term): string => term.sql.replaceAll(`(${NEEDED},`, feeding.has(term) ? "(true," : "(_shown,");
  let rows = "from _frame";
  let stage = 0;
  for (let pass: Term["pass"] = "window"; ; pass = pass === "window" ? "in-order" : "window") {
    const before = rows;
    let due = dueNow(left);
    for (let layer = nextLayer(due, pass); layer.length > 0; layer = nextLayer(due, pass)) {
      rows = `select *, ${layer.map((term) => `${sqlOf(term)} as ${term.name}`).join(", ")} from (${rows})`;
      due = due.filter((term) => !layer.includes(term));
      left = left.filter((term) => !layer.includes(term));
    }
    if (rows === before && left.length > 0) continue;
    const made = new Set(terms.map(({ name }) => name));
    const needed = new Set([...wanted, ...left.flatMap(({ uses }) => uses)]);
    const spent = [...made].filter((name) => !needed.has(name)).map(literal);
    const statement =
      left.length === 0
        ? finish(rows)
        : `create or replace table _stage_${++stage} as select columns(lambda c: c not in (${["''", ...spent].join(", ")})) from (${rows})`;
    await connection.run(
      `set debug_window_mode = '${pass === "in-order" ? "separate" : "window"}'; ${statement}; reset debug_window_mode`,
    );
    await connection.run(`drop table if exists _stage_${left.length === 0 ? stage : stage - 1}`);
    if (left.length === 0) return;
    rows = `from _stage_${stage}`;
  }
}

/** A statement's columns are stored, and sorted again by the next. So of the two ways, that with more terms goes last. */
function dueNow(left: Term[]): Term[] {
  const inOrder = left.filter((term) => term.pass === "in-order").map(({ name }) => name);
  const first = termsFor(left, inOrder);
  const others = left.filter((term) => term.pass === "window" && !first.includes(term));
  return inOrder.length > 0 && others.length > inOrder.length ? first : left;
}

/** The terms that can be computed next. One of a row alone waits until a window needs it, so as not to be sorted on the way. */
function nextLayer(left: Term[], pass: Term["pass"]): Term[] {
  const open = new Set(left.map(({ name }) => name));
  const isReady = ({ uses }: Term): boolean => !uses.some((name) => open.has(name));
  const windows = left.filter((term) => term.pass !== "row");
  const needed =
    windows.length > 0
      ? termsFor(
          left,
          windows.map(({ name }) => name),
        )
      : left;
  const rows = needed.filter((term) => term.pass === "row" && isReady(term));
  return rows.length > 0 ? rows : windows.filter((term) => term.pass === pass && isReady(term));
}

/** A value that is taken across securities is computed on the rows that are in their own shares, and handed to the copies. */
export function handedToCopies(terms: Term[]): Term[] {
  return terms.flatMap((term) => {
    if (!term.recalled) return [term];
    const own = `${term.name}_native`;
    const sql = `max(if(_native, ${own}, null)) over (partition by _world, security_id, _step)`;
    return [
      { ...term, name: own },
      { name: term.name, sql, uses: [own], pass: "window" },
    ];
  });
}
