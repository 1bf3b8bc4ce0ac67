/** A few symbols and weeks of a panel, built by the code that builds the whole, and kept nowhere. */

import type { Table } from "apache-arrow";
import { UsageError } from "../base/errors.ts";
import { overlap, spanOfWindow, type Window } from "../base/span.ts";
import { type AnySettings, derivedIn, isSourced } from "../config/graph.ts";
import type { LakeView } from "../config/resolve.ts";
import { partitionLog } from "../dataset/logs.ts";
import { compute } from "../derive/compute.ts";
import { findStale } from "../derive/find-work.ts";
import { BuildStopped, type DerivedProblem, type DerivedSettings } from "../derive/kind.ts";
import { derivedKindOf } from "../derive/kinds.ts";
import type { Recipe } from "../derive/recipe.ts";
import { asIfRecorded } from "../derive/settings.ts";
import { keysOf, type Pinned } from "../ingest/revisions.ts";
import { commit } from "../store/commit.ts";
import { memoryScratch } from "../store/memory.ts";
import { overlay } from "../store/overlay.ts";
import { spanOf } from "../table/partitioning.ts";
import { hashOfPartitions } from "./versions.ts";

export interface Sample {
  /** Undefined if a leak test stopped it. */
  table: Table | undefined;
  hash: string | null;
  problems: DerivedProblem[];
}

const PARTITIONS = { month: 2, day: 10, all: 1 };

/** The settings for a sample of a dataset, if its kind has any. */
export function sampledSettings(settings: AnySettings): DerivedSettings | undefined {
  return isSourced(settings) ? undefined : derivedKindOf(settings).sampled?.(settings);
}

/** Builds the last partitions within `window` from the inputs as the lake has them. */
export async function samplePanel(lake: LakeView, name: string, window: Window = {}): Promise<Sample> {
  const { config } = lake;
  const settings = sampledSettings(config.datasets.get(name)!)!;
  const span = spanOfWindow(window);
  const ports = overlay(lake.ports, memoryScratch());
  const problems: DerivedProblem[] = [];

  /** Builds some partitions in the scratch lake, where those built later find them. */
  async function build(name: string, own: DerivedSettings, choose = (all: Recipe[]) => all): Promise<Pinned[]> {
    const derived = await asIfRecorded(ports, name, own);
    const recipes = choose((await findStale(ports, derived, new Map())).stale);
    const { products, objects } = await compute(ports, derived, recipes);
    await ports.store.put(objects);
    const files = new Map(recipes.map(({ partition }, i) => [partition, products[i]!.file]));
    await commit(ports, partitionLog(name), [...files.keys()], async (heads) =>
      heads.map((head) => ({ file: files.get(head.name)!, revision: 1 })),
    );
    problems.push(...products.flatMap((product) => product.findings));
    return [...files].flatMap(([partition, file]) => (file ? [{ partition, ...file }] : []));
  }

  try {
    for (const [helper, own] of derivedIn(config.datasets)) if (own.owner === name) await build(helper, own);
    const pinned = await build(name, settings, (all) =>
      all.filter(({ partition }) => overlap(spanOf(partition), span)).slice(-PARTITIONS[settings.shape.table.unit]),
    );
    if (pinned.length === 0) {
      throw new UsageError(`What ${name} reads has no rows in those dates. Choose others, or load some.`);
    }
    const { readArrow } = await import("../table/frame.ts");
    const files = await Promise.all(keysOf(name, pinned).map((key) => ports.store.get(key)));
    return {
      table: new (await import("apache-arrow")).Table(files.flatMap((bytes) => readArrow(bytes!).batches)),
      hash: hashOfPartitions(pinned),
      problems: [...new Map(problems.map((one) => [one.message, one])).values()],
    };
  } catch (error) {
    if (error instanceof BuildStopped) return { table: undefined, hash: null, problems: error.problems };
    throw error;
  }
}
