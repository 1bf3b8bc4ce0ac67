/** Replays one symbol's events, and shows its book at each time of the grid at which it can be trusted. */

import type { Day } from "../../base/day.ts";
import { ACTION } from "../../kinds/book/events.ts";
import { type Bridge, Chain } from "../../kinds/book/links.ts";
import { LONGEST_PAUSE } from "../../kinds/book/snapshots.ts";
import { Book } from "./book.ts";
import type { Events } from "./events.ts";
import { placeOf } from "./grid.ts";
import { idOf, Placings } from "./placings.ts";
import type { DepthSettings, Sequel } from "./settings.ts";
import { likeliestOf, type Silence } from "./silence.ts";

/** Why a book has no levels. */
export type Cause =
  | "gap"
  | "stale"
  | "unknown-order"
  | "repeated-order"
  | "misfit"
  | "no-snapshot"
  | "missing-session"
  | "silence"
  | "unfinished";

/** The times of the grid from `first` to `last`, which have no levels. */
export interface Outage {
  cause: Cause;
  /** The time of the event that showed it. With `missing-session` that session, and with `silence` when that starts. */
  at: number | Day;
  first: number;
  last: number;
  times: number;
}

/** A sign of a loss, at `time`. It may also speak of earlier sessions and of other books. */
export interface Sign {
  time: number;
  /** Those that the loss is laid to. */
  silences: Silence[];
  /** Where an order does not fit a book that was carried into its session: up to when that can be trusted. */
  since?: number;
}

export interface ReplayOptions {
  grid: Float64Array;
  /** The time of the slice's first event. Nothing is shown before it, since the feed may not have been running. */
  since: number;
  /** How many are shown. Only those are held against a snapshot. */
  levels: number;
  hole?: Day | undefined;
  /** In order. */
  silences?: Silence[];
  bridge?: Bridge;
  /** See `patienceOf`. */
  patience?: number;
  withoutSnapshot?: DepthSettings["withoutSnapshot"];
  show(time: number, book: Book): void;
}

/** What is known of the time after the last event. */
export interface Ending {
  sequel?: Sequel | undefined;
  /** The silence until the close is long enough for the sequel's snapshot to be held against the book. */
  isInDoubt?: boolean;
  /** See `BookSlice`. */
  stop?: number | undefined;
}

/** What the book rests on: nothing, a snapshot of an earlier session, or one of its own. */
type Basis = "none" | "earlier" | "own";

/** A book that a snapshot is about to prove right or wrong. Its times wait for that. */
interface Trial {
  book: Book;
  basis: Basis;
  /** Those just before the snapshot. After a hole, only one that agrees can save it. */
  recent: Silence[];
  /** The time up to which it is not in doubt, and those of the snapshot's first and last row. */
  since: number;
  start: number;
  end: number;
}

/** Rows `start` up to `end` of a page. */
type Stretch = [events: Events, start: number, end: number, isOwn: boolean];

export class Replay {
  readonly outages: Outage[] = [];
  /** Times that were shown, and have since proved wrong. */
  readonly voids: [first: number, last: number][] = [];
  readonly signs: Sign[] = [];
  /** How many times were shown of a book that is only taken to have started empty. */
  assumed = 0;
  /** The levels end early, because the feed does. */
  isStopped = false;

  private readonly options: ReplayOptions;
  private readonly start: number;
  /** The place in the grid of the next time to show. */
  private next: number;
  private book = new Book();
  private placings = new Placings();
  private basis: Basis;
  private trial: Trial | undefined;
  private outage: Outage | undefined;
  private readonly chain: Chain;
  /** The place of the next of `silences`. */
  private silence = 0;
  /** The silences since the last change, and the earlier ones since the snapshot. No numbers account for either. */
  private open: Silence[] = [];
  private suspects: Silence[] = [];
  /** The rows of an event or snapshot that earlier pages left unfinished. */
  private pending: Stretch[] = [];
  /** The time of the last row that was applied. */
  private reached = -Infinity;
  /** That of the last one that changed the book. Trades may go on while its own channel is down. */
  private changed = -Infinity;
  /** That of the last row of the earlier sessions, unless numbers tie this session's first to it. */
  private carried = Infinity;

  constructor(options: ReplayOptions) {
    this.options = options;
    this.chain = new Chain(options.bridge ?? (() => false));
    this.start = placeOf(options.grid, options.since);
    this.next = this.start;
    this.basis = "none";
    if (options.hole !== undefined) this.stop("missing-session", options.hole);
  }

  /** How many times of the grid the slice has covered. */
  get times(): number {
    return this.next - this.start;
  }

  /** `isOwn` is false for the events of earlier sessions. */
  play(events: Events, start: number, end: number, isOwn: boolean): void {
    const { time, action, unfinished } = events;
    const { grid, silences = [] } = this.options;
    let from = start;
    const isFirst = isOwn && this.reached < this.options.since;
    for (let i = start; i < end; i++) {
      if (this.trial && time[i]! > this.trial.end) this.settle();
      for (; this.silence < silences.length && time[i]! > silences[this.silence]!.start; this.silence++)
        if (this.changed > -Infinity) this.open.push(silences[this.silence]!);
      if (this.chain.breaks(events, i) || action[i] === ACTION.gap) {
        if (!this.outage) this.signs.push({ time: time[i]!, silences: likeliestOf(this.open) });
        // What was lost may have come at any time since the last event.
        this.lose("gap", time[i]!, Math.min(this.reached, this.open[0]?.start ?? Infinity));
        from = i;
      }
      if (isFirst && i === start && !this.chain.isLinked) this.carried = this.reached;
      if (this.open.length > 0) this.endSilences(action[i]!);
      if (action[i] === ACTION.clear && isOwn) this.trial ??= this.trialBefore(time[i]!);
      // The book stays as it was until the last row of an event or a snapshot.
      if (unfinished[i]) continue;
      if (this.trial) this.trial.end = time[i]!;
      // A time is shown only once a later change has come, so the events of one instant are applied together.
      const isIdle = action[i]! > ACTION.gap && from === i && this.pending.length === 0;
      if (isOwn && !this.trial && !isIdle && this.next < grid.length && time[i]! > grid[this.next]!)
        this.showUpTo(time[i]!, this.pendingSince() ?? time[from]!);
      if (this.pending.length > 0) for (const stretch of this.pending.splice(0)) this.apply(...stretch);
      this.apply(events, from, i + 1, isOwn);
      this.reached = time[i]!;
      from = i + 1;
    }
    if (from < end) this.pending.push([events, from, end, isOwn]);
  }

  finish({ sequel, isInDoubt, stop }: Ending): void {
    const { levels, silences = [] } = this.options;
    this.settle();
    const since = this.pendingSince();
    if (since !== undefined) this.lose("unfinished", since, since - 1);
    const agrees = !this.outage && sequel?.top === this.book.top(levels);
    if (sequel?.shows === "lost") this.lose("gap", sequel.time, this.reached);
    else if (sequel?.shows === "misfit") this.lose("misfit", sequel.time, Math.min(sequel.since!, stop ?? Infinity));
    else if (sequel?.top && isInDoubt && !agrees) {
      const last = [...this.open, ...silences.slice(this.silence)];
      if (!this.outage) this.signs.push({ time: sequel.time, silences: likeliestOf(last) });
      this.lose("stale", sequel.time, this.reached);
    } else this.isStopped = stop !== undefined && sequel?.shows !== "whole" && !agrees;
    this.showBefore(this.isStopped ? stop! + 1 : Infinity);
    if (this.isStopped) this.takeBack(stop!);
  }

  /** A row has come after a silence. A trade ends none, unless its number does, and a snapshot has yet to be tried. */
  private endSilences(action: number): void {
    if (this.chain.isLinked) this.open = [];
    if (action > ACTION.clear) return;
    this.suspects.push(...this.open);
    const hole = this.open.find(({ isHole }) => isHole);
    this.open = [];
    if (hole && action !== ACTION.clear) this.lose("silence", hole.start, hole.start);
  }

  /** A snapshot tests a book that is only taken to have started empty, or whose silence no numbers account for. */
  private trialBefore(start: number): Trial | undefined {
    const { book, basis, changed, options } = this;
    if (this.outage || changed === -Infinity) return undefined;
    // A feed that comes back may send some updates, or other books, before this one's snapshot.
    const recent = this.suspects.filter(({ end, length, isHole }) => isHole || start - end <= length);
    const isSilent = start - changed > (options.patience ?? Infinity) && !this.chain.isLinked;
    if (!isSilent && recent.length === 0 && !this.isAssumed(basis)) return undefined;
    const since = Math.min(isSilent || recent.length === 0 ? changed : Infinity, recent[0]?.start ?? Infinity);
    return { book, basis, recent, since, start, end: Infinity };
  }

  private isAssumed(basis: Basis): boolean {
    return basis === "none" && !this.options.withoutSnapshot;
  }

  /** Shows or withholds the times that waited for a snapshot. An empty one is a reset, and says nothing of the past. */
  private settle(): void {
    const { trial, book, basis, outage } = this;
    this.trial = undefined;
    if (!trial || trial.end === Infinity) return;
    const [before, after] = [trial.book, book].map((own) => own.top(this.options.levels));
    [this.book, this.basis, this.outage] = [trial.book, trial.basis, undefined];
    // A partial book differs from any snapshot.
    const differs = after !== "" && after !== before && !this.isPartial;
    const isHole = trial.recent.some((own) => own.isHole);
    if (differs) this.signs.push({ time: trial.start, silences: trial.recent });
    if (differs && this.isAssumed(trial.basis)) this.doubt("unknown-order", trial.start);
    else if (differs) this.breakAfter(trial.since, "stale", trial.start);
    else if (isHole && after !== before) this.breakAfter(trial.since, "silence", trial.since);
    this.showUpTo(trial.end, trial.start);
    [this.book, this.basis, this.outage] = [book, basis, outage];
  }

  private pendingSince(): number | undefined {
    const [events, start] = this.pending[0] ?? [];
    return events?.time[start!];
  }

  /** Shows the times before the end of an event. If that has been open for long, the book from before it is too old. */
  private showUpTo(end: number, start: number): void {
    this.showBefore(Math.min(end, start + LONGEST_PAUSE));
    const { outage } = this;
    if (!outage) this.stop("unfinished", start);
    this.showBefore(end);
    this.outage = outage;
  }

  /** The book is known up to `until`, and no further. */
  private lose(cause: Cause, at: number, until: number): void {
    this.settle();
    this.pending = [];
    if (!this.outage) this.breakAfter(until, cause, at);
  }

  private breakAfter(until: number, cause: Cause, at: number): void {
    this.showBefore(until + 1);
    this.withhold(this.stop(cause, at), this.takeBack(until));
  }

  /** Voids what was shown after a time, and gives the place at which that starts. */
  private takeBack(until: number): number {
    const { grid } = this.options;
    const from = Math.min(this.next, Math.max(this.start, placeOf(grid, until + 1)));
    if (from < this.next) this.voids.push([grid[from]!, grid[this.next - 1]!]);
    return from;
  }

  private apply({ time, action, side, price, size, ids }: Events, start: number, end: number, isOwn: boolean): void {
    for (let i = start; i < end; i++) {
      const code = action[i]!;
      const low = ids[2 * i]!;
      const high = ids[2 * i + 1]!;
      if (code <= ACTION.clear) this.changed = time[i]!;
      if (code === ACTION.clear) this.clear(isOwn);
      else if (this.outage) continue;
      else if (code === ACTION.add) {
        if (this.book.add(low, high, side[i]!, price[i]!, size[i]!)) this.placings.note(idOf(low, high), time[i]!);
        else this.doubt("repeated-order", time[i]!, idOf(low, high));
      } else if (code === ACTION.cancel || code === ACTION.execute) {
        if (!this.book.cancel(low, high, size[i]!)) this.doubt("unknown-order", time[i]!, idOf(low, high));
      } else if (code === ACTION.modify) {
        if (!this.book.modify(low, high, side[i]!, price[i]!, size[i]!))
          this.doubt("unknown-order", time[i]!, idOf(low, high));
      } else if (code === ACTION.set) {
        // Updates of levels never show what they leave out, so only a snapshot can vouch for them.
        if (this.isAssumed(this.basis)) this.doubt("no-snapshot", time[i]!);
        this.book.set(side[i]!, price[i]!, size[i]!);
      }
    }
  }

  private showBefore(time: number): void {
    const { grid, show } = this.options;
    const from = this.next;
    while (this.next < grid.length && grid[this.next]! < time) this.next++;
    if (this.outage) this.withhold(this.outage, from);
    else {
      for (let at = from; at < this.next; at++) show(grid[at]!, this.book);
      if (this.basis === "none" && this.reached > -Infinity) this.assumed += this.next - from;
    }
  }

  /** Adds the times from the place `from` up to the next. */
  private withhold(outage: Outage, from: number): void {
    if (from === this.next) return;
    if (outage.times === 0) {
      outage.first = this.options.grid[from]!;
      this.outages.push(outage);
    }
    outage.last = this.options.grid[this.next - 1]!;
    outage.times += this.next - from;
  }

  private clear(isOwn: boolean): void {
    this.book = new Book();
    this.placings = new Placings();
    this.basis = isOwn ? "own" : "earlier";
    this.outage = undefined;
    this.suspects = [];
  }

  private stop(cause: Cause, at: number): Outage {
    this.outage = { cause, at, first: 0, last: 0, times: 0 };
    return this.outage;
  }

  private get isPartial(): boolean {
    return this.basis === "none" && this.options.withoutSnapshot === "partial";
  }

  /** An event does not fit the book. Without a snapshot in this session, the book may have been wrong from the start. */
  private doubt(cause: Cause, time: number, order?: number): void {
    if (this.isPartial) return;
    const silences = likeliestOf(this.suspects);
    // The loss may lie anywhere since the order was placed or, if that is not known, in any silence.
    const earliest =
      (order === undefined ? undefined : this.placings.before(order)) ?? this.suspects[0]?.start ?? Infinity;
    // With neither, it counts from the last event, as a gap does.
    const since = Math.min(earliest, silences[0]?.start ?? (this.chain.isLinked ? time : this.reached));
    this.signs.push({ time, silences, ...(this.basis === "earlier" && { since: Math.min(since, this.carried) }) });
    if (this.basis === "own") {
      this.withhold(this.stop(cause, time), this.takeBack(since));
      return;
    }
    const isUnfounded = this.basis === "none" && cause === "unknown-order";
    this.withhold(this.stop(isUnfounded ? "no-snapshot" : cause, time), this.takeBack(-Infinity));
    this.assumed = 0;
  }
}
