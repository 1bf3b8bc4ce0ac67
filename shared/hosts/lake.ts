import { type Config, loadConfig } from "../config/load.ts";
import type { Ports } from "../dataset/ports.ts";
import type { RunOptions, RunResult } from "../run/here.ts";
import { folderSource } from "../sources/folder-source.ts";
import { openSource } from "../sources/open.ts";
import { type Folder, openFolder } from "./folder/folder.ts";

/** A configuration and the place where its data lives: a folder, or a deployed stack. */
export interface Lake {
  config: Config;
  ports: Ports;
  /** Brings the named datasets, or all, up to date. */
  run(datasets?: string[], options?: RunOptions): Promise<RunResult>;
  /** Paths on this machine for keys of the store that never change, such as those in `historial/`. */
  localPaths(keys: string[]): Promise<string[]>;
  /** Where a key of the store is, for a person: a path or an `s3://` address. */
  address(key: string): string;
  close(): void;
}

export interface LakeOptions {
  /** The path of barlake.yaml, or one already read. */
  config?: string | Config | undefined;
  /** Do not make the folder if it is not there: it then reads as an empty lake. */
  readOnly?: boolean | undefined;
  /** The name of a deployed stack, to open instead of the folder. */
  stack?: string | undefined;
  /** A module that calls `serve`, for loading large deliveries on several threads. The command brings its own. */
  worker?: URL | undefined;
}

export async function openLake(options: LakeOptions = {}): Promise<Lake> {
  if (options.stack !== undefined) return (await import("./aws/stack.ts")).openStack(options.stack, options.config);
  const config = typeof options.config === "object" ? options.config : loadConfig(options.config);
  const ports: Folder = await openFolder(config.lake, {
    create: !options.readOnly,
    source: (dataset, settings) =>
      openSource(ports, dataset, settings, () => folderSource(config.inboxes.get(dataset)!)),
  });
  const address = (key: string): string => `${config.lake}/${key}`;
  const localPaths = async (keys: string[]): Promise<string[]> => keys.map(address);
  return {
    config,
    ports,
    async run(datasets, runOptions) {
      const { run } = await import("../run/here.ts");
      const crew = options.worker && (await import("./folder/threads.ts")).threadCrew(options.worker, config, ports);
      const result = await run(ports, config, datasets, { ...runOptions, localPaths, crew }).finally(() =>
        crew?.close(),
      );
      // A window may leave judged rows unwritten, and the next run would have to decode their files again.
      if (!runOptions?.from && !runOptions?.to) ports.tidy();
      return result;
    },
    localPaths,
    address,
    close: ports.close,
  };
}
