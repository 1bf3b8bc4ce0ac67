/** What a model's page shows, read from the lake's files. */

import type { Day } from "../../base/day.ts";
import { ALL_TIME } from "../../base/span.ts";
import type { Ports } from "../../dataset/ports.ts";
import { measure, type Point, type Skill } from "../../derive/skill/measure.ts";
import { originOf, PREDICTED_SCORES, panelOf, parametersOf } from "../../derive/skill/scores.ts";
import type { Pinned } from "../../ingest/revisions.ts";
import { readBuilt, withViews } from "../../read/built.ts";
import { dayNumber, readObjects } from "../../table/duckdb.ts";
import { spanOf } from "../../table/partitioning.ts";

/** The panel's rows times its columns that are read, since a scheduled run draws the page every night. */
const MOST_CELLS = 60_000_000;

/** The days of drift that are shown. */
const DRIFT_DAYS = 365;

export interface FitRow {
  model: string;
  session: Day;
  trainedThrough: number;
  rows: number;
  panelVersion: string;
}

export interface TrackRecord {
  label: string;
  skill: Skill;
  record: Point<boolean>[];
  /** Earlier scores were left out. */
  isCut: boolean;
}

export interface Psi {
  feature: string;
  day: Day;
  value: number;
}

/** Newest first. */
export async function readFits(ports: Ports, model: string): Promise<FitRow[]> {
  const _fits = await readBuilt(ports, model);
  const query = `
    select model, ${dayNumber("session")} as session, epoch_ms(trained_through)::double as "trainedThrough",
      "rows"::double as "rows", panel_version as "panelVersion" from _fits order by 2 desc`;
  return _fits ? withViews(ports, { _fits }, (connection) => readObjects(connection, query)) : [];
}

export async function readTrackRecord(ports: Ports, predictions: string): Promise<TrackRecord | undefined> {
  const scores = await readBuilt(ports, predictions);
  if (!scores) return undefined;
  const { panel: name, label } = originOf(scores.settings);
  const panel = await readBuilt(ports, name);
  if (!panel) return undefined;
  const { columns } = panel.settings.shape.table;
  const horizon = panelOf(name, parametersOf(panel.settings), columns).horizons.get(label);
  if (horizon === undefined) return undefined;
  const first = scores.partitions[0]!.partition;
  const recent = newest(panel.partitions, MOST_CELLS / columns.length).filter(({ partition }) => partition >= first);
  const scored = scores.partitions.filter(({ partition }) => recent.length > 0 && partition >= recent[0]!.partition);
  if (scored.length === 0) return undefined;
  const views = { _panel: { ...panel, partitions: recent }, _scores: { ...scores, partitions: scored } };
  const question = { scores: PREDICTED_SCORES, label, horizon, span: ALL_TIME, lags: [] };
  const measured = await withViews(ports, views, (connection) => measure(connection, question));
  return measured && { label, ...measured, isCut: scored.length < scores.partitions.length };
}

/** The last partitions, until they hold so many rows. */
function newest(partitions: Pinned[], rows: number): Pinned[] {
  let start = partitions.length;
  for (let held = 0; start > 0 && held < rows; ) held += partitions[--start]!.rows;
  return partitions.slice(start);
}

/** In order of time. */
export async function readPsi(ports: Ports, monitor: string): Promise<Psi[]> {
  const built = await readBuilt(ports, monitor);
  if (!built) return [];
  const from = spanOf(built.partitions.at(-1)!.partition).from - DRIFT_DAYS;
  const partitions = built.partitions.filter(({ partition }) => spanOf(partition).from >= from);
  const query = `select feature, ${dayNumber("session")} as day, value from _monitor where metric = 'psi' and isfinite(value) order by 2, 1`;
  return withViews(ports, { _monitor: { ...built, partitions } }, (connection) => readObjects(connection, query));
}
