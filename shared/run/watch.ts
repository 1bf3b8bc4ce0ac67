/** What a scheduled run does beyond loading: it checks the files of its window, and writes the report. */

import { DAY, formatTime } from "../base/day.ts";
import { fingerprintText } from "../base/hash.ts";
import { ALL_TIME } from "../base/span.ts";
import type { Ports } from "../dataset/ports.ts";
import type { RecordedDataset } from "../dataset/settings-log.ts";
import type { DerivedDataset } from "../derive/settings.ts";
import { type CheckResult, check } from "../health/check/check.ts";
import { checkDerived } from "../health/check/derived.ts";
import { renderReport } from "../report/report.ts";
import { commit, type Log, readHead } from "../store/commit.ts";
import { recentSpan } from "./window.ts";

const REPORTS_PREFIX = "informes/";

/** A name per dataset: fingerprints of the failures that people have been told of. */
const checkLog: Log<{ failures: number[] }> = "checks";

/** These fail for every gap, which the run reports by itself. Where a file is lost, `hashes` fails too. */
const OF_GAPS = ["calendar", "coverage", "freshness"];

export interface Inspection {
  /** The failures that no earlier run reported. */
  faults: string[];
  record(): Promise<void>;
}

export async function inspect(ports: Ports, dataset: RecordedDataset, time: number): Promise<Inspection> {
  const span = dataset.kind.series ? recentSpan(dataset, time) : ALL_TIME;
  return newsOf(ports, dataset.name, await check(ports, dataset, span));
}

/** It may have no calendar, so its window is four weeks. */
export async function inspectDerived(
  ports: Ports,
  { name, settings }: DerivedDataset,
  time: number,
): Promise<Inspection> {
  const span = { from: Math.floor(time / DAY) - 28, to: Infinity };
  return newsOf(ports, name, await checkDerived(ports, name, settings, span));
}

async function newsOf(ports: Ports, dataset: string, { checks }: CheckResult): Promise<Inspection> {
  const lines = checks
    .filter(({ name }) => !OF_GAPS.includes(name))
    .flatMap(({ name, examples, remedy }) =>
      examples.map(({ session, symbol, file, message }) => {
        return `check ${name} failed: ${[session, symbol, file, message].filter(Boolean).join(" ")}. ${remedy}`;
      }),
    );
  const failures = lines.map(fingerprintText);
  const known = (await readHead(ports, checkLog, dataset))?.body.failures ?? [];
  return {
    faults: lines.filter((_, i) => !known.includes(failures[i]!)),
    async record() {
      await commit(ports, checkLog, [dataset], async ([head]) => {
        return [failures.join() === (head?.entry?.body.failures ?? []).join() ? undefined : { failures }];
      });
    },
  };
}

/** Returns the report's key. */
export async function writeReport(
  ports: Ports,
  { sourced, derived }: { sourced: RecordedDataset[]; derived: DerivedDataset[] },
  lake: string,
  run: string,
): Promise<string> {
  const html = await renderReport(ports, sourced, { derived, lakeArguments: ["--stack", lake] });
  const key = `${REPORTS_PREFIX}${formatTime(ports.now()).slice(0, 16).replace(":", "")}Z-${run.slice(0, 8)}.html`;
  await ports.store.put([{ key, bytes: Buffer.from(html) }]);
  return key;
}
