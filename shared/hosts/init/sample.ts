/** What a table of prices shows of itself, found by trying the real reader on it. */

import type { Content } from "../../base/content.ts";
import { DAY, HOUR, MINUTE } from "../../base/day.ts";
import { parseInterval } from "../../base/interval.ts";
import type { Stretch } from "../../calendar/types.ts";
import type { Settings } from "../../dataset/settings.ts";
import { scan } from "../../decode/decode.ts";
import { type DecodeOptions, type Field, type Layout, UnreadableFile } from "../../decode/types.ts";
import { TIME_FIELD } from "../../judge/fields.ts";
import { isLong, type Wrap, Wraps } from "../../judge/prices/wraps.ts";
import { unwantedRows, whereField } from "../../judge/where.ts";
import { barFields, TICK_VOLUME } from "../../kinds/bars/fields.ts";
import { type Digest, digester } from "./digest.ts";
import { type Answers, isTicks, type Kind, type Reading } from "./draft.ts";
import { asTicks, FIELDS_OF, isFeed } from "./feeds.ts";
import type { Identity } from "./identify.ts";
import { firstLines, type Table } from "./inbox.ts";
import { intervalIn, onlyDateIn } from "./names.ts";
import { headerAmong, SIGNS, TRADE_EXTRAS } from "./signs.ts";

/** What is known of a table of any kind. */
export interface Sample extends Table, Identity {
  /** The header or headers that each of the lake's columns is read from. */
  columns: Layout["columns"];
  rows: number;
  /** Those in its symbol column, if it has one. */
  symbols: string[] | undefined;
  /** The earliest and latest time, where those say what its name's dates mean. A date counts as its midnight. */
  first: number;
  last: number;
}

export interface Mode {
  daily: boolean;
  /** Its times carry no zone. They are then held as if they were UTC. */
  zoneless: boolean;
}

export interface ReferenceSample extends Sample {
  /** The cells of its first rows, by header. An empty one is undefined. */
  cells: Map<string, (string | undefined)[]>;
}

export interface PriceSample extends Sample, Mode, Digest {
  /** Its rows take their date from its name. */
  undated: boolean;
}

/** So much of a large file shows how its times are written, and the whole is then read only once. */
const HEAD_BYTES = 2 * 2 ** 20;

/** Throws UnreadableFile. */
export async function samplePrices(
  table: Table,
  content: Content,
  identity: Identity,
  answers: Answers,
): Promise<PriceSample> {
  const own = { ...table, ...identity, reading: withColumns(identity) };
  const head = ["csv", "jsonl"].includes(identity.format) ? await firstLines(content, HEAD_BYTES) : undefined;
  const early = head && (await readAnyMode(own, head, answers).catch(() => undefined));
  // The first lines of a whole market's minutes may all be of one time.
  const isPlain = early && (!early.daily || early.first < early.last);
  const sample = await (isPlain ? read(own, content, early) : readAnyMode(own, content, answers));
  if (Number.isNaN(sample.first)) {
    const why = own.reading.where ? "no row has the values of --where" : "no date can be read";
    throw new UnreadableFile("ambiguous-format", why, own.reading.where ? "Correct them." : "Set dateFormat.");
  }
  if (identity.isGuessed && sample.sound < 0.95 * sample.rows) {
    const message = "the file has no header, and its values do not fit the usual order of columns";
    throw new UnreadableFile("columns", message, "Name its columns with header.");
  }
  if (sample.kind === "trades" && !answers.kind && sample.isOnMinutes) throw notTrades();
  return withVolume(sample);
}

function notTrades(): UnreadableFile {
  const message = "the file has one price for each date or minute, and no open, high and low";
  const remedy = "Bars need all four prices. If its rows are trades, say so with --kind trades.";
  return new UnreadableFile("columns", message, remedy);
}

function withoutTimes(kind: Kind, error: UnreadableFile): UnreadableFile {
  if (!isFeed(kind)) return kind === "trades" ? notTrades() : error;
  return new UnreadableFile(
    "columns",
    error.message,
    "Quotes and orders need one. If these are values by date, say so with --kind series.",
  );
}

/** Names the headers that the kind would not find by itself. */
function withColumns({ kind, headers, reading, habits }: Identity): Reading {
  const columns: NonNullable<Reading["columns"]> = {};
  if (kind === "trades") {
    for (const [column, aliases] of Object.entries(TRADE_EXTRAS)) {
      const isKnown = column in SIGNS && headerAmong(headers, SIGNS[column as keyof typeof SIGNS]);
      const header = isKnown ? undefined : headerAmong(headers, aliases);
      if (header) columns[column] = header;
    }
  }
  // Only where no column is left over that might be the volume under another name.
  const hasVolume = headers.some((header) => /vol|qty|quantity|size|shares|amount|títulos|^v$/i.test(header));
  if (kind === "bars" && !hasVolume) columns.volume = null;
  if (habits.vendor === "Databento" && !headers.includes("symbol")) {
    columns.symbol = headers.find((header) => header.endsWith("instrument_id")) ?? null;
  }
  return Object.keys(columns).length > 0 ? { ...reading, columns: { ...columns, ...reading.columns } } : reading;
}

/** A column of volumes may be empty, as an index's is, or 0 beside a broker's count of ticks. */
function withVolume(sample: PriceSample): PriceSample {
  const { kind, reading, headers, columns, volumes } = sample;
  if (kind !== "bars" || reading.columns?.volume !== undefined || volumes === "some") return sample;
  const ticks = headerAmong(headers, TICK_VOLUME);
  if (ticks === undefined && volumes === "zero") return sample;
  return {
    ...sample,
    reading: { ...reading, columns: { ...reading.columns, volume: ticks ?? null } },
    columns: ticks ? { ...columns, volume: [ticks] } : columns,
  };
}

async function readAnyMode(own: Table & Identity, content: Content, { interval }: Answers): Promise<PriceSample> {
  const asDaily = (): Promise<PriceSample> => read(own, content, { daily: true, zoneless: false });
  if (own.kind === "bars" && parseInterval(interval ?? "") === DAY) return asDaily();
  const isTold = isTicks(own.kind) || interval !== undefined;
  try {
    const sample = await read(own, content, { daily: false, zoneless: false }).catch((error) =>
      error.rule === "time-zone" ? read(own, content, { daily: false, zoneless: true }) : Promise.reject(error),
    );
    const isLoneBar = sample.step === undefined && sample.first % DAY !== 0 && intervalIn(own.name) !== undefined;
    if (isTold || sample.undated || isLoneBar || sample.shortestStep < 20 * HOUR) return sample;
  } catch (error) {
    // Dates with no time of day are refused as intraday times.
    if (!(error instanceof UnreadableFile) || error.rule !== "columns") throw error;
    if (isTold) throw /no time of day/.test(error.message) ? withoutTimes(own.kind, error) : error;
  }
  return asDaily();
}

const TRADE_FIELDS: Record<string, Field> = {
  symbol: { type: "text", aliases: SIGNS.symbol, optional: true },
  ts: { ...TIME_FIELD, aliases: SIGNS.ts },
  price: { type: "number", aliases: SIGNS.price },
  size: { type: "number", aliases: SIGNS.size },
  condition: { type: "text", aliases: [], optional: true, nullable: true },
};

/** `more` are headers to be read as text besides the kind's columns, each under its `whereField`. */
export function optionsFor(own: Table & Identity, { daily, zoneless }: Mode, more: string[] = []): DecodeOptions {
  const { kind } = own;
  const fields = {
    ...(isFeed(kind) ? FIELDS_OF[kind] : kind === "trades" ? TRADE_FIELDS : barFields({ daily, priceScale: 1 })),
  };
  for (const header of [...Object.keys(own.reading.where ?? {}), ...more]) {
    fields[whereField(header)] = { type: "text", aliases: [], nullable: true, named: { header, by: "--where" } };
  }
  const timezone = zoneless ? "UTC" : undefined;
  return { ...own.reading, fields, pathDay: onlyDateIn(own.name), exchangeZone: "UTC", timezone };
}

/** Databento's columns that say how to read the others. */
const UNSHOWN = ["rtype", "flags"];

/** With no calendar yet, the file's own order shows the hours of its session. The longer side of midnight has the path's date. */
function hoursAround({ first, from, to, last }: Wrap): Stretch {
  const end = (first + last) / 2 + (from - first > last - to ? DAY : 0);
  return { start: end - DAY, end };
}

async function read(own: Table & Identity, content: Content, mode: Mode, pathHours?: Stretch): Promise<PriceSample> {
  const { daily, zoneless } = mode;
  let digest: Digest | undefined;
  let wraps = new Wraps();
  const { layout, rows } = await scan(content, { ...optionsFor(own, mode), pathHours }, () => {
    wraps = new Wraps();
    const unwanted = unwantedRows({ where: own.reading.where } as Settings);
    // Ticks show the hours as their bars of five minutes would.
    const { see, finish } = digester({ daily, bucket: isTicks(own.kind) ? 5 * MINUTE : undefined });
    const prepare = isFeed(own.kind) ? asTicks(own.kind, own.reading) : undefined;
    return (found, isLast) => {
      if (!daily) wraps.see(found);
      const block = prepare?.(found) ?? found;
      see(block, unwanted?.(block));
      if (isLast) digest = finish();
    };
  });
  const wrap = wraps.all().find((one) => one.isRound && isLong(one));
  if (wrap && !pathHours) return read(own, content, mode, hoursAround(wrap));
  const columns = Object.entries(layout.columns).filter(
    ([column]) => !column.startsWith(whereField("")) && !UNSHOWN.includes(column),
  );
  return { ...own, ...digest!, daily, zoneless, rows, columns: Object.fromEntries(columns), undated: !!layout.undated };
}
