/** The rows behind a problem, as the vendor wrote them, read again from `crudo/`. */

import { groupBy, remember } from "../base/collections.ts";
import { RunError } from "../base/errors.ts";
import { sha256 } from "../base/hash.ts";
import { type Delivery, deliveryLog } from "../dataset/logs.ts";
import type { Ports } from "../dataset/ports.ts";
import { newestParts, type Part } from "../dataset/provenance.ts";
import type { Dataset } from "../dataset/settings.ts";
import { datasetAt } from "../dataset/settings-log.ts";
import { type Decoded, UnreadableFile } from "../decode/types.ts";
import { decodeArrival } from "../judge/decode.ts";
import { pathFacts } from "../judge/judge.ts";
import { type Placed, placeRows } from "../judge/prices/place.ts";
import type { StoredProblem } from "../judge/verdict.ts";
import { barFields } from "../kinds/bars/fields.ts";
import { judgeStored } from "../partition/replay.ts";
import { readEntries } from "../store/commit.ts";
import { readDoc } from "../store/doc.ts";
import { rawKey } from "../store/keys.ts";
import type { Entry } from "../store/ports.ts";
import type { Subject } from "./subject.ts";

export interface Excerpt {
  header: string | undefined;
  /** Those that are not `offending` are there for comparison. */
  rows: { line: number; text: string; offending: boolean }[];
}

/** The rows, or why they cannot be shown. */
export type Evidence = Excerpt | string;

type Show = (problem: StoredProblem) => Evidence | undefined;

const MOST_OFFENDING = 3;

/** Decodes each file once, and holds one at a time. Findings that are about no rows get nothing. */
export async function readEvidence(
  subject: Subject,
  problems: StoredProblem[],
  mayRead: (size: number) => boolean,
): Promise<Map<StoredProblem, Evidence>> {
  const { ports, dataset } = subject;
  const evidence = new Map<StoredProblem, Evidence>();
  for (const cases of groupBy(await traceAll(subject, problems), ({ name, seq }) => `${seq}/${name}`).values()) {
    const [delivery] = await readEntries(ports, deliveryLog(dataset.name), [cases[0]!]);
    if (!delivery?.body.sha256) continue;
    let show: Show = () => "The rows are left out, to keep the report quick. Refused rows are in cuarentena/.";
    try {
      if (mayRead(delivery.body.size)) {
        const judgedAs = await datasetAt(ports, dataset.name, cases[0]!.settings);
        show = await (judgedAs.settings.kind === "bars" ? barsOf : refusedRowsOf)(ports, judgedAs, delivery);
      }
    } catch (error) {
      if (!(error instanceof RunError || error instanceof UnreadableFile)) throw error;
      show = () => (error instanceof RunError ? error.message : undefined);
    }
    for (const { problem } of cases) {
      const shown = show(problem);
      if (shown) evidence.set(problem, shown);
    }
  }
  return evidence;
}

/** Which delivery a problem was made of, and under which settings. */
interface Traced {
  problem: StoredProblem;
  name: string;
  seq: number;
  settings: number;
}

async function traceAll({ ports, dataset, state }: Subject, problems: StoredProblem[]): Promise<Traced[]> {
  const heads = new Map(state.partitions.map(({ entry }) => [entry.name, entry.body]));
  const ofFiles = new Set(state.fileProblems);
  const parts = new Map<string, Promise<Map<string, Part>>>();
  const traced: Traced[] = [];
  for (const problem of problems) {
    const { file: name, session, rule } = problem;
    // Kept rows are those of an earlier delivery, and nothing is wrong with them.
    if (name === null || rule === "kept-rows") continue;
    if (ofFiles.has(problem)) {
      traced.push({ problem, name, seq: state.marks.get(name)!.body.delivery, settings: state.recorded!.recorded.seq });
      continue;
    }
    const partition = dataset.partitions.of(session!);
    const head = heads.get(partition);
    if (!head) continue;
    const read = async (): Promise<Map<string, Part>> => newestParts((await readDoc(ports.store, head.ledger)).parts);
    const part = (await remember(parts, partition, read)).get(name);
    if (part) traced.push({ problem, name, seq: part.seq, settings: head.settings.seq });
  }
  return traced;
}

function linesNamedIn(message: string): Set<number> {
  return new Set([...message.matchAll(/\b(?:line|record) (\d+)/g)].map(([, line]) => Number(line)));
}

async function refusedRowsOf(ports: Ports, dataset: Dataset, delivery: Entry<Delivery>): Promise<Show> {
  const judged = await judgeStored(ports, dataset, delivery);
  return ({ message }) => {
    const named = linesNamedIn(message);
    const rows: Excerpt["rows"] = [];
    for (const row of judged.refusedRows()) if (named.has(row.line)) rows.push({ ...row, offending: true });
    return rows.length > 0 ? { header: undefined, rows } : undefined;
  };
}

/** Bars can be found by symbol and session too, so those that loaded or stand next to a gap can be shown. */
async function barsOf(ports: Ports, dataset: Dataset, delivery: Entry<Delivery>): Promise<Show> {
  const key = rawKey(dataset.name, delivery.body.sha256!);
  const [bytes, path] = [await ports.store.get(key), pathFacts(dataset, delivery.name)!];
  if (!bytes || sha256(bytes) !== delivery.body.sha256)
    throw new RunError(`The rows cannot be shown: ${key} is missing or damaged.`);
  const fields = barFields({ daily: dataset.daily, priceScale: dataset.settings.priceScale ?? 1 });
  const decoded = await decodeArrival({ dataset, delivery, bytes, path }, fields);
  const placed = placeRows(dataset, decoded, path, delivery.knownAt);
  return (problem) => excerptOf(dataset, decoded, placed, problem);
}

function excerptOf(
  dataset: Dataset,
  decoded: Decoded,
  placed: Placed,
  { session, symbol, rule, message }: StoredProblem,
): Excerpt | undefined {
  const rank = symbol === null ? -1 : placed.symbols.indexOf(symbol);
  const own: number[] = [];
  for (let row = 0; row < decoded.rows; row++) if (symbol === null || placed.symbol[row] === rank) own.push(row);
  const slice = own.filter((row) => session === null || placed.session[row] === session);

  const named = linesNamedIn(message);
  const whole = slice.length === 1 && rule !== "missing-bars";
  const offending = slice.filter((row) => whole || named.has(decoded.lines[row]!)).slice(0, MOST_OFFENDING);
  const beside = (row: number): number[] => own.slice(Math.max(0, own.indexOf(row) - 1), own.indexOf(row) + 2);
  let rows = offending.flatMap(beside);
  if (rule === "missing-bars") {
    const apart = (row: number, i: number): boolean =>
      Math.abs(placed.ts[row]! - placed.ts[slice[i - 1]!]!) > dataset.interval;
    const gap = slice.findIndex(apart);
    rows = gap > 0 ? slice.slice(gap - 1, gap + 1) : [...slice.slice(0, 1), ...slice.slice(-1)];
  } else if (rows.length === 0 && session !== null) rows = slice.slice(0, MOST_OFFENDING);
  if (rows.length === 0) return undefined;

  const { format, headers, delimiter } = decoded.layout;
  return {
    header: format === "csv" ? headers.join(delimiter) : undefined,
    rows: [...new Set(rows)].map((row) => ({
      line: decoded.lines[row]!,
      text: decoded.rowText(row),
      offending: offending.includes(row),
    })),
  };
}
