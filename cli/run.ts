import { existsSync, readdirSync } from "node:fs";
import { count, some } from "../shared/base/text.ts";
import { sourcedIn } from "../shared/config/graph.ts";
import { deliveryLog } from "../shared/dataset/logs.ts";
import type { RunOutcome } from "../shared/health/status/conclude.ts";
import { describePastEnd, pastEnd } from "../shared/health/status/past-end.ts";
import type { Lake } from "../shared/hosts/types.ts";
import type { RunResult } from "../shared/run/conclude.ts";
import { describeDifference } from "../shared/run/difference.ts";
import { listHeads } from "../shared/store/commit.ts";
import { withLake } from "./open.ts";
import type { CommonOptions } from "./options.ts";
import { OUTCOME_HEADER, outcomeCells } from "./outcomes.ts";
import { extractLines, gapLines, problemLines, section } from "./problems.ts";
import { withProgress } from "./progress.ts";
import { table } from "./table.ts";
import { needsAttention, note, print, printJson } from "./terminal.ts";
import { plain } from "./text.ts";

interface Options extends CommonOptions {
  confirm?: boolean;
  dryRun?: boolean;
  sample?: boolean;
}

/** A thread cannot load TypeScript, so only the built command has any. */
const WORKER = import.meta.url.endsWith(".js") ? new URL("./worker.js", import.meta.url) : undefined;

export async function runCommand(names: string[], options: Options): Promise<void> {
  if (options.sample) return (await import("./research/sample.ts")).sampleCommand(names, options);
  const { from, to, confirm, dryRun } = options;
  await withLake({ ...options, readOnly: dryRun, worker: WORKER }, async (lake) => {
    const result = await withProgress((onProgress) => lake.run(names, { from, to, confirm, dryRun, onProgress }));
    needsAttention(Object.values(result.datasets).some(({ attention }) => attention));
    if (options.json) printJson(result);
    else print(runLines(result, dryRun));
    if (options.stack !== undefined) return;
    for (const [name, { watermark }] of Object.entries(result.datasets)) {
      if (watermark === null) await hintAtPath(lake, name);
      else if (!dryRun) await hintAtEnd(lake, name);
    }
  });
}

/** What no earlier run reported comes first, for every dataset, so that known problems never bury it. */
function runLines(result: RunResult, dryRun = false): string[] {
  const datasets = Object.entries(result.datasets);
  const rows = datasets.map(([name, outcome]) => [name, outcome.loaded, outcome.unchanged, ...outcomeCells(outcome)]);
  const changes = datasets.flatMap(([name, outcome]) =>
    changeLines(outcome).map((line) => `  ${name}: ${plain(line)}`),
  );
  return [
    ...table(["dataset", "loaded", "unchanged", ...OUTCOME_HEADER], rows),
    ...datasets.flatMap(([name, outcome]) => section(`New in ${name}`, troubleLines(outcome, true))),
    ...datasets.flatMap(([name, outcome]) => section(`Already known in ${name}`, troubleLines(outcome, false))),
    ...datasets.flatMap(([name, outcome]) => extractLines(name, outcome)),
    ...datasets.flatMap(([name, { missingLabels }]) => (missingLabels ? ["", missingLine(name, missingLabels)] : [])),
    ...datasets.flatMap(([name, { version }]) => (version ? ["", `Version: ${name}@${version}`] : [])),
    ...(dryRun
      ? section("Dry run: nothing was written", changes.length > 0 ? changes : ["  No row would change."])
      : []),
  ];
}

function missingLine(name: string, shares: Record<string, number>): string {
  const each = Object.entries(shares).map(([label, share]) => `${label} ${Number((100 * share).toPrecision(2))}%`);
  return `Members' labels missing in ${name}: ${each.join(", ")}`;
}

function changeLines({ changes, rebuild }: RunResult["datasets"][string]): string[] {
  if (changes) return describeDifference(changes);
  if (!rebuild?.partitions.length) return [];
  const { partitions, bytes } = rebuild;
  return [`up to ${count(partitions.length, "partition")} rebuilt from ${count(bytes, "byte")}: ${some(partitions)}`];
}

function troubleLines(outcome: RunOutcome, fresh: boolean): string[] {
  const pick = <T>(items: T[], positions: number[]): T[] => {
    const isNew = new Set(positions);
    return items.filter((_, i) => isNew.has(i) === fresh);
  };
  // A quarantine is told by its problems, and a session that is not yet due is no trouble.
  const gaps = pick(outcome.gaps, outcome.new.gaps).filter(
    ({ state, missing }) => state === "unpublished" || (state === "quarantined" && missing.length > 0),
  );
  return [...problemLines(pick(outcome.problems, outcome.new.problems)), ...gapLines(gaps)];
}

/** The commonest first mistake is a `path` that fits no file. */
async function hintAtPath({ config, ports }: Lake, name: string): Promise<void> {
  const [settings, inbox] = [sourcedIn(config.datasets).get(name), config.inboxes.get(name)];
  if (settings?.source.type !== "files" || !inbox) return;
  if ((await listHeads(ports, deliveryLog(name))).size > 0) return;
  const { compilePattern } = await import("../shared/dataset/pattern.ts");
  const pattern = compilePattern(settings.source.path);
  const scope = { prefixes: pattern.prefixes(), depth: pattern.depth, wants: (file: string) => !!pattern.match(file) };
  const matching = (await ports.source(name, settings).list(scope)).map((file) => file.name);
  const there = readdirSync(inbox, { withFileTypes: true })
    .filter((entry) => !entry.name.startsWith("."))
    .map((entry) => entry.name + (entry.isDirectory() ? "/" : ""));
  const hint =
    matching.length > 0
      ? `path matches ${some(matching)}, but none was loaded. Check start, end, --from and --to against their dates.`
      : `no file in ${inbox} matches ${settings.source.path.join(" or ")}. ` +
        `${there.length > 0 ? `It holds ${some(there, String, 5)}` : "It is empty"}. Check inbox and path.`;
  note(`\n${name}: ${plain(hint)}`);
}

/** `init` writes an `end`, which whoever adds newer files may have forgotten. */
async function hintAtEnd({ config, ports }: Lake, name: string): Promise<void> {
  const [settings, inbox] = [sourcedIn(config.datasets).get(name), config.inboxes.get(name)];
  if (settings?.source.type !== "files" || !settings.end || !inbox || !existsSync(inbox)) return;
  const left = await pastEnd(ports, name);
  if (left.rows + left.files.length > 0) note(`\n${name}: ${plain(describePastEnd({ ...left, end: settings.end }))}`);
}
