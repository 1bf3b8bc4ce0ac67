/** A dataset's `source`, and where its symbols come from. */

import { dirname } from "node:path/posix";
import { count, some } from "../../base/text.ts";
import { compilePattern } from "../../dataset/pattern.ts";
import { type Answers, AS_TOLD, type Draft, setKey, settingOf } from "./draft.ts";
import { matching, type Table } from "./inbox.ts";
import { JOB, leanRootIn, withoutDates } from "./names.ts";
import { asLoaded, type Dating, pathsFor, symbolsInNames, wordOf } from "./paths.ts";
import type { Sample } from "./sample.ts";

/** What all the datasets are inferred from, besides their own files. */
export interface Survey {
  inbox: string;
  answers: Answers;
  now: number;
  /** The files that were shown, and those of them that hold something, loadable or not. The others are damaged. */
  shown: Set<string>;
  sound: Set<string>;
  /** Files of a long series, of which only the names were looked at. */
  unread: string[];
  /** The members of zips that hold something. */
  members: string[];
  /** The tables that only describe a download. */
  aside: Table[];
}

/** The symbol of each table that has no column for it. A master's files may be named after their securities. */
export function namedSymbols(samples: Sample[], { symbol }: Answers): (string | undefined)[] {
  const { kind, symbols, columns } = samples[0]!;
  // The name of a file of macro data is that of its field.
  if (kind === "series") return samples.map(() => undefined);
  const isInName = kind === "securities" && !columns.security_id ? true : !symbols && !symbol;
  return isInName ? symbolsInNames(samples) : samples.map(() => undefined);
}

const ABOUT = { session: "a file per session", date: "a file per calendar day" };

/** Returns the files that the path matches, whether they were shown or not. */
export function inferSource(
  draft: Draft,
  samples: Sample[],
  spelt: (string | undefined)[],
  dating: Dating,
  survey: Survey,
): string[] {
  const own = new Set(samples.map(({ file }) => file));
  // A history's neighbours in a folder of downloads may be anything, so they are not taken in unasked.
  // Nor is another symbol's folder.
  const { wide, own: choices } = pathsFor(samples, spelt, dating);
  const named = spelt.map((symbol, i) => asLoaded(samples[i]!.name, symbol));
  const { match: exact } = compilePattern(choices.at(-1)!);
  const isElsewhere = (file: string): boolean => {
    const symbol = exact(file)?.symbol;
    return symbol !== undefined && !named.includes(symbol) && dirname(file).split(/[/=]/).includes(symbol);
  };
  // What other datasets take of a zip are other members. Its own may have no rows, or be absent on a quiet day.
  const zips = new Set(samples.flatMap(({ name, file }) => (name === file ? [] : withoutDates(file))));
  const isOfSeries = (file: string): boolean => survey.shown.has(file) && zips.has(withoutDates(file));
  const isStranger = (file: string): boolean =>
    !own.has(file) &&
    !isOfSeries(file) &&
    (survey.sound.has(file) || (!survey.shown.has(file) && (!dating || isElsewhere(file))));
  const names = new Set(samples.map(({ name }) => name));
  const takesOthers = (paths: string[]): boolean => {
    const { match } = compilePattern(paths);
    return (
      survey.members.some((name) => !names.has(name) && match(name)) || matching(survey.inbox, paths).some(isStranger)
    );
  };
  const { match: isAkin } = compilePattern(choices[0]!);
  const isAsked = (paths: string[]): boolean =>
    matching(survey.inbox, paths).every((file) => survey.shown.has(file) || isAkin(file));
  const paths = [...wide.filter(isAsked), ...choices].find((choice) => !takesOthers(choice)) ?? choices.at(-1)!;
  const matched = matching(survey.inbox, paths);
  const why = dating ? `${ABOUT[dating]}; ${count(matched.length, "file")} there now` : "";
  setKey(draft, "source", { type: "files", path: paths.length === 1 ? paths[0] : paths }, why);
  if (paths.some((path) => path.search(JOB) >= 0))
    draft.notes.push("The path names its jobs, since others lie beside them. Add a later job to it.");

  const { match } = compilePattern(paths);
  const others = matched.filter((file) => isStranger(file) && !named.includes(match(file)?.symbol ?? file));
  inferSymbols(draft, samples, named, others, survey.answers);
  const isListed = settingOf(draft, "symbols") && !survey.answers.symbol;
  const root = leanRootIn(samples[0]!.name);
  if (root) draft.wide = paths.map((path) => path.replace(wordOf(root), "*"));
  else if (isListed || paths.join() !== wide[0]?.join()) draft.wide = wide[0];
  draft.paths = paths;
  draft.taken = matched.filter((file) => !isStranger(file));
  return draft.taken;
}

const isLower = (symbol: string): boolean => symbol === symbol.toLowerCase() && /[a-z]/.test(symbol);

function inferSymbols(
  draft: Draft,
  samples: Sample[],
  named: (string | undefined)[],
  others: string[],
  answers: Answers,
): void {
  const { symbols: inColumn, habits, kind } = samples[0]!;
  const inNames = [...new Set(named.filter((symbol) => symbol !== undefined))];
  const upperCase = (example: string): void =>
    setKey(draft, "rename", { upperCase: true }, `${example} becomes ${example.toUpperCase()}`);
  if (answers.symbol) setKey(draft, "symbols", [answers.symbol], AS_TOLD);
  if (inColumn) {
    const id = inNames.length > 0 && { security_id: [`the file's name (${some(inNames)})`] };
    draft.columns = { symbol: draft.columns.symbol!, ...id, ...draft.columns };
    if (habits.vendor === "Lean") upperCase(inColumn[0]!);
    if (others.length > 0) draft.notes.push(`The path also matches ${some(others)}.`);
  } else if (answers.symbol || kind === "series") return;
  else if (named.includes(undefined)) {
    const question = "Neither a column nor the file's name gives the symbol. Which is it?";
    const evidence = samples.length > 1 ? "If the files are of several, put {symbol} in path instead." : "";
    draft.questions.push({ key: "symbols", question, evidence, suggestion: ["AAPL"], option: "--symbol" });
  } else {
    const lower = inNames.every((symbol) => isLower(symbol) || !/\p{L}/u.test(symbol)) && inNames.some(isLower);
    const symbols = inNames.map((symbol) => (lower ? symbol.toUpperCase() : symbol));
    draft.columns = { symbol: [`the file's name (${some(symbols)})`], ...draft.columns };
    if (lower) upperCase(inNames.find(isLower)!);
    if (others.length > 0) setKey(draft, "symbols", symbols, `remove this to load ${some(others)} too`);
  }
}
