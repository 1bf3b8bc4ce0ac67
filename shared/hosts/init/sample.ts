/** What one vendor file shows of itself, found by trying the real reader on it. */

import { DAY, type Day, HOUR } from "../../base/day.ts";
import { decode } from "../../decode/decode.ts";
import { type Decoded, type DecodeOptions, type Layout, UnreadableFile } from "../../decode/types.ts";
import { unpack } from "../../decode/unpack.ts";
import { barFields } from "../../kinds/bars/fields.ts";

/** The settings that tell the reader how a file is written. */
export type ReadSettings = Pick<DecodeOptions, "columns" | "header" | "records" | "dateFormat" | "decimal">;

export interface Sample {
  /** Its path from the inbox. */
  name: string;
  reading: ReadSettings;
  layout: Layout;
  rows: number;
  daily: boolean;
  /** Its times carry no zone. They are then held as if they were UTC. */
  zoneless: boolean;
  /** Those in its symbol column, if it has one. */
  symbols: string[] | undefined;
  /** The earliest and latest time; a date counts as its midnight. */
  first: number;
  last: number;
  /** The bars of its busiest symbol, oldest first. */
  bars: { time: number; volume: number }[];
  /** Those of its median symbol, which may trade far less. */
  typicalBars: Sample["bars"];
  /** A close, if every price is a whole number. */
  wholePrice: number | undefined;
  /** It is written as QuantConnect's Lean writes equities, whose prices are in ten-thousandths. */
  lean: boolean;
}

const PRICES = ["open", "high", "low", "close"];
const COMMON_ORDERS = [
  ["ts", ...PRICES, "volume"],
  ["date", "time", ...PRICES, "volume"],
];

/** Binance's klines, known by their twelve cells, of which the first and the seventh are epoch times. */
const KLINE = /^\d{13,16}(,[\d.]+){5},\d{13,16}(,[\d.]+){5}$/m;
const KLINE_EXTRAS = ["close_time", "quote_volume", "trades", "taker_volume", "taker_quote_volume", "unused"];

/** Enough to show the interval and the hours. */
const MOST_INTRADAY_BARS = 20_000;

/** Throws UnreadableFile. `given` is what the user has said. */
export async function readSample(name: string, bytes: Buffer, given: ReadSettings, pathDay?: Day): Promise<Sample> {
  const text = await unpack(bytes);
  let refusal: UnreadableFile | undefined;
  for (const guess of guesses(text)) {
    const reading = { ...guess, ...given, ...(guess.columns && { columns: { ...guess.columns, ...given.columns } }) };
    try {
      const found = await readAnyInterval(text, { ...reading, pathDay });
      if (given.header || !reading.header || looksLikeBars(found.decoded)) return summarise(name, reading, found);
    } catch (error) {
      if (!(error instanceof UnreadableFile)) throw error;
      // A guess that found the columns and then failed on a value gives the more useful error.
      if (!refusal || (refusal.rule !== "ambiguous-format" && error.rule === "ambiguous-format")) refusal = error;
    }
  }
  throw refusal;
}

/** Ways to read the file, the plainest first. */
function* guesses(text: Buffer): Iterable<ReadSettings> {
  yield {};
  const start = text.toString("utf8", 0, 200).trimStart();
  if (start.startsWith("{")) {
    const found = text.toString("utf8", 0, 10_000).matchAll(/"([^".]+)"\s*:\s*[[{]\s*["[{]/g);
    const keys = new Set(Array.from(found, ([, key]) => key!));
    for (const records of [...keys].slice(0, 5)) yield { records };
  }
  // Milliseconds since midnight end in 000 when they are whole seconds, and no date does.
  const dateFormat = /^\d{1,5}000,/.test(start) ? { dateFormat: "ms-of-day" } : {};
  if (/^"?\d/.test(start)) for (const header of COMMON_ORDERS) yield { header, ...dateFormat };
  if (KLINE.test(text.toString("utf8", 0, 1000))) yield { header: [...COMMON_ORDERS[0]!, ...KLINE_EXTRAS] };
  // Only where no column is left over that might be the volume under another name.
  if (!/vol|qty|quantity|size|shares|amount/i.test(start)) yield { columns: { volume: null } };
}

interface Found {
  decoded: Decoded;
  daily: boolean;
  zoneless: boolean;
}

async function readAnyInterval(text: Buffer, options: ReadSettings & { pathDay: Day | undefined }): Promise<Found> {
  const read = (daily: boolean, timezone?: string): Promise<Decoded> =>
    decode(text, { ...options, fields: barFields({ daily, priceScale: 1 }), exchangeZone: "UTC", timezone });
  try {
    const intraday = await read(false).then(
      (decoded) => ({ decoded, zoneless: false }),
      async (error) => {
        if (error.rule !== "time-zone") throw error;
        return { decoded: await read(false, "UTC"), zoneless: true };
      },
    );
    if (hasSeveralBarsADay(intraday.decoded)) return { ...intraday, daily: false };
  } catch (error) {
    // Dates with no time of day are refused as intraday times.
    if (!(error instanceof UnreadableFile) || error.rule !== "columns") throw error;
  }
  return { decoded: await read(true), daily: true, zoneless: false };
}

function hasSeveralBarsADay(decoded: Decoded): boolean {
  const times = rowsOfSymbol(decoded, 0).map((row) => decoded.numbers.ts![row]!);
  return times.some((time, i) => i > 0 && time > times[i - 1]! && time - times[i - 1]! < 20 * HOUR);
}

/** One symbol's rows, oldest first. At `rank` 0 it is the symbol that has most, and at 0.5 the median one. */
function rowsOfSymbol({ rows, texts, numbers }: Decoded, rank: number): number[] {
  const codes = texts.symbol?.codes ?? new Int32Array(rows);
  const counts = new Int32Array(texts.symbol?.values.length ?? 1);
  for (const code of codes) if (code >= 0) counts[code]!++;
  const symbol = counts.indexOf(counts.toSorted().reverse()[Math.floor(rank * (counts.length - 1))]!);
  const chosen: number[] = [];
  for (let row = 0; row < rows; row++) if (codes[row] === symbol && !Number.isNaN(numbers.ts![row])) chosen.push(row);
  return chosen.sort((a, b) => numbers.ts![a]! - numbers.ts![b]!);
}

/** With no header, only the values can vouch for the order of the columns. */
function looksLikeBars({ rows, faults, numbers }: Decoded): boolean {
  let sound = 0;
  for (let row = 0; row < rows; row++) {
    const [open, high, low, close] = PRICES.map((name) => numbers[name]![row]!) as [number, number, number, number];
    if (faults[row] === 0 && high >= Math.max(open, close) && low <= Math.min(open, close)) sound++;
  }
  return sound >= 0.95 * rows;
}

function summarise(name: string, reading: ReadSettings, { decoded, daily, zoneless }: Found): Sample {
  const { numbers, layout, rows } = decoded;
  const unit = daily ? DAY : 1;
  const times = numbers.ts!.filter(Number.isFinite);
  if (times.length === 0) {
    throw new UnreadableFile("ambiguous-format", `no date can be read: ${decoded.describeFault(0)}`, "Set dateFormat.");
  }
  const barsAt = (rank: number): Sample["bars"] =>
    rowsOfSymbol(decoded, rank)
      .slice(0, daily ? Infinity : MOST_INTRADAY_BARS)
      .map((row) => ({ time: numbers.ts![row]! * unit, volume: numbers.volume?.[row] || 0 }));
  const whole = PRICES.every((price) => numbers[price]!.every((value) => !(value % 1)));
  const noVolume = numbers.volume?.every(Number.isNaN);
  const leanTimes = reading.dateFormat === "ms-of-day" || /^\d{8} \d\d:\d\d,/.test(decoded.rowText(0));
  return {
    name,
    reading: noVolume ? { ...reading, columns: { ...reading.columns, volume: null } } : reading,
    layout,
    rows,
    daily,
    zoneless,
    symbols: decoded.texts.symbol?.values,
    first: times.reduce((a, b) => Math.min(a, b)) * unit,
    last: times.reduce((a, b) => Math.max(a, b)) * unit,
    bars: barsAt(0),
    typicalBars: barsAt(0.5),
    wholePrice: whole ? numbers.close!.find(Number.isFinite) : undefined,
    lean: whole && leanTimes && reading.header !== undefined,
  };
}
