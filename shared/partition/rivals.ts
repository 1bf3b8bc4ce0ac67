/** Between files that offer rows of one slice: which has the better right, if any has. */

import { basename } from "node:path/posix";
import { groupBy, remember } from "../base/collections.ts";
import type { Span } from "../base/span.ts";
import type { Dataset } from "../dataset/kind.ts";
import { isCorrection, isVersionOf, mayBeVersion, outranks, withoutVersion } from "../dataset/names.ts";
import { covers, isShiftedCopy } from "../dataset/provenance.ts";
import type { Role } from "./assemble.ts";
import type { Contest, Offer } from "./offers.ts";
import { hasRolledOff, isCurrent } from "./offers.ts";

/** The offers that give the same rows. The first stands for them all. */
export type Group = Offer[];

export interface Ranked {
  /** The best first. */
  groups: Group[];
  /** By the name that stands for a group. */
  roles: Map<string, Role>;
  /** The pairs whose times meet. */
  pairs: [Group, Group][];
  /** Trades of which the first is named as a new version of the second, and lacks some of its times. */
  unlike: [Group, Group][];
  /** A correction, and a file whose place it takes though nobody chose it. That one may be none of `groups`. */
  corrected: [Group, Group][];
}

export function rank(contest: Contest, offers: Offer[]): Ranked {
  const roles = sidesOf(contest, offers);
  const alike = groupBy(offers, ({ name, version, carried }) =>
    [roles.get(name)?.side, ...[version, ...carried].map(({ hash, detail }) => `${hash}/${detail}`)].join(),
  );
  const lead = (offer: Offer): number => Number(isCurrent(contest, offer.version));
  const all = [...alike.values()].map((group) => group.sort((a, b) => lead(b) - lead(a)));
  const { groups, unlike, replaced } =
    contest.joiner && !contest.joiner.hasOneRowATime
      ? amongVersions(contest, all)
      : { groups: all, unlike: [], replaced: [] };
  const [pairs, wins] = [pairsThatMeet(groups), new Map<Group, number>()];
  for (const pair of pairs) {
    const sides = [pair, [pair[1], pair[0]]] as const;
    const replacing =
      sides.find(([a, b]) => isChosen(contest, a, b)) ?? sides.find(([a, b]) => replaces(contest, a, b));
    if (replacing) {
      const role = remember(roles, replacing[0][0]!.name, (): Role => ({}));
      role.over ??= [];
      role.over.push(replacing[1][0]!.name);
      replaced.push([...replacing]);
    }
    const [winner] = replacing ?? sides.find(([a, b]) => beats(contest, a, b)) ?? [];
    if (winner) wins.set(winner, (wins.get(winner) ?? 0) + 1);
  }
  const corrected = replaced.filter(([a, b]) => corrects(contest, a, b) && !isChosen(contest, a, b));
  return { groups: groups.sort((a, b) => (wins.get(b) ?? 0) - (wins.get(a) ?? 0)), roles, pairs, unlike, corrected };
}

/** Files may be cut among the only trades that a symbol has, and its two parts are then no copies even if they are alike. */
function sidesOf({ joiner, meetings }: Contest, offers: Offer[]): Map<string, Role> {
  const roles = new Map<string, Role>();
  if (!joiner || joiner.hasOneRowATime) return roles;
  const atEdge = offers.filter(({ version, carried }) => carried.length === 0 && meetings.sideOf(version) !== 0);
  for (const own of groupBy(atEdge, ({ version }) => version.times!.first).values()) {
    const sides = own.map(({ version }) => meetings.sideOf(version));
    if (new Set(sides).size > 1) for (const [i, { name }] of own.entries()) roles.set(name, { side: sides[i]! });
  }
  return roles;
}

/** A trade has no key, so one that a new version gives another time would be loaded twice. */
function amongVersions(
  contest: Contest,
  all: Group[],
): Pick<Ranked, "groups" | "unlike"> & { replaced: Ranked["pairs"] } {
  const { chosen } = contest.inForce;
  const mayReplace = ([own]: Group): boolean =>
    mayBeVersion(own!.name) || isCorrection(contest.dataset.settings, own!.name) || chosen(own!.version) !== undefined;
  const pairs = all.filter(mayReplace).flatMap((a) => all.flatMap((b): [Group, Group][] => (a === b ? [] : [[a, b]])));
  const replaced = pairs.filter(([a, b]) => isWholeCopy(contest, a, b));
  const gone = new Set(replaced.map(([, b]) => b));
  const isUnlike = ([a, b]: [Group, Group]): boolean => {
    if (gone.has(a) || gone.has(b) || !isVersionOf(a[0]!.name, b[0]!.name) || corrects(contest, a, b)) return false;
    const [own, other] = [timesOf(a), timesOf(b)];
    const goesOn = own.from < other.to && own.to > other.to;
    const isSettled = isChosen(contest, a, b) || isChosen(contest, b, a);
    return !covers(a[0]!.version, b[0]!.version) && !goesOn && !isSettled;
  };
  return {
    groups: gone.size < all.length ? all.filter((group) => !gone.has(group)) : all,
    unlike: pairs.filter(isUnlike),
    replaced,
  };
}

/** Whether a file that was chosen, or is a correction, is the other over again, and so replaces it beyond its own times. */
function isWholeCopy(contest: Contest, a: Group, b: Group): boolean {
  const [own, other] = [a[0]!, b[0]!];
  const isPicked = isChosen(contest, a, b);
  if (!isPicked && (!corrects(contest, a, b) || isChosen(contest, b, a))) return false;
  // A copy of a rolling file's last delivery is none of the rows that came before it.
  if (other.carried.length > 0 && timesOf(a).from > timesOf(b).from) return false;
  const [rows, had] = [own.version.rows, other.version.rows];
  if (2 * rows <= had || rows < had - Math.max(1, had / 10)) return false;
  if (isPicked && (isVersionOf(own.name, other.name) || isVersionOf(other.name, own.name))) return true;
  const [times, before] = [timesOf(a), timesOf(b)];
  return (
    times.from === before.from || times.to === before.to || (rows > 2 && isShiftedCopy(own.version, other.version))
  );
}

function timesOf(group: Group): Span {
  const { version, carried } = group[0]!;
  return { from: (carried.at(-1) ?? version).times?.first ?? -Infinity, to: version.times?.last ?? Infinity };
}

function pairsThatMeet(groups: Group[]): [Group, Group][] {
  const inTime = groups.map((group) => ({ group, ...timesOf(group) })).sort((a, b) => a.from - b.from || 0);
  const pairs: [Group, Group][] = [];
  for (const [i, { group, to }] of inTime.entries()) {
    for (let j = i + 1; j < inTime.length && inTime[j]!.from <= to; j++) pairs.push([group, inTime[j]!.group]);
  }
  return pairs;
}

/** By a later date or greater number in each name, or by the setting `corrections`. */
export function beats({ dataset }: Contest, a: Group, b: Group): boolean {
  const { settings } = dataset;
  const asksAlways = ownConflictRule(dataset) !== undefined;
  const isBetter = (own: string, other: string): boolean =>
    outranks(settings, own, other) && (!asksAlways || isCorrection(settings, own) !== isCorrection(settings, other));
  return b.every((other) => a.some((own) => isBetter(own.name, other.name)));
}

export function corrects({ dataset: { settings, rules }, versions }: Contest, a: Group, b: Group): boolean {
  const isOne = ({ name }: Offer): boolean => isCorrection(settings, name);
  if (!a.some(isOne) || b.some(isOne)) return false;
  if (rules["interleaved-files"]?.severity !== "off") return true;
  // Among the files of several venues, it corrects only the one that it is named for.
  const names = versions.flatMap(({ part: { name } }) => (isCorrection(settings, name) ? [] : withoutVersion(name)));
  const namedAlike = (form: (name: string) => string): string[] =>
    [...new Set(names)].filter((name) => a.some((own) => form(withoutVersion(own.name)) === form(name)));
  const [original] = [String, basename, (): string => ""].map(namedAlike).find((found) => found.length === 1) ?? [];
  return b.some(({ name }) => withoutVersion(name) === original);
}

export function isChosen({ inForce }: Contest, a: Group, b: Group): boolean {
  const chosen = inForce.chosen(a[0]!.version);
  return chosen?.over.includes(b[0]!.version.hash) === true && !b.some(({ name }) => name === chosen.file);
}

function replaces(contest: Contest, a: Group, b: Group): boolean {
  const [own, other] = [a[0]!.version, b[0]!.version];
  // A file of corrections that is about as long as the original is a new copy of it, and a shorter one a patch.
  if (corrects(contest, a, b))
    return [other, ...b[0]!.carried].every((version) => covers(own, version)) && 2 * own.rows >= other.rows;
  if (beats(contest, b, a)) return false;
  // A vendor settles a conflict by taking the slice out of the wrong file, and a person by setting that file's aside.
  const isWithdrawn = ({ name, version }: Offer): boolean =>
    !hasRolledOff(contest, version) &&
    !contest.versions.some((one) => one.part.name === name && isCurrent(contest, one));
  const isSetAside = ({ version }: Offer): boolean =>
    version !== contest.loaded && contest.inForce.on(version) === "keep";
  const yields = (group: Group): boolean => group.every((offer) => isWithdrawn(offer) || isSetAside(offer));
  return yields(b) && !yields(a);
}

/** The kind's `conflictRule`, unless the settings have relaxed it. */
export function ownConflictRule({ kind: { conflictRule }, rules }: Dataset): string | undefined {
  return conflictRule && rules[conflictRule]!.severity === "error" ? conflictRule : undefined;
}
