/** A scheduled run also checks the files of its window. */

import { DAY } from "../base/day.ts";
import { fingerprintText } from "../base/hash.ts";
import { isSourced, type Named } from "../config/graph.ts";
import type { Ports } from "../dataset/ports.ts";
import { recentSpan } from "../dataset/sessions.ts";
import { check } from "../health/check/check.ts";
import { openDataset } from "../kinds/kinds.ts";
import { commit, type Log, readHead } from "../store/commit.ts";

/** A name per dataset: fingerprints of the failures that people have been told of. */
const checkLog: Log<{ failures: number[] }> = "checks";

/** The run reports gaps by itself, and unfinished work may be another run's. Where a file is lost, `hashes` fails too. */
const LEFT_OUT = ["calendar", "coverage", "freshness", "unfinished-work"];

/** The window of a derived dataset, which may have no calendar. */
const DERIVED_DAYS = 28;

export interface Inspection {
  /** The failures that no earlier run reported. */
  faults: string[];
  record(): Promise<void>;
}

export async function inspect(ports: Ports, { name: dataset, settings }: Named, time: number): Promise<Inspection> {
  const span = isSourced(settings)
    ? recentSpan(openDataset(dataset, settings), time)
    : { from: Math.floor(time / DAY) - DERIVED_DAYS, to: Infinity };
  const { checks } = await check(ports, { name: dataset, settings }, span, { currentOnly: true });
  const lines = checks
    .filter(({ name }) => !LEFT_OUT.includes(name))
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
