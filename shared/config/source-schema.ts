import { isAbsolute, posix } from "node:path";
import * as z from "zod";
import { patternFault } from "../sources/pattern.ts";
import type { Complain } from "./issues.ts";
import { oneOrMany, text } from "./values.ts";

const path = oneOrMany(
  text.superRefine((value, context) => {
    const message = patternFault(value);
    if (message) context.addIssue({ code: "custom", message });
  }),
).describe("Names the vendor's files. May hold {symbol}, {session}, {yyyy}, {mm}, {dd} and *.");

const files = z.strictObject({ type: z.literal("files"), path });

export const sourceSchema = z.discriminatedUnion("type", [files]);

export type SourceConfig = z.infer<typeof sourceSchema>;

/** As the manifest stores it. `path` matches the names of its deliveries, and is all of it that bears on a verdict. */
export type SourceSettings = SourceConfig & { path: string[] };

/** A path that leads out of the inbox gives its fixed folders to `root`, so that no name holds them. */
export function resolveSource(source: SourceConfig, complain: Complain): { root: string; source: SourceSettings } {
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
  return { root, source: { ...source, path: split.map(({ path }) => path) } };
}
