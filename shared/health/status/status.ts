import { type Span, spanOfWindow, type Window } from "../../base/span.ts";
import { count } from "../../base/text.ts";
import { chooseNamed, isSourced } from "../../config/graph.ts";
import type { LakeView } from "../../config/resolve.ts";
import type { Dataset } from "../../dataset/kind.ts";
import type { Ports } from "../../dataset/ports.ts";
import { derivedLog } from "../../derive/logs.ts";
import { asIfRecorded, type DerivedDataset } from "../../derive/settings.ts";
import { findUnpublished, partitionsOf } from "../../ingest/publish.ts";
import { openDataset } from "../../kinds/kinds.ts";
import { listBodies } from "../../store/commit.ts";
import { assess } from "./assess.ts";
import { type DerivedOutcome, derivedOutcome } from "./derived-outcome.ts";
import { type Freshness, freshnessOf } from "./freshness.ts";
import { type Outcome, toOutcome } from "./outcome.ts";
import { readStateWithUnfinished } from "./state.ts";

export interface DatasetStatus extends Outcome {
  /** How many sessions should exist in the window. */
  sessions: number;
  freshness: Freshness;
}

/** Coverage, gaps and freshness of the named datasets, or all, from the manifest alone. */
export async function status(
  { ports, config }: LakeView,
  names: string[] = [],
  window: Window = {},
): Promise<{ datasets: Record<string, DatasetStatus> }> {
  const span = spanOfWindow(window);
  const datasets: Record<string, DatasetStatus> = {};
  for (const { name, settings } of chooseNamed(config.datasets, names)) {
    datasets[name] = isSourced(settings)
      ? await sourcedStatus(ports, openDataset(name, settings), span)
      : await derivedStatus(ports, await asIfRecorded(ports, name, settings), span);
  }
  return { datasets };
}

async function sourcedStatus(ports: Ports, dataset: Dataset, span: Span): Promise<DatasetStatus> {
  const now = ports.now();
  const assessment = assess(dataset, await readStateWithUnfinished(ports, dataset.name, span), span, now);
  const outcome = toOutcome(dataset, assessment);
  const freshness = freshnessOf(dataset, assessment, now);
  const attention = outcome.attention || freshness.stale;
  return { sessions: assessment.sessions.length, ...outcome, freshness, attention };
}

/** A derived dataset is fresh when no partition is behind its inputs, or behind the settings in barlake.yaml. */
export async function derivedStatus(
  ports: Ports,
  derived: DerivedDataset,
  span: Span,
): Promise<DatasetStatus & DerivedOutcome> {
  const outcome = await derivedOutcome(ports, derived, { span });
  const { loaded, quarantined, watermark, waiting } = outcome;
  const heads = await listBodies(ports, derivedLog(derived.name));
  const behind =
    outcome.stale || partitionsOf(await findUnpublished(ports, derived.name, [...heads.keys()], heads)).length;
  const stale = behind > 0;
  const cause = outcome.stale > 0 ? "behind its inputs or settings" : "not yet published";
  const message = stale ? `${count(behind, "partition")} ${cause}` : "up to date with its inputs";
  return {
    sessions: loaded + quarantined,
    ...outcome,
    freshness: { stale, expected: stale ? null : watermark, behind, staleSince: null, message },
    attention: outcome.attention || stale || waiting.length > 0,
  };
}
