import { groupBy } from "../base/collections.ts";
import type { Ports } from "../dataset/ports.ts";
import { readSettingsAt } from "../dataset/settings-log.ts";
import { lostAmong } from "../ingest/archive.ts";
import { type RebuildOptions, type Rebuilt, restore } from "../ingest/restore.ts";
import { listHeads, readPasts } from "../store/commit.ts";
import { openIntact, readDoc } from "../store/doc.ts";
import { revisionKey } from "../store/keys.ts";
import { LostFile } from "../store/local-files.ts";
import type { Entry } from "../store/ports.ts";
import { compute } from "./compute.ts";
import { BuildStopped, type DerivedSettings } from "./kind.ts";
import { builderOf, makerOf } from "./kinds.ts";
import { type DerivedRevision, derivedLog } from "./logs.ts";
import { currentDerived, DERIVED_SETTINGS, helpersOf } from "./settings.ts";

type Made = Entry<DerivedRevision>;

/**
 * Makes every past revision of a derived dataset and its helpers again, from the settings, upstream revisions and
 * clock that each entry records. What cannot be made is reported. The datasets that it reads must be rebuilt first.
 */
export async function remakeDerived(
  ports: Ports,
  dataset: string,
  report: Rebuilt,
  options: RebuildOptions,
): Promise<void> {
  const derived = await currentDerived(ports, dataset);
  for (const key of derived ? await lostArtifacts(ports, derived.settings) : [])
    report.faults.push({ key, message: "is missing or damaged. A fit is never made again: restore it from a backup" });
  for (const { name } of derived ? [...(await helpersOf(ports, derived)), derived] : []) {
    const heads = [...(await listHeads(ports, derivedLog(name))).values()];
    const pasts = (await readPasts(ports, derivedLog(name), heads)).flat().filter(({ body }) => body.file);
    const makers = new Map<number, string | undefined>();
    for (const seq of new Set(pasts.map(({ body }) => body.settings.seq)))
      makers.set(seq, makerOf((await readSettingsAt(ports, DERIVED_SETTINGS, name, seq)).settings));
    const revisions = [...groupBy(pasts, ({ name, body }) => `${name}/${body.revision}`).values()];
    report.revisions += revisions.length;

    const unmade = new Map<Made, string>();
    let done = 0;
    async function make(entries: Made[]): Promise<void> {
      // Entries of one commit were computed together from one view of the inputs, so they make a batch again.
      // One that carries rows comes after the revision that it has them from.
      const inTurn = entries.toSorted((a, b) => (a.body.carried ? a.seq : 0) - (b.body.carried ? b.seq : 0));
      for (const batch of groupBy(inTurn, ({ token, seq, body }) => `${token}/${body.carried && seq}`).values()) {
        options.onProgress?.({
          dataset,
          stage: "writing partitions",
          done: Math.min(done, revisions.length),
          total: revisions.length,
        });
        const isOld = makers.get(batch[0]!.body.settings.seq) !== undefined;
        for (const [entry, why] of isOld
          ? batch.map((own) => [own, ""] as const)
          : await remake(ports, name, batch, report))
          unmade.set(entry, why);
        done += batch.length;
      }
    }
    await make(revisions.map(([first]) => first!));
    // What an earlier release made, or made the inputs of, can still be had from a later entry that came to the same file.
    await make(
      revisions.flatMap((entries) => (entries.length > 1 && unmade.has(entries[0]!) ? entries.slice(-1) : [])),
    );
    for (const entries of revisions.filter((own) => unmade.has(own[0]!) && unmade.has(own.at(-1)!))) {
      const [first, last] = [entries[0]!, entries.at(-1)!];
      const maker = makers.get(last.body.settings.seq);
      if (maker) await verify(ports, name, first, maker, report);
      else report.faults.push({ key: keyOf(name, first), message: unmade.get(last)! });
    }
  }
}

/** The keys of a model's fits that are missing or damaged. */
export async function lostArtifacts(ports: Ports, settings: DerivedSettings): Promise<string[]> {
  return lostAmong(ports.store, (await builderOf(settings).training?.artifacts(ports, settings)) ?? []);
}

function keyOf(dataset: string, { name, body }: Made): string {
  return revisionKey(dataset, name, body.file!.sha256);
}

/** Gives the entries that could not be made, each with the reason. */
async function remake(ports: Ports, name: string, entries: Made[], report: Rebuilt): Promise<[Made, string][]> {
  const derived = await readSettingsAt(ports, DERIVED_SETTINGS, name, entries[0]!.body.settings.seq);
  const recipes = await Promise.all(
    entries.map(async ({ name: partition, body }) => ({
      partition,
      reads: await readDoc(ports.store, body.reads),
      clock: body.clock,
      carried: body.carried,
      facts: body.facts && (await readDoc(ports.store, body.facts)),
      lastDays: body.lastDays && (await readDoc(ports.store, body.lastDays)),
    })),
  );
  const keys = new Set(entries.map((entry) => keyOf(name, entry)));

  let message = "comes out with other bytes than the manifest records";
  try {
    const { objects } = await compute(ports, derived, recipes);
    // A key holds the hash of its bytes, so those that match need no other check.
    const matching = objects.filter(({ key }) => keys.delete(key));
    report.restored += await restore(ports.store, matching);
  } catch (error) {
    if (!(error instanceof LostFile || error instanceof BuildStopped)) throw error;
    message = `cannot be made again: ${error.message}`;
  }
  return entries.filter((entry) => keys.has(keyOf(name, entry))).map((entry) => [entry, message]);
}

/** No earlier release's way of building is kept, so its files can only be found whole. */
async function verify(ports: Ports, name: string, entry: Made, maker: string, report: Rebuilt): Promise<void> {
  const key = keyOf(name, entry);
  const message = `is missing or damaged. barlake ${maker} built it otherwise than this release, and can make it from a backup of before the upgrade`;

  if (await openIntact(ports.store, key)) report.verified = (report.verified ?? 0) + 1;
  else report.faults.push({ key, message });
}
