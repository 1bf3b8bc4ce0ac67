/** The rule `degraded-day`: Databento's `condition.json`, beside a download's files, says that a day may be wrong. */

import { posix } from "node:path";
import * as z from "zod";
import { remember } from "../base/collections.ts";
import { bytesOf, type Content } from "../base/content.ts";
import { parseDay } from "../base/day.ts";
import { fingerprintText } from "../base/hash.ts";
import { HELD, LIMITS } from "../base/limits.ts";
import { overlap } from "../base/span.ts";
import { datesOfFile } from "../dataset/cut-days.ts";
import type { Dataset } from "../dataset/kind.ts";
import { compilePattern, INSIDE_ZIP, type Pattern } from "../dataset/pattern.ts";
import type { StoredProblem } from "../dataset/problem.ts";
import { verdict } from "../dataset/rules.ts";
import { isApi, type Settings } from "../dataset/settings.ts";

export const CONDITION_FILE = "condition.json";

export const CONDITIONS: z.ZodType<{ date: string; condition: string }[]> = z.array(
  z.object({ date: z.iso.date(), condition: z.string() }),
);

/** Those that name its format, or a schema as `glbx-mdp3-{date}.ohlcv-1m.csv` does. */
function pathsOfDatabento(settings: Settings): string[] {
  const form = /\.dbn(\.zst)?$|\.(ohlcv-1[smhd]|trades|mbo|c?mbp-10?|tc?bbo|c?bbo-1[sm])\.[^/]*$/;
  return isApi(settings) ? [] : settings.source.path.filter((path) => form.test(path));
}

const compiled = new WeakMap<Settings, Pattern>();

/** Matches the file in each folder of such a path. It is fetched like any other, and gives no rows. */
export function conditionFiles(settings: Settings): Pattern {
  return remember(compiled, settings, () => {
    const folders = pathsOfDatabento(settings)
      .filter((path) => !INSIDE_ZIP.test(path))
      .map(posix.dirname);
    return compilePattern(folders.map((folder) => posix.join(folder.replace(/\{\w+\}/g, "*"), CONDITION_FILE)));
  });
}

/** Undefined if the file is damaged, or has another shape. */
function parseConditions(bytes: Buffer): z.infer<typeof CONDITIONS> | undefined {
  try {
    return CONDITIONS.safeParse(JSON.parse(bytes.toString("utf8"))).data;
  } catch {
    return undefined;
  }
}

/** A day that is `missing` or `pending` has no rows, which the calendar shows. `file` is the delivery's name. */
export async function degradedDays(dataset: Dataset, file: string, content: Content): Promise<StoredProblem[]> {
  const days = parseConditions(await bytesOf(content, 0, LIMITS.lookupBytes));
  const problem = (rule: string, message: string): StoredProblem[] =>
    verdict(dataset.rules, rule, message).map((own) => {
      return { session: null, symbol: null, file, ...own, hash: fingerprintText(`${file}/${message}`) };
    });
  if (!days) return problem("unreadable-file", `${CONDITION_FILE} is not a list of dates with their conditions`);
  const life = { from: dataset.start, to: dataset.end };
  return days
    .filter(({ date, condition }) => condition === "degraded" && overlap(datesOfFile(dataset, parseDay(date)), life))
    .flatMap(({ date }) =>
      problem("degraded-day", `the vendor says that rows of ${date} in UTC may be lacking or wrong`),
    );
}

/** The same of the jobs in a zip, given the members that the dataset has passed over. */
export async function degradedInZip(
  dataset: Dataset,
  file: string,
  zip: Content,
  passedOver: string[],
): Promise<StoredProblem[]> {
  const names = passedOver.filter((name) => posix.basename(name) === CONDITION_FILE);
  if (names.length === 0 || pathsOfDatabento(dataset.settings).length === 0) return [];
  const { withMembers } = await import("../decode/zip/choose.ts");
  const options = {
    fields: {},
    exchangeZone: "UTC",
    members: (name: string) => (names.includes(name) ? {} : undefined),
  };
  // A member of up to that size is lent as bytes.
  return withMembers(zip, options, HELD.bytes, async (members) => {
    const problems: StoredProblem[] = [];
    for (const { input } of members) problems.push(...(await degradedDays(dataset, file, (await input()) as Buffer)));
    return problems;
  });
}
