/** What is to be said of the disagreements between the files of one slice. No rows can be chosen while an error stands. */

import { clock } from "../base/day.ts";
import { fingerprintText } from "../base/hash.ts";
import { byteOrder, count } from "../base/text.ts";
import type { StoredProblem } from "../dataset/problem.ts";
import type { Overlap, Repeats } from "../dataset/provenance.ts";
import type { Verdict } from "../dataset/rules.ts";
import { verdict } from "../dataset/rules.ts";
import { emptyOverlap } from "../judge/judged.ts";
import type { Contest } from "./offers.ts";
import type { Group, Meeting, Ranked } from "./rivals.ts";
import { beats, corrects, ownConflictRule } from "./rivals.ts";

export function disputes(
  contest: Contest,
  { groups, over, unlike }: Ranked,
  overlaps: Overlap[],
  meetings: () => Meeting[],
): StoredProblem[] {
  const { symbol, session } = groups[0]![0]!.version;
  const byName = new Map(groups.map((group) => [group[0]!.name, group]));
  const hash = fingerprintText(
    groups
      .map((group) => group[0]!.version.hash)
      .sort()
      .join(),
  );
  const placed = (a: Group, b: Group, verdicts: Verdict[]): StoredProblem[] => {
    const file = (b.some(({ version }) => version === contest.loaded) ? a : b)[0]!.name;
    const about = { session, symbol, file, hash, rivals: [...a, ...b].map(({ name }) => name) };
    return verdicts.map((own) => ({ ...about, ...own }));
  };
  const found = overlaps.flatMap((overlap) => {
    if (overlap.a === overlap.b || over.get(overlap.a)?.includes(overlap.b)) return [];
    const [a, b] = [byName.get(overlap.a)!, byName.get(overlap.b)!];
    return placed(a, b, [
      ...ofValues(contest, overlap, a, b),
      ...ofRows(contest, overlap, a, b),
      ...ofBoundary(contest, overlap, meetings),
    ]);
  });
  if (found.some(({ severity }) => severity === "error")) return found;
  return [...found, ...unlike.flatMap(([a, b]) => placed(a, b, ofVersions(contest, a, b)))];
}

function ofVersions({ dataset }: Contest, [a]: Group, [b]: Group): Verdict[] {
  const message = `${a!.name} is named as a new version of ${b!.name}, but does not reach over all its trades, so it may be a part`;
  return verdict(dataset.rules, "interleaved-files", message);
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
  return verdict(
    contest.dataset.rules,
    "interleaved-files",
    `within the times that ${both(overlap)} both cover, ${whose}${from(overlap)}`,
  );
}

function repeating(value: Repeats): string {
  if (typeof value === "number") return value === 1 ? "the last row" : `the last ${value} rows`;
  return value === "overlap" ? "some rows" : "all the rows of the last time";
}

/** Names only the values under which the whole slice would load. */
function boundaryRemedy({ fitting = [] }: Overlap, meetings: Meeting[], isSet: boolean): string {
  // One symbol's rows do not show how many rows a file of several repeats.
  const [isAlone, isCrowded] = [meetings.every((own) => own === "alone"), meetings.includes("crowded")];
  const usable = fitting.filter(
    (value) => isAlone || value === "last-time" || (!isCrowded && (value === 1 || value === "overlap")),
  );
  const exact = usable.filter((value) => value !== "overlap");
  const values: Repeats[] = usable.includes("overlap") && !(isAlone && exact.length === 1) ? ["overlap"] : exact;
  const options = values.map(
    (value) => `boundary: ${value} if each file repeats ${repeating(value)} of the one before`,
  );
  const trim = "take the repeated rows out of the later file, and set boundary: cut";
  if (options.length === 0)
    return isSet ? `Correct boundary, or ${trim}.` : `Set boundary: cut if no row is repeated. Otherwise ${trim}.`;
  const shown = options.length > 3 ? [options[0]!, "another number if it repeats more", options.at(-1)!] : options;
  return `Set ${shown.join(", or ")}${isSet ? "" : ", or boundary: cut if no row is repeated"}.`;
}

/** Identical trades are common, and so are files that repeat the last time of the one before. */
function ofBoundary({ dataset }: Contest, overlap: Overlap, meetings: () => Meeting[]): Verdict[] {
  const { boundary } = dataset.settings;
  if (overlap.twice === 0 || boundary === "cut") return [];
  const doubt = boundary
    ? `boundary: ${boundary} does not tell how many are repeated`
    : "they may overlap, or be cut between identical rows";
  const message = `${both(overlap)} meet at one time, at which each has the same ${count(overlap.twice, "row")}: ${doubt}`;
  const remedy = `${boundaryRemedy(overlap, meetings(), boundary !== undefined)} For this slice alone, barlake accept loads all the rows of both, repeated or not.`;
  return verdict(dataset.rules, "interleaved-files", message, { remedy });
}
