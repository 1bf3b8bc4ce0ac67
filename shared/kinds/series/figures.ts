/** What one file says: its values, each with its period and the time at which it came out. */

import { groupBy } from "../../base/collections.ts";
import { DAY, type Day, formatDay } from "../../base/day.ts";
import { parseDuration } from "../../base/interval.ts";
import { zone } from "../../base/zone.ts";
import type { Arrival } from "../../dataset/kind.ts";
import { type Verdict, verdict } from "../../dataset/rules.ts";
import { type Decoded, FAULT, UnreadableFile } from "../../decode/types.ts";
import { decodeArrival } from "../../judge/decode.ts";
import { type Cell, faultOf, keptCells, textAt } from "../../judge/facts.ts";
import { endOfDay, knownTimes, withCopiedDates } from "../../judge/known-at.ts";
import { lineOf } from "../../judge/rules.ts";
import { decimalSymbols, fieldJudge, wantedTexts } from "../../judge/spellings.ts";
import { optionalSymbols } from "../../judge/symbols.ts";
import { unwantedRows } from "../../judge/where.ts";
import type { Texts } from "../../table/rows.ts";
import { decodeSeries } from "./layout.ts";
import { periodAround } from "./periods.ts";
import { dayZoneOf, type SeriesDataset } from "./settings.ts";

export interface Figure {
  row: number;
  /** The vendor's spelling of its symbol, which is empty for macro data. */
  spelling: string;
  field: string;
  period: Day;
  time: number;
  /** NaN where the file has none. */
  value: number;
  kept: Record<string, Cell>;
  /** `where` lets it through. */
  isWanted: boolean;
  verdicts: Verdict[];
}

export interface Figures {
  decoded: Decoded;
  symbols: Texts;
  figures: Figure[];
  /** The file does not say when its values came out, so their times follow from `lag`. */
  isLagged: boolean;
}

export async function readFigures(arrival: Arrival<SeriesDataset>): Promise<Figures> {
  const { dataset, path } = arrival;
  const { settings } = dataset;
  const { decoded, columns } = await decodeSeries(arrival);
  const dayZone = dayZoneOf(dataset);
  const lag = settings.lag === undefined ? undefined : parseDuration(settings.lag);
  const stated = await statedTimes(arrival, decoded);
  const isLagged = !stated && columns.some(({ vintage }) => vintage === undefined);
  if (isLagged) requireLag(dataset, columns);

  const symbols = optionalSymbols(dataset, decoded, path);
  const unwanted = unwantedRows(settings)?.(decoded);
  const names = [...wantedTexts(settings, decoded, "field"), ...columns.flatMap(({ field }) => field ?? [])];
  const [ofField, ofSymbol] = [fieldJudge(dataset, names), decimalSymbols(dataset, decoded)];
  const figures: Figure[] = [];
  for (let row = 0; row < decoded.rows; row++) {
    const period = decoded.numbers.period![row]!;
    const [spelling, kept] = [symbols.values[symbols.codes[row]!] ?? "", keptCells(settings, decoded, row)];
    const lagged =
      isLagged && !Number.isNaN(period) ? endOfDay(periodAround(period, settings.every).to, dayZone, lag) : Number.NaN;
    for (const { values, vintage, field = textAt(decoded, "field", row) ?? "" } of columns) {
      const ofName = ofField(field);
      if (!ofName) continue;
      const value = values[row]!;
      const time = stated?.[row] ?? (vintage === undefined ? lagged : endOfDay(vintage, dayZone));
      const figure: Figure = {
        row,
        spelling,
        field,
        period,
        time,
        value,
        kept,
        isWanted: !unwanted?.[row],
        verdicts: [],
      };
      // A value that has yet to come out need not say when it will.
      const isBlank = Number.isNaN(value) && decoded.faults[row]! <= FAULT.missing;
      if (!isBlank) figure.verdicts = [...faultsOf(arrival, decoded, figure, isLagged), ...ofName, ...ofSymbol(row)];
      if (!isBlank || isLagged) figures.push(figure);
    }
  }
  doubtBlankSymbols(dataset, decoded, figures);
  if (stated) doubtCopiedDates(dataset, decoded, figures);
  if (isLagged) doubtShortLag(dataset, figures);
  return { decoded, symbols, figures, isLagged };
}

async function statedTimes(arrival: Arrival<SeriesDataset>, decoded: Decoded): Promise<Float64Array | undefined> {
  if (!decoded.numbers.available_at) return undefined;
  const { dataset } = arrival;
  const dayZone = dayZoneOf(dataset);
  const times = await knownTimes(decoded, "available_at", dayZone, (fields) => decodeArrival(arrival, fields));
  // Unless it is asked for vintages, FRED's API gives the day of the request as both ends of every row's.
  const [until, ...others] = decoded.texts.until?.values ?? [];
  const isOfRequest =
    others.length === 0 &&
    times.every((time) => time === times[0]) &&
    !Number.isNaN(times[0] ?? Number.NaN) &&
    until === formatDay(zone(dayZone).dayAt(times[0]!));
  return isOfRequest && dataset.settings.lag !== undefined ? undefined : times;
}

function requireLag({ settings }: SeriesDataset, columns: { vintage: Day | undefined }[]): void {
  if (columns.some(({ vintage }) => vintage !== undefined)) {
    const message = "some columns of values have the date of a vintage in their headers, and some have none";
    throw new UnreadableFile("columns", message, "List under fields those of one sort.");
  }
  if (settings.lag !== undefined) return;
  throw new UnreadableFile(
    "columns",
    "nothing says when the values came out: no column is recognised as available_at, and lag is not set",
    "Set lag to how long after a period's end its value is public, such as lag: 14d with every: month, or name the column with columns: { available_at: HEADER }.",
  );
}

function faultsOf(
  { dataset, delivery }: Arrival<SeriesDataset>,
  decoded: Decoded,
  { row, field, period, time, value }: Figure,
  isLagged: boolean,
): Verdict[] {
  const { rules, settings } = dataset;
  if (decoded.faults[row] !== FAULT.none) return faultOf(decoded, row);
  if (Math.abs(value) === Infinity) return verdict(rules, "bad-value", `${lineOf(decoded, row)}: ${field} is infinite`);
  const begins = periodAround(period, settings.every).from;
  // A cautious lag may well end after the delivery.
  if ((isLagged ? begins * DAY : time) > delivery.knownAt + DAY) {
    const what = isLagged ? "is of a period that had not begun" : "came out in the future";
    return verdict(rules, "future-rows", `${lineOf(decoded, row)} ${what} when delivered`);
  }
  const day = zone(dayZoneOf(dataset)).dayAt(time);
  if (day >= begins) return [];
  const message = `${lineOf(decoded, row)} came out on ${formatDay(day)}, before its period began on ${formatDay(begins)}`;
  return verdict(rules, "released-early", message);
}

/** A signal that has lost its symbol would pass for macro data, which is true of every symbol. */
function doubtBlankSymbols({ rules }: SeriesDataset, decoded: Decoded, figures: Figure[]): void {
  const given = figures.filter(({ isWanted, value }) => isWanted && !Number.isNaN(value));
  const signals = new Set(given.flatMap(({ spelling, field }) => (spelling === "" ? [] : field)));
  for (const { spelling, field, row, verdicts } of given) {
    if (spelling !== "" || !signals.has(field)) continue;
    const message = `${lineOf(decoded, row)} has no symbol, though other values of ${field} have one`;
    verdicts.push(...verdict(rules, "missing-values", message));
  }
}

/** A time of day shows that a daily signal was really made on its own day. A longer period's is no better than its date. */
function doubtCopiedDates(dataset: SeriesDataset, decoded: Decoded, figures: Figure[]): void {
  const { every = "day" } = dataset.settings;
  const dayZone = dayZoneOf(dataset);
  const dated = figures.flatMap((figure) => {
    const { spelling, field, period, time, isWanted } = figure;
    if (!isWanted || Number.isNaN(period + time)) return [];
    const day = zone(dayZone).dayAt(time);
    const { from, to } = periodAround(period, every);
    const isOwnDate = time === endOfDay(day, dayZone) ? day === period || day === to : day === from && from < to;
    return [{ figure, owner: `${spelling}\n${field}`, period, isOwnDate }];
  });
  for (const { figure } of withCopiedDates(dated)) {
    const message = `${lineOf(decoded, figure.row)} came out on its period's own date, as does every value of ${figure.field}`;
    figure.verdicts.push(...verdict(dataset.rules, "released-with-period", message));
  }
}

/** So many dates in a row show how long a period is. */
const FEWEST_PERIODS = 3;

/** Dates that are all the first of a month name periods that run on to the next, and a value cannot sum one up before it ends. */
function doubtShortLag(dataset: SeriesDataset, figures: Figure[]): void {
  const given = figures.filter(({ isWanted, value, period }) => isWanted && !Number.isNaN(value + period));
  const local = zone(dayZoneOf(dataset));
  for (const [field, own] of groupBy(given, ({ field }) => field)) {
    const known = new Map(own.map(({ period, time }) => [period, local.dayAt(time)]));
    const periods = [...known.keys()].sort((a, b) => a - b);
    if (periods.length < FEWEST_PERIODS || periods.some((day) => periodAround(day, "month").from !== day)) continue;
    if (periods.slice(1).some((next, i) => known.get(periods[i]!)! >= next - 1)) continue;
    const [last, next] = periods.slice(-2) as [Day, Day];
    const message = `${field} for ${formatDay(last)} counts as known on ${formatDay(known.get(last)!)}, though the next period begins only on ${formatDay(next)}`;
    const verdicts = verdict(dataset.rules, "lag-within-period", message);
    // A warning keeps nothing out, so one is enough.
    const told = verdicts[0]?.severity === "error" ? own : [own.find(({ period }) => period === last)!];
    for (const figure of told) figure.verdicts.push(...verdicts);
  }
}
