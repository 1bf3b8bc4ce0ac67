/** A file with more rows than are held at once. Each block is sorted by symbol and spilled, and read back by symbol. */

import { batches, remember, sum } from "../../base/collections.ts";
import { asBuffer } from "../../base/content.ts";
import type { Day } from "../../base/day.ts";
import { HELD, LIMITS } from "../../base/limits.ts";
import { type ArrayType, Room } from "../../base/room.ts";
import type { Span } from "../../base/span.ts";
import { Spool } from "../../base/spool.ts";
import { courseOf } from "./course.ts";
import { type Chunk, gather, placesBySymbol, scatter } from "./order.ts";
import type { Placed } from "./place.ts";

type Values = Float64Array | Int32Array | Uint8Array;

/** Every column but the symbol, which a run's index gives. The session comes first. */
function columnsOf({ session, lines, faults, fate, numbers, nanos, texts }: Placed): Values[] {
  const codes = Object.entries(texts).flatMap(([name, column]) => (name === "symbol" ? [] : [column.codes]));
  const asSigned = new Int32Array(lines.buffer, lines.byteOffset, lines.length);
  return [session, asSigned, faults, fate, ...Object.values(numbers), ...Object.values(nanos), ...codes];
}

/** NaN is left out, since it has many spellings and fingerprints go by the bits. */
function isConstant(column: Values): boolean {
  return !Number.isNaN(column[0]) && asBuffer(column.subarray(1)).equals(asBuffer(column.subarray(0, -1)));
}

function arrayLike<T extends Values>(model: T, rows: number, room: Room): T {
  return room.take(model.constructor as ArrayType<T>, rows);
}

/** Rows of zeros, with the columns of `model`. */
function placedLike(model: Placed, rows: number, room: Room): Placed {
  const each = <T, U>(columns: Record<string, T>, make: (column: T) => U): Record<string, U> =>
    Object.fromEntries(Object.entries(columns).map(([name, column]) => [name, make(column)]));
  const { symbol: _, ...texts } = model.texts;
  return {
    rows,
    lines: room.take(Uint32Array, rows),
    faults: room.take(Uint8Array, rows),
    symbol: room.take(Int32Array, rows),
    session: room.take(Int32Array, rows),
    fate: room.take(Uint8Array, rows),
    numbers: each(model.numbers, () => room.take(Float64Array, rows)) as Placed["numbers"],
    nanos: each(model.nanos, () => room.take(Int32Array, rows)),
    texts: each(texts, ({ values }) => ({ values, codes: room.take(Int32Array, rows) })),
  };
}

/** A block is sorted in so many runs. A shorter run stays in the processor's cache, which is several times as quick. */
const RUNS_OF_BLOCK = 4;

/** Some of a block on disk, column after column. */
interface Run {
  /** For each column: where it starts, or the one value of all its rows, as a session's mostly is. */
  columns: ({ offset: number } | { value: number })[];
  /** Its symbols in order, and how many rows each has. */
  ids: Int32Array;
  counts: Uint32Array;
  /** How many of its symbols, and of its rows, have been read back. */
  next: number;
  row: number;
}

/** Some rows of a run. */
interface Piece {
  run: Run;
  from: number;
  rows: number;
}

/** A slice that is past the limit. */
export interface Oversized {
  id: number;
  session: Day;
  size: number;
}

export class Runs {
  private readonly spool = new Spool();
  private readonly runs: Run[] = [];
  private readonly totals: number[] = [];
  private room = new Room();
  private model!: Placed;
  /** The last block's runs, which go to disk while the next block is decoded. */
  private sorted = new Uint8Array(0);
  private writing: Promise<void> | undefined;

  /** `ids` are the symbols so far, in order. */
  async add(placed: Placed, ids: number[], isLast: boolean): Promise<void> {
    await this.writing;
    const most = sum(columnsOf(placed), (column) => column.byteLength);
    if (this.sorted.length < most) this.sorted = new Uint8Array(most);
    const length = Math.ceil(HELD.runRows / RUNS_OF_BLOCK);
    let size = 0;
    for (let from = 0; from < placed.rows; from += length) size = this.addRun(placed, from, from + length, ids, size);
    this.model = placedLike(placed, 0, new Room());
    this.writing = this.spool.appendAside(this.sorted.subarray(0, size));
    this.writing.catch(() => {}); // it is thrown at the next block
    if (!isLast) return;
    await this.writing;
    [this.sorted, this.writing] = [new Uint8Array(0), undefined];
  }

  /** Puts a run into `sorted` at `start`, and returns where it ends. */
  private addRun(placed: Placed, from: number, to: number, ids: number[], start: number): number {
    const room = this.room.reset();
    const [symbol, fate] = [placed.symbol.subarray(from, to), placed.fate.subarray(from, to)];
    const { places, counts, total } = placesBySymbol({ symbol, fate }, ids, room);
    const present = Int32Array.from(ids.filter((id) => counts[id]! > 0));
    const own = Uint32Array.from(present, (id) => counts[id]!);
    for (const id of ids) this.totals[id] = (this.totals[id] ?? 0) + counts[id]!;
    const { buffer } = room.take(Float64Array, total + 1);
    let end = start;
    const columns = columnsOf(placed).map((whole) => {
      const column = whole.subarray(from, to);
      if (isConstant(column)) return { value: column[0]! };
      const offset = this.spool.size + end;
      const into = new (column.constructor as ArrayType<Values>)(buffer as ArrayBuffer, 0, total + 1);
      this.sorted.set(asBuffer(scatter(column, places, into).subarray(0, total)), end);
      end += total * column.BYTES_PER_ELEMENT;
      return { offset };
    });
    this.runs.push({ columns, ids: present, counts: own, next: 0, row: 0 });
    return end;
  }

  /** The rows of a few whole symbols at a time, in the order of `ids`. Each result overwrites the one before. */
  *chunks(ids: number[]): Iterable<Chunk | Oversized> {
    this.room = new Room();
    for (let from = 0, to = 0; from < ids.length; from = to) {
      to = this.endOfChunk(ids, from);
      const rows = sum(ids.slice(from, to), (id) => this.totals[id]!);
      if (rows > HELD.runRows) yield* this.bySession(ids[from]!);
      else if (rows > 0) yield this.readSymbols(new Set(ids.slice(from, to)), rows);
    }
  }

  close(): void {
    const discard = (): void => this.spool.discard();
    // A write that is under way must not reach another file that has been given this one's descriptor.
    if (this.writing) this.writing.then(discard, discard);
    else discard();
  }

  /** A chunk ends with a full block where it can. The write step then takes each block as it is stored, with no copy. */
  private endOfChunk(ids: number[], from: number): number {
    let [to, rows, inBlock, lastFull] = [from, 0, 0, 0];
    for (; to < ids.length; to++) {
      const own = this.totals[ids[to]!]!;
      if (to > from && rows + own > HELD.runRows) return lastFull || to;
      rows += own;
      inBlock += own;
      if (inBlock >= HELD.blockRows) [inBlock, lastFull] = [0, to + 1];
    }
    return to;
  }

  /** Moves each run past its rows of these symbols, and calls `visit` for each symbol's. */
  private take(wanted: Set<number>, visit?: (id: number, rows: number) => void): Piece[] {
    return this.runs.flatMap((run) => {
      const from = run.row;
      for (; wanted.has(run.ids[run.next]!); run.next++) {
        visit?.(run.ids[run.next]!, run.counts[run.next]!);
        run.row += run.counts[run.next]!;
      }
      return run.row > from ? [{ run, from, rows: run.row - from }] : [];
    });
  }

  /** Reads a piece into the first of the run's columns, or all, from row `at` on. */
  private read({ run, from, rows }: Piece, columns: Values[], at: number): void {
    for (const [i, column] of columns.entries()) {
      const [stored, into] = [run.columns[i]!, column.subarray(at, at + rows)];
      if ("value" in stored) into.fill(stored.value);
      else this.spool.read(asBuffer(into), stored.offset + from * column.BYTES_PER_ELEMENT);
    }
  }

  private readSymbols(wanted: Set<number>, total: number): Placed {
    const chunk = placedLike(this.model, total, this.room.reset());
    let [filled, at] = [0, 0];
    const pieces = this.take(wanted, (id, rows) => {
      chunk.symbol.fill(id, filled, filled + rows);
      filled += rows;
    });
    const columns = columnsOf(chunk);
    for (const piece of pieces) {
      this.read(piece, columns, at);
      at += piece.rows;
    }
    return chunk;
  }

  /** A symbol with too many rows for one chunk is taken a few sessions at a time. */
  private *bySession(id: number): Iterable<Chunk | Oversized> {
    const spare = new Room();
    const counts = new Map<Day, { rows: number; pieces: Set<Piece> }>();
    const pieces = this.take(new Set([id]));
    for (const piece of pieces) {
      const sessions = spare.reset().take(Int32Array, piece.rows);
      this.read(piece, [sessions], 0);
      for (let from = 0, to = 0; from < sessions.length; from = to) {
        while (to < sessions.length && sessions[to] === sessions[from]) to++;
        const own = remember(counts, sessions[from]!, () => ({ rows: 0, pieces: new Set<Piece>() }));
        own.rows += to - from;
        own.pieces.add(piece);
      }
    }
    const days = [...counts.keys()].sort((a, b) => a - b);
    const course = days.length > 1 ? courseOf(() => this.each(pieces, spare)) : undefined;
    for (const group of batches(days, { items: Infinity, weight: HELD.runRows }, (day) => counts.get(day)!.rows)) {
      const size = sum(group, (day) => counts.get(day)!.rows);
      const holding = pieces.filter((piece) => group.some((day) => counts.get(day)!.pieces.has(piece)));
      if (size > LIMITS.sliceRows) yield { id, session: group[0]!, size };
      else yield { ...this.readSessions(id, holding, { from: group[0]!, to: group.at(-1)! }, size, spare), course };
    }
  }

  private *each(pieces: Piece[], room: Room): Iterable<Placed> {
    for (const piece of pieces) {
      const placed = placedLike(this.model, piece.rows, room.reset());
      this.read(piece, columnsOf(placed), 0);
      yield placed;
    }
  }

  private readSessions(id: number, pieces: Piece[], span: Span, total: number, spare: Room): Placed {
    const chunk = placedLike(this.model, total, this.room.reset());
    chunk.symbol.fill(id);
    const columns = columnsOf(chunk);
    let at = 0;
    for (const piece of pieces) {
      spare.reset();
      const read = columns.map((column) => arrayLike(column, piece.rows, spare));
      this.read(piece, read, 0);
      const [sessions, wanted] = [read[0] as Int32Array, spare.take(Uint32Array, piece.rows)];
      let rows = 0;
      for (let i = 0; i < sessions.length; i++)
        if (sessions[i]! >= span.from && sessions[i]! <= span.to) wanted[rows++] = i;
      for (const [i, column] of columns.entries()) gather(read[i]!, wanted.subarray(0, rows), column.subarray(at));
      at += rows;
    }
    return chunk;
  }
}
