/** Tells the moves that the lake follows from those that would cost it good rows, and so wait for more or for a person. */

import { groupBy } from "../base/collections.ts";
import type { Day } from "../base/day.ts";
import { overlap } from "../base/span.ts";
import type { Dataset } from "../dataset/kind.ts";
import type { Marks } from "../dataset/logs.ts";
import { revisionLog } from "../dataset/logs.ts";
import type { Ports } from "../dataset/ports.ts";
import type { Provenance } from "../dataset/provenance.ts";
import { isApi } from "../dataset/settings.ts";
import { isDecimalShift } from "../judge/rescaled.ts";
import { livesOf } from "../judge/symbols.ts";
import type { RecordedDataset } from "../kinds/recorded.ts";
import { isOnHeldBasis } from "../partition/basis/holds.ts";
import { FEWEST_IN_A_WINDOW, sessionsToShow } from "../partition/basis/moves.ts";
import { isOtherUnit } from "../partition/basis/shifts.ts";
import type { Hold, Rebase } from "../partition/basis/state.ts";
import { readCompact } from "../partition/stored-provenance.ts";
import { listHeads } from "../store/commit.ts";
import { spanOf } from "../table/partitioning.ts";
import type { Evidence } from "./evidence.ts";
import { examine } from "./evidence.ts";
import { suspectOf } from "./suspects.ts";

export interface Weighing {
  ports: Ports;
  dataset: RecordedDataset;
  marks: Marks;
  rebases: Rebase[];
}

/** Returns the holds as they now are, and the evidence of the moves to follow. */
export async function weigh(
  weighing: Weighing,
  known: Hold[],
  accepted: Hold[],
  found: Evidence[],
): Promise<{ holds: Hold[]; followed: Evidence[] }> {
  const { ports, dataset } = weighing;
  let holds = known.map((hold): Hold => (accepted.includes(hold) ? { ...hold, accepted: true } : { ...hold }));
  const evidenceOf = async (own: Hold[]): Promise<Evidence[]> => {
    const suspects = new Map(
      own.map(({ now, before }) => suspectOf(now, before)).map((suspect) => [suspect.key, suspect]),
    );
    const symbols = new Set(own.map(({ symbol }) => symbol));
    return (await examine(ports, dataset, [...suspects.values()])).filter(({ symbol }) => symbols.has(symbol));
  };
  const followed = await evidenceOf(accepted.filter(({ lastSeq }) => lastSeq === undefined));
  const bySymbol = groupBy(holds, ({ symbol }) => symbol);
  const fresh = groupBy(
    found.filter((one) => !endsHold(bySymbol.get(one.symbol) ?? [], one)),
    ({ symbol }) => symbol,
  );
  const starts = new Map([...fresh].map(([symbol, own]) => [symbol, Math.min(...own.map(({ from }) => from))]));
  const reachesFurther = isApi(dataset.settings) ? new Set() : await loadedBefore(weighing, starts);
  const ended: Hold[] = [];
  for (const [symbol, own] of fresh) {
    const earlier = bySymbol.get(symbol) ?? [];
    const isPartial = reachesFurther.has(symbol);
    for (const one of own) {
      const same = earlier.find((hold) => isOnHeldBasis(hold, one.now) && !isOnHeldBasis(hold, one.before));
      const rule = ruleAgainst(weighing, one, isPartial);
      if (!rule && !same?.accepted && !same?.ofVolume) followed.push(one);
      else if (!same && !earlier.some((hold) => !hold.accepted && isOnHeldBasis(hold, one.now))) {
        const hold = await holdOn(weighing, one, rule!);
        earlier.push(hold);
        holds.push(hold);
      }
    }
    // The rest of the history has come, on the new basis.
    if (!isPartial && own.some((one) => isNewBasis(dataset, one)))
      ended.push(...earlier.filter((hold) => !hold.accepted && !hold.ofVolume && hold.lastSeq === undefined));
  }
  holds = holds.filter((hold) => !ended.includes(hold));
  followed.push(...(await evidenceOf(ended)));
  return { holds, followed: followed.filter((one) => isNewBasis(dataset, one)) };
}

function isNewBasis({ settings }: Dataset, { sessions, ofVolume }: Evidence): boolean {
  return !ofVolume && sessions >= sessionsToShow(settings);
}

/** Whether the vendor has gone back to the basis that a hold keeps. If so, the hold is told. */
function endsHold(holds: Hold[], found: Evidence): boolean {
  const { now, before, firstSeq } = found;
  const hold = holds.find((own) => !own.accepted && isOnHeldBasis(own, before) && undoes(found, own));
  if (hold && now.name === before.name) hold.lastSeq = Math.min(hold.lastSeq ?? Infinity, firstSeq - 1);
  return hold !== undefined;
}

function undoes({ ratio, ofVolume }: Evidence, other: Evidence | Hold): boolean {
  return ofVolume === other.ofVolume && Math.abs(Math.log(ratio * other.ratio)) < Math.abs(Math.log(other.ratio)) / 10;
}

function ruleAgainst({ dataset, rebases }: Weighing, one: Evidence, isPartial: boolean): Hold["rule"] | undefined {
  const { symbol, before, ratio, sessions, shared, ends, isBreak } = one;
  if (one.ofVolume) return "changed-unit";
  const { prices } = dataset.settings;
  const isBasis = isNewBasis(dataset, one);
  // Pounds for pence is far likelier than a split of 100, where nothing says that the vendor adjusts.
  const isDecimal = prices === undefined && !isApi(dataset.settings) && isDecimalShift(ratio, 1e-3);
  if ((!isBasis || isDecimal) && !ends && isOtherUnit(dataset, ratio)) return "changed-unit";
  const isWindow =
    (isBreak && prices !== "raw") || (prices === undefined && sessions >= Math.max(FEWEST_IN_A_WINDOW, shared - 1));
  // A file that is known to be on an old basis is only catching up.
  const isKnown = rebases
    .find((own) => own.symbol === symbol)
    ?.outdated.some(({ name, seq }) => name === before.name && seq >= before.seq);
  return isPartial && (isBasis || isWindow) && !isKnown && dataset.rules["partial-rebase"]!.severity === "error"
    ? "partial-rebase"
    : undefined;
}

/** How many deliveries back a blunder is looked for that this move only takes back. */
const LOOK_BACK = 5;

async function holdOn({ ports, dataset }: Weighing, found: Evidence, rule: Hold["rule"]): Promise<Hold> {
  const toHold = ({
    symbol,
    now,
    before,
    firstSeq,
    firstMoved,
    lastMoved,
    lastShared,
    sessions,
    ratio,
    ofVolume,
  }: Evidence): Hold => {
    const pair = { now: { name: now.name, seq: now.seq }, before: { name: before.name, seq: before.seq } };
    const moved = { from: firstMoved, to: lastMoved };
    return { symbol, rule, ...pair, firstSeq, moved, lastShared, sessions, ratio, ...(ofVolume && { ofVolume }) };
  };
  // Equal versions are kept once, so after A, B and A the provenance shows only the move from B to A.
  const { name, seq } = found.before;
  for (let earlier = seq - 1; name === found.now.name && earlier >= Math.max(1, seq - LOOK_BACK); earlier--) {
    const blunder = (await examine(ports, dataset, [suspectOf({ name, seq }, { name, seq: earlier })])).find(
      ({ symbol }) => symbol === found.symbol,
    );
    if (blunder) return undoes(found, blunder) ? { ...toHold(blunder), lastSeq: found.firstSeq - 1 } : toHold(found);
  }
  return toHold(found);
}

/** Those of some symbols that have rows loaded from before a day of their own. */
async function loadedBefore({ ports, dataset, marks }: Weighing, starts: Map<string, Day>): Promise<Set<string>> {
  const found = new Set<string>();
  if (starts.size === 0) return found;
  // No partition need be read for a symbol whose files have never held an earlier session.
  const firsts = new Map<string | undefined, Day>();
  for (const { name, body } of marks.values()) {
    const spelling = dataset.pattern.match(name)?.symbol;
    const symbol = spelling && livesOf(dataset.settings, spelling).find((life) => starts.has(life.symbol))?.symbol;
    const key = spelling === undefined || symbol ? symbol : spelling;
    firsts.set(key, Math.min(firsts.get(key) ?? Infinity, body.firstDay ?? Infinity));
  }
  const any = Math.min(...firsts.values());
  const firstOf = (symbol: string): Day =>
    firsts.has(symbol) ? Math.min(firsts.get(symbol)!, firsts.get(undefined) ?? Infinity) : any;
  for (const head of (await listHeads(ports, revisionLog(dataset.name))).values()) {
    const span = spanOf(head.name);
    const isOpen = ([symbol, start]: [string, Day]): boolean =>
      !found.has(symbol) && firstOf(symbol) < start && overlap(span, { from: firstOf(symbol), to: start - 1 });
    if (!head.body.file || ![...starts].some(isOpen)) continue;
    const [{ loaded, ranges }] = (await readCompact(ports, dataset.name, [head])) as [Provenance];
    for (const { symbol, session } of [...loaded, ...ranges])
      if (session < (starts.get(symbol) ?? -Infinity)) found.add(symbol);
  }
  return found;
}
