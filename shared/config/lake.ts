import type { Ports } from "../dataset/ports.ts";
import type { Config } from "./resolve.ts";

/** A configuration and the place where its data lives: a folder, or a deployed stack. */
export interface LakeView {
  config: Config;
  ports: Ports;
  /** Paths on this machine for keys in `historial/`. Throws if a file is not the one that its key names. */
  localPaths(keys: string[]): Promise<string[]>;
  /** Where a key of the store is, for a person: a path or an `s3://` address. */
  address(key: string): string;
}
