/**
 * The columns that tie a book's rows to each other: `message`, `previous`, `shared` and `unfinished`. They are stored
 * because a loss or an event may lie across two files or sessions. Some values are known only once the whole file is read.
 */

import { MINUTE } from "../../base/day.ts";
import type { Room } from "../../base/room.ts";
import type { Block } from "../../decode/types.ts";
import type { InOrder } from "../../judge/prices/slicing.ts";
import { MARK } from "../../judge/ticks/feed.ts";
import { forEachSliceOf } from "../../judge/ticks/rows.ts";
import type { Rows, Texts } from "../../table/rows.ts";
import { ACTION, mayBeDropped } from "./events.ts";
import type { Sequence } from "./sequence.ts";
import type { BookDataset } from "./settings.ts";

/** What a row is of, as the codes of the column `stage` between reading and judging. */
const STAGE = { whole: 0, notLast: 1, snapshot: 2 } as const;
const STAGES = Object.keys(STAGE);

/** One pass over a file. */
export class Links {
  private readonly sequence: Sequence;
  /** By symbol: the number of its last row that is sure to be stored, that row's line, and the line of its very last. */
  private readonly kept: number[] = [];
  private readonly keptLines: number[] = [];
  private readonly lastLines: number[] = [];
  /** Where the vendor names the message before each: by a snapshot's line, the one that it follows, or NaN. */
  private readonly followed = new Map<number, number>();
  /** By symbol: the line of a snapshot, until a row has named a message. */
  private readonly waiting: (number | undefined)[] = [];
  private ends: Map<number, number> | undefined;
  /** A file that never flags the end of an event does not use that flag. */
  private marksEnds = false;

  constructor(sequence: Sequence) {
    this.sequence = sequence;
  }

  /** Gives the block its column `stage`. `isFlagged` is for Databento's, which marks the last row of each event. */
  stage(block: Block, marks: Uint16Array, isFlagged: boolean, room: Room): void {
    const codes = room.take(Int32Array, block.rows);
    for (let row = 0; row < codes.length; row++) {
      const mark = marks[row]!;
      if (mark & MARK.last) this.marksEnds = true;
      if (mark & MARK.snapshot) codes[row] = STAGE.snapshot;
      else if (isFlagged && !(mark & MARK.last)) codes[row] = STAGE.notLast;
    }
    block.texts.stage = { values: STAGES, codes };
  }

  /** Gives a wanted row's `previous`. Until the symbol has had a row that is kept, that is `~symbol`, for `resolve`. */
  previousOf(symbol: number, line: number, action: number, number: number): number {
    const previous = this.kept[symbol] ?? ~symbol;
    this.lastLines[symbol] = line;
    if (mayBeDropped(action)) return previous;
    this.kept[symbol] = number;
    this.keptLines[symbol] = line;
    return previous;
  }

  /** Takes the message that a row names. A snapshot that names none has what the first update after it names. */
  name(symbol: number, line: number, named: number, startsSnapshot: boolean): void {
    if (startsSnapshot) this.waiting[symbol] = line;
    const snapshot = this.waiting[symbol];
    if (snapshot === undefined) return;
    this.followed.set(snapshot, named >= 0 ? named : Number.NaN);
    if (named >= 0) this.waiting[symbol] = undefined;
  }

  /** The four columns of some whole slices. `none` is all NaN. */
  resolve(chunk: InOrder<BookDataset>, none: Float64Array): Rows {
    const { codes: action } = chunk.texts("action") as Texts;
    const { codes: stage } = chunk.texts("stage") as Texts;
    const unfinished = chunk.room.take(Float64Array, action.length);
    forEachSliceOf(chunk, (from, to) => {
      for (let i = from; i < to; i++) {
        const next = action[i + 1] === ACTION.gap ? i + 2 : i + 1;
        const isLed = next < to && stage[next] === STAGE.snapshot && action[next] !== ACTION.clear;
        // Databento's first row of a day is a `clear` with no flag, and an hour may pass before the next.
        const isOpen = this.marksEnds && stage[i] === STAGE.notLast && action[i] !== ACTION.clear;
        if (isLed || isOpen) unfinished[i] = 1;
      }
    });
    if (this.lastLines.length === 0) return { message: none, previous: none, shared: none, unfinished };

    const [message, previous] = [chunk.numbers("message"), chunk.numbers("previous")];
    const lineOf = (i: number): number => chunk.decoded.lines[chunk.rows[i]!]!;
    for (let i = 0; i < previous.length; i++) {
      if (previous[i]! < 0) previous[i] = this.sequence.before(~previous[i]!);
      if (action[i] === ACTION.clear) previous[i] = this.followed.get(lineOf(i)) ?? previous[i]!;
    }
    this.ends ??= new Map(
      [this.keptLines, this.lastLines].flatMap((lines) => lines.flatMap((line, symbol) => [[line, symbol] as const])),
    );
    forEachSliceOf(chunk, (from, to) => {
      for (let i = to - 1; i >= from; i--) {
        const symbol = this.ends!.get(lineOf(i));
        if (symbol !== undefined) message[to - 1] = this.sequence.through(symbol);
        if (symbol !== undefined || !mayBeDropped(action[i]!)) break;
      }
    });
    const shared = chunk.room.take(Float64Array, action.length).fill(Number(this.sequence.isShared));
    return { message, previous, shared, unfinished };
  }
}

/** The columns that a `Chain` reads, with actions as their places in `ACTIONS`. Those of numbers may be left out. */
export interface Linked {
  time: Float64Array;
  action: Float64Array | Int32Array;
  message?: Float64Array | undefined;
  previous?: Float64Array | undefined;
  shared?: Float64Array | undefined;
}

/** The messages that lie between two rows of a symbol, and the times of those rows. */
export interface Skip {
  after: number;
  through: number;
  since: number;
  until: number;
  /** The file of one of them counts all its symbols' messages together. */
  isShared: boolean;
}

/** Whether a skip's messages are other symbols', and have all come. */
export type Bridge = (skip: Skip) => boolean;

/** Follows one symbol's stored rows, whichever files they came from. */
export class Chain {
  /** The numbers show that nothing came between the last row and the one before it. */
  isLinked = false;
  private readonly bridge: Bridge;
  private last = Number.NaN;
  private since = Number.NaN;
  private wasShared = false;
  /** Updates may overlap the snapshot before them, so until this time their numbers may be less than its. */
  private overlapUntil = -Infinity;

  constructor(bridge: Bridge) {
    this.bridge = bridge;
  }

  /** Whether messages were lost before row `i`. */
  breaks(rows: Linked, i: number): boolean {
    const { last, since, wasShared } = this;
    const message = rows.message?.[i] ?? Number.NaN;
    const isClear = rows.action[i] === ACTION.clear;
    this.isLinked = false;
    if (Number.isNaN(message)) {
      if (isClear) this.last = Number.NaN;
      return false;
    }
    const [time, previous] = [rows.time[i]!, rows.previous![i]!];
    this.last = message;
    this.since = time;
    this.wasShared = rows.shared![i] === 1;
    if (isClear) this.overlapUntil = time + MINUTE;
    // `previous` passes over trades, which a setting may drop.
    this.isLinked = message > last ? previous <= last : message === last && previous === last;
    // Numbers that start again must do so from the first.
    if (!(message > last)) return message < last && time > this.overlapUntil && previous > 0 && previous < message;
    if (!(previous > last)) return false;
    const isShared = wasShared || this.wasShared;
    this.isLinked = this.bridge({ after: last, through: previous, since, until: time, isShared });
    return !this.isLinked;
  }
}
