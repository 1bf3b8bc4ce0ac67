/** `repeated-file` for a copy of rows that are too old for a write to see. Each summary has prints, which are compared when read. */

import { groupBy, remember } from "../base/collections.ts";
import { type Day, formatDay } from "../base/day.ts";
import { fingerprintText } from "../base/hash.ts";
import type { Dataset } from "../dataset/kind.ts";
import type { Revision, Summary } from "../dataset/logs.ts";
import type { Ports } from "../dataset/ports.ts";
import type { StoredProblem } from "../dataset/problem.ts";
import { type Holding, inSliceOrder, isRange, type Provenance, type SliceVersion } from "../dataset/provenance.ts";
import { verdict } from "../dataset/rules.ts";
import { DAYS_BEFORE } from "../judge/neighbourhood.ts";
import { varietyOf } from "../judge/prices/chance.ts";
import type { Entry } from "../store/ports.ts";
import { readDecisionsInForce } from "./decided.ts";
import { versionsOfRanges } from "./ranges.ts";

/** Every `status` reads every summary. A session with more prints keeps its least, which a copy of it has too. */
const PRINTS = { most: 48, kept: 8 };

/** Over years, a quiet symbol repeats a bar or two by chance. */
const FEWEST_ROWS = 5;

/** A daily bar that is one of so many does not meet its like in decades. */
const UNIQUE = 10_000_000;

/** Daily bars are too many to print, so the first few symbols that have unique ones stand for all. */
const DAILY = { symbols: 2, tried: 32 };

const REMEDY =
  "Ask the vendor for both sessions, and run barlake retract on the wrong one. If both are right, run barlake accept --keep.";

/** One for each two of its start, middle and end, so that a copy is known though one of them was changed. */
function printsOfSlice({ symbol, times, shape, level }: SliceVersion): number[] {
  const [head, middle, tail] = [times?.head, times?.middle, shape && `${shape}/${level}`];
  const pairs = [
    [head, middle],
    [head, tail],
    [middle, tail],
  ];
  return pairs.filter((pair) => pair.every(Boolean)).map((pair) => fingerprintText([symbol, ...pair].join()));
}

function uniqueBars(dataset: Dataset, { loaded, ranges }: Provenance): SliceVersion[] {
  const first = <T>(holdings: T[]): T[] => holdings.slice(0, 31 * DAILY.tried);
  const daily = inSliceOrder(first(loaded), first(ranges)).filter((own) => isRange(own) || !own.times);
  const found: SliceVersion[][] = [];
  for (const own of [...groupBy(daily, ({ symbol }) => symbol).values()].slice(0, DAILY.tried)) {
    const bars = own.flatMap((one) => (isRange(one) ? versionsOfRanges(dataset, [one]) : one));
    const unique = bars.filter(({ shape }) => varietyOf(shape) >= UNIQUE);
    if (unique.length > 0 && found.push(unique) === DAILY.symbols) break;
  }
  return found.flat();
}

/** Of the rows without their date: of each file that has no dates, of each intraday slice, and of some daily bars. */
export function summarisePrints(dataset: Dataset, provenance: Provenance): NonNullable<Summary["prints"]> {
  const byDay = new Map<Day, Set<number>>();
  const add = ({ session }: Holding, print: number): unknown => remember(byDay, session, () => new Set()).add(print);
  const versions = provenance.loaded.flatMap((version) => version.assembly?.versions ?? version);
  for (const own of [...versions, ...provenance.ranges])
    if (own.part.likeness && own.part.read >= FEWEST_ROWS) add(own, own.part.likeness);
  for (const own of versions) for (const print of printsOfSlice(own)) add(own, print);
  for (const own of dataset.kind.ranged ? uniqueBars(dataset, provenance) : [])
    add(own, fingerprintText([own.symbol, own.shape, own.level, own.volume].join()));
  return [...byDay]
    .sort(([a], [b]) => a - b)
    .map(([day, own]) => {
      const prints = [...own].sort((a, b) => a - b);
      return [day, prints.length > PRINTS.most ? prints.slice(0, PRINTS.kept) : prints];
    });
}

/** For each of `heads`, which are all the dataset's, in date order: the copies that nobody has decided on. */
export async function readOldCopies(
  ports: Ports,
  dataset: Dataset,
  heads: Entry<Revision>[],
  summaries: Summary[],
): Promise<StoredProblem[][]> {
  const sessions = summaries.flatMap(({ prints = [] }) => prints);
  const lastSeen = new Map<number, Day>();
  const copies: StoredProblem[] = [];
  let repeats = 0;
  for (const [session, prints] of sessions) {
    const hash = prints.find((print) => session - (lastSeen.get(print) ?? session) > DAYS_BEFORE);
    if (prints.some((print) => lastSeen.has(print))) repeats++;
    const message = hash && `rows that are loaded for it repeat those of ${formatDay(lastSeen.get(hash)!)}`;
    for (const own of message ? verdict(dataset.rules, "repeated-file", message, { remedy: REMEDY }) : [])
      copies.push({ session, symbol: null, file: null, ...own, hash: hash! });
    for (const print of prints) lastSeen.set(print, session);
  }
  // Made-up files may go round in a cycle.
  const byPartition = groupBy(2 * repeats < sessions.length ? copies : [], (own) =>
    dataset.partitions.of(own.session!),
  );
  const asked = heads.filter(({ name }) => byPartition.has(name));
  const decided = asked.map(({ name, body }) => ({ name, upTo: body.inputs.decisions }));
  const inForce = await readDecisionsInForce(ports, dataset.name, decided);
  return heads.map((head) => byPartition.get(head.name)?.filter((own) => !inForce[asked.indexOf(head)]!.on(own)) ?? []);
}
