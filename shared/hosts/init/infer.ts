/** From some vendor files to the datasets that would load them. */

import { groupBy, sum } from "../../base/collections.ts";
import { UsageError } from "../../base/errors.ts";
import { byteOrder } from "../../base/text.ts";
import { compilePattern } from "../../dataset/pattern.ts";
import { UnreadableFile } from "../../decode/types.ts";
import { suggestContinuous } from "./contracts.ts";
import { noteConditions } from "./download.ts";
import { type Answers, AS_TOLD, type Draft, type Reading, setKey } from "./draft.ts";
import { formatInterval, type Group, groupsOf, isPrices, layoutKey } from "./groups.ts";
import { findFiles } from "./inbox.ts";
import { sideIn } from "./names.ts";
import { draftPrices } from "./prices.ts";
import { readFiles } from "./read.ts";
import { draftReference } from "./reference.ts";
import type { PriceSample, ReferenceSample, Sample } from "./sample.ts";
import type { Survey } from "./source.ts";
import { type Trial, tryDraft } from "./trial.ts";
import { watchTheRest } from "./watch.ts";

export interface Inference {
  /** An absolute path. */
  inbox: string;
  datasets: (Draft & { trial: Trial })[];
  /** The files that no dataset was made of. */
  skipped: { file: string; reason: string }[];
  /** Those that only describe a download. */
  passedOver: string[];
}

/** The options of `init` for the settings that a remedy may name. */
const OPTIONS: [RegExp, string][] = [
  [/\bcolumns[:.]|\b[Uu]nder columns/, "--column NAME=HEADER"],
  [/\b(with|in) header\b/, "--header NAME,NAME,…"],
  [/\bdateFormat\b/, "--date-format"],
  [/\bdecimal:/, "--decimal"],
  [/\bset delimiter\b/, "--delimiter"],
  [/\brecords\b/, "--records"],
  [/\bwhere:/, "--where HEADER=VALUE"],
  [/\btimezone\b/, "--timezone"],
  [/\blabel:/, "--label"],
];

function reasonOf({ message, remedy }: { message: string; remedy: string }): string {
  const options = OPTIONS.filter(([setting]) => setting.test(remedy)).map(([, option]) => option);
  return `${message}. ${remedy}${options.length > 0 ? ` With init, that is ${options.join(" or ")}.` : ""}`;
}

/** The rules that refuse a file for want of a setting. The others say that it is damaged. */
const WANTS_SETTING = ["columns", "time-zone", "ambiguous-format"];

/** `file` is where the configuration is to be written. */
export async function infer(paths: string[], answers: Answers, file: string, now: number): Promise<Inference> {
  const shown = findFiles(paths, answers);
  const { inbox } = shown;
  const { samples, refused, aside, unread } = await readFiles(shown, answers);
  const skipped = refused.map(({ table, error }) => ({ file: table.name, reason: reasonOf(error) }));
  const others = refused.flatMap(({ table, error }) => (WANTS_SETTING.includes(error.rule) ? table : []));
  const tables = [...samples, ...others, ...aside];
  const sound = new Set(tables.map((table) => table.file));
  const members = tables.flatMap((table) => (table.name === table.file ? [] : table.name));
  const survey: Survey = { inbox, answers, now, shown: new Set(shown.files), sound, members, unread, aside };

  const datasets: Inference["datasets"] = [];
  const samplesOf = new Map<Draft, Sample[]>();
  for (const group of groupsOf(samples, answers)) {
    try {
      const { draft, samples: own } = await withSeries(group, survey);
      const trial = await tryDraft(draft, own, inbox, file);
      // Where only the first line vouched for a header, values that cannot be read disprove it.
      const refusal = trial.problems.find(
        ({ rule }) => WANTS_SETTING.includes(rule) || (rule === "bad-value" && own[0]!.isGuessed),
      );
      if (refusal && trial.rows === 0) throw new UnreadableFile("columns", refusal.message, refusal.remedy);
      datasets.push({ ...draft, trial });
      samplesOf.set(datasets.at(-1)!, own);
    } catch (error) {
      if (!(error instanceof UnreadableFile)) throw error;
      skipped.push(...group.samples.map(({ name }) => ({ file: name, reason: reasonOf(error) })));
    }
  }
  if (datasets.length === 0) {
    const lines = [...groupBy(skipped, ({ reason }) => reason).values()].map(([one]) => `${one!.file}: ${one!.reason}`);
    throw new UsageError(["No file could be loaded, so nothing was written.", ...lines.slice(0, 5)].join("\n"));
  }
  for (const [, twins] of groupBy(datasets, ({ name }) => name.toLowerCase())) {
    if (twins.length > 1) for (const [i, draft] of twins.entries()) draft.name += `_${i + 1}`;
  }
  // These notes name their dataset, so they wait for the numbers.
  for (const [draft, own] of samplesOf) {
    suggestContinuous(draft);
    await noteConditions(draft, own, survey);
  }
  const passedOver = aside.map(({ name }) => name);
  watchTheRest(datasets, survey, [...skipped.map(({ file }) => file), ...passedOver]);
  const empty = new Set(refused.flatMap(({ table, error }) => (error.rule === "empty-file" ? table.name : [])));
  const content = datasets.filter(({ trial }) => trial.problems.every(({ rule }) => rule !== "empty-file"));
  // A list of actions with no rows is no problem, nor is a holiday's file.
  const { match } = compilePattern(content.flatMap(({ paths = [] }) => paths));
  return { inbox, datasets, skipped: skipped.filter(({ file }) => !(empty.has(file) && match(file))), passedOver };
}

/** One file of a series stands for those beside it, which then have their say in the settings. */
async function withSeries(group: Group, survey: Survey): Promise<{ draft: Draft; samples: Sample[] }> {
  const { draft, files } = await draftDataset(group, survey);
  const unshown = files.filter((file) => !survey.shown.has(file));
  const more = await readFiles({ inbox: survey.inbox, files: unshown }, survey.answers);
  const alike = more.samples.filter((sample) => layoutKey(sample) === layoutKey(group.samples[0]!));
  const grown = groupsOf([...group.samples, ...alike], survey.answers).find(
    ({ samples }) => samples[0] === group.samples[0],
  )!;
  if (grown.samples.length <= group.samples.length) return { draft, samples: group.samples };
  const samples = grown.samples.sort((a, b) => byteOrder(a.name, b.name));
  const wider = { ...survey, unread: [...survey.unread, ...more.unread] };
  return { draft: (await draftDataset(grown, wider)).draft, samples };
}

async function draftDataset({ samples, interval }: Group, survey: Survey): Promise<{ draft: Draft; files: string[] }> {
  const [sample] = samples as [Sample];
  const { kind, columns, name } = sample;
  const ofBars = interval && (formatInterval(interval) === "1d" ? "daily" : `bars_${formatInterval(interval)}`);
  const side = isPrices(sample) && sideIn(name);
  const { schema } = sample.habits;
  const variety = side || (kind === "quotes" && schema !== "mbp-1" && schema?.replace("-", "_"));
  const draft: Draft = {
    name: survey.answers.name ?? `${ofBars || kind}${variety ? `_${variety}` : ""}`,
    files: new Set(samples.map(({ file }) => file)).size,
    rows: sum(samples, ({ rows }) => rows),
    columns,
    settings: [],
    questions: [],
    notes: [],
  };
  setKey(draft, "kind", kind, survey.answers.kind ? AS_TOLD : "");
  const files = isPrices(sample) ? await draftPrices(draft, samples as PriceSample[], interval, survey) : [];
  if (!isPrices(sample)) draftReference(draft, samples as ReferenceSample[], survey);
  setReading(draft, sample, survey.answers);
  return { draft, files };
}

function setReading(draft: Draft, { reading, habits }: Sample, answers: Answers): void {
  const { volume } = reading.columns ?? {};
  const known = habits.vendor ? `the layout is ${habits.vendor}'s` : "read so, highs and lows enclose opens and closes";
  const evidence: Partial<Record<keyof Reading, string>> = {
    header: `the file has none; ${known}`,
    records: "where the rows are",
    columns:
      volume === null ? "the file has no volumes" : volume ? "the volume is 0 throughout, so ticks are counted" : "",
    dateFormat: "the time since midnight, with the date in the path",
    where: "the executions, among the messages about orders",
  };
  for (const [key, value] of Object.entries(reading) as [keyof Reading, unknown][]) {
    const isSet = draft.settings.some((setting) => setting.key === key);
    if (!isSet) setKey(draft, key, value, answers[key] ? AS_TOLD : evidence[key]!);
  }
}
