import { kindNamed } from "../dataset/keys.ts";
import { adjusted } from "./adjusted/adjusted.ts";
import { continuous } from "./continuous/continuous.ts";
import { depth } from "./depth/depth.ts";
import { golden } from "./golden/golden.ts";
import type { Builder, DerivedKind, DerivedSettings } from "./kind.ts";
import { model } from "./model/model.ts";
import { monitor } from "./monitor/monitor.ts";
import { predictions } from "./predictions/predictions.ts";
import { resample } from "./resample/resample.ts";
import { research } from "./research/research.ts";
import { sql } from "./sql/sql.ts";

/** Every kind of derived dataset. A new one is a folder beside this file, and a name in this list. */
export const DERIVED_KINDS: DerivedKind[] = [
  adjusted,
  continuous,
  depth,
  golden,
  model,
  monitor,
  predictions,
  resample,
  research,
  sql,
];

export function derivedKindOf({ kind }: { kind: string }): DerivedKind {
  return kindNamed(DERIVED_KINDS, kind);
}

function builderNamed(kind: string): Builder {
  return DERIVED_KINDS.find(({ helpers }) => helpers?.[kind])?.helpers?.[kind] ?? derivedKindOf({ kind });
}

/** Of a derived dataset or a helper. Under an earlier release's settings it reads nothing, and so is stale. */
export function builderOf(settings: DerivedSettings): Builder {
  const builder = builderNamed(settings.kind);
  return makerOf(settings) ? { reads: () => [], compute: builder.compute } : builder;
}

/** The release that builds by these settings, if this one does not. */
export function makerOf({ kind, method = 0 }: DerivedSettings): string | undefined {
  return builderNamed(kind).earlierMethods?.[method];
}

/** The settings as they are recorded. */
export function withMethod<S extends DerivedSettings>(settings: S): S {
  const method = builderNamed(settings.kind).earlierMethods?.length;
  return method ? { ...settings, method } : settings;
}
