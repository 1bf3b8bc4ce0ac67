/** A partition's `Summary`: how it is made, stored and read. */

import { type Day, NO_DAY } from "../base/day.ts";
import { byteOrder } from "../base/text.ts";
import type { PackedSessions, Revision, SessionSummary, Summary } from "../dataset/logs.ts";
import { lowestBit, type Provenance, slicesByDay } from "../dataset/provenance.ts";
import { readDocs, toDoc } from "../store/doc.ts";
import type { Entry, Store, StoredObject } from "../store/ports.ts";
import { spanOf } from "../table/partitioning.ts";

type Loaded = Pick<Provenance, "loaded" | "ranges">;

export function summariseSessions(
  { loaded, ranges }: Loaded,
  before: Summary | undefined,
  changed: Set<Day>,
  run: string,
): SessionSummary[] {
  const sessions = new Map<Day, SessionSummary>();
  for (const { day, changedBy } of before?.sessions ?? []) sessions.set(day, { day, symbols: 0, rows: 0, changedBy });
  for (const day of changed) sessions.set(day, { day, symbols: 0, rows: 0, changedBy: run });
  const add = (day: Day, symbols: number, rows: number): void => {
    const summary = sessions.get(day)!;
    summary.symbols += symbols;
    summary.rows += rows;
  };
  for (const { session, rows } of loaded) add(session, 1, rows);
  for (const [day, slices] of slicesByDay(ranges)) add(day, slices, slices);
  return [...sessions.values()].sort((a, b) => a.day - b.day);
}

export function summarisePresence({ loaded, ranges }: Loaded, firstDay: Day): NonNullable<Summary["present"]> {
  const masks = new Map<string, number>();
  const add = (symbol: string, session: Day, days: number): unknown =>
    masks.set(symbol, (masks.get(symbol) ?? 0) | (days << (session - firstDay)));
  for (const { symbol, session } of loaded) add(symbol, session, 1);
  for (const { symbol, session, days } of ranges) add(symbol, session, days);
  const symbols = [...masks.keys()].sort(byteOrder);
  return { symbols, masks: symbols.map((symbol) => masks.get(symbol)!) };
}

/** The first day of a partition, which for a table with no sessions is `NO_DAY`. */
export function firstDayOf(partition: string): Day {
  return Math.max(spanOf(partition).from, NO_DAY);
}

export function storeSummary(
  partition: string,
  summary: Summary,
  objects: StoredObject[],
): Pick<Revision, "sessions" | "summary" | "present"> {
  const { sessions: _, present, ...rest } = summary;
  const sessions: PackedSessions = {};
  for (const { day, symbols, rows, changedBy } of summary.sessions) {
    sessions[changedBy] ??= [];
    const own = sessions[changedBy];
    const alike =
      own.find((group) => group[1] === symbols && group[2] === rows) ?? own[own.push([0, symbols, rows]) - 1]!;
    alike[0] |= 1 << (day - firstDayOf(partition));
  }
  const isEmpty = Object.values(rest).every((list) => list.length === 0);
  return { sessions, summary: isEmpty ? undefined : toDoc(rest, objects), present: present && toDoc(present, objects) };
}

function unpackSessions(partition: string, packed: PackedSessions): SessionSummary[] {
  const sessions: SessionSummary[] = [];
  for (const [changedBy, groups] of Object.entries(packed)) {
    for (const [days, symbols, rows] of groups) {
      for (let mask = days; mask !== 0; mask &= mask - 1)
        sessions.push({ day: firstDayOf(partition) + lowestBit(mask), symbols, rows, changedBy });
    }
  }
  return sessions.sort((a, b) => a.day - b.day);
}

export async function readSummaries(store: Store, entries: Entry<Revision>[]): Promise<Summary[]> {
  const rests = await readDocs<Partial<Summary>>(
    store,
    entries.map(({ body }) => body.summary ?? { value: {} }),
  );
  const presences = await readDocs(
    store,
    entries.map(({ body }) => body.present ?? { value: undefined }),
  );
  return entries.map(({ name, body }, i) => {
    const summary: Summary = { sessions: unpackSessions(name, body.sessions ?? {}), findings: [], ...rests[i] };
    if (presences[i]) summary.present = presences[i];
    return summary;
  });
}

export async function readSummary(store: Store, entry: Entry<Revision>): Promise<Summary> {
  return (await readSummaries(store, [entry]))[0]!;
}
