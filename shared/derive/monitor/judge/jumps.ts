/**
 * A fault that reaches only some members, or one filing at a time: more of them jump, or lose their value, than the
 * feature's own rate explains. Each move of a member is a trial, and a jump or a loss is a hit.
 */

import { remember, sum } from "../../../base/collections.ts";
import { count } from "../../../base/text.ts";
import {
  type Break,
  isShared,
  JUMPS,
  LEAST_PAST,
  LEVEL_SESSIONS,
  MEMORY,
  QUARTER,
  REPEATED,
  type Sight,
} from "./history.ts";

/** The most sessions over which hits are added up. */
const LONGEST = 40;

/** A feature that moves for a smaller share of the members in a session stands still between filings. */
const STEPWISE = 0.25;

interface Count {
  hits: number;
  trials: number;
}

/** What is added to a feature's past. Hits are taken to be rare until it shows otherwise, less so where a figure near zero makes one. */
const PRIOR = { rare: { hits: 0.5, trials: 50 }, nearZero: { hits: 2, trials: 30 } };

/** A rate is never known better than from so many hits, since it changes with the times. */
const MOST_HITS = 6;

/** A fault of the whole feed is in at least this share of the new filings. */
const MOST = 0.75;

/** A change has stopped after so many trials without a hit, or when it has reached every member. */
const STOPPED = 15;

/** Until then, a second must be this unlikely as more of the first. There are few occasions for that mistake. */
const AGAIN = 0.015;

/** The members whose level has changed at once all become hits within so many sessions. */
const RISE = 4;

/** How many times further than a small jump a fall goes by chance, and the most that counts: a tenth seldom goes further. */
const DEPTH = { usual: 1.5, most: 4 };

/** So many moves show how far a field's figures usually go. */
const LEAST_MOVES = 30;

type Way = "rose" | "fell" | "soared" | "sank" | "higher" | "lower" | "lost";

interface Rule {
  /** The hits, and those that chance gives as often. */
  ways: [Way, Way] | [Way];
  /** In how many years chance may do as much once: in most of the trials, and in fewer. */
  years: { most: number; some: number };
  /** The features that it is for. Both by default. */
  only?: "stepwise" | "daily";
  /** For how many sessions one change is a hit. */
  lasts?: number;
  prior?: Count;
  did: string;
}

/** A rule for each way, up and down. */
function bothWays([up, down]: [Way, Way], by: string, rule: Omit<Rule, "ways" | "did">): Rule[] {
  return [
    { ...rule, ways: [up, down], did: `grew ${by}` },
    { ...rule, ways: [down, up], did: `shrank ${by}` },
  ];
}

export const OF_UNIT: Rule[] = [
  ...bothWays(["soared", "sank"], `at least ${JUMPS.large} times`, { years: { most: 10, some: 30 } }),
  ...bothWays(["rose", "fell"], `at least ${JUMPS.small} times`, {
    years: { most: 1, some: 30 },
    prior: PRIOR.nearZero,
    only: "stepwise",
  }),
  ...bothWays(["higher", "lower"], `at least ${JUMPS.small} times, and stayed so`, {
    years: { most: 1, some: 1 },
    only: "daily",
    lasts: LEVEL_SESSIONS,
  }),
];

export const OF_OMISSION: Rule[] = [{ ways: ["lost"], years: { most: 2, some: 40 }, did: "went missing" }];

/** Figures expire when they were not filed, so their omission has had its chances. */
export const OF_EXPIRY: Rule[] = [{ ways: ["lost"], years: { most: 20, some: 100 }, did: "expired" }];

const FALLS: Way[] = ["sank", "fell", "lower"];

export interface Subject {
  sights: Sight[];
  /** How many inputs share the false alarms. */
  rivals: number;
  /** It is the filings themselves, and no column of the panel. */
  isFilings: boolean;
}

interface Judging extends Subject {
  /** The sum of a field over some sessions, both ends included. */
  total(field: keyof Sight, from: number, to: number): number;
  /** The first session with values. */
  first: number;
  breaks: Break[];
}

export function jumpBreaks(subject: Subject, rules: Rule[]): Break[] {
  const { sights } = subject;
  const judging: Judging = {
    ...subject,
    total: totals(sights),
    first: sights.findIndex(({ valued }) => valued > 0),
    breaks: [],
  };
  const { total, first, breaks } = judging;
  for (let at = first + LEAST_PAST; first >= 0 && at < sights.length; at++) {
    const open = breaks.at(-1);
    if (open?.type === "losses" && total("gained", open.onset, at) >= 0.8 * total("lost", open.onset, at))
      open.back ??= at;
    if (isShared(sights[at]!)) continue;
    if (open?.undoes && at - open.onset <= QUARTER && outgrows(judging, open, open.undoes, at)) {
      delete open.undoes.back;
      breaks.push(breakOf(judging, rules.find(({ ways }) => ways[0] === wayOf(open))!, open.onset, at, true));
      continue;
    }
    for (const rule of rules) {
      const found = sights[at]![rule.ways[0]] > 0 ? excess(judging, rule, at) : undefined;
      if (!found) continue;
      if (open && open.isFall !== found.isFall && !open.undoes && !outgrows(judging, found, open, at))
        [found.undoes, open.back] = [open, at];
      breaks.push(found);
      break;
    }
  }
  return breaks;
}

/** A change ends an `earlier` one that went the other way only while it has not reached far more members. */
function outgrows({ total }: Judging, change: Break, earlier: Break, at: number): boolean {
  const reached = total(wayOf(earlier), earlier.onset, Math.min(change.at, earlier.onset + QUARTER));
  return total(wayOf(change), change.onset, at) > 2 * reached + 2;
}

function breakOf({ sights, total }: Judging, rule: Rule, onset: number, at: number, isStepwise: boolean): Break {
  const { ways, lasts = 1, did } = rule;
  const hits = total(ways[0], onset, at);
  const whose = `for some members (${count(hits, "value")} ${did})`;
  if (ways[0] === "lost") return { type: "losses", at, onset, evidence: `lost its values ${whose}` };
  const settled = isStepwise && hits < 0.8 * sights[at]!.valued ? onset + QUARTER : at;
  const [evidence, isFall] = [`changed in size ${whose}`, FALLS.includes(ways[0])];
  return { type: "jumps", at, onset: onset - Math.floor(lasts / 2), evidence, isFall, settled };
}

function totals(sights: Sight[]): Judging["total"] {
  const sums = new Map<keyof Sight, number[]>();
  const runningOf = (field: keyof Sight): number[] => {
    const running = [0];
    for (const sight of sights) running.push(running.at(-1)! + sight[field]);
    return running;
  };
  return (field, from, to) => {
    const running = remember(sums, field, () => runningOf(field));
    return running[to + 1]! - running[from]!;
  };
}

/** The shortest run of sessions up to `at` that has too many hits. Of values that move daily, only `at` is tried. */
function excess(judging: Judging, rule: Rule, at: number): Break | undefined {
  const { sights, total, first, breaks, rivals, isFilings } = judging;
  const {
    ways: [way, opposite],
    lasts = 1,
  } = rule;
  const start = Math.max(first, at - MEMORY);
  const stood = total("valued", start, at) - total("gained", start, at);
  const isStepwise = isFilings || total("moved", start, at) < STEPWISE * stood;
  if (rule.only === (isStepwise ? "daily" : "stepwise")) return undefined;
  const [isGradual, isFall] = [isStepwise || !opposite, opposite && FALLS.includes(way)];
  const last = breaks.at(-1);
  const like = last && last.isFall === isFall && last.back === undefined && last.at >= start ? last : undefined;
  const { members, valued } = sights[at]!;
  const fewest = isGradual ? 2 : Math.max(3, valued / 50);
  // A level is new for as long as it is held against the old one. Once a change has all its hits, more are of another.
  if (like && lasts > 1 && at - like.at <= 3 * lasts) {
    const from = Math.max(like.onset + lasts, at - RISE);
    const least = Math.min(...sights.slice(from, at).map((sight) => sight[way]));
    if (!(sights[at]![way] - least >= fewest)) return undefined;
  }
  const yearly = (252 * trialsOf(judging, rule, start, at)) / (at - start + 1);
  const found = (onset: number): Break => breakOf(judging, rule, onset, at, isStepwise);

  // Whether a filing that is no hit was surely spared.
  const isPlain = isFilings && like !== undefined && (!opposite || isSteady(sights.slice(start, like.onset)));
  // A helper's figures may be daily, and then jump as a column of the panel does.
  const isSparse = isFilings && total("moved", start, at) < STEPWISE * valued * (at - start + 1);
  if (isSparse && opposite && (like ? isOtherFactor(judging, like, start, at) : isStray(judging, isFall!, start, at)))
    return found(at);
  for (let onset = at; onset > Math.max(last?.at ?? first, at - (isGradual ? LONGEST : 1)); onset--) {
    const hits = total(way, onset, at);
    if (sights[onset]![way] === 0 || hits < Math.max(fewest, opposite ? 3 * total(opposite, onset, at) : 0)) continue;
    const falls = way === "fell" ? sights.slice(onset, at + 1) : [];
    const trials = Math.max(hits, trialsOf(judging, rule, onset, at) - nearFalls(falls));
    const run = { hits, trials };
    // Other members' jumps are no more usual for an earlier change.
    const end = Math.max(start, like && !isGradual ? like.onset - 1 : onset - lasts);
    const since = like && isGradual ? sinceChange(judging, rule, like, end, members) : undefined;
    // Filings that come among daily moves cannot be counted, so they may all be hits.
    const isMost = hits >= MOST * trials || (isGradual && !isStepwise);
    // The hits of a change are no part of the field's own rate.
    const past = usually(judging, rule, start, like && isStepwise && isMost ? Math.max(start, like.onset - 1) : end);
    if (hits * past.trials <= 2 * trials * past.hits) continue;
    if (since && !standsOut(rule, run, since) && !(isPlain && sparesNone(run, since, members))) continue;
    const chance = weightOfFalls(falls) * chanceOf(run, past);
    if (yearly * chance * rivals * rule.years[isMost ? "most" : "some"] > 1) continue;
    // In a panel, values jump in droves in a wild market, and expire together before each season of filings.
    if (!isSparse && hits <= mostIn(judging, way, at - onset + 1, start, end)) continue;
    return found(onset);
  }
  return undefined;
}

/** The sessions whose furthest fall is no jump, and yet nearer to a tenth than to no change. They speak for neither. */
function nearFalls(run: Sight[]): number {
  return run.filter(({ furthest }) => -furthest >= Math.LN10 / 2 && -furthest < Math.log(JUMPS.small)).length;
}

/** Multiplies the chance of some falls. By chance, a fall goes twice as far half as often, or once among twice as many. */
function weightOfFalls(run: Sight[]): number {
  const depths = run.flatMap(({ furthest, fell }) =>
    fell > 0 && furthest < 0 ? Math.max(1, Math.exp(-furthest) / JUMPS.small / fell) : [],
  );
  return depths.reduce((weight, depth) => (weight * DEPTH.usual) / Math.min(depth, DEPTH.most), 1);
}

/** Whether a run is no more of a change that began some filings `since`. Noise may have hidden half of its small jumps. */
function standsOut({ only }: Rule, run: Count, since: Count): boolean {
  const least = only === "stepwise" ? 2 : 1;
  return run.hits * since.trials > least * run.trials * since.hits && chanceOf(run, since) <= AGAIN;
}

/** A change that has spared some filings is another once it spares none, for too long or for half of the members. */
function sparesNone(run: Count, since: Count, members: number): boolean {
  const share = since.hits / since.trials;
  if (share >= 1 || run.hits < Math.max(3, run.trials)) return false;
  return share ** run.hits <= AGAIN || 2 * run.hits >= members;
}

/** A field that seldom halves or doubles hides no change of unit, so a filing that has not jumped was spared. */
function isSteady(past: Sight[]): boolean {
  return 20 * past.filter(({ furthest }) => Math.abs(furthest) >= Math.LN2).length < sum(past, ({ moved }) => moved);
}

/** One filing is enough if its jump dwarfs every earlier move of the field, as a factor or as an amount. */
function isStray({ sights, total, rivals }: Judging, isFall: boolean, from: number, at: number): boolean {
  const { furthest, gain } = sights[at]!;
  const factor = isFall ? -furthest : furthest;
  const dwarfs = (now: number, field: keyof Sight): boolean =>
    now > 0 && sights.slice(from, at).every((past) => Math.abs(past[field]) * Math.sqrt(3 * rivals) <= now);
  if (factor < REPEATED && total("moved", from, at - 1) < LEAST_MOVES) return false;
  return (factor >= Math.log(JUMPS.small) && dwarfs(factor, "furthest")) || (!isFall && dwarfs(gain, "stride"));
}

/** After a change, one filing is enough if its jump is as far from all of that change's as a stray one is from none. */
function isOtherFactor(
  { sights, total, rivals }: Judging,
  { onset, isFall }: Break,
  from: number,
  at: number,
): boolean {
  if (total("moved", from, Math.max(from, onset - 1)) < LEAST_MOVES) return false;
  const moves = sights.slice(from, at + 1).map(({ furthest }) => (isFall ? -furthest : furthest) % REPEATED);
  const [now, least] = [moves.pop()!, Math.log(JUMPS.small)];
  const usual = Math.max(...moves.slice(0, onset - from).map(Math.abs)) * Math.sqrt(3 * rivals);
  return now >= least && moves.every((move) => Math.abs(now - move) >= Math.max(least, usual));
}

function trialsOf({ total }: Judging, { ways }: Rule, from: number, to: number): number {
  return total("moved", from, to) + (ways[0] === "lost" ? total("lost", from, to) : 0);
}

function usually(judging: Judging, rule: Rule, from: number, to: number): Count {
  const hits = sum(rule.ways, (way) => judging.total(way, from, to)) / rule.ways.length;
  const { prior = PRIOR.rare } = rule;
  return { hits: hits + prior.hits, trials: trialsOf(judging, rule, from, to) + prior.trials };
}

/** A change goes on from filing to filing, and until it has stopped a second must stand out from it. */
function sinceChange(judging: Judging, rule: Rule, change: Break, to: number, members: number): Count | undefined {
  const way = wayOf(change);
  const hits = judging.total(way, change.onset, to);
  const latest = judging.sights.slice(0, to + 1).findLastIndex((sight) => sight[way] > 0);
  const hasStopped = hits >= members || trialsOf(judging, rule, latest + 1, to) >= STOPPED;
  return hasStopped ? undefined : { hits, trials: trialsOf(judging, rule, change.onset, to) };
}

/** What counts the members that a change reaches, as they file. */
export const wayOf = ({ type, isFall }: Break): Way => (type === "losses" ? "lost" : isFall ? "fell" : "rose");

/** The most hits in so many sessions running, apart from those of the changes that were found. */
function mostIn({ total, breaks }: Judging, way: Way, length: number, from: number, to: number): number {
  let most = 0;
  for (let end = from + length - 1; end <= to; end++) {
    const isOfChange = breaks.some(({ onset, at }) => end >= onset && end - length <= at + 3 * LEVEL_SESSIONS);
    if (!isOfChange) most = Math.max(most, total(way, end - length + 1, end));
  }
  return most;
}

/** The chance that a trial is a hit and begins a run with at least so many, if the rate has a beta distribution. */
function chanceOf({ hits, trials }: Count, past: Count): number {
  const rate = Math.min(0.99, past.hits / past.trials);
  const known = Math.min(past.hits, MOST_HITS);
  const [a, b, n] = [known + 1, known / rate - known, trials - 1];
  // The logarithm of the chance of k more hits, from none up.
  let term = 0;
  for (let i = 0; i < n; i++) term += Math.log((b + i) / (a + b + i));
  let tail = 0;
  for (let k = 0; k < n; k++) {
    term += Math.log(((n - k) * (a + k)) / ((k + 1) * (b + n - k - 1)));
    if (k + 1 >= hits - 1) tail += Math.exp(term);
  }
  return rate * tail;
}
