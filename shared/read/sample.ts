/** A few symbols and weeks of a panel, built by the code that builds the whole, and kept nowhere. */

import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Table } from "apache-arrow";
import { UsageError } from "../base/errors.ts";
import type { Window } from "../base/span.ts";
import { overlap, spanOfWindow } from "../base/span.ts";
import { compute, type Workbench } from "../derive/compute.ts";
import { survey } from "../derive/find-work.ts";
import { BuildStopped, type DerivedProblem } from "../derive/kind.ts";
import type { Upstream } from "../derive/recipe.ts";
import type { ResearchSettings } from "../derive/research/settings.ts";
import type { DerivedDataset } from "../derive/settings.ts";
import type { Lake } from "../hosts/lake.ts";
import type { Pinned } from "../ingest/revisions.ts";
import { spanOf } from "../table/partitioning.ts";
import { hashOfPartitions } from "./versions.ts";

export interface Sample {
  /** Undefined if a leak test stopped it. */
  table: Table | undefined;
  hash: string | null;
  problems: DerivedProblem[];
}

const SYMBOLS = 20;
const PARTITIONS = { month: 2, day: 10, all: 1 };

/** Builds the last partitions within `window` from the inputs as the lake has them. */
export async function samplePanel(lake: Lake, name: string, window: Window = {}): Promise<Sample> {
  const { config, ports } = lake;
  const settings = config.derived.get(name) as ResearchSettings | undefined;
  if (settings?.kind !== "research") throw new UsageError(`${name} is not a research dataset, so it has no sample.`);
  const span = spanOfWindow(window);
  const scratch = fs.mkdtempSync(join(tmpdir(), "barlake-sample-"));
  const made = new Map<string, string>();
  const bench: Workbench = {
    async localPaths(keys) {
      const stored = await lake.localPaths(keys.filter((key) => !made.has(key)));
      return keys.map((key) => made.get(key) ?? stored.shift()!);
    },
  };
  const upstream: Upstream = new Map();
  const problems: DerivedProblem[] = [];

  /** No entry has settings 0, so every partition counts as stale. */
  async function build(
    node: DerivedDataset,
    choose: (partitions: string[]) => string[],
  ): Promise<{ pinned: Pinned[]; files: Uint8Array[] }> {
    const { stale } = await survey(ports, node, upstream);
    const chosen = new Set(choose(stale.map(({ partition }) => partition)));
    const recipes = stale.filter(({ partition }) => chosen.has(partition));
    const { products, objects } = await compute(node, recipes, bench);
    for (const { key, bytes } of objects) {
      made.set(key, join(scratch, `${made.size}.parquet`));
      fs.writeFileSync(made.get(key)!, bytes);
    }
    upstream.set(node.name, new Map(products.map(({ file }, i) => [recipes[i]!.partition, { file, revision: 1 }])));
    problems.push(...products.flatMap((product) => product.findings));
    const pinned = products.flatMap(({ file }, i) => (file ? [{ partition: recipes[i]!.partition, ...file }] : []));
    return { pinned, files: objects.map(({ bytes }) => bytes) };
  }

  try {
    const recorded = { seq: 0, sha256: "" };
    for (const [helper, own] of config.derived) {
      if (own.owner === name) await build({ name: helper, settings: own, recorded }, (all) => all);
    }
    const sampled: ResearchSettings = { ...settings, sample: SYMBOLS };
    const { pinned, files } = await build({ name, settings: sampled, recorded }, (all) =>
      all.filter((partition) => overlap(spanOf(partition), span)).slice(-PARTITIONS[settings.shape.table.unit]),
    );
    if (files.length === 0)
      throw new UsageError(`${settings.bars} has no bars in those dates. Choose others, or load some.`);
    const { batchesIn } = await import("../table/parquet.ts");
    const table = new (await import("apache-arrow")).Table(files.flatMap(batchesIn));
    return {
      table,
      hash: hashOfPartitions(pinned),
      problems: [...new Map(problems.map((one) => [one.message, one])).values()],
    };
  } catch (error) {
    if (error instanceof BuildStopped) return { table: undefined, hash: null, problems: error.problems };
    throw error;
  } finally {
    fs.rmSync(scratch, { recursive: true, force: true });
  }
}
