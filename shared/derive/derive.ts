/** The steps that build a batch of derived partitions. */

import type { Ports } from "../dataset/ports.ts";
import { publish } from "../ingest/publish.ts";
import type { PartitionsJob } from "../ingest/write.ts";
import { commit, type Head, readHeads } from "../store/commit.ts";
import { parseJson, readDoc, toDoc } from "../store/doc.ts";
import { workKey } from "../store/keys.ts";
import type { Entry, StoredObject } from "../store/ports.ts";
import { compute } from "./compute.ts";
import type { DerivedPlan } from "./find-work.ts";
import { BuildStopped } from "./kind.ts";
import { builderOf } from "./kinds.ts";
import { type DerivedRevision, derivedLog, type MarkedSession, type Product } from "./logs.ts";
import { hashReads, hashRecipes, type Recipe, readRecipes } from "./recipe.ts";
import { type DerivedDataset, openDerived } from "./settings.ts";
import { type Build, recordStop, standingStop } from "./stop.ts";

type DeriveJob = PartitionsJob & { reads?: DerivedPlan["reads"] | undefined };

/** Those that `entries` were not made from. Inputs that have moved since the plan may be half written, and wait for their run. */
function toBuild({ reads }: DeriveJob, recipes: Recipe[], entries: (Entry<DerivedRevision> | undefined)[]): Recipe[] {
  const isAsPlanned = (recipe: Recipe): boolean => !reads || reads[recipe.partition] === hashReads(recipe);
  return recipes.filter((recipe, i) => recipe.hash !== entries[i]?.body.recipe && isAsPlanned(recipe));
}

/** For gated kinds: computes a batch and keeps the result for `derive`, or records a stop. It commits no partition. */
export async function tryDerived(ports: Ports, job: DeriveJob): Promise<void> {
  const derived = await openDerived(ports, job);
  const entries = await readHeads(ports, derivedLog(job.dataset), job.partitions);
  const stale = toBuild(job, await readRecipes(ports, derived, job.partitions), entries);
  const products = await produce({ ports, derived, run: job.run }, stale);
  if (products)
    await ports.store.put([{ key: draftKey(derived, stale), bytes: Buffer.from(JSON.stringify(products)) }]);
}

/** Appends an entry to each partition whose inputs have moved, even if no value did, and publishes the batch. */
export async function derive(ports: Ports, job: DeriveJob): Promise<void> {
  let hidden = false;
  await commit(ports, derivedLog(job.dataset), job.partitions, async (heads) => {
    const derived = await openDerived(ports, job);
    hidden = derived.settings.owner !== undefined;
    const names = heads.map(({ name }) => name);
    const entries = heads.map(({ entry }) => entry);
    const { carries } = builderOf(derived.settings);
    const recipes = (await readRecipes(ports, derived, names)).map((recipe, i) => ({
      ...recipe,
      carried: carries ? entries[i]?.body.file?.sha256 : undefined,
    }));
    const stale = toBuild(job, recipes, entries);
    const products = await produce({ ports, derived, run: job.run }, stale);
    if (!products) return [];

    const objects: StoredObject[] = [];
    const revise = async (head: Head<DerivedRevision>, i: number): Promise<DerivedRevision | undefined> => {
      const recipe = recipes[i]!;
      const product = products[stale.indexOf(recipe)];
      if (!product) return undefined;
      const { file, until, ...summary } = product;
      const last = head.entry;
      const same = last !== undefined && last.body.file?.sha256 === file?.sha256;
      const before = last ? (await readDoc(ports.store, last.body.summary)).sessions : [];
      return {
        file,
        revision: same ? last.body.revision : (last?.seq ?? 0) + 1,
        settings: derived.recorded,
        recipe: recipe.hash,
        reads: toDoc(recipe.reads, objects),
        clock: recipe.clock,
        facts: recipe.facts === undefined ? undefined : toDoc(recipe.facts, objects),
        lastDays: recipe.lastDays && toDoc(recipe.lastDays, objects),
        carried: recipe.carried,
        until,
        summary: toDoc({ ...summary, sessions: same ? before : markChanges(before, product, job.run) }, objects),
        run: job.run,
      };
    };
    const bodies = await Promise.all(heads.map(revise));
    await ports.store.put(objects);
    return bodies;
  });
  if (!hidden) await publish(ports, job);
}

function draftKey(derived: DerivedDataset, recipes: Recipe[]): string {
  return workKey(derived.name, `draft-${hashRecipes(recipes)}`);
}

/** What the recipes give, with their files in `historial/`. Undefined if there are none, or the build is vetoed. */
async function produce(build: Build, recipes: Recipe[]): Promise<Product[] | undefined> {
  const { ports, derived, run } = build;
  if (recipes.length === 0 || (await standingStop(ports, derived, run))) return undefined;
  const draft = builderOf(derived.settings).gated ? await readDraft(ports, draftKey(derived, recipes)) : undefined;
  if (draft) return draft;
  try {
    const { products, objects } = await compute(ports, derived, recipes);
    await ports.store.put(objects);
    return products;
  } catch (error) {
    if (!(error instanceof BuildStopped)) throw error;
    await recordStop(build, recipes, error);
    return undefined;
  }
}

async function readDraft(ports: Ports, key: string): Promise<Product[] | undefined> {
  const bytes = await ports.store.get(key);
  try {
    return bytes && parseJson(bytes);
  } catch {
    return undefined; // `trabajo/` is not durable, so a crash may leave half a draft
  }
}

function markChanges(before: MarkedSession[], { sessions }: Product, run: string): MarkedSession[] {
  const was = new Map(before.map((session) => [session.day, session]));
  const is = new Map(sessions.map((session) => [session.day, session]));
  return [...new Set([...was.keys(), ...is.keys()])]
    .sort((a, b) => a! - b!)
    .map((day) => {
      const session = is.get(day) ?? { day, symbols: 0, rows: 0, hash: "" };
      const old = was.get(day);
      return { ...session, changedBy: old?.hash === session.hash ? old.changedBy : run };
    });
}
