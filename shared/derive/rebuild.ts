import { groupBy } from "../base/collections.ts";
import type { Ports } from "../dataset/ports.ts";
import { emptyReport, type RebuildOptions, type Rebuilt, republish, restore } from "../ingest/restore.ts";
import { listHeads, readPasts } from "../store/commit.ts";
import { readDoc } from "../store/doc.ts";
import { revisionKey } from "../store/keys.ts";
import type { Entry } from "../store/ports.ts";
import { compute, LostInput, type Workbench } from "./compute.ts";
import { BuildStopped } from "./kind.ts";
import { type DerivedRevision, derivedLog } from "./logs.ts";
import { revisionTimes } from "./recipe.ts";
import { currentNode, helpersOf, nodeAt } from "./settings.ts";

/**
 * Makes every past revision of a derived dataset and its helpers again, from the settings, upstream revisions and
 * clock that each entry records. What cannot be made is reported. The datasets that it reads must be rebuilt first.
 */
export async function rebuildDerived(
  ports: Ports,
  dataset: string,
  options: RebuildOptions & Workbench,
): Promise<Rebuilt> {
  const report = emptyReport();
  const node = await currentNode(ports, dataset);
  for (const { name } of node ? [...(await helpersOf(ports, node)), node] : []) {
    const heads = [...(await listHeads(ports, derivedLog(name))).values()];
    const pasts = (await readPasts(ports, derivedLog(name), heads)).flat();
    const revisions = pasts.filter(({ seq, body }) => body.revision === seq && body.file);
    let done = 0;
    // Entries of one commit were computed together from one view of the inputs, so they make a batch again.
    for (const entries of groupBy(revisions, ({ token }) => token).values()) {
      options.onProgress?.({ dataset, stage: "writing partitions", done, total: revisions.length });
      await remake(ports, name, entries, options, report);
      done += entries.length;
    }
  }
  await republish(ports, dataset, report);
  return report;
}

async function remake(
  ports: Ports,
  dataset: string,
  entries: Entry<DerivedRevision>[],
  bench: Workbench,
  report: Rebuilt,
): Promise<void> {
  const node = await nodeAt(ports, dataset, entries[0]!.body.settings.seq);
  const recipes = await Promise.all(
    entries.map(async ({ name, body }) => ({
      partition: name,
      reads: await readDoc(ports.store, body.reads),
      clock: body.clock,
      lastDays: body.lastDays && (await readDoc(ports.store, body.lastDays)),
    })),
  );
  const keys = new Set(entries.map(({ name, body }) => revisionKey(dataset, name, body.file!.sha256)));
  report.revisions += entries.length;
  let message = "comes out with other bytes than the manifest records";
  try {
    const { objects } = await compute(node, recipes, bench, await revisionTimes(ports, node, recipes));
    // A key holds the hash of its bytes, so those that match need no other check.
    report.restored += await restore(
      ports.store,
      objects.filter(({ key }) => keys.delete(key)),
    );
  } catch (error) {
    if (!(error instanceof LostInput || error instanceof BuildStopped)) throw error;
    message = `cannot be made again: ${error.message}`;
  }
  for (const key of keys) report.faults.push({ key, message });
}
