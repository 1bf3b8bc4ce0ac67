/** Goes over a book's file in its order, and adds the rows `clear` and `gap` where the vendor only implies them. */

import { DAY, SECOND } from "../../base/day.ts";
import { type ArrayType, Room } from "../../base/room.ts";
import { type Block, type Scanned, UnreadableFile } from "../../decode/types.ts";
import { keptField } from "../../judge/decode.ts";
import { gather } from "../../judge/prices/order.ts";
import type { Preparer } from "../../judge/prices/place.ts";
import { Feed, isDatabento, MARK, withoutFeed } from "../../judge/ticks/feed.ts";
import { ACTION } from "./events.ts";
import { Links } from "./links.ts";
import { Sequence } from "./sequence.ts";
import type { BookSettings } from "./settings.ts";
import { Snapshots } from "./snapshots.ts";
import { translate } from "./translate.ts";

/** A row to add, before the one that implies it. */
type Implied = [row: number, action: number];

export class BookPreparer implements Preparer {
  private readonly settings: BookSettings;
  private readonly feed: Feed;
  private readonly room = new Room();
  readonly sequence = new Sequence();
  readonly links = new Links(this.sequence);
  private readonly snapshots = new Snapshots();
  /** By symbol: whether the vendor doubted its last row. */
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
    // Databento's numbers are those of a whole channel. It flags the gaps itself.
    const message = isDatabento(read) ? undefined : read.numbers.sequence;
    const previous = message && this.room.take(Float64Array, read.rows).fill(Number.NaN);
    const implied = this.impliedIn(read, marks, symbols, previous);
    this.links.stage(read, marks, isDatabento(read) && read.texts.flags !== undefined, this.room);
    const block = withoutFeed(read, "snapshot", "sequence", "previous");
    if (message) Object.assign(block.numbers, { message, previous });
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

  /** Fills `links` with each row's stored `previous`, if the file is numbered. */
  private impliedIn(block: Block, marks: Uint16Array, symbols: Int32Array, links: Float64Array | undefined): Implied[] {
    const { snapshots, doubted } = this;
    const { ts, received, sequence, previous, price } = block.numbers;
    const [action, side] = [block.texts.action!.codes, block.texts.side!.codes];
    const slack = isDatabento(block) ? SECOND : 0;
    const implied: Implied[] = [];
    for (let row = 0; row < block.rows; row++) {
      const [mark, symbol] = [marks[row]!, symbols[row]!];
      const [isClear, isSnapshot] = [action[row] === ACTION.clear, (mark & MARK.snapshot) !== 0];
      const isNumbered = links !== undefined && !Number.isNaN(sequence![row]);
      // Where messages name the one before them, a snapshot often names none.
      const named =
        previous && (isClear || isSnapshot) && !(previous[row]! >= 0) ? -1 : (previous?.[row] ?? Number.NaN);
      const loss = isNumbered
        ? this.sequence.follows(symbol, Math.floor(ts![row]! / DAY), sequence![row]!, named, isClear || isSnapshot)
        : undefined;
      if (mark & MARK.skipped) {
        // The symbol's next wanted row is told of the loss.
        if (loss === "gap") this.owed.add(symbol);
        continue;
      }
      const time = received?.[row] || ts![row]!;
      let starts = false;
      if (isClear) snapshots.begin(symbol, time);
      else if (!isSnapshot) snapshots.end(symbol);
      else starts = snapshots.starts(symbol, time, side[row]!, price![row]!, action[row] === ACTION.add, slack);
      if (isNumbered) {
        const [line, number] = [block.lines[row]!, sequence![row]!];
        const kept = this.links.previousOf(symbol, line, action[row]!, number);
        links[row] = loss === "skip" ? number - 1 : kept;
        if (previous) this.links.name(symbol, line, named, starts || isClear);
      }
      const isDoubted = (mark & MARK.doubtful) !== 0 && !isClear;
      const isLost = (this.owed.size > 0 && this.owed.delete(symbol)) || loss === "gap";
      // A snapshot mends what was lost before it, but not what the vendor doubts of the snapshot itself.
      if (isLost) implied.push([row, ACTION.gap]);
      if (starts) implied.push([row, ACTION.clear]);
      if (isDoubted && (starts || !(isLost || doubted[symbol]))) implied.push([row, ACTION.gap]);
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
