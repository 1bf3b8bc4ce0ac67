/** From the names of some tables to a `path` that fits them. */

import { DAY, type Day, dayOf, formatDay } from "../../base/day.ts";
import { compilePattern, valueOfFolder } from "../../dataset/pattern.ts";
import { rootOf } from "./markets.ts";
import { DATE, dateIn, HIVE_PERIOD, JOB, LEAN_CONTRACT, mayBeSymbol, onlyDateIn, symbolIn } from "./names.ts";
import type { Sample } from "./sample.ts";

/** What the date in each name is: a session, the calendar day by which the vendor cuts, or nothing to go by. */
export type Dating = "session" | "date" | undefined;

/** A year, or a month as in 2024-01, 202401 and 2024_Jan. */
const PERIOD =
  /(?<![\p{L}\d])((?:19|20)\d\d)(?:[-_./]?(0[1-9]|1[0-2])|[-_ ]?(?:Q[1-4]|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec))?(?![\p{L}\d]|\.[A-Z]{1,2}\b)/giu;

/** A time of day after a date, as in T23-58. */
const DATE_AND_TIME = new RegExp(`${DATE.source}(T\\d\\d([-:]?\\d\\d){0,2}Z?)?`, "g");

/** The same with any separator, as in _153000. That may be a symbol, so it is sought only once the symbol has its token. */
const TIME_AFTER_DATE = new RegExp(
  `(?<=(?:\\{session\\}|\\{date\\}|\\d{4}-?\\d\\d-?\\d\\d))[T_ -](?!${DATE.source})(?:[01]\\d|2[0-3])(?:[-:.]?[0-5]\\d){1,2}Z?(?![\\p{L}\\d])`,
  "gu",
);

const MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:[a-z]{0,6})";

/** What else differs in the next file: a writer's random id, the number of a part, and a date that has its year last. */
const PASSING = new RegExp(
  [
    String.raw`(?<![a-z\d])[\da-f]{8}(?:-?[\da-f]{4}){3}-?[\da-f]{12}(?:-\d+)?(?![a-z\d])`,
    String.raw`(?<=(?<![a-z])(?:part|pt|chunk|page)[-_.]?)\d+(?:[-_.]?of[-_.]?\d+)?|(?<=(?:^|/)data_)\d+(?=\.)`,
    String.raw`(?<!\d)(?:\d\d?[-_.]\d\d?[-_.]|[0-3]\d[0-3]\d|(?:\d\d?[-_ ]?|(?<![a-z]))${MONTH}[-_ ]?)(?:19|20)\d\d(?![-_.]\d\d[-_.]\d\d|\d)`,
  ].join("|"),
  "gi",
);

/** Its name with `*` for the dates that say which stretch of a series it holds. A contract's month stays. */
function withoutPeriods({ name, first, last }: Sample): string {
  const contract = LEAN_CONTRACT.exec(name);
  const isOfRows = (whole: string, year: string, month: string | undefined): string => {
    if (!month || whole.length > 6 || Number.isNaN(first)) return "*";
    const from = dayOf(Number(year), Number(month), 1);
    return first >= (from - 4) * DAY && last < (from + 35) * DAY ? "*" : whole;
  };
  const own = name.slice(0, contract?.index).replace(/[{}]+/g, "*").replace(HIVE_PERIOD, "*").replace(JOB, "$1-*");
  return own.replace(DATE_AND_TIME, "*").replace(PERIOD, isOfRows) + name.slice(contract?.index ?? name.length);
}

/** The symbol that each name gives, if it gives one. */
export function symbolsInNames(samples: Sample[]): (string | undefined)[] {
  const names = samples.map(withoutPeriods);
  const found = names.map(symbolIn);
  const own = found.map((place, i) => place && names[i]!.slice(place.start, place.end));
  const distinct = [...new Set(names)];
  if (found.every((place) => place?.isSure) || distinct.length === 1) return own;
  const { head, tail } = commonEnds(distinct);
  const middles = names.map((name) => name.slice(head.length, name.length - tail.length));
  return middles.every(mayBeSymbol) && found.some((place, i) => !place || !head.includes(own[i]!)) ? middles : own;
}

/** The `path`s that would do, the most general first. Each finds the same symbols in the names. */
export interface Choices {
  /** With a wildcard for any symbol that a column gives. */
  wide: string[][];
  /** For these symbols and their products' other contracts. The last is for just these. */
  own: string[][];
}

export function pathsFor(samples: Sample[], symbols: (string | undefined)[], dating: Dating): Choices {
  // Where one folder has a date of its own, another's is that of its file only by chance. So is a job's.
  const areFoldersDated = samples.every(({ name }) => onlyDateIn(name) !== undefined && name.search(JOB) < 0);
  const each = samples.map((sample, i) => {
    const name = withSymbolToken(sample.name.replace(/[{}*]+/g, "*"), symbols[i]);
    const from = areFoldersDated ? 0 : name.lastIndexOf("/") + 1;
    return dating ? name.slice(0, from) + withDateTokens(name.slice(from), dateIn(sample.name)!, dating) : name;
  });
  const withoutOwnPeriods = (name: string, i: number): string => {
    const pieces = name.replace(TIME_AFTER_DATE, "*").split(/(\{\w+\})/);
    const own = pieces.map((piece, at) =>
      at % 2 ? piece : withoutPeriods({ ...samples[i]!, name: piece.replace(PASSING, "*") }),
    );
    return own.join("").replace(/\*(([-_ ]|to)*\*)+/g, "*");
  };
  const loose = each.map(withoutOwnPeriods);
  // A column gives these symbols, and the files of others will be named alike.
  const open = (wildcard: (symbol: string) => string): string[] =>
    each.map((name, i) => withoutOwnPeriods(withoutColumnSymbol(name, samples[i]!, wildcard), i));
  const anySymbol = open(() => "*");
  const anyContract = open((symbol) => (rootOf(symbol) ? `${rootOf(symbol)}*` : symbol));
  // The first path that matches a name gives its symbol.
  const listed = (names: string[]): string[] => [...new Set(names)].sort((a, b) => b.length - a.length);
  const fits = (paths: string[]): boolean => {
    const { match } = compilePattern(paths);
    return samples.every(
      ({ name }, i) => match(name) !== undefined && match(name)!.symbol === asLoaded(name, symbols[i]),
    );
  };
  const general = (names: string[]): string[][] => [mergeNames(listed(names)), listed(names)].filter(fits);
  return { wide: general(anySymbol), own: [...general(anyContract), ...general(loose), listed(each)] };
}

/** The symbol that a path gives for one that a name spells so. */
export function asLoaded(name: string, symbol: string | undefined): string | undefined {
  return name.includes(`=${symbol}/`) ? valueOfFolder(symbol!) : symbol;
}

/** If a table's column holds one symbol and its name has that too, the name with a wildcard for it. */
function withoutColumnSymbol(name: string, { symbols = [] }: Sample, wildcard: (symbol: string) => string): string {
  if (symbols.length !== 1 || name.includes("{symbol}")) return name;
  const [symbol] = symbols as [string];
  const pieces = name.split(/(\{\w+\})/);
  const opened = (piece: string): string =>
    piece
      .replace(wordOf(symbol), () => wildcard(symbol))
      .replace(wordOf(symbol.toLowerCase()), () => wildcard(symbol).toLowerCase());
  return pieces.map((piece, at) => (at % 2 ? piece : opened(piece))).join("");
}

/** A whole word wherever it stands, but not the extension, as in csv.csv. */
export function wordOf(symbol: string): RegExp {
  const escaped = symbol.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");
  return new RegExp(`(?<![\\p{L}\\d.])${escaped}(?![\\p{L}\\d])|(?<=\\.)${escaped}(?=[-_.])`, "gu");
}

function withSymbolToken(name: string, symbol: string | undefined): string {
  if (symbol === undefined) return name;
  if (LEAN_CONTRACT.exec(name)?.[0] === symbol) return name.replace(LEAN_CONTRACT, "{symbol}");
  const word = wordOf(symbol);
  return name.replace(name.search(word) < 0 ? symbol : word, "{symbol}");
}

/** Whether a `{date}` can stand for the name's date. */
export function hasPlainDate(name: string): boolean {
  return [...name.matchAll(DATE)].some(([, , separator]) => separator === "" || separator === "-");
}

function withDateTokens(name: string, day: Day, dating: NonNullable<Dating>): string {
  const asTokens = (_: string, _year: string, separator: string): string =>
    separator === "" || separator === "-" ? `{${dating}}` : ["{yyyy}", "{mm}", "{dd}"].join(separator);
  // `2025/06/{session}.csv` must go on matching in July.
  const [yyyy, mm] = formatDay(day).split("-");
  const folders = new RegExp(`(^|[/=])${yyyy}([-/]?${mm})?/`);
  const asFolders = (_: string, lead: string, month = ""): string => `${lead}{yyyy}${month.replace(mm!, "{mm}")}/`;
  return name.replace(DATE, asTokens).replace(folders, asFolders);
}

/** What all names start and end with, in whole words. */
function commonEnds(names: string[]): { head: string; tail: string } {
  const lists = names.map((name) => name.match(/\{\w+\}|[\p{L}\d]+|./gu)!);
  const shortest = lists.reduce((least, { length }) => Math.min(least, length), Infinity);
  const agree = (at: number): boolean => lists.every((words) => words.at(at) === lists[0]!.at(at));
  let [head, tail] = [0, 0];
  while (head < shortest - 1 && agree(head)) head++;
  while (head + tail < shortest - 1 && agree(-1 - tail)) tail++;
  return { head: lists[0]!.slice(0, head).join(""), tail: lists[0]!.slice(lists[0]!.length - tail).join("") };
}

/** One path for names that have their tokens and folders in the same order, with `*` wherever they differ between those. */
function mergeNames(names: string[]): string[] {
  const split = names.map((name) => name.split(/(\{\w+\}|\/)/));
  const frameOf = (pieces: string[]): string => pieces.filter((_, at) => at % 2).join();
  if (split.some((pieces) => frameOf(pieces) !== frameOf(split[0]!))) return names;
  const merged = split[0]!.map((_, at) => {
    const own = [...new Set(split.map((pieces) => pieces[at]!))];
    if (own.length === 1) return own[0]!;
    const { head, tail } = own.includes("") ? { head: "", tail: "" } : commonEnds(own);
    return `${head}*${tail}`;
  });
  return [merged.join("").replace(/\*+/g, "*")];
}
