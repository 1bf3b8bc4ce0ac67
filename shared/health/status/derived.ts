import type { Span } from "../../base/span.ts";
import { count } from "../../base/text.ts";
import type { Ports } from "../../dataset/ports.ts";
import type { DerivedSettings } from "../../derive/kind.ts";
import { asIfRecorded } from "../../derive/settings.ts";
import { type DerivedOutcome, derivedOutcome } from "./derived-outcome.ts";
import type { DatasetStatus } from "./status.ts";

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
