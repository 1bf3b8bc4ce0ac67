/** Slicing for prices through time. Files are large, so rows stay in typed columns, and are judged a chunk at a time. */

import { remember } from "../../base/collections.ts";
import { formatDay } from "../../base/day.ts";
import { fingerprintText } from "../../base/hash.ts";
import { LIMITS } from "../../base/limits.ts";
import { Room } from "../../base/room.ts";
import { grouped } from "../../base/text.ts";
import { cutZone, isShared, startOfDate } from "../../dataset/cut-days.ts";
import { fingerprintsOf } from "../../dataset/fingerprints.ts";
import { keptColumns } from "../../dataset/kept.ts";
import type { Arrival, Dataset, Judged } from "../../dataset/kind.ts";
import type { StoredProblem } from "../../dataset/problem.ts";
import type { Holding, Part, SliceRange, SliceVersion } from "../../dataset/provenance.ts";
import type { ActiveRules, Verdict } from "../../dataset/rules.ts";
import { SLICE_STATUS, sliceStatusOf, verdict } from "../../dataset/rules.ts";
import { scan } from "../../decode/decode.ts";
import type { Field, Scanned } from "../../decode/types.ts";
import { UnreadableFile } from "../../decode/types.ts";
import type { Rows, Texts } from "../../table/rows.ts";
import { makeRows } from "../../table/rows.ts";
import { decodeOptions, keptField } from "../decode.ts";
import { lineIn } from "../excerpt.ts";
import { problemsOf } from "../judged.ts";
import { losesCase, mergedSpellings, straySpelling } from "../symbols.ts";
import { doubledRows } from "../ticks/doubled.ts";
import { excerptsOf } from "./excerpt.ts";
import { Intake } from "./intake.ts";
import { Likeness } from "./likeness.ts";
import { SharedLulls } from "./lulls.ts";
import { Members } from "./members.ts";
import { gather, orderRows } from "./order.ts";
import { FATE, type Placed, type Traits } from "./place.ts";
import { faultOn, fillFaults } from "./quotes.ts";
import { FLAG, type SlicedFile } from "./row-rules.ts";
import type { Oversized } from "./runs.ts";
import { seamOf } from "./seam.ts";
import type { PriceDataset } from "./settings.ts";
import { judgeSlice, type RowJudge } from "./slice-rules.ts";
import { hashStrays } from "./strays.ts";
import { summarise } from "./summary.ts";
import { requireOneDay } from "./wraps.ts";

/** Some whole slices of a file, in order, as a kind is shown them. */
export interface InOrder<D extends PriceDataset> extends SlicedFile<D> {
  symbol: Int32Array;
  session: Int32Array;
  /** A decoded column; all NaN if the file has none such. */
  numbers(name: string): Float64Array;
  texts(name: string): Texts | undefined;
  nanos(name: string): Int32Array;
  /** For the columns that the kind adds. */
  room: Room;
}

/** One file under judgement. */
interface Judging<D extends PriceDataset> {
  arrival: Arrival<D>;
  file: Scanned;
  intake: Intake;
  dated: boolean;
  /** Only for a file whose rows have no date. */
  likeness: Likeness | undefined;
  lulls: SharedLulls;
  /** Only for a zip's members whose rows have times. */
  members: Members | undefined;
  judgeOf(chunk: InOrder<D>): RowJudge;
}

export async function judgePrices<D extends PriceDataset>(
  arrival: Arrival<D>,
  fields: Record<string, Field>,
  traits: Traits,
  judgeOf: Judging<D>["judgeOf"],
): Promise<Judged> {
  let intake: Intake | undefined;
  try {
    const options = { ...decodeOptions(arrival, fields), membersBy: traits.preparer && "ts" };
    const file = await scan(arrival.bytes, options, () => {
      intake?.close();
      intake = new Intake(arrival, traits);
      return (block, isLast) => intake!.take(block, isLast);
    });
    intake!.preparer?.finish(file);
    traits.checkColumns?.(file.layout, intake!.hasVolume);
    if (!intake!.isOfItsDate) throw notOfItsDate(arrival);
    requireOneDay(intake!.wraps, arrival, file);
    const likeness = file.layout.undated && new Likeness();
    const lulls = new SharedLulls(arrival.dataset);
    const members = file.members && !traits.dated ? new Members(file) : undefined;
    const judging = { arrival, file, intake: intake!, dated: traits.dated ?? false, likeness, lulls, members, judgeOf };
    const room = new Room();
    for (const chunk of intake!.chunks()) {
      if ("size" in chunk) refuseOversized(judging, chunk);
      else if (intake!.whole) sliceChunk(judging, putInOrder(judging, chunk, room));
      else await sliceAndKeep(judging, putInOrder(judging, chunk, room.reset()));
    }
    return await conclude(judging);
  } finally {
    intake?.close();
  }
}

function putInOrder<D extends PriceDataset>(
  { arrival, file, intake, dated }: Judging<D>,
  placed: Placed,
  room: Room,
): InOrder<D> {
  // A preparer has read each row in the light of the one before it, so the whole file has to be in order.
  const memberOf = intake.preparer ? undefined : file.memberOf;
  const { rows, asTheyWere, disordered } = orderRows(placed, intake.placer.inOrder(), room, memberOf);
  const { lines, faults, fate } = placed;
  const flags = room.take(Uint16Array, rows.length);
  const astray = new Uint8Array(disordered.length > 0 ? placed.rows : 0);
  for (const row of disordered) astray[row] = 1;
  for (let i = 0; i < rows.length; i++) {
    const row = rows[i]!;
    if (faults[row]) flags[i]! |= FLAG.fault;
    if (row < astray.length && astray[row]) flags[i]! |= FLAG.disordered;
    if (fate[row] === FATE.wrongSession) flags[i]! |= FLAG.wrongSession;
  }
  const integers = (source: Int32Array): Int32Array =>
    asTheyWere ? source : gather(source, rows, room.take(Int32Array, rows.length));
  const numbers = (name: string): Float64Array => {
    const source = placed.numbers[name];
    if (!source) return room.take(Float64Array, rows.length).fill(Number.NaN);
    return asTheyWere ? source : gather(source, rows, room.take(Float64Array, rows.length));
  };
  const { dataset, dates } = arrival;
  return {
    dataset,
    knownAt: arrival.delivery.knownAt,
    decoded: {
      lines,
      faults,
      placeOf: file.placeOf,
      memberOf: file.memberOf,
      describeFault: (row) => faultOn(lines[row]!),
    },
    cutLine: intake.cutLine,
    dated,
    endsAt: dated || dates.size === 0 ? Infinity : startOfDate(dataset, Math.max(...dates) + 1),
    isShare: (day) => isShared(dataset, dates, day),
    rows,
    flags,
    ts: numbers("ts"),
    symbol: integers(placed.symbol),
    session: integers(placed.session),
    numbers,
    texts: (name) =>
      placed.texts[name] && { values: placed.texts[name].values, codes: integers(placed.texts[name].codes) },
    nanos: (name) => integers(placed.nanos[name]!),
    room,
  };
}

async function sliceAndKeep<D extends PriceDataset>(judging: Judging<D>, chunk: InOrder<D>): Promise<void> {
  const { dataset, keep } = judging.arrival;
  const made = new Map<string, Holding[]>();
  sliceChunk(judging, chunk, (holding) =>
    remember(made, dataset.partitions.of(holding.session), () => []).push(holding),
  );
  await keep(made);
}

/** Judges each slice, and adds it to its part: as a version, or to a range if it is one row that no rule speaks of. */
function sliceChunk<D extends PriceDataset>(
  judging: Judging<D>,
  chunk: InOrder<D>,
  onMade?: (holding: Holding) => void,
): void {
  const { arrival, intake, dated } = judging;
  const { dataset, delivery } = arrival;
  const { steps, placer } = intake;
  const judge = judging.judgeOf(chunk);

  const values = { ...judge.values, ...keptRows(chunk) };
  judge.doubled = doubledRows(chunk, values, judge);
  const fingerprints = fingerprintsOf(dataset, values);
  const noteLikeness = judging.likeness?.over(dataset, values, judge.volume);
  const { symbol: ids, session: sessions } = chunk;
  const ranges: SliceRange[] = [];
  let range: SliceRange | undefined;
  let ofSpelling: Verdict[] = [];
  for (let from = 0, to = 0; from < ids.length; from = to) {
    const id = ids[from]!;
    const session = sessions[from]!;
    while (to < ids.length && ids[to] === id && sessions[to] === session) to++;
    let verdicts = judgeSlice(chunk, judge, session, from, to, !dated && intake.mayBeCut(id, session));
    const judgedPart = intake.partOn(session);
    const { part } = judgedPart;
    const symbol = placer.symbols[id]!;
    const rows = to - from;
    if (ids[from - 1] !== id)
      ofSpelling = [
        ...mergedSpellings(dataset.rules, symbol, placer.spellings[id]!),
        ...straySpelling(dataset.rules, symbol, placer.ids),
      ];
    if (ofSpelling.length > 0) verdicts = [...verdicts, ...ofSpelling];
    if (judging.members)
      verdicts = [...verdicts, ...judging.members.see(part, chunk, judge, { symbol, session, from, to })];
    if (intake.activity) verdicts = [...verdicts, ...intake.activity.verdictsOn(session)];
    if (dataset.settings.rename?.upperCase) noteSpelling(dataset, part, symbol, placer.spellings[id]!);
    noteLikeness?.(symbol, from, to);
    if (dated && rows === 1 && verdicts.length === 0) {
      if (range?.part !== part || ids[from - 1] !== id) {
        range = {
          symbol,
          session,
          topic: 0,
          part,
          hash: Number.NaN,
          detail: Number.NaN,
          rows: 0,
          days: 0,
          values,
          start: from,
        };
        judgedPart.ranges.push(range);
        ranges.push(range);
        onMade?.(range);
      }
      range.days |= 1 << (session - range.session);
      range.rows++;
      steps.loaded++;
      continue;
    }
    range = undefined;

    const [hash, detail] = [fingerprints.hash(from, to), fingerprints.detail(from, to)];
    const { level, volume, times, opening, shape } = summarise(chunk, judge, session, from, to);
    if (times) judging.lulls.see(part, session, chunk.ts.subarray(from, to));
    // A file that was fetched before its day had ended is mended by no other day's.
    const isOfWhole = ({ rule, severity }: Verdict): boolean =>
      severity !== "error" ||
      ((dataset.rules as ActiveRules)[rule]!.ofWhole === true &&
        (rule !== "unfinished-session" || chunk.endsAt === Infinity));
    const status = sliceStatusOf(dataset.rules, verdicts);
    const version: SliceVersion = {
      symbol,
      session,
      topic: 0,
      part,
      hash,
      detail,
      rows,
      status,
      level,
      volume,
      shape,
      values,
      start: from,
      times,
      lacking: !dated && status === SLICE_STATUS.refused && verdicts.every(isOfWhole),
    };
    if (opening !== undefined) version.opening = opening;
    judgedPart.versions.push(version);
    onMade?.(version);
    for (const verdict of verdicts) part.findings.push({ session, symbol, file: delivery.name, ...verdict, hash });
    intake.note(1 + verdicts.length);
    steps[status === SLICE_STATUS.passed ? "loaded" : "quarantined"] += rows;
    if (status !== SLICE_STATUS.passed)
      for (const row of chunk.rows.subarray(from, to)) intake.refused.add(chunk.decoded.lines[row]!);
  }
  for (const own of ranges) {
    own.hash = fingerprints.hash(own.start, own.start + own.rows);
    own.detail = fingerprints.detail(own.start, own.start + own.rows);
  }
  intake.note(ranges.length);
}

function refuseOversized(
  { arrival, intake }: Omit<Judging<PriceDataset>, "judgeOf">,
  { id, session, size }: Oversized,
): void {
  const { dataset, delivery } = arrival;
  const { part } = intake.partOn(session);
  const message = `${grouped(size)} rows of one symbol in one session, and the limit is ${grouped(LIMITS.sliceRows)}`;
  const remedy = "Send a file with fewer, or leave the symbol out with symbols.";
  const about = {
    session,
    symbol: intake.placer.symbols[id]!,
    file: delivery.name,
    hash: fingerprintText(delivery.body.sha256!),
  };
  for (const own of verdict(dataset.rules, "too-large", message, { remedy })) part.findings.push({ ...about, ...own });
  part.strays += size;
  intake.steps.quarantined += size;
}

async function conclude({
  arrival,
  file,
  intake,
  dated,
  likeness,
  lulls,
  members,
}: Omit<Judging<PriceDataset>, "judgeOf">): Promise<Judged> {
  const { byPartition, steps, whole, refused, lastDay } = intake;
  const { symbols } = intake.placer;
  const problems: StoredProblem[] = [];
  const strays = intake.strays.problems(arrival.delivery.name, file, symbols);
  for (const { problem, rows } of strays) {
    steps.quarantined += rows;
    const part =
      problem.session === null || problem.rule === "future-rows" ? undefined : intake.partOn(problem.session).part;
    (part?.findings ?? problems).push(problem);
    if (part) part.strays += rows;
  }
  const print = likeness?.value;
  if (print) for (const { part } of byPartition.values()) part.likeness = print;
  lulls.note();
  members?.note();
  const places = whole && { lines: whole.lines, symbol: whole.symbol, session: whole.session, symbols };
  const judged: Judged = {
    byPartition,
    problems,
    steps,
    lastDay,
    sessions: intake.sessions,
    seam: dated ? seamOf(arrival.dataset, file, intake) : undefined,
    excerpts: (about) => excerptsOf(file, places, about),
    refusedRows: (visit) => refused.quote(file, ({ line, text }) => visit(lineIn(file, line), text)),
  };
  if (steps.quarantined > 0)
    hashStrays(
      strays,
      await fillFaults(
        file,
        problemsOf(judged),
        strays.flatMap(({ lines }) => lines),
      ),
    );
  return judged;
}

function keptRows({ dataset, numbers, texts }: InOrder<PriceDataset>): Rows {
  return makeRows(keptColumns(dataset.settings.keep), ({ name, type }) =>
    type === "text" ? texts(keptField(name))! : numbers(keptField(name)),
  );
}

function noteSpelling({ settings }: Dataset, part: Part, symbol: string, [spelling]: Set<string>): void {
  if (!losesCase(settings, symbol, spelling!)) return;
  part.respelt ??= {};
  part.respelt[symbol] = spelling!;
}

function notOfItsDate({ dataset, path }: Arrival): UnreadableFile {
  return new UnreadableFile(
    "time-zone",
    `no row is of ${formatDay(path.date!)} in ${cutZone(dataset)}, the day that the path names`,
    "Ask the vendor for that day's file. Set timezone if it cuts its files at another midnight.",
  );
}
