/** What a recording of a live feed says beside its rows' values: when they were received, from where, and how sound they are. */

import { DAY, MINUTE, SECOND } from "../../base/day.ts";
import { Room } from "../../base/room.ts";
import { quote } from "../../decode/messages.ts";
import { type Block, FAULT, type Field, type Scanned, UnreadableFile } from "../../decode/types.ts";
import type { Texts } from "../../table/rows.ts";
import { SYMBOL_FIELD, TIME_FIELD } from "../fields.ts";
import type { PriceSettings } from "../prices/settings.ts";
import { unwantedRows } from "../where.ts";

const note = (...aliases: string[]): Field => ({ type: "text", aliases, optional: true, nullable: true });

/** `rtype` and `flags` are Databento's. They are read as text, since another vendor's `flags` may hold anything. */
export const FEED_FIELDS: Record<string, Field> = {
  symbol: SYMBOL_FIELD,
  ts: {
    ...TIME_FIELD,
    nanos: true,
    aliases: ["sip_timestamp", "transaction_time", ...TIME_FIELD.aliases, "participant_timestamp", "ts_recv"],
  },
  received: { type: "instant", nanos: true, aliases: ["ts_recv", "local_timestamp"], optional: true, nullable: true },
  venue: note("publisher_id"),
  rtype: note("rtype"),
  flags: note("flags"),
};

/** What is known of a row. Those up to `topOnly` are Databento's flags. */
export const MARK = {
  /** The vendor knows that it has lost events. */
  doubtful: 4,
  snapshot: 32,
  topOnly: 64,
  /** A record of `mbo`, or of another of Databento's schemas. */
  order: 1 << 8,
  noOrder: 1 << 9,
  /** The state at the end of an interval, whose `ts_event` is that of the last trade. */
  sampled: 1 << 10,
  /** Of several venues together. */
  consolidated: 1 << 11,
  /** It is faulty, or `where` leaves it out. */
  skipped: 1 << 12,
} as const;

function marksOfType(rtype: number): number {
  if (rtype === 0xa0) return MARK.order;
  const sampled = [0xc0, 0xc1, 0xc3, 0xc4].includes(rtype) ? MARK.sampled : 0;
  const consolidated = [0xb1, 0xc0, 0xc1, 0xc2].includes(rtype) ? MARK.consolidated : 0;
  return Number.isNaN(rtype) ? 0 : MARK.noOrder | sampled | consolidated;
}

/** Databento's price for none, where its CSV has whole billionths. */
const UNDEFINED_PRICE = 9.2e18;
/** In billionths this is a cent, and nothing that Databento sells costs as much. */
const UNSCALED = 1e7;
/** An exchange's times go back by less than this among rows that came in order. */
const MOST_LATE = MINUTE;

/** The last row of a symbol. */
interface Last {
  time: number;
  nanos: number;
  received: number;
  venue: number;
}

/** One pass over a file. */
export class Feed {
  /** How many rows were later than their symbol's row before, and how many earlier. */
  readonly steps = { forwards: 0, backwards: 0 };
  isRecording = false;
  private readonly settings: PriceSettings;
  private readonly isBook: boolean;
  private readonly unwanted: ReturnType<typeof unwantedRows>;
  private readonly room = new Room();
  private readonly lasts: Last[] = [];
  /** The UTC midnight before the file's first row was received. */
  private start = Number.NaN;
  private refusal: ((file: Scanned) => UnreadableFile) | undefined;

  constructor(settings: PriceSettings, isBook: boolean) {
    this.settings = settings;
    this.isBook = isBook;
    this.unwanted = unwantedRows(settings);
  }

  /** Each row's `MARK`s, and a number for its symbol. They overwrite the last block's. */
  mark(block: Block): { marks: Uint16Array; symbols: Int32Array } {
    const { rows, texts, numbers, faults } = block;
    const room = this.room.reset();
    const marks = room.take(Uint16Array, rows);
    const symbols = texts.symbol?.codes ?? room.take(Int32Array, rows);
    this.isRecording = numbers.received !== undefined || isDatabento(block);
    if (isDatabento(block)) {
      addMarks(marks, texts.flags, (flags) => flags & (MARK.doubtful | MARK.snapshot | MARK.topOnly));
      addMarks(marks, texts.rtype, marksOfType);
    }
    const [unwanted, { ts, received }] = [this.unwanted?.(block), numbers];
    for (let row = 0; row < rows; row++) {
      if (faults[row] === FAULT.missing && marks[row]! & MARK.sampled && symbols[row]! >= 0) {
        if (Number.isNaN(ts![row]) && received && !Number.isNaN(received[row])) faults[row] = FAULT.none;
      }
      if (faults[row] || symbols[row]! < 0 || unwanted?.[row]) marks[row]! |= MARK.skipped;
    }
    return { marks, symbols };
  }

  /** Gives each row the time from which it holds, so that the order of the times is that in which the rows came. */
  date(block: Block, marks: Uint16Array, symbols: Int32Array): void {
    const [ts, nanos] = [block.numbers.ts!, block.nanos.ts!];
    const [received, receivedNanos] = [block.numbers.received, block.nanos.received];
    const { lasts, isBook, steps } = this;
    const venues = block.texts.venue?.codes;
    const hasOldSnapshots = isDatabento(block);
    if (!received && !venues && !isBook) return;
    for (let row = 0; row < block.rows; row++) {
      const mark = marks[row]!;
      if (mark & MARK.skipped) continue;
      lasts[symbols[row]!] ??= { time: Number.NaN, nanos: 0, received: Number.NaN, venue: -1 };
      const last = lasts[symbols[row]!]!;
      if (venues && venues[row] !== last.venue && venues[row]! >= 0 && !(mark & MARK.consolidated)) {
        if (last.venue >= 0) this.refuseVenues(block, row, last.venue);
        last.venue = venues[row]!;
      }
      const came = received ? received[row]! : Number.NaN;
      const isSnapshot = (mark & MARK.snapshot) !== 0;
      if (!Number.isNaN(came)) {
        if (Number.isNaN(this.start)) this.start = Math.floor(came / DAY) * DAY;
        // A quote's snapshot that only repeats what the file has told keeps the time of that.
        if (mark & MARK.sampled || (isSnapshot && hasOldSnapshots && (isBook || !(ts[row]! >= last.time)))) {
          ts[row] = came;
          nanos[row] = receivedNanos![row]!;
        } else if (ts[row]! < this.start && came >= this.start && (isSnapshot || this.start - ts[row]! < MOST_LATE)) {
          ts[row] = this.start;
          nanos[row] = 0;
        }
      }
      const step = ts[row] === last.time ? (nanos[row]! - last.nanos) / 1e6 : ts[row]! - last.time;
      if (step > 0) steps.forwards++;
      else if (step < 0) {
        const cameLater = came >= last.received && last.time < came + SECOND && (isSnapshot || -step < MOST_LATE);
        if (!cameLater) steps.backwards++;
        if (cameLater || (isBook && Math.floor(ts[row]!) === Math.floor(last.time))) {
          ts[row] = last.time;
          nanos[row] = last.nanos;
        }
      }
      last.time = ts[row]!;
      last.nanos = nanos[row]!;
      last.received = came;
    }
  }

  /** Turns Databento's price for none into NaN, and notices prices that are still in its billionths. */
  readPrices(block: Block, price: Float64Array): void {
    if (!isDatabento(block)) return;
    const none = UNDEFINED_PRICE * this.settings.priceScale;
    let [large, small] = [-1, false];
    for (let row = 0; row < price.length; row++) {
      const size = Math.abs(price[row]!);
      if (size < UNSCALED) small ||= !Number.isInteger(size);
      else if (size >= none && size < Infinity) price[row] = Number.NaN;
      else if (size < none) large = row;
    }
    if (large < 0 || small) return;
    const [line, value] = [block.lines[large]!, price[large]];
    this.refuse(
      ({ placeOf }) => `${placeOf(line)} has the price ${value}, which looks like Databento's billionths`,
      "Set priceScale: 1e-9.",
    );
  }

  /** The first reason given is the one that `finish` throws. */
  refuse(message: (file: Scanned) => string, remedy: string): void {
    this.refusal ??= (file) => new UnreadableFile("columns", message(file), remedy);
  }

  finish(file: Scanned): void {
    if (this.refusal) throw this.refusal(file);
  }

  private refuseVenues({ texts, lines }: Block, row: number, before: number): void {
    if (this.refusal) return;
    const { values, codes } = texts.venue!;
    const [first, second, line] = [values[before]!, values[codes[row]!]!, lines[row]!];
    this.refuse(
      ({ placeOf, layout }) =>
        `${placeOf(line)} has ${layout.columns.venue![0]} ${quote(second)} where its symbol had ${quote(first)}, and each venue has a book of its own`,
      "Give each venue a dataset, as with where: { publisher_id: 2 }. If they are one book, set columns: { venue: null }.",
    );
  }
}

export function isDatabento({ texts, numbers }: Block): boolean {
  return texts.rtype !== undefined || (texts.flags !== undefined && numbers.received !== undefined);
}

function addMarks(marks: Uint16Array, column: Texts | undefined, marksOf: (value: number) => number): void {
  if (!column) return;
  const { codes } = column;
  const byCode = Uint16Array.from(column.values, (value) => marksOf(Number(value)));
  for (let row = 0; row < codes.length; row++) if (codes[row]! >= 0) marks[row]! |= byCode[codes[row]!]!;
}

/** The block without the columns that only a `Feed` reads, and without those `also` named. */
export function withoutFeed(block: Block, ...also: string[]): Block {
  const names = ["received", "venue", "rtype", "flags", ...also];
  const without = <T>(columns: Record<string, T>): Record<string, T> =>
    Object.fromEntries(Object.entries(columns).filter(([name]) => !names.includes(name)));
  const { rows, lines, faults } = block;
  return {
    rows,
    lines,
    faults,
    numbers: without(block.numbers),
    texts: without(block.texts),
    nanos: without(block.nanos),
  };
}
