/** What each file offers for one slice: its newest version that no rule about that file alone refuses. */

import { groupBy } from "../base/collections.ts";
import type { Dataset, Joiner, SliceRules } from "../dataset/kind.ts";
import { outranks } from "../dataset/names.ts";
import type { Part, SliceVersion } from "../dataset/provenance.ts";
import { isShiftedCopy } from "../dataset/provenance.ts";
import type { Verdict } from "../dataset/rules.ts";
import { SLICE_STATUS, sliceStatusOf } from "../dataset/rules.ts";
import type { DecisionsInForce } from "./decided.ts";
import type { Meetings } from "./meetings.ts";
import type { Resends } from "./resends.ts";

export interface Offer {
  name: string;
  version: SliceVersion;
  /** Its file's earlier versions that have rows which it leaves standing, newest first. */
  carried: SliceVersion[];
  /** What the rules that compare it with other deliveries said. */
  verdicts: Verdict[];
  /** A person had it loaded against a rule. */
  isOverruled: boolean;
  isRetracted: boolean;
}

/** What is known while one slice is chosen. */
export interface Contest {
  dataset: Dataset;
  inForce: DecisionsInForce;
  rules: SliceRules;
  joiner: Joiner | undefined;
  resends: Resends;
  /** Each name's newest part. */
  newest: Map<string, Part>;
  meetings: Meetings;
  /** All that were ever delivered of the slice. */
  versions: SliceVersion[];
  /** The one that the lake holds, if it came whole. */
  loaded: SliceVersion | undefined;
  /** Those that the lake's rows come from. */
  ingredients: SliceVersion[];
  /** Those that are out of the running, with the verdicts that are not their own parts' findings. */
  refused: Map<SliceVersion, Verdict[]>;
  /** Those whose earlier versions turned out not to fit them. */
  uncarried: Set<SliceVersion>;
}

export function offersIn(contest: Contest): Offer[] {
  const inPlay = contest.versions.filter(({ outdated }) => !outdated);
  const names = inPlay.length === 1 ? [inPlay] : [...groupBy(inPlay, ({ part }) => part.name).values()];
  const offers = names.flatMap((own) => offerOf(contest, own) ?? []);
  // Bars that were accepted at new times do not stay at the old ones too.
  const left = offers.flatMap(({ version, isOverruled }) => (isOverruled ? movesTo(contest, version) : []));
  return offers.filter(({ version }) => !left.some(({ before }) => before === version));
}

/** The versions under lesser names whose bars this one has at other times. Rows are read only if they look so, or the lake is at stake. */
function movesTo(contest: Contest, now: SliceVersion): { before: SliceVersion; verdicts: Verdict[] }[] {
  const { dataset, inForce, joiner, resends, versions } = contest;
  if (versions.length === 1 || !now.times || !joiner?.hasOneRowATime || !resends.areJudged) return [];
  const isNew = !isInLake(contest, now);
  const isRival = (before: SliceVersion): boolean =>
    before.hash !== now.hash &&
    before.status === SLICE_STATUS.passed &&
    !before.outdated &&
    isCurrent(contest, before) &&
    inForce.on(before) !== "remove" &&
    before.part.name !== now.part.name &&
    (inForce.on(now) === "load" ||
      (isShiftedCopy(now, before) && now.times!.first !== before.times!.first) ||
      (isNew && before.times!.last >= now.times!.first && isInLake(contest, before))) &&
    outranks(dataset.settings, now.part.name, before.part.name);
  return versions
    .filter(isRival)
    .map((before) => ({ before, verdicts: resends.verdictsOn({ now, before, isCarried: false }) }))
    .filter(({ verdicts }) => verdicts.length > 0);
}

/** Whether a version's rows can be used, by the rules that need no other delivery. */
export function isUsable({ status, lacking }: SliceVersion, action: string | undefined): boolean {
  return status === SLICE_STATUS.passed || lacking === true || (status === SLICE_STATUS.refused && action === "load");
}

/** `own` are one name's versions, newest first. */
function offerOf(contest: Contest, own: SliceVersion[]): Offer | undefined {
  const { dataset, inForce, refused } = contest;
  for (const [i, version] of own.entries()) {
    const action = inForce.on(version);
    const offer = {
      name: version.part.name,
      version,
      carried: [],
      verdicts: [],
      isOverruled: false,
      isRetracted: false,
    };
    // What was retracted does not give way to the same name's older rows.
    if (action === "remove") return { ...offer, isRetracted: true };
    if (refused.has(version)) continue;
    if (!isUsable(version, action)) {
      refused.set(version, []);
      continue;
    }
    const older = sinceDecision(inForce, own.slice(i + 1));
    const carried = carriedBy(contest, version, older);
    const isVetted = older.length === 0 || (action !== "load" && isTrusted(contest, version));
    const verdicts = verdictsOn(contest, version, older, isVetted ? [] : standingOf(contest, older));
    const isRefused = sliceStatusOf(dataset.rules, verdicts) !== SLICE_STATUS.passed;
    if (isRefused && action !== "load") refused.set(version, verdicts);
    else
      return {
        ...offer,
        carried,
        verdicts,
        isOverruled: action === "load" && (isRefused || version.status !== SLICE_STATUS.passed),
      };
  }
  return undefined;
}

/** `standing` are those of `older` whose rows it would replace. */
function verdictsOn(contest: Contest, now: SliceVersion, older: SliceVersion[], standing: SliceVersion[]): Verdict[] {
  const { rules, resends, loaded, ingredients } = contest;
  const carried = standing.length > 0 ? carriedBy(contest, now, older) : [];
  // One that lacks rows by the calendar says so itself.
  const losses = standing
    .filter((before) => now.status === SLICE_STATUS.passed || (now.lacking && before.lacking))
    .flatMap((before) => resends.verdictsOn({ now, before, isCarried: carried.includes(before) }));
  losses.push(...movesTo(contest, now).flatMap(({ verdicts }) => verdicts));
  return [...(now.held ?? []), ...losses.slice(0, 1), ...(rules.part?.(now, { older, loaded, ingredients }) ?? [])];
}

function isInLake({ ingredients }: Contest, { hash, detail }: SliceVersion): boolean {
  return ingredients.some((own) => own.hash === hash && own.detail === detail);
}

function isTrusted(contest: Contest, version: SliceVersion): boolean {
  return contest.resends.trustsLake && isInLake(contest, version);
}

/** The versions whose rows a file had standing after these, as if each had had a run of its own. */
function standingOf(contest: Contest, own: SliceVersion[]): SliceVersion[] {
  const { dataset, inForce, resends } = contest;
  if (!resends.areJudged) return [];
  const usable = own.filter(
    (version) =>
      version.status === SLICE_STATUS.passed ||
      (isUsable(version, inForce.on(version)) && (inForce.on(version) === "load" || isInLake(contest, version))),
  );
  const settled = usable.findIndex((version) => inForce.on(version) === "load" || isTrusted(contest, version));
  let standing: SliceVersion[] = [];
  for (let i = settled < 0 ? usable.length - 1 : settled; i >= 0; i--) {
    const version = usable[i]!;
    const older = own.slice(own.indexOf(version) + 1);
    const verdicts = i === settled ? [] : verdictsOn(contest, version, older, standing);
    if (sliceStatusOf(dataset.rules, verdicts) === SLICE_STATUS.passed)
      standing = [version, ...carriedBy(contest, version, older)];
  }
  return standing;
}

/** A version that a person accepted or retracted has settled what came before it. */
function sinceDecision(inForce: DecisionsInForce, older: SliceVersion[]): SliceVersion[] {
  const at = older.findIndex((version) => ["load", "remove"].includes(inForce.on(version) ?? ""));
  return at < 0 ? older : older.slice(0, inForce.on(older[at]!) === "load" ? at + 1 : at);
}

function carriedBy(
  { joiner, inForce, uncarried }: Contest,
  version: SliceVersion,
  older: SliceVersion[],
): SliceVersion[] {
  if (!joiner || older.length === 0 || inForce.on(version) === "load" || uncarried.has(version)) return [];
  const carried: SliceVersion[] = [];
  for (const other of older) {
    if (!isUsable(other, inForce.on(other))) continue;
    if (joiner.carries(carried.at(-1) ?? version, other)) carried.push(other);
  }
  return carried;
}

export function isCurrent({ newest }: Pick<Contest, "newest">, { part }: SliceVersion): boolean {
  return newest.get(part.name) === part;
}

/** A file that has rolled on past a session no longer has it, and has not withdrawn it. */
export function hasRolledOff({ newest }: Contest, { part, session }: SliceVersion): boolean {
  return (newest.get(part.name)!.sessions?.[0] ?? -Infinity) > session;
}
