import { groupBy, remember } from "../base/collections.ts";
import { parseDay } from "../base/day.ts";
import type { Span } from "../base/span.ts";
import { byteOrder } from "../base/text.ts";
import type { Dataset } from "../dataset/kind.ts";
import type { PathFacts } from "../dataset/pattern.ts";
import type { ActiveRules, Verdict } from "../dataset/rules.ts";
import { verdict } from "../dataset/rules.ts";
import type { Listing, Settings } from "../dataset/settings.ts";
import type { Block } from "../decode/types.ts";
import { UnreadableFile } from "../decode/types.ts";
import type { Texts } from "../table/rows.ts";

/** A lake symbol, and the dates on which a vendor's spelling means it. */
export interface Life extends Span {
  symbol: string;
}

const LONGEST_SYMBOL = 100;

/** Like `livesOf`, for text from a file's symbol column: undefined if it is too long or not plain enough to be a symbol. */
export function meaningOf(settings: Settings, spelling: string): Life[] | undefined {
  const isSymbol = spelling.length > 0 && spelling.length <= LONGEST_SYMBOL && !/[\p{Cc}\p{Cs}\uFFFD]/u.test(spelling);
  return isSymbol ? livesOf(settings, spelling) : undefined;
}

export function lifeOf({ symbol, from, to }: Listing): Life {
  return { symbol, from: from ? parseDay(from) : -Infinity, to: to ? parseDay(to) : Infinity };
}

export function vendorSpelling({ symbol, vendor }: Listing): string {
  return vendor ?? symbol;
}

const listingsByVendor = new WeakMap<Listing[], Map<string, Listing[]>>();

/** The lake's symbols for a vendor's spelling, by `rename` and then `symbols`. Empty when `symbols` does not list it. */
export function livesOf({ symbols, rename }: Pick<Settings, "symbols" | "rename">, spelling: string): Life[] {
  let symbol = rename?.upperCase ? spelling.toUpperCase() : spelling;
  const suffix = rename?.upperCase ? rename.stripSuffix?.toUpperCase() : rename?.stripSuffix;
  if (suffix && symbol.endsWith(suffix) && symbol !== suffix) symbol = symbol.slice(0, -suffix.length);
  const mapped = mappedSpelling(rename, spelling) ?? mappedSpelling(rename, symbol);
  if (!symbols) return [lifeOf({ symbol: mapped ?? symbol })];
  const listed = remember(listingsByVendor, symbols, () => groupBy(symbols, vendorSpelling));
  const lives = (listed.get(mapped ?? spelling) ?? listed.get(spelling) ?? listed.get(symbol) ?? []).map(lifeOf);
  // A list may name the symbol by either spelling.
  return mapped && listed.has(mapped)
    ? lives
    : lives.map((life) => ({ ...life, symbol: mappedSpelling(rename, life.symbol) ?? life.symbol }));
}

/** What `rename.map` makes of a spelling, if it names it. */
export function mappedSpelling(rename: Settings["rename"], spelling: string): string | undefined {
  return rename?.map && Object.hasOwn(rename.map, spelling) ? rename.map[spelling] : undefined;
}

/**
 * Whether a file with this symbol in its path may hold a listed one. Its symbol column, which cannot be seen
 * when the file is unreadable, may spell it otherwise: `aapl.txt` holds `AAPL.US`.
 */
export function mayBeListed(settings: Settings, spelling: string): boolean {
  const stem = (text: string): string => text.toUpperCase().split(".")[0]!;
  const alike = (listing: Listing): boolean => stem(vendorSpelling(listing)) === stem(spelling);
  return livesOf(settings, spelling).length > 0 || Boolean(settings.symbols?.some(alike));
}

/** The symbol comes from a column, else from the path, else from `symbols` when that lists one. */
export function symbolColumn({ settings }: Dataset, decoded: Block, path: PathFacts): Texts {
  if (decoded.texts.symbol) return decoded.texts.symbol;
  const only = path.symbol ?? (settings.symbols?.length === 1 ? vendorSpelling(settings.symbols[0]!) : undefined);
  if (only !== undefined) return { values: [only], codes: new Int32Array(decoded.rows) };
  throw new UnreadableFile(
    "columns",
    "nothing says which symbol the rows are of: no column, and no {symbol} in the path",
    "Put {symbol} in path, name the column under columns: { symbol: … }, or list the one symbol under symbols.",
  );
}

/** As `symbolColumn`, where a row need not be of any symbol. It then has the empty text. */
export function optionalSymbols(dataset: Dataset, decoded: Block, path: PathFacts): Texts {
  const isNamed = decoded.texts.symbol || path.symbol !== undefined || dataset.settings.symbols;
  if (!isNamed) return { values: [""], codes: new Int32Array(decoded.rows) };
  const { values, codes } = symbolColumn(dataset, decoded, path);
  return { values: [...values, ""], codes: codes.map((code) => (code < 0 ? values.length : code)) };
}

/** `spellings` are those of one file that `rename` turns into this symbol. */
export function mergedSpellings(rules: ActiveRules, symbol: string, spellings: Set<string>): Verdict[] {
  if (spellings.size < 2) return [];
  const message = `the vendor has both ${[...spellings].sort(byteOrder).slice(0, 2).join(" and ")}, and rename makes each ${symbol}`;
  return verdict(rules, "merged-symbols", message);
}

/** `others` are the symbols of the same file. Mixed case may mean something, as in `BCpC`, but all lower case does not. */
export function straySpelling(rules: ActiveRules, symbol: string, others: Pick<Set<string>, "has">): Verdict[] {
  const narrow = symbol.normalize("NFKC");
  const usual = narrow === narrow.toLowerCase() ? narrow.toUpperCase() : narrow;
  if (usual === symbol || !others.has(usual)) return [];
  return verdict(rules, "stray-spelling", `the file has both ${usual} and ${symbol}, which may be one symbol`);
}

/** Whether `rename` takes from a spelling a difference of case that may mean something, as in `BCpC` for a preferred share. */
export function losesCase({ rename }: Settings, symbol: string, spelling: string): boolean {
  const stem = spelling.slice(0, symbol.length);
  return Boolean(rename?.upperCase) && stem !== symbol && stem.toUpperCase() === symbol && stem !== stem.toLowerCase();
}
