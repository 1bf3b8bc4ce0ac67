/** `repeated-file` for a copy of rows that are too old for a write to see. Each summary has prints, which are compared when read. */

import { groupBy, remember } from "../base/collections.ts";
import { type Day, formatDay } from "../base/day.ts";
import { fingerprintText } from "../base/hash.ts";
import type { Dataset } from "../dataset/kind.ts";
import type { Revision, Summary } from "../dataset/logs.ts";
import type { Ports } from "../dataset/ports.ts";
import type { StoredProblem } from "../dataset/problem.ts";
import { type Holding, isRange, type Provenance } from "../dataset/provenance.ts";
import { verdict } from "../dataset/rules.ts";
import { DAYS_BEFORE } from "../judge/neighbourhood.ts";
import type { Entry } from "../store/ports.ts";
import { readDecisionsInForce } from "./decided.ts";

/** A session with more has one print for them all, since every `status` reads every summary. */
const MOST_PRINTS = 16;

/** Over years, a quiet symbol repeats a bar or two by chance. */
const FEWEST_ROWS = 5;

const REMEDY =
  "Ask the vendor for both sessions, and run barlake retract on the wrong one. If both are right, run barlake accept --keep.";

/** Of the rows without their date: of their whole file if it has no dates, or else of an intraday slice. */
function printOf(own: Holding): number | undefined {
  if (own.part.likeness) return own.part.read >= FEWEST_ROWS ? own.part.likeness : undefined;
  if (isRange(own) || !own.times || !own.shape) return undefined;
  return fingerprintText([own.symbol, own.shape, own.level, own.volume, own.rows].join());
}

export function summarisePrints({ loaded, ranges }: Provenance): NonNullable<Summary["prints"]> {
  const byDay = new Map<Day, Set<number>>();
  for (const own of [...loaded.flatMap((version) => version.assembly?.versions ?? version), ...ranges]) {
    const print = printOf(own);
    if (print) remember(byDay, own.session, () => new Set()).add(print);
  }
  return [...byDay]
    .sort(([a], [b]) => a - b)
    .map(([day, own]) => {
      const prints = [...own].sort((a, b) => a - b);
      return [day, prints.length > MOST_PRINTS ? [fingerprintText(prints.join())] : prints];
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
