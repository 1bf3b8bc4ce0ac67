/** The settings that were deployed travel with the plan function, which records them in the manifest. */

import { canonicalJson } from "../../base/hash.ts";
import { type Graph, withRelated } from "../../config/graph.ts";
import type { Config } from "../../config/resolve.ts";
import { hashOfSettings } from "../../dataset/settings-log.ts";

export const DEPLOYMENT_FILE = "deployment.json";

export interface Deployed {
  datasets: Graph;
  /** When this copy of the function started. Its code was the deployed one at that moment. */
  loadedAt: number;
}

export function deploymentText({ datasets }: Config): string {
  return canonicalJson([...datasets]);
}

export function parseDeployment(text: string, loadedAt: number): Deployed {
  return { datasets: new Map(JSON.parse(text)), loadedAt };
}

/** A hash of the settings of every dataset that a run of `names` would work on or read. */
export function hashesOf(graph: Graph, names: string[]): Record<string, string> {
  return Object.fromEntries(
    [...withRelated(graph, names)].map((name) => [name, hashOfSettings(graph.get(name) ?? null)]),
  );
}
