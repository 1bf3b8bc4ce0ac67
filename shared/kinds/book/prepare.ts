/** Goes over a book's file in its order, and adds the rows `clear` and `gap` where the vendor only implies them. */

import { DAY, SECOND } from "../../base/day.ts";
import { type ArrayType, Room } from "../../base/room.ts";
import { type Block, type Scanned, UnreadableFile } from "../../decode/types.ts";
import { keptField } from "../../judge/decode.ts";
import { gather } from "../../judge/prices/order.ts";
import type { Preparer } from "../../judge/prices/place.ts";
import { Feed, isDatabento, MARK, withoutFeed } from "../../judge/ticks/feed.ts";
import { ACTION } from "./events.ts";
import { Sequence } from "./sequence.ts";
import type { BookSettings } from "./settings.ts";
import { translate } from "./translate.ts";

/** A row to add, before the one that implies it. */
type Implied = [row: number, action: number];

export class BookPreparer implements Preparer {
  private readonly settings: BookSettings;
  private readonly feed: Feed;
  private readonly room = new Room();
  private readonly sequence = new Sequence();
  /** By symbol: the time of its last row if that was of a snapshot, and whether the vendor doubted that row. */
  private readonly snapshots: number[] = [];
  private readonly doubted: boolean[] = [];
  private readonly owed = new Set<number>();

  constructor(settings: BookSettings) {
    this.settings = settings;
    this.feed = new Feed(settings, true);
  }

  get isRecording(): boolean {
    return this.feed.isRecording;
  }

  prepare(read: Block): Block {
    const { feed, settings } = this;
    const { marks, symbols } = feed.mark(read);
    feed.readPrices(read, read.numbers.price!);
    translate(read, marks, settings, feed, this.room.reset());
    feed.date(read, marks, symbols);
    const implied = this.impliedIn(read, marks, symbols);
    const block = withoutFeed(read, "snapshot", "sequence", "previous");
    return implied.length === 0 ? block : this.withRows(block, implied);
  }

  finish(file: Scanned): void {
    this.feed.finish(file);
    const { forwards, backwards } = this.feed.steps;
    if (backwards > forwards) {
      const message = "the file runs newest first, and a book is replayed in the order of its rows";
      throw new UnreadableFile("unreadable-file", message, "Get it in the order in which the vendor sent it.");
    }
    if (this.sequence.isCounter) return;
    throw new UnreadableFile(
      "columns",
      `column ${file.layout.columns.sequence![0]} often skips numbers, so it cannot show where events were lost`,
      "If it also counts messages that the file was never to hold, set columns: { sequence: null }.",
    );
  }

  private impliedIn(block: Block, marks: Uint16Array, symbols: Int32Array): Implied[] {
    const { snapshots, doubted } = this;
    const { ts, received, sequence, previous } = block.numbers;
    const action = block.texts.action!.codes;
    // Databento's numbers are those of a whole channel. It flags the gaps itself.
    const numbers = isDatabento(block) ? undefined : sequence;
    const longest = isDatabento(block) ? SECOND : 0;
    const implied: Implied[] = [];
    for (let row = 0; row < block.rows; row++) {
      const [mark, symbol] = [marks[row]!, symbols[row]!];
      const isClear = action[row] === ACTION.clear;
      const time = mark & MARK.snapshot ? received?.[row] || ts![row]! : Number.NaN;
      const starts = !isClear && !Number.isNaN(time) && !(time - snapshots[symbol]! <= longest);
      const isLost =
        numbers !== undefined &&
        !Number.isNaN(numbers[row]) &&
        this.sequence.follows(
          symbol,
          Math.floor(ts![row]! / DAY),
          numbers[row]!,
          previous?.[row] ?? Number.NaN,
          isClear || !Number.isNaN(time),
        );
      if (mark & MARK.skipped) {
        // The symbol's next wanted row is told of the loss.
        if (isLost) this.owed.add(symbol);
        continue;
      }
      const isDoubted = (mark & MARK.doubtful) !== 0 && !isClear;
      const isOwed = this.owed.size > 0 && this.owed.delete(symbol) && !isClear && !starts;
      if (starts) implied.push([row, ACTION.clear]);
      if (isLost || isOwed || (isDoubted && (starts || !doubted[symbol]))) implied.push([row, ACTION.gap]);
      snapshots[symbol] = time;
      doubted[symbol] = isDoubted;
    }
    return implied;
  }

  /** An added row has the line, symbol and time of the one after it, and goes wherever that does. */
  private withRows(block: Block, implied: Implied[]): Block {
    const { room } = this;
    const rows = block.rows + implied.length;
    const sources = room.take(Uint32Array, rows);
    for (let [at, added] = [0, 0]; at < rows; at++) {
      sources[at] = at - added;
      if (implied[added]?.[0] === sources[at]) added++;
    }
    const spread = <T extends Float64Array | Int32Array | Uint8Array>(column: T): T =>
      gather(column, sources, room.take(column.constructor as ArrayType<T>, rows));
    const each = <T>(columns: Record<string, T>, make: (column: T) => T): Record<string, T> =>
      Object.fromEntries(Object.entries(columns).map(([name, column]) => [name, make(column)]));
    const numbers = each(block.numbers, spread);
    const texts = each(block.texts, ({ values, codes }) => ({ values, codes: spread(codes) }));
    const [lines, faults] = [sources.map((row) => block.lines[row]!), spread(block.faults)];
    const emptied = [
      "side",
      "price",
      "size",
      "order_id",
      ...(this.settings.keep ?? []).map(({ name }) => keptField(name)),
    ];
    for (const [added, [row, action]] of implied.entries()) {
      texts.action!.codes[row + added] = action;
      faults[row + added] = 0;
      for (const name of emptied) {
        if (numbers[name]) numbers[name][row + added] = Number.NaN;
        if (texts[name]) texts[name].codes[row + added] = -1;
      }
    }
    return { rows, lines, faults, numbers, texts, nanos: each(block.nanos, spread) };
  }
}
