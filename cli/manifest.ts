import { chooseDatasets } from "../shared/config/graph.ts";
import { listManifest } from "../shared/health/status/listing.ts";
import { withLake } from "./open.ts";
import type { CommonOptions } from "./options.ts";
import { printJson } from "./terminal.ts";

export async function manifestCommand(names: string[], options: CommonOptions): Promise<void> {
  await withLake({ ...options, readOnly: true }, async ({ ports, config }) => {
    printJson(await listManifest(ports, chooseDatasets(config.datasets, names)));
  });
}
