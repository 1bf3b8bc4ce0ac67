/** What the headers of a series mean. */

import { type Day, dayOf } from "../../base/day.ts";
import { normalize } from "../../decode/columns.ts";
import { DATE_FIELD, headerList } from "../../judge/fields.ts";

const RELEASE_DATE = headerList(`release date, publication date, publish date, pub date, available date, realtime start,
  realtime start date, vintage date, vintage`);

export const HEADERS = {
  period: [
    ...headerList(`period, observation date, period start date, period end, time period, reference period,
      reference date, obs date`),
    ...DATE_FIELD.aliases,
    ...headerList("week, week ending, month, quarter"),
  ],
  available_at: [
    ...headerList(`available at, released at, published at, known at, release datetime, release timestamp,
      release time, publication time, available, released, published`),
    ...RELEASE_DATE,
  ],
  releaseDate: RELEASE_DATE,
  /** The last day on which a value stood. The next vintage says as much. */
  until: headerList("realtime end, realtime end date"),
  field: headerList("field, series id, series, indicator, signal, variable, metric"),
  value: headerList("value, obs value, val, valor"),
} satisfies Record<string, string[]>;

const DATES = new Set([...HEADERS.period, ...HEADERS.available_at, ...HEADERS.until].map(normalize));

/** Neither a date, nor the index that pandas writes. */
export function mayHoldValues(header: string): boolean {
  return !/^(unnamed: \d+|__index_level_\d+__|)$/i.test(header) && !DATES.has(normalize(header));
}

/** ALFRED calls the column of one vintage `GDP_20240125`. */
export function vintageIn(header: string): { field: string; day: Day } | undefined {
  const [, field, year, month, date] = /^(.+)_((?:19|20)\d\d)-?(\d\d)-?(\d\d)$/.exec(header) ?? [];
  const day = dayOf(Number(year), Number(month), Number(date));
  return field === undefined || Number.isNaN(day) ? undefined : { field, day };
}
