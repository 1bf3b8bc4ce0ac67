/** The two closes that price a roll. */

import type { DuckDBConnection } from "@duckdb/node-api";
import { dayNumber, literal } from "../../table/duckdb.ts";
import type { Traded } from "./traded.ts";

/** The old contract and the new one, in the session before a roll. */
export type Eve = [old: Traded, next: Traded];
export type Closes = [old: number, next: number];

/** In milliseconds. Closes of different times put the market's move between them into the gap. */
const NEAR = 5 * 60_000;

/** For each eve, the closes of the last bar that both have, or else their last closes if those are near in time. */
export async function closesOf(
  connection: DuckDBConnection,
  sessions: string,
  root: string,
  eves: Eve[],
): Promise<(Closes | undefined)[]> {
  const keys = eves.map(([old, next], i) => `(${i}, ${old.day}, ${old.month}, ${next.month})`);
  const read = await connection.runAndReadAll(`
    select i, close, later_close from ${sessions}
    join (values ${[...keys, "(null, null, null, null)"].join(", ")}) as eves(i, day, held, wanted)
      on day = ${dayNumber("session")} and held = contract_month and wanted = later
    where root = ${literal(root)}`);
  const shared = new Map((read.getRowsJS() as [number, number, number][]).map(([i, ...closes]) => [i, closes]));
  return eves.map(
    ([old, next], i) => shared.get(i) ?? (Math.abs(old.at - next.at) <= NEAR ? [old.close, next.close] : undefined),
  );
}
