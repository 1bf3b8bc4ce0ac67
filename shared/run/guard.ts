/** New settings, or a new release, need a person's confirmation to remove or change loaded rows, or undo a retraction. */

import { sum } from "../base/collections.ts";
import { UsageError } from "../base/errors.ts";
import { count } from "../base/text.ts";
import { isSourced, type Named } from "../config/graph.ts";
import { recordSettings, refuseReusedName } from "../config/recorded.ts";
import { deliveryLog, settingsLog } from "../dataset/logs.ts";
import { type Ports, withoutVendor, withScratchOf } from "../dataset/ports.ts";
import type { Settings } from "../dataset/settings.ts";
import { currentDataset, wouldRejudge } from "../kinds/recorded.ts";
import { listHeads, readHead } from "../store/commit.ts";
import { lakePrefix } from "../store/keys.ts";
import { overlay } from "../store/overlay.ts";
import { emptyRun } from "./agenda.ts";
import { type Difference, describeDifference, differenceBetween } from "./difference.ts";
import { throwIfFailed } from "./failures.ts";
import { drive } from "./loop.ts";

/** How many bytes of deliveries can be judged again within the time and the disk of one function. */
const MOST_BYTES_TRIED = 200 * 2 ** 20;

export interface GuardOptions {
  confirm?: boolean | undefined;
  /** The settings are a deployment's, loaded at this time. Any that were recorded since may be from a later one. */
  loadedAt?: number | undefined;
}

/** Throws a UsageError if a dataset's settings may not be recorded. It writes nothing. */
export async function guardSettings(
  ports: Ports,
  { name, settings }: Named,
  { confirm, loadedAt }: GuardOptions,
): Promise<void> {
  await refuseReusedName(ports, { name, settings });
  // A derived dataset is only ever made again from its inputs.
  if (confirm || !isSourced(settings)) return;
  const head = await readHead(ports, settingsLog, name);
  if (!head) return guardOrphans(ports, name);
  if (head.knownAt > (loadedAt ?? Infinity) || !(await wouldRejudge(ports, name, settings))) return;

  const cause = await causeOf(ports, name, settings);
  const refuseDeployed = (harm: string): never => {
    const advice = "See the difference with barlake run --stack NAME --dry-run, and go on with --confirm.";
    throw new UsageError(`${cause.deployed} ${harm}. ${cause.meanwhile}. ${advice}`);
  };
  if (!ports.scratch && (await bytesDelivered(ports, name)) > MOST_BYTES_TRIED) {
    refuseDeployed("would judge every delivery again, and the lake is too large for a function to see what changes");
  }
  const difference = await differenceUnder(ports, name, settings);
  const harms = [
    ...(difference.changed.slices + difference.removed.slices > 0 ? ["remove or change rows that are loaded"] : []),
    ...(difference.unretracted ? ["bring back rows that were retracted"] : []),
  ];
  if (harms.length === 0) return;
  const [harm, lines] = [`would ${harms.join(", and ")}`, describeDifference(difference)];
  if (loadedAt !== undefined) refuseDeployed(`${harm} (${lines.join("; ")})`);
  throw new UsageError(
    [
      `${cause.here} ${harm}:`,
      ...lines.map((line) => `  ${line}`),
      "Nothing was changed. If that is what you want, run again with --confirm: the present rows stay readable with query --as-of.",
      ...(difference.unretracted
        ? ["A retraction holds only for the values that it named. Retract those rows again afterwards."]
        : []),
    ].join("\n"),
  );
}

/** The words for why a dataset is judged again: a person's settings, a new release, or both. */
async function causeOf(
  ports: Ports,
  name: string,
  settings: Settings,
): Promise<Record<"here" | "deployed" | "meanwhile", string>> {
  const { judgingVersion, rules, label }: Settings & { label?: string } = (await currentDataset(ports, name))!.settings;
  const ofSettings = {
    here: `The new settings of ${name}`,
    deployed: "the deployed settings",
    meanwhile: "The earlier settings still hold",
  };
  if (judgingVersion === settings.judgingVersion) return ofSettings;
  const release = `release of barlake judges ${settings.kind} otherwise than the one that loaded ${name}`;
  // A release may have other defaults for these, which are stored as if a person had given them.
  const asBefore = { ...settings, judgingVersion, rules, label };
  if (await wouldRejudge(ports, name, asBefore)) {
    const both = `${release}, and the settings are new too. Together they`;
    return { ...ofSettings, here: `This ${both}`, deployed: `the deployed ${both}` };
  }
  const alone = `${release}. It`;
  return { here: `This ${alone}`, deployed: `the deployed ${alone}`, meanwhile: "The loaded rows stay as they are" };
}

async function bytesDelivered(ports: Ports, dataset: string): Promise<number> {
  return sum((await listHeads(ports, deliveryLog(dataset))).values(), ({ seq, body }) => seq * body.size);
}

/** Judges the recorded deliveries under `settings`, in a run on scratch. */
function differenceUnder(ports: Ports, name: string, settings: Settings): Promise<Difference> {
  return withScratchOf(ports, async (scratch) => {
    const run = emptyRun(overlay(withoutVendor(ports), scratch));
    run.agenda.loads = [
      [{ ...(await recordSettings(run.ports, name, settings)), window: {}, above: [name], follows: true }],
    ];
    await drive(run);
    throwIfFailed(run.state);
    return differenceBetween(ports, run.ports, name);
  });
}

/** Without its manifest a lake would start again, and publish over rows that the vendor may no longer have. */
async function guardOrphans(ports: Ports, dataset: string): Promise<void> {
  const found = await ports.store.list(lakePrefix(dataset));
  // Look again: an overlapping first run may have published them just now.
  if (found.length === 0 || (await readHead(ports, settingsLog, dataset))) return;
  throw new UsageError(
    `${lakePrefix(dataset)} holds ${count(found.length, "file")}, but the manifest does not know ${dataset}. ` +
      "Nothing was changed. Restore the manifest from a backup, or run again with --confirm to load over them.",
  );
}
