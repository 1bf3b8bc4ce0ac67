/** What a futures contract's symbol says. */

import { type Day, formatDay } from "./day.ts";

/** Counts months from January of the year 0. Contracts are told apart and ordered by it. */
export type Month = number;

export const MONTH_CODES = "FGHJKMNQUVXZ";

const CODE = `(?<code>[${MONTH_CODES}])`;
const YEAR = "(?:19|20|21)\\d\\d";

/** NQH4, NQH24 and NQH2024; NQ-2024H; 202403 and NQ_20240300; NinjaTrader's NQ 03-24. */
const FORMS = [
  `${CODE}(?<year>${YEAR}|\\d\\d?)`,
  `(?<year>${YEAR})${CODE}`,
  `(?<year>${YEAR})(?<month>0[1-9]|1[0-2])(?:[0-3]\\d)?`,
  "(?<= )(?<month>0[1-9]|1[0-2])-(?<year>\\d\\d)",
];

/** An exchange's name may follow, as in 6EH4.XCME. */
const ENDINGS = FORMS.map((form) => new RegExp(`${form}(?:[. ][A-Z]+)?$`, "i"));

const STRATEGIES = [
  // Two months of one form, as in NQH4-NQM4. In CH10_202403 only the second is one.
  ...FORMS.map((form) => form.replaceAll(/\?<\w+>/g, "?:")).map((leg) => new RegExp(`${leg}[-+/:_ ].*${leg}`, "i")),
  // The exchange's own type of strategy, as in SR3:AB 01Y H5.
  /^\w+:[A-Z][A-Z0-9]:? /,
  // An option, as in ESH4 C5000.
  /\d [CP]\d/,
];

/** Whether a symbol is of a spread or another strategy, and so of no single contract. */
export function isSpread(symbol: string): boolean {
  return STRATEGIES.some((strategy) => strategy.test(symbol));
}

/** A vendor's own series that goes from one contract to the next. */
export interface Splice {
  vendor: string;
  form: RegExp;
  /** The vendor also gives it adjusted for its rolls, under the same symbol. */
  mayBeAdjusted?: true;
  /** It rolls at midnight UTC, and not between sessions. */
  atMidnight?: true;
}

const SPLICES: Splice[] = [
  { vendor: "Databento", form: /.\.[cnv]\.\d+$/i, atMidnight: true },
  { vendor: "Yahoo", form: /.=F$/i },
  { vendor: "Reuters", form: /^[A-Z\d]{1,5}[cv]\d\d?$/ },
  { vendor: "IQFeed", form: /^@\w+#$/ },
  { vendor: "TradingView", form: /[A-Z\d][1-9]!$/i, mayBeAdjusted: true },
  { vendor: "TradeStation", form: /^@[A-Z\d]{0,3}[A-Z](\.[A-Z])?(=\w+)?$/, mayBeAdjusted: true },
  { vendor: "Bloomberg", form: /^[A-Z][A-Z ][1-9] (Index|Comdty|Curncy)$/i, mayBeAdjusted: true },
];

/** NQ.v.0, ES=F, ESc1, @ES#, ES1!, @ES and ES1 Index are such. */
export function spliceOf(symbol: string): Splice | undefined {
  return SPLICES.find(({ form }) => form.test(symbol));
}

export function monthOfDay(day: Day): Month {
  const [year, month] = formatDay(day).split("-").map(Number);
  return year! * 12 + month! - 1;
}

export function formatMonth(month: Month): string {
  return `${Math.floor(month / 12)}-${String((month % 12) + 1).padStart(2, "0")}`;
}

/**
 * The month of the contract that traded under `symbol` on `day`. A one-digit year reaches up to a year back, since some
 * contracts trade on after their month: one that is taken for past is never rolled to, and so does no harm.
 */
export function monthOfContract(symbol: string, day: Day): Month | undefined {
  const found = ENDINGS.map((ending) => ending.exec(symbol)?.groups).find(Boolean);
  // Reuters' ESv1 is no October contract.
  if (!found || spliceOf(symbol)) return undefined;
  const { year = "", code, month } = found;
  const written = Number(year) * 12 + (code ? MONTH_CODES.indexOf(code.toUpperCase()) : Number(month) - 1);
  if (year.length === 4) return written;
  const [period, back] = year.length === 1 ? [120, 12] : [1200, 600];
  const earliest = monthOfDay(day) - back;
  return written + Math.ceil((earliest - written) / period) * period;
}

/** What comes before the month in a single contract's symbol: NQ of NQH4 and of NQ-2024H. */
export function productOf(symbol: string): string | undefined {
  const found = isSpread(symbol) ? undefined : ENDINGS.map((ending) => ending.exec(symbol)).find(Boolean);
  return found
    ? symbol
        .slice(0, found.index)
        .replace(/[-_ ]$/, "")
        .toUpperCase()
    : undefined;
}

export const NAMES_READ = "NQH4, NQH24, NQH2024, NQ-2024H, NQ_202403 or NQ 03-24";
