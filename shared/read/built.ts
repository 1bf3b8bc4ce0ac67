/** A derived dataset as it was built, which may be behind barlake.yaml, and a database over such files. */

import type { DuckDBConnection } from "@duckdb/node-api";
import { UsageError } from "../base/errors.ts";
import type { Ports } from "../dataset/ports.ts";
import { readSettingsAt } from "../dataset/settings-log.ts";
import type { DerivedSettings } from "../derive/kind.ts";
import { derivedLog } from "../derive/logs.ts";
import { DERIVED_SETTINGS } from "../derive/settings.ts";
import { keysOf, type Pinned } from "../ingest/revisions.ts";
import { listHeads } from "../store/commit.ts";
import { localPaths } from "../store/local-files.ts";
import { createView, openDuckDb } from "../table/duckdb.ts";

/** Some files of a dataset. */
export interface Files {
  dataset: string;
  partitions: Pinned[];
}

/** Undefined if it has no rows. Throws if its files are of different settings, since a column may then mean two things. */
export async function readBuilt(
  ports: Ports,
  dataset: string,
): Promise<(Files & { settings: DerivedSettings }) | undefined> {
  const heads = [...(await listHeads(ports, derivedLog(dataset))).values()].filter(({ body }) => body.file);
  const recorded = heads[0]?.body.settings;
  if (!recorded) return undefined;
  if (heads.some(({ body }) => body.settings.sha256 !== recorded.sha256))
    throw new UsageError(`Only part of ${dataset} was built under its new settings. Run: barlake run ${dataset}`);
  const { settings } = await readSettingsAt(ports, DERIVED_SETTINGS, dataset, recorded.seq);
  const partitions = heads.map(({ name, body }) => ({
    partition: name,
    sha256: body.file!.sha256,
    rows: body.file!.rows,
  }));
  return { dataset, partitions, settings };
}

/** Lends `use` a database with a view of each name. */
export async function withViews<T>(
  ports: Ports,
  views: Record<string, Files | undefined>,
  use: (connection: DuckDBConnection) => Promise<T>,
): Promise<T> {
  const { connection, scratch, close } = await openDuckDb(ports.duckdb);
  try {
    for (const [name, files] of Object.entries(views)) {
      if (!files) continue;
      const paths = await localPaths(ports, keysOf(files.dataset, files.partitions), scratch);
      await createView(connection, name, paths, []);
    }
    return await use(connection);
  } finally {
    close();
  }
}
