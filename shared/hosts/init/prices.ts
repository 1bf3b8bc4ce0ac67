/** The settings of a dataset of bars or ticks. */

import { groupBy } from "../../base/collections.ts";
import { formatDay, MINUTE } from "../../base/day.ts";
import { UsageError } from "../../base/errors.ts";
import { grouped } from "../../base/text.ts";
import { dayAhead } from "../../judge/prices/overnight.ts";
import { hintOf } from "./calendars.ts";
import { inferDaily } from "./daily.ts";
import type { Series } from "./digest.ts";
import { timesAsked } from "./download.ts";
import { type Answers, AS_TOLD, type Draft, isTicks, setKey, settingOf } from "./draft.ts";
import { isFeed } from "./feeds.ts";
import { sessionAt } from "./fit.ts";
import { formatInterval } from "./groups.ts";
import { inferBarHours, inferFeedHours, inferTradeHours } from "./hours.ts";
import { inferClock, type Times } from "./intraday.ts";
import { dateIn, withoutDates } from "./names.ts";
import { askSeries, withoutSpreads } from "./rows.ts";
import type { PriceSample } from "./sample.ts";
import { headerAmong, SIGNS } from "./signs.ts";
import { inferSource, namedSymbols, type Survey } from "./source.ts";
import { datingOf, inferSpan, type Placement } from "./span.ts";

/** `interval` is that of bars. Returns the files that the dataset takes in. */
export async function draftPrices(
  draft: Draft,
  samples: PriceSample[],
  interval: number | undefined,
  survey: Survey,
): Promise<string[]> {
  const { answers } = survey;
  const { kind, daily, headers, name } = samples[0]!;
  if (kind === "bars") {
    if (!interval) throw new UsageError(`${name} has too few bars to show their length. Give it with --interval.`);
    const why = daily ? "a row a day" : "the usual step from one bar to the next";
    setKey(draft, "interval", formatInterval(interval), answers.interval ? AS_TOLD : why);
  }
  const named = namedSymbols(samples, answers);
  const spelt = named.map((symbol) => symbol ?? answers.symbol);
  const hint = hintOf(samples, spelt);
  const series = new Set(samples.map(({ file }) => withoutDates(file)));
  const unread = survey.unread.flatMap((file) => (series.has(withoutDates(file)) ? dateIn(file)! : []));
  const placement = daily
    ? inferDaily(draft, samples, { hint, unread }, answers)
    : inferIntraday(draft, samples, spelt, { interval: interval ?? 5 * MINUTE, hint, unread }, answers);
  const dating = datingOf(samples, placement);
  const files = inferSource(draft, samples, named, dating, survey);
  inferSpan(draft, samples, placement, { dating, files, asked: await timesAsked(samples, survey) }, survey);
  if (!answers.symbol) boundSymbols(draft, samples, named, placement);
  inferScale(draft, samples, answers);
  if (!answers.where) withoutSpreads(draft, samples);
  if (!answers.where && kind === "bars") await askSeries(draft, samples);
  draft.symbols = [...new Set(samples.flatMap((sample, i) => sample.symbols ?? spelt[i] ?? []))];
  if (kind === "quotes") draftQuotes(draft, samples[0]!);
  if (daily && headerAmong(headers, [...SIGNS.split, ...SIGNS.dividend])) {
    draft.notes.push("The files also state splits or dividends, which init --kind actions makes a dataset of.");
  }
  return files;
}

function draftQuotes(draft: Draft, { habits, headers }: PriceSample): void {
  if (habits.oneSided)
    setKey(draft, "emptySide", "unchanged", `${habits.vendor} leaves out the side that has not changed`);
  if (headerAmong(headers, ["bid_px_01", "bids[1].price", "bid price 2"]))
    draft.notes.push("The files have several levels of the book, of which the first is loaded.");
  if (habits.schema?.startsWith("t"))
    draft.notes.push("The files also have trades, which init --kind trades makes a dataset of.");
}

/** Each symbol's bars from its earliest table on, so that the first of them make whole sessions however those are cut. */
function inOrder(samples: PriceSample[], named: (string | undefined)[], which: "busiest" | "typical"): Series[] {
  const all = samples.map((sample, i) => ({ sample, symbol: sample[which].symbol ?? named[i] }));
  const byTime = all.toSorted((a, b) => a.sample.first - b.sample.first);
  // The median symbol of a market's morning is not that of its afternoon, but the two show one session.
  for (const [i, own] of byTime.entries()) {
    const before = byTime[i - 1];
    const isWide = before && [before, own].every(({ sample }) => (sample.symbols?.length ?? 0) > 1);
    if (isWide && before.sample.last < own.sample.first) own.symbol = before.symbol;
  }
  return [...groupBy(all, ({ symbol }) => symbol).values()]
    .flatMap((own) => own.sort((a, b) => a.sample.first - b.sample.first))
    .map(({ sample, symbol }) => ({ ...sample[which], symbol }));
}

function inferIntraday(
  draft: Draft,
  samples: PriceSample[],
  named: (string | undefined)[],
  { interval, hint, unread }: Pick<Times, "interval" | "hint" | "unread">,
  answers: Answers,
): Placement {
  const { kind, habits, columns } = samples[0]!;
  const header = columns.ts!.find((name) => /^(open.?time|start.?time|window.?start)$/i.test(name));
  const known = isTicks(kind) ? "start" : (answers.label ?? (habits.starts || header ? "start" : undefined));
  const times: Times = {
    samples,
    busiest: inOrder(samples, named, "busiest"),
    typical: inOrder(samples, named, "typical"),
    interval,
    hint,
    unread,
    label: known,
  };
  const fit = inferClock(draft, times, answers);
  const settled = header ? `the header ${header} says so` : `the layout is ${habits.vendor}'s`;
  if (kind === "trades") inferTradeHours(draft, times, fit);
  if (isFeed(kind)) inferFeedHours(draft, times, fit);
  const label = isTicks(kind) ? "start" : inferBarHours(draft, times, fit, settled, answers);
  const clock = { ...fit, label, interval, cutZone: fit.timezone ?? answers.timezone ?? "UTC" };
  return {
    calendar: fit.calendar,
    clock,
    sessions: ({ first, last }) =>
      [sessionAt(clock, first), sessionAt(clock, last)].map((day) =>
        isFeed(kind) ? dayAhead(fit.calendar, day) : day,
      ),
  };
}

/** A listed symbol is expected in every session, so one whose files cover fewer is given its own dates. */
function boundSymbols(draft: Draft, samples: PriceSample[], named: (string | undefined)[], placement: Placement): void {
  const setting = draft.settings.find(({ key }) => key === "symbols");
  if (!setting) return;
  const [start, end] = [settingOf(draft, "start") as string, settingOf(draft, "end") as string | undefined];
  const lives = (setting.value as string[]).map((symbol) => {
    const own = samples.filter((_, i) => named[i]!.toUpperCase() === symbol.toUpperCase());
    const days = own.flatMap(placement.sessions).sort((a, b) => a - b);
    const [from, to] = [formatDay(days[0]!), formatDay(days.at(-1)!)];
    return [symbol, { ...(from > start && { from }), ...(end && to < end && { to }) }] as const;
  });
  if (lives.some(([, life]) => Object.keys(life).length > 0)) setting.value = Object.fromEntries(lives);
}

function inferScale(draft: Draft, samples: PriceSample[], answers: Answers): void {
  const { wholePrice, habits } = samples[0]!;
  const allWhole = (least: number): boolean =>
    samples.every((sample) => Math.abs(sample.wholePrice ?? Number.NaN) >= least);
  if (answers.priceScale) setKey(draft, "priceScale", answers.priceScale, AS_TOLD);
  // Databento also writes plain prices, which may all be whole in a few rows.
  else if (habits.scale && allWhole(habits.scale === 0.0001 ? 0 : 1e7)) {
    const why = `the layout is ${habits.vendor}'s, so ${wholePrice} is ${wholePrice! / Math.round(1 / habits.scale)}`;
    setKey(draft, "priceScale", habits.scale, why);
  } else if (!habits.vendor && allWhole(10_000)) {
    draft.questions.push({
      key: "priceScale",
      question: "Are the prices scaled? Unless this is set, they are loaded as written.",
      evidence: `Every one is a whole number, such as ${grouped(wholePrice!)}.`,
      suggestion: 0.0001,
      option: "--price-scale",
    });
  }
}
