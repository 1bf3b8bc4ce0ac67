import { groupBy, sum } from "../base/collections.ts";
import { byteOrder } from "../base/text.ts";
import type { Dataset, Judged } from "../dataset/kind.ts";
import type { Delivery, Marks, Settled } from "../dataset/logs.ts";
import { deliveryLog, indexLog, revisionLog, settledLog } from "../dataset/logs.ts";
import type { Ports } from "../dataset/ports.ts";
import type { Shift } from "../dataset/provenance.ts";
import { isApi } from "../dataset/settings.ts";
import { type Job, jobFor } from "../dataset/settings-log.ts";
import { openJob, type RecordedDataset } from "../kinds/recorded.ts";
import { keepLevels, type Move, movesBetween, sessionsToShow } from "../partition/basis/moves.ts";
import { type Bases, basesLog, type Outdated, type Rebase, readBases, readRebases } from "../partition/basis/state.ts";
import { judgeStored, LostDelivery, readDelivery } from "../partition/replay.ts";
import { commit, listHeads, readEntries, readPasts } from "../store/commit.ts";
import { readDoc, readDocs, toDoc } from "../store/doc.ts";
import type { Entry, StoredObject } from "../store/ports.ts";

/**
 * Looks at deliveries that moved many sessions' prices, and notes which others are left on an old
 * basis. If it returns true, plan again: those are to be fetched again where they can be, and withdrawn  if not.
 * `beforeWrite` it looks only at the plainest cases, which saves writing every partition twice.
 */
export async function rebase(ports: Ports, job: Job, { beforeWrite = false } = {}): Promise<boolean> {
  let changed = false;
  await commit(ports, basesLog(job.epoch), [job.dataset], async ([own]) => {
    const head = own?.entry;
    const dataset = await openJob(ports, job);
    const { suspects, fresh } = await findSuspects(ports, dataset, head, beforeWrite);
    if (beforeWrite ? fresh.length === 0 : !head && suspects.length === 0) return [undefined];
    const marks = await listHeads(ports, settledLog(job.dataset, job.epoch));
    const before = await readRebases(ports, head);
    const evidence = (await examine(ports, dataset, fresh)).filter(isNewTo(before));
    const deliveries = evidence.length === 0 ? [] : await lastReadable(ports, job, marks);
    const rebases = addRebases(dataset, before, evidence, deliveries);
    const after = rebases.map((one) => ({ ...one, outdated: one.outdated.map((old) => renew(dataset, old, marks)) }));

    changed = JSON.stringify(after) !== JSON.stringify(before);
    if (!changed && fresh.length === 0) return [undefined];
    const objects: StoredObject[] = [];
    const kept = head && beforeWrite ? await readDoc(ports.store, head.body.examined) : [];
    const keys = [...new Set([...kept, ...suspects.map(({ key }) => key)])];
    const version = (head?.body.version ?? 0) + Number(changed);
    const body = { version, rebases: toDoc(after, objects), examined: toDoc(keys, objects) };
    await ports.store.put(objects);
    return [body];
  });
  return changed;
}

/** Whether a delivery has moved a symbol's past as one, against the delivery before it. */
export async function restates(ports: Ports, dataset: Dataset, delivery: Entry<Delivery>): Promise<boolean> {
  if (!dataset.kind.mayRebase || sessionsToShow(dataset.settings) === Infinity) return false;
  const read = (entry: Entry<Delivery>): Promise<Judged> => judgeStored(ports, dataset, entry, keepLevels(dataset));
  const before = await read(
    await readDelivery(ports, dataset.name, { name: delivery.name, seq: delivery.seq - 1 }),
  ).catch((error) => {
    if (!(error instanceof LostDelivery)) throw error;
  });
  return before !== undefined && movesBetween(dataset, before, await read(delivery)).length > 0;
}

/** The files whose prices have moved, and that `rebase` has yet to look at. */
export async function unexaminedNames(ports: Ports, dataset: RecordedDataset): Promise<string[]> {
  const { fresh } = await findSuspects(ports, dataset, await readBases(ports, jobFor(dataset)));
  return [...new Set(fresh.map(({ now }) => now.name))];
}

/** Pairs of deliveries that may be on different bases. The `fresh` ones have not been examined by `head`. */
async function findSuspects(
  ports: Ports,
  dataset: RecordedDataset,
  head: Entry<Bases> | undefined,
  beforeWrite = false,
): Promise<{ suspects: Suspect[]; fresh: Suspect[] }> {
  const job = jobFor(dataset);
  const fewest = sessionsToShow(dataset.settings);
  if (!dataset.kind.mayRebase || fewest === Infinity) return { suspects: [], fresh: [] };
  const marks = await listHeads(ports, settledLog(job.dataset, job.epoch));
  const found = loneRestatements(dataset, marks);
  if (!beforeWrite)
    found.push(
      ...suspectsAmong(await readShifts(ports, job), marks, fewest),
      ...(await unwrittenRestatements(ports, job)),
    );
  const suspects = [...new Map(found.map((suspect) => [suspect.key, suspect])).values()];
  const examined = new Set(head && (await readDoc(ports.store, head.body.examined)));
  return { suspects, fresh: suspects.filter(({ key }) => !examined.has(key)) };
}

/** Deliveries that have restated a history of which no other file can hold a share, so that nothing else need be seen. */
function loneRestatements({ pattern }: Dataset, marks: Marks): Suspect[] {
  const restating = [...marks.values()].filter(({ body }) => body.restates);
  if (restating.length === 0) return [];
  const symbolOf = (name: string): string | undefined => pattern.match(name)?.symbol;
  const bySymbol = groupBy(marks.keys(), symbolOf);
  const isAlone = (name: string): boolean =>
    marks.size === 1 || (!bySymbol.has(undefined) && bySymbol.get(symbolOf(name))!.length === 1);
  return restating.flatMap(({ name, body: { delivery: seq } }) =>
    isAlone(name) ? [suspectOf({ name, seq }, { name, seq: seq - 1 })] : [],
  );
}

/** The names that are on an old basis, and should be asked for again. */
export async function outdatedNames(ports: Ports, job: Job): Promise<string[]> {
  const outdated = (await readRebases(ports, await readBases(ports, job))).flatMap((known) => known.outdated);
  return [...new Set(outdated.filter(({ renewed }) => !renewed).map(({ name }) => name))];
}

async function readShifts(ports: Ports, { dataset, epoch }: Job): Promise<Shift[]> {
  const heads = [...(await listHeads(ports, revisionLog(dataset))).values()];
  const docs = heads.flatMap(({ body }) => (body.shifts && body.settings.epoch === epoch ? [body.shifts] : []));
  return (await readDocs(ports.store, docs)).flat();
}

interface Suspect {
  key: string;
  now: { name: string; seq: number };
  before: { name: string; seq: number };
}

function suspectsAmong(shifts: Shift[], marks: Marks, fewest: number): Suspect[] {
  const pairs = groupBy(shifts, ([name, seq, other]) => JSON.stringify([name, seq, other]));
  return [...pairs.values()].flatMap((pair) => {
    if (sum(pair, (shift) => shift[4]) < fewest) return [];
    const [name, seq, other] = pair[0]!;
    const seen = pair.reduce((most, shift) => Math.max(most, shift[3]), 0);
    // Another name is looked at again each time it is delivered, since it may have caught up.
    const mark = other === name ? undefined : marks.get(other)?.body;
    const before = { name: other, seq: mark?.steps.rowsIn ? mark.delivery : seen };
    return [suspectOf({ name, seq }, before)];
  });
}

function suspectOf(now: Suspect["now"], before: Suspect["before"]): Suspect {
  return { key: JSON.stringify([now.name, now.seq, before.name, before.seq]), now, before };
}

/** A run with a window does not write the partitions outside it, so their shifts cannot show a new basis. */
async function unwrittenRestatements(ports: Ports, { dataset, epoch }: Job): Promise<Suspect[]> {
  const index = await listHeads(ports, indexLog(dataset, epoch));
  const wanted = [...(await listHeads(ports, revisionLog(dataset))).values()].flatMap(({ name, body }) => {
    const behind = body.file && body.settings.epoch === epoch ? (index.get(name)?.seq ?? 0) - body.inputs.index : 0;
    return Array.from({ length: behind }, (_, i) => ({ name, seq: body.inputs.index + 1 + i }));
  });
  const entries = await readEntries(ports, indexLog(dataset, epoch), wanted);
  const docs = entries.map((entry) => entry!.body.deliveries);
  const again = (await readDocs(ports.store, docs)).flat().filter(([, seq]) => seq > 1);
  return again.map(([name, seq]) => suspectOf({ name, seq }, { name, seq: seq - 1 }));
}

interface Evidence extends Move {
  now: Entry<Delivery>;
  before: Entry<Delivery>;
  /** The first delivery of `now`'s name that is on its basis. */
  firstSeq: number;
}

async function examine(ports: Ports, dataset: RecordedDataset, suspects: Suspect[]): Promise<Evidence[]> {
  const read = async (wanted: Suspect["now"]): Promise<{ entry: Entry<Delivery>; judged: Judged }> => {
    const entry = await readDelivery(ports, dataset.name, wanted);
    return { entry, judged: await judgeStored(ports, dataset, entry, keepLevels(dataset)) };
  };
  const evidence: Evidence[] = [];
  for (const suspect of suspects) {
    const now = await read(suspect.now);
    let before = await read(suspect.before);
    // An unreadable delivery in between must not hide the move.
    while (!before.judged.byPartition && before.entry.seq > 1)
      before = await read({ name: before.entry.name, seq: before.entry.seq - 1 });
    const { name, seq: last } = now.entry;
    let found = movesBetween(dataset, before.judged, now.judged).map(
      (move): Evidence => ({ ...move, now: now.entry, before: before.entry, firstSeq: last }),
    );
    evidence.push(...found);
    // A delivery that was replaced before any run looked may be on the new basis too, and hold rows that `now` lacks.
    for (let seq = last - 1; name === before.entry.name && seq > before.entry.seq && found.length > 0; seq--) {
      const { judged } = await read({ name, seq });
      if (!judged.byPartition) continue;
      const moved = (from: Judged, to: Judged) => new Set(movesBetween(dataset, from, to).map(({ symbol }) => symbol));
      const [already, since] = [moved(before.judged, judged), moved(judged, now.judged)];
      found = found.filter(({ symbol }) => already.has(symbol) && !since.has(symbol));
      for (const one of found) one.firstSeq = seq;
    }
  }
  return evidence;
}

/** New settings bring up again the moves between deliveries that are both outdated by now. Those are not new. */
function isNewTo(known: Rebase[]): (evidence: Evidence) => boolean {
  const outdated = new Map(known.map((one) => [one.symbol, one.outdated]));
  return ({ symbol, now, before }) =>
    now.name !== before.name || !outdated.get(symbol)?.some(({ name, seq }) => name === now.name && seq >= now.seq);
}

/** `readable` is each name's `lastReadable` delivery. */
function addRebases(dataset: Dataset, known: Rebase[], evidence: Evidence[], readable: Entry<Delivery>[]): Rebase[] {
  if (evidence.length === 0) return known;
  const bySymbol = new Map(known.map((one) => [one.symbol, one]));
  // One dated file among many is more likely corrected than re-based, unless the vendor is known to adjust.
  const { settings, pattern } = dataset;
  const mayBeOutdated = ({ name }: Entry): boolean =>
    settings.prices !== undefined || isApi(settings) || !pattern.match(name)?.span;
  const byPathSymbol = groupBy(readable.filter(mayBeOutdated), ({ name }) => pattern.match(name)?.symbol);
  for (const [symbol, found] of groupBy(evidence, (one) => one.symbol)) {
    const shown = new Set(found.map(({ now }) => pattern.match(now.name)?.symbol));
    const holders = [...shown.add(undefined)].flatMap((spelling) => byPathSymbol.get(spelling) ?? []);
    bySymbol.set(symbol, toRebase(found, holders, bySymbol.get(symbol)));
  }
  return [...bySymbol.values()].sort((a, b) => byteOrder(a.symbol, b.symbol));
}

/** For each name, the delivery that its rows are as new as: an unreadable one replaces nothing. */
async function lastReadable(ports: Ports, { dataset, epoch }: Job, marks: Marks): Promise<Entry<Delivery>[]> {
  const hasRows = ({ body }: Entry<Settled>): boolean => body.steps.rowsIn > 0;
  const blank = [...marks.values()].filter((mark) => !hasRows(mark));
  const pasts = await readPasts(ports, settledLog(dataset, epoch), blank);
  const lastWithRows = pasts.flatMap((past) => past.findLast(hasRows) ?? []);
  const wanted = lastWithRows.map(({ name, body }) => ({ name, seq: body.delivery }));
  const deliveries = await listHeads(ports, deliveryLog(dataset));
  for (const entry of await readEntries(ports, deliveryLog(dataset), wanted)) deliveries.set(entry!.name, entry!);
  return [...deliveries.values()];
}

/** `holders` are the last readable deliveries of the names that may hold the symbol. */
function toRebase(found: Evidence[], holders: Entry<Delivery>[], earlier: Rebase | undefined): Rebase {
  const latest = found.reduce((a, b) => (b.lastMoved > a.lastMoved ? b : a));
  const upTo = latest.ends ? latest.lastMoved : null;
  // A vendor that takes a move back leaves the other files right after all.
  const movedBefore = new Set(earlier?.shownBy.map(({ name }) => name));
  const isBack = ({ name, body }: Entry<Delivery>): boolean =>
    movedBefore.has(name) && earlier!.outdated.some((old) => old.name === name && old.sha256 === body.sha256);
  const reverts = found.every(({ now }) => isBack(now));
  const outdated = new Map(reverts ? [] : earlier?.outdated.map((old) => [old.name, old]));
  const note = ({ name, seq, body }: Entry<Delivery>, own: Partial<Outdated> = {}): void => {
    const past = outdated.get(name);
    const last = !past ? upTo : past.upTo === null || upTo === null ? null : Math.max(past.upTo, upTo);
    outdated.set(name, { name, seq, sha256: body.sha256, upTo: last, renewed: false, ...own });
  };

  // The basis moved between two deliveries of one name. A vendor replaces its files in one go, so what came
  // nearer to the later one is on the new basis, as is what has itself moved since the earlier one.
  const restated = found.filter(({ now, before }) => now.name === before.name);
  const since = Math.max(...restated.map(({ before }) => before.knownAt));
  const cut = (since + Math.min(...restated.map(({ now }) => now.knownAt))) / 2;
  const shown = new Set(found.map(({ now }) => now.name));
  for (const head of restated.length > 0 && !reverts ? holders : []) {
    if (head.knownAt <= (movedBefore.has(head.name) ? since : cut) && !shown.has(head.name)) note(head);
  }
  // Several deliveries may show one move. The new basis begins with the first of them.
  for (const own of groupBy(restated, ({ now }) => now.name).values()) {
    const { before } = own.reduce((a, b) => (b.before.seq > a.before.seq ? b : a));
    const first = Math.min(...own.map(({ firstSeq }) => firstSeq).filter((seq) => seq > before.seq));
    note(before, { seq: first - 1, renewed: true });
  }
  for (const { now, before } of found) if (now.name !== before.name) note(before);

  const shownBy = found.map(({ now: { name, seq } }) => ({ name, seq }));
  const widest = found.reduce((a, b) => (b.sessions > a.sessions ? b : a));
  const restatedSessions = sum(restated, (one) => one.sessions);
  const sessions = Math.max(widest.sessions, restatedSessions);
  return { symbol: latest.symbol, shownBy, sessions, ratio: widest.ratio, outdated: [...outdated.values()] };
}

/** A file that was only touched says nothing new, but an API that gives the same reply again vouches for it. */
function renew({ settings }: RecordedDataset, old: Outdated, marks: Marks): Outdated {
  const mark = marks.get(old.name)?.body;
  if (old.renewed || !mark || mark.delivery <= old.seq || mark.steps.rowsIn === 0) return old;
  return !isApi(settings) && mark.sha256 === old.sha256 ? old : { ...old, renewed: true };
}
