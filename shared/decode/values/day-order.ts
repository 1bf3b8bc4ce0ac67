import { sum } from "../../base/collections.ts";
import { type Day, formatDay } from "../../base/day.ts";
import { quote } from "../messages.ts";
import { type Example, placeOf, type Table } from "../table.ts";
import { UnreadableFile } from "../types.ts";
import { outvotes } from "./decimal-sign.ts";
import { DMY, MDY, type Order, type Stamp, YMD } from "./time-text.ts";

const ALL = [MDY, DMY, YMD] as const;

/** A date that does not read the same in every order, and how many rows have it. */
interface Witness extends Example {
  days: NonNullable<Stamp["days"]>;
  dotted: boolean;
  rows: number;
}

/** Gathers what a file's dates say about the order of day, month and year. */
export class OrderVotes {
  private readonly witnesses = new Map<string, Witness>();
  private readonly byStamp = new WeakMap<Stamp, Witness>();

  add(stamp: Stamp, example: () => Example): void {
    let witness = this.byStamp.get(stamp);
    if (!witness) {
      const key = stamp.days!.join();
      witness = this.witnesses.get(key) ?? { ...example(), days: stamp.days!, dotted: Boolean(stamp.dotted), rows: 0 };
      this.witnesses.set(key, witness);
      this.byStamp.set(stamp, witness);
    }
    witness.rows++;
  }

  /** The file's order, or the reason why it cannot be told. */
  decide(table: Table, pathDay: Day | undefined): Order | UnreadableFile {
    if (this.witnesses.size === 0) return MDY;
    const all = [...this.witnesses.values()];
    const rows = (test: (witness: Witness) => boolean): number => sum(all, (w) => (test(w) ? w.rows : 0));
    const has = (witness: Witness, order: Order): boolean => !Number.isNaN(witness.days[order]);
    const differs = (w: Witness, a: Order, b: Order): boolean => has(w, a) && has(w, b) && w.days[a] !== w.days[b];
    const beats = (a: Order, b: Order): boolean => {
      const [onlyA, onlyB] = [rows((w) => has(w, a) && !has(w, b)), rows((w) => has(w, b) && !has(w, a))];
      const open = rows((w) => differs(w, a, b));
      const named = rows((w) => w.days[a] === pathDay && w.days[b] !== pathDay);
      // Nobody writes the month first with dots.
      const usual = a === DMY && b === MDY && onlyB === 0 && all.every((witness) => witness.dotted);
      // The first twelve days of a month fit either order, so each counts for only a third of an undecided cell.
      return open + onlyB === 0 || usual || outvotes(onlyA, onlyB, open / 3) || outvotes(named, onlyB, open);
    };
    const order = ALL.find((a) => ALL.every((b) => a === b || beats(a, b)));
    if (order !== undefined) return order;

    const [a, b] = ALL.toSorted((x, y) => rows((w) => has(w, y)) - rows((w) => has(w, x))) as [Order, Order];
    const at = (witness: Witness): string => `${placeOf(table, witness)} has ${quote(witness.text)}`;
    const [onlyA, onlyB] = [all.find((w) => !has(w, b) && has(w, a)), all.find((w) => !has(w, a) && has(w, b))];
    const open = all.find((witness) => differs(witness, a, b)) ?? all[0]!;
    const readings = open.days.filter((day) => !Number.isNaN(day)).map(formatDay);
    return new UnreadableFile(
      "ambiguous-format",
      onlyA && onlyB
        ? `the file mixes orders of day and month: ${at(onlyA)} and ${at(onlyB)}`
        : `${at(open)}, and the file does not show whether that is ${[...new Set(readings)].join(" or ")}`,
      `Set dateFormat to the vendor's spelling, such as ${pattern(open.text, a)} or ${pattern(open.text, b)}.`,
    );
  }
}

function pattern(text: string, order: Order): string {
  const [, gap = "/", middle = "", last = "yyyy"] = /\d+([-/. ])(\w+)[-/. ](\d+)/.exec(text) ?? [];
  const [month, year] = [/^[a-z]/i.test(middle) ? "MMM" : "MM", last.length === 4 ? "yyyy" : "yy"];
  return [
    [month, "dd", year],
    ["dd", month, year],
    [year, month, "dd"],
  ][order]!.join(gap);
}
