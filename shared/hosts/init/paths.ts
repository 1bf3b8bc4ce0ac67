/** From the names of some files to a `path` that fits them. */

import { DAY, type Day, formatDay, parseDay } from "../../base/day.ts";
import { compilePattern } from "../../dataset/pattern.ts";
import type { Sample } from "./sample.ts";

const DATE = /(?<!\d)((?:19|20)\d\d)([-_./]?)(\d\d)\2(\d\d)(?!\d)/g;

/** The one date in a name, if there is just one. */
export function dateIn(name: string): Day | undefined {
  const days = new Set([...name.matchAll(DATE)].map(([, yyyy, , mm, dd]) => parseDay(`${yyyy}-${mm}-${dd}`)));
  const [day] = days;
  return days.size === 1 && !Number.isNaN(day) ? day : undefined;
}

/** Capitals, or digits that are not a year, as in Tokyo and Hong Kong. */
const TICKER = /^([A-Z]{1,6}|(?!19|20)\d{4,5})$/;

/** Upper-case words that are not tickers. */
const NOT_SYMBOLS = /^(OHLCV?|CSV|JSON|EOD|US|UTC|DATA|DAILY|NYSE|NASDAQ)$/;

/** `BATS_AAPL, 30.csv`: TradingView puts the venue before the symbol, and the interval after it. */
const AFTER_VENUE = /(?<=(?:^|\/)[A-Z_]+_)[^_,/]+(?=, \w+[^/]*$)/;

/** Words that say what a file holds, and not whose prices they are. */
const GENERAL =
  /^(\d\w*|data|daily|bars?|prices?|quotes?|trades?|histor\w*|adjusted|ohlcv?|intraday|minutes?|eod|export|download|table|sample|stocks?|vendor|chart|aggs)$/i;

export interface Templates {
  /** A pattern for each file, with its date and symbol taken out. */
  each: string[];
  /** As few patterns as fit them all, and later files like them. */
  general: string[];
  /** Each file holds the one session that its name gives. */
  dated: boolean;
}

/** `symbolInName` says that nothing else tells the files' symbols. */
export function templatesOf(samples: Sample[], symbolInName: boolean): Templates {
  const dated = samples.every(({ name, first, last }) => {
    const day = dateIn(name);
    return day !== undefined && first >= (day - 0.6) * DAY && last < (day + 1.6) * DAY;
  });
  const asPattern = (_: string, _year: string, separator: string): string =>
    separator === "" || separator === "-" ? "{session}" : ["{yyyy}", "{mm}", "{dd}"].join(separator);
  let names = samples.map(({ name }) => name.replace(/[{}*]+/g, "*"));
  if (dated) names = names.map((name) => name.replace(DATE, asPattern));
  if (dated) names = names.map((name, i) => withYearFolders(name, dateIn(samples[i]!.name)!));
  if (symbolInName) names = withSymbolTokens([...new Set(names)]);
  const each = [...new Set(names)];
  const loose = [...new Set(each.map((name) => name.replace(DATE, "*").replace(/\*([-_ ]|to)*\*/g, "*")))];
  const general = mergeNames(loose);
  const fits = (paths: string[]): boolean =>
    samples.every(({ name }) => {
      const [wanted, found] = [each, paths].map((list) => compilePattern(list).match(name));
      return found !== undefined && found.symbol === wanted?.symbol;
    });
  return { each, general: [general, loose].find(fits) ?? each, dated };
}

/** `2025/06/{session}.csv` must go on matching in July. */
function withYearFolders(name: string, day: Day): string {
  const [yyyy, mm] = formatDay(day).split("-");
  const folders = new RegExp(`(^|[/=])${yyyy}/(${mm}/)?`);
  return name.replace(folders, (_, lead, month) => `${lead}{yyyy}/${month ? "{mm}/" : ""}`);
}

/** Puts `{symbol}` in each name: for what differs between the names, else for a ticker, else for a word not in `GENERAL`. */
function withSymbolTokens(names: string[]): string[] {
  const { head, tail } = commonEnds(names);
  const middles = names.map((name) => name.slice(head.length, name.length - tail.length));
  const tickers = names.map((name) => withSymbolToken(name, (word) => TICKER.test(word) && !NOT_SYMBOLS.test(word)));
  const differing =
    names.length > 1 &&
    middles.every((middle) => /^[^/{}_*]+$/.test(middle) && !/\d{4}-\d\d|^(19|20)\d\d$/.test(middle));
  if (differing) return [`${head}{symbol}${tail}`];
  return names.map((name, i) => tickers[i] ?? withSymbolToken(name, (word) => !GENERAL.test(word)) ?? name);
}

/** Looks in the file's own name first, and then up its folders. A suffix, as in BRK-B or 0700.HK, stays with its word. */
function withSymbolToken(name: string, isSymbol: (word: string) => boolean): string | undefined {
  if (AFTER_VENUE.test(name)) return name.replace(AFTER_VENUE, "{symbol}");
  const stem = name.replace(/(\.(csv|tsv|txt|json|jsonl|ndjson|gz|zip))+$/i, "");
  const words = [
    ...stem.matchAll(/\{\w+\}|(\^?[\p{L}\d&]+)(?:[-.=][A-Za-z](?![\p{L}\d])|\.[A-Z]{2}\b|-(?:USDT?|EUR)\b)?/gu),
  ];
  const depth = (index: number): number => stem.slice(0, index).split("/").length;
  const found = words.sort((a, b) => depth(b.index) - depth(a.index)).find(([, word]) => word && isSymbol(word));
  return found && `${name.slice(0, found.index)}{symbol}${name.slice(found.index + found[0].length)}`;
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

function mergeNames(names: string[]): string[] {
  if (names.length === 1) return names;
  const { head, tail } = commonEnds(names);
  const plain = names.every((name) => !/[/{}]/.test(name.slice(head.length, name.length - tail.length)));
  return plain ? [`${head}*${tail}`.replace(/\*+/g, "*")] : names;
}
