/** Finds the nights for which some input cannot be had as it then stood. Their rows do not claim to be `known_then`. */

import type { DuckDBConnection } from "@duckdb/node-api";
import { identifier } from "../../../table/duckdb.ts";
import type { Witness } from "../settings.ts";

/** A derived dataset that had none of so many days' rows by a night, and has some now, was built after it. */
export const DAYS_WITNESSED = 14;

const DOUBTS: Record<Witness["type"], (table: string, days?: number) => string> = {
  built: (past) => `
    select n.session from _nights n join ${past} m on m._first is null and m.session between n.session - ${DAYS_WITNESSED} and n.session
    group by n.session, n.cutoff having min(m._since) > n.cutoff`,
  lost: (past, days) => `
    select n.session from _nights n join ${past} m on m._first is null and n.cutoff < m._until
    where n.session - m.session between 0 and ${days}`,
  replay: (replay) => `select day from ${replay} where mark = 'failed'`,
  panel: (panel) => `select session from ${panel} where not known_then`,
  revised: () => "select session from _nights",
  verdicts: (actions) => `select session from ${actions} where type = 'unsure'`,
};

/** Makes `_doubted`, of their sessions. Needs `_nights`. */
export async function createDoubted(connection: DuckDBConnection, witnesses: Witness[]): Promise<void> {
  const doubts = witnesses.map(
    ({ dataset, type, days }) => `insert into _doubted ${DOUBTS[type](identifier(dataset), days)};`,
  );
  await connection.run(`create table _doubted (session date); ${doubts.join(" ")}`);
}
