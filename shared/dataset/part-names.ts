/** What the name of a file that holds a part of a session says of the other parts. */

import type { Span } from "../base/span.ts";
import { mayBeVersion } from "./names.ts";

const DATE = /(?<!\d)(?:19|20)\d\d([-_./]?)[01]\d\1[0-3]\d(?!\d)/g;
const DATE_OR_MONTH = new RegExp(`${DATE.source}|(?<!\\d)(?:19|20)\\d\\d[-_./][01]\\d(?!\\d)`, "g");

/** What the same part is called in every session. */
export function withoutDate(name: string): string {
  return name.replace(DATE, "{}");
}

/** A file that should lie just before or after another in time. */
export interface Sibling {
  /** Undefined where the numbers go in steps, as times of day do. */
  name: string | undefined;
  side: "before" | "after";
  /** The name on its other side, where it is a single gap in a count from 0 or 1. */
  beyond?: string | undefined;
}

const HALVES = [
  ["am", "pm"],
  ["morning", "afternoon"],
];
const HALF = new RegExp(`(?<![a-z])(${HALVES.flat().join("|")})(?![a-z])`, "gi");
/** A short number, with the word before it and the total after it, as in `part2of3`. */
const NUMBER =
  /(?<word>(?<![a-z])(?:part|pt|chunk|page)[-_.]?)?(?<!\d)(?<own>\d{1,5})(?!\d)(?:[-_.]?of[-_.]?(?<total>\d{1,5}))?/gi;

export interface PartNames {
  /** The neighbours that a name calls for, and that have not come. A number within its only `symbol` counts no parts. */
  lacking(name: string, symbol: string | undefined): Sibling[];
  /** For the last of a numbered series: the name before it, and the one that would follow. */
  endOf(name: string): { previous: string; next: string } | undefined;
}

/** `names` are those of all the files that have come. */
export function partNames(names: Set<string>): PartNames {
  const series = new Map<string, Span>();
  for (const { rest, own } of [...names].flatMap(numbersIn)) {
    const { from, to } = series.get(rest) ?? { from: own, to: own };
    series.set(rest, { from: Math.min(from, own), to: Math.max(to, own) });
  }
  function numbered({ own, total, isPart, rest, withNumber }: Numbered): Sibling[] {
    const { from, to } = series.get(rest)!;
    const has = (step: number): boolean => names.has(withNumber(own + step));
    const sibling = (step: 1 | -1): Sibling[] => {
      if (has(step)) return [];
      const isCount = isPart || has(-step) || has(2 * step);
      const side = step < 0 ? "before" : "after";
      const beyond = from <= 1 && has(2 * step) ? withNumber(own + 2 * step) : undefined;
      return [{ name: isCount ? withNumber(own + step) : undefined, side, beyond }];
    };
    return [...(own > from || (isPart && own > 1) ? sibling(-1) : []), ...(own < to || own < total ? sibling(1) : [])];
  }
  return {
    lacking(name, symbol) {
      const counts = numbersIn(name).filter(
        ({ own: number }) => !symbol?.match(/\d+/g)?.some((own) => Number(own) === number),
      );
      return [...otherHalves(name).filter((half) => !names.has(half.name!)), ...counts.flatMap(numbered)];
    },
    endOf(name) {
      const last = numbersIn(name).findLast(
        ({ own, rest, total }) => own === series.get(rest)!.to && own !== total && own > series.get(rest)!.from,
      );
      return last && { previous: last.withNumber(last.own - 1), next: last.withNumber(last.own + 1) };
    },
  };
}

function otherHalves(name: string): Sibling[] {
  return [...name.matchAll(HALF)].map(({ 0: word, index }) => {
    const [first, second] = HALVES.find((pair) => pair.includes(word.toLowerCase())) as [string, string];
    const isFirst = word.toLowerCase() === first;
    const other = isFirst ? second : first;
    const spelt = word === word.toUpperCase() ? other.toUpperCase() : other;
    return { name: name.slice(0, index) + spelt + name.slice(index + word.length), side: isFirst ? "after" : "before" };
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

function numbersIn(name: string): Numbered[] {
  if (mayBeVersion(name)) return [];
  const undated = name.replace(DATE_OR_MONTH, (date) => " ".repeat(date.length));
  return [...undated.matchAll(NUMBER)].map(({ groups, index }) => {
    const { word = "", own: digits = "", total } = groups!;
    const [head, tail] = [name.slice(0, index + word.length), name.slice(index + word.length + digits.length)];
    return {
      own: Number(digits),
      total: Number(total),
      isPart: word !== "" || total !== undefined,
      rest: `${head}/${tail}`,
      withNumber: (other) => head + String(other).padStart(digits.startsWith("0") ? digits.length : 1, "0") + tail,
    };
  });
}
