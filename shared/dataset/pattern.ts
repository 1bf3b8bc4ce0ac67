import { unescape as decodePercents } from "node:querystring";
import { type Day, dayOf, formatDay } from "../base/day.ts";

/** What a file's path says about its rows. */
export interface PathFacts {
  symbol?: string;
  /** The dates it names, both included: one day, a month or a year. */
  span?: { from: Day; to: Day };
  /** The calendar day by which the vendor cut the file. Its rows may be of any session that touches that day. */
  date?: Day;
  /** Where the path goes on inside a zip: what it says of one member, or undefined if that is not the dataset's. */
  member?(name: string): PathFacts | undefined;
}

/** The session that the path names, if it names just one. */
export function dayOfPath({ span, date }: PathFacts): Day | undefined {
  return date === undefined && span?.from === span?.to ? span?.from : undefined;
}

export interface Pattern {
  /** Undefined for a name that is not the dataset's. */
  match(name: string): PathFacts | undefined;
  /** What matching names start with: for files of the given days, or for all. */
  prefixes(days?: Day[]): string[];
  depth: number;
  /** Some of its files are cut by calendar day. */
  byDate: boolean;
}

const TOKEN = /(\{[^{}]*\}|\*)/;
const EXPRESSIONS: Record<string, string> = {
  "{symbol}": "[^/]+",
  "{session}": "\\d{4}-\\d{2}-\\d{2}|\\d{8}",
  "{date}": "\\d{4}-\\d{2}-\\d{2}|\\d{8}",
  "{yyyy}": "\\d{4}",
  "{mm}": "\\d{2}",
  "{dd}": "\\d{2}",
};
const MOST_WILDCARDS = 4;

/** In the names that barlake gives to an API's replies: a symbol that went through `escapeSymbol`. */
export const ESCAPED_SYMBOL = "{escaped}";

export function escapeSymbol(symbol: string): string {
  return symbol.replace(/[%/]/g, encodeURIComponent);
}

/** A writer that splits by a column names its folders `symbol=BRK%2FB`. */
export function valueOfFolder(text: string): string {
  return decodePercents(text);
}

/** Why `path` cannot be a source's path, if it cannot. */
export function patternFault(path: string): string | undefined {
  const has = (token: string): boolean => path.includes(token);
  const unknown = path.split(TOKEN).find((piece, i) => i % 2 === 1 && piece !== "*" && !EXPRESSIONS[piece]);
  if (unknown) return `${unknown} is unknown: use ${Object.keys(EXPRESSIONS).join(", ")} or *`;
  if (has("**")) return "** is not supported: write one * for each folder, or a list of paths";
  if (has("{date}") && has("{session}")) return "{date} and {session} cannot both date a file: keep one";
  const isDated = has("{session}") || has("{date}");
  if (has("{dd}") && !has("{mm}") && !isDated) return "{dd} needs {mm} and {yyyy}";
  if (has("{mm}") && !has("{yyyy}") && !isDated) return "{mm} needs {yyyy}";
  const crowded = path.split("/").some((segment) => segment.split(/\*|\{symbol\}/).length > MOST_WILDCARDS + 1);
  return crowded ? `a file or folder name may hold at most ${MOST_WILDCARDS} of * and {symbol}` : undefined;
}

/** What a browser, a transfer or an editor calls a file that it is still writing. */
const UNFINISHED =
  /(\._?(part(ial)?|filepart|(cr|op)?download|(down|up)loading|copying|incomplete|te?mp|aria2|swp|crswap|in[-_]?progress|!ut|!qb)_?|(^|\/)_temporary\/.*|\.(csv|txt|jsonl?|gz|zst|zip|parquet|dbn|xlsx)\.[0-9a-f]{8}(?<!\.\d{8})|~|(^|\/)~\$[^/]*)$/i;

/** Where a path goes on inside a zip. */
export const INSIDE_ZIP: RegExp = /(?<=\.zip)\//i;

export function compilePattern(paths: string[]): Pattern {
  const forms = paths.map((path) => {
    const cut = path.search(INSIDE_ZIP);
    const archive = cut < 0 ? undefined : toExpression(path.slice(0, cut));
    return { whole: toExpression(path), archive, takesUnfinished: UNFINISHED.test(path) };
  });
  const factsIn = (expression: RegExp | undefined, name: string): PathFacts | undefined => {
    const found = expression?.exec(name);
    const facts = found ? factsOf(found.groups ?? {}) : undefined;
    if (facts?.symbol?.includes("%") && name.includes(`=${facts.symbol}/`)) facts.symbol = valueOfFolder(facts.symbol);
    return facts;
  };
  function ofFile(name: string): PathFacts | undefined {
    for (const { whole, takesUnfinished } of forms) {
      const facts = factsIn(whole, name);
      if (facts && (takesUnfinished || !UNFINISHED.test(name))) return facts;
    }
    return undefined;
  }
  function ofArchive(name: string): PathFacts | undefined {
    const facts = forms.map(({ archive }) => factsIn(archive, name)).find(Boolean);
    return facts && { ...facts, member: (member) => ofFile(`${name}/${member}`) };
  }
  return {
    depth: Math.max(...paths.map((path) => path.split("/").length - 1)),
    byDate: paths.some((path) => path.includes("{date}")),
    prefixes: (days) => [...new Set(paths.flatMap((path) => prefixesOf(path.split(INSIDE_ZIP)[0]!, days)))],
    match: (name) => ofFile(name) ?? ofArchive(name),
  };
}

function toExpression(path: string): RegExp {
  const seen = new Set<string>();
  const pieces = path.split(TOKEN).map((piece, i, all) => {
    if (i % 2 === 0) return piece.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");
    // As in a shell, a wildcard skips hidden files: editors and transfers in progress leave those.
    const visible = all[i - 1]!.endsWith("/") || (i === 1 && all[0] === "") ? "(?!\\.)" : "";
    if (piece === "*") return `${visible}[^/]*`;
    if (piece === ESCAPED_SYMBOL) return "(?<escaped>[^/]+)";
    const name = piece.slice(1, -1);
    if (seen.has(name)) return `\\k<${name}>`;
    seen.add(name);
    // Before a *, the symbol is as short as it can be: `{symbol}_*.csv` finds AAPL in AAPL_5min_2021.csv.
    const lazy = name === "symbol" ? "?" : "";
    return `${visible}(?<${name}>${EXPRESSIONS[piece]}${lazy})`;
  });
  return new RegExp(`^${pieces.join("")}$`);
}

function factsOf(groups: Record<string, string | undefined>): PathFacts | undefined {
  const {
    escaped,
    symbol = escaped?.replace(/%25|%2F/g, decodeURIComponent),
    session,
    date: cutBy,
    yyyy,
    mm,
    dd,
  } = groups;
  const facts: PathFacts = symbol === undefined ? {} : { symbol };
  const digits = (session ?? cutBy)?.replaceAll("-", "");
  const [year, month, date] = (digits ? [digits.slice(0, 4), digits.slice(4, 6), digits.slice(6)] : [yyyy, mm, dd]).map(
    (text) => (text === undefined ? undefined : Number(text)),
  );
  if (year === undefined) return facts;
  const from = dayOf(year, month ?? 1, date ?? 1);
  if (Number.isNaN(from)) return undefined;
  if (cutBy) return { ...facts, span: { from, to: from }, date: from };
  const next = month === undefined || month === 12 ? dayOf(year + 1, 1, 1) : dayOf(year, month + 1, 1);
  return { ...facts, span: { from, to: date === undefined ? next - 1 : from } };
}

function prefixesOf(path: string, days: Day[] | undefined): string[] {
  const head = path.split(/\*|\{symbol\}|\{escaped\}/)[0]!;
  if (!days || !TOKEN.test(head)) return [path.split(TOKEN)[0]!];
  // A session's rows may be in the files of the days on either side.
  const named = path.includes("{date}") ? days.flatMap((day) => [day - 1, day, day + 1]) : days;
  return named.map(formatDay).flatMap((date) => {
    const [yyyy, mm, dd] = date.split("-") as [string, string, string];
    const filled = head.replaceAll("{yyyy}", yyyy).replaceAll("{mm}", mm).replaceAll("{dd}", dd);
    return [date, yyyy + mm + dd].map((spelt) => filled.replace(/\{(session|date)\}/g, spelt));
  });
}
