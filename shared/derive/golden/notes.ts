/** What each golden partition records of its vendors, for `review` and the report. */

import type { DuckDBConnection } from "@duckdb/node-api";
import { groupBy, remember } from "../../base/collections.ts";
import type { Day } from "../../base/day.ts";
import { dayNumber, readObjects } from "../../table/duckdb.ts";
import { partitioning } from "../../table/partitioning.ts";
import type { DerivedProblem } from "../kind.ts";
import type { GoldenSettings } from "./settings.ts";
import { agree, OFFERS, VOTES } from "./vote.ts";

/** Counts of one vendor's bars. */
export interface Tally {
  bars: number;
  chosen: number;
  /** Those for which another vendor has a bar too. */
  compared: number;
  /** Of `compared`, those that some other vendor confirms. */
  agreed: number;
}

/** Sessions in which a vendor's closes of a symbol were a steady multiple of the chosen ones, as after a missed split. */
export type Offset = [symbol: string, against: number, ratio: number, sessions: number, from: Day, to: Day];

export interface VendorNote extends Tally {
  rank: number;
  /** Its symbols, by whether any of their bars was chosen with no other vendor to confirm it. */
  unconfirmed: string[];
  others: string[];
  offsets: Offset[];
  /** Those of `findDisputes`, kept with the partition's first vendor. */
  doubts?: DerivedProblem[];
}

/** One for each vendor that has bars in the partition. */
export type Note = VendorNote[];

/** The share of the bars from a partition's first dissent to its last that must keep to the ratio. */
const STEADY_SHARE = 0.8;

/** How far the logarithm of a steady ratio may wander, as a share of itself. Rounding to cents moves it. */
export const WANDER = 0.1;

export async function readNotes(
  connection: DuckDBConnection,
  settings: GoldenSettings,
  doubts: DerivedProblem[],
): Promise<Record<string, Note>> {
  const { tolerance, shape } = settings;
  const bars = `
    select *, ${dayNumber(`date_trunc('${shape.table.unit}', session)::date`)} as part
    from ${OFFERS} join ${VOTES} using (symbol, slot)`;
  const confirmed = `exists (
    from ${OFFERS} o
    where o.symbol = b.symbol and o.slot = b.slot and o.rank <> b.rank and ${agree("o.close", "b.close", tolerance)})`;
  const tallies = await readObjects<VendorNote & { part: Day }>(
    connection,
    `
    select part, rank, sum(bars)::integer as bars, sum(chosen)::integer as chosen,
      sum(compared)::integer as compared, sum(agreed)::integer as agreed,
      coalesce(list(symbol order by symbol) filter (unconfirmed), []) as unconfirmed,
      coalesce(list(symbol order by symbol) filter (not unconfirmed), []) as others
    from (
      select part, rank, symbol, count(*) as bars, count_if(rank = b.chosen) as chosen,
        count_if(offers > 1) as compared, count_if(confirmed) as agreed,
        bool_or(rank = b.chosen and not confirmed) as unconfirmed
      from (select *, ${confirmed} as confirmed from (${bars}) b) b group by all
    ) group by all order by part, rank`,
  );
  const offsets = await connection.runAndReadAll(`
    with ratios as (
      select part, rank, symbol, session, chosen, ln(close / price) as gap, ${agree("close", "price", tolerance)} as agrees
      from (${bars}) where rank <> chosen and close / price > 0
    ),
    stretches as (
      select part, rank, symbol, median(gap) as middle, min(session) as starts, max(session) as ends
      from ratios where not agrees group by all
    )
    select part, rank, symbol, min(chosen), exp(middle), count(distinct session)::integer,
      ${dayNumber("min(session)")}, ${dayNumber("max(session)")}
    from ratios join stretches using (part, rank, symbol) where session between starts and ends
    group by part, rank, symbol, middle
    having count_if(not agrees and abs(gap - middle) <= greatest(${tolerance} / 2, ${WANDER} * abs(middle)))
      >= ${STEADY_SHARE} * count(*)
    order by part, rank, symbol`);

  const { of } = partitioning(shape.table.unit);
  const notes = new Map<string, Note>();
  for (const { part, ...own } of tallies) remember(notes, of(part), () => []).push({ ...own, offsets: [] });
  for (const [part, rank, ...offset] of offsets.getRowsJS() as [Day, number, ...Offset][]) {
    const vendor = notes.get(of(part))!.find((own) => own.rank === rank)!;
    vendor.offsets.push(offset);
  }
  for (const [part, own] of groupBy(doubts, ({ session }) => of(session!))) notes.get(part)![0]!.doubts = own;
  return Object.fromEntries(notes);
}
