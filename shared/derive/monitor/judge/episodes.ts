/** Gathers the breaks that have one cause, so that they are told once. It is a pure function of the history. */

import { fingerprintText } from "../../../base/hash.ts";
import type { Watch, Watched } from "../settings.ts";
import { type Break, type History, MEMORY, QUARTER } from "./history.ts";
import { jumpBreaks } from "./jumps.ts";
import { CONSTANT, COVERAGE, shareBreaks } from "./shares.ts";
import { absenceBreaks, zeroBreaks } from "./silences.ts";
import { inflowBreaks, sizeBreaks, spreadBreaks } from "./size.ts";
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

type Judged = Pick<Watch, "watched" | "label">;

export function findEpisodes(watch: Judged, history: History, isAccepted: (hash: number) => boolean): Episode[] {
  const { watched } = watch;
  const all = watched.flatMap((_, feature) => breaksOf(watch, history, feature)).sort((a, b) => a.at - b.at);
  const episodes: Episode[] = [];
  for (const found of all) {
    let episode = episodes.findLast((own) => hasOneCause(watched, own, found) || takesIn(own, found));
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

function breaksOf({ watched, label }: Judged, { features }: History, feature: number): Found[] {
  const [own, { sights, ics }] = [watched[feature]!, features[feature]!];
  // Each fit gives scores a scale of its own.
  const hasUnit = !own.isOpaque && !own.isScore;
  const jumps = hasUnit && !own.isOfReturns ? jumpBreaks(sights) : [];
  const sizes = hasUnit ? sizeBreaks(sights, own) : [];
  const breaks = [
    ...shareBreaks(sights, COVERAGE),
    ...absenceBreaks(sights),
    ...(own.isOpaque ? [] : [...shareBreaks(sights, CONSTANT), ...zeroBreaks(sights)]),
    ...(own.mean ? inflowBreaks(sights, own) : []),
    ...sizes,
    ...jumps,
    ...(hasUnit && !own.isOfReturns && !own.isFiled ? spreadBreaks(sights, own) : []),
    ...(own.isSignal && label ? skillBreaks(ics, label.sessions, own.isScore) : []),
  ];
  return breaks.map((found) => Object.assign(found, { feature }));
}

export const isOfUnit = ({ type }: Pick<Break, "type">): boolean => ["size", "jumps", "spread"].includes(type);

function hasOneCause(watched: Watched[], { breaks, isAccepted }: Episode, found: Found): boolean {
  const first = breaks[0]!;
  if (found.at === first.at) return true;
  const isTogether = Math.min(Math.abs(found.onset - first.onset), found.at - first.at) <= TOGETHER;
  if (found.type === "skill" || first.type === "skill") return found.type === first.type && isTogether;
  // Nearness in time is too little to accept, unseen, what had not begun when the problem was found.
  if (isTogether && (!isAccepted || found.onset <= first.at)) return true;
  return breaks.some(
    (other) => other.type !== "skill" && (isEcho(watched, first, other, found) || isSpreading(watched, other, found)),
  );
}

/** A fault of an input reaches a feature late, fills its window, or leaves it. */
function isEcho(watched: Watched[], first: Found, other: Found, found: Found): boolean {
  const { inputs = [], delays = [], windows = [], mean, isOfReturns, isScore } = watched[found.feature]!;
  const [source, isOwn] = [watched[other.feature]!, other.feature === found.feature];
  const later = found.onset - first.onset;
  const isAt = (length: number): boolean => Math.abs(later - length) <= 3;
  const isAlike = isOfUnit(other) === isOfUnit(found);
  if (isScore) return isAlike && found.onset === other.onset;
  if (!isOwn && !inputs.some((input) => source.inputs?.includes(input))) return false;
  // A mean that empties is first small, and then zero.
  const isEmptying = [other, found].every((own) => own.isFall || own.type === "constant");
  if (mean && isEmptying && later <= mean + TOGETHER) return true;
  // Nulls and zeros may do anything to what is made of them, but a unit changes only sizes.
  if (!isOfUnit(other)) return (!isOwn || found.type !== other.type) && [...delays, ...windows].some(isAt);
  if (!isAlike) return false;
  // The start of a change of size is an estimate.
  if (!found.undoes && later <= (windows.length > 0 ? TOGETHER : 2)) return true;
  if (source.isFiled) return false;
  if (!isOwn && delays.some(isAt)) return true;
  if (!source.windows?.length) return false;
  return isOfReturns || (isOwn && found.undoes) ? later <= Math.max(...windows) + TOGETHER : windows.some(isAt);
}

/** Filings carry a fault to one member after another, and to each feature in its own time. */
function isSpreading(watched: Watched[], other: Found, found: Found): boolean {
  const isOwn = other.feature === found.feature;
  if (isOfUnit(other) !== isOfUnit(found) || other.isFall !== found.isFall || other.type === "size") return false;
  if (other.settled === other.at || (isOwn && found.type === "jumps")) return false;
  if (!watched[found.feature]!.isFiled || !watched[other.feature]!.isFiled)
    return isOwn && isOfUnit(found) && found.at <= other.settled!;
  return found.at - other.at <= (found.type === "size" ? MEMORY : QUARTER);
}

/** Until it is accepted, a problem also stands for its own end, and for a signal that dies of it. */
function takesIn({ breaks, isAccepted }: Episode, found: Found): boolean {
  if (isAccepted) return false;
  const stands = breaks.some(({ back = Infinity, type, undoes }) => !undoes && type !== "skill" && back >= found.onset);
  const diesOfIt = found.type === "skill" && stands && found.onset - breaks[0]!.at <= FATAL;
  return diesOfIt || breaks.some((other) => other === found.undoes);
}
