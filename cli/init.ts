import fs from "node:fs";
import { dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { UsageError } from "../shared/base/errors.ts";
import { parseDuration, parseInterval } from "../shared/base/interval.ts";
import { count, shellWord, some } from "../shared/base/text.ts";
import { isZone, splitShift } from "../shared/base/zone.ts";
import { parseConfig } from "../shared/config/load.ts";
import { excerpt } from "../shared/decode/messages.ts";
import { type Answers, withSuggestions } from "../shared/hosts/init/draft.ts";
import { type Inference, infer } from "../shared/hosts/init/infer.ts";
import { inline, STARTER, toYaml } from "../shared/hosts/init/yaml.ts";
import type { CommonOptions } from "./options.ts";
import { gapLines, problemLines, section } from "./problems.ts";
import { table } from "./table.ts";
import { paint, print, printJson } from "./terminal.ts";
import { plain } from "./text.ts";

interface Options extends CommonOptions, Omit<Answers, "columns" | "header" | "priceScale" | "where"> {
  where?: string[];
  header?: string;
  column?: string[];
  priceScale?: string;
}

export async function initCommand(files: string[], options: Options): Promise<void> {
  if (options.stack !== undefined) throw new UsageError("init writes a file on this machine, and takes no --stack.");
  const file = options.config ?? "barlake.yaml";
  if (fs.existsSync(file)) {
    throw new UsageError(
      `${file} already exists, and init never overwrites one. Move it, or name another with --config.`,
    );
  }
  const folder = dirname(resolve(file));
  const save = (text: string): void => {
    fs.mkdirSync(folder, { recursive: true });
    fs.writeFileSync(file, text, { flag: "wx" });
  };
  const run = `barlake run${options.config ? ` --config ${shellWord(file)}` : ""}`;
  if (files.length === 0) {
    save(STARTER);
    fs.mkdirSync(join(folder, "vendor"), { recursive: true });
    if (options.json) return printJson({ config: file, datasets: [], skipped: [], passedOver: [] });
    return print(`Wrote a starter ${file}. Put the vendor's files in vendor/, edit it to fit them, then: ${run}`);
  }

  const { inbox, datasets, skipped, passedOver } = await infer(files, answersOf(options), file, Date.now());
  const path = pathFrom(folder, inbox);
  // Each dataset has been tried alone. Open questions are not held against them together.
  parseConfig(toYaml(path, datasets.map(withSuggestions)), file);
  save(toYaml(path, datasets));
  if (options.json) return printJson({ config: file, datasets, skipped, passedOver });

  const unread = skipped.slice(0, 10).map(({ file, reason }) => plain(`  ${file}: ${reason}`));
  const open = datasets.flatMap(({ questions }) => questions).length;
  print([
    `Wrote ${file}, with inbox: ${plain(path)}`,
    ...datasets.flatMap(draftLines),
    ...section(`${count(skipped.length, "file")} could not be loaded`, unread),
    ...(passedOver.length > 0 ? ["", plain(`Passed over, as they only describe a download: ${some(passedOver)}`)] : []),
    "",
    open > 0 ? `Answer ${count(open, "question")} in ${file}, then: ${run}` : `Check it, then: ${run}`,
  ]);
}

function answersOf({ column, header, priceScale, where, ...rest }: Options): Answers {
  if (rest.timezone !== undefined && !isZone(splitShift(rest.timezone)[0])) {
    throw new UsageError(`--timezone is "${rest.timezone}": write an IANA name such as America/New_York or UTC.`);
  }
  if (priceScale !== undefined && !(Number(priceScale) > 0)) {
    throw new UsageError(`--price-scale is "${priceScale}": write a positive number such as 0.0001.`);
  }
  if (rest.interval !== undefined && parseInterval(rest.interval) === undefined) {
    throw new UsageError(`--interval is "${rest.interval}": write Ns, Nm, Nh or 1d, such as 5m.`);
  }
  if (rest.lag !== undefined && parseDuration(rest.lag) === undefined) {
    throw new UsageError(`--lag is "${rest.lag}": write a length of time such as 14d or 36h.`);
  }
  const filters = where?.map((text) => {
    const parts = /^([^=]+)=(.*)$/.exec(text);
    if (!parts) throw new UsageError(`--where is "${text}": write HEADER=VALUE,VALUE, such as SERIES=EQ,BE.`);
    return [parts[1], parts[2]!.split(",").map((value) => value.trim())];
  });
  const pairs = column?.map((text) => {
    const parts = /^(\w+)=(.+)$/.exec(text);
    if (!parts) throw new UsageError(`--column is "${text}": write NAME=HEADER, such as close=Settle.`);
    return [parts[1], parts[2]];
  });
  return {
    ...rest,
    where: filters && Object.fromEntries(filters),
    columns: pairs && Object.fromEntries(pairs),
    header: header?.split(",").map((name) => name.trim()),
    priceScale: Number(priceScale) || undefined,
  };
}

/** Relative where the project and its inbox would be moved together. */
function pathFrom(folder: string, inbox: string): string {
  const path = relative(folder, inbox).split(sep).join("/");
  if (isAbsolute(path) || path.startsWith("../..")) return inbox;
  return path === "" ? "." : path.startsWith("..") ? path : `./${path}`;
}

type Tried = Inference["datasets"][number];

function draftLines(draft: Tried): string[] {
  const { name, files, rows, columns, settings, questions, notes } = draft;
  const mapping = Object.entries(columns).map(([column, from]) =>
    from.join().toLowerCase() === column ? column : `${column} from ${from.join(" + ") || "the path"}`,
  );
  const cells = settings
    .filter(({ key, value }) => key !== "kind" || value !== "bars")
    .map(({ key, value, why }) => {
      const shown = inline(key === "source" ? (value as { path: unknown }).path : value);
      return [key === "source" ? "path" : key, excerpt(shown, 100), { text: why, style: "dim" as const }];
    });
  const asked = questions.flatMap(({ key, question, evidence, suggestion, option }) => [
    `  ${paint("yellow", key)}  ${plain(question)}`,
    ...(evidence ? [`      ${plain(evidence)}`] : []),
    `      ${plain(`Set ${key}: ${inline(suggestion)} or what is right, or give init ${option}.`)}`,
  ]);
  return [
    ...section(`${name}: ${count(rows, "row")} in ${count(files, "file")}`, [
      ...table([], cells).map((line) => `  ${line}`),
      `  Columns: ${plain(mapping.join(", "))}`,
      ...notes.map((note) => `  ${plain(note)}`),
    ]),
    ...section(`What the files of ${name} cannot tell`, asked),
    ...trialLines(draft),
  ];
}

function trialLines({ name, questions, trial: { extent, rows, problems, gaps } }: Tried): string[] {
  const trouble = [...problemLines(problems), ...gapLines(gaps)];
  if (extent === "none") return ["", `The files of ${name} were read, and are too large for a trial run.`];
  const tried = `A trial run of ${name}${extent === "all" ? "" : " on the start of the files"}`;
  const how = questions.length > 0 ? ", with the suggested answers," : "";
  // The start of a file may hold no whole session.
  const found = `${tried}${how} ${rows === 0 && extent === "start" ? "read them" : `loaded ${count(rows, "row")}`}`;
  return trouble.length > 0 ? section(`${found}. The first run will report:`, trouble) : ["", `${found}.`];
}
