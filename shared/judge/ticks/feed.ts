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

/** What is known of a row. Those up to `last` are Databento's flags. */
export const MARK = {
  /** The vendor knows that it has lost events. */
  doubtful: 4,
  snapshot: 32,
  topOnly: 64,
  /** It ends an event of its symbol. */
  last: 128,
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

/** What is noted of a symbol's last row: `LAST` numbers side by side, since a market's rows jump from symbol to symbol. */
const LAST = 4;
const TIME = 0;
const NANOS = 1;
const RECEIVED = 2;
const VENUE = 3;

/** One pass over a file. */
export class Feed {
  /** How many rows were later than their symbol's row before, and how many earlier. */
  steps = { forwards: 0, backwards: 0 };
  isRecording = false;
  private readonly settings: PriceSettings;
  private readonly isBook: boolean;
  private readonly unwanted: ReturnType<typeof unwantedRows>;
  private readonly room = new Room();
  private lasts = new Float64Array(0);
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
      addMarks(marks, texts.flags, (flags) => flags & (MARK.doubtful | MARK.snapshot | MARK.topOnly | MARK.last));
      addMarks(marks, texts.rtype, marksOfType);
    }
    const [unwanted, { ts, received }] = [this.unwanted?.(block), numbers];
    for (let row = 0; row < rows; row++) {
      if (faults[row] === 0 && symbols[row]! >= 0 && !unwanted) continue;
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
    const { isBook } = this;
    const venues = block.texts.venue?.codes;
    const hasOldSnapshots = isDatabento(block);
    if (!received && !venues && !isBook) return;
    const lasts = this.lastsFor(block.texts.symbol?.values.length ?? 1);
    const { skipped, consolidated, snapshot, sampled } = MARK;
    let [{ start }, { forwards, backwards }] = [this, this.steps];
    for (let row = 0; row < marks.length; row++) {
      const mark = marks[row]!;
      if (mark & skipped) continue;
      const last = LAST * symbols[row]!;
      const lastTime = lasts[last + TIME]!;
      if (venues && venues[row] !== lasts[last + VENUE] && venues[row]! >= 0 && !(mark & consolidated)) {
        if (lasts[last + VENUE]! >= 0) this.refuseVenues(block, row, lasts[last + VENUE]!);
        lasts[last + VENUE] = venues[row]!;
      }
      const came = received ? received[row]! : Number.NaN;
      const isSnapshot = (mark & snapshot) !== 0;
      if (!Number.isNaN(came)) {
        if (Number.isNaN(start)) start = Math.floor(came / DAY) * DAY;
        // A quote's snapshot that only repeats what the file has told keeps the time of that.
        if (mark & sampled || (isSnapshot && hasOldSnapshots && (isBook || !(ts[row]! >= lastTime)))) {
          ts[row] = came;
          nanos[row] = receivedNanos![row]!;
        } else if (ts[row]! < start && came >= start && (isSnapshot || start - ts[row]! < MOST_LATE)) {
          ts[row] = start;
          nanos[row] = 0;
        }
      }
      const step = ts[row] === lastTime ? (nanos[row]! - lasts[last + NANOS]!) / 1e6 : ts[row]! - lastTime;
      if (step > 0) forwards++;
      else if (step < 0) {
        const cameLater =
          came >= lasts[last + RECEIVED]! && lastTime < came + SECOND && (isSnapshot || -step < MOST_LATE);
        if (!cameLater) backwards++;
        if (cameLater || (isBook && Math.floor(ts[row]!) === Math.floor(lastTime))) {
          ts[row] = lastTime;
          nanos[row] = lasts[last + NANOS]!;
        }
      }
      lasts[last + TIME] = ts[row]!;
      lasts[last + NANOS] = nanos[row]!;
      lasts[last + RECEIVED] = came;
    }
    [this.start, this.steps] = [start, { forwards, backwards }];
  }

  /** Turns Databento's price for none into NaN, and notices prices that are still in its billionths. */
  readPrices(block: Block, price: Float64Array): void {
    if (!isDatabento(block)) return;
    const none = UNDEFINED_PRICE * this.settings.priceScale;
    let large = -1;
    for (let row = 0; row < price.length; row++) {
      const size = Math.abs(price[row]!);
      if (size < UNSCALED) continue;
      if (size >= none && size < Infinity) price[row] = Number.NaN;
      else if (size < none) large = row;
    }
    if (large < 0 || price.some((own) => Math.abs(own) < UNSCALED && !Number.isInteger(own))) return;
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

  /** Those of a symbol that has had no row are NaN. */
  private lastsFor(symbols: number): Float64Array {
    const old = this.lasts;
    if (old.length >= LAST * symbols) return old;
    this.lasts = new Float64Array(LAST * symbols).fill(Number.NaN);
    this.lasts.set(old);
    return this.lasts;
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

/** False if no row of the file so far has had one of Databento's flags. */
export function mayHaveFlag({ texts }: Block, flag: number): boolean {
  return texts.flags?.values.some((flags) => Number(flags) & flag) ?? false;
}

function addMarks(marks: Uint16Array, column: Texts | undefined, marksOf: (value: number) => number): void {
  if (!column) return;
  const { codes } = column;
  const byCode = Uint16Array.from(column.values, (value) => marksOf(Number(value)));
  for (let row = 0; row < codes.length; row++) {
    const code = codes[row]!;
    if (code >= 0) marks[row]! |= byCode[code]!;
  }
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
