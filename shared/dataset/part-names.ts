/** What the name of a file that holds a part of a session says of the other parts. */

import { groupBy } from "../base/collections.ts";
import { mayBeVersion } from "./names.ts";

const DATE = /(?<!\d)(?:19|20)\d\d([-_./]?)[01]\d\1[0-3]\d(?!\d)/g;

/** What the same part is called in every session. */
export function withoutDate(name: string): string {
  return name.replace(DATE, "{}");
}

export interface Sibling {
  name: string;
  side: "before" | "after";
}

const HALVES = [
  ["am", "pm"],
  ["morning", "afternoon"],
];
const HALF = new RegExp(`(?<![a-z])(${HALVES.flat().join("|")})(?![a-z])`, "gi");
/** A short number, with the word before it and the total after it, as in `part2of3`. */
const NUMBER =
  /(?<word>(?<![a-z])(?:part|pt|chunk|page)[-_.]?)?(?<!\d)(?<own>\d{1,4})(?!\d)(?:[-_.]?of[-_.]?(?<total>\d{1,4}))?/gi;

/** For each of some `names` of one session: the neighbours in time that it calls for. */
export function partsBeside(names: string[]): (name: string) => Sibling[] {
  const series = groupBy(names.map(withoutDate).flatMap(numbersIn), ({ rest }) => rest);
  const lowest = new Map(
    [...series].map(([rest, all]) => [rest, all.reduce((a, { own }) => Math.min(a, own), Infinity)]),
  );
  return (name) => {
    const label = withoutDate(name);
    const numbered = numbersIn(label).flatMap(({ own, total, isPart, rest, withNumber }): Sibling[] => [
      ...(own > lowest.get(rest)! || (isPart && own > 1)
        ? [{ name: withNumber(own - 1), side: "before" as const }]
        : []),
      ...(own < total ? [{ name: withNumber(own + 1), side: "after" as const }] : []),
    ]);
    const dates = name.match(DATE) ?? [];
    return [...otherHalves(label), ...numbered].map(({ name: own, side }) => ({
      name: dates.reduce((text, date) => text.replace("{}", date), own),
      side,
    }));
  };
}

function otherHalves(label: string): Sibling[] {
  return [...label.matchAll(HALF)].map(({ 0: word, index }) => {
    const [first, second] = HALVES.find((pair) => pair.includes(word.toLowerCase())) as [string, string];
    const isFirst = word.toLowerCase() === first;
    const other = isFirst ? second : first;
    const spelt = word === word.toUpperCase() ? other.toUpperCase() : other;
    return {
      name: label.slice(0, index) + spelt + label.slice(index + word.length),
      side: isFirst ? "after" : "before",
    };
  });
}

interface Numbered {
  own: number;
  /** NaN unless the name says how many parts there are. */
  total: number;
  /** The name itself says that this counts parts. */
  isPart: boolean;
  /** The name around the number. */
  rest: string;
  withNumber(other: number): string;
}

function numbersIn(label: string): Numbered[] {
  if (mayBeVersion(label)) return [];
  return [...label.matchAll(NUMBER)].map(({ groups, index }) => {
    const { word = "", own = "", total } = groups!;
    const [head, tail] = [label.slice(0, index + word.length), label.slice(index + word.length + own.length)];
    return {
      own: Number(own),
      total: Number(total),
      isPart: word !== "" || total !== undefined,
      rest: `${head}/${tail}`,
      withNumber: (other) => head + String(other).padStart(own.startsWith("0") ? own.length : 1, "0") + tail,
    };
  });
}
