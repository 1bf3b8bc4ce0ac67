/**
 * Where numbers count a whole file's messages, a symbol's chain skips any file in which it has no row. Only the other
 * symbols' rows show whether that file came.
 */

import { sum } from "../../base/collections.ts";
import { count, some } from "../../base/text.ts";
import type { LoadedJudge } from "../../dataset/kind.ts";
import type { Messages } from "../../dataset/provenance.ts";
import { verdict } from "../../dataset/rules.ts";
import { ACTION } from "./events.ts";
import { Chain, type Linked, type Skip } from "./links.ts";
import type { BookDataset } from "./settings.ts";
import { eventsOf } from "./stored.ts";

/** The messages that one session's rows account for, whichever symbol they are of. */
export class Coverage {
  private readonly stretches: Messages[];
  private united: Messages[] | undefined;
  /** The messages at which a file shows a loss of its own. */
  private readonly gaps: number[] = [];
  private lowest = Infinity;
  /** Of `previous`, since a file's last `message` may be of a later session. */
  private highest = -Infinity;
  private startsAgain = false;
  private last = { symbol: "", previous: Number.NaN };

  /** `unloaded` are those of the files that have no row in the lake. */
  constructor(unloaded: Messages[]) {
    this.stretches = [...unloaded];
  }

  /** Takes some rows of a symbol, in their order. */
  add(symbol: string, { action, message, previous }: Linked, from: number, to: number): void {
    let [open, before]: [Messages?, number?] = [
      undefined,
      symbol === this.last.symbol ? this.last.previous : undefined,
    ];
    for (let i = from; message && previous && i < to; i++) {
      const number = message[i]!;
      if (Number.isNaN(number)) continue;
      const after = Number.isNaN(previous[i]) ? -Infinity : previous[i]!;
      if (action[i] === ACTION.gap) this.gaps.push(number);
      if (before !== undefined && after < before) this.startsAgain = true;
      if (open && after <= open[1]) open[1] = Math.max(open[1], number);
      else open = this.stretches[this.stretches.push([after, number]) - 1];
      this.lowest = Math.min(this.lowest, number);
      this.highest = Math.max(this.highest, after);
      before = after;
    }
    this.last = { symbol, previous: before ?? Number.NaN };
    this.united = undefined;
  }

  /** Whether some sessions, in order, have all the messages that a symbol skips. Numbers that start again prove nothing. */
  static bridge(sessions: Coverage[], { after, through, isShared }: Omit<Skip, "since" | "until">): boolean {
    let [reached, highest] = [after, -Infinity];
    for (const own of sessions) {
      if (own.startsAgain || own.lowest <= highest) return false;
      if (own.gaps.some((number) => number > after && number <= through)) return false;
      for (const [from, to] of own.merged()) if (from <= reached) reached = Math.max(reached, to);
      highest = Math.max(highest, own.highest);
    }
    if (reached < through) return false;
    // A file of one symbol cannot show what its numbers count. If they are each symbol's own, others have them too.
    return isShared || [after, through + 1].every((number) => sum(sessions, (own) => own.holders(number)) <= 1);
  }

  /** Whether the session shows a loss after this message, where numbers count whole files. */
  lacksAfter(after: number): boolean {
    const through = Math.max(
      this.highest,
      this.gaps.reduce((a, b) => Math.max(a, b), after),
    );
    return !this.startsAgain && !Coverage.bridge([this], { after, through, isShared: true });
  }

  private holders(number: number): number {
    return sum(this.stretches, ([after, through]) => Number(after < number && number <= through));
  }

  /** In order, and with none that touch. */
  private merged(): Messages[] {
    if (this.united) return this.united;
    this.united = [];
    for (const [after, through] of this.stretches.sort(([a], [b]) => (a < b ? -1 : Number(a > b)))) {
      const last = this.united.at(-1);
      if (last && after <= last[1]) last[1] = Math.max(last[1], through);
      else this.united.push([after, through]);
    }
    return this.united;
  }
}

/** The rule `sequence-gap` for the messages that a symbol skips, which only the whole session can tell. */
export function lostFiles({ rules }: BookDataset, unloaded: Messages[]): LoadedJudge {
  const coverage = new Coverage(unloaded);
  const skips: (Skip & { symbol: string })[] = [];
  return {
    see(slices, rows) {
      if ((rows.message as Float64Array).every(Number.isNaN)) return;
      const linked = { ...rows, time: rows.ts, action: eventsOf(rows).action } as Linked;
      let from = 0;
      for (const { symbol, rows: length } of slices) {
        const chain = new Chain((skip) => skips.push({ ...skip, symbol }) > 0);
        for (let i = from; i < from + length; i++) chain.breaks(linked, i);
        coverage.add(symbol, linked, from, from + length);
        from += length;
      }
    },
    verdicts() {
      const lost = skips.filter((skip) => !Coverage.bridge([coverage], skip));
      if (lost.length === 0) return [];
      const [{ after, through }, symbols] = [lost[0]!, [...new Set(lost.map(({ symbol }) => symbol))]];
      const broken = `${count(symbols.length, "book is", "books are")} broken until the next snapshot (${some(symbols, String)})`;
      return verdict(rules, "sequence-gap", `messages from ${after + 1} to ${through} have not all come, so ${broken}`);
    },
  };
}
