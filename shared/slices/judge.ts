/** From a delivery's bytes to its slices and their verdicts. A pure function of the bytes, the settings and `knownAt`. */

import { BAR_COLUMNS, type Bars, makeBars } from "../bars/columns.ts";
import { remember, sum } from "../collections.ts";
import type { Dataset } from "../config/settings.ts";
import { barFields } from "../decode/bar-fields.ts";
import { decode } from "../decode/decode.ts";
import { type Decoded, FAULT, UnreadableFile } from "../decode/types.ts";
import { asWords, fingerprint, fingerprintText } from "../hash.ts";
import { LIMITS } from "../limits.ts";
import type { Delivery, StepLog } from "../manifest/logs.ts";
import type { Claim, Ledger, Part } from "../partition/ledger.ts";
import { overlap } from "../partition/partitioning.ts";
import { type Finding, GRADE, gradeOf } from "../rules/finding.ts";
import { FLAG } from "../rules/row-flags.ts";
import { judgeSlice, type SlicedFile } from "../rules/slice-rules.ts";
import type { PathFacts } from "../sources/pattern.ts";
import type { Entry } from "../storage/ports.ts";
import { grouped } from "../text.ts";
import type { Day } from "../time/day.ts";
import { orderRows } from "./order.ts";
import { FATE, NO_DAY, type Placed, placeRows } from "./place.ts";
import { findStrays } from "./strays.ts";
import { livesOf, mayBeListed } from "./symbols.ts";

/** What one delivery holds for one partition. */
export interface Piece {
  part: Part;
  claims: Claim[];
}

export interface Judged {
  /** By partition. Undefined when the file is unreadable and its path does not say what it should have held. */
  pieces: Map<string, Piece> | undefined;
  /** Problems that belong to no partition. */
  findings: Finding[];
  steps: StepLog;
  /** The refused rows, as the vendor wrote them, in the file's order. */
  refusedRows(): Iterable<{ line: number; text: string }>;
}

export function emptyPart({ name, seq, body }: Entry<Delivery>): Part {
  return { name, seq, sha256: body.sha256, read: 0, strays: 0, dropped: {}, findings: [] };
}

export function toLedger(pieces: Piece[]): Ledger {
  return { parts: pieces.map(({ part }) => part), claims: pieces.flatMap(({ claims }) => claims), loaded: [] };
}

/** Whether the settings take any interest in a file of this name. */
export function pathFacts({ pattern, start, end }: Dataset, name: string): PathFacts | undefined {
  const facts = pattern.match(name);
  return facts?.span && !overlap(facts.span, { from: start, to: end }) ? undefined : facts;
}

/** `read` is not called for a file that the settings ignore, or that was too large to keep. */
export async function judge(
  dataset: Dataset,
  delivery: Entry<Delivery>,
  read: () => Promise<Uint8Array>,
): Promise<Judged> {
  const path = pathFacts(dataset, delivery.name);
  if (!path) return nothing(new Map(), []);
  try {
    if (delivery.body.sha256 === null) {
      const message = `the file has ${grouped(delivery.body.size)} bytes, and the limit is ${grouped(LIMITS.fileBytes)}`;
      throw new UnreadableFile("too-large", message, "Split it into smaller files.");
    }
    const { columns, header, records, timezone, dateFormat, decimal, delimiter, priceScale } = dataset.settings;
    const decoded = await decode(await read(), {
      fields: barFields({ daily: dataset.daily, priceScale }),
      exchangeZone: dataset.calendar.timezone,
      pathDay: dayOfPath(path),
      ...{ columns, header, records, timezone, dateFormat, decimal, delimiter },
    });
    return judgeRows(dataset, delivery, decoded, placeRows(dataset, decoded, path, delivery.knownAt));
  } catch (error) {
    if (error instanceof UnreadableFile) return unreadable(dataset, delivery, path, error);
    throw error;
  }
}

function dayOfPath({ span }: PathFacts): Day | undefined {
  return span?.from === span?.to ? span?.from : undefined;
}

function nothing(pieces: Judged["pieces"], findings: Finding[]): Judged {
  return {
    pieces,
    findings,
    steps: { rowsIn: 0, loaded: 0, quarantined: 0, dropped: 0, droppedBy: {} },
    refusedRows: () => [],
  };
}

function unreadable(dataset: Dataset, delivery: Entry<Delivery>, path: PathFacts, error: UnreadableFile): Judged {
  const { settings } = dataset;
  if (path.symbol !== undefined && !mayBeListed(settings, path.symbol)) return nothing(undefined, []);
  const session = dayOfPath(path) ?? null;
  const lives = path.symbol === undefined ? [] : livesOf(settings, path.symbol);
  const finding: Finding = {
    session,
    symbol: lives.length === 1 ? lives[0]!.symbol : null,
    file: delivery.name,
    rule: error.rule,
    severity: "error",
    message: error.message,
    remedy: error.remedy,
    hash: fingerprintText(delivery.body.sha256 ?? String(delivery.body.size)),
  };
  if (session === null) return nothing(undefined, [finding]);
  const part = { ...emptyPart(delivery), findings: [finding] };
  return nothing(new Map([[dataset.partitions.of(session), { part, claims: [] }]]), []);
}

const DROPPED_BY = Object.fromEntries(Object.entries(FATE).map(([name, fate]) => [fate, name]));

function judgeRows(dataset: Dataset, delivery: Entry<Delivery>, decoded: Decoded, placed: Placed): Judged {
  const pieces = new Map<string, Piece>();
  const pieceOn = (day: Day): Piece =>
    remember(pieces, dataset.partitions.of(day), () => ({ part: emptyPart(delivery), claims: [] }));
  const refused = new Uint8Array(decoded.rows);
  const { strayRows, droppedBy } = countRows(placed, (day) => pieceOn(day).part);

  const file = sliceFile(dataset, delivery.knownAt, decoded, placed);
  const { bars, rows } = file;
  const words = BAR_COLUMNS.map((name) => asWords(bars[name]));
  const mayBeCut = cutSlices(dataset, decoded, placed);
  let loaded = 0;
  for (let from = 0, to = 0; from < rows.length; from = to) {
    const rank = placed.symbol[rows[from]!]!;
    const session = placed.session[rows[from]!]!;
    let volume = 0;
    for (; to < rows.length && placed.symbol[rows[to]!] === rank && placed.session[rows[to]!] === session; to++) {
      volume += bars.volume[to]!;
    }
    const verdicts = judgeSlice(file, session, from, to, mayBeCut(rank, session));
    const { part, claims } = pieceOn(session);
    const [symbol, hash, grade] = [placed.symbols[rank]!, fingerprint(words, from, to), gradeOf(verdicts)];
    const level = Math.fround(bars.close[(from + to) >>> 1]!);
    claims.push({
      symbol,
      session,
      part,
      hash,
      rows: to - from,
      grade,
      level,
      volume: Math.fround(volume),
      bars,
      start: from,
    });
    for (const verdict of verdicts) part.findings.push({ session, symbol, file: delivery.name, ...verdict, hash });
    if (grade === GRADE.passed) loaded += to - from;
    else for (const row of rows.subarray(from, to)) refused[row] = 1;
  }

  const findings: Finding[] = [];
  for (const { finding, rows } of findStrays(delivery.name, decoded, placed, strayRows)) {
    for (const row of rows) refused[row] = 1;
    if (finding.session === null || finding.rule === "future-rows") {
      findings.push(finding);
      continue;
    }
    const { part } = pieceOn(finding.session);
    part.findings.push(finding);
    part.strays += rows.length;
  }

  const quarantined = sum(refused, (row) => row);
  const dropped = sum(Object.values(droppedBy), (rows) => rows);
  return {
    pieces,
    findings,
    steps: { rowsIn: decoded.rows, loaded, quarantined, dropped, droppedBy },
    *refusedRows() {
      for (let row = 0; row < refused.length; row++) {
        if (refused[row]) yield { line: decoded.lines[row]!, text: decoded.rowText(row) };
      }
    },
  };
}

/** Counts each partition's rows straight from the file, so that the step log checks the slicing. */
function countRows(
  placed: Placed,
  partOn: (day: Day) => Part,
): { strayRows: number[]; droppedBy: Record<string, number> } {
  const strayRows: number[] = [];
  const droppedBy: Record<string, number> = {};
  for (let from = 0, to = 0; from < placed.fate.length; from = to) {
    const fate = placed.fate[from]!;
    const day = placed.session[from]!;
    while (to < placed.fate.length && placed.fate[to] === fate && placed.session[to] === day) to++;
    const hasPartition = day !== NO_DAY && fate !== FATE.future && fate !== FATE.start && fate !== FATE.end;
    const part = hasPartition ? partOn(day) : undefined;
    if (part) part.read += to - from;
    if (fate >= FATE.start) {
      const setting = DROPPED_BY[fate]!;
      droppedBy[setting] = (droppedBy[setting] ?? 0) + to - from;
      if (part) part.dropped[setting] = (part.dropped[setting] ?? 0) + to - from;
    } else if (fate > FATE.wrongSession) {
      for (let row = from; row < to; row++) strayRows.push(row);
    }
  }
  return { strayRows, droppedBy };
}

function sliceFile(dataset: Dataset, knownAt: number, decoded: Decoded, placed: Placed): SlicedFile {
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
  const bars: Bars = makeBars((name) => {
    const source = name === "ts" ? placed.ts : decoded.numbers[name];
    const column = source && inOrder ? source : new Float64Array(rows.length);
    if (!source) return column.fill(Number.NaN);
    // Adding zero turns -0 into 0, so that equal values have equal bytes.
    for (let i = 0; i < rows.length; i++) column[i] = source[rows[i]!]! + 0;
    return column;
  });
  return { dataset, knownAt, decoded, bars, rows, flags };
}

/** Which slices may have lost rows to a cut: the last one, or all of its session if symbols are interleaved. */
function cutSlices(
  dataset: Dataset,
  decoded: Decoded,
  { symbol, session, symbols }: Placed,
): (rank: number, day: Day) => boolean {
  const last = decoded.rows - 2;
  if (dataset.daily || last < 0 || decoded.faults[last + 1] !== FAULT.cut) return () => false;
  const changes = sum(symbol.subarray(1, last + 1).entries(), ([i, rank]) => Number(rank !== symbol[i]));
  const interleaved = changes >= symbols.length;
  return (rank, day) => day === session[last] && (interleaved || rank === symbol[last]);
}
