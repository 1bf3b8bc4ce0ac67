import { chooseDatasets } from "../../shared/config/graph.ts";
import { listVersions, readVersion, recordVersion, setAlias } from "../../shared/read/versions.ts";
import { withLake } from "../open.ts";
import type { CommonOptions } from "../options.ts";
import { table } from "../table.ts";
import { print, printJson } from "../terminal.ts";

export async function versionsCommand(address: string, options: CommonOptions): Promise<void> {
  await withLake({ ...options, readOnly: true }, async (lake) => {
    if (address.includes("@")) return printJson(await readVersion(lake, address));
    await recordVersion(lake, chooseDatasets(lake.config.datasets, [address])[0]!);
    const versions = await listVersions(lake.ports, address);
    if (options.json) return printJson({ versions });
    if (versions.length === 0) return print(`${address} has no version yet. Run: barlake run ${address}`);
    const rows = versions.map(({ hash, aliases, createdAt, rows }) => [
      hash,
      aliases.join(", ") || "-",
      createdAt,
      rows,
    ]);
    print(table(["hash", "aliases", "recorded", "rows"], rows));
  });
}

export async function aliasCommand(address: string, alias: string, options: CommonOptions): Promise<void> {
  const moved = await withLake({ ...options, readOnly: true }, (lake) => setAlias(lake, address, alias));
  if (options.json) return printJson({ alias, ...moved });
  const { dataset, hash, previous } = moved;
  print(`${dataset}@${alias} is ${hash}`);
  if (previous) print(`The alias has moved. What it named before is still ${dataset}@${previous}`);
}
