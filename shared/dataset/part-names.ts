/** What the name of a file that holds a part of a session says of the other parts. */

import { groupBy } from "../base/collections.ts";
import type { Span } from "../base/span.ts";
import { mayBeVersion } from "./names.ts";

const DATE = /(?<!\d)(?:19|20)\d\d([-_./]?)[01]\d\1[0-3]\d(?!\d)/g;
const DATE_OR_MONTH = new RegExp(`${DATE.source}|(?<!\\d)(?:19|20)\\d\\d[-_./][01]\\d(?!\\d)`, "g");

/** The random id in Spark's `part-00002-ID-c000.parquet`, which is of one write or of one file. */
const WRITER_ID = /(?<=part-\d{5}-)[\w-]{8,}(?=[-.]c\d{3}\.)/;

function withoutId(name: string): string {
  return name.replace(WRITER_ID, "*");
}

export function withoutDate(name: string): string {
  return name.replace(DATE, "{}");
}

export function datesIn(name: string): string[] {
  return name.match(DATE) ?? [];
}

export function holdsNumber(text: string, number: number): boolean {
  return text.match(/\d+/g)?.some((own) => Number(own) === number) ?? false;
}

/** What the same part is called in every session. */
export function labelOf(name: string): string {
  return withoutDate(withoutId(name));
}

/** A file that may lie just before or after another in time. */
export interface Sibling {
  /** Undefined where the numbers go in steps, as times of day do. */
  name: string | undefined;
  side: "before" | "after";
  /** The file that has come under that name, in any format. */
  come: string | undefined;
  /** The next file on its other side, where it is in a gap of a count from 0 or 1. */
  beyond?: string | undefined;
  /** Where no name calls for it, since it is outside its series: the file next but one to it, if there is any. */
  outside?: { inner: string | undefined } | undefined;
  /** The names of the parts that have come leave no doubt that there is one of this name. */
  isNamed?: boolean;
  /** Its number, where that is 0 or 1 and none so low has come. */
  first?: number | undefined;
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
  return withoutFormat(withoutId(name)).replace(HALF, "").replace(/\d+/g, "");
}

/** Whether a name says that its number counts parts, as `part2` and `2of3` do. */
export function isNamedPart(name: string): boolean {
  return numbersIn(name).some(({ isPart }) => isPart);
}

/** The neighbours of a name. A number within its only `symbol` counts no parts, nor does a bare one among `dates`. */
export type Siblings = (name: string, symbol: string | undefined, dates?: number[]) => Sibling[];

/** `names` are those of all the files that have come. */
export function siblingsAmong(names: string[]): Siblings {
  const idOf = (name: string): string | undefined => WRITER_ID.exec(name)?.[0];
  const byId = groupBy(names, idOf);
  // Files that share an id are one write, which has a count of its own.
  const plain = (name: string): string => (byId.get(idOf(name))?.length === 1 ? withoutId(name) : name);
  const files = new Map(names.map((name) => [withoutFormat(plain(name)), name]));
  const fileOf = (name: string): string | undefined => files.get(withoutFormat(name));
  const byRest = groupBy(names.map(plain).flatMap(numbersIn), ({ rest }) => rest);
  const series = new Map([...byRest].map(([rest, own]) => [rest, runOf(own)]));
  function numbered({ own, total, isPart, rest, withNumber }: Numbered): Sibling[] {
    const { from, to, numbers, isCount } = series.get(rest)!;
    const at = (step: number): string | undefined => fileOf(withNumber(own + step));
    const nextOn = (step: 1 | -1): number | undefined => numbers[numbers.indexOf(own) + step];
    const last = from === 0 ? total - 1 : total;
    /** Some writers number a part after the worker that made it, so a count that starts high says nothing. */
    const isNamed = (step: 1 | -1): boolean =>
      step < 0 ? (own > from ? from <= 1 : own === 2 || (own > 2 && total > 0)) : own < last || (own < to && from <= 1);
    const sibling = (step: 1 | -1, isCalledFor: boolean): Sibling => ({
      name: isPart || isCount || at(step) || at(-step) || at(2 * step) ? withNumber(own + step) : undefined,
      side: step < 0 ? "before" : "after",
      come: at(step),
      beyond: isCount && nextOn(step) !== undefined ? fileOf(withNumber(nextOn(step)!)) : undefined,
      outside: isCalledFor ? undefined : { inner: at(-step) },
      isNamed: isPart && isNamed(step),
      first: step < 0 && own === from && own <= 2 ? own - 1 : undefined,
      isPart,
      isCounted: isPart || from <= 2,
    });
    return [
      ...(own > 0 ? [sibling(-1, own > from || (isPart && own > 1))] : []),
      ...(own < to || own !== last ? [sibling(1, own < to || own < last)] : []),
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
  return (name, symbol, dates = []) => {
    const counts = numbersIn(plain(name)).filter(
      ({ own, isPart }) => !holdsNumber(symbol ?? "", own) && (isPart || !dates.includes(own)),
    );
    return [...otherHalves(name), ...counts.flatMap(numbered)];
  };
}

/** Gives the few of `names` among which a name has the siblings that it has among them all. */
export function namesAround(names: string[]): (name: string) => string[] {
  const numbered = names.flatMap((name) => numbersIn(withoutId(name)).map(({ own, rest }) => ({ name, own, rest })));
  const around = new Map(names.map((name): [string, string[]] => [name, []]));
  for (const series of groupBy(numbered, ({ rest }) => rest).values()) {
    const inOrder = series.sort((a, b) => a.own - b.own).map(({ name }) => name);
    const ends = [...inOrder.slice(0, 2), inOrder.at(-1)!];
    for (const [i, name] of inOrder.entries())
      around.get(name)!.push(...ends, ...inOrder.slice(Math.max(0, i - 2), i + 3));
  }
  const whole = (name: string): string => withoutFormat(name).replace(HALF, "");
  const halves = groupBy(names, whole);
  return (name) => [...around.get(name)!, ...halves.get(whole(name))!];
}

/** The numbers of a series, in order. */
function runOf(all: Numbered[]): Span & { numbers: number[]; isCount: boolean } {
  const numbers = [...new Set(all.map(({ own }) => own))].sort((a, b) => a - b);
  const [from, to] = [numbers[0]!, numbers.at(-1)!];
  // Times of day go in steps, as 00, 02 and 04 do.
  const isDense = to <= (from === 0 ? 2 : 5) || numbers.some((own, i) => own + 1 === numbers[i + 1]);
  return { from, to, numbers, isCount: from <= 1 && isDense };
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
