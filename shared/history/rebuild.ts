import { UsageError } from "../base/errors.ts";
import { chooseDatasets, chooseNamed, isSourced, withUpstream } from "../config/graph.ts";
import type { LakeView } from "../config/resolve.ts";
import { remakeDerived } from "../derive/rebuild.ts";
import { remakeSourced } from "../ingest/rebuild.ts";
import { emptyReport, type RebuildOptions, type Rebuilt, republish } from "../ingest/restore.ts";
import { readHead } from "../store/commit.ts";
import { formatLog } from "../store/format.ts";

/** Makes the named datasets, or all, again, each after all that it reads. What cannot be made is reported. */
export async function rebuildLake(
  { config, ports, address }: LakeView,
  names: string[],
  options: RebuildOptions,
): Promise<Record<string, Rebuilt>> {
  const needed = withUpstream(config.datasets, chooseDatasets(config.datasets, names));
  // Without a manifest every file would count as a stray.
  if (!(await readHead(ports, formatLog, "lake"))) {
    throw new UsageError(
      `${address("")} has no manifest to rebuild from. Restore it from a backup, or start the lake with barlake run.`,
    );
  }
  const reports: Record<string, Rebuilt> = {};
  for (const { name, settings } of chooseNamed(config.datasets).filter(({ name }) => needed.has(name))) {
    const report = emptyReport();
    await (isSourced(settings) ? remakeSourced : remakeDerived)(ports, name, report, options);
    await republish(ports, name, report);
    reports[name] = report;
  }
  return reports;
}
