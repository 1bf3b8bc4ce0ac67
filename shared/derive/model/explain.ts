/** Follows a fit to the revisions of the panel that it was trained on. */

import { overlap, spanOfWindow } from "../../base/span.ts";
import type { Ports } from "../../dataset/ports.ts";
import { listHeads, readPasts } from "../../store/commit.ts";
import { artifactKey } from "../../store/keys.ts";
import { spanOf } from "../../table/partitioning.ts";
import type { Read } from "../kind.ts";
import { derivedLog } from "../logs.ts";
import type { FitStory, Scoring, ScoringQuestion } from "../scoring.ts";
import { readArtifact } from "./artifact.ts";
import { readModelNote } from "./note.ts";

export async function explainFit(
  ports: Ports,
  dataset: string,
  model: string,
  { address }: ScoringQuestion,
): Promise<FitStory> {
  const artifact = await readArtifact(ports.store, dataset, model);
  const { trained_through: trainedThrough, rows, sessions, features, label } = artifact;
  const [file, panel] = [address(artifactKey(dataset, model)), `${artifact.panel}@${artifact.panel_version}`];
  const trainer = "command" in artifact ? artifact.command : "ridge";
  return { dataset, model, file, trainedThrough, rows, sessions, panel, features, label, trainer };
}

/** A model's latest fits, newest first, with what the newest was trained on. */
export async function explainFits(ports: Ports, question: ScoringQuestion): Promise<Scoring & { reads: Read[] }> {
  const { dataset, limit, partitionsOf } = question;
  const made = (await readModelNote(ports, dataset)).fits;
  const fits: FitStory[] = [];
  for (const { model } of made.toReversed().slice(0, limit))
    fits.push(await explainFit(ports, dataset, model, question));
  if (!fits[0]) return { fits, reads: [] };

  const [panel, hash] = fits[0].panel.split("@") as [string, string];
  const span = spanOfWindow({ from: fits[0].sessions[0], to: fits[0].sessions[1] });
  const pinned = (await partitionsOf(panel, hash)).filter(({ partition }) => overlap(spanOf(partition), span));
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
