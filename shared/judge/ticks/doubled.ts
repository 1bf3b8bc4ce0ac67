/** The rule `doubled-rows`. Identical rows are real and common, but long runs of them are copies. */

import { gcd } from "../../base/collections.ts";
import { count } from "../../base/text.ts";
import { type ActiveRules, type Verdict, verdict } from "../../dataset/rules.ts";
import { halvesOf, type Rows } from "../../table/rows.ts";
import { FLAG, linesAt, place, type SlicedFile } from "../prices/row-rules.ts";
import type { RowJudge } from "../prices/slice-rules.ts";

/** So many different rows on end do not all have twins by chance. A whole slice needs fewer. */
const FEWEST = { inStretch: 40, inSlice: 10 };
/** A run of so many times comes twice by no chance, even in a file that is in no order. */
const TIMES_IN_A_RUN = 3;
/** A file is made of pages if it steps back in time at most once in so many rows. */
const ROWS_IN_A_PAGE = 100;

/** Some rows in time order. */
interface Tape {
  file: SlicedFile;
  from: number;
  to: number;
  isSame(a: number, b: number): boolean;
}

/** Undefined for bars, of which two at one time are a fault anyway. `values` has the kept columns too. */
export function doubledRows(file: SlicedFile, values: Rows, { positional = [] }: RowJudge): RowJudge["doubled"] {
  const { columns } = file.dataset;
  const rules: ActiveRules = file.dataset.rules;
  if ((rules["doubled-rows"]?.severity ?? "off") === "off") return undefined;
  const isCompared = (name: string): boolean => name !== "seq" && !positional.includes(name);
  const isSame = sameness(values, columns.map(({ name }) => name).filter(isCompared));
  return (from, to, any) => {
    // Members of a zip that overlap have a rule of their own.
    if (any & FLAG.own) return [];
    const tape = { file, from, to, isSame };
    // A quote is a state, which feeds do state twice, and no harm comes of it.
    const found = (any & FLAG.disordered && repeatedRun(tape)) || ("size" in values && multipliedStretch(tape));
    return found ? verdict(rules, "doubled-rows", found.message, found.details) : [];
  };
}

interface Found {
  message: string;
  details: Pick<Verdict, "remedy" | "lines">;
}

function sameness(values: Rows, names: string[]): Tape["isSame"] {
  const columns = names.map((name) => values[name]!);
  const wide = columns.flatMap((column) => ("codes" in column ? [] : [halvesOf(column)]));
  const texts = columns.flatMap((column) => ("codes" in column ? [column.codes] : []));
  return (a, b) => {
    for (const words of wide) if (words[2 * a] !== words[2 * b] || words[2 * a + 1] !== words[2 * b + 1]) return false;
    return texts.every((codes) => codes[a] === codes[b]);
  };
}

/** The bounds of the rows that have row `i`'s time. */
function tiesOf({ file: { ts }, from, to }: Tape, i: number): [start: number, end: number] {
  let [start, end] = [i, i + 1];
  while (start > from && ts[start - 1] === ts[i]) start--;
  while (end < to && ts[end] === ts[i]) end++;
  return [start, end];
}

/** Pages that overlap: where the time steps back, the file goes on with rows that it has elsewhere too. */
function repeatedRun(tape: Tape): Found | undefined {
  const { file, from, to, isSame } = tape;
  const { ts, rows, decoded, dataset } = file;
  const lineAt = (i: number): number => decoded.lines[rows[i]!]!;
  const order = Array.from({ length: to - from }, (_, k) => from + k).sort((a, b) => lineAt(a) - lineAt(b));
  const step = (k: number): number => Math.sign(ts[order[k]!]! - ts[order[k - 1]!]!) || 0;
  const direction = order.reduce((net, _, k) => net + step(k), 0) < 0 ? -1 : 1;
  const isSeam = (k: number): boolean => k === 0 || k === order.length || step(k) === -direction;
  const starts = [...order.keys()].filter(isSeam);
  const isPaged = starts.length <= 2 + order.length / ROWS_IN_A_PAGE;
  const placeInFile = new Uint32Array(order.length);
  for (const [k, i] of order.entries()) placeInFile[i - from] = k;

  for (const start of starts) {
    const [first, end] = tiesOf(tape, order[start]!);
    for (let twin = first; twin < end; twin++) {
      const other = placeInFile[twin - from]!;
      const most = Math.min(Math.abs(other - start), order.length - Math.max(other, start));
      let [length, times] = [0, 0];
      for (; length < most && isSame(order[start + length]!, order[other + length]!); length++)
        if (length === 0 || step(start + length) !== 0) times++;
      if (times < TIMES_IN_A_RUN && !(times > 0 && isPaged && isSeam(other + length))) continue;
      const [original, copy] = [Math.min(start, other), Math.max(start, other)];
      const run = `a run of ${count(length, dataset.kind.rowName)}`;
      return {
        message: `${run} comes twice: from ${place(file, order[original]!)}, and again from ${place(file, order[copy]!)}`,
        details: {
          lines: linesAt(file, order.slice(copy, copy + length)),
          remedy:
            "Have it sent without the repeat, or with each page in a file of its own: rows that files share count once. barlake accept would load them twice.",
        },
      };
    }
  }
  return undefined;
}

/** A stretch in which every row comes twice, or some other number of times. A sound slice is only sampled. */
function multipliedStretch(tape: Tape): Found | undefined {
  const { file, from, to } = tape;
  for (let i = from; i < to; ) {
    const [start, end] = tiesOf(tape, i);
    const { fold, distinct, reached } = foldFrom(tape, start, end);
    const isWhole = start === from && reached === to;
    if (distinct >= (isWhole ? FEWEST.inSlice : FEWEST.inStretch)) {
      const rows = `${count(distinct, file.dataset.kind.rowName)} on end${isWhole ? "" : " or more"}`;
      return {
        message: `each of ${rows} comes ${fold} times, or a multiple of that, from ${place(file, start)}`,
        details: { lines: linesAt(file, [start]) },
      };
    }
    i = Math.max(end, i + FEWEST.inStretch);
  }
  return undefined;
}

/** Goes on from one time's rows while some number above 1 divides how often each row comes, or until that is proof. */
function foldFrom(tape: Tape, first: number, firstEnd: number): { fold: number; distinct: number; reached: number } {
  let [fold, distinct, start, end] = [0, 0, first, firstEnd];
  for (;;) {
    const seen: number[] = [];
    for (let i = start; i < end; i++) {
      if (seen.some((other) => tape.isSame(other, i))) continue;
      let copies = 1;
      for (let other = i + 1; other < end; other++) if (tape.isSame(i, other)) copies++;
      const common = gcd(fold, copies);
      if (common === 1) return { fold, distinct, reached: start };
      fold = common;
      seen.push(i);
      if (++distinct === FEWEST.inStretch) return { fold, distinct, reached: start };
    }
    if (end === tape.to) return { fold, distinct, reached: end };
    [start, end] = tiesOf(tape, end);
  }
}
