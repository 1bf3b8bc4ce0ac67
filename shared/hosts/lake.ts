import { resolve, sep } from "node:path";
import { loadConfig } from "../config/load.ts";
import type { LoadedDataset } from "../read/load.ts";
import { folderSource } from "../sources/folder-source.ts";
import { openSource } from "../sources/open.ts";
import { stampOnFirstWrite } from "../store/format.ts";
import { checkedPaths } from "../store/local-files.ts";
import { commandsOf } from "./commands.ts";
import { type Folder, openFolder, withScratch } from "./folder/folder.ts";
import type { Lake, LakeOptions } from "./types.ts";

export async function openLake(options: LakeOptions = {}): Promise<Lake> {
  if (options.stack !== undefined) return (await import("./aws/stack.ts")).openStack(options.stack, options.config);
  const config = typeof options.config === "object" ? options.config : loadConfig(options.config);
  const ports: Folder = await openFolder(config.lake, {
    create: !options.readOnly,
    source: (dataset, settings) =>
      openSource(ports, dataset, settings, () => folderSource(config.inboxes.get(dataset)!)),
  });
  stampOnFirstWrite(ports);
  const address = (key: string): string => `${config.lake}/${key}`;
  const localPaths = (keys: string[]): Promise<string[]> => checkedPaths(config.lake, keys);
  ports.localPaths = localPaths;
  ports.commandFolder = commandsOf(config);
  ports.scratch = (use) => withScratch(ports.source, use);
  return {
    config,
    ports,
    async run(datasets, runOptions) {
      const { run } = await import("../run/here.ts");
      const crew = options.worker && (await import("./folder/threads.ts")).threadCrew(options.worker, config, ports);
      try {
        return await run(ports, config, datasets, { ...runOptions, workers: crew?.workers });
      } finally {
        await crew?.close();
        // What cannot be tidied now is left for the next run, and must not hide how this one ended.
        if (!runOptions?.dryRun) await ports.tidy().catch(() => {});
      }
    },
    async iceberg(dataset) {
      const { writeIceberg } = await import("../iceberg/write.ts");
      // Iceberg's readers take a path as it stands, with nothing escaped.
      const root = `file://${resolve(config.lake).replaceAll(sep, "/").replace(/^\/?/, "/")}/`;
      return address((await writeIceberg(ports, { dataset, root, thorough: true })).metadata);
    },
    localPaths,
    address,
    close: ports.close,
  };
}

/** `address` is `DATASET`, `DATASET@ALIAS` or `DATASET@HASH`. `from` is an open lake, or says which to open. */
export async function loadDataset(address: string, from: Lake | LakeOptions = {}): Promise<LoadedDataset> {
  const { loadVersion } = await import("../read/load.ts");
  if ("ports" in from) return loadVersion(from, address);
  const lake = await openLake({ ...from, readOnly: true });
  return loadVersion(lake, address).finally(() => lake.close());
}
