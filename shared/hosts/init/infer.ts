/** From some vendor files to the datasets that would load them. */

import fs from "node:fs";
import { dirname, relative, resolve, sep } from "node:path";
import { groupBy, sum } from "../../base/collections.ts";
import { DAY, type Day, formatDay, HOUR, MINUTE, SECOND } from "../../base/day.ts";
import { UsageError } from "../../base/errors.ts";
import { walk } from "../../base/files.ts";
import { LIMITS } from "../../base/limits.ts";
import { count, grouped, some } from "../../base/text.ts";
import type { Calendar } from "../../calendar/types.ts";
import { compilePattern } from "../../dataset/pattern.ts";
import { UnreadableFile } from "../../decode/types.ts";
import { type Answers, AS_TOLD, type Draft, setKey } from "./draft.ts";
import { dayIn, intervalOf } from "./fit.ts";
import { dateIn, templatesOf } from "./paths.ts";
import { readSample, type Sample } from "./sample.ts";
import { inferTimes } from "./times.ts";

export interface Inference {
  /** An absolute path. */
  inbox: string;
  datasets: Draft[];
  /** The files that could not be read as bars. */
  skipped: { file: string; reason: string }[];
}

/** What all the datasets are inferred from, besides their own files. */
type Survey = Omit<Inference, "datasets"> & { answers: Answers; now: number };

/** Files that end longer ago than this are history, and no later session is expected of them. */
const LIVE_DAYS = 14;

/** The options of `init` for the settings that a remedy may name. */
const OPTIONS: [RegExp, string][] = [
  [/\bcolumns[:.]/, "--column NAME=HEADER"],
  [/\b(with|in) header\b/, "--header NAME,NAME,…"],
  [/\bdateFormat\b/, "--date-format"],
  [/\bdecimal:/, "--decimal"],
];

function withOptions(remedy: string): string {
  const options = OPTIONS.filter(([setting]) => setting.test(remedy)).map(([, option]) => option);
  return options.length > 0 ? `${remedy} With init, that is ${options.join(" or ")}.` : remedy;
}

export async function infer(paths: string[], answers: Answers, now: number): Promise<Inference> {
  const files = [...new Set(paths.flatMap(expand))].sort();
  if (files.length === 0) throw new UsageError(`There are no files in ${some(paths)}.`);
  const inbox = inboxOf(files, answers);
  const { columns, header, dateFormat, decimal } = answers;
  const given = Object.fromEntries(
    Object.entries({ columns, header, dateFormat, decimal }).filter(([, value]) => value),
  );
  const samples: Sample[] = [];
  const skipped: Inference["skipped"] = [];
  for (const file of files) {
    const name = relative(inbox, file).split(sep).join("/");
    try {
      if (fs.statSync(file).size > LIMITS.whole.bytes) {
        throw new UnreadableFile(
          "too-large",
          "the file is too large to take as a sample",
          "Give init its first lines, or a smaller file.",
        );
      }
      samples.push(await readSample(name, fs.readFileSync(file), given, dateIn(name)));
    } catch (error) {
      if (!(error instanceof UnreadableFile)) throw error;
      skipped.push({ file: name, reason: `${error.message}. ${withOptions(error.remedy)}` });
    }
  }
  if (samples.length === 0) {
    const lines = skipped.slice(0, 5).map(({ file, reason }) => `${file}: ${reason}`);
    throw new UsageError(["No file could be read as bars, so nothing was written.", ...lines].join("\n"));
  }

  const alike = groupBy(samples, (sample) => {
    const { layout, reading, zoneless, daily } = sample;
    return JSON.stringify([layout.columns, reading, zoneless, daily || intervalOf(sample)]);
  });
  const datasets = [...alike.values()].map((group) => draftDataset(group, { inbox, skipped, answers, now }));
  for (const [, twins] of groupBy(datasets, ({ name }) => name.toLowerCase())) {
    if (twins.length > 1) for (const [i, draft] of twins.entries()) draft.name += `_${i + 1}`;
  }
  return { inbox, datasets, skipped };
}

function expand(path: string): string[] {
  const stats = fs.statSync(path, { throwIfNoEntry: false });
  if (!stats) throw new UsageError(`${path} does not exist.`);
  if (!stats.isDirectory()) return [resolve(path)];
  const hidden = (name: string): boolean => /(^|\/)\./.test(name);
  return walk(path, (folder) => !hidden(folder)).flatMap((name) => (hidden(name) ? [] : [resolve(path, name)]));
}

/** The deepest folder that holds them all, and stands above any folder that is named after a date or the symbol. */
function inboxOf(files: string[], { symbol }: Answers): string {
  let inbox = dirname(files[0]!);
  while (!files.every((file) => !relative(inbox, file).startsWith(`..${sep}`))) inbox = dirname(inbox);
  const nameless = !symbol && files.every((file) => /[\\/][\d-]+_(trade|quote)\.\w+$/.test(file));
  if (nameless && files.every((file) => dirname(file) === inbox)) return dirname(inbox);
  return inbox.replace(/[\\/](\w+=)?(19|20)\d\d([-\\/]?\d\d){0,2}$/, "") || inbox;
}

function draftDataset(samples: Sample[], survey: Survey): Draft {
  const { answers, now } = survey;
  const [sample] = samples as [Sample];
  const step = samples.reduce((least, each) => Math.min(least, intervalOf(each)), Infinity);
  if (sample.daily && step >= 7 * DAY && sample.bars.length > 3) {
    throw new UsageError(`${sample.name} has a bar every ${step / DAY} days. barlake loads daily and intraday bars.`);
  }
  if (step % SECOND !== 0)
    throw new UsageError(`${sample.name} has times less than a second apart: these are not bars.`);
  const interval = sample.daily ? DAY : step;
  const units = Object.entries({ d: DAY, h: HOUR, m: MINUTE, s: SECOND });
  const [unit, size] = units.find(([, size]) => interval % size === 0)!;
  const written = `${interval / size}${unit}`;
  const draft: Draft = {
    name: answers.name ?? (sample.daily ? "daily" : `bars_${written}`),
    files: samples.length,
    rows: sum(samples, ({ rows }) => rows),
    columns: sample.layout.columns,
    settings: [],
    questions: [],
  };
  setKey(draft, "kind", "bars", "");
  setKey(draft, "interval", written, sample.daily ? "a row a day" : "the usual step from one bar to the next");
  const calendar = inferTimes(draft, samples, interval, answers);
  const named = inferSource(draft, samples, survey);
  const days = samples.flatMap((each) => [each.first, each.last].map((time) => dayIn(calendar, each, time)));
  inferRange(draft, calendar, named ?? days, now);
  inferReading(draft, samples, answers);
  return draft;
}

/** Sets `source` and the symbols. If files are named by session, returns the dates of all that match, sampled or not. */
function inferSource(draft: Draft, samples: Sample[], { inbox, skipped, answers }: Survey): Day[] | undefined {
  const inColumn = samples[0]!.symbols !== undefined;
  const { each, general, dated } = templatesOf(samples, !inColumn && !answers.symbol);
  const shown = new Set([...samples.map(({ name }) => name), ...skipped.map(({ file }) => file)]);
  const matches = (paths: string[]): string[] => {
    const { match, depth } = compilePattern(paths);
    const within = (folder: string): boolean => folder.split("/").length - 1 <= depth;
    return walk(inbox, within).filter((name) => match(name));
  };
  const strangers = (paths: string[]): string[] => (dated ? [] : matches(paths).filter((name) => !shown.has(name)));

  // A history file's neighbours in a folder of downloads may be anything, so they are not taken in unasked.
  const paths = strangers(general).length === 0 ? general : each;
  const { match } = compilePattern(paths);
  const matched = matches(paths);
  const why = dated ? `a file per session; ${count(matched.length, "file")} there now` : "";
  setKey(draft, "source", { type: "files", path: paths.length === 1 ? paths[0] : paths }, why);

  const inNames = [...new Set(samples.flatMap(({ name }) => match(name)?.symbol ?? []))];
  const others = strangers(paths);
  if (answers.symbol) setKey(draft, "symbols", [answers.symbol], AS_TOLD);
  else if (inColumn) draft.columns = { symbol: draft.columns.symbol!, ...draft.columns };
  else if (samples.some(({ name }) => match(name)?.symbol === undefined)) {
    const question = "Neither a column nor the file's name gives the symbol. Which is it?";
    draft.questions.push({ key: "symbols", question, evidence: "", suggestion: ["AAPL"], option: "--symbol" });
  } else {
    const lower = inNames.every((symbol) => symbol === symbol.toLowerCase() && /[a-z]/.test(symbol));
    const symbols = inNames.map((symbol) => (lower ? symbol.toUpperCase() : symbol));
    draft.columns = { symbol: [`the file's name (${some(symbols)})`], ...draft.columns };
    if (lower) setKey(draft, "rename", { upperCase: true }, `${inNames[0]} becomes ${symbols[0]}`);
    if (others.length > 0) setKey(draft, "symbols", symbols, `remove this to load ${some(others)} too`);
  }
  return dated ? matched.map((name) => match(name)!.span!.from) : undefined;
}

function inferRange(draft: Draft, calendar: Calendar, days: Day[], now: number): void {
  const sorted = days.toSorted((a, b) => a - b);
  const [first, last] = [sorted[0]!, Math.min(sorted.at(-1)!, calendar.last)];
  if (last < calendar.first || first > calendar.last) {
    throw new UsageError(
      `The files begin on ${formatDay(first)} and lie outside ${calendar.name}. Try --calendar weekdays.`,
    );
  }
  const early = `where the calendar begins; rows from ${formatDay(first)} until then are left out`;
  setKey(draft, "start", formatDay(Math.max(first, calendar.first)), first < calendar.first ? early : "the first date");
  if (last < calendar.dayAt(now) - LIVE_DAYS) {
    setKey(draft, "end", formatDay(last), "the last date; remove this if more will come, or it will be ignored");
  }
}

const READING_EVIDENCE: Record<string, string> = {
  header: "the file has none; read so, highs and lows enclose opens and closes",
  records: "where the rows are",
  columns: "the file has no volumes",
  dateFormat: "milliseconds since midnight, with the date in the path",
};

function inferReading(draft: Draft, samples: Sample[], answers: Answers): void {
  const { reading, wholePrice, lean } = samples[0]!;
  for (const [key, value] of Object.entries(reading)) {
    setKey(draft, key, value, answers[key as keyof Answers] ? AS_TOLD : READING_EVIDENCE[key]!);
  }
  if (answers.priceScale) setKey(draft, "priceScale", answers.priceScale, AS_TOLD);
  else if (lean)
    setKey(draft, "priceScale", 0.0001, `the layout is Lean's, so ${wholePrice} is ${wholePrice! / 10_000}`);
  else if (samples.every((sample) => sample.wholePrice !== undefined && sample.wholePrice >= 10_000)) {
    draft.questions.push({
      key: "priceScale",
      question: "Are the prices scaled? Unless this is set, they are loaded as written.",
      evidence: `Every one is a whole number, such as ${grouped(wholePrice!)}.`,
      suggestion: 0.0001,
      option: "--price-scale",
    });
  }
}
