/** The calendars that a symbol's spelling or a vendor's name for its feed points to. The rows must still fit them. */

const CURRENCY = "(USD|EUR|GBP|JPY|CHF|CAD|AUD|NZD|SEK|NOK|DKK|SGD|HKD|MXN|ZAR|TRY|PLN|CZK|HUF|CNH|XAU|XAG)";
const PAIR = new RegExp(`^${CURRENCY}[-_/.]?${CURRENCY}(=X)?$`, "i");
const COINS =
  /^((BTC|XBT|ETH|SOL|XRP|LTC|DOGE|ADA|BNB)[-_/]?(USD|EUR|PERP(ETUAL)?)|[A-Z\d]{2,10}[-_/]?(USDT|USDC|BUSD)|[A-Z]{3,5}[-_/]?(BTC|ETH))$/i;

const FUTURES: Record<string, RegExp> = {
  CME_EQUITY: /^(M?ES|M?NQ|M?YM|RTY|M2K|EMD|NKD)$/,
  CME_ENERGY_METALS: /^(M?CL|QM|NG|QG|RB|HO|BZ|M?GC|SIL?|M?HG|PL|PA)$/,
  CME_FX: /^(M?6[ABCEJMNS]|E7|J7)$/,
};

/** A root, a month's letter and a year, as in ESH4 and 6EH24; or Databento's NQ.c.0 and ES.FUT; Yahoo's GC=F; or NinjaTrader's ES 03-25. */
const CONTRACT = /^([A-Z\d]{1,3}?)([FGHJKMNQUVXZ](\d{1,2}|20\d\d)|\.[cnv]\.\d+|\.FUT|=F|[12]!| [01]\d-\d\d)$/;

const SUFFIXES: Record<string, string> = { L: "XLON", DE: "XETR", MC: "XMAD", PA: "XPAR", TO: "XTSE", US: "XNYS" };

/** Of exchanges whose calendars are not built in. */
const ELSEWHERE = /\d[-.]T$|[-.](HK|JO|AS|MI|SW|AX|NS|BO|SS|SZ|KS|TW|SA|ST|OL|CO)$/;

const US_FEEDS = /(?<![a-z])(XNAS|XNYS|ARCX|EQUS|DBEQ|IEXG)(?![a-z])/i;

export function calendarOfRoot(root: string): string | undefined {
  return Object.keys(FUTURES).find((name) => FUTURES[name]!.test(root.toUpperCase()));
}

/** A currency pair, a pair of coins or a futures contract: no other word of a name looks like these. */
export function isMarketSymbol(word: string): boolean {
  return calendarOfMarket(word) !== undefined;
}

function calendarOfMarket(symbol: string): string | undefined {
  if (PAIR.test(symbol)) return "FX";
  if (COINS.test(symbol)) return "24/7";
  const root = (CONTRACT.exec(symbol) ?? CONTRACT.exec(symbol.toUpperCase()))?.[1];
  return root && calendarOfRoot(root);
}

export function calendarOfSymbol(symbol: string): string | undefined {
  if (ELSEWHERE.test(symbol)) return "weekdays";
  if (isSpread(symbol)) return calendarOfRoot(rootOf(symbol) ?? "");
  return calendarOfMarket(symbol) ?? SUFFIXES[/[-.]([A-Z]{1,2})$/.exec(symbol)?.[1] ?? ""];
}

/** The product of a contract, or of a spread's first leg. */
export function rootOf(symbol: string): string | undefined {
  const leg = isSpread(symbol) ? symbol.split("-")[0]! : symbol;
  return (/^(\w+):\w+[ :]/.exec(leg) ?? CONTRACT.exec(leg))?.[1];
}

/** `text` is a file's name, or the start of a DBN file. */
export function calendarOfFeed(text: string): string | undefined {
  return US_FEEDS.test(text) ? "XNYS" : undefined;
}

/** Two contracts in one symbol, as in NQH4-NQM4 and CL:BF H4-J4-K4. Its price is a difference. */
export function isSpread(symbol: string): boolean {
  return /[FGHJKMNQUVXZ]\d{1,2}-\w*[FGHJKMNQUVXZ]\d|^\w+:\w+[ :]/.test(symbol);
}
