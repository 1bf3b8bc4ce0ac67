/** Runs a draft on scratch storage, so that `init` knows what its configuration will do. */

import fs from "node:fs";
import { join } from "node:path";
import { fileContent } from "../../base/content.ts";
import { parseConfig } from "../../config/load.ts";
import { compilePattern } from "../../dataset/pattern.ts";
import type { Problem } from "../../dataset/problem.ts";
import type { Source } from "../../dataset/source.ts";
import type { Gap } from "../../health/status/outcome.ts";
import { run } from "../../run/here.ts";
import { folderSource } from "../../sources/folder-source.ts";
import { withScratch } from "../folder/folder.ts";
import { type Draft, settingOf, withSuggestions } from "./draft.ts";
import { firstLines, matching } from "./inbox.ts";
import type { Sample } from "./sample.ts";
import { toYaml } from "./yaml.ts";

/** What the first run will report, if the suggestions are taken. */
export interface Trial {
  /** How much of the files was tried. */
  extent: "all" | "start" | "none";
  rows: number;
  problems: Problem[];
  gaps: Gap[];
}

/** A trial takes files until it has this much. Of one that is larger alone, it takes the first lines. */
export const TRIAL = { bytes: 4 * 2 ** 20, rows: 200_000, files: 300 };

/** What a part of the files may seem to lack, though the whole does not. */
const OF_THE_WHOLE =
  /^(missing-bars|incomplete-session|thin-session|empty-bars|unknown-symbol|silent-symbol|low-volume|price-spike)$/;

/** Throws a UsageError if the configuration would be refused. `file` is where that is to be written. */
export async function tryDraft(draft: Draft, samples: Sample[], inbox: string, file: string): Promise<Trial> {
  const answered = withSuggestions(draft);
  const config = parseConfig(toYaml(inbox, [answered]), file);
  const paths = [(settingOf(answered, "source") as { path: string | string[] }).path].flat();
  const { extent, source } = await boundedSource(inbox, paths, samples);
  const { datasets } = await withScratch(
    () => source,
    (ports) => run(ports, config),
  );
  const { rows, problems, gaps } = datasets[draft.name]!;
  if (extent !== "all")
    return { extent, rows, problems: problems.filter(({ rule }) => !OF_THE_WHOLE.test(rule)), gaps: [] };
  // A quarantine is told by its problems, and a session that is not yet due is no trouble.
  const isTold = ({ session }: Gap): boolean =>
    problems.some((own) => own.session === session && own.severity === "error");
  return { extent, rows, problems, gaps: gaps.filter((gap) => gap.state === "unpublished" && !isTold(gap)) };
}

async function boundedSource(
  inbox: string,
  paths: string[],
  samples: Sample[],
): Promise<{ extent: Trial["extent"]; source: Source }> {
  const folder = folderSource(inbox);
  const known = new Map<string, { rows: number; isText: boolean }>();
  for (const { file, name, rows, format } of samples) {
    const isText = name === file && (format === "csv" || format === "jsonl");
    known.set(file, { rows: rows + (known.get(file)?.rows ?? 0), isText });
  }
  const { match } = compilePattern(paths);
  const symbols = new Set(samples.map(({ file }) => match(file)?.symbol));
  // Those that were shown go first, and the files of other symbols last.
  const rank = (name: string): number => (known.has(name) ? 0 : symbols.has(match(name)?.symbol) ? 1 : 2);
  const all = matching(inbox, paths).sort((a, b) => rank(a) - rank(b));
  const taken = new Set<string>();
  let [bytes, rows] = [0, 0];
  let head: Buffer | undefined;
  for (const name of all) {
    bytes += fs.statSync(join(inbox, name)).size;
    rows += known.get(name)?.rows ?? 0;
    if (bytes <= TRIAL.bytes && rows <= TRIAL.rows && taken.size < TRIAL.files) taken.add(name);
    else if (taken.size === 0) {
      const { isText, rows } = known.get(name)!;
      head = isText ? await firstLines(fileContent(join(inbox, name)), TRIAL.bytes) : undefined;
      // Other formats cannot be cut. One that is very large has been read whole already, which must do.
      if (isText || rows <= 10 * TRIAL.rows) taken.add(name);
      break;
    } else break;
  }
  const source: Source = {
    ...folder,
    list: (query) => folder.list({ ...query, wants: (name) => taken.has(name) && query.wants(name) }),
    async next(name, after, temporary) {
      if (!head) return folder.next(name, after, temporary);
      return after ? undefined : { version: "start", size: head.length, bytes: head, more: false };
    },
  };
  return { extent: taken.size === 0 ? "none" : head || taken.size < all.length ? "start" : "all", source };
}
