import { DAY, type Day, LAST_DAY, NO_DAY } from "../../base/day.ts";
import { byteOrder } from "../../base/text.ts";
import { inRegularHours, sessionOn, withinExtendedHours } from "../../calendar/grid.ts";
import type { Session } from "../../calendar/types.ts";
import type { Arrival, Dataset } from "../../dataset/kind.ts";
import { dayOfPath, type PathFacts } from "../../dataset/pattern.ts";
import { type Decoded, FAULT, type TextColumn } from "../../decode/types.ts";
import { meaningOf, symbolColumn } from "../symbols.ts";
import type { PriceDataset } from "./settings.ts";

/** What becomes of a row. Up to `wrongSession` it is part of a slice; from `start` on a setting drops it unjudged. */
export const FATE = {
  sliced: 0,
  wrongSession: 1,
  /** It cannot be read well enough to tell its slice. */
  unplaced: 2,
  /** It is outside the month or year that the path names. */
  outsidePath: 3,
  /** It is so far ahead that no partition should be made for it. */
  future: 4,
  start: 5,
  end: 6,
  symbols: 7,
  extendedHours: 8,
} as const;

/** Where each of a file's rows belongs, in the file's order. */
export interface Placed {
  /** The lake's symbols, in byte order. */
  symbols: string[];
  /** An index into `symbols`, or -1. */
  symbol: Int32Array;
  session: Int32Array;
  /** When the row starts, or NaN. */
  ts: Float64Array;
  fate: Uint8Array;
}

/** What the column `ts` of a file means. By default it is the time at which a row starts. */
export interface Stamps {
  /** It holds the date of a row that covers a whole session. */
  dated?: boolean;
  /** It holds the time at which a row ends, and this gives its start. */
  startOf?: ((session: Session | undefined, end: number) => number) | undefined;
}

export function placeRows(arrival: Arrival<PriceDataset>, decoded: Decoded, stamps: Stamps): Placed {
  const { dataset, path, delivery } = arrival;
  const { rows } = decoded;
  const placed: Placed = {
    symbols: [],
    symbol: new Int32Array(rows),
    session: new Int32Array(rows),
    ts: new Float64Array(rows),
    fate: new Uint8Array(rows),
  };
  if (stamps.dated) placeDates(dataset, decoded.numbers.ts!, placed);
  else placeTimes(dataset, stamps, decoded.numbers.ts!, placed);
  placeSessions(dataset, path, dataset.calendar.dayAt(delivery.knownAt), placed);
  placeSymbols(dataset, symbolColumn(dataset, decoded, path), placed);
  // A cut is reported even when the row it fell in was not wanted.
  if (decoded.faults[rows - 1] === FAULT.cut && placed.fate[rows - 1]! >= FATE.start) {
    placed.fate[rows - 1] = FATE.unplaced;
    if (dayOfPath(path) === undefined) placed.session[rows - 1] = NO_DAY;
  }
  return placed;
}

function placeDates({ calendar }: Dataset, dates: Float64Array, { session, ts }: Placed): void {
  for (let row = 0; row < dates.length; row++) {
    const day = dates[row]!;
    const readable = Math.abs(day) <= LAST_DAY;
    session[row] = readable ? day : NO_DAY;
    ts[row] = readable ? (sessionOn(calendar, day)?.open ?? day * DAY) : Number.NaN;
  }
}

function placeTimes(dataset: PriceDataset, { startOf }: Stamps, times: Float64Array, placed: Placed): void {
  const { calendar, settings } = dataset;
  const drop = settings.extendedHours === "drop";
  let session: Session | undefined;
  let day = NO_DAY;
  for (let row = 0; row < times.length; row++) {
    const time = times[row]!;
    if (!(Math.abs(time) <= LAST_DAY * DAY)) {
      // Rows come in order, so the slice of the row before is the one that would be a row short.
      placed.session[row] = day;
      placed.ts[row] = Number.NaN;
      continue;
    }
    const within = startOf ? time - 1 : time;
    if (!session || within < session.open || within >= session.close) {
      const first = day === NO_DAY;
      day = calendar.dayAt(within);
      session = sessionOn(calendar, day);
      if (first) placed.session.fill(day, 0, row);
    }
    const start = startOf ? startOf(session, time) : time;
    placed.session[row] = day;
    placed.ts[row] = start;
    if (drop && session && !inRegularHours(session, start) && withinExtendedHours(session, start)) {
      placed.fate[row] = FATE.extendedHours;
    }
  }
}

function placeSessions({ start, end }: Dataset, { span }: PathFacts, today: Day, { session, fate }: Placed): void {
  for (let row = 0; row < session.length; row++) {
    if (span && (session[row]! < span.from || session[row]! > span.to)) {
      if (session[row] !== NO_DAY) fate[row] = span.from === span.to ? FATE.wrongSession : FATE.outsidePath;
      session[row] = span.from === span.to ? span.from : NO_DAY;
    }
    const day = session[row]!;
    if (day === NO_DAY) fate[row] = fate[row] === FATE.outsidePath ? FATE.outsidePath : FATE.unplaced;
    else if (day < start) fate[row] = FATE.start;
    else if (day > end) fate[row] = FATE.end;
    else if (day > today + 1) fate[row] = FATE.future;
  }
}

function placeSymbols({ settings }: Dataset, { values, codes }: TextColumn, placed: Placed): void {
  const meanings = values.map((spelling) => meaningOf(settings, spelling));
  placed.symbols = [...new Set(meanings.flatMap((lives) => lives?.map(({ symbol }) => symbol) ?? []))].sort(byteOrder);
  const ranks = new Map(placed.symbols.map((symbol, rank) => [symbol, rank]));
  const choices = meanings.map((lives) =>
    lives?.map(({ symbol, from, to }) => ({ rank: ranks.get(symbol)!, from, to })),
  );
  const { symbol, session, fate } = placed;
  for (let row = 0; row < codes.length; row++) {
    const lives = choices[codes[row]!];
    const day = session[row]!;
    let rank = -1;
    if (lives) for (const life of lives) if (day === NO_DAY || (day >= life.from && day <= life.to)) rank = life.rank;
    symbol[row] = rank;
    if (rank < 0 && fate[row]! < FATE.start) fate[row] = lives ? FATE.symbols : FATE.unplaced;
  }
}
