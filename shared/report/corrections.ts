/** What vendors and people changed in sessions that the lake had already judged. */

import { groupBy } from "../base/collections.ts";
import { RunError } from "../base/errors.ts";
import { count, some } from "../base/text.ts";
import { deliveryLog, type Revision, revisionLog } from "../dataset/logs.ts";
import { unpackProvenance } from "../dataset/packed-provenance.ts";
import { changesBetween, type SliceVersion } from "../dataset/provenance.ts";
import { datasetAt } from "../dataset/settings-log.ts";
import { clock } from "../judge/prices/slice-rules.ts";
import type { Bars } from "../kinds/bars/columns.ts";
import { type CauseOf, causeReader, standsOut } from "../partition/basis/history.ts";
import type { Rebase } from "../partition/basis/state.ts";
import { spotKey } from "../partition/choose.ts";
import { gatherRows, replayer } from "../partition/replay.ts";
import { readEntries, readHistories } from "../store/commit.ts";
import { readDoc, readDocs } from "../store/doc.ts";
import type { Entry } from "../store/ports.ts";
import type { Subject } from "./subject.ts";

/** A revision, and the entry before it. */
interface Step {
  from: Entry<Revision>;
  to: Entry<Revision>;
}

export interface Correction extends Step {
  before: SliceVersion | undefined;
  after: SliceVersion | undefined;
  /** The rules that had refused the slice. */
  settled: string[];
  /** How many more slices the same revision corrected, beyond those listed. */
  others: number;
}

/** A new basis, which stands for all the slices that it moved or withdrew. */
export interface Rebased extends Rebase {
  knownAt: number;
}

/** How far back the search goes, since a whole market's provenance takes a while to read. */
const SEARCHED = { partitions: 200, entries: 50, revisions: 100 };
const SLICES_OF_A_REVISION = 3;

const VALUES = ["open", "high", "low", "close", "volume"] as const;

/** Newest first. `cut` says that there may be older ones. */
export async function recentCorrections(
  subject: Subject,
  most: number,
): Promise<{ found: Correction[]; rebased: Rebased[]; cut: boolean }> {
  const { steps, cut } = await recentSteps(subject);
  const found: Correction[] = [];
  const rebased = new Map<string, Rebased>();
  const causesOf = causeReader(subject.ports, subject.dataset.name);
  for (const step of steps) {
    if (found.length >= most) return { found, rebased: [...rebased.values()], cut: true };
    const { corrections, rebases } = await changesIn(subject, step, await causesOf(step.to));
    found.push(...corrections);
    for (const rebase of rebases) {
      const key = JSON.stringify([rebase.symbol, rebase.shownBy]);
      if (!rebased.has(key)) rebased.set(key, { ...rebase, knownAt: step.to.knownAt });
    }
  }
  return { found, rebased: [...rebased.values()], cut };
}

async function recentSteps({ ports, dataset, state }: Subject): Promise<{ steps: Step[]; cut: boolean }> {
  const log = revisionLog(dataset.name);
  const newestFirst = (a: Entry, b: Entry): number =>
    b.knownAt - a.knownAt || (a.name < b.name ? 1 : a.name > b.name ? -1 : b.seq - a.seq);
  const revised = state.partitions.flatMap(({ entry: { name, body } }) =>
    body.revision > 1 ? [{ name, seq: body.revision }] : [],
  );
  const latest = (await readEntries(ports, log, revised)).map((entry) => entry!).sort(newestFirst);
  const ranges = latest
    .slice(0, SEARCHED.partitions)
    .map(({ name, seq }) => ({ name, after: Math.max(0, seq - SEARCHED.entries), upTo: seq }));
  const steps = (await readHistories(ports, log, ranges))
    .flatMap((entries) => entries.slice(1).map((to, i) => ({ from: entries[i]!, to })))
    .filter(({ to }) => to.body.revision === to.seq)
    .sort((a, b) => newestFirst(a.to, b.to));
  const cut = steps.length > SEARCHED.revisions || ranges.some(({ after }) => after > 0);
  return { steps: steps.slice(0, SEARCHED.revisions), cut };
}

/** A slice that merely arrived is no correction, nor is one that moved with its whole history. */
async function changesIn(
  { ports: { store } }: Subject,
  { from, to }: Step,
  causeOf: CauseOf,
): Promise<{ corrections: Correction[]; rebases: Set<Rebase> }> {
  const rebases = new Set<Rebase>();
  const [was, is] = await readDocs(store, [from.body.summary, to.body.summary]);
  const refusals = groupBy(
    was!.findings.filter(({ severity }) => severity === "error"),
    spotKey,
  );
  const judged = new Map(was!.sessions.map(({ day, changedBy }) => [day, changedBy]));
  const refusedDays = new Set(was!.findings.map(({ session }) => session));
  const touched = is!.sessions.some(({ day, changedBy }) =>
    judged.has(day) ? judged.get(day) !== changedBy : refusedDays.has(day),
  );
  // Each night adds a session to a month, and that much can be told without the provenances.
  if (!touched && is!.sessions.length > was!.sessions.length) return { corrections: [], rebases };

  const [old, next] = [await readDoc(store, from.body.ledger), await readDoc(store, to.body.ledger)];
  const changes = changesBetween(unpackProvenance(old).loaded, unpackProvenance(next).loaded);
  const all = changes.flatMap((change, i) => {
    const rebase = causeOf(change);
    if (rebase) rebases.add(rebase);
    if (rebase && !standsOut(changes, i, rebase)) return [];
    const { session, symbol, part } = (change.after ?? change.before)!;
    const ofFile = refusals.get(spotKey({ session, symbol: null }))?.filter(({ file }) => file === part.name);
    const settled = change.after ? (refusals.get(spotKey({ session, symbol })) ?? ofFile ?? []) : [];
    return change.before || settled.length > 0 ? [{ change, settled }] : [];
  });
  const corrections = all.slice(0, SLICES_OF_A_REVISION).map(({ change, settled }, i) => ({
    from,
    to,
    ...change,
    settled: [...new Set(settled.map(({ rule }) => rule))],
    others: i === SLICES_OF_A_REVISION - 1 ? all.length - SLICES_OF_A_REVISION : 0,
  }));
  return { corrections, rebases };
}

/** What changed, in words. Values come from `crudo/`, so that the report needs no Parquet reader. */
export async function describe(
  subject: Subject,
  correction: Correction,
  mayRead: (size: number) => boolean,
): Promise<string> {
  const { ports, dataset } = subject;
  const { before, after, settled, from, to } = correction;
  if (!after) return `${count(before!.rows, "row")} taken out`;
  if (!before) return `${count(after.rows, "row")} loaded, after being refused for ${settled.join(", ")}`;

  const replaced = `${count(before.rows, "row")} replaced by ${count(after.rows, "row")}`;
  if (dataset.settings.kind !== "bars") return replaced;
  const deliveries = await readEntries(ports, deliveryLog(dataset.name), [before.part, after.part]);
  if (!mayRead(deliveries[0]!.body.size + deliveries[1]!.body.size)) return `${replaced}; the values are left out`;
  const rowsOf = async ({ name, body }: Entry<Revision>, version: SliceVersion): Promise<Bars> => {
    const judgedAs = await datasetAt(ports, dataset.name, body.settings.seq);
    return (await gatherRows(judgedAs, name, [version], replayer(ports, judgedAs, [name]))) as Bars;
  };
  try {
    return differences(await rowsOf(from, before), await rowsOf(to, after), dataset.daily);
  } catch (error) {
    if (error instanceof RunError) return `values changed, but ${error.message}`;
    throw error;
  }
}

function differences(before: Bars, after: Bars, daily: boolean): string {
  const old = new Map([...before.ts].map((ts, row) => [ts, row]));
  const value = (number: number): string => (Number.isNaN(number) ? "none" : String(number));
  const changes: [ts: number, what: string][] = [];
  for (const [row, ts] of after.ts.entries()) {
    const was = old.get(ts);
    old.delete(ts);
    if (was === undefined) {
      changes.push([ts, "added"]);
      continue;
    }
    const moved = VALUES.filter((name) => !Object.is(before[name][was], after[name][row]));
    const words = moved.map((name) => `${name} ${value(before[name][was]!)} → ${value(after[name][row]!)}`);
    if (moved.length > 0) changes.push([ts, words.join(", ")]);
  }
  for (const ts of old.keys()) changes.push([ts, "removed"]);
  if (daily && changes.length === 1) return changes[0]![1];
  changes.sort(([a], [b]) => a - b);
  return `${count(changes.length, "bar")} changed: ${some(changes, ([ts, what]) => `${clock(ts)} ${what}`, 2)}`;
}
