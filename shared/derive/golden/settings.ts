import type { DerivedSettings } from "../kind.ts";

export interface GoldenSettings extends DerivedSettings {
  kind: "golden";
  /** In order of trust. `factors` names the helper that brings one back to raw. */
  vendors: { name: string; factors?: string }[];
  tolerance: number;
}
