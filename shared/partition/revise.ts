/** From a partition's provenance to its next entry, and the objects that the entry names. */

import { groupBy } from "../base/collections.ts";
import type { Day } from "../base/day.ts";
import { canonicalJson, fingerprintText } from "../base/hash.ts";
import type { Comparison } from "../dataset/kind.ts";
import type { Revision, RevisionFile, Summary } from "../dataset/logs.ts";
import type { Ports } from "../dataset/ports.ts";
import { problemOrder, type StoredProblem, valueKey } from "../dataset/problem.ts";
import type { Holding, Provenance, SliceRange, SliceVersion } from "../dataset/provenance.ts";
import { changesBetween, inSliceOrder, type Messages, newestParts, slicesByDay } from "../dataset/provenance.ts";
import type { Verdict } from "../dataset/rules.ts";
import { errorsByValue, quarantineVersions } from "../judge/quarantine.ts";
import { datasetAt, type RecordedDataset } from "../kinds/recorded.ts";
import { toDoc } from "../store/doc.ts";
import type { Entry, StoredObject } from "../store/ports.ts";
import { spanOf } from "../table/partitioning.ts";
import type { Rows } from "../table/rows.ts";
import { Assembler } from "./assemble.ts";
import { shiftsIn } from "./basis/shifts.ts";
import type { Choice } from "./choose.ts";
import { checkRows, checkSteps } from "./contract.ts";
import type { DecisionsInForce } from "./decided.ts";
import { encodeFile } from "./file.ts";
import type { RowOrigin } from "./gather.ts";
import { gatherBlocks } from "./gather.ts";
import type { CaughtUp } from "./inputs.ts";
import { chooseWithinLimit } from "./limit.ts";
import { summarisePrints } from "./old-copies.ts";
import { compacted, spellOut } from "./ranges.ts";
import type { Replay } from "./replay.ts";
import { readDelivery } from "./replay.ts";
import { Resends } from "./resends.ts";
import { readProvenance, storeProvenance } from "./stored-provenance.ts";
import { firstDayOf, readSummary, storeSummary, summarisePresence, summariseSessions } from "./summary.ts";

/** What the partitions of one batch share. */
export interface WriteContext {
  ports: Ports;
  dataset: RecordedDataset;
  run: string;
  comparison: Comparison | undefined;
  replay: Replay;
  /** To be put before any entry is appended. */
  objects: StoredObject[];
}

/** A stale partition, with all that it is to be made from. */
export interface Draft extends CaughtUp {
  partition: string;
  head: Entry<Revision> | undefined;
  inputs: Revision["inputs"];
  inForce: DecisionsInForce;
}

export async function revise(context: WriteContext, draft: Draft): Promise<Revision> {
  const { partition, head, inputs, inForce } = draft;
  const { ports, dataset, comparison, objects } = context;
  // Under new settings every slice is held against what the last file has.
  const isAfresh = head !== undefined && head.body.settings.epoch !== dataset.recorded.epoch;
  const isInDoubt = (range: SliceRange): boolean =>
    isAfresh || inForce.symbols.has(range.symbol) || comparison?.doubts?.(range) === true;
  const candidates = spellOut(dataset, draft.provenance, isInDoubt);
  const held = await heldBefore(context, draft, candidates.ranges);
  const origin = { dataset, partition, replay: context.replay };
  const mayJoin = candidates.parts.length > 1 || candidates.parts[0]?.isShare;
  const joiner = mayJoin ? await dataset.kind.joiner?.(dataset) : undefined;
  const choice = await chooseWithinLimit({
    dataset,
    inForce,
    provenance: candidates,
    loadedBefore: held.loaded,
    rules: comparison?.slicesOf(partition) ?? {},
    resends: new Resends(origin, joiner, isAfresh),
    assembler: new Assembler(origin, joiner, draft.before.assembled ?? []),
  });
  checkSteps(dataset, partition, choice);
  const provenance = { ...candidates, loaded: choice.loaded, assembled: choice.assembled };
  const previous = head && (await readSummary(ports.store, head));
  const changed = changedSessions(held, provenance);

  const unloaded = [...newestParts(provenance.parts).values()].flatMap(({ messages }) => (messages ? [messages] : []));
  let [file, ofLoaded] = [head?.body.file ?? null, previous?.emptyBars ?? []];
  if (choice.steps.loaded === 0) [file, ofLoaded] = [null, []];
  else if (changed.size > 0 || isAfresh || `${unloaded}` !== `${previous?.unloaded ?? []}`) {
    const made = await makeFile(
      context,
      partition,
      inSliceOrder(choice.loaded, provenance.ranges),
      choice,
      unloaded,
      changed.size > 0 || (isAfresh && (await hasOtherColumns(context, head))),
    );
    [file, ofLoaded] = [made.file ?? file, made.verdicts];
  }
  await quarantineOutliers(context, partition, choice, previous);

  // After a change of interval or kind, a partition of the old shape must not speak for the new ones' sessions.
  const isInUse = dataset.partitions.of(firstDayOf(partition)) === partition;
  const sessions = isInUse ? summariseSessions(provenance, previous, changed, context.run) : [];
  const coverage = sessions.flatMap(({ day, symbols, rows }) => {
    const verdicts = rows === 0 ? [] : [...(comparison?.session?.(day) ?? []), ...ofLoaded];
    return verdicts.map((verdict): StoredProblem => {
      return { session: day, symbol: null, file: null, ...verdict, hash: fingerprintText(`${symbols}/${rows}`) };
    });
  });
  const extracts = sessions.flatMap(({ day, rows }) => {
    const hours = rows > 0 && coverage.length === 0 && comparison?.extract?.(day);
    return hours ? [{ session: day, hours }] : [];
  });
  const prints = isInUse ? summarisePrints(dataset, provenance) : [];
  const summary: Summary = {
    sessions,
    findings: [...choice.problems, ...coverage.filter((problem) => !inForce.on(problem))].sort(problemOrder),
    ...(choice.overruled.length > 0 && { overruled: choice.overruled }),
    ...(choice.excused.length > 0 && { excused: choice.excused }),
    ...(choice.withdrawn.length > 0 && { withdrawn: choice.withdrawn }),
    ...(extracts.length > 0 && { extracts }),
    ...(choice.remarks.length > 0 && { remarks: choice.remarks }),
    ...(ofLoaded.length > 0 && { emptyBars: ofLoaded }),
    ...(unloaded.length > 0 && { unloaded }),
    ...(prints.length > 0 && { prints }),
    ...(dataset.kind.everySession &&
      dataset.settings.symbols && { present: summarisePresence(provenance, spanOf(partition).from) }),
  };

  const shifts = dataset.kind.mayRebase ? shiftsIn(dataset, provenance) : [];
  const { seq, epoch } = dataset.recorded;
  return {
    file,
    revision: head && head.body.file?.sha256 === file?.sha256 ? head.body.revision : (head?.seq ?? 0) + 1,
    settings: { seq, epoch },
    inputs,
    ...storeProvenance(head, draft.before, compacted(dataset, provenance), objects),
    ...storeSummary(partition, summary, objects),
    ...(shifts.length > 0 && { shifts: toDoc(shifts, objects) }),
    steps: choice.steps,
  };
}

/** A kept column under another name changes no fingerprint. */
async function hasOtherColumns({ ports, dataset }: WriteContext, head: Entry<Revision>): Promise<boolean> {
  const { table } = await datasetAt(ports, dataset.name, head.body.settings.seq);
  return canonicalJson(table.columns) !== canonicalJson(dataset.table.columns);
}

/** What the head's file holds, with versions in place of the ranges that are not among those that stay. */
async function heldBefore(
  { ports, dataset }: WriteContext,
  { head, before }: Draft,
  staying: SliceRange[],
): Promise<Provenance> {
  if (!head) return before;
  if (head.body.settings.epoch !== dataset.recorded.epoch) return readProvenance(ports, dataset.name, head);
  const stays = new Set(staying.map((range) => range.was ?? range));
  return spellOut(dataset, before, (range) => !stays.has(range));
}

/** Each range of `before` is among those of `after`, or the start of one. */
function changedSessions(before: Provenance, after: Provenance): Set<Day> {
  const old = new Set(before.ranges);
  const added = (range: SliceRange): SliceRange =>
    range.was && old.has(range.was) ? { ...range, days: range.days & ~range.was.days } : range;
  const fresh = old.size === 0 ? after.ranges : after.ranges.filter((range) => !old.has(range)).map(added);
  const changed = new Set(slicesByDay(fresh).keys());
  for (const change of changesBetween(before.loaded, after.loaded))
    changed.add((change.after ?? change.before)!.session);
  return changed;
}

/** Checks the rows and has the kind judge them as a whole. Only if they are `isNew` do they become a file. */
async function makeFile(
  { ports, dataset, replay, objects }: WriteContext,
  partition: string,
  holdings: Holding[],
  choice: Choice,
  unloaded: Messages[],
  isNew: boolean,
): Promise<{ file?: RevisionFile; verdicts: Verdict[] }> {
  const judge = dataset.kind.judgeLoaded?.(dataset, unloaded);
  async function* blocks(): AsyncIterable<[Holding[], Rows]> {
    for await (const block of checkRows(
      dataset,
      partition,
      choice,
      gatherBlocks({ dataset, partition, replay }, holdings),
    )) {
      judge?.see(...block);
      yield block;
    }
  }
  if (!isNew) {
    for await (const _ of blocks());
    return { verdicts: judge?.verdicts() ?? [] };
  }
  const { file, object } = await encodeFile(ports, dataset, partition, choice.steps.loaded, blocks());
  objects.push(object);
  return { file, verdicts: judge?.verdicts() ?? [] };
}

/** Validate could not know that these would be refused, so their rows are set aside here. */
async function quarantineOutliers(
  context: WriteContext,
  partition: string,
  choice: Choice,
  previous: Summary | undefined,
): Promise<void> {
  if (choice.outliers.length === 0) return;
  const [errors, known] = [errorsByValue(choice.problems), errorsByValue(previous?.findings ?? [])];
  const fresh = choice.outliers.filter((version) => errors.has(valueKey(version)) && !known.has(valueKey(version)));
  const { ports, dataset, replay } = context;
  context.objects.push(...(await quarantineOutliersOf(ports, { dataset, partition, replay }, fresh, errors)));
}

/** What goes to `cuarentena/` for versions that were refused for how they compare with others. */
export async function quarantineOutliersOf(
  ports: Ports,
  origin: RowOrigin,
  outliers: SliceVersion[],
  errors: Map<string, StoredProblem[]>,
): Promise<StoredObject[]> {
  const objects: StoredObject[] = [];
  for (const [part, versions] of groupBy(outliers, (version) => version.part)) {
    const delivery = await readDelivery(ports, origin.dataset.name, part);
    const problems = versions.flatMap((version) => errors.get(valueKey(version))!);
    objects.push(...(await quarantineVersions(origin.dataset, delivery, problems, gatherBlocks(origin, versions))));
  }
  return objects;
}
