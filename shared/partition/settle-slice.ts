/** Which rows one slice has: those of one delivery, several put together, or the ones that it had. */

import { LIMITS } from "../base/limits.ts";
import { count, grouped } from "../base/text.ts";
import type { StoredProblem } from "../dataset/problem.ts";
import type { Overlap, SliceVersion } from "../dataset/provenance.ts";
import { covers, ingredientsOf } from "../dataset/provenance.ts";
import type { Verdict } from "../dataset/rules.ts";
import { SLICE_STATUS, sliceStatusOf } from "../dataset/rules.ts";
import { rowsIn } from "../table/rows.ts";
import { asBefore, versionOf } from "./as-before.ts";
import type { Assembler, Recipe } from "./assemble.ts";
import { overlappingOf } from "./boundary.ts";
import { disputes, overlapsOfValues } from "./disputes.ts";
import type { Contest, Offer } from "./offers.ts";
import { isCurrent, isUsable, offersIn } from "./offers.ts";
import type { Ranked } from "./rivals.ts";
import { rank } from "./rivals.ts";
import type { Bench, Settlement } from "./settlement.ts";
import { about } from "./settlement.ts";

/** Undefined if the assembler has first to be filled. */
export function settleSlice(bench: Bench, versions: SliceVersion[]): Settlement | undefined {
  const { dataset, inForce, rules, resends, newest, meetings, assembler } = bench;
  const before = bench.before(versions[0]!);
  const found = (before ? ingredientsOf(before) : []).map((ingredient) => versionOf(versions, ingredient));
  const { joiner } = assembler;
  const contest: Contest = {
    dataset,
    inForce,
    rules,
    newest,
    meetings,
    joiner,
    resends,
    versions,
    loaded: found.length === 1 ? found[0] : undefined,
    ingredients: found.filter((version) => version !== undefined),
    refused: new Map(),
    uncarried: new Set(),
  };
  const assembled: SliceVersion[] = [];
  const assemble = (recipe: Recipe): SliceVersion | undefined => {
    const whole = assembler.get(recipe);
    if (whole && !assembled.includes(whole)) assembled.push(whole);
    return whole;
  };
  for (;;) {
    const offers = standing(offersIn(contest));
    const outcome = offers.length === 0 ? { problems: [] } : tryOffers(bench, contest, offers, assemble);
    if (outcome === AGAIN) continue;
    const settlement = outcome && { contest, assembled, winner: undefined, isOverruled: false, ...outcome };
    return settlement?.heldBy ? asBefore(settlement, before, assemble) : settlement;
  }
}

/** Some offer is out of the running, so the files' next best are to be tried. */
const AGAIN = "again";

type Outcome = Pick<Settlement, "problems"> & Partial<Pick<Settlement, "winner" | "isOverruled" | "heldBy">>;

function tryOffers(
  bench: Bench,
  contest: Contest,
  offers: Offer[],
  assemble: Assembler["get"],
): Outcome | typeof AGAIN | undefined {
  const { dataset, inForce } = bench;
  const ranked =
    offers.length === 1
      ? { groups: [offers], roles: new Map(), pairs: [], unlike: [], corrected: [] }
      : rank(contest, offers);
  const excess = tooLarge(ranked);
  if (excess) return { heldBy: "problem", problems: [excess] };
  const whole = wholeOf(contest, ranked, assemble);
  if (!whole) return undefined;

  const misfit = offers.find(({ name }) =>
    whole.assembly?.overlaps.some((overlap) => overlap.a === name && isMisfit(overlap)),
  );
  if (misfit) {
    contest.uncarried.add(misfit.version);
    return AGAIN;
  }
  const isAlone = offers.length === 1 && !whole.assembly;
  const disputed = isAlone ? [] : disputes(contest, ranked, whole.assembly?.overlaps ?? overlapsOfValues(ranked));
  const isOpen = (problem: StoredProblem): boolean =>
    problem.severity === "error" && !(problem.rule === "interleaved-files" && inForce.on(problem) === "load");
  if (disputed.some(isOpen)) return { heldBy: "problem", problems: disputed.filter(isOpen) };

  const { verdicts, isAwaited } = judgeWhole(bench, contest, whole, offers);
  const status = Math.max(
    sliceStatusOf(dataset.rules, verdicts),
    isAwaited || whole.assembly ? SLICE_STATUS.passed : whole.status,
  );
  const isAccepted = status === SLICE_STATUS.refused && inForce.on(whole) === "load";
  const ofWhole = verdicts.map((verdict) => about(whole, verdict));
  if (status !== SLICE_STATUS.passed && !isAccepted) {
    if (!isAwaited && refuseAlone(bench, contest, whole, offers, verdicts)) return AGAIN;
    return { heldBy: isAwaited ? "waiting" : "problem", problems: ofWhole };
  }
  // The rest of the slice is in a file that is refused, and to load this much would pass for all of it.
  const isHole = (version: SliceVersion): boolean =>
    isCurrent(contest, version) && !covers(whole, version) && !offers.some(({ name }) => name === version.part.name);
  if ([...contest.refused.keys()].some(isHole)) return { heldBy: "problem", problems: [] };

  const givers = offers.filter(({ name }) => ingredientsOf(whole).some((own) => own.name === name && own.taken > 0));
  const ofParts = givers.flatMap((offer) => [
    ...bench.findingsOf(offer.version).filter(({ rule }) => !whole.assembly || !dataset.rules[rule]!.ofWhole),
    ...offer.verdicts.map((verdict) => about(offer.version, verdict)),
  ]);
  const isNews = ({ rule }: StoredProblem): boolean =>
    !whole.assembly || !ofParts.some((problem) => problem.rule === rule);
  const isOverruled = isAccepted || givers.some((offer) => offer.isOverruled);
  return { winner: whole, isOverruled, problems: [...ofParts, ...ofWhole.filter(isNews), ...disputed] };
}

/** If one file gave all of a refused slice, it is that file's version which is refused, and an earlier one may stand. */
function refuseAlone(
  { findingsOf }: Bench,
  contest: Contest,
  whole: SliceVersion,
  offers: Offer[],
  verdicts: Verdict[],
): boolean {
  const alone =
    whole.assembly && offers.length === 1 ? [] : offers.filter(({ version }) => version.hash === whole.hash);
  for (const { version } of alone) {
    const isKnown = ({ rule }: Verdict): boolean =>
      whole.assembly !== undefined && findingsOf(version).some((found) => found.rule === rule);
    contest.refused.set(
      version,
      verdicts.filter((verdict) => !isKnown(verdict)),
    );
  }
  return alone.length > 0;
}

/** A retraction is of a slice's values, so it ends when some part of them is delivered otherwise. */
function standing(offers: Offer[]): Offer[] {
  const live = offers.filter(({ isRetracted }) => !isRetracted);
  if (live.length === 0 || live.length === offers.length) return live;
  const isNeeded = ({ version }: Offer): boolean =>
    isUsable(version, undefined) && !live.some((other) => covers(other.version, version));
  return offers.filter((offer) => !offer.isRetracted || isNeeded(offer));
}

/** An earlier version that a later one does not go on from, by the rows that both should have. */
function isMisfit({ a, b, same, differing, onlyB, at }: Overlap): boolean {
  return a === b && at !== undefined && same < differing + onlyB;
}

/** The parts of a slice are joined in memory. */
function tooLarge({ groups }: Ranked): StoredProblem | undefined {
  const versions = groups.flatMap(([offer]) => [offer!.version, ...offer!.carried]);
  const rows = rowsIn(versions);
  if (versions.length === 1 || rows <= LIMITS.sliceRows) return undefined;
  const message = `${grouped(rows)} rows of one symbol in one session, from ${count(versions.length, "delivery", "deliveries")}, and the limit is ${grouped(LIMITS.sliceRows)}`;
  const remedy = "Send files with fewer, or leave the symbol out with symbols.";
  return about(versions[0]!, { rule: "too-large", severity: "error", message, remedy });
}

function wholeOf(contest: Contest, ranked: Ranked, assemble: Assembler["get"]): SliceVersion | undefined {
  const { joiner } = contest;
  const leaders = ranked.groups.map((group) => group[0]!);
  const { version, carried } = leaders[0]!;
  if (!joiner || (leaders.length === 1 && carried.length === 0 && !version.part.isShare)) return version;
  const overlapping = !joiner.hasOneRowATime && overlappingOf(contest, ranked);
  const versions = leaders.flatMap((offer) => [offer.version, ...offer.carried]);
  return assemble({ versions, roles: ranked.roles, overlapping });
}

/** The verdicts on a slice beyond those that its files got alone. */
function judgeWhole(
  { rules, dataset, findingsOf }: Bench,
  contest: Contest,
  whole: SliceVersion,
  offers: Offer[],
): { verdicts: Verdict[]; isAwaited: boolean } {
  const awaited = rules.awaited?.(whole) ?? [];
  if (sliceStatusOf(dataset.rules, awaited) !== SLICE_STATUS.passed) return { verdicts: awaited, isAwaited: true };
  const isUnfinished = ({ rule }: Verdict): boolean => rule === "unfinished-session";
  const enders = whole.assembly
    ? offers.filter(({ version }) => version.times?.last === whole.times?.last && !version.part.isShare)
    : [];
  const early = enders.map(({ version, isOverruled }) =>
    isOverruled ? undefined : findingsOf(version).find(isUnfinished),
  );
  const own = [
    ...awaited,
    ...(whole.assembly?.verdicts ?? []),
    ...(early.length > 0 && early.every(Boolean) ? [early[0]!] : []),
  ];
  // Rows that stay because their resend was refused must not be held against that resend's other sessions.
  const isKept =
    whole === contest.loaded &&
    [...contest.refused.values()].some((found) => found.some(({ rule }) => rule === "changed-unit"));
  const isComparable =
    whole.status === SLICE_STATUS.passed && !isKept && sliceStatusOf(dataset.rules, own) === SLICE_STATUS.passed;
  return {
    verdicts: isComparable ? [...own, ...(rules.whole?.(whole, whole === contest.loaded) ?? [])] : own,
    isAwaited: false,
  };
}
