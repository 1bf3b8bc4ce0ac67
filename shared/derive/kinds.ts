import { kindNamed } from "../dataset/keys.ts";
import { adjusted } from "./adjusted/adjusted.ts";
import { golden } from "./golden/golden.ts";
import type { Builder, DerivedKind, DerivedSettings } from "./kind.ts";
import { resample } from "./resample/resample.ts";
import { research } from "./research/research.ts";
import { sql } from "./sql/sql.ts";

/** Every kind of derived dataset. A new one is a folder beside this file, and a name in this list. */
export const DERIVED_KINDS: DerivedKind[] = [adjusted, golden, resample, research, sql];

export function derivedKindOf({ kind }: { kind: string }): DerivedKind {
  return kindNamed(DERIVED_KINDS, kind);
}

/** Of a derived dataset or a helper. */
export function builderOf({ kind }: DerivedSettings): Builder {
  return DERIVED_KINDS.find(({ helpers }) => helpers?.[kind])?.helpers?.[kind] ?? derivedKindOf({ kind });
}
