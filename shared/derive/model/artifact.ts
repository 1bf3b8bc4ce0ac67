/** What is kept of a fit, and how it scores. */

import { sha256 } from "../../base/hash.ts";
import { getIntact, parseJson } from "../../store/doc.ts";
import { artifactKey } from "../../store/keys.ts";
import { LostFile } from "../../store/local-files.ts";
import type { Store } from "../../store/ports.ts";
import { type Ridge, ridgeScores } from "./ridge.ts";
import { readTrees, treeScores } from "./trees.ts";

/** What a trainer gives. Ridge sees each feature's rank at its time, and trees see the values. */
export type Learnt =
  | { scaling: "rank"; ridge: Ridge }
  | { scaling: "none"; command: string[]; files: Record<string, string>; xgboost: unknown };

/** Part of the stored format. It holds no time of its making, so equal lakes make equal artifacts. */
export type Artifact = {
  panel: string;
  panel_version: string;
  features: string[];
  label: string;
  /** The first and last session of the training rows' span. */
  sessions: [string, string];
  rows: number;
  trained_through: string;
} & Learnt;

/** Gives its hash. */
export async function putArtifact(store: Store, model: string, artifact: Artifact): Promise<string> {
  const bytes = Buffer.from(JSON.stringify(artifact));
  const hash = sha256(bytes);
  await store.put([{ key: artifactKey(model, hash), bytes, mends: true }]);
  return hash;
}

export const LOST_ARTIFACT = "Restore it from a backup, or raise the model's edition to make its fits again.";

export async function readArtifact(store: Store, model: string, hash: string): Promise<Artifact> {
  const key = artifactKey(model, hash);
  const bytes = await getIntact(store, key);
  if (!bytes) throw new LostFile(key, undefined, LOST_ARTIFACT);
  return parseJson(bytes);
}

/** Takes the values of all members at one time, in the order of the artifact's features. */
export type Scorer = (features: Float64Array[]) => Float64Array;

export function scorerOf(artifact: Artifact): Scorer {
  if ("ridge" in artifact) return (features) => ridgeScores(artifact.ridge, features);
  const trees = readTrees(artifact.xgboost, artifact.features);
  return (features) => treeScores(trees, features);
}
