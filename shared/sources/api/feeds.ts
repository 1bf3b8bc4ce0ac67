/** What to ask each type of API source. `stooq` and `fmp` are only presets of what `http` lets a user write. */

import { ESCAPED_SYMBOL } from "../../dataset/pattern.ts";
import type { Settings } from "../../dataset/settings.ts";
import type { ApiConfig, Purpose } from "../../dataset/source-schema.ts";
import { kindOf } from "../../kinds/kinds.ts";
import { tokensOf } from "./template.ts";

/** One URL template, asked once for each symbol and window. */
export interface Feed {
  /** Part of its deliveries' names, so that an adjusted reply, say, is never taken for a new version of a raw one. */
  label: string;
  url: string;
  headers?: Record<string, string> | undefined;
  /** `1d`, `Nmo`, `Ny` or `all`. */
  window: string;
  /** A reply with this many rows may have been cut. */
  maxRows?: number | undefined;
  /** How the URL spells a symbol. */
  spell?(symbol: string): string;
  /** Found in every reply that is data. */
  shape?: RegExp;
}

export interface Api {
  feeds: Feed[];
  rateLimit: string;
  /** The environment variable that holds the key. */
  keyEnv: string | undefined;
  /** With no key, ask all the same, and let the vendor say whether it wants one. */
  keyless?: boolean;
}

export function apiOf(source: ApiConfig, purpose: Purpose): Api {
  const api = defaultsOf(source, purpose);
  return { ...api, rateLimit: source.rateLimit ?? api.rateLimit, keyEnv: source.keyEnv ?? api.keyEnv };
}

function defaultsOf(source: ApiConfig, purpose: Purpose): Api {
  if (source.type === "http") return http(source, purpose);
  return source.type === "fmp" ? fmp(source, purpose) : stooq(source, purpose);
}

type Of<Type> = Extract<ApiConfig, { type: Type }>;

const within = (base: string, path: string): string => `${base.replace(/\/+$/, "")}/${path}`;

/** The window that a URL's dates stand for, unless they are `{from}` and `{to}`. */
export function impliedWindow(url: string): string | undefined {
  const has = (token: string): boolean => tokensOf(url).includes(token);
  if (has("from") && has("to")) return undefined;
  return has("session") || has("dd") ? "1d" : has("mm") ? "1mo" : has("yyyy") ? "1y" : "all";
}

function http({ url, headers, window, maxRows }: Of<"http">, purpose: Purpose): Api {
  const intraday = kindOf(purpose).table(purpose as unknown as Settings).unit === "day";
  const own = impliedWindow(url) ?? window ?? (intraday ? "1d" : "1y");
  return { feeds: [{ label: own, url, headers, window: own, maxRows }], rateLimit: "5/s", keyEnv: undefined };
}

const STOOQ_MARKETS: Record<string, string> = {
  XNYS: ".us",
  XNAS: ".us",
  XLON: ".uk",
  XETR: ".de",
  XTKS: ".jp",
  XHKG: ".hk",
};

/** Stooq rewrites whole histories, counts requests and is not known to cap rows, so by default it is asked for all. */
function stooq(source: Of<"stooq">, { calendar }: Purpose): Api {
  const { baseUrl = "https://stooq.com", window = "all", suffix = STOOQ_MARKETS[calendar] ?? "" } = source;
  const dates = window === "all" ? "" : "&d1={from:yyyyMMdd}&d2={to:yyyyMMdd}";
  const feed: Feed = {
    label: window,
    url: within(baseUrl, `q/d/l/?s={symbol}&i=d${dates}&apikey={key}`),
    window,
    spell: (symbol) => (/^\^|\./.test(symbol) ? symbol : symbol + suffix).toLowerCase(),
    shape: /Date,Open,High,Low,Close/i,
  };
  return { feeds: [feed], rateLimit: "1/s", keyEnv: "STOOQ_API_KEY", keyless: !source.keyEnv && !source.secret };
}

const FMP_PRICES: Record<string, string> = {
  raw: "non-split-adjusted",
  "split-adjusted": "full",
  adjusted: "dividend-adjusted",
};
const FMP_ROWS = { prices: 5000, actions: 1000 };

function fmp(source: Of<"fmp">, { kind, prices = "split-adjusted" }: Purpose): Api {
  const { baseUrl = "https://financialmodelingprep.com/stable", window = "5y", only } = source;
  const feed = (label: string, path: string, window: string, maxRows: number): Feed => {
    return { label, url: within(baseUrl, `${path}&symbol={symbol}&apikey={key}`), window, maxRows, shape: /^\s*\[/ };
  };
  const basis = FMP_PRICES[prices];
  const bars = feed(`${basis}-${window}`, `historical-price-eod/${basis}?from={from}&to={to}`, window, FMP_ROWS.prices);
  const actions = (path: string): Feed => feed(path, `${path}?limit=${FMP_ROWS.actions}`, "all", FMP_ROWS.actions);
  const feeds = kind === "actions" ? (only ? [only] : ["splits", "dividends"]).map(actions) : [bars];
  return { feeds, rateLimit: "250/m", keyEnv: "FMP_API_KEY" };
}

export function isBySymbol({ url }: Feed): boolean {
  return tokensOf(url).includes("symbol");
}

/** What the names of a feed's deliveries match. Only a window of one day says which session its rows must be of. */
export function pathOf(feed: Feed): string {
  const dates = feed.window === "all" ? "" : feed.window === "1d" ? "/{session}" : "/*";
  return `${isBySymbol(feed) ? `${ESCAPED_SYMBOL}/` : ""}${feed.label}${dates}`;
}
