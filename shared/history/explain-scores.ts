/** Follows a score to its fit and to the panel's row, and a fit to the panel's revisions. */

import { type Day, formatTime } from "../base/day.ts";
import { overlap, spanOfWindow } from "../base/span.ts";
import type { Ports } from "../dataset/ports.ts";
import { readSettingsAt } from "../dataset/settings-log.ts";
import type { Read } from "../derive/kind.ts";
import { type DerivedRevision, derivedLog } from "../derive/logs.ts";
import { readArtifact } from "../derive/model/artifact.ts";
import { readModelNote } from "../derive/model/model.ts";
import type { PredictionsSettings } from "../derive/predictions/settings.ts";
import { DERIVED_SETTINGS } from "../derive/settings.ts";
import { recordedVersion } from "../read/versions.ts";
import { listHeads, readPasts } from "../store/commit.ts";
import { readDoc } from "../store/doc.ts";
import { artifactKey, revisionKey } from "../store/keys.ts";
import { LostFile } from "../store/local-files.ts";
import type { Entry } from "../store/ports.ts";
import type { Frame } from "../table/frame.ts";
import { spanOf } from "../table/partitioning.ts";
import { type ExplainOptions, LIMIT } from "./focus.ts";
import { readRevision } from "./values.ts";

export interface FitStory {
  /** The dataset that made it, and its hash. */
  dataset: string;
  model: string;
  file: string;
  trainedThrough: string;
  rows: number;
  /** The first and last session of its training rows. */
  sessions: [string, string];
  /** As `PANEL@HASH`. */
  panel: string;
  features: string[];
  label: string;
  trainer: "ridge" | string[];
}

export interface ScoreStory {
  securityId: string;
  symbol: string;
  available: string;
  score: number;
  live: boolean;
  model: string;
  scoredAt: string;
  /** The panel's row, as it was when it was scored. */
  features: Record<string, number | null>;
}

export interface Scoring {
  fits: FitStory[];
  scores?: ScoreStory[];
  /** The revisions of the panel that they were made from. */
  reads: Read[];
}

async function explainFit(
  ports: Ports,
  dataset: string,
  model: string,
  { address }: ExplainOptions,
): Promise<FitStory> {
  const artifact = await readArtifact(ports.store, dataset, model);
  const { trained_through: trainedThrough, rows, sessions, features, label } = artifact;
  const [file, panel] = [address(artifactKey(dataset, model)), `${artifact.panel}@${artifact.panel_version}`];
  const trainer = "command" in artifact ? artifact.command : "ridge";
  return { dataset, model, file, trainedThrough, rows, sessions, panel, features, label, trainer };
}

/** A model's latest fits, newest first, with what the newest was trained on. */
export async function explainFits(ports: Ports, dataset: string, options: ExplainOptions): Promise<Scoring> {
  const made = (await readModelNote(ports, dataset)).fits;
  const fits: FitStory[] = [];
  for (const { model } of made.toReversed().slice(0, options.limit ?? LIMIT))
    fits.push(await explainFit(ports, dataset, model, options));
  if (!fits[0]) return { fits, reads: [] };

  const [panel, hash] = fits[0].panel.split("@") as [string, string];
  const span = spanOfWindow({ from: fits[0].sessions[0], to: fits[0].sessions[1] });
  const pinned = (await recordedVersion(ports, panel, hash))!.partitions.filter(({ partition }) =>
    overlap(spanOf(partition), span),
  );
  const heads = await listHeads(ports, derivedLog(panel));
  const pasts = await readPasts(
    ports,
    derivedLog(panel),
    pinned.map(({ partition }) => heads.get(partition)!),
  );
  const reads = pinned.map(({ partition, sha256 }, i): Read => {
    const { revision } = pasts[i]!.find(({ body }) => body.file?.sha256 === sha256)!.body;
    return [panel, partition, revision, sha256];
  });
  return { fits, reads: reads.reverse() };
}

async function frameAt(ports: Ports, dataset: string, partition: string, sha256: string): Promise<Frame> {
  const frame = await readRevision(ports.store, dataset, partition, { sha256 });
  if (!frame) throw new LostFile(revisionKey(dataset, partition, sha256));
  return frame;
}

/** The positions of a session's rows, by security and time. */
function rowsOn(frame: Frame, day: Day, symbol: string | undefined): Map<string, number> {
  const [sessions, times] = [frame.numbers("session"), frame.numbers("ts_event")];
  const [symbols, ids] = [frame.texts("symbol"), frame.texts("security_id")];
  const rows = [...ids.keys()].filter((i) => sessions[i] === day && symbols[i] === (symbol ?? symbols[i]));
  return new Map(rows.map((i) => [`${times[i]} ${ids[i]}`, i]));
}

/**
 * `past` is that of the session's partition. A live score goes back to the revision that first held it, and any other
 * to the last.
 */
export async function explainScores(
  ports: Ports,
  dataset: string,
  day: Day,
  past: Entry<DerivedRevision>[],
  options: ExplainOptions,
): Promise<Scoring> {
  const { symbol, limit = LIMIT } = options;
  const [fits, scores, reads] = [new Map<string, FitStory>(), [] as ScoreStory[], [] as Read[]];
  const head = past.at(-1);
  if (!head?.body.file) return { fits: [], scores, reads };
  const current = await frameAt(ports, dataset, head.name, head.body.file.sha256);
  const wanted = new Set([...rowsOn(current, day, symbol).keys()].slice(0, limit));

  for (const entry of past.filter((own) => own === head || own.seq === own.body.revision)) {
    const { name, body, knownAt } = entry;
    if (!body.file || wanted.size === 0) continue;
    const frame = entry === head ? current : await frameAt(ports, dataset, name, body.file.sha256);
    const isLive = (row: number): boolean => frame.numbers("live")[row] === 1;
    const own = [...rowsOn(frame, day, symbol)].filter(
      ([key, row]) => wanted.has(key) && (entry === head || isLive(row)),
    );
    if (own.length === 0) continue;

    const [read] = await readDoc(ports.store, body.reads);
    reads.push(read!);
    const panel = await frameAt(ports, read![0], read![1], read![3]!);
    const places = rowsOn(panel, day, symbol);
    const { settings } = await readSettingsAt(ports, DERIVED_SETTINGS, dataset, body.settings.seq);
    for (const [key, row] of own) {
      wanted.delete(key);
      const model = frame.texts("model")[row]!;
      const fit = fits.get(model) ?? (await explainFit(ports, (settings as PredictionsSettings).model, model, options));
      fits.set(model, fit);
      const values = fit.features.map((feature) => [feature, panel.numbers(feature)[places.get(key)!]!] as const);
      scores.push({
        securityId: frame.texts("security_id")[row]!,
        symbol: frame.texts("symbol")[row]!,
        available: formatTime(frame.numbers("ts_available")[row]!),
        score: frame.numbers("score")[row]!,
        live: isLive(row),
        model,
        scoredAt: formatTime(knownAt),
        features: Object.fromEntries(
          values.map(([feature, value]) => [feature, Number.isFinite(value) ? value : null]),
        ),
      });
    }
  }
  return { fits: [...fits.values()], scores, reads };
}
