/** When each member of a zip has its rows, to find those whose names are in another order. */

import { remember } from "../../base/collections.ts";
import type { Block } from "../types.ts";

interface Reach {
  first: number;
  last: number;
  symbols: Set<number>;
}

export class Timing {
  private readonly field: string;
  private readonly reaches = new Map<number, Reach>();

  constructor(field: string) {
    this.field = field;
  }

  /** Takes a member's blocks in order, with the archive's codes for their symbols. */
  see(member: number, { numbers, texts, undated }: Block): void {
    const times = numbers[this.field]!;
    const first = times.find(Number.isFinite);
    // Where times have no date, only their order can show that they were given the wrong one.
    if (first === undefined || undated?.length) return;
    const reach = remember(this.reaches, member, () => ({ first, last: first, symbols: new Set<number>() }));
    reach.last = times.findLast(Number.isFinite)!;
    const codes = texts.symbol?.codes ?? [0];
    for (let row = 0; row < codes.length; row++) if (codes[row] !== codes[row - 1]) reach.symbols.add(codes[row]!);
  }

  /** The members by their times, if one that was seen ends before an earlier one with a symbol of its own starts. */
  reorder(members: number[]): number[] | undefined {
    const started = new Map<number, number>();
    let isOutOfTurn = false;
    for (const { first, last, symbols } of this.reaches.values()) {
      // An archive that runs newest first is turned round as a whole.
      if (last < first) return undefined;
      for (const symbol of symbols) {
        const start = started.get(symbol) ?? -Infinity;
        isOutOfTurn ||= first < start && last <= start;
        started.set(symbol, Math.max(start, first));
      }
    }
    const endOf = (member: number): number => this.reaches.get(member)?.last ?? 0;
    return isOutOfTurn ? members.toSorted((a, b) => endOf(a) - endOf(b)) : undefined;
  }
}
