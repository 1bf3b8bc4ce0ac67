import { remember } from "../../base/collections.ts";
import { DAY, type Day, LAST_DAY, NO_DAY } from "../../base/day.ts";
import { Room } from "../../base/room.ts";
import type { Span } from "../../base/span.ts";
import { byteOrder } from "../../base/text.ts";
import { inRegularHours, sessionOn, withinExtendedHours } from "../../calendar/grid.ts";
import type { Session } from "../../calendar/types.ts";
import type { Arrival, Dataset } from "../../dataset/kind.ts";
import { dayOfPath } from "../../dataset/pattern.ts";
import type { Block, Layout, Scanned } from "../../decode/types.ts";
import { FAULT } from "../../decode/types.ts";
import type { Numbers, Texts } from "../../table/rows.ts";
import type { Life } from "../symbols.ts";
import { meaningOf, symbolColumn } from "../symbols.ts";
import { unwantedRows } from "../where.ts";
import { placeDates } from "./daily.ts";
import { dayAhead } from "./overnight.ts";
import type { PriceDataset } from "./settings.ts";
import { requireOwnDays } from "./shifted-days.ts";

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
  where: 9,
} as const;

/** Rows of a file, with where each belongs. Those of one symbol are in the file's order. */
export interface Placed extends Block {
  /** The `Placer`'s number for it, or -1. */
  symbol: Int32Array;
  session: Int32Array;
  fate: Uint8Array;
  /** `ts` is when the row starts, or NaN. */
  numbers: Numbers & { ts: Float64Array };
}

/** What a kind says of its files. By default their column `ts` is the time at which a row starts. */
export interface Traits {
  /** `ts` holds the date of a row that covers a whole session. */
  dated?: boolean;
  /** `ts` holds the time at which a row ends, and this gives its start. */
  startOf?: ((session: Session | undefined, end: number) => number) | undefined;
  /** The field that says how much was traded, if one does. */
  volume?: string;
  /** Rows of a closed day are of the session that `dayAhead` gives. */
  hasPreOpen?: boolean;
  /** Whether `extendedHours: drop` leaves out a row that is outside regular hours. By default, within extended ones. */
  mayDrop?(block: Block, row: number, session: Session): boolean;
  /** Most rows are let by at any hour, whatever `extendedHours` says. */
  anyHour?: boolean;
  /** Called for each pass over the file. */
  preparer?(): Preparer;
  /** Throws `UnreadableFile` if the columns that were read may not be the right ones. */
  checkColumns?(layout: Layout, hasVolume: boolean): void;
}

/** Goes over a file's rows in its order, before they are placed. */
export interface Preparer {
  /** It takes over the block, and may add rows. */
  prepare(block: Block): Block;
  /** The file is the recording of a live feed, as Databento's and Tardis's are. Known from the first block on. */
  readonly isRecording: boolean;
  /** After the last block. Throws `UnreadableFile`. */
  finish(file: Scanned): void;
}

/** A symbol's number, and the dates on which a vendor's spelling means it. */
type Choice = Span & { id: number };

/** Places one file's rows, block after block. */
export class Placer {
  /** The lake's symbols, numbered as they were met. */
  readonly symbols: string[] = [];
  /** By a symbol's number, how the file spells it. */
  readonly spellings: Set<string>[] = [];
  readonly ids = new Map<string, number>();
  /** By the code of a spelling. Undefined for one that is no symbol. */
  private readonly choices: (Choice[] | undefined)[] = [];
  private sorted: number[] = [];
  private readonly arrival: Arrival<PriceDataset>;
  private readonly traits: Traits;
  private readonly room = new Room();
  private readonly unwanted: ReturnType<typeof unwantedRows>;
  /** The session of the last row that had a time. */
  private day = NO_DAY;

  constructor(arrival: Arrival<PriceDataset>, traits: Traits) {
    this.arrival = arrival;
    this.traits = traits;
    this.unwanted = unwantedRows(arrival.dataset.settings);
  }

  /** The symbols' numbers, in the byte order of their names. */
  inOrder(): number[] {
    const { symbols } = this;
    if (this.sorted.length < symbols.length)
      this.sorted = [...symbols.keys()].sort((a, b) => byteOrder(symbols[a]!, symbols[b]!));
    return this.sorted;
  }

  /** It takes over the block, and overwrites the last result. */
  place(block: Block): Placed {
    const { dataset, path, delivery } = this.arrival;
    const { rows } = block;
    const room = this.room.reset();
    // Field by field: a spread would give each block a shape of its own, which undoes the loops' compiled code.
    const placed = {
      rows,
      lines: block.lines,
      faults: block.faults,
      numbers: block.numbers,
      texts: block.texts,
      nanos: block.nanos,
      symbol: room.take(Int32Array, rows),
      session: room.take(Int32Array, rows),
      fate: room.take(Uint8Array, rows),
    } as Placed;
    if (this.traits.dated) placeDates(dataset, block, placed.session);
    else this.day = placeTimes(dataset, this.traits, placed, this.day);
    const ahead = (day: Day): Day => (this.traits.hasPreOpen ? dayAhead(dataset.calendar, day) : day);
    const span = path.span && dayOfPath(path) === undefined ? { ...path.span, to: ahead(path.span.to) } : path.span;
    placeSessions(dataset, span, dayOfPath(path), ahead(dataset.calendar.dayAt(delivery.knownAt)), placed);
    this.unwanted?.(block).forEach((isUnwanted, row) => {
      if (isUnwanted) leaveOut(placed, row);
    });
    this.placeSymbols(symbolColumn(dataset, block, path), placed);
    const symbolAt = (row: number): string | undefined =>
      placed.fate[row] === FATE.sliced ? this.symbols[placed.symbol[row]!] : undefined;
    if (this.traits.dated) requireOwnDays(dataset.calendar, placed.session, symbolAt);
    // A cut is reported even when the row it fell in was not wanted.
    if (block.faults[rows - 1] === FAULT.cut && placed.fate[rows - 1]! >= FATE.start) {
      placed.fate[rows - 1] = FATE.unplaced;
      if (dayOfPath(path) === undefined) placed.session[rows - 1] = NO_DAY;
    }
    return placed;
  }

  private placeSymbols({ values, codes }: Texts, { symbol, session, fate }: Placed): void {
    const { choices, ids, symbols } = this;
    const choose = ({ symbol: name, from, to }: Life): Choice => ({
      id: remember(ids, name, () => symbols.push(name) - 1),
      from,
      to,
    });
    for (const spelling of values.slice(choices.length)) {
      const own = meaningOf(this.arrival.dataset.settings, spelling)?.map(choose);
      choices.push(own);
      for (const { id } of own ?? []) this.spellings[id] = (this.spellings[id] ?? new Set()).add(spelling);
    }
    const always = Int32Array.from(choices, (own) =>
      own?.length === 1 && own[0]!.from === -Infinity && own[0]!.to === Infinity ? own[0]!.id : -1,
    );
    for (let row = 0; row < codes.length; row++) {
      const code = codes[row]!;
      let id = code < 0 ? -1 : always[code]!;
      if (id < 0) {
        const [lives, day] = [choices[code], session[row]!];
        for (const life of lives ?? []) if (day === NO_DAY || (day >= life.from && day <= life.to)) id = life.id;
        if (id < 0 && fate[row]! < FATE.start) fate[row] = lives ? FATE.symbols : FATE.unplaced;
      }
      symbol[row] = id;
    }
  }
}

/** `before` is the session of the row before the first. Returns that of the last. */
function placeTimes({ calendar, settings }: PriceDataset, traits: Traits, placed: Placed, before: Day): Day {
  const { startOf, hasPreOpen, mayDrop } = traits;
  const { ts } = placed.numbers;
  const drop = settings.extendedHours === "drop";
  const latest = LAST_DAY * DAY;
  let session: Session | undefined;
  let [day, open, close] = [before, Number.NaN, Number.NaN];
  for (let row = 0; row < ts.length; row++) {
    const time = ts[row]!;
    const within = startOf ? time - 1 : time;
    if (!(within >= open && within < close)) {
      if (!(Math.abs(time) <= latest)) {
        // Rows come in order, so the slice of the row before is the one that would be a row short.
        placed.session[row] = day;
        ts[row] = Number.NaN;
        continue;
      }
      const first = day === NO_DAY;
      day = calendar.dayAt(within);
      session = sessionOn(calendar, day);
      if (!session && hasPreOpen) {
        day = dayAhead(calendar, day);
        session = sessionOn(calendar, day);
      }
      open = session?.open ?? Number.NaN;
      close = session?.close ?? Number.NaN;
      if (first) placed.session.fill(day, 0, row);
    }
    placed.session[row] = day;
    if (startOf) ts[row] = startOf(session, time);
    if (drop && session && !inRegularHours(session, ts[row]!)) {
      if (mayDrop?.(placed, row, session) ?? withinExtendedHours(session, ts[row]!))
        placed.fate[row] = FATE.extendedHours;
    }
  }
  return day;
}

/** `span` has the sessions that the path allows, and `named` is the one that it names. */
function placeSessions(
  { start, end }: Dataset,
  span: Span | undefined,
  named: Day | undefined,
  today: Day,
  { session, fate }: Placed,
): void {
  const [first, last] = [Math.max(start, span?.from ?? start), Math.min(end, today + 1, span?.to ?? end)];
  for (let row = 0; row < session.length; row++) {
    if (session[row]! >= first && session[row]! <= last) continue;
    if (span && (session[row]! < span.from || session[row]! > span.to)) {
      if (session[row] !== NO_DAY) fate[row] = named === undefined ? FATE.outsidePath : FATE.wrongSession;
      session[row] = named ?? NO_DAY;
    }
    const day = session[row]!;
    if (day === NO_DAY) fate[row] = fate[row] === FATE.outsidePath ? FATE.outsidePath : FATE.unplaced;
    else if (day < start) fate[row] = FATE.start;
    else if (day > end) fate[row] = FATE.end;
    else if (day > today + 1) fate[row] = FATE.future;
  }
}

/** A row that is in no partition is dropped from none. */
function leaveOut({ fate, session }: Placed, row: number): void {
  if (fate[row] === FATE.start || fate[row] === FATE.end) return;
  if (fate[row] === FATE.future) session[row] = NO_DAY;
  fate[row] = FATE.where;
}
