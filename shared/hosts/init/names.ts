/** What the words of a file's name mean. */

import { basename, dirname } from "node:path/posix";
import { type Day, parseDay } from "../../base/day.ts";
import { parseInterval } from "../../base/interval.ts";
import { isMarketSymbol } from "./markets.ts";

export const DATE: RegExp = /(?<!\d)((?:19|20)\d\d)([-_./]?)(0[1-9]|1[0-2])\2(0[1-9]|[12]\d|3[01])(?!\d)/g;

/** The member of one of Lean's zips of futures, which ends with its contract's month. */
export const LEAN_CONTRACT: RegExp = /(?<=_(?:trade|quote|openinterest)_)(?:19|20)\d{4}(?:\d\d)?(?=\.csv$)/;

/** The folder or zip of one of Databento's batch jobs, as in `GLBX-20240315-ABCDEFGH12`. Later jobs share the first word. */
export const JOB: RegExp = /(?<=^|[\\/])([A-Z]{3,5})-(?:19|20)\d{6}-[A-Z\d]{4,}( ?\(\d+\))?(?=[\\/]|\.zip(\/|$)|$)/g;

/** The product of such a member, as `es` is of `es_trade_201312.csv`. */
export function leanRootIn(name: string): string | undefined {
  return LEAN_CONTRACT.test(name) ? /(?:\/|\d_)([a-z\d]{1,3})_[a-z_]+\d+\.csv$/.exec(name)?.[1] : undefined;
}

/** The one date in a path, or else in its last name, since a folder's may be that of the download. */
export function dateIn(name: string): Day | undefined {
  return onlyDateIn(name) ?? onlyDateIn(basename(name));
}

/** The one date in a name, if there is just one. */
export function onlyDateIn(name: string): Day | undefined {
  const own = name.replace(LEAN_CONTRACT, "");
  const days = new Set([...own.matchAll(DATE)].map(([, yyyy, , mm, dd]) => parseDay(`${yyyy}-${mm}-${dd}`)));
  const [day] = days;
  return days.size === 1 && !Number.isNaN(day) ? day : undefined;
}

export function withoutDates(name: string): string {
  return name.replace(DATE, "*");
}

const SIDE_FILE = /^((condition|manifest|metadata|symbology)\.json|symbology\.csv)$/;
/** As in `glbx-mdp3-20240307.ohlcv-1m.csv.zst`, and any DBN file. */
const OF_DATABENTO = /^[a-z]+-[a-z\d]+-\d{8}(-\d{8})?\.[a-z\d-]+\.(.+\.)?(csv|json)(\.zst)?$|\.dbn(\.zst)?$/;

/** The files that Databento puts beside those of a download, to describe it. */
export function sideFilesAmong(names: string[]): Set<string> {
  const jobs = new Set(names.filter((name) => OF_DATABENTO.test(basename(name))).map(dirname));
  return new Set(names.filter((name) => SIDE_FILE.test(basename(name)) && jobs.has(dirname(name))));
}

/** `5min`, `ohlcv-1m` and MetaTrader's `H1`, in milliseconds. */
export function intervalIn(name: string): number | undefined {
  const words = name.toLowerCase().split(/[^a-z\d]+/);
  for (const word of words.reverse()) {
    const spelt = word.replace(/^([mh])(\d{1,2})$/, "$2$1").replace(/^(minute|second|hour)$/, "1$1");
    const [, size, unit] = /^(\d{1,3})(s|sec|second|m|min|minute|h|hour)s?$/.exec(spelt) ?? [];
    if (unit) return parseInterval(`${size}${unit[0]}`);
  }
  return undefined;
}

/** Two contracts with a hyphen between them, as in NQH4-NQM4. */
export function spreadIn(name: string): string | undefined {
  return /(?<![A-Za-z\d])[A-Z\d]{1,3}[FGHJKMNQUVXZ]\d{1,2}-[A-Z\d]{1,3}[FGHJKMNQUVXZ]\d{1,2}(?![A-Za-z\d])/.exec(
    name,
  )?.[0];
}

/** Files of the two sides of a market hold the same symbols and times. */
export function sideIn(name: string): string | undefined {
  return /(?<=[^a-z\d/]|\w\/)(bid|ask|mid)(?![a-z\d])|^(bid|ask|mid)(?=\/)/i.exec(name)?.[0].toLowerCase();
}

const wordList = (words: string): RegExp => new RegExp(`^(${words.trim().split(/\s+/).join("|")})$`, "i");

/** Words that say what a file holds, where it is from or which version it is, and not whose prices they are. */
const GENERAL =
  wordList(`data dat ascii daily day bars? candles? candlesticks? klines? prices? quotes? (agg)?trades? ticks?
  histor\\w* adj (un)?adjusted raw full ohlcv? intraday minutes? min hourly hours? seconds? eod export download table
  sample test stocks? equit(y|ies) futures? forex fx spot vendor chart aggs market feed file reply output results?
  bid ask mid last us usa utc gmt csv json dividends? splits? actions companyfacts fundamentals income statement
  cik\\d+ latest\\d* original corrected fixed final copy new old am pm part\\d* v\\d+
  \\d+(s|m|h|d|secs?|mins?|hours?|days?) [mhdw]\\d{1,2}`);

const SOURCES =
  wordList(`nyse nasdaq amex arca cme cbot nymex comex glbx mdp3 itch binance bitmex coinbase kraken oanda fxcm
  wiki quandl yahoo stooq polygon databento dukascopy histdata x(nys|nas|cme|cbt|nym|cec|lon|etr|par|mad|tse|eur|tks|hkg)`);

/** Capitals, or digits that are not a year, as in Tokyo and Hong Kong. */
const TICKER = /^\^?((?=\d?[A-Z])[A-Z\d&]{1,7}|(?!(19|20)\d\d$)\d{4,5}|[036]\d{5})$/;

/** Capitals that are no ticker even where the name has nothing else. */
const NEVER = wordList("ohlcv? data daily eod csv json bars prices trades ticks quotes");

/** `BATS_AAPL, 30.csv`: TradingView puts the venue before the symbol, and the interval after it. */
const AFTER_VENUE = /(?<=(?:^|\/)[A-Z_]+_)[^_,/]+(?=, \w+[^/]*$)/;

/** `EURUSD60.csv`: MetaTrader puts the interval straight after the pair. */
const BEFORE_INTERVAL = /(?<=^|\/)[A-Z]{6}(?=(\d{1,4}|[MHD]\d\d?|Daily)\.\w+$)/;

/** `ES 03-25.Last.txt`: NinjaTrader's contracts have their month and year after a space. */
const SPACED_CONTRACT = /(?<=^|\/)[A-Z\d]{1,5} (0[1-9]|1[0-2])-\d\d(?=\.[^/]*$)/;

/** A folder of a Hive dataset that says what it names, as `symbol=NQM4` does. */
const HIVE_SYMBOL = /(?<=(?:^|\/)(?:symbol|ticker)=)[^/*{}]+(?=\/)/i;

/** One that names a stretch of time, as `month=03` does. */
export const HIVE_PERIOD: RegExp = /(?<=(?:^|\/)(?:year|month|day|date|hour)=)[\d*]+(?=\/)/gi;

const EXTENSIONS = /(\.(csv|tsv|txt|json|jsonl|ndjson|gz|zip|zst|dbn|parquet|xlsx))+$/i;

/** A class of shares, an exchange, or a contract's month, as in BRK-B, 0700.HK, GC=F and AUD_20180300. */
const SUFFIX =
  /^([-.=][A-Za-z]|_[A-C]|\.[A-Z]{2}|\.\d|-(HK|PA|DE|MC|TO|JO|AS|MI|SW|AX|NS)|[-_ ](19|20)\d\d(0[1-9]|1[0-2])(00)?)(?![\p{L}\d])/u;

/** Where a name has its symbol. */
export interface Found {
  start: number;
  end: number;
  /** It is written as tickers are, and is not merely the one word that is left. */
  isSure: boolean;
}

/**
 * Looks in the file's own name first, and then up its folders. Undefined where no word could be the symbol, or
 * several could. `name` has tokens or `*` in place of its dates.
 */
export function symbolIn(name: string): Found | undefined {
  const pair = BEFORE_INTERVAL.exec(name);
  const known = pair && isMarketSymbol(pair[0]) ? pair : (AFTER_VENUE.exec(name) ?? LEAN_CONTRACT.exec(name));
  const sure = known ?? SPACED_CONTRACT.exec(name) ?? HIVE_SYMBOL.exec(name);
  if (sure) return { start: sure.index, end: sure.index + sure[0].length, isSure: true };
  let end = name.length;
  for (const segment of name.split("/").reverse()) {
    const start = end - segment.length;
    const found = `${segment}/`.search(HIVE_PERIOD) < 0 ? candidates(segment.replace(EXTENSIONS, "")) : [];
    if (found.length > 1) return undefined;
    if (found[0]) return { ...found[0], start: start + found[0].start, end: start + found[0].end };
    end = start - 1;
  }
  return undefined;
}

interface Word extends Found {
  /** Without its suffix. */
  text: string;
}

/** The likeliest words of one file's or folder's name, each spelling once. */
function candidates(stem: string): Found[] {
  const words = wordsOf(stem);
  const whole = ({ start, end }: Word): string => stem.slice(start, end);
  if (words.length === 1 && whole(words[0]!) === stem && /^[A-Z]{1,5}$/.test(stem) && !NEVER.test(stem)) return words;
  const own = words.filter(({ text }) => !GENERAL.test(text) && !SOURCES.test(text));
  const isUnit = ({ text }: Word): boolean => /^[dwmh]$/i.test(text);
  const isBesideWord = ({ start, end }: Word): boolean =>
    own.some((other) => [stem.slice(other.end, start), stem.slice(end, other.start)].includes(" "));
  const tiers = [
    own.filter(({ text }) => isMarketSymbol(text)),
    own.filter(
      (word) => (TICKER.test(word.text) || /^\d{4}\.[A-Z]+$/.test(whole(word))) && !isUnit(word) && !isBesideWord(word),
    ),
    phrases(
      stem,
      own.filter((word) => !isUnit(word)),
    ).filter((word) => /\p{L}/u.test(word.text)),
    own.filter(({ text }) => /^[DWMH]$/.test(text)),
  ];
  const best = tiers.find(({ length }) => length > 0) ?? [];
  return best.filter((word, i) => best.findIndex((other) => whole(other) === whole(word)) === i);
}

function wordsOf(stem: string): Word[] {
  const words: Word[] = [];
  const next = /\{\w+\}|(\^?[\p{L}\d&]+)([-_][A-Za-z]{3,9}(?![\p{L}\d]))?/gu;
  for (let found = next.exec(stem); found; found = next.exec(stem)) {
    if (!found[1]) continue;
    // EUR_USD and BTC-USD are one word.
    const text = found[2] && isMarketSymbol(found[0]) ? found[0] : found[1];
    const end = found.index + text.length;
    const isGeneral = GENERAL.test(text) || SOURCES.test(text);
    next.lastIndex = end + (isGeneral ? 0 : (SUFFIX.exec(stem.slice(end))?.[0].length ?? 0));
    words.push({ text, start: found.index, end: next.lastIndex, isSure: true });
  }
  return words;
}

/** Words with only a space or a dot between them are one name, as in `Coca Cola` and `Amazon.com`. */
function phrases(stem: string, words: Word[]): Word[] {
  const joined: Word[] = [];
  for (const word of words) {
    const last = joined.at(-1);
    if (last && /^[ .]$/.test(stem.slice(last.end, word.start))) last.end = word.end;
    else joined.push({ ...word, isSure: false });
  }
  return joined;
}

/** Whether text that differs between names may be their symbols. */
export function mayBeSymbol(text: string): boolean {
  const isPlain = /^[^/{}_*]+$/.test(text) && !/\d{4}-\d\d|^(19|20)\d\d$|^\d{1,3}$/.test(text);
  return isPlain && (/^[A-Z]{1,5}$/.test(text) || !GENERAL.test(text) || text.length <= 4);
}
