import type { DerivedSettings } from "../kind.ts";

export interface GoldenSettings extends DerivedSettings {
  kind: "golden";
  /** In order of trust. `factors` names the helper that brings one back to raw, and `kept` its kept columns. */
  vendors: { name: string; factors?: string; kept?: string[] | undefined }[];
  tolerance: number;
}

/** Whether a dataset is that one of the helpers by which a vendor is brought back to raw. */
export function isVendorsHelper(dataset: string, helper: "marks" | "judged" | "factors"): boolean {
  return dataset.includes(".") && dataset.endsWith(`-${helper}`);
}
