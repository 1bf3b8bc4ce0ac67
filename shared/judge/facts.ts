/** Slicing for reference data: few rows, of which each may be a fact of its own. */

import { groupBy, remember } from "../base/collections.ts";
import { type Day, LAST_DAY, NO_DAY } from "../base/day.ts";
import { fingerprintText } from "../base/hash.ts";
import { byteOrder } from "../base/text.ts";
import { fingerprintsOf } from "../dataset/fingerprints.ts";
import type { Arrival, Judged } from "../dataset/kind.ts";
import type { StoredProblem } from "../dataset/problem.ts";
import { type JudgedPart, sliceKey, sliceOrder } from "../dataset/provenance.ts";
import { SLICE_STATUS, sliceStatusOf, type Verdict } from "../dataset/rules.ts";
import type { Settings } from "../dataset/settings.ts";
import { type Decoded, FAULT } from "../decode/types.ts";
import type { Column, Texts } from "../table/rows.ts";
import { makeRows, NO_INTEGER, textsOf } from "../table/rows.ts";
import type { ColumnSpec } from "../table/table.ts";
import { keptField } from "./decode.ts";
import { ascending, excerptOf, lineIn } from "./excerpt.ts";
import { dropRows, emptyPart, startSteps } from "./judged.ts";
import { describeFaults, lineOf, linesOf, ruleOfFault } from "./rules.ts";
import { livesOf, mappedSpelling, meaningOf, mergedSpellings, straySpelling, symbolColumn } from "./symbols.ts";
import { unwantedRows } from "./where.ts";

export type Cell = number | string | null;

/** One row of the lake, read from row `row` of a file. A row of a file may give several, or none. */
export interface Fact {
  row: number;
  /** `NO_DAY` for kinds without sessions; NaN if it is unreadable. */
  day: Day;
  topic: number;
  /** By column. Rows of a slice are sorted by these, in the table's order. */
  cells: Record<string, Cell>;
  /** The columns that the dataset keeps, if they are not those of its row. */
  kept?: Record<string, Cell>;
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

export function keptCells({ keep = [] }: Settings, decoded: Decoded, row: number): Record<string, Cell> {
  const cells: Record<string, Cell> = {};
  for (const { name, type } of keep) {
    const field = keptField(name);
    cells[name] = (type === "text" ? textAt(decoded, field, row) : decoded.numbers[field]![row]) ?? null;
  }
  return cells;
}

/** The first two facts that have the same key. One with no key has no rival. */
export function firstRivals(
  facts: Fact[],
  keyOf: (cells: Fact["cells"]) => string | undefined,
): [Fact, Fact] | undefined {
  const seen = new Map<string, Fact>();
  for (const fact of facts) {
    const key = keyOf(fact.cells);
    if (key === undefined) continue;
    if (seen.has(key)) return [seen.get(key)!, fact];
    seen.set(key, fact);
  }
  return undefined;
}

/** `symbols` are given by a kind whose rows need have none. Those that lack one have the empty text. */
export function judgeFacts(
  arrival: Arrival,
  decoded: Decoded,
  facts: Fact[],
  judgeSlice: (facts: Fact[]) => Verdict[],
  symbols?: Texts,
): Judged {
  const { dataset, delivery, path } = arrival;
  const { values: spellings, codes } = symbols ?? symbolColumn(dataset, decoded, path);
  const meanings = spellings.map((spelling) =>
    symbols && spelling === "" ? livesOf(dataset.settings, spelling) : meaningOf(dataset.settings, spelling),
  );
  // Two spellings that a person has mapped to one are not merged by mistake.
  const mapped = spellings.map((spelling) => mappedSpelling(dataset.settings.rename, spelling) ?? spelling);
  const byPartition = new Map<string, JudgedPart>();
  const problems: StoredProblem[] = [];
  const refused = new Set<number>();

  const steps = startSteps(facts.length);
  const spellingsOf = new Map<string, Set<string>>();
  const { rules } = dataset;

  const unwanted = unwantedRows(dataset.settings)?.(decoded);
  const placed = facts.flatMap((fact) => {
    const { day, row } = fact;
    if (unwanted?.[row]) {
      dropRows(steps, "where", 1);
      return [];
    }
    Object.assign(fact.cells, fact.kept ?? keptCells(dataset.settings, decoded, row));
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
    else remember(spellingsOf, life!.symbol, () => new Set()).add(mapped[codes[row]!]!);
    return setting ? [] : [{ ...fact, symbol: life!.symbol, session: day, rows: 1 }];
  });

  const byCells = (a: Fact, b: Fact): number =>
    dataset.columns.reduce((order, { name }) => order || cellOrder(a.cells[name]!, b.cells[name]!), 0);
  placed.sort((a, b) => sliceOrder(a, b) || byCells(a, b) || a.row - b.row);
  for (const group of groupBy(placed, sliceKey).values()) {
    const { symbol, session, topic } = group[0]!;
    const partition = dataset.partitions.of(session);
    const { part, versions } = remember(byPartition, partition, () => emptyPart(delivery));
    // The same fact stated twice is one fact.
    const distinct = group.filter(
      (fact, i) => i === 0 || fact.verdicts.length > 0 || byCells(group[i - 1]!, fact) !== 0,
    );
    const rows = distinct.length;
    part.read += group.length;
    if (rows < group.length) dropRows(steps, "repeated", group.length - rows, part);

    const values = makeRows(dataset.columns, ({ name, type }) =>
      columnOf(
        type,
        distinct.map(({ cells }) => cells[name]!),
      ),
    );
    const onLinesOf = (facts: Fact[]) => (verdict: Verdict) => ({ lines: linesOfFacts(decoded, facts), ...verdict });
    const own: Verdict[] = distinct.flatMap((fact) => fact.verdicts.map(onLinesOf([fact])));
    own.push(...mergedSpellings(rules, symbol, spellingsOf.get(symbol)!), ...straySpelling(rules, symbol, spellingsOf));
    const isBroken = sliceStatusOf(dataset.rules, own) === SLICE_STATUS.broken;
    const verdicts = isBroken ? own : [...own, ...judgeSlice(distinct).map(onLinesOf(distinct))];
    const fingerprints = fingerprintsOf(dataset, values);
    const [hash, detail] = [fingerprints.hash(0, rows), fingerprints.detail(0, rows)];
    const status = sliceStatusOf(dataset.rules, verdicts);
    versions.push({ symbol, session, topic, part, hash, detail, rows, status, level: 0, volume: 0, values, start: 0 });
    for (const verdict of verdicts) part.findings.push({ session, symbol, file: delivery.name, ...verdict, hash });
    steps[status === SLICE_STATUS.passed ? "loaded" : "quarantined"] += rows;
    if (status !== SLICE_STATUS.passed) for (const { row } of group) refused.add(row);
  }

  const textOn = (line: number): string => decoded.rowText(decoded.lines.indexOf(line));
  const days = placed.map(({ session }) => session).sort((a, b) => a - b);
  return {
    byPartition,
    problems,
    steps,
    sessions: days.length > 0 ? [days[0]!, days.at(-1)!] : undefined,
    excerpts: async (about) => about.map(({ lines = [] }) => excerptOf(decoded, ascending(lines), lines, textOn)),
    async refusedRows(visit) {
      for (const row of ascending([...refused])) visit(lineIn(decoded, decoded.lines[row]!), decoded.rowText(row));
    },
  };
}

/** The problem of a fact whose slice cannot be told. */
function unplaced(file: string, decoded: Decoded, { row, verdicts }: Fact): StoredProblem {
  const message = `an impossible date, or a symbol that is too long or not plain text: ${lineOf(decoded, row)}`;
  const [verdict = { rule: "bad-value", severity: "error", message }] = verdicts;
  const hash = fingerprintText(decoded.rowText(row));
  return { session: null, symbol: null, file, ...verdict, lines: linesOf(decoded, [row]), hash };
}

function columnOf(type: ColumnSpec["type"], cells: Cell[]): Column {
  if (type === "text") return textsOf(cells as (string | null)[]);
  if (type === "integer") return BigInt64Array.from(cells, (cell) => (cell === null ? NO_INTEGER : BigInt(cell)));
  // Adding zero turns -0 into 0, so that equal values have equal bytes.
  return Float64Array.from(cells as (number | null)[], (cell) => (cell ?? Number.NaN) + 0);
}

/** Nulls come last. */
export function cellOrder(a: Cell, b: Cell): number {
  if (typeof a === "string" && typeof b === "string") return byteOrder(a, b);
  const rank = (cell: Cell): number =>
    typeof cell === "string" ? 0 : cell === null || Number.isNaN(cell) ? Number.MAX_VALUE : cell;
  return rank(a) === rank(b) ? 0 : rank(a) - rank(b);
}
