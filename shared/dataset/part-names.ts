/** What the name of a file that holds a part of a session says of the other parts. */

import type { Span } from "../base/span.ts";
import { mayBeVersion } from "./names.ts";

const DATE = /(?<!\d)(?:19|20)\d\d([-_./]?)[01]\d\1[0-3]\d(?!\d)/g;
const DATE_OR_MONTH = new RegExp(`${DATE.source}|(?<!\\d)(?:19|20)\\d\\d[-_./][01]\\d(?!\\d)`, "g");

/** What the same part is called in every session. */
export function withoutDate(name: string): string {
  return name.replace(DATE, "{}");
}

/** A file that may lie just before or after another in time. */
export interface Sibling {
  /** Undefined where the numbers go in steps, as times of day do. */
  name: string | undefined;
  side: "before" | "after";
  /** The file that has come under that name, in any format. */
  come: string | undefined;
  /** The name on its other side, where it is a single gap in a count from 0 or 1. */
  beyond?: string | undefined;
  /** Where no name calls for it, since it is outside its series: the file next but one to it, if there is any. */
  outside?: { inner: string | undefined } | undefined;
  /** The name itself says that it is of a part, and not of a version. */
  isPart: boolean;
  /** Its series starts so low that it counts files, and is no time of day. */
  isCounted: boolean;
}

const HALVES = [
  ["am", "pm"],
  ["morning", "afternoon"],
];
const HALF = new RegExp(`(?<![a-z])(${HALVES.flat().join("|")})(?![a-z])`, "gi");
/** A short number, with the word before it and the total after it, as in `part2of3`. */
const NUMBER =
  /(?<word>(?<![a-z])(?:part|pt|chunk|page)[-_.]?)?(?<!\d)(?<own>\d{1,5})(?!\d)(?:[-_.]?of[-_.]?(?<total>\d{1,5}))?/gi;

const FORMAT = /(\.(csv|tsv|txt|jsonl?|parquet|dbn|xlsx|zip|gz|zst))+$/i;

function withoutFormat(name: string): string {
  return name.replace(FORMAT, "");
}

/** What the names of a series of parts have in common. */
export function seriesOf(name: string): string {
  return withoutFormat(name).replace(HALF, "").replace(/\d+/g, "");
}

/** The neighbours of a name. A number within its only `symbol` counts no parts. */
export type Siblings = (name: string, symbol: string | undefined) => Sibling[];

/** `names` are those of all the files that have come. */
export function siblingsAmong(names: string[]): Siblings {
  const files = new Map(names.map((name) => [withoutFormat(name), name]));
  const fileOf = (name: string): string | undefined => files.get(withoutFormat(name));
  const series = new Map<string, Span>();
  for (const { rest, own } of names.flatMap(numbersIn)) {
    const { from, to } = series.get(rest) ?? { from: own, to: own };
    series.set(rest, { from: Math.min(from, own), to: Math.max(to, own) });
  }
  function numbered({ own, total, isPart, rest, withNumber }: Numbered): Sibling[] {
    const { from, to } = series.get(rest)!;
    const at = (step: number): string | undefined => fileOf(withNumber(own + step));
    const sibling = (step: 1 | -1, isCalledFor: boolean): Sibling => ({
      name: isPart || at(step) || at(-step) || at(2 * step) ? withNumber(own + step) : undefined,
      side: step < 0 ? "before" : "after",
      come: at(step),
      beyond: from <= 1 ? at(2 * step) : undefined,
      outside: isCalledFor ? undefined : { inner: at(-step) },
      isPart,
      isCounted: isPart || from <= 2,
    });
    return [
      ...(own > from || own > 1 ? [sibling(-1, own > from || isPart)] : []),
      ...(own < to || own !== total ? [sibling(1, own < to || own < total)] : []),
    ];
  }
  function otherHalves(name: string): Sibling[] {
    return [...name.matchAll(HALF)].map(({ 0: word, index }) => {
      const [first, second] = HALVES.find((pair) => pair.includes(word.toLowerCase())) as [string, string];
      const isFirst = word.toLowerCase() === first;
      const other = isFirst ? second : first;
      const spelt = word === word.toUpperCase() ? other.toUpperCase() : other;
      const half = name.slice(0, index) + spelt + name.slice(index + word.length);
      return { name: half, side: isFirst ? "after" : "before", come: fileOf(half), isPart: true, isCounted: false };
    });
  }
  return (name, symbol) => {
    const counts = numbersIn(name).filter(
      ({ own: number }) => !symbol?.match(/\d+/g)?.some((own) => Number(own) === number),
    );
    return [...otherHalves(name), ...counts.flatMap(numbered)];
  };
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
      rest: `${head}/${withoutFormat(tail)}`,
      withNumber: (other) => head + String(other).padStart(digits.startsWith("0") ? digits.length : 1, "0") + tail,
    };
  });
}
