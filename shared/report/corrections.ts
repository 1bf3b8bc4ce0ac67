/** What vendors and people changed in sessions that the lake had already judged. */

import { groupBy, sum } from "../base/collections.ts";
import { count, some } from "../base/text.ts";
import type { Dataset } from "../dataset/kind.ts";
import { type Revision, revisionLog } from "../dataset/logs.ts";
import { spotKey } from "../dataset/problem.ts";
import { changesBetween, type SliceVersion } from "../dataset/provenance.ts";
import { changedRows, type RowChange, sliceReader } from "../history/values.ts";
import { type CauseOf, causeReader, standsOut } from "../partition/basis/history.ts";
import type { Rebase } from "../partition/basis/state.ts";
import { readProvenance } from "../partition/stored-provenance.ts";
import { readSummaries } from "../partition/summary.ts";
import { readEntries, readHistories } from "../store/commit.ts";
import type { Entry } from "../store/ports.ts";
import type { MayRead, Subject } from "./subject.ts";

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

/** Newest first. `cut` says that there may be older ones. */
type Recent = { found: Correction[]; rebased: Rebased[]; cut: boolean };

export async function recentCorrections(subject: Subject, most: number): Promise<Recent> {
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
  { ports, dataset }: Subject,
  { from, to }: Step,
  causeOf: CauseOf,
): Promise<{ corrections: Correction[]; rebases: Set<Rebase> }> {
  const rebases = new Set<Rebase>();
  const [was, is] = await readSummaries(ports.store, [from, to]);
  const errors = was!.findings.filter(({ severity }) => severity === "error");
  const refusals = groupBy(errors, spotKey);
  const judged = new Map(was!.sessions.map(({ day, changedBy }) => [day, changedBy]));
  const refusedDays = new Set(was!.findings.map(({ session }) => session));
  const touched = is!.sessions.some(({ day, changedBy }) =>
    judged.has(day) ? judged.get(day) !== changedBy : refusedDays.has(day),
  );
  // Most revisions only add a night's session to a month. The summaries show that, and are far smaller than provenance.
  if (!touched && is!.sessions.length > was!.sessions.length) return { corrections: [], rebases };

  const [old, next] = [await readProvenance(ports, dataset.name, from), await readProvenance(ports, dataset.name, to)];
  const changes = changesBetween(old.loaded, next.loaded, {
    detail: from.body.settings.epoch === to.body.settings.epoch,
  });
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

/** Comparing a longer slice, such as a busy day of trades, would take too long for one line of the page. */
const MOST_ROWS_COMPARED = 200_000;

/** Puts corrections into words. It reads values from `historial/` for as long as `mayRead` allows their files' size. */
export function describer({ ports, dataset }: Subject, mayRead: MayRead): (correction: Correction) => Promise<string> {
  // The corrections of one revision come one after another, and share its two files.
  let last: { to: Entry<Revision>; readers: ReturnType<typeof sliceReader>[] } | undefined;
  return async ({ before, after, settled, from, to }) => {
    if (!after) return `${count(before!.rows, "row")} taken out`;
    if (!before) return `${count(after.rows, "row")} loaded, after being refused for ${settled.join(", ")}`;

    const replaced = `${count(before.rows, "row")} replaced by ${count(after.rows, "row")}`;
    const leftOut = `${replaced}; the values are left out`;
    if (Math.max(before.rows, after.rows) > MOST_ROWS_COMPARED) return leftOut;
    if (last?.to !== to) {
      const files = [from.body.file!, to.body.file!];
      if (!mayRead(sum(files, ({ bytes }) => bytes))) return leftOut;
      last = { to, readers: [from, to].map((entry) => sliceReader(ports.store, dataset.name, entry)) };
    }
    const pair = { before: await last.readers[0]!(before), after: await last.readers[1]!(after) };
    if (!pair.before || !pair.after)
      return `${replaced}; the values cannot be shown: historial/ is damaged. Run barlake rebuild.`;
    const rows = [...changedRows(pair, dataset.kind.key)];
    return rows.length > 0 ? inWords(dataset, rows.sort(keyOrder)) : replaced;
  };
}

function keyOrder({ key: a }: RowChange, { key: b }: RowChange): number {
  const at = a.findIndex((value, i) => !Object.is(value, b[i]));
  return at < 0 ? 0 : a[at]! < b[at]! ? -1 : 1;
}

/** Such as `2 bars changed: 13:45Z volume 900 → 950, 13:50Z removed`. */
function inWords({ kind, table }: Dataset, rows: RowChange[]): string {
  const what = ({ how, values }: RowChange): string =>
    how === "changed"
      ? values.map(({ column, old, new: now }) => `${column} ${old ?? "none"} → ${now ?? "none"}`).join(", ")
      : how;
  // The page shows the slice's symbol and session beside these words, so a time in the session needs no date.
  const which = ({ row }: RowChange): string =>
    Object.entries(row)
      .filter(([column, value]) => value !== null && column !== "symbol" && column !== kind.sessionColumn)
      .map(([, value]) => (kind.sessionColumn ? String(value).replace(/^[\d-]{10}T(.+?)(?::00)?Z$/, "$1Z") : value))
      .join(" ");
  // Where a session has one row, that says which it is.
  if (kind.everySession && table.unit === "month" && rows.length === 1) return what(rows[0]!);
  return `${count(rows.length, kind.rowName)} changed: ${some(rows, (row) => `${which(row)} ${what(row)}`, 2)}`;
}
