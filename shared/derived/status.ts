import type { Span } from "../partition/partitioning.ts";
import type { DatasetStatus } from "../status/status.ts";
import type { Ports } from "../storage/ports.ts";
import { count } from "../text.ts";
import type { DerivedSettings } from "./kind.ts";
import { type DerivedOutcome, derivedOutcome } from "./outcome.ts";
import { asIfRecorded } from "./settings.ts";

/** A derived dataset is fresh when no partition is behind its inputs, or behind the settings in barlake.yaml. */
export async function derivedStatus(
  ports: Ports,
  name: string,
  settings: DerivedSettings,
  span: Span,
): Promise<DatasetStatus & DerivedOutcome> {
  const outcome = await derivedOutcome(ports, await asIfRecorded(ports, name, settings), { span });
  const { loaded, quarantined, stale: behind, watermark } = outcome;
  const stale = behind > 0;
  const message = stale ? `${count(behind, "partition")} behind its inputs or settings` : "up to date with its inputs";
  return {
    sessions: loaded + quarantined,
    ...outcome,
    freshness: { stale, expected: stale ? null : watermark, behind, staleSince: null, message },
    attention: outcome.attention || stale,
  };
}
