/** Takes in a file of prices block by block: places its rows, counts them, and holds or spills them to be judged. */

import { remember } from "../../base/collections.ts";
import { type Day, HOUR, NO_DAY } from "../../base/day.ts";
import { LIMITS } from "../../base/limits.ts";
import { startOfDate } from "../../dataset/cut-days.ts";
import type { Arrival } from "../../dataset/kind.ts";
import type { StepLog } from "../../dataset/logs.ts";
import type { JudgedPart, Part } from "../../dataset/provenance.ts";
import { tooMany } from "../../decode/messages.ts";
import { type Block, FAULT } from "../../decode/types.ts";
import { spanOf } from "../../table/partitioning.ts";
import { dropRows, emptyPart, lastDayOf, startSteps } from "../judged.ts";
import { Activity } from "./activity.ts";
import { FATE, type Placed, Placer, type Preparer, type Traits } from "./place.ts";
import { LineSet } from "./quotes.ts";
import { type Oversized, Runs } from "./runs.ts";
import type { PriceDataset } from "./settings.ts";
import { Strays } from "./strays.ts";
import { Wraps } from "./wraps.ts";

const DROPPED_BY = Object.fromEntries(Object.entries(FATE).map(([name, fate]) => [fate, name]));

export class Intake {
  readonly placer: Placer;
  readonly preparer: Preparer | undefined;
  readonly byPartition = new Map<string, JudgedPart>();
  readonly steps: StepLog = startSteps(0);
  readonly strays = new Strays();
  readonly wraps = new Wraps();
  readonly refused = new LineSet();
  lastDay: Day | undefined;
  /** The first and last session of the rows that are not dropped. */
  sessions: Part["sessions"];
  hasVolume = false;
  /** Some row is of the calendar day that the path names, if it names one. */
  isOfItsDate = false;
  readonly activity: Activity | undefined;
  /** All the file's rows, if they fit one block. */
  whole: Placed | undefined;
  /** The line in which the file breaks off, if it does. */
  cutLine: number | undefined;
  private readonly arrival: Arrival<PriceDataset>;
  private readonly traits: Traits;
  private runs: Runs | undefined;
  private recent: { from: Day; to: Day; judgedPart: JudgedPart } | undefined;
  /** The last whole row's symbol and session, and how often the symbol changed on the way. */
  private last: { id: number; day: Day; changes: number } | undefined;
  private noted = 0;

  constructor(arrival: Arrival<PriceDataset>, traits: Traits) {
    this.arrival = arrival;
    this.traits = traits;
    this.placer = new Placer(arrival, traits);
    this.preparer = traits.preparer?.();
    const letsBy = arrival.dataset.settings.extendedHours !== "reject" || traits.anyHour === true;
    if (!traits.dated) this.activity = new Activity(arrival, letsBy);
  }

  async take(read: Block, isLast: boolean): Promise<void> {
    if (!this.traits.dated) this.wraps.see(read);
    const block = this.preparer?.prepare(read) ?? read;
    const placed = this.placer.place(block);
    const isCut = block.faults[block.rows - 1] === FAULT.cut;
    if (isCut) this.cutLine = block.lines[block.rows - 1];
    if (isCut || !isLast) this.follow(placed, isCut ? block.rows - 1 : block.rows);
    this.count(placed);
    this.look(placed);
    const day = lastDayOf(placed.session, this.arrival);
    if (day !== undefined) this.lastDay = Math.max(day, this.lastDay ?? day);
    if (isLast && !this.runs) this.whole = placed;
    else {
      this.runs ??= new Runs();
      await this.runs.add(placed, this.placer.inOrder(), isLast);
    }
  }

  /** The rows, with no slice cut in two, in the order of their symbols. */
  chunks(): Iterable<Placed | Oversized> {
    return this.runs?.chunks(this.placer.inOrder()) ?? [this.whole!];
  }

  close(): void {
    this.runs?.close();
  }

  partOn(day: Day): JudgedPart {
    const { recent } = this;
    if (recent && day >= recent.from && day <= recent.to) return recent.judgedPart;
    const partition = this.arrival.dataset.partitions.of(day);
    const judgedPart =
      this.byPartition.get(partition) ?? remember(this.byPartition, partition, () => emptyPart(this.arrival.delivery));
    const { from, to } = spanOf(partition);
    this.recent = { from, to, judgedPart };
    return judgedPart;
  }

  /** Counts slices, ranges or problems against the limit. */
  note(items: number): void {
    this.noted += items;
    if (this.noted + this.strays.size > LIMITS.slices) throw tooMany("slices and problems", LIMITS.slices);
  }

  /** Whether a slice may have lost rows to a cut: the last one, or all of its session if symbols are interleaved. */
  mayBeCut(id: number, day: Day): boolean {
    const { last } = this;
    if (this.cutLine === undefined || last?.day !== day) return false;
    return id === last.id || last.changes >= this.placer.symbols.length;
  }

  private look(placed: Placed): void {
    const { dataset, path } = this.arrival;
    const { volume: field = "" } = this.traits;
    const { ts, [field]: volume } = placed.numbers;
    // A recorder's clock is in UTC, and its rows in a market's pauses would pass for a wrong zone.
    if (!this.preparer?.isRecording || dataset.settings.timezone) this.activity?.see(placed, field);
    this.hasVolume ||= volume?.some((amount) => amount !== 0) ?? false;
    if (path.date === undefined || this.traits.dated) this.isOfItsDate = true;
    else {
      const [start, end] = [startOfDate(dataset, path.date), startOfDate(dataset, path.date + 1)];
      // A bar that is stamped with the day's first instant as its end has started before it.
      this.isOfItsDate ||= ts.some((time) => !(time < start - (this.traits.startOf ? HOUR : 0) || time >= end));
    }
  }

  private follow({ symbol, session }: Placed, rows: number): void {
    if (rows === 0) return;
    let { id, changes } = this.last ?? { id: symbol[0]!, changes: 0 };
    for (let row = 0; row < rows; row++) {
      if (symbol[row] !== id) changes++;
      id = symbol[row]!;
    }
    this.last = { id, day: session[rows - 1]!, changes };
  }

  /** Counts each partition's rows straight from the file, so that the step log checks the slicing. */
  private count(placed: Placed): void {
    const { rows, fate: fates, session } = placed;
    this.steps.rowsIn += rows;
    for (let from = 0, to = 0; from < rows; from = to) {
      const fate = fates[from]!;
      const day = session[from]!;
      const hasPartition = day !== NO_DAY && fate !== FATE.future && fate !== FATE.start && fate !== FATE.end;
      const part = hasPartition ? this.partOn(day).part : undefined;
      const { from: first, to: last } = part ? this.recent! : { from: day, to: day };
      let [earliest, latest] = [day, day];
      for (; to < rows && fates[to] === fate; to++) {
        const own = session[to]!;
        if (own === day) continue;
        if (own < first || own > last) break;
        earliest = Math.min(earliest, own);
        latest = Math.max(latest, own);
      }
      if (fate === FATE.sliced) {
        const [since, until] = this.sessions ?? [day, day];
        this.sessions = [Math.min(since, earliest), Math.max(until, latest)];
      }
      if (part) part.read += to - from;
      if (fate >= FATE.start) dropRows(this.steps, DROPPED_BY[fate]!, to - from, part);
      else if (fate > FATE.wrongSession) {
        for (let row = from; row < to; row++) {
          this.strays.add(placed, row);
          this.refused.add(placed.lines[row]!);
        }
      }
    }
    this.note(0);
  }
}
