/** What Databento says of a download, besides its rows: the times that were asked for, and the days that it doubts. */

import fs from "node:fs";
import { join } from "node:path";
import { dirname, join as joinNames } from "node:path/posix";
import * as z from "zod";
import { groupBy } from "../../base/collections.ts";
import { MINUTE } from "../../base/day.ts";
import { LIMITS } from "../../base/limits.ts";
import { some } from "../../base/text.ts";
import type { Stretch } from "../../calendar/types.ts";
import { UnreadableFile } from "../../decode/types.ts";
import { CONDITION_FILE, CONDITIONS } from "../../judge/conditions.ts";
import type { Draft } from "./draft.ts";
import { headOf, type Table, tablesOf } from "./inbox.ts";
import { sideFilesAmong } from "./names.ts";
import { type Query, queryOf } from "./query.ts";
import type { PriceSample, Sample } from "./sample.ts";
import type { Survey } from "./source.ts";

/** The side file of this name in each folder of the samples that has one, whether it was shown or not. */
async function sideFiles(samples: Sample[], base: string, { inbox, aside }: Survey): Promise<Table[]> {
  const names = samples.map(({ name }) => name);
  const wanted = sideFilesAmong([...names, ...names.map((name) => joinNames(dirname(name), base))]);
  const shown = aside.filter(({ name }) => wanted.has(name));
  const others = [...wanted].filter((name) => !shown.some((own) => own.name === name));
  const there = others.filter((name) => fs.existsSync(join(inbox, name)));
  return [...shown, ...(await tablesOf(inbox, there))];
}

/** Undefined if the file is damaged, or has another shape. */
async function readJson<T>(table: Table, shape: z.ZodType<T>): Promise<T | undefined> {
  try {
    const bytes = await table.open((content) => headOf(content, LIMITS.lookupBytes));
    return shape.safeParse(JSON.parse(bytes.toString("utf8"))).data;
  } catch (error) {
    if (error instanceof SyntaxError || error instanceof UnreadableFile) return undefined;
    throw error;
  }
}

const METADATA = z.object({
  query: z.object({ start: z.coerce.number(), end: z.coerce.number(), limit: z.number().nullish() }),
});

/** What is known of the times that some tables were asked for. */
export interface Asked {
  /** They hold nothing outside this. */
  bounds: Stretch;
  /** They hold all that there was within these. */
  held: Stretch[];
}

/** A DBN header is of its own file. `metadata.json` is of a whole job, some of whose files may not be there. */
export async function timesAsked(samples: PriceSample[], survey: Survey): Promise<Asked> {
  const jobs = new Map<string, Query | undefined>();
  for (const table of await sideFiles(samples, "metadata.json", survey)) {
    const { query } = (await readJson(table, METADATA)) ?? {};
    if (query && !query.limit) jobs.set(dirname(table.name), queryOf(query.start, query.end, 0));
  }
  const asked: Asked = { bounds: { start: Infinity, end: -Infinity }, held: [] };
  for (const sample of samples) {
    const own = stretchOf(sample, sample.query);
    const { start = -Infinity, end = Infinity } = own ?? stretchOf(sample, jobs.get(dirname(sample.name))) ?? {};
    asked.bounds = { start: Math.min(asked.bounds.start, start), end: Math.max(asked.bounds.end, end) };
    if (own) asked.held.push(own);
  }
  return asked;
}

/** Undefined if the rows show that the query is not theirs. It goes by when a row was received, which is a little later. */
function stretchOf({ first, last, rows }: PriceSample, query: Query | undefined): Stretch | undefined {
  if (!query || first < query.start - MINUTE || last > query.end + MINUTE) return undefined;
  return { start: query.start, end: query.limit > 0 && rows >= query.limit ? last + 1 : query.end };
}

/** So many days are named, since a person is to act on each. */
const MOST_DAYS = 20;

/** A trial of loose files does not read `condition.json`, which the first run will. */
export async function noteConditions(draft: Draft, samples: Sample[], survey: Survey): Promise<void> {
  for (const table of await sideFiles(samples, CONDITION_FILE, survey)) {
    const days = await readJson(table, CONDITIONS);
    if (!days) draft.notes.push(`${table.name} cannot be read. Ask Databento whether any of these days is degraded.`);
    for (const [condition, own] of groupBy(days ?? [], (day) => day.condition)) {
      if (condition === "available") continue;
      const marks = `${table.name} marks ${some(own, ({ date }) => date, MOST_DAYS)} as ${condition}`;
      const remedy = `Download each again once Databento has it as available, or take out the sessions that it touches with barlake retract ${draft.name} DATE.`;
      draft.notes.push(`${marks}, so rows of those UTC days may be lacking or wrong. ${remedy}`);
    }
  }
}
