import type { DerivedSettings } from "../kind.ts";
import type { Renamed } from "../splices.ts";

/** A key that is not in use is absent, since the settings are hashed. */
export interface ResampleSettings extends DerivedSettings {
  kind: "resample";
  from: string;
  hours: "regular" | "extended";
  excludeConditions: string[];
  volumeOnly?: string[] | undefined;
  /** Condition codes for trades, and true for bars. */
  closeAuction?: string[] | true | undefined;
  /** Set just where the input is quotes. */
  quoteOpen?: "standing" | "first" | undefined;
  /** With it: SQL for a quote's mid. */
  mid?: string | undefined;
  /** Where the input's bars start by the clock: their interval in milliseconds. */
  inputClock?: number | undefined;
  renamed?: Renamed;
}

/** Whether the input has a column by its kind, and not under `keep`. */
export function inputHas({ inputs, from, shape }: ResampleSettings, column: string): boolean {
  const isIt = ({ name }: { name: string }): boolean => name === column;
  return inputs[from]!.columns.some(isIt) && !shape.kept?.some(isIt);
}
