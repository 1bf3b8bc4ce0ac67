/** The vendor's columns that a dataset keeps beside those of its kind. */

import * as z from "zod";
import type { ColumnSpec } from "../table/table.ts";
import type { Complain } from "./values.ts";
import { text } from "./values.ts";

const TYPES = ["number", "text", "price", "volume"] as const;

/** A `price` is scaled and adjusted like one, and a `volume` summed and adjusted like one. */
export interface Kept {
  name: string;
  /** The vendor's header. */
  from: string;
  type: (typeof TYPES)[number];
  /** Of a price that barlake made, such as `bid_high`: which value a coarser bar takes, if not the last. */
  takes?: "first" | "max" | "min";
}

const MOST_KEPT = 100;

const how = z.strictObject({ from: text.optional(), type: z.enum(TYPES).optional() });

export const keepKey = z
  .union([z.array(text).min(1), z.record(text, how.nullable())])
  .describe("More vendor columns: a list of headers of numbers, or a map from a column's name to its from and type.");

/** The keys of partitions' folders, which readers show as columns. */
const FOLDER_KEYS = ["day", "month", "part"];

/** `taken` are the kind's own columns. */
export function resolveKept(keep: z.infer<typeof keepKey>, taken: ColumnSpec[], complain: Complain): Kept[] {
  const entries = Array.isArray(keep) ? keep.map((name) => [name, null] as const) : Object.entries(keep);
  if (entries.length > MOST_KEPT) complain("keep", `has more than the limit of ${MOST_KEPT} columns. Keep fewer.`);
  const used = new Set([...taken.map(({ name }) => name), ...FOLDER_KEYS]);
  return entries.map(([name, own]) => {
    const kept: Kept = { name, from: own?.from ?? name, type: own?.type ?? "number" };
    const rename = `Give it another name: ${renaming(kept)}`;
    if (!/^[A-Za-z][A-Za-z0-9_]{0,63}$/.test(name)) {
      complain("keep", `has "${name}", but a column's name is a letter and then letters, digits and _. ${rename}`);
    } else if (used.has(name.toLowerCase())) complain("keep", `has ${name}, a name that is taken. ${rename}`);
    used.add(name.toLowerCase());
    return kept;
  });
}

/** The YAML that keeps a column under another name, for a remedy. */
export function renaming({ from, type }: Kept): string {
  return `keep: { NAME: { from: ${JSON.stringify(from)}${type === "number" ? "" : `, type: ${type}`} } }`;
}

export function keptColumns(kept: Kept[] = []): ColumnSpec[] {
  return kept.map(({ name, type }) => ({ name, type: type === "text" ? "text" : "double" }));
}
