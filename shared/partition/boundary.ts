/** One file ends at the time at which another starts. Identical trades are common, and so are files that repeat some rows. */

import { fingerprintText } from "../base/hash.ts";
import { byteOrder, count } from "../base/text.ts";
import type { Values } from "../dataset/problem.ts";
import type { Boundary, Overlap, Overlapping, Repeats } from "../dataset/provenance.ts";
import type { Verdict } from "../dataset/rules.ts";
import { verdict } from "../dataset/rules.ts";
import type { Meeting } from "./meetings.ts";
import { sharedInstant } from "./meetings.ts";
import type { Contest } from "./offers.ts";
import type { Group, Ranked } from "./rivals.ts";
import { corrects, isChosen } from "./rivals.ts";

export function overlappingOf(contest: Contest, ranked: Ranked): Overlapping {
  // A correction of the last trade is no further trade of that time.
  const overrides = (a: Group, b: Group): boolean => corrects(contest, a, b) || isChosen(contest, a, b);
  if (meetingPairs(ranked).some(([a, b]) => overrides(a, b) || overrides(b, a))) return true;
  const found = meetingsOf(contest, ranked);
  if (found.length > 0 && found.every((own) => own === "overlap")) return true;
  const decided = decidedOn(contest, ranked);
  const boundary = decided ?? contest.dataset.settings.boundary ?? "cut";
  // The row that is repeated may be another symbol's.
  return boundary === "cut" || (!decided && boundary !== "last-time" && found.includes("crowded")) ? false : boundary;
}

function meetingPairs({ pairs }: Ranked): Ranked["pairs"] {
  return pairs.filter(([a, b]) => sharedInstant(a[0]!.version, b[0]!.version) !== undefined);
}

/** Those between names, and those of a file that rolls on. */
function meetingsOf({ meetings }: Contest, ranked: Ranked): Meeting[] {
  const rolls = ranked.groups.flatMap(([offer]) =>
    offer!.carried.map((older, i, all) => [all[i - 1] ?? offer!.version, older] as const),
  );
  return [
    ...meetingPairs(ranked).map(([a, b]) => meetings.of(a[0]!.version, b[0]!.version)),
    ...rolls.filter((pair) => sharedInstant(...pair) !== undefined).map((pair) => meetings.of(...pair)),
  ];
}

/** What a problem or a decision about a slice's boundaries names. To settle another of its disputes does not settle this. */
export function valuesOfBoundary({ groups }: Ranked): Values & { hash: number } {
  const versions = groups.flatMap(([offer]) => [offer!.version, ...offer!.carried]);
  const { session, symbol } = versions[0]!;
  return { session, symbol, hash: fingerprintText(`boundary ${versions.map(({ hash }) => hash).sort()}`) };
}

function decidedOn({ inForce }: Contest, ranked: Ranked): Boundary | undefined {
  const isNamed = inForce.symbols.has(ranked.groups[0]![0]!.version.symbol);
  return isNamed ? inForce.boundary(valuesOfBoundary(ranked)) : undefined;
}

export function ofBoundary(contest: Contest, ranked: Ranked, overlap: Overlap): Verdict[] {
  const { a, b, twice, fitting = [] } = overlap;
  const { settings, rules } = contest.dataset;
  const { boundary } = settings;
  if (twice === 0 || (decidedOn(contest, ranked) ?? boundary) === "cut") return [];
  const meeting =
    a === b
      ? `${a} starts again at the time at which it had ended`
      : `${[a, b].sort(byteOrder).join(" and ")} meet at one time, at which each has the same ${count(twice, "row")}`;
  const doubt = boundary
    ? `boundary: ${boundary} does not tell how many rows are repeated`
    : "the rows do not tell how many of them are repeated";
  const counts = fitting.filter((value) => typeof value === "number");
  const own = counts.length > 0 ? `, or the number of its rows that are: ${either(counts)}` : "";
  const remedy = [
    ...settingsThatFit(overlap, meetingsOf(contest, ranked), boundary !== undefined),
    `For this slice alone, run barlake accept with --boundary cut if no row is repeated${own}.`,
  ].join(" ");
  return verdict(rules, "ambiguous-boundary", `${meeting}: ${doubt}`, { remedy });
}

function either(options: (string | number)[]): string {
  return (options.length > 3 ? [options[0], "another number", options.at(-1)] : options).join(", or ");
}

function repeating(value: Repeats): string {
  if (typeof value === "number") return value === 1 ? "the last row" : `the last ${value} rows`;
  return value === "overlap" ? "some rows" : "all the rows of the last time";
}

/** Names only the values under which the whole slice would load. */
function settingsThatFit({ likely = [] }: Overlap, meetings: Meeting[], isSet: boolean): string[] {
  // One symbol's rows do not show how many rows a file of several repeats.
  const [isAlone, isCrowded] = [meetings.every((own) => own === "alone"), meetings.includes("crowded")];
  const usable = likely.filter(
    (value) => isAlone || value === "last-time" || (!isCrowded && (value === 1 || value === "overlap")),
  );
  const exact = usable.filter((value) => value !== "overlap");
  const values: Repeats[] = usable.includes("overlap") && !(isAlone && exact.length === 1) ? ["overlap"] : exact;
  const options = values.map(
    (value) => `boundary: ${value} if each file repeats ${repeating(value)} of the one before`,
  );
  const all = [
    ...(options.length > 0 ? [either(options)] : []),
    ...(isSet ? [] : ["boundary: cut if no file repeats any"]),
  ];
  return all.length > 0 ? [`Set ${all.join(", or ")}.`] : [];
}
