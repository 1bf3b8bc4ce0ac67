/** Gathers the breaks that have one cause, so that they are told once. It is a pure function of the history. */

import { sum } from "../../../base/collections.ts";
import { fingerprintText } from "../../../base/hash.ts";
import type { Watch, Watched } from "../settings.ts";
import { isFollowed } from "../traits.ts";
import { type Break, type History, isShared, MEMORY, NO_SIGHT, QUARTER, REPEATED } from "./history.ts";
import { jumpBreaks, OF_EXPIRY, OF_OMISSION, OF_UNIT, wayOf } from "./jumps.ts";
import { CONSTANT, COVERAGE, NOT_ZERO, shareBreaks } from "./shares.ts";
import { absenceBreaks, zeroBreaks } from "./silences.ts";
import { sizeBreaks } from "./size.ts";
import { skillBreaks } from "./skill.ts";

/** `feature` is a place in `watched`. */
export type Found = Break & { feature: number };

export interface Episode {
  /** In the order in which they were found. */
  breaks: Found[];
  /** Names the breaks so far. A decision is about those, and covers no later one that has another cause. */
  hash: number;
  isAccepted: boolean;
}

/** Breaks that began, or were found, within so many sessions of each other are taken to have one cause. */
const TOGETHER = 5;

/** A signal whose decline began within so many sessions of a fault that stands has died of it. */
const FATAL = 60;

/** What is made of other fields shows a fault of the filings within so many sessions of the first. */
const FIELDS_APART = 20;

/** Among fewer members, one split moves the median. */
const FEW = 5;

type Judged = Pick<Watch, "watched" | "label">;

export function findEpisodes(watch: Judged, history: History, isAccepted: (hash: number) => boolean): Episode[] {
  const { watched } = watch;
  const commons = history.days.map(
    (_, at) => history.features.filter(({ sights }) => sights[at]!.size > 0 && isShared(sights[at]!)).length,
  );
  const all = watched.flatMap((_, feature) => breaksOf(watch, history, feature, commons)).sort((a, b) => a.at - b.at);
  const episodes: Episode[] = [];
  for (const found of all) {
    let episode = episodes.findLast((own) => hasOneCause(watched, history, own, found) || takesIn(own, found));
    if (!episode) {
      episode = { breaks: [], hash: 0, isAccepted: false };
      episodes.push(episode);
    }
    episode.breaks.push(found);
    const { name } = watched[found.feature]!;
    episode.hash = fingerprintText(JSON.stringify([episode.hash, name, found.type, history.days[found.at]]));
    episode.isAccepted ||= isAccepted(episode.hash);
  }
  return episodes;
}

function breaksOf({ watched, label }: Judged, { features }: History, feature: number, commons: number[]): Found[] {
  const own = watched[feature]!;
  const { behind, isFiled, isInput, isOpaque, isScore, isSignal } = own;
  const { sights: all, ics } = features[feature]!;
  const sights =
    behind?.in === "bars" && !behind.isSplitProof ? all.map((sight) => (sight.valued < FEW ? NO_SIGHT : sight)) : all;
  const isFilings = behind?.in === "figures";
  const rivals = watched.filter((other) => other.isInput && other.isFiled === isFiled).length;
  const subject = { sights, isFilings, rivals: Math.max(2, rivals) };
  const breaks = [
    ...(behind && behind.in !== "listings" ? [] : [...shareBreaks(sights, COVERAGE), ...absenceBreaks(sights)]),
    ...(isOpaque || isFilings ? [] : [...shareBreaks(sights, CONSTANT), ...zeroBreaks(sights)]),
    ...(isInput && !isOpaque && !isFilings ? shareBreaks(sights, NOT_ZERO) : []),
    // Each fit gives scores a scale of its own.
    ...(isOpaque || isScore ? [] : sizeBreaks(sights, own, commons)),
    ...(isFollowed(watched, own) ? jumpBreaks(subject, OF_UNIT) : []),
    ...(isFiled ? jumpBreaks(subject, isFilings ? OF_OMISSION : OF_EXPIRY) : []),
    ...(isSignal && label ? skillBreaks(ics, label.sessions, isScore) : []),
  ];
  // A formula that has been constant for a spell may switch off with the market. Its inputs still tell of a vendor's zeros.
  const first = Math.min(...breaks.flatMap(({ type, at }) => (type === "constant" && !isInput ? at : [])));
  const isSwitch = ({ type, onset }: Break): boolean => type === "constant" && onset > first;
  return breaks.filter((found) => !isSwitch(found)).map((found) => Object.assign(found, { feature }));
}

export const isOfUnit = ({ type }: Pick<Break, "type">): boolean => type === "size" || type === "jumps";

function hasOneCause(watched: Watched[], history: History, { breaks, isAccepted }: Episode, found: Found): boolean {
  const first = breaks[0]!;
  if (found.at === first.at) return true;
  const isTogether = Math.min(Math.abs(found.onset - first.onset), found.at - first.at) <= TOGETHER;
  if (found.type === "skill" || first.type === "skill") return found.type === first.type && isTogether;
  // Nearness in time is too little to accept, unseen, what had not begun when the problem was found.
  if (isTogether && (!isAccepted || found.onset <= first.at)) return true;
  const later = found.onset - first.onset;
  return breaks.some((other) => {
    const pair = { other, found, from: watched[other.feature]!, to: watched[found.feature]! };
    return other.type !== "skill" && (isEcho(pair, later) || isSpreading(pair, history, isAccepted));
  });
}

/** A break of an episode and a later one, each with what it is in. */
interface Pair {
  other: Found;
  from: Watched;
  found: Found;
  to: Watched;
}

const sharesInput = ({ from, to }: Pair): boolean =>
  from === to || (to.inputs ?? []).some((input) => from.inputs?.includes(input));

const isAlike = ({ other, found }: Pair): boolean => isOfUnit(other) === isOfUnit(found);

/** Whether a fault of an input explains a break that began so much `later` than its episode. */
function isEcho(pair: Pair, later: number): boolean {
  if (pair.to.isScore) return isAlike(pair) && pair.found.onset === pair.other.onset;
  if (!sharesInput(pair)) return false;
  const { other, found, from, to } = pair;
  // A mean that empties is first small, and then zero.
  const isEmptying = [other, found].every((own) => own.isFall || own.type === "constant");
  if (to.mean && isEmptying && later <= to.mean + TOGETHER) return true;
  // A unit changes only sizes, but nulls and zeros may do anything to what is made of them.
  if (isOfUnit(other)) return isOfUnit(found) && isEchoOfUnit(pair, later);
  return (from !== to || found.type !== other.type) && (isAbout(later, to.delays) || isAbout(later, to.windows));
}

const isAbout = (later: number, lengths: number[] = []): boolean => lengths.some((own) => Math.abs(later - own) <= 3);

/** A new unit shows about when it begins, after a feature's delay, and again as it leaves a window. */
function isEchoOfUnit({ found, from, to }: Pair, later: number): boolean {
  const { delays, windows = [] } = to;
  if (!found.undoes && later <= (windows.length > 0 ? TOGETHER : 2)) return true;
  if (from.isFiled) return false;
  if (from !== to && isAbout(later, delays)) return true;
  if (!from.windows?.length) return false;
  const mayFade = to.isOfReturns || (from === to && found.undoes);
  return mayFade ? later <= Math.max(...windows) + TOGETHER : isAbout(later, windows);
}

/** Filings carry a fault to one member after another, and to each feature in its own time. */
function isSpreading(pair: Pair, history: History, isAccepted: boolean): boolean {
  const { other, found, from, to } = pair;
  // A vendor may take its symbols over to a new unit a few at a time.
  const goesOn = from === to && other.type === "jumps" && isOfUnit(found) && other.isFall === found.isFall;
  if (goesOn && !isAccepted && !other.back && found.onset - other.at <= QUARTER) return true;
  const isGradual = other.type === "losses" || (other.type === "jumps" && other.settled! > other.at);
  if (!isGradual || !isAlike(pair) || (other.back ?? Infinity) < found.onset) return false;
  const isSameWay = other.isFall === found.isFall;
  // An input's own rule has held its second change against the first.
  if (to.isInput && sharesInput(pair) && found.type === other.type)
    return isSameWay && !isAccepted && found.onset - other.at <= QUARTER;
  // To accept a few omissions is not to accept the loss of more figures than were omitted.
  const lost = (own: Found): number => sum(hitsOf(history, own, own.onset, found.at), Number);
  if (isAccepted && sharesInput(pair) && other.type === "losses" && lost(found) > lost(other)) return false;
  // A figure may stand for over a year, and a ratio to it moves the other way.
  if (sharesInput(pair)) return found.at - other.at <= (from.isFiled ? MEMORY + QUARTER : QUARTER);
  if (!from.isFiled || !to.isFiled || !isSameWay) return false;
  if (isAccepted && to.isInput) return !!from.isInput && isInSameFilings(pair, history);
  return found.onset - other.at <= (isAccepted ? FIELDS_APART : QUARTER);
}

/** How many members a change reached in each of some sessions. */
const hitsOf = ({ features }: History, own: Found, from: number, to: number): number[] =>
  features[own.feature]!.sights.slice(from, to + 1).map((sight) => sight[wayOf(own)]);

/** One fault of two fields had reached both by the date of its problem, and half of the filings since. */
function isInSameFilings({ other, found }: Pair, history: History): boolean {
  const hits = hitsOf(history, other, other.onset, Math.max(other.at, found.onset - 1));
  const shown = hits.map((count, i) => {
    const [first, second] = [other, found].map(({ feature }) => history.features[feature]!.sights[other.onset + i]!);
    if (found.type === "losses") return Math.min(count, second!.lost);
    // A noisy field shows the factor only roughly.
    const hasMoved = (second!.furthest % REPEATED) / (first!.furthest % REPEATED) >= 1 / 3;
    return hasMoved ? Math.min(count, Math.max(1, second![wayOf(found)])) : 0;
  });
  return [other.at - other.onset + 1, hits.length].every(
    (length) => 2 * sum(shown.slice(0, length), Number) >= sum(hits.slice(0, length), Number),
  );
}

/** Until it is accepted, a problem also stands for its own end, and for a signal that dies of it. */
function takesIn({ breaks, isAccepted }: Episode, found: Found): boolean {
  if (isAccepted) return false;
  const stands = breaks.some(({ back = Infinity, type, undoes }) => !undoes && type !== "skill" && back >= found.onset);
  const diesOfIt = found.type === "skill" && stands && found.onset - breaks[0]!.at <= FATAL;
  return diesOfIt || breaks.some((other) => other === found.undoes);
}
