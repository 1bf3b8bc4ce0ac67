/** Slicing for reference data: few rows, of which each may be a fact of its own. */

import { groupBy, remember } from "../base/collections.ts";
import { type Day, LAST_DAY, NO_DAY } from "../base/day.ts";
import { asWords, fingerprint, fingerprintText } from "../base/hash.ts";
import { byteOrder } from "../base/text.ts";
import type { Arrival, Judged } from "../dataset/kind.ts";
import type { StoredProblem } from "../dataset/problem.ts";
import { type JudgedPart, type Part, sliceKey, sliceOrder } from "../dataset/provenance.ts";
import { SLICE_STATUS, sliceStatusOf, type Verdict } from "../dataset/rules.ts";
import { type Decoded, FAULT } from "../decode/types.ts";
import { makeRows } from "../table/rows.ts";
import { excerptOf, rowsOnLines } from "./excerpt.ts";
import { dropRows, emptyPart, startSteps } from "./judged.ts";
import { describeFaults, lineOf, linesOf, ruleOfFault } from "./rules.ts";
import { meaningOf, symbolColumn } from "./symbols.ts";

type Cell = number | string | null;

/** One row of the lake, read from row `row` of a file. A row of a file may give several, or none. */
export interface Fact {
  row: number;
  /** `NO_DAY` for kinds without sessions; NaN if it is unreadable. */
  day: Day;
  topic: number;
  /** By column. Rows of a slice are sorted by these, in the table's order. */
  cells: Record<string, Cell>;
  /** What is wrong with it alone. */
  verdicts: Verdict[];
}

/** The verdict on a row that the decoder could not read whole. */
export function faultOf(decoded: Decoded, row: number): Verdict[] {
  if (decoded.faults[row] === FAULT.none) return [];
  const rule = ruleOfFault(decoded.faults[row]!);
  return [{ rule, severity: "error", message: describeFaults(decoded, rule, [row]) }];
}

export function linesOfFacts(decoded: Decoded, facts: Fact[]): number[] {
  const rows = facts.map(({ row }) => row);
  return linesOf(decoded, rows);
}

export function textAt(decoded: Decoded, field: string, row: number): string | undefined {
  const column = decoded.texts[field];
  return column?.values[column.codes[row]!];
}

export function judgeFacts(
  arrival: Arrival,
  decoded: Decoded,
  facts: Fact[],
  judgeSlice: (facts: Fact[]) => Verdict[],
): Judged {
  const { dataset, delivery, path } = arrival;
  const { values: spellings, codes } = symbolColumn(dataset, decoded, path);
  const meanings = spellings.map((spelling) => meaningOf(dataset.settings, spelling));
  const byPartition = new Map<string, JudgedPart>();
  const problems: StoredProblem[] = [];
  const refused = new Set<number>();
  const texts = new Map<Part, Set<string>>();
  const steps = startSteps(facts.length);

  const placed = facts.flatMap((fact) => {
    const { day, row } = fact;
    const lives = meanings[codes[row]!];
    if (!lives || !(day === NO_DAY || Math.abs(day) <= LAST_DAY)) {
      if (!refused.has(row)) problems.push(unplaced(delivery.name, decoded, fact));
      refused.add(row);
      steps.quarantined++;
      return [];
    }
    const life = lives.find(({ from, to }) => day === NO_DAY || (day >= from && day <= to));
    const setting =
      day !== NO_DAY && day < dataset.start ? "start" : day > dataset.end ? "end" : life ? undefined : "symbols";
    if (setting) dropRows(steps, setting, 1);
    return setting ? [] : [{ ...fact, symbol: life!.symbol, session: day, rows: 1 }];
  });

  const byCells = (a: Fact, b: Fact): number =>
    dataset.columns.reduce((order, name) => order || cellOrder(a.cells[name]!, b.cells[name]!), 0);
  placed.sort((a, b) => sliceOrder(a, b) || byCells(a, b) || a.row - b.row);
  for (const group of groupBy(placed, sliceKey).values()) {
    const { symbol, session, topic } = group[0]!;
    const partition = dataset.partitions.of(session);
    const { part, versions } = remember(byPartition, partition, () => ({ part: emptyPart(delivery), versions: [] }));
    // The same fact stated twice is one fact.
    const distinct = group.filter(
      (fact, i) => i === 0 || fact.verdicts.length > 0 || byCells(group[i - 1]!, fact) !== 0,
    );
    const rows = distinct.length;
    part.read += group.length;
    if (rows < group.length) dropRows(steps, "repeated", group.length - rows, part);

    const column = (name: string): Float64Array => Float64Array.from(distinct, ({ cells }) => toNumber(cells[name]!));
    const values = makeRows(dataset.columns, column);
    for (const cell of distinct.flatMap(({ cells }) => Object.values(cells))) {
      if (typeof cell === "string") remember(texts, part, () => new Set()).add(cell);
    }
    const onLinesOf = (facts: Fact[]) => (verdict: Verdict) => ({ lines: linesOfFacts(decoded, facts), ...verdict });
    const own = distinct.flatMap((fact) => fact.verdicts.map(onLinesOf([fact])));
    const isBroken = sliceStatusOf(dataset.rules, own) === SLICE_STATUS.broken;
    const verdicts = isBroken ? own : [...own, ...judgeSlice(distinct).map(onLinesOf(distinct))];
    const hash = fingerprint(Object.values(values).map(asWords), 0, rows);
    const status = sliceStatusOf(dataset.rules, verdicts);
    versions.push({ symbol, session, topic, part, hash, rows, status, level: 0, volume: 0, values, start: 0 });
    for (const verdict of verdicts) part.findings.push({ session, symbol, file: delivery.name, ...verdict, hash });
    steps[status === SLICE_STATUS.passed ? "loaded" : "quarantined"] += rows;
    if (status !== SLICE_STATUS.passed) for (const { row } of group) refused.add(row);
  }
  for (const [part, own] of texts) part.texts = [...own];

  const rows = [...refused].sort((a, b) => a - b);
  return {
    byPartition,
    problems,
    steps,
    excerpt: ({ lines = [] }) => excerptOf(decoded, rowsOnLines(decoded, lines), lines),
    refusedRows: () => rows.map((row) => ({ line: decoded.lines[row]!, text: decoded.rowText(row) })),
  };
}

/** The problem of a fact whose slice cannot be told. */
function unplaced(file: string, decoded: Decoded, { row, verdicts }: Fact): StoredProblem {
  const message = `an impossible date, or a symbol that is too long or not plain text: ${lineOf(decoded, row)}`;
  const [verdict = { rule: "bad-value", severity: "error", message }] = verdicts;
  const hash = fingerprintText(decoded.rowText(row));
  return { session: null, symbol: null, file, ...verdict, lines: linesOf(decoded, [row]), hash };
}

function toNumber(cell: Cell): number {
  return typeof cell === "string" ? fingerprintText(cell) : (cell ?? Number.NaN) + 0;
}

/** Nulls come last. */
function cellOrder(a: Cell, b: Cell): number {
  if (typeof a === "string" && typeof b === "string") return byteOrder(a, b);
  const rank = (cell: Cell): number =>
    typeof cell === "string" ? 0 : cell === null || Number.isNaN(cell) ? Number.MAX_VALUE : cell;
  return rank(a) === rank(b) ? 0 : rank(a) - rank(b);
}
