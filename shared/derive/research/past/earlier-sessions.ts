/** Each security's key sessions as runs of nights had them, from the helper of earlier-marks.ts. */

import { groupBy } from "../../../base/collections.ts";
import type { Day } from "../../../base/day.ts";
import { dayNumber, literal, readObjects } from "../../../table/duckdb.ts";
import type { Case } from "../../actions/checks.ts";
import { exDatesIn } from "../../actions/days.ts";
import type { KeySession } from "../../actions/history.ts";
import type { JudgedSettings } from "../../actions/judging.ts";
import { DISPUTED, MERGED } from "../../actions/merge.ts";
import { FEWEST_MOVES } from "../../actions/moves.ts";
import { RECENT_DAYS, readSessions } from "../../actions/sessions.ts";
import type { Computation } from "../../kind.ts";
import type { Change, Era } from "./eras.ts";
import { erasOf } from "./eras.ts";

type Judging = Computation<JudgedSettings & { earlier: string }>;

/** Its `sessions` may go on after the era's nights. */
export interface SecurityEra {
  id: string;
  era: Era;
  sessions: KeySession[];
}

/** Eras that share no ticker, so that one query reads them all. `cutoffs` are by ticker. */
interface Layer {
  eras: Omit<SecurityEra, "sessions">[];
  cutoffs: Map<string, number>;
}

type Correction = Change & { symbol: string; isSlight: boolean };

/** By night, in date order. */
export async function readCutoffs({ connection, settings, view }: Judging): Promise<Map<Day, number>> {
  const found = await connection.runAndReadAll(
    `select ${dayNumber("session")}, until from ${view(settings.earlier)} where role = 'night' order by 1`,
  );
  return new Map(found.getRowsJS() as [Day, number][]);
}

export async function* sessionsByEra(
  judging: Judging,
  given: Case,
  cutoffs: Map<Day, number>,
): AsyncIterable<SecurityEra> {
  const { connection, settings, view } = judging;
  const nights = [...cutoffs.keys()];
  if (nights.length === 0) return;
  const corrections = await readObjects<Correction>(
    connection,
    `select symbol, ${dayNumber("session")} as day, until as time, role = 'slight' as "isSlight"
    from ${view(settings.earlier)} where role in ('slight', 'gross')`,
  );
  const correctionsOf = groupBy(corrections, ({ symbol }) => symbol);
  const all: Era = { from: nights[0]!, to: nights.at(-1)!, cutoff: undefined };
  const layers: Layer[] = [];
  for (const [id, sessions] of given.byId) {
    const tickers = [...new Set(sessions.map(({ symbol }) => symbol))];
    const changes = tickers
      .flatMap((ticker) => correctionsOf.get(ticker) ?? [])
      .map((own) => ({ day: bearsFrom(own, sessions), time: own.time }))
      .filter(({ day, time }) => day <= all.to && cutoffs.get(nights.find((night) => night >= day)!)! < time);
    for (const era of changes.length > 0 ? erasOf(changes, nights, cutoffs) : [all]) {
      if (era.cutoff === undefined) {
        yield { id, era, sessions };
        continue;
      }
      const free = layers.find((layer) => !tickers.some((ticker) => layer.cutoffs.has(ticker)));
      const layer = free ?? layers[layers.push({ eras: [], cutoffs: new Map() }) - 1]!;
      layer.eras.push({ id, era });
      for (const ticker of tickers) layer.cutoffs.set(ticker, era.cutoff);
    }
  }
  for (const layer of layers) yield* await readLayer(judging, given, layer);
}

/** The first day on which a correction may bear on a verdict. A slight one does so only through a step that is judged. */
function bearsFrom({ day, isSlight }: Correction, sessions: KeySession[]): Day {
  if (!isSlight) return day;
  const step = sessions.find(
    (own, i) => i > 0 && own.follows && own.day >= day - (sessions[i - 1]!.moves < FEWEST_MOVES ? RECENT_DAYS : 0),
  );
  return Math.max(day, step?.day ?? Infinity);
}

async function readLayer(judging: Judging, given: Case, { eras, cutoffs }: Layer): Promise<SecurityEra[]> {
  const { connection, settings, view } = judging;
  const { marks, earlier, inputs } = settings;
  const parted = (table: string): string =>
    `(select *, date_trunc('${inputs[marks]!.unit}', session) as part from ${view(table)})`;
  const values = [...cutoffs].map(([symbol, cutoff]) => `(${literal(symbol)}, ${cutoff})`);
  await connection.run(`
    create or replace table _marks as
    with wanted as (from (values ${values.join(", ")}) wanted(symbol, cutoff)),
    replaced as (
      select symbol, part, min(until) as until from ${parted(earlier)} join wanted using (symbol) where until > cutoff group by all
    )
    select * exclude (part) from ${parted(marks)} semi join wanted using (symbol) anti join replaced using (symbol, part)
    union all by name
    select * exclude (part, role, until) from ${parted(earlier)} semi join replaced using (symbol, part, until) where role = 'mark'`);
  const then = { ...judging, settings: { ...settings, marks: "_marks" } };
  const { byId } = await readSessions(then, exDatesIn([MERGED, DISPUTED]), given.calendar);
  // A vendor had applied the splits up to each night, as it has those up to now.
  const asApplied = (own: KeySession): KeySession => ({ ...own, through: given.byTicker.get(own.symbol)![0]!.through });
  return eras.map(({ id, era }) => ({ id, era, sessions: (byId.get(id) ?? []).map(asApplied) }));
}
