import { remember } from "../../base/collections.ts";
import { DAY, formatDay } from "../../base/day.ts";
import { fingerprintText } from "../../base/hash.ts";
import { zone } from "../../base/zone.ts";
import type { Arrival, Judged } from "../../dataset/kind.ts";
import { type Verdict, verdict } from "../../dataset/rules.ts";
import { type Decoded, type Field, UnreadableFile } from "../../decode/types.ts";
import { decodeArrival } from "../../judge/decode.ts";
import { type Fact, faultOf, firstRivals, judgeFacts, linesOfFacts, textAt } from "../../judge/facts.ts";
import { headerList, SYMBOL_FIELD } from "../../judge/fields.ts";
import { knownTimes, withCopiedDates } from "../../judge/known-at.ts";
import { lineOf } from "../../judge/rules.ts";
import { decimalSymbols, fieldJudge, wantedTexts } from "../../judge/spellings.ts";
import { unwantedRows } from "../../judge/where.ts";
import { flattenCompanyFacts, SEC_ZONE } from "./companyfacts.ts";
import type { FigureDataset, Period } from "./settings.ts";

const FILED = headerList("filed at, accepted date, acceptance datetime, filed, filing date, date filed, publish date");
const PERIOD_END = headerList("period end, period end date, fiscal date ending, end date, end, date");

/** `wide` are the fields that may each have a column of their own. */
function fieldsOf(wide: string[], dayEndsIn: string): Record<string, Field> {
  const figure = (name: string): Field => ({ type: "number", aliases: [name], optional: true, nullable: true });
  return {
    symbol: SYMBOL_FIELD,
    period_end: { type: "date", aliases: PERIOD_END },
    period_start: { type: "date", aliases: ["period start", "start date", "start"], optional: true, nullable: true },
    period: { type: "text", aliases: ["period", "fiscal period", "timeframe"], optional: true, nullable: true },
    filed_at: { type: "instant", aliases: FILED, dayEndsIn },
    field: { type: "text", aliases: ["field", "concept", "metric", "tag", "item"], optional: true },
    value: { type: "number", aliases: ["value", "val", "valor"], optional: true },
    ...Object.fromEntries(wide.map((name) => [`fields.${name}`, figure(name)])),
  };
}

export async function readFundamentals(arrival: Arrival<FigureDataset>): Promise<Judged> {
  const { dataset, delivery } = arrival;
  const { fields: wanted, timezone } = dataset.settings;
  const { rules } = dataset;
  const flat = await flattenCompanyFacts(arrival.bytes);
  const dayZone = flat ? SEC_ZONE : (timezone ?? dataset.calendar.timezone);
  const asWritten = flat
    ? { members: undefined, columns: undefined, header: undefined, records: undefined, dateFormat: undefined }
    : {};
  const fields = fieldsOf(wanted ?? [], dayZone);
  const read = (own: Record<string, Field>): Promise<Decoded> =>
    decodeArrival({ ...arrival, bytes: flat ?? arrival.bytes }, own, asWritten);
  const decoded = await read(fields);
  const times = await knownTimes(decoded, "filed_at", dayZone, read);
  const days = times.map((time) => (Number.isNaN(time) ? time : zone(dayZone).dayAt(time)));
  // The SEC's dates are those of real filings.
  const copied = flat ? undefined : filedAtPeriodEnd(dataset, decoded, days);

  const figuresIn = figures(decoded, wanted);
  // The SEC's names are exact, and two taxonomies may spell one alike.
  const ofField = fieldJudge(dataset, flat ? [] : wantedTexts(dataset.settings, decoded, "field"));
  const ofSymbol = decimalSymbols(dataset, decoded);
  const topics = new Map<string, number>();
  const facts: Fact[] = [];
  for (let row = 0; row < decoded.rows; row++) {
    const [filed, day, end] = [times[row]!, days[row]!, decoded.numbers.period_end![row]!];
    const line = lineOf(decoded, row);
    const ofDates: Verdict[] = [];
    if (day < end) {
      const message = `${line} was filed on ${formatDay(day)}, before its period ended on ${formatDay(end)}`;
      ofDates.push(...verdict(rules, "filed-early", message));
    }
    // A count at a date can be filed that day, and a quarter's results cannot.
    const period = periodOf(decoded, row);
    if (copied?.has(row) || (day === end && period !== null && period !== "instant" && period !== "other")) {
      const others = copied?.has(row) ? ", as was every figure of its company" : "";
      const message = `${line} was filed on ${formatDay(day)}, the day its period ended${others}`;
      ofDates.push(...verdict(rules, "filed-at-period-end", message));
    }
    if (filed > delivery.knownAt + DAY) {
      ofDates.push(...verdict(rules, "future-rows", `${line} was filed in the future when delivered`));
    }
    for (const [field, value] of figuresIn(row)) {
      const ofName = ofField(field);
      if (!ofName) continue;
      const topic = remember(topics, field, () => fingerprintText(field) % 2 ** 31);
      const infinite = Math.abs(value) === Infinity ? verdict(rules, "bad-value", `${line}: ${field} is infinite`) : [];
      const cells = { period_end: end, filed_at: filed, field, value, period };
      const verdicts = [...faultOf(decoded, row), ...infinite, ...ofDates, ...ofName, ...ofSymbol(row)];
      facts.push({ row, day, topic, cells, verdicts });
    }
  }
  const judged = await judgeFacts(arrival, decoded, facts, (slice) => conflicts(dataset, decoded, slice));
  return flat ? judged : { ...judged, fields: soundFields(dataset, decoded, facts) };
}

function soundFields({ settings }: FigureDataset, decoded: Decoded, facts: Fact[]): string[] {
  const unwanted = unwantedRows(settings)?.(decoded);
  const sound = facts.filter(({ row, verdicts }) => verdicts.length === 0 && !unwanted?.[row]);
  return [...new Set(sound.map(({ cells }) => cells.field as string))];
}

/** The rows whose date of filing is only a copy of their period's end. */
function filedAtPeriodEnd({ settings }: FigureDataset, decoded: Decoded, days: Float64Array): Set<number> {
  const unwanted = unwantedRows(settings)?.(decoded);
  const dated = [...days.entries()].flatMap(([row, day]) => {
    const [period, owner] = [decoded.numbers.period_end![row]!, decoded.texts.symbol?.codes[row] ?? 0];
    return unwanted?.[row] || Number.isNaN(day + period) ? [] : [{ row, owner, period, isOwnDate: day <= period }];
  });
  // One that is earlier still is `filed-early`.
  return new Set([...withCopiedDates(dated)].flatMap(({ row, period }) => (days[row] === period ? [row] : [])));
}

/** One filing gives one figure for a field and a period. */
function conflicts({ rules }: FigureDataset, decoded: Decoded, slice: Fact[]): Verdict[] {
  const rivals = firstRivals(slice, ({ period_end, filed_at, period }) =>
    period === "other" ? undefined : `${period_end}/${filed_at}/${period}`,
  );
  if (!rivals) return [];
  const { field, period_end } = rivals[0].cells;
  const both = rivals.map(({ cells, row }) => `${cells.value} (${lineOf(decoded, row)})`).join(" and ");
  const message = `${field} for ${formatDay(period_end as number)} is filed at one time as ${both}`;
  return verdict(rules, "conflicting-figures", message, { lines: linesOfFacts(decoded, rivals) });
}

/** Each row's figures: one if the file has a column of field names, else one for each of `wanted`. */
function figures(decoded: Decoded, wanted: string[] | undefined): (row: number) => [field: string, value: number][] {
  const { value } = decoded.numbers;
  if (value && decoded.texts.field) return (row) => [[textAt(decoded, "field", row) ?? "", value[row]!]];
  const absent = wanted?.find((name) => !decoded.numbers[`fields.${name}`]);
  if (!wanted || absent !== undefined) {
    throw new UnreadableFile(
      "columns",
      wanted ? `there is no column ${absent}` : "no columns are recognised as field and value",
      "Name them with columns: { field: HEADER, value: HEADER }, or list under fields the columns that each hold one.",
    );
  }
  return (row) =>
    wanted
      .map((name): [string, number] => [name, decoded.numbers[`fields.${name}`]![row]!])
      .filter(([, amount]) => !Number.isNaN(amount) || decoded.faults[row]);
}

/** By the number of quarters. Fiscal quarters run from 12 to 16 weeks, and years 52 or 53. */
const LENGTHS: [Period, number, number][] = [
  ["instant", 0, 0],
  ["quarter", 80, 120],
  ["half", 160, 200],
  ["nine-months", 245, 290],
  ["year", 350, 380],
];

function periodOf(decoded: Decoded, row: number): Period | null {
  const days = decoded.numbers.period_end![row]! - (decoded.numbers.period_start?.[row] ?? Number.NaN);
  if (!Number.isNaN(days)) return LENGTHS.find(([, least, most]) => days >= least && days <= most)?.[0] ?? "other";
  const written = textAt(decoded, "period", row)?.toLowerCase();
  if (written === undefined) return null;
  const quarters = quartersIn(written);
  if (quarters !== undefined) return LENGTHS[quarters]?.[0] ?? "other";
  if (/(^|\W|\d)q[1-4]?(\W|$)|quarter/.test(written)) return "quarter";
  if (/^(fy\W*\d*|y|a|annual|year|yearly)$/.test(written)) return "year";
  return /^h[12]$/.test(written) ? "half" : (LENGTHS.find(([period]) => period === written)?.[0] ?? "other");
}

/** For `9M`, `six months` and `Q3 YTD`. NaN for a year to date that does not say how far. */
function quartersIn(written: string): number | undefined {
  const months = /(?:^|\W)(3|6|9|12|three|six|nine|twelve)\W?m(?:onths?)?(?![a-z])/.exec(written)?.[1];
  if (months) return Number(months) / 3 || ["three", "six", "nine", "twelve"].indexOf(months) + 1;
  if (!/ytd|year\W?to\W?date|cumul/.test(written)) return undefined;
  return /h1|1h/.test(written)
    ? 2
    : Number(/q([1-4])(?!\d)|(?<!\d)([1-4])q/.exec(written)?.slice(1).join("") ?? Number.NaN);
}
