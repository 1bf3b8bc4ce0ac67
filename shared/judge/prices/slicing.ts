/** Slicing for prices through time. Files are large, so rows stay in typed columns throughout. */

import { remember, sum } from "../../base/collections.ts";
import { type Day, NO_DAY } from "../../base/day.ts";
import { asWords, fingerprint } from "../../base/hash.ts";
import type { Arrival, Judged } from "../../dataset/kind.ts";
import type { StepLog } from "../../dataset/logs.ts";
import type { StoredProblem } from "../../dataset/problem.ts";
import type { JudgedPart, Part } from "../../dataset/provenance.ts";
import { SLICE_STATUS, sliceStatusOf } from "../../dataset/rules.ts";
import { type Decoded, FAULT } from "../../decode/types.ts";
import { spanOf } from "../../table/partitioning.ts";
import { dropRows, emptyPart, lastDayOf, startSteps } from "../judged.ts";
import { excerptOfSlice } from "./excerpt.ts";
import { farFrom, smallestFactor } from "./levels.ts";
import { orderRows } from "./order.ts";
import { FATE, type Placed, placeRows, type Stamps } from "./place.ts";
import { FLAG, type SlicedFile } from "./row-rules.ts";
import type { PriceDataset } from "./settings.ts";
import { judgeSlice, type RowJudge } from "./slice-rules.ts";
import { findStrays } from "./strays.ts";

const DROPPED_BY = Object.fromEntries(Object.entries(FATE).map(([name, fate]) => [fate, name]));

/** A file's rows in slice order, as a kind is shown them. */
export interface InOrder<D extends PriceDataset> extends SlicedFile<D> {
  placed: Placed;
  /** A decoded column in that order; all NaN if the file has none such. */
  numbers(name: string): Float64Array;
}

export function judgePrices<D extends PriceDataset>(
  arrival: Arrival<D>,
  decoded: Decoded,
  stamps: Stamps,
  judgeOf: (file: InOrder<D>) => RowJudge,
): Judged {
  const { dataset, delivery } = arrival;
  const placed = placeRows(arrival, decoded, stamps);
  const { rows, flags, numbers } = putInOrder(decoded, placed);
  const dated = stamps.dated ?? false;
  const file = { dataset, knownAt: delivery.knownAt, decoded, dated, rows, flags, ts: numbers("ts") };
  const judge = judgeOf({ ...file, placed, numbers });
  const { values, texts, price } = judge;
  const byPartition = new Map<string, JudgedPart>();
  let recent: { from: Day; to: Day; judgedPart: JudgedPart } | undefined;
  const partOn = (day: Day): JudgedPart => {
    if (recent && day >= recent.from && day <= recent.to) return recent.judgedPart;
    const partition = dataset.partitions.of(day);
    const judgedPart = remember(byPartition, partition, () => ({
      part: texts ? { ...emptyPart(delivery), texts } : emptyPart(delivery),
      versions: [],
    }));
    const { from, to } = spanOf(partition);
    recent = { from, to, judgedPart };
    return judgedPart;
  };
  const refused = new Uint8Array(decoded.rows);
  const steps = startSteps(decoded.rows);
  const strayRows = countRows(placed, steps, (day) => partOn(day).part);

  const words = dataset.columns.map((name) => asWords(values[name]!));
  const mayBeCut = cutSlices(file, placed);
  const factor = smallestFactor(dataset.rules);
  for (let from = 0, to = 0; from < rows.length; from = to) {
    const rank = placed.symbol[rows[from]!]!;
    const session = placed.session[rows[from]!]!;
    let volume = 0;
    for (; to < rows.length && placed.symbol[rows[to]!] === rank && placed.session[rows[to]!] === session; to++) {
      volume += judge.volume[to]!;
    }
    const verdicts = judgeSlice(file, judge, session, from, to, mayBeCut(rank, session));
    const { part, versions } = partOn(session);
    const symbol = placed.symbols[rank]!;
    const hash = fingerprint(words, from, to);
    const status = sliceStatusOf(dataset.rules, verdicts);
    const level = Math.fround(price[to - 1]!);
    const length = to - from;
    volume = Math.fround(volume);
    versions.push({ symbol, session, topic: 0, part, hash, rows: length, status, level, volume, values, start: from });
    const opening = Math.fround(price[from]!);
    if (opening < Infinity && farFrom(opening, level, factor) !== 0) versions[versions.length - 1]!.opening = opening;
    for (const verdict of verdicts) part.findings.push({ session, symbol, file: delivery.name, ...verdict, hash });
    if (status === SLICE_STATUS.passed) steps.loaded += length;
    else for (const row of rows.subarray(from, to)) refused[row] = 1;
  }

  const problems: StoredProblem[] = [];
  for (const { problem, rows } of findStrays(delivery.name, decoded, placed, strayRows)) {
    for (const row of rows) refused[row] = 1;
    if (problem.session === null || problem.rule === "future-rows") {
      problems.push(problem);
      continue;
    }
    const { part } = partOn(problem.session);
    part.findings.push(problem);
    part.strays += rows.length;
  }

  let quarantined = 0;
  for (let row = 0; row < refused.length; row++) quarantined += refused[row]!;
  return {
    byPartition,
    problems,
    steps: { ...steps, quarantined },
    lastDay: lastDayOf(placed.session, arrival),
    excerpt: (problem) => excerptOfSlice(decoded, placed, problem),
    *refusedRows() {
      for (let row = 0; row < refused.length; row++) {
        if (refused[row]) yield { line: decoded.lines[row]!, text: decoded.rowText(row) };
      }
    },
  };
}

/** Counts each partition's rows straight from the file, so that the step log checks the slicing. Returns the strays. */
function countRows(placed: Placed, steps: StepLog, partOn: (day: Day) => Part): number[] {
  const strayRows: number[] = [];
  for (let from = 0, to = 0; from < placed.fate.length; from = to) {
    const fate = placed.fate[from]!;
    const day = placed.session[from]!;
    while (to < placed.fate.length && placed.fate[to] === fate && placed.session[to] === day) to++;
    const hasPartition = day !== NO_DAY && fate !== FATE.future && fate !== FATE.start && fate !== FATE.end;
    const part = hasPartition ? partOn(day) : undefined;
    if (part) part.read += to - from;
    if (fate >= FATE.start) dropRows(steps, DROPPED_BY[fate]!, to - from, part);
    else if (fate > FATE.wrongSession) for (let row = from; row < to; row++) strayRows.push(row);
  }
  return strayRows;
}

function putInOrder(decoded: Decoded, placed: Placed): Pick<InOrder<never>, "rows" | "flags" | "numbers"> {
  const { rows, disordered } = orderRows(placed);
  const flags = new Uint16Array(rows.length);
  let inOrder = rows.length === decoded.rows;
  for (let i = 0; i < rows.length; i++) {
    const row = rows[i]!;
    if (row !== i) inOrder = false;
    if (decoded.faults[row]) flags[i]! |= FLAG.fault;
    if (disordered[row]) flags[i]! |= FLAG.disordered;
    if (placed.fate[row] === FATE.wrongSession) flags[i]! |= FLAG.wrongSession;
  }
  const numbers = (name: string): Float64Array => {
    const source = name === "ts" ? placed.ts : decoded.numbers[name];
    const column = source && inOrder ? source : new Float64Array(rows.length);
    if (!source) return column.fill(Number.NaN);
    // Adding zero turns -0 into 0, so that equal values have equal bytes.
    for (let i = 0; i < rows.length; i++) column[i] = source[rows[i]!]! + 0;
    return column;
  };
  return { rows, flags, numbers };
}

/** Which slices may have lost rows to a cut: the last one, or all of its session if symbols are interleaved. */
function cutSlices({ decoded, dated }: SlicedFile, placed: Placed): (rank: number, day: Day) => boolean {
  const { symbol, session, symbols } = placed;
  const last = decoded.rows - 2;
  if (dated || last < 0 || decoded.faults[last + 1] !== FAULT.cut) return () => false;
  const changes = sum(symbol.subarray(1, last + 1).entries(), ([i, rank]) => Number(rank !== symbol[i]));
  const interleaved = changes >= symbols.length;
  return (rank, day) => day === session[last] && (interleaved || rank === symbol[last]);
}
