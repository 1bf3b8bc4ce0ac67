import { existsSync } from "node:fs";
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
import { describePastEnd, type PastEnd, pastEnd } from "./past-end.ts";
import { readStateWithUnfinished } from "./state.ts";

export interface DatasetStatus extends Outcome {
  /** How many sessions should exist in the window. */
  sessions: number;
  freshness: Freshness;
  /** What the vendor has sent that `end` leaves out, if anything. */
  pastEnd?: PastEnd & { end: string };
}

/** Coverage, gaps and freshness of the named datasets, or all. No file of the lake or of a vendor is opened. */
export async function status(
  lake: LakeView,
  names: string[] = [],
  window: Window = {},
): Promise<{ datasets: Record<string, DatasetStatus> }> {
  const { ports, config } = lake;
  const span = spanOfWindow(window);
  const datasets: Record<string, DatasetStatus> = {};
  for (const { name, settings } of chooseNamed(config.datasets, names)) {
    datasets[name] = isSourced(settings)
      ? await sourcedStatus(lake, openDataset(name, settings), span)
      : await derivedStatus(ports, await asIfRecorded(ports, name, settings), span);
  }
  return { datasets };
}

async function sourcedStatus(lake: LakeView, dataset: Dataset, span: Span): Promise<DatasetStatus> {
  const { ports } = lake;
  const now = ports.now();
  const assessment = assess(dataset, await readStateWithUnfinished(ports, dataset.name, span), span, now);
  const outcome = toOutcome(dataset, assessment);
  const freshness = freshnessOf(dataset, assessment, now);
  const attention = outcome.attention || freshness.stale;
  const left = span.to > dataset.end ? await leftOut(lake, dataset) : undefined;
  if (left && !freshness.stale) freshness.message = describePastEnd(left);
  return { sessions: assessment.sessions.length, ...outcome, freshness, ...(left && { pastEnd: left }), attention };
}

/** Only an inbox on this machine is listed, since that is quick and needs no rights to a vendor's bucket. */
async function leftOut({ ports, config }: LakeView, { name, settings }: Dataset): Promise<DatasetStatus["pastEnd"]> {
  const { source, end } = settings;
  if (source.type !== "files" || !end) return undefined;
  const left = await pastEnd(ports, name, existsSync(config.inboxes.get(name) ?? ""));
  return left.rows > 0 || left.files.length > 0 ? { end, ...left } : undefined;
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
