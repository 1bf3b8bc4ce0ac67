import { remember } from "../../base/collections.ts";
import { type Day, formatDay } from "../../base/day.ts";
import { fingerprintText } from "../../base/hash.ts";
import { zone } from "../../base/zone.ts";
import type { Arrival, Judged } from "../../dataset/kind.ts";
import type { Newest } from "../../dataset/logs.ts";
import { furthest } from "../../dataset/newest.ts";
import { SLICE_STATUS, sliceStatusOf, type Verdict, verdict } from "../../dataset/rules.ts";
import type { Decoded } from "../../decode/types.ts";
import { type Fact, firstRivals, judgeFacts, linesOfFacts } from "../../judge/facts.ts";
import { lineOf } from "../../judge/rules.ts";
import { livesOf } from "../../judge/symbols.ts";
import { readFigures } from "./figures.ts";
import { dayZoneOf, type SeriesDataset } from "./settings.ts";
import { withRevisions } from "./vintages.ts";

export async function readSeries(arrival: Arrival<SeriesDataset>): Promise<Judged> {
  const { dataset } = arrival;
  const { decoded, symbols, figures, isLagged } = await readFigures(arrival);
  const local = zone(dayZoneOf(dataset));
  const dayAt = (time: number): Day => (Number.isNaN(time) ? time : local.dayAt(time));
  const topics = new Map<string, number>();
  const facts = (isLagged ? await withRevisions(arrival, figures) : figures)
    .filter(({ value, verdicts }) => !Number.isNaN(value) || verdicts.length > 0)
    .map(({ row, field, period, time, value, kept, verdicts }): Fact => {
      const topic = remember(topics, field, () => fingerprintText(field) % 2 ** 31);
      return { row, day: dayAt(time), topic, cells: { period, available_at: time, field, value }, kept, verdicts };
    });
  const judged = judgeFacts(arrival, decoded, facts, (slice) => conflicts(dataset, decoded, slice), symbols);

  const sound = figures.filter(
    ({ isWanted, spelling, value, verdicts }) =>
      isWanted &&
      !Number.isNaN(value) &&
      sliceStatusOf(dataset.rules, verdicts) !== SLICE_STATUS.broken &&
      livesOf(dataset.settings, spelling).length > 0,
  );
  // The revision of a period that has rolled off does not show where the file starts.
  const first = dayAt(sound.reduce((least, { time }) => Math.min(least, time), sound[0]?.time ?? Number.NaN));
  if (judged.sessions && isLagged && first > judged.sessions[0]) judged.sessions[0] = first;
  // A mistyped year must not keep the series fresh until then, nor a mistyped field be expected to go on.
  const dates = sound
    .filter(({ verdicts }) => verdicts.every(({ rule }) => rule !== "released-early" && rule !== "stray-spelling"))
    .map(({ field, period, time }): Newest => [field, period, dayAt(time)]);
  const newest = furthest(dates, (own) => own);
  return { ...judged, newest, fields: newest.map(([field]) => field) };
}

/** One release gives one value for a field and a period. */
function conflicts({ rules }: SeriesDataset, decoded: Decoded, slice: Fact[]): Verdict[] {
  const rivals = firstRivals(slice, ({ period, available_at, field }) => `${period}/${available_at}/${field}`);
  if (!rivals) return [];
  const { field, period } = rivals[0].cells;
  const both = rivals.map(({ cells, row }) => `${cells.value} (${lineOf(decoded, row)})`).join(" and ");
  const message = `${field} for ${formatDay(period as Day)} came out at one time as ${both}`;
  return verdict(rules, "conflicting-values", message, { lines: linesOfFacts(decoded, rivals) });
}
