import { DAY, type Day, HOUR } from "../../base/day.ts";
import { type Zone, zone } from "../../base/zone.ts";
import type { Stretch } from "../../calendar/types.ts";
import { excerpt, quote } from "../messages.ts";
import { type CellBatch, type Example, placeOf, type Table } from "../table.ts";
import { type DecodeOptions, FAULT, type Field, type FileRule, UnreadableFile } from "../types.ts";
import { mayBeMidnight, packClock } from "./clock.ts";
import { type ColumnReader, setFault } from "./column-reader.ts";
import type { DateFormat } from "./date-format.ts";
import type { OrderVotes } from "./day-order.ts";
import { Dictionary } from "./dictionary.ts";
import { saysMissing } from "./number-text.ts";
import { parsePeriod } from "./period-text.ts";
import { EpochReader, IsoReader } from "./time-bytes.ts";
import {
  DIGITS_ALONE,
  FINE_DIGITS,
  isOfDay,
  likelyUnit,
  type Order,
  parseClock,
  parseDigits,
  parseStamp,
  type Stamp,
  type Unit,
  unformatted,
} from "./time-text.ts";

/** How one column spells its times, where a single cell cannot show it. */
export interface TimeStyle {
  unit: Unit;
  /** A time of up to four digits is HHMM, not HHMMSS without its leading zeros. */
  shortClock: boolean;
}

export interface TimeContext {
  table: Table;
  options: DecodeOptions;
  format: DateFormat;
  order: Order;
  orderVotes: OrderVotes;
}

/** A cell as read, and what it says about the column's style. */
interface Cell {
  stamp: Stamp | undefined;
  missing: boolean;
  vote: Unit | "short" | "long" | undefined;
}

/** Why a row has no time. */
const TROUBLES = {
  missing: { fault: FAULT.missing, says: "in place of a time" },
  unreadable: { fault: FAULT.unreadable, says: "which cannot be read as a date or time" },
  noDate: { fault: FAULT.unreadable, says: "which has no date" },
  noTime: { fault: FAULT.unreadable, says: "which has no time of day" },
  noZone: { fault: FAULT.unreadable, says: "which has no time zone" },
  eastern: { fault: FAULT.unreadable, says: "which may be the next day's midnight further east" },
  skipped: { fault: FAULT.clockChange, says: "a time that clocks skip" },
  repeated: { fault: FAULT.clockChange, says: "a time that clocks show twice" },
};
type Trouble = keyof typeof TROUBLES;

/** The troubles that a setting cures, in the order in which they are reported. */
const MISSING_SETTINGS: [Trouble, FileRule, remedy: string][] = [
  ["noZone", "time-zone", "Set timezone to the zone of the vendor's times, such as America/New_York."],
  ["eastern", "time-zone", "Set timezone to the zone of the vendor's dates, or to UTC if they are right as written."],
  [
    "noTime",
    "columns",
    "If these are daily bars, set interval: 1d. If the time has its own column, set columns: { ts: [DATE, TIME] }.",
  ],
  [
    "noDate",
    "columns",
    "Put {date} or {session} in the source's path, or name both columns with columns: { ts: [DATE, TIME] }.",
  ],
  [
    "unreadable",
    "ambiguous-format",
    "Set dateFormat to the vendor's spelling, such as dd/MM/yyyy HH:mm, epoch-ms, ms-of-day, s-of-day or excel, or name the right column in columns.",
  ],
];

const LONGEST = 80;

/** From 2001 to 2033, in seconds or any finer unit. */
const RECENT_EPOCH = /^1\d{9}(\d{3}){0,3}$/;

/** What `readPlain` found. */
export const PLAIN = { not: 0, iso: 1, epoch: 2 } as const;

export class TimeColumn implements ColumnReader {
  private readonly context: TimeContext;
  private readonly field: Field;
  readonly columns: number[];
  private readonly style: TimeStyle;
  private readonly daily: boolean;
  private readonly zone: Zone | undefined;
  private readonly iso = new IsoReader();
  private readonly epochs = new EpochReader();
  /** The digits below the millisecond, if the column is taken to hold epoch times. */
  private readonly fine: number | undefined;
  /** What the last value that was read leaves out: an instant's nanoseconds, or a date's time of day. */
  private finer = 0;
  /** Where that goes for the block's rows, if the field wants it. */
  finerOut: Int32Array | undefined;
  /** Some row had no date but the path's. */
  tookPathDay = false;
  private readonly cells: Dictionary<Cell>;
  private readonly clocks: Dictionary<Cell>;
  private readonly votes = new Map<Cell["vote"], number>();
  private readonly troubles = new Map<Trouble, Example & { rows: number }>();
  private trouble: Trouble = "missing";
  private good = 0;
  /** The last local day seen, and its offset from UTC; NaN if clocks change on it. */
  private steadyDay = Number.NaN;
  private steadyOffset = Number.NaN;
  /** `pathHours` as a clock of this offset shows them, counted from the midnight of the path's date. */
  private onClock: (Stretch & { offset: number }) | undefined;

  constructor(context: TimeContext, field: Field, columns: number[], style: TimeStyle) {
    const { table, options } = context;
    this.context = context;
    this.field = field;
    this.columns = columns;
    this.style = style;
    this.daily = field.type === "date";
    this.fine = style.unit === "compact" || isOfDay(style.unit) ? undefined : FINE_DIGITS[style.unit];
    this.zone = options.timezone === undefined ? undefined : zone(options.timezone);
    this.cells = new Dictionary((start, end) => this.parse(table.text(start, end), false));
    this.clocks = new Dictionary((start, end) => this.parse(table.text(start, end), true));
  }

  /** Whether a row's time may be in one cell that `readPlain` takes. */
  get isDirect(): boolean {
    return this.columns.length === 1 && !this.context.format.parse;
  }

  read(batch: CellBatch, out: Float64Array | Int32Array): void {
    const { cells, stride, faults, first } = batch;
    const { columns, isDirect } = this;
    const { table, options } = this.context;
    if (columns.length === 0) {
      out.fill(options.pathDay!, first, first + batch.count);
      this.tookPathDay = true;
      return;
    }
    let [good, epochs] = [0, 0];
    for (let row = first, base = 0; row < first + batch.count; row++, base += stride) {
      const cell = base + 2 * columns[0]!;
      const plain = isDirect
        ? this.readPlain(table.bytes, cells[cell]!, cells[cell + 1]!, out as Float64Array, row)
        : PLAIN.not;
      if (plain === PLAIN.epoch) epochs++;
      if (plain === PLAIN.not) {
        out[row] = this.readAny(cells, base, faults[row] === FAULT.ragged ? 0 : batch.lines[row]!);
        if (this.finerOut) this.finerOut[row] = this.finer;
      }
      if (Number.isNaN(out[row])) this.fail(batch, row, base);
      else good++;
    }
    this.count(good, epochs);
  }

  /** Reads a cell in one of the usual spellings into `out`, and says which. The caller must `count` it. */
  readPlain(bytes: Buffer, start: number, end: number, out: Float64Array, row: number): number {
    const { iso, epochs, fine, finerOut } = this;
    if (fine !== undefined && epochs.read(bytes, start, end, fine)) {
      out[row] = this.daily ? this.fromEpoch(epochs.epoch) : epochs.epoch;
      if (finerOut) finerOut[row] = this.daily ? this.finer : epochs.nanos;
      return PLAIN.epoch;
    }
    if (!iso.read(bytes, start, end)) return PLAIN.not;
    const { day, time, offset } = iso;
    out[row] = this.daily || Number.isNaN(offset) ? this.fromParts(day, time, offset) : day * DAY - offset + time;
    if (finerOut) finerOut[row] = this.daily ? packClock(time, offset) : iso.nanos;
    return PLAIN.iso;
  }

  /** Notes that so many rows had a time, and how many as an epoch. */
  count(good: number, epochs: number): void {
    this.good += good;
    if (epochs > 0) this.vote(this.style.unit, epochs);
  }

  describe(cells: Int32Array): string | undefined {
    if (this.columns.length === 0 || !Number.isNaN(this.readAny(cells, 0, 0))) return undefined;
    return this.complaint(this.trouble, this.textOf(cells, 0));
  }

  /** The style that most cells so far have. */
  likelyStyle(): TimeStyle {
    const count = (vote: Cell["vote"]): number => this.votes.get(vote) ?? 0;
    const units = [...this.votes.keys()].filter((vote) => vote !== "short" && vote !== "long") as Unit[];
    const unit = units.reduce((most, next) => (count(next) > count(most) ? next : most), this.style.unit);
    return { unit: this.context.format.unit ?? unit, shortClock: count("short") > 20 * count("long") };
  }

  /** Refuses the whole file where its rows fail for want of a setting, and not because the vendor got them wrong. */
  check(): void {
    for (const [trouble, rule, remedy] of MISSING_SETTINGS) {
      const example = this.troubles.get(trouble);
      if (!example) continue;
      const isCommon =
        trouble === "unreadable" ? this.good === 0 && !this.field.optional : 4 * example.rows > this.good;
      if (!isCommon) continue;
      const place = placeOf(this.context.table, example);
      throw new UnreadableFile(rule, `on ${place}, ${this.complaint(trouble, example.text)}`, remedy);
    }
  }

  private complaint(trouble: Trouble, text: string): string {
    const { table, options } = this.context;
    const name = `column ${this.columns.map((column) => excerpt(table.headers[column]!)).join(" with ")}`;
    if (text === "") return `${name} is empty`;
    const where = TROUBLES[trouble].fault === FAULT.clockChange ? ` in ${options.timezone}` : "";
    return `${name} holds ${quote(text)}, ${TROUBLES[trouble].says}${where}`;
  }

  private textOf(cells: Int32Array, base: number): string {
    const texts = this.columns.map((at) => this.context.table.text(cells[base + 2 * at]!, cells[base + 2 * at + 1]!));
    return texts.join(" ").trim();
  }

  private fail(batch: CellBatch, row: number, base: number): void {
    const whole = batch.faults[row] !== FAULT.ragged && batch.faults[row] !== FAULT.cut;
    setFault(batch.faults, row, TROUBLES[this.trouble].fault);
    if (!whole) return;
    const known = this.troubles.get(this.trouble);
    if (known) known.rows++;
    else this.troubles.set(this.trouble, { line: batch.lines[row]!, text: this.textOf(batch.cells, base), rows: 1 });
  }

  private none(trouble: Trouble): number {
    this.trouble = trouble;
    return Number.NaN;
  }

  private vote(vote: Cell["vote"], rows: number): void {
    this.votes.set(vote, (this.votes.get(vote) ?? 0) + rows);
  }

  private parse(written: string, isClock: boolean): Cell {
    const text = this.context.format.parse ? written : unformatted(written);
    const cell: Cell = { stamp: undefined, missing: saysMissing(text), vote: undefined };
    const { format, options } = this.context;
    if (cell.missing || text.length > LONGEST) return cell;
    const period = this.field.periods && parsePeriod(written, this.field.periods);
    if (period) return { ...cell, stamp: period };
    if (!isClock) cell.stamp = format.parse?.(text);
    // A pattern need not describe a separate column of times.
    if (format.parse && !isClock) return cell;
    const bareClock = isClock || (!this.daily && this.columns.length === 1 && options.pathDay !== undefined);
    if (!DIGITS_ALONE.test(text)) cell.stamp = parseStamp(text) ?? (isClock ? parseClock(text) : undefined);
    else if (bareClock && !format.unit && /^\d{1,6}$/.test(text)) {
      cell.vote = text.length > 4 ? "long" : "short";
      cell.stamp = parseClock(text.padStart(this.style.shortClock && text.length <= 4 ? 4 : 6, "0"));
    } else if (this.columns.length > 1 && !isClock && text.length === 8) cell.stamp = parseDigits(text, "compact");
    else {
      cell.vote = likelyUnit(text);
      const stamp = parseDigits(text, this.style.unit);
      // Before 1973, epoch milliseconds have so few digits that they look like seconds. Only daily histories go back
      // that far, so there a time on the hour is taken in the column's unit, whatever it looks like.
      const early = this.daily && stamp !== undefined && stamp.epoch % HOUR === 0;
      if (cell.vote === this.style.unit || isOfDay(format.unit) || early) cell.stamp = stamp;
      // A vendor may change its unit within a file. The size of a time of these years shows which it is in.
      else if (!format.unit && this.fine !== undefined && RECENT_EPOCH.test(text))
        cell.stamp = parseDigits(text, cell.vote!);
    }
    return cell;
  }

  /** Reads a row in any spelling. Its cells vote unless `line` is 0. */
  private readAny(cells: Int32Array, base: number, line: number): number {
    const { table, format, order, orderVotes, options } = this.context;
    const at = base + 2 * this.columns[0]!;
    const first = this.cells.get(table.bytes, cells[at]!, cells[at + 1]!);
    const next = base + 2 * (this.columns[1] ?? 0);
    const beside = this.columns.length > 1 ? this.clocks.get(table.bytes, cells[next]!, cells[next + 1]!) : undefined;
    // Beside a daily bar's date, a whole stamp may be of anything, such as the download.
    const isWhole = beside?.stamp && (beside.stamp.days || !Number.isNaN(beside.stamp.epoch));
    const second = this.field.clocks && isWhole ? undefined : beside;
    if (line > 0 && first.vote) this.vote(first.vote, 1);
    if (line > 0 && second?.vote) this.vote(second.vote, 1);

    let date = first.stamp;
    let clock = second ? second.stamp : date;
    const joined =
      second && format.parse && !date ? format.parse(this.textOf(cells, base).slice(0, LONGEST)) : undefined;
    if (joined) date = clock = joined;
    else if (second && clock && (clock.days ? !Number.isNaN(clock.time) : !Number.isNaN(clock.epoch))) date = clock;
    else if (date && (this.daily || (date.time === clock?.time && !Number.isNaN(date.offset)))) clock = date;
    if (!date || !clock) return this.none(first.missing || second?.missing ? "missing" : "unreadable");

    this.finer = this.daily
      ? packClock((second?.stamp ?? clock).time, (second?.stamp ?? clock).offset)
      : (clock.nanos ?? 0);
    if (!Number.isNaN(clock.epoch)) return this.fromEpoch(clock.epoch);
    if (!Number.isNaN(date.epoch)) return this.fromParts(this.dayOfEpoch(date.epoch), clock.time, clock.offset);
    if (!date.days) {
      if (second || options.pathDay === undefined) return this.none("noDate");
      this.tookPathDay = true;
      return this.fromParts(this.dayInPath(options.pathDay, clock), clock.time, clock.offset);
    }
    const { days } = date;
    if (line > 0 && (days[0] !== days[1] || days[1] !== days[2])) {
      orderVotes.add(date, () => ({ line, text: this.textOf(cells, base) }));
    }
    return Number.isNaN(days[order]) ? this.none("unreadable") : this.fromParts(days[order], clock.time, clock.offset);
  }

  /** The date of a time of day. A session that crosses midnight has some on the day before its own, or the day after. */
  private dayInPath(day: Day, { time, offset }: Stamp): Day {
    const hours = this.context.options.pathHours;
    if (!hours || this.daily) return day;
    if (!Object.is(offset, this.onClock?.offset)) {
      const since = (instant: number): number =>
        (Number.isNaN(offset) ? (this.zone?.toWall(instant) ?? Number.NaN) : instant + offset) - day * DAY;
      this.onClock = { offset, start: since(hours.start), end: since(hours.end) };
    }
    const { start, end } = this.onClock!;
    if (time >= end && time - DAY >= start) return day - 1;
    return time < start && time + DAY < end ? day + 1 : day;
  }

  private fromEpoch(epoch: number): number {
    if (!this.daily) return epoch;
    const day = Math.floor(epoch / DAY);
    if (!this.field.clocks) return this.dayOfEpoch(epoch) < day ? day - 1 : this.dateMeant(day, epoch - day * DAY, 0);
    this.finer = packClock(epoch - day * DAY, 0);
    return day;
  }

  private dayOfEpoch(epoch: number): Day {
    return epoch % DAY === 0 ? epoch / DAY : (this.zone ?? zone(this.context.options.exchangeZone)).dayAt(epoch);
  }

  /** A date that was turned into UTC from a zone further east, as `2025-06-03T15:00Z` from Tokyo's midnight, is that zone's. */
  private dateMeant(day: Day, time: number, offset: number): Day {
    if (this.field.clocks || offset !== 0 || !(time > 0)) return day;
    if (this.dayOfEpoch(day * DAY + time) > day) return day + 1;
    return !this.zone && mayBeMidnight(time) ? this.none("eastern") : day;
  }

  private fromParts(day: Day, time: number, offset: number): number {
    if (this.daily) return this.dateMeant(day, time, offset);
    const { dayEndsIn } = this.field;
    if (dayEndsIn && (Number.isNaN(time) || (time === 0 && Number.isNaN(offset)))) {
      return Math.max(...zone(dayEndsIn).instants((day + 1) * DAY - 1));
    }
    if (Number.isNaN(time)) return this.none("noTime");
    if (!Number.isNaN(offset)) return day * DAY - offset + time;
    if (!this.zone) return this.none("noZone");
    const midnight = day * DAY;
    if (day !== this.steadyDay) {
      const [start, end] = [this.zone.instants(midnight), this.zone.instants(midnight + DAY)];
      const steady = start.length === 1 && end.length === 1 && end[0]! - start[0]! === DAY;
      const lastIsSingle = this.zone.instants(midnight + DAY - 1).length === 1;
      this.steadyDay = day;
      this.steadyOffset = steady && lastIsSingle ? midnight - start[0]! : Number.NaN;
    }
    if (!Number.isNaN(this.steadyOffset)) return midnight - this.steadyOffset + time;
    const instants = this.zone.instants(midnight + Math.floor(time));
    if (instants.length === 1) return instants[0]! + (time % 1);
    return this.none(instants.length === 0 ? "skipped" : "repeated");
  }
}
