/** Every kind of derived dataset. A new one adds its schema and itself here, and nowhere else. */

import type * as z from "zod";
import { RunError } from "../base/errors.ts";
import { adjusted, adjustedSchema } from "./adjusted/adjusted.ts";
import { factors } from "./adjusted/factors.ts";
import { marks } from "./adjusted/marks.ts";
import { golden, goldenSchema } from "./golden/golden.ts";
import type { DerivedSettings, Kind, NamedKind } from "./kind.ts";
import { resample, resampleSchema } from "./resample/resample.ts";
import { researchHelper } from "./research/helper.ts";
import { research } from "./research/research.ts";
import { researchSchema } from "./research/schema.ts";
import { sql, sqlSchema } from "./sql/sql.ts";

export const derivedSchemas = [adjustedSchema, goldenSchema, resampleSchema, researchSchema, sqlSchema] as const;

export type DerivedConfig = z.infer<(typeof derivedSchemas)[number]>;

export const NAMED_KINDS: Record<DerivedConfig["kind"], NamedKind<unknown, DerivedSettings>> = {
  adjusted,
  golden,
  resample,
  research,
  sql,
};

/** The kinds of hidden helpers. */
const HELPER_KINDS: Record<string, Kind> = { factors, marks, "research-helper": researchHelper };

export function isDerived(dataset: { kind: string }): dataset is DerivedConfig {
  return Object.hasOwn(NAMED_KINDS, dataset.kind);
}

export function derivedKind({ kind }: DerivedSettings): Kind {
  const found = (NAMED_KINDS as Record<string, Kind>)[kind] ?? HELPER_KINDS[kind];
  if (!found) throw new RunError(`This lake holds a dataset of kind ${kind}, which is unknown here. Upgrade barlake.`);
  return found;
}
