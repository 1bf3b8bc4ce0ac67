/** What the rules that need neighbours see of each symbol's slices, in date order, as typed columns. */

import { groupBy, remember } from "../../base/collections.ts";
import type { Day } from "../../base/day.ts";
import type { Dataset } from "../../dataset/kind.ts";
import {
  type Holding,
  inSliceOrder,
  isRange,
  lastSession,
  lowestBit,
  type SliceVersion,
} from "../../dataset/provenance.ts";
import type { Numbers } from "../../table/rows.ts";
import { DAYS_AFTER, DAYS_BEFORE } from "../neighbourhood.ts";
import type { Seen } from "./seen.ts";

export type Point = Pick<SliceVersion, "session" | "level" | "volume" | "opening">;

/** Positions `from` to `to` of the columns. */
export interface Timeline {
  from: number;
  to: number;
}

export class Timelines {
  readonly session: Int32Array;
  readonly level: Float32Array;
  readonly volume: Float32Array;
  private readonly openings = new Map<number, number>();
  private readonly bySymbol = new Map<string, Timeline>();
  private readonly ranged: Dataset["kind"]["ranged"];
  private readonly seen: Holding[][];
  private holdings: Map<string, Holding[]> | undefined;

  /** `partitions` are in date order. */
  constructor({ kind }: Dataset, partitions: Seen[]) {
    const seen = partitions.map(({ passed, ranges }) => inSliceOrder(passed, ranges));
    [this.seen, this.ranged] = [seen, kind.ranged];
    const lines = seen.map((holdings) => holdings.map((holding) => this.count(holding)));
    let length = 0;
    for (const line of this.bySymbol.values()) {
      line.from = length;
      length += line.to;
      line.to = line.from;
    }
    [this.session, this.level, this.volume] = [
      new Int32Array(length),
      new Float32Array(length),
      new Float32Array(length),
    ];
    for (const [i, holdings] of seen.entries()) {
      for (let k = 0; k < holdings.length; k++) this.add(lines[i]![k]!, holdings[k]!);
    }
  }

  private count(holding: Holding): Timeline {
    const line =
      this.bySymbol.get(holding.symbol) ?? remember(this.bySymbol, holding.symbol, () => ({ from: 0, to: 0 }));
    line.to += isRange(holding) ? holding.rows : 1;
    return line;
  }

  private add(line: Timeline, holding: Holding): void {
    const { session, level, volume, ranged } = this;
    let at = line.to;
    if (isRange(holding)) {
      const values = holding.values as Numbers;
      const levels = values[ranged!.level]!;
      const volumes = values[ranged!.volume]!;
      for (let mask = holding.days, row = holding.start; mask !== 0; mask &= mask - 1, row++, at++) {
        session[at] = holding.session + lowestBit(mask);
        level[at] = levels[row]!;
        volume[at] = volumes[row]!;
      }
    } else {
      if (holding.opening !== undefined) this.openings.set(at, holding.opening);
      session[at] = holding.session;
      level[at] = holding.level;
      volume[at++] = holding.volume;
    }
    line.to = at;
  }

  symbols(): Iterable<string> {
    return this.bySymbol.keys();
  }

  volumesByDay(): Map<Day, number> {
    const totals = new Map<Day, number>();
    for (const [at, day] of this.session.entries()) totals.set(day, (totals.get(day) ?? 0) + (this.volume[at] || 0));
    return totals;
  }

  of(symbol: string): Timeline {
    return this.bySymbol.get(symbol) ?? { from: 0, to: 0 };
  }

  /** That of the first slice on or after the day. */
  positionOf({ from, to }: Timeline, day: Day): number {
    let low = from;
    for (let high = to; low < high; ) {
      const middle = (low + high) >>> 1;
      if (this.session[middle]! < day) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /** The first position within reach before `at`. */
  firstNear({ from }: Timeline, at: number, day: Day): number {
    let first = at;
    while (first > from && this.session[first - 1]! >= day - DAYS_BEFORE) first--;
    return first;
  }

  /** The slices within reach before a session, and the first after it. */
  around(symbol: string, day: Day): { earlier: Point[]; next: Point | undefined } {
    const line = this.of(symbol);
    const [at, after] = [this.positionOf(line, day), this.positionOf(line, day + 1)];
    const first = this.firstNear(line, at, day);
    const hasNext = after < line.to && this.session[after]! <= day + DAYS_AFTER;
    return {
      earlier: Array.from({ length: at - first }, (_, i) => this.point(first + i)),
      next: hasNext ? this.point(after) : undefined,
    };
  }

  /** Few are asked for, so they have no column. */
  shapeAt(symbol: string, at: number): number | undefined {
    this.holdings ??= groupBy(this.seen.flat(), (own) => own.symbol);
    const own = this.holdings.get(symbol)!.find((holding) => lastSession(holding) >= this.session[at]!)!;
    if (!isRange(own)) return own.shape;
    return this.ranged!.shape(own.values as Numbers, own.start + at - this.positionOf(this.of(symbol), own.session));
  }

  point(at: number): Point {
    const point = { session: this.session[at]!, level: this.level[at]!, volume: this.volume[at]! };
    return this.openings.has(at) ? { ...point, opening: this.openings.get(at)! } : point;
  }
}
