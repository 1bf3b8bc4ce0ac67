/** The settings that were deployed travel with the plan function, which records them in the manifest. */

import { sum } from "../base/collections.ts";
import { UsageError } from "../base/errors.ts";
import { canonicalJson, sha256 } from "../base/hash.ts";
import { ALL_TIME } from "../base/span.ts";
import type { Config } from "../config/load.ts";
import { flowFrom, withUpstream } from "../config/resolve-derived.ts";
import { deliveryLog, settingsLog } from "../dataset/logs.ts";
import type { Ports } from "../dataset/ports.ts";
import type { Settings } from "../dataset/settings.ts";
import { hashSettings, recordSettings } from "../dataset/settings-log.ts";
import { derivedSettingsLog } from "../derive/logs.ts";
import { recordDerived, refuseChangeOfSide } from "../derive/settings.ts";
import { listHeads, readHead } from "../store/commit.ts";
import { ingest } from "./ingest.ts";
import { describeDifference, differenceBetween, guardOrphans } from "./preview.ts";
import { inMemoryOver, withoutVendor } from "./scratch.ts";

export const DEPLOYMENT_FILE = "deployment.json";

export type Deployment = Pick<Config, "datasets" | "derived">;

export interface Deployed extends Deployment {
  /** When this copy of the function started. Its code was the deployed one at that moment. */
  loadedAt: number;
}

export function deploymentText({ datasets, derived }: Deployment): string {
  return canonicalJson({ datasets: [...datasets], derived: [...derived] });
}

export function parseDeployment(text: string, loadedAt: number): Deployed {
  const { datasets, derived } = JSON.parse(text);
  return { datasets: new Map(datasets), derived: new Map(derived), loadedAt };
}

/** A hash of the settings of every dataset that a run of `names` would work on. */
export function hashesOf({ datasets, derived }: Deployment, names: string[]): Record<string, string> {
  const involved = new Set([...withUpstream(derived, names), ...flowFrom(derived, names)]);
  const hashOf = (name: string): string => sha256(canonicalJson(datasets.get(name) ?? derived.get(name) ?? null));
  return Object.fromEntries([...involved].map((name) => [name, hashOf(name)]));
}

/** A derived dataset is only ever made again from its inputs, so new settings need no guard. Returns their seq. */
export async function adoptDerived(ports: Ports, deployed: Deployed, name: string): Promise<number> {
  const head = await readHead(ports, derivedSettingsLog, name);
  if (head && head.knownAt > deployed.loadedAt) return head.seq;
  return (await recordDerived(ports, name, deployed.derived.get(name)!)).recorded.seq;
}

/** How many bytes of deliveries one function can judge again in memory, well within its time. */
const MOST_BYTES_PREVIEWED = 200 * 2 ** 20;

/** Records a dataset's deployed settings, unless that would remove or change loaded rows and nobody has confirmed it. */
export async function adopt(ports: Ports, deployed: Deployed, name: string, confirmed: boolean): Promise<void> {
  const settings = deployed.datasets.get(name)!;
  const hashes = hashSettings(settings);
  const head = await readHead(ports, settingsLog, name);
  // What was recorded after this code was loaded may come from a later deployment.
  if (head && (head.body.sha256 === hashes.sha256 || head.knownAt > deployed.loadedAt)) return;
  await refuseChangeOfSide(ports, name, "sourced");
  if (!head && !confirmed) await guardOrphans(ports, name);
  if (head && head.body.judging !== hashes.judging && !confirmed) {
    const harm = await harmOf(ports, name, settings);
    const advice = "See the difference with barlake run --stack NAME --dry-run, and adopt them with --confirm.";
    if (harm) throw new UsageError(`the deployed settings ${harm}. The earlier settings still hold. ${advice}`);
  }
  await recordSettings(ports, name, settings, head?.seq ?? 0);
}

async function harmOf(ports: Ports, name: string, settings: Settings): Promise<string | undefined> {
  const deliveries = await listHeads(ports, deliveryLog(name));
  if (sum(deliveries.values(), ({ seq, body }) => seq * body.size) > MOST_BYTES_PREVIEWED) {
    return "are new, and the lake is too large for a function to see what they would change";
  }
  const after = inMemoryOver(withoutVendor(ports));
  const options = { run: "preview", scope: { names: [] }, span: ALL_TIME, unpublished: true };
  await ingest(after, await recordSettings(after, name, settings), options);
  const difference = await differenceBetween(ports, after, name);
  if (difference.changed.slices + difference.removed.slices === 0) return undefined;
  return `would remove or change rows that are loaded (${describeDifference(difference).join("; ")})`;
}
