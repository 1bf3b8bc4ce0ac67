/**
 * The columns that tie a book's rows to each other: `message`, `previous` and `unfinished`. They are stored because a loss
 * or an event may lie across two files or sessions. Some of their values are known only once the whole file has been read.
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

  /** The three columns of some whole slices. `none` is all NaN. */
  resolve(chunk: InOrder<BookDataset>, none: Float64Array): Rows {
    const { codes: action } = chunk.texts("action") as Texts;
    const { codes: stage } = chunk.texts("stage") as Texts;
    const unfinished = chunk.room.take(Float64Array, action.length);
    forEachSliceOf(chunk, (from, to) => {
      for (let i = from; i < to; i++) {
        const isLed = i + 1 < to && stage[i + 1] === STAGE.snapshot && action[i + 1] !== ACTION.clear;
        // Databento's first row of a day is a `clear` with no flag, and an hour may pass before the next.
        const isOpen = this.marksEnds && stage[i] === STAGE.notLast && action[i] !== ACTION.clear;
        if (isLed || isOpen) unfinished[i] = 1;
      }
    });
    if (this.lastLines.length === 0) return { message: none, previous: none, unfinished };

    const [message, previous] = [chunk.numbers("message"), chunk.numbers("previous")];
    for (let i = 0; i < previous.length; i++) if (previous[i]! < 0) previous[i] = this.sequence.before(~previous[i]!);
    this.ends ??= new Map(
      [this.keptLines, this.lastLines].flatMap((lines) => lines.flatMap((line, symbol) => [[line, symbol] as const])),
    );
    forEachSliceOf(chunk, (from, to) => {
      for (let i = to - 1; i >= from; i--) {
        const symbol = this.ends!.get(chunk.decoded.lines[chunk.rows[i]!]!);
        if (symbol !== undefined) message[to - 1] = this.sequence.through(symbol);
        if (symbol !== undefined || !mayBeDropped(action[i]!)) break;
      }
    });
    return { message, previous, unfinished };
  }
}

/** Follows one symbol's stored rows, whichever files they came from. */
export class Chain {
  private last = Number.NaN;
  /** Updates may overlap the snapshot before them, so until this time their numbers may be less than its. */
  private overlapUntil = -Infinity;

  /** Whether messages were lost before this row. */
  breaks(time: number, action: number, message: number, previous: number): boolean {
    const { last } = this;
    if (Number.isNaN(message)) {
      if (action === ACTION.clear) this.last = Number.NaN;
      return false;
    }
    this.last = message;
    if (action === ACTION.clear) this.overlapUntil = time + MINUTE;
    if (message > last) return previous > last;
    // Numbers that start again must do so from the first.
    return message < last && time > this.overlapUntil && previous > 0 && previous < message;
  }
}
