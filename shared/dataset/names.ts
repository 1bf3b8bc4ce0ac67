/** What the names of two files say of which is the later. */

import { remember } from "../base/collections.ts";
import type { Day } from "../base/day.ts";
import { dayOf } from "../base/day.ts";
import { fitsWildcards } from "../base/text.ts";
import type { Settings } from "./settings.ts";

/** What is compared as one: a date with its year first, or last; three pairs of digits that may be one; a run of digits. */
const FIGURES = [
  /(?<!\d)(?:19|20)\d\d(?:-\d\d-|_\d\d_|\.\d\d\.|\/\d\d\/)\d\d(?!\d)/,
  /(?<!\d)(?<!\d{4}[-_.])\d\d?[-_.]\d\d?[-_.]\d{4}(?!\d)/,
  /(?<![\dv]|\d[-_.T])\d\d[-_.]\d\d[-_.]\d\d(?!\d)/,
  /\d+/,
];
const FIGURE = new RegExp(`(${FIGURES.map(({ source }) => source).join("|")})`);

const known = new Map<string, string[]>();
const MOST_REMEMBERED = 100_000;

function piecesOf(name: string): string[] {
  if (known.size > MOST_REMEMBERED) known.clear();
  return remember(known, name, () => name.split(FIGURE));
}

/** Whether two names differ only in dates or numbers, and the one that counts most is later or greater in `name`. */
export function isLaterName(name: string, other: string): boolean {
  const [own, theirs] = [piecesOf(name), piecesOf(other)];
  if (own.length !== theirs.length || own.some((piece, i) => i % 2 === 0 && piece !== theirs[i])) return false;
  const differing = [...own.keys()].filter((i) => own[i] !== theirs[i]);
  const areBoth = (form: RegExp, i: number): boolean => form.test(own[i]!) && form.test(theirs[i]!);
  const [first] = differing;
  if (first === undefined) return false;
  // A version or a time of day counts within its date, wherever that stands.
  const at = (!areBoth(YEAR, first) && differing.find((i) => areBoth(DATE, i))) || first;
  if (!isGreater(own[at]!, theirs[at]!)) return false;
  const against = differing.filter((i) => !isGreater(own[i]!, theirs[i]!));
  // Of a range's two dates, either may count. So may a zone, and 12:05 AM is before 01:30 AM.
  const isOdd = (i: number): boolean => own[i - 1]!.endsWith("+") || AT_TWELVE.test(own.slice(i).join(""));
  if (against.some((i) => areBoth(DATE, i)) || differing.some(isOdd)) return false;
  const isInDate = own.some((_, i) => i % 2 === 1 && i <= at && (areBoth(DATE, i) || areBoth(YEAR, i)));
  if (isInDate) return true;
  // Q4-2024 comes before Q1-2025, 30-09 may come before 01-10, and 12-31 before 01-02.
  if (against.some((i) => areBoth(YEAR, i))) return false;
  const isNewYear = own[at] === "12" && theirs[at] === "01" && at + 2 < own.length;
  const isPair = (against.includes(at + 2) || isNewYear) && own[at + 1]!.length === 1 && own[at]!.length <= 2;
  return !isPair || NUMBERED.test(own.slice(0, at + 1).join(""));
}

const AT_TWELVE = /^12([-_.:]?\d\d)*[-_. ]?[AP]M(?![a-z])/i;
const YEAR = /^(19|20)\d\d$/;
const DATE = /^((19|20)\d\d\D?[01]\d(\D?[0-3]\d(\d\d){0,3})?|\d\d?\D?\d\d?\D?(19|20)\d\d|\d\d\D\d\d\D\d\d)$/;

/** Where digits could be a date in several orders, such as 01022025, it must be later in each that fits both. */
function isGreater(figure: string, other: string): boolean {
  const theirs = datesIn(other);
  const steps = datesIn(figure)
    .map((day, order) => day - theirs[order]!)
    .filter((step) => !Number.isNaN(step));
  if (steps.length > 0) return steps.every((step) => step > 0);
  // As a month and a day, these lie on either side of a new year.
  if (/^12[0-3]\d$/.test(figure) && /^01[0-3]\d$/.test(other)) return false;
  return /^\d+$/.test(figure + other) && BigInt(figure) > BigInt(other);
}

/** With the year first, the day first and the month first, and as a time of day. NaN in an order that gives none. */
function datesIn(figure: string): Day[] {
  const yearFirst = /^((?:19|20)?\d\d)\D?(\d\d)\D?(\d\d)$/.exec(figure);
  const time = /^([01]\d|2[0-3])\D?([0-5]\d)\D?([0-5]\d)$/.exec(figure);
  const yearLast = /^(\d\d)(\d\d)((?:19|20)?\d\d)$/.exec(figure) ?? /^(\d+)\D(\d+)\D(\d+)$/.exec(figure);
  const read = (parts: RegExpExecArray | null, ...order: number[]): Day => {
    const [year, month, date] = order.map((i) => Number(parts?.[i])) as [number, number, number];
    return dayOf(year < 100 ? 2000 + year : year, month, date);
  };
  return [read(yearFirst, 1, 2, 3), read(yearLast, 3, 2, 1), read(yearLast, 3, 1, 2), Number(time?.slice(1).join(""))];
}

/** Whether the setting `corrections` names this file. */
export function isCorrection({ corrections }: Settings, name: string): boolean {
  return corrections?.some((pattern) => fitsWildcards(pattern, name)) ?? false;
}

/** Whether one file has the better right where two give different values. It may be that neither has. */
export function outranks(settings: Settings, name: string, other: string): boolean {
  const corrects = isCorrection(settings, name);
  return corrects === isCorrection(settings, other) ? isLaterName(name, other) : corrects;
}

const NUMBERED = /(?<![a-z])(v|ver|version|rev|revision)[-_.]?\d/i;
const AMENDED = /(?<![a-z])(correct(ed|ions?)|fix(ed|es)?|revised|amended|restated|resen[dt])(?![a-z])/i;

export function mayBeVersion(name: string): boolean {
  return NUMBERED.test(name) || AMENDED.test(name);
}

const VERSION_MARK = new RegExp(`[-_. ]?(${NUMBERED.source}+|${AMENDED.source})`, "gi");

/** What all the versions of a file have in common: `A.csv`, for `A_v2.csv` and `A_corrected.csv`. */
export function withoutVersion(name: string): string {
  return name.replace(VERSION_MARK, "");
}

/** Whether a name says that its file is a new version of another, as `A_v2` or `A_corrected` do, and not a further part. */
export function isVersionOf(name: string, other: string): boolean {
  if (AMENDED.test(name) && !AMENDED.test(other)) return true;
  if (name !== other && withoutVersion(name) === other) return true;
  const unnumbered = (own: string): string => own.replace(new RegExp(`${NUMBERED.source}+`, "gi"), "");
  return NUMBERED.test(name) && unnumbered(name) === unnumbered(other) && isLaterName(name, other);
}
