/** Has a user's own program make one fit, and holds what it gives against its sample scores. */

import fs from "node:fs";
import { join, resolve } from "node:path";
import * as z from "zod";
import { fileContent, hashOf } from "../../base/content.ts";
import { LIMITS } from "../../base/limits.ts";
import { grouped } from "../../base/text.ts";
import { type Database, identifier, literal } from "../../table/duckdb.ts";
import { between } from "../research/grid.ts";
import { runProgram } from "./program.ts";
import { MEMBERS } from "./rows.ts";
import type { Fold } from "./schedule.ts";
import type { ModelSettings } from "./settings.ts";
import type { Trained } from "./train-ridge.ts";
import { BadTrainer, readTrees, treeScores } from "./trees.ts";
import { finite, hasAny } from "./values.ts";

/** Half of them are rows with a missing value, where there are so many. */
const SAMPLE_ROWS = 1000;

/** Of the largest score. XGBoost's releases add their trees in single precision, and not all in one order. */
const TOLERANCE = 1e-5;

/** Throws a `BadTrainer`. Undefined if the fold has no rows. */
export async function trainByCommand(
  { connection, scratch }: Database,
  { features, label }: ModelSettings,
  { command, timeout, cwd }: { command: string[]; timeout: number; cwd: string },
  fold: Fold,
): Promise<Trained | undefined> {
  const [names, end] = [features.map(identifier), identifier(`${label.name}_end`)];
  const values = [...features, label.name].map((name) => `${finite(name)} as ${identifier(name)}`);
  await connection.run(`
    create or replace view _train as
    select security_id, symbol, session, ts_event, ts_available, ${values.join(", ")}, ${end} from ${MEMBERS}
    where ${between(fold)} and _settled < ${fold.cutoff} and ${finite(label.name)} is not null and ${hasAny(features)}`);
  const summed = await connection.runAndReadAll(`select count(*)::double, epoch_ms(max(${end}))::double from _train`);
  const [rows, trainedThrough] = summed.getRowsJS()[0] as [number, number];
  if (rows === 0) return undefined;

  const folder = fs.mkdtempSync(join(scratch, "fit-"));
  const write = (file: string, query: string): string =>
    `copy (${query} order by ts_event, security_id) to ${literal(join(folder, file))} (format parquet)`;
  const drawn = (condition: string): string =>
    `(from _train where ${condition} order by hash(security_id, ts_event) limit ${SAMPLE_ROWS / 2})`;
  const hasNull = names.map((name) => `${name} is null`).join(" or ");
  const sampled = `select ${names.join(", ")} from _sample`;
  try {
    await connection.run(`
      create or replace table _sample as ${drawn(hasNull)} union all ${drawn(`not (${hasNull})`)};
      ${write("train.parquet", "from _train")};
      ${write("sample.parquet", sampled)}`);
    fs.writeFileSync(join(folder, "request.json"), JSON.stringify({ features, label: label.name }));
    const files = await filesNamed(command, cwd);
    await runProgram([...command, folder], cwd, timeout);

    const xgboost = readReply(folder, "model.json");
    const sample = await connection.runAndReadAll(`${sampled} order by ts_event, security_id`);
    const columns = sample
      .getColumnsJS()
      .map((column) => Float64Array.from(column, (own) => Number(own ?? Number.NaN)));
    holdAgainst(treeScores(readTrees(xgboost, features), columns), readReply(folder, "scores.json"));
    return { learnt: { scaling: "none", command, files, xgboost }, rows, trainedThrough };
  } finally {
    fs.rmSync(folder, { recursive: true, force: true });
  }
}

/** The hash of each argument that is a file, such as the script. */
async function filesNamed(command: string[], cwd: string): Promise<Record<string, string>> {
  const files: [string, string][] = [];
  for (const word of command) {
    const path = resolve(cwd, word);
    if (fs.existsSync(path) && fs.statSync(path).isFile()) files.push([word, await hashOf(fileContent(path))]);
  }
  return Object.fromEntries(files);
}

function readReply(folder: string, file: string): unknown {
  const path = join(folder, file);
  const found = fs.statSync(path, { throwIfNoEntry: false });
  if (!found?.isFile()) throw new BadTrainer(`wrote no ${file} into the folder that is its last argument`);
  if (found.size > LIMITS.modelBytes)
    throw new BadTrainer(`wrote a ${file} of over ${grouped(LIMITS.modelBytes)} bytes`);
  try {
    return JSON.parse(fs.readFileSync(path, "utf8"));
  } catch {
    throw new BadTrainer(`wrote a ${file} that is not JSON, or that holds a NaN`);
  }
}

function holdAgainst(ours: Float64Array, reply: unknown): void {
  const theirs = z.array(z.number()).length(ours.length).safeParse(reply).data;
  if (!theirs)
    throw new BadTrainer(
      `wrote a scores.json that is not a list of ${ours.length} numbers, one for each row of sample.parquet`,
    );
  const allowed = TOLERANCE * Math.max(...theirs.map(Math.abs));
  const row = theirs.findIndex((score, i) => !(Math.abs(score - ours[i]!) <= allowed));
  if (row < 0) return;
  throw new BadTrainer(
    `scored row ${row + 1} of sample.parquet as ${theirs[row]}, and its model gives ${ours[row]}. ` +
      "It must not scale or fill the features, nor score with fewer trees than it saves",
  );
}
