import { batches, groupBy } from "../collections.ts";
import { listHeads, readPasts } from "../manifest/commit.ts";
import { readDoc } from "../manifest/doc.ts";
import { getFile } from "../partition/file.ts";
import { publish } from "../steps/publish.ts";
import { revisionKey } from "../storage/keys.ts";
import type { Ports } from "../storage/ports.ts";
import { compute, type Workbench } from "./compute.ts";
import { derivedLog } from "./logs.ts";
import { currentNode, nodeAt } from "./settings.ts";

export interface DerivedRebuild {
  /** How many revisions with rows were made again. */
  revisions: number;
  /** How many of their files were missing or damaged, and are now back. */
  restored: number;
  /** Those that came out with other bytes than the manifest records. Nothing is written for them. */
  differing: { partition: string; revision: number; expected: string; got: string | null }[];
}

/**
 * Makes every past revision of a derived dataset or helper again, from the settings, upstream revisions and clock
 * that its entry records, and publishes the last. Its inputs must have been rebuilt first.
 */
export async function rebuildDerived(ports: Ports, dataset: string, bench: Workbench): Promise<DerivedRebuild> {
  const result: DerivedRebuild = { revisions: 0, restored: 0, differing: [] };
  const heads = [...(await listHeads(ports, derivedLog(dataset))).values()];
  const revisions = (await readPasts(ports, derivedLog(dataset), heads))
    .flat()
    .filter(({ seq, body }) => body.revision === seq && body.file);

  // Entries of one commit were computed together from one view of the inputs, so they make a batch again.
  for (const entries of groupBy(revisions, ({ token }) => token).values()) {
    const node = await nodeAt(ports, dataset, entries[0]!.body.settings.seq);
    const recipes = await Promise.all(
      entries.map(async ({ name, body }) => ({
        partition: name,
        reads: await readDoc(ports.store, body.reads),
        clock: body.clock,
      })),
    );
    const { products, objects } = await compute(node, recipes, bench);
    const lacking = new Set<string>();
    for (const [i, { name: partition, seq, body }] of entries.entries()) {
      const [expected, got] = [body.file!.sha256, products[i]!.file?.sha256 ?? null];
      if (got !== expected) result.differing.push({ partition, revision: seq, expected, got });
      else if (!(await getFile(ports.store, dataset, partition, body.file!)))
        lacking.add(revisionKey(dataset, partition, got));
    }
    await ports.store.put(objects.filter(({ key }) => lacking.has(key)));
    result.revisions += entries.length;
    result.restored += lacking.size;
  }

  if (!(await currentNode(ports, dataset))?.settings.owner) {
    const wrong = new Set(result.differing.map(({ partition, revision }) => `${partition}/${revision}`));
    const sound = heads.filter(({ name, body }) => !wrong.has(`${name}/${body.revision}`)).map(({ name }) => name);
    for (const partitions of batches(sound, { items: 50 })) await publish(ports, { dataset, partitions });
  }
  return result;
}
