import { isAbsolute, posix } from "node:path";
import type { Purpose, SourceConfig, SourceSettings } from "../dataset/source-schema.ts";
import type { Complain } from "../dataset/values.ts";
import { apiOf, pathOf } from "./api/feeds.ts";
import { apiFaults, bucketFaults } from "./faults.ts";

interface Resolved {
  /** The folder of the files, from the inbox. */
  root: string;
  source: SourceSettings;
}

export function resolveSource(source: SourceConfig, complain: Complain, purpose: Purpose): Resolved {
  if (source.type === "files") return resolveFiles(source, complain);
  const faults = source.type === "s3" ? bucketFaults(source) : apiFaults(source, purpose);
  for (const fault of faults) complain("source", fault);
  const path = source.type === "s3" ? [source.path].flat() : apiOf(source, purpose).feeds.map(pathOf);
  return { root: "", source: { ...source, path } };
}

/** A path that leads out of the inbox gives its fixed folders to `root`, so that no name holds them. */
function resolveFiles(source: Extract<SourceConfig, { type: "files" }>, complain: Complain): Resolved {
  const split = [source.path].flat().map((text) => {
    const path = posix.normalize(text.replaceAll("\\", "/"));
    const outside = isAbsolute(path) || path.startsWith("../");
    const cut = outside ? path.split(/[{*]/)[0]!.lastIndexOf("/") + 1 : 0;
    return { root: path.slice(0, cut), path: path.slice(cut) };
  });
  const { root } = split[0]!;
  if (split.some((other) => other.root !== root)) {
    complain("source", "has paths in different folders: set inbox to one above them all");
  }
  if (root !== "" && source.watch)
    complain("source", "has watch and a path that leads out of the inbox: set inbox to that folder");
  return { root, source: { ...source, path: split.map(({ path }) => path) } };
}
