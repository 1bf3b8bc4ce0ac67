/** Gathers the breaks that have one cause, so that they are told once. It is a pure function of the history. */

import { fingerprintText } from "../../../base/hash.ts";
import type { Watch, Watched } from "../settings.ts";
import { type Break, type History, MEMORY } from "./history.ts";
import { jumpBreaks, QUARTER } from "./jumps.ts";
import { CONSTANT, COVERAGE, shareBreaks } from "./shares.ts";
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

/** Breaks that began within so many sessions of each other are taken to have one cause. */
const TOGETHER = 5;

/** A problem that stands takes in whatever else is found within so many sessions. */
const SOON = 10;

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
    ...(own.isOpaque ? [] : shareBreaks(sights, CONSTANT)),
    ...sizes,
    ...jumps.filter(({ at }) => !sizes.some((size) => size.at === at)),
    ...(own.isSignal && label ? skillBreaks(ics, label.sessions) : []),
  ];
  return breaks.map((found) => Object.assign(found, { feature }));
}

const isOfUnit = ({ type }: Break): boolean => type === "size" || type === "jumps";

function hasOneCause(watched: Watched[], { breaks }: Episode, found: Found): boolean {
  const first = breaks[0]!;
  const later = found.onset - first.onset;
  if (found.type === "skill" || first.type === "skill") return found.type === first.type && Math.abs(later) <= TOGETHER;
  if (Math.abs(later) <= TOGETHER) return true;
  return breaks.some(
    (other) => other.type !== "skill" && (isEcho(watched, other, found, later) || isSpreading(watched, other, found)),
  );
}

/** A fault of the bars reaches a feature late, or leaves its window. `later` counts from the episode's start. */
function isEcho(watched: Watched[], other: Found, found: Found, later: number): boolean {
  const { delays = [], windows = [], mean, isOfReturns } = watched[found.feature]!;
  const [source, isOwn] = [watched[other.feature]!, other.feature === found.feature];
  const isAt = (length: number): boolean => Math.abs(later - length) <= 3;
  if (isOfUnit(other) !== isOfUnit(found) || source.isFiled || source.isJoined) return false;
  if (!isOwn && (delays.some(isAt) || (mean && found.isFall && other.isFall && later <= mean + TOGETHER))) return true;
  if (!isOfUnit(found) || !source.windows?.length) return false;
  return isOfReturns ? later <= Math.max(...windows) + TOGETHER : windows.some(isAt);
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
  const diesOfIt = found.type === "skill" && stands && found.onset - breaks[0]!.at <= 6 * SOON;
  return diesOfIt || found.at - breaks[0]!.at <= SOON || breaks.some((other) => other === found.undoes);
}
