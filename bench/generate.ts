/** Seeded vendor files. Prices walk in whole cents, so the bytes are the same on every machine. */

export interface Session {
  date: string;
  open: number;
  close: number;
}

export type VendorFile = [name: string, text: string];

/** A whole number from 0 to `most`, both included. */
type Dice = (most: number) => number;

interface Stock {
  symbol: string;
  cents: number;
  /** The largest move of one bar, as a share of the price. */
  swing: number;
  volume(): number;
}

export function seededDice(seed: number): Dice {
  let state = seed;
  return (most) => {
    state = (state * 48_271) % 2_147_483_647; // Park and Miller's generator
    return Math.floor((state / 2_147_483_647) * (most + 1));
  };
}

function bar(stock: Stock, roll: Dice): string {
  const reach = Math.max(1, Math.floor(stock.cents * stock.swing));
  const wick = Math.floor(reach / 2);
  const open = Math.max(100, stock.cents - 1 + roll(2));
  stock.cents = Math.max(100, open + roll(reach) + roll(reach) - reach);
  const prices = [
    open,
    Math.max(open, stock.cents) + roll(wick),
    Math.min(open, stock.cents) - roll(wick),
    stock.cents,
  ];
  return `${prices.map((cents) => (cents / 100).toFixed(2)).join(",")},${stock.volume()}\n`;
}

function barStarts({ open, close }: Session, minutes: number): string[] {
  const length = (close - open) / 60_000 / minutes;
  return Array.from({ length }, (_, i) => new Date(open + i * minutes * 60_000).toISOString().replace(".000", ""));
}

/** Stocks from $5 to $800, in order of symbol, whose usual volumes lie up to 128 times apart. */
function market(count: number, swing: number, roll: Dice, volume: (usual: number) => number): Stock[] {
  const symbols = new Set<string>();
  const letter = (): string => (10 + roll(25)).toString(36).toUpperCase();
  while (symbols.size < count) symbols.add(letter() + letter() + letter() + (roll(1) ? letter() : ""));
  return [...symbols].sort().map((symbol) => {
    const usual = 500 * 2 ** roll(7);
    return { symbol, swing, cents: 500 + roll(5000 * 2 ** roll(4)), volume: () => volume(usual) };
  });
}

const burst = (roll: Dice, usual: number): number => roll(usual * (1 + roll(3)));

/** One symbol's five-minute bars, a file per session. */
export function* deepFiles(sessions: Session[]): Iterable<VendorFile> {
  const roll = seededDice(20_250_616);
  const stock = { symbol: "NOVA", cents: 15_000, swing: 0.003, volume: () => burst(roll, 80_000) };
  for (const session of sessions) {
    const rows = barStarts(session, 5).map((ts) => `${ts},${bar(stock, roll)}`);
    yield [`NOVA_${session.date}.csv`, `ts,apertura,maximo,minimo,cierre,volumen\n${rows.join("")}`];
  }
}

/** Many symbols' one-minute bars, a file per session, sorted by symbol. */
export function* wideFiles(sessions: Session[], symbols: number): Iterable<VendorFile> {
  const roll = seededDice(20_250_617);
  const stocks = market(symbols, 0.0015, roll, (usual) => burst(roll, usual));
  for (const session of sessions) {
    const starts = barStarts(session, 1);
    const slices = stocks.map((stock) => starts.map((ts) => `${stock.symbol},${ts},${bar(stock, roll)}`).join(""));
    yield [`bars_${session.date}.csv`, `symbol,ts,open,high,low,close,volume\n${slices.join("")}`];
  }
}

/** Daily bars, a file per symbol that holds its whole history. A day's volume varies less than a minute's. */
export function* historyFiles(sessions: Session[], symbols: number): Iterable<VendorFile> {
  const roll = seededDice(20_250_618);
  for (const stock of market(symbols, 0.04, roll, (usual) => usual * 200 + burst(roll, usual * 200))) {
    const rows = sessions.map(({ date }) => `${date},${bar(stock, roll)}`);
    yield [`${stock.symbol}.csv`, `Date,Open,High,Low,Close,Volume\n${rows.join("")}`];
  }
}

/**
 * One session's trades of a whole market in time order, a megabyte at a time. The busiest stock has about a
 * hundredth of them. Times are nanoseconds since 1970.
 */
export function* tradeLines({ open, close }: Session, symbols: number, trades: number): Iterable<Buffer> {
  const roll = seededDice(20_250_619);
  const stocks = market(symbols, 0, roll, () => 0);
  const names = stocks.map(({ symbol }) => Buffer.from(`${symbol},`));
  const gap = ((close - open) * 1e6) / trades;
  let [bytes, at] = [Buffer.alloc(2 ** 20), 0];
  const put = (value: number, digits: number, then: number): void => {
    for (let i = digits - 1, rest = value; i >= 0; i--, rest = (rest / 10) | 0) bytes[at + i] = 48 + (rest % 10);
    bytes[at + digits] = then;
    at += digits + Math.sign(then);
  };
  const digitsOf = (value: number): number => (value < 10 ? 1 : 1 + digitsOf((value / 10) | 0));
  yield Buffer.from("symbol,ts,price,size\n");
  for (let i = 0; i < trades; i++) {
    const pick = (Math.floor((roll(1e6 - 1) / 1e6) ** 2 * symbols) * 7919) % symbols;
    const stock = stocks[pick]!;
    stock.cents = Math.max(500, stock.cents - 1 + roll(2));
    const nanos = Math.floor(i * gap) + roll(Math.min(gap - 2, 1e9));
    const size = roll(2) === 0 ? 100 * (1 + roll(9)) : 1 + roll(98);
    for (let k = 0; k < names[pick]!.length; k++) bytes[at++] = names[pick]![k]!;
    put(open / 1000 + Math.floor(nanos / 1e9), 10, 0);
    put(nanos % 1e9, 9, 44);
    put((stock.cents / 100) | 0, digitsOf((stock.cents / 100) | 0), 46);
    put(stock.cents % 100, 2, 44);
    put(size, digitsOf(size), 10);
    if (at < bytes.length - 100) continue;
    yield bytes.subarray(0, at);
    [bytes, at] = [Buffer.alloc(2 ** 20), 0];
  }
  yield bytes.subarray(0, at);
}
