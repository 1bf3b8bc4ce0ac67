/** What is to be said of the disagreements between the files of one slice. No rows can be chosen while an error stands. */

import { clock } from "../base/day.ts";
import { fingerprintText } from "../base/hash.ts";
import { byteOrder, count } from "../base/text.ts";
import { isVersionOf, withoutVersion } from "../dataset/names.ts";
import type { StoredProblem } from "../dataset/problem.ts";
import type { Overlap, SliceVersion } from "../dataset/provenance.ts";
import { isShiftedCopy } from "../dataset/provenance.ts";
import type { Verdict } from "../dataset/rules.ts";
import { verdict } from "../dataset/rules.ts";
import { emptyOverlap } from "../judge/judged.ts";
import { MANY_ROWS } from "../judge/prices/tapes.ts";
import { ofBoundary, valuesOfBoundary } from "./boundary.ts";
import type { Contest } from "./offers.ts";
import type { Group, Ranked } from "./rivals.ts";
import { beats, corrects, ownConflictRule } from "./rivals.ts";

export function disputes(contest: Contest, ranked: Ranked, overlaps: Overlap[]): StoredProblem[] {
  const { groups, roles, unlike, corrected } = ranked;
  const { symbol, session } = groups[0]![0]!.version;
  const byName = new Map(groups.map((group) => [group[0]!.name, group]));
  const hash = fingerprintText(
    [...new Set([...groups, ...corrected.flat()])]
      .map((group) => group[0]!.version.hash)
      .sort()
      .join(),
  );
  const placed = (a: Group, b: Group, verdicts: Verdict[]): StoredProblem[] => {
    const file = (b.some(({ version }) => version === contest.loaded) ? a : b)[0]!.name;
    const about = { session, symbol, file, hash, rivals: [...new Set([...a, ...b])].map(({ name }) => name) };
    return verdicts.map((own) => ({ ...about, ...own }));
  };
  const found = overlaps.flatMap((overlap) => {
    if (roles.get(overlap.a)?.over?.includes(overlap.b)) return [];
    const [a, b] = [byName.get(overlap.a)!, byName.get(overlap.b)!];
    const between = a === b ? [] : [...ofValues(contest, overlap, a, b), ...ofRows(contest, overlap, a, b)];
    const doubts = placed(a, b, ofBoundary(contest, ranked, overlap));
    return [...placed(a, b, between), ...doubts.map((doubt) => ({ ...doubt, hash: valuesOfBoundary(ranked).hash }))];
  });
  for (const [a, b] of corrected)
    found.push(...placed(a, b, ofCopy(contest, a, b)).map((problem) => ({ ...problem, file: a[0]!.name })));
  if (found.some(({ severity }) => severity === "error")) return found;
  return [...found, ...unlike.flatMap(([a, b]) => placed(a, b, ofVersions(contest, a, b)))];
}

/** A correction that takes its original's place is held to that one's rows, as a resend under its name would be. */
function ofCopy({ resends }: Contest, [a]: Group, [b]: Group): Verdict[] {
  const now = a!.version;
  // To mend the time zone is to move every row.
  const isMoved = (before: SliceVersion): boolean =>
    isShiftedCopy(now, before) && now.times!.first !== before.times!.first;
  if (!now.times || !resends.areJudged) return [];
  const remedy = "Have the correction sent whole, or choose one of the two files with barlake accept --file NAME.";
  return [b!.version, ...b!.carried]
    .filter((before) => !isMoved(before))
    .flatMap((before) => resends.verdictsOn({ now, before, isCarried: false, isCopy: true }))
    .slice(0, 1)
    .map((loss) => ({ ...loss, message: `as a correction of ${b!.name}, ${loss.message}`, remedy }));
}

function ofVersions(contest: Contest, a: Group, b: Group): Verdict[] {
  const message = `${a[0]!.name} is named as a new version of ${b[0]!.name}, but does not reach over all its trades, so it may be a part`;
  return interleaved(contest, message, isSentAgain(a, b));
}

/** Whether a file is another over again, by its name or by its rows. */
function isSentAgain([a]: Group, [b]: Group): boolean {
  if (isVersionOf(a!.name, b!.name) && withoutVersion(a!.name) === withoutVersion(b!.name)) return true;
  return a!.version.rows >= MANY_ROWS && isShiftedCopy(a!.version, b!.version);
}

/** To turn the rule off says that files are of several venues, which two versions of one file are not. */
function interleaved({ dataset: { rules } }: Contest, message: string, areVersions: boolean): Verdict[] {
  const rule = "interleaved-files";
  if (!areVersions || rules[rule]!.severity !== "off") return verdict(rules, rule, message);
  const remedy = "They seem to be versions of one file. Choose one with barlake accept --file NAME.";
  return [{ rule, severity: "error", message, remedy }];
}

/** For slices of one value, which differ wherever two files have them. */
export function overlapsOfValues({ groups: [best, ...others] }: Ranked): Overlap[] {
  return others.map(([other]) => ({ ...emptyOverlap(best![0]!, other!), differing: 1 }));
}

function both({ a, b }: Overlap): string {
  return [a, b].sort(byteOrder).join(" and ");
}

function from({ at }: Overlap): string {
  return at === undefined ? "" : `, from ${clock(at)}`;
}

function ofValues(contest: Contest, overlap: Overlap, a: Group, b: Group): Verdict[] {
  if (overlap.differing === 0 || corrects(contest, a, b)) return [];
  const [rule, message] = ["conflicting-files", `${both(overlap)} give different values${from(overlap)}`];
  const { dataset } = contest;
  if (!beats(contest, a, b))
    return [
      { rule: ownConflictRule(dataset) ?? rule, severity: "error", message, remedy: dataset.rules[rule]!.remedy },
    ];
  const remedy =
    "Run barlake accept --keep if the lake holds the right rows, or choose the other file with --file NAME.";
  return [{ rule, severity: "warning", message: `${message}: those of ${overlap.a}, the later name, win`, remedy }];
}

function ofRows(contest: Contest, overlap: Overlap, a: Group, b: Group): Verdict[] {
  const { onlyA, onlyB } = overlap;
  if (onlyA + onlyB === 0 || (contest.joiner?.hasOneRowATime && corrects(contest, a, b))) return [];
  // The calendar itself says that the earlier file lacks the rows that the later one adds.
  if (onlyB === 0 && b[0]!.version.lacking && beats(contest, a, b)) return [];
  const only = (name: string, rows: number): string[] => (rows > 0 ? [`only ${name} has ${count(rows, "row")}`] : []);
  const whose = [...only(overlap.a, onlyA), ...only(overlap.b, onlyB)].join(", and ");
  // A version that only adds rows leaves none behind.
  const areVersions = (onlyB > 0 && (isSentAgain(a, b) || corrects(contest, a, b))) || (onlyA > 0 && isSentAgain(b, a));
  return interleaved(
    contest,
    `within the times that ${both(overlap)} both cover, ${whose}${from(overlap)}`,
    areVersions,
  );
}
