/** Reads `lago/DATASET` one partition at a time, and shows it to the checks. */

import { remember } from "../../base/collections.ts";
import { sha256 } from "../../base/hash.ts";
import { inSpan, type Span } from "../../base/span.ts";
import { byteOrder } from "../../base/text.ts";
import { type CheckedSlice, DATES, hasSlices, type LakeFile } from "../../dataset/check.ts";
import type { Shown } from "../../ingest/survey.ts";
import type { Frame } from "../../table/frame.ts";
import { partitioning, spanOf } from "../../table/partitioning.ts";
import { makeRows, type Rows } from "../../table/rows.ts";
import type { Inspection } from "./types.ts";

export interface Visitor {
  /** Every file, once, after it is noted in `readings`. It is undefined if it cannot be read. */
  file(file: LakeFile | undefined): void;
  /** Only if some check of the subject looks at slices. */
  slice(slice: CheckedSlice): void;
}

export async function scan(inspection: Inspection, visitor: Visitor): Promise<void> {
  const { ports, table, checks, expected, publishers, span, readings } = inspection;
  const { readFrame } = await import("../../table/frame.ts");
  async function open(shown: Shown): Promise<Frame | undefined> {
    const bytes = await ports.store.get(shown.key);
    let frame: Frame | undefined;
    try {
      frame = bytes && readFrame(bytes);
    } catch {
      // The check `readable` reports it.
    }
    if (!readings.has(shown.key)) {
      readings.set(shown.key, { sha256: bytes && sha256(bytes), readable: frame !== undefined });
      visitor.file(frame && { ...shown, frame });
    }
    return frame && hasSlices(frame.fields) ? frame : undefined;
  }

  const files = publishers[0]!.shown;
  if (!checks.some(({ slice }) => slice)) {
    for (const shown of files) await open(shown);
    return;
  }

  // A file that barlake did not write may hold rows of any partition, so it is read first to learn which.
  const sources = new Map<string, Shown[]>();
  const partitions = partitioning(table.unit);
  for (const shown of files) {
    const own = !shown.stray && shown.md5 === expected.get(shown.partition!)!.md5;
    const days = own ? [] : [...new Set((await open(shown))?.numbers("session"))];
    const homes = days.filter((day) => inSpan(day, span) && inSpan(day, DATES)).map(partitions.of);
    for (const home of new Set(own ? [shown.partition!] : homes)) remember(sources, home, () => []).push(shown);
  }

  const columns = table.columns.filter(({ type }) => type !== "text").map(({ name }) => name);
  let held = new Map<Shown, Frame | undefined>();
  for (const partition of [...sources.keys()].sort()) {
    const wanted = sources.get(partition)!;
    held = new Map([...held].filter(([shown]) => wanted.includes(shown)));
    for (const shown of wanted) if (!held.has(shown)) held.set(shown, await open(shown));
    const frames = [...held.values()].filter((frame) => frame !== undefined);
    const own = spanOf(partition);
    const dates = { from: Math.max(own.from, span.from, DATES.from), to: Math.min(own.to, span.to, DATES.to) };
    const ofFiles = frames.map((frame) => timedRowsOf(frame, columns));
    visitSlices(gather(ofFiles, columns, dates), visitor);
  }
}

/** Rows that each have a symbol, a session and a time, with their numeric columns. */
interface TimedRows {
  symbols: string[];
  rows: Rows & Record<"session" | "ts", Float64Array>;
}

function timedRowsOf(frame: Frame, columns: string[]): TimedRows {
  return { symbols: frame.texts("symbol"), rows: makeRows(columns, frame.numbers) as TimedRows["rows"] };
}

function order({ symbols, rows: a }: TimedRows, i: number, { symbols: others, rows: b }: TimedRows, j: number): number {
  const bySlice = byteOrder(symbols[i]!, others[j]!) || a.session[i]! - b.session[j]!;
  return bySlice || a.ts[i]! - b.ts[j]! || (a.seq && a.seq[i]! - b.seq![j]!) || 0;
}

/** The rows within `span`, in order. A sound partition is used as it is. */
function gather(files: TimedRows[], columns: string[], span: Span): TimedRows {
  const [only] = files;
  const inPlace = (day: number, i: number): boolean =>
    inSpan(day, span) && (i === 0 || order(only!, i - 1, only!, i) <= 0);
  if (files.length === 1 && only!.rows.session.every(inPlace)) return only!;

  const picked: { file: TimedRows; i: number }[] = [];
  for (const file of files) {
    for (let i = 0; i < file.symbols.length; i++) if (inSpan(file.rows.session[i]!, span)) picked.push({ file, i });
  }
  picked.sort((a, b) => order(a.file, a.i, b.file, b.i));
  const rows = makeRows(columns, (name) => Float64Array.from(picked, ({ file, i }) => file.rows[name]![i]!));
  return { symbols: picked.map(({ file, i }) => file.symbols[i]!), rows: rows as TimedRows["rows"] };
}

function visitSlices({ symbols, rows }: TimedRows, visitor: Visitor): void {
  for (let from = 0, to = 0; from < symbols.length; from = to) {
    const [symbol, session] = [symbols[from]!, rows.session[from]!];
    while (rows.session[to] === session && symbols[to] === symbol) to++;
    visitor.slice({ rows, symbol, session, from, to });
  }
}
