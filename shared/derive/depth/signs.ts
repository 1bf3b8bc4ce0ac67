/**
 * Follows a sign of a loss back into earlier sessions, and across to the other books of the feed. That takes a replay, so
 * it is done only for the books that may have such a sign. Import it lazily.
 */

import type { Day } from "../../base/day.ts";
import type { Stretch } from "../../calendar/types.ts";
import { dateLiteral, readObjects } from "../../table/duckdb.ts";
import { type Founded, type Reading, replayBooks } from "./books.ts";
import { EVENT_TIME, IS_CHANGE } from "./events.ts";
import { mayNotFit } from "./misfits.ts";
import type { Ending } from "./replay.ts";
import type { LossesSettings, Sequel } from "./settings.ts";
import { endsInDoubt, UNUSUAL } from "./silence.ts";
import { type BookSlice, originOf, remarkOn, sessionsBefore } from "./slices.ts";

/** A row of `LOSSES`. */
export type Loss = [
  symbol: string,
  session: Day,
  earlier: Day,
  time: number,
  shows: Sequel["shows"] | "down",
  top: Sequel["top"],
  since: Sequel["since"],
];

type Work = Reading<LossesSettings>;

/** Those that a session's own events show. */
export async function lossesShown(work: Work, day: Day): Promise<Loss[]> {
  const symbols = new Set([...(await mayNotFit(work, day)), ...(await witnessesOn(work, day))]);
  return symbols.size > 0 ? follow(work, day, day, symbols, () => ({})) : [];
}

/** Those that the `snapshots` with which a session opens show of the whole feed, if it fell silent before the last close. */
export async function lossesAtClose(work: Work, day: Day, snapshots: Map<string, Sequel>): Promise<Loss[]> {
  const eve = snapshots.size > 0 && (await work.eventsOn(sessionsBefore(work.settings, day)[0]!.day));
  if (!eve || eve.slices.size < 2 || !eve.shared.some(({ end, isHole }) => end === Infinity && !isHole)) return [];
  const found = await follow(work, day, eve.session.day, new Set(snapshots.keys()), (slice) => {
    const sequel = snapshots.get(slice.symbol)!;
    return { sequel, isInDoubt: endsInDoubt(slice, eve.session, sequel.time) };
  });
  return found.filter(([symbol, , , time]) => time === snapshots.get(symbol)!.time);
}

/** The books that may show that a silence of the whole feed was a loss: by a fault, or by a snapshot soon after it. */
async function witnessesOn(work: Work, day: Day): Promise<string[]> {
  const { settings, connection, view } = work;
  const { faulted } = remarkOn(work, day);
  const books = await readObjects<{ symbol: string; times: number[] | null }>(
    connection,
    `
    select symbol, list((${EVENT_TIME})::double) filter (seq > 0) as times from ${view(settings.from)}
    where session = ${dateLiteral(day)} and (seq = 0 or action = 'clear') group by symbol`,
  );
  if (books.length < 2 || (faulted.length === 0 && books.every(({ times }) => !times))) return [];
  const soonAfter = (pauses: Stretch[]): string[] => {
    const isSoon = (time: number): boolean => pauses.some(({ start, end }) => time >= end && time - end <= end - start);
    return [...faulted, ...books.flatMap(({ symbol, times }) => (times?.some(isSoon) ? symbol : []))];
  };
  // To know which pauses are unusual costs far more than to list them all.
  const pauses = await readObjects<Stretch>(
    connection,
    `
    select lag(last) over (order by first) as start, first as "end" from (
      select min(time)::double as first, max(time)::double as last
      from (select ${EVENT_TIME} as time from ${view(settings.from)} where session = ${dateLiteral(day)} and ${IS_CHANGE})
      group by time // 1000
    )
    qualify "end" - start > ${UNUSUAL.least}`,
  );
  if (soonAfter(pauses).length === 0) return [];
  const silences = (await work.eventsOn(day))?.shared.filter(({ isHole }) => !isHole) ?? [];
  return silences.length > 0 ? soonAfter(silences) : [];
}

/** Replays some symbols' session `on`, for the rows of `day`. */
async function follow(
  work: Work,
  day: Day,
  on: Day,
  symbols: Set<string>,
  endingOf: (slice: BookSlice) => Ending,
): Promise<Loss[]> {
  const earlier = sessionsBefore(work.settings, day).filter((session) => session.day < on);
  const books: Founded[] = [];
  for (const slice of (await work.eventsOn(on))?.slices.values() ?? [])
    if (symbols.has(slice.symbol))
      books.push({ slice, origin: await originOf(slice, on, earlier, work.eventsOn, () => true) });
  const replays = replayBooks(work, books, {
    grid: new Float64Array(),
    show: () => {},
    atClose: (silence, { close }) => [{ ...silence, end: close, isHole: false }],
  });
  const losses: Loss[] = [];
  for await (const { slice, origin, replay } of replays) {
    replay.finish(endingOf(slice));
    // An earlier session's signs are in its own rows.
    for (const { time, silences, since } of replay.signs.filter((sign) => sign.time >= slice.first)) {
      for (const { isShared, start } of silences)
        if (isShared) losses.push([slice.symbol, day, on, time, "down", null, start]);
      if (since === undefined) continue;
      for (const run of origin.runs.slice(0, -1))
        losses.push([slice.symbol, day, run.day, time, "misfit", null, since]);
    }
  }
  return losses;
}
