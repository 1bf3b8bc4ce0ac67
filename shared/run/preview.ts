/** What a run would change, found by running the real steps on top of the lake without touching it. */

import { formatDay } from "../base/day.ts";
import { UsageError } from "../base/errors.ts";
import { ALL_TIME } from "../base/span.ts";
import { count, some } from "../base/text.ts";
import { revisionLog, settingsLog } from "../dataset/logs.ts";
import type { Ports } from "../dataset/ports.ts";
import { changesBetween } from "../dataset/provenance.ts";
import type { Settings } from "../dataset/settings.ts";
import { hashSettings, recordSettings } from "../dataset/settings-log.ts";
import { withScratch } from "../hosts/folder/folder.ts";
import { readProvenance } from "../partition/inputs.ts";
import { listHeads, readHead } from "../store/commit.ts";
import { lakePrefix } from "../store/keys.ts";
import { overlay } from "../store/overlay.ts";
import { type IngestOptions, ingest } from "./ingest.ts";

export interface Tally {
  slices: number;
  rows: number;
  /** The first few, as `SYMBOL SESSION`. */
  examples: string[];
}

export type Difference = Record<"added" | "changed" | "removed", Tally>;

/** Calls `look` on the lake as it would be after the run. */
export async function preview<T>(
  ports: Ports,
  dataset: string,
  settings: Settings,
  options: IngestOptions,
  look: (after: Ports) => Promise<T>,
): Promise<T> {
  return withScratch(ports.source, async (scratch) => {
    const after = overlay(ports, scratch);
    await ingest(after, await recordSettings(after, dataset, settings), { ...options, unpublished: true });
    return look(after);
  });
}

const EXAMPLES = 5;

export async function differenceBetween(before: Ports, after: Ports, dataset: string): Promise<Difference> {
  const tally = (): Tally => ({ slices: 0, rows: 0, examples: [] });
  const difference = { added: tally(), changed: tally(), removed: tally() };
  const old = await listHeads(before, revisionLog(dataset));
  for (const [partition, entry] of await listHeads(after, revisionLog(dataset))) {
    if (entry.body.file?.sha256 === old.get(partition)?.body.file?.sha256) continue;
    const [was, is] = [
      await readProvenance(before, dataset, old.get(partition)),
      await readProvenance(after, dataset, entry),
    ];
    for (const change of changesBetween(was.loaded, is.loaded)) {
      const into = difference[!change.before ? "added" : !change.after ? "removed" : "changed"];
      const { symbol, session, rows } = (change.before ?? change.after)!;
      into.slices++;
      into.rows += rows;
      if (into.examples.length < EXAMPLES) into.examples.push(`${symbol} ${formatDay(session)}`);
    }
  }
  return difference;
}

export function describeDifference(difference: Difference): string[] {
  return Object.entries(difference).flatMap(([what, { slices, rows, examples }]) => {
    const more = slices > examples.length ? ", …" : "";
    return slices === 0
      ? []
      : [`${count(rows, "row")} in ${count(slices, "slice")} ${what}: ${some(examples, String, EXAMPLES)}${more}`];
  });
}

/** New settings would remove or change loaded rows, and nobody has confirmed that. Nothing was written. */
export class Unconfirmed extends UsageError {
  override name = "Unconfirmed";
  readonly difference: Difference;

  constructor(dataset: string, difference: Difference) {
    const lines = describeDifference(difference).map((line) => `  ${line}`);
    const advice =
      "Nothing was changed. If that is what you want, run again with --confirm: the present rows stay readable with query --as-of.";
    super([`The new settings of ${dataset} would remove or change rows that are loaded:`, ...lines, advice].join("\n"));
    this.difference = difference;
  }
}

/** Judges the recorded deliveries under `settings`, if they are new, and throws if loaded rows would not survive. */
export async function guardSettings(ports: Ports, dataset: string, settings: Settings): Promise<void> {
  const head = await readHead(ports, settingsLog, dataset);
  if (!head) return guardOrphans(ports, dataset);
  if (head.body.judging === hashSettings(settings).judging) return;
  const options = { run: "preview", scope: { names: [] }, span: ALL_TIME };
  const difference = await preview(ports, dataset, settings, options, (after) =>
    differenceBetween(ports, after, dataset),
  );
  if (difference.changed.slices + difference.removed.slices > 0) throw new Unconfirmed(dataset, difference);
}

/** Without its manifest a lake would start again, and publish over rows that the vendor may no longer have. */
export async function guardOrphans(ports: Ports, dataset: string): Promise<void> {
  const found = await ports.store.list(lakePrefix(dataset));
  // Look again: an overlapping first run may have published them just now.
  if (found.length === 0 || (await readHead(ports, settingsLog, dataset))) return;
  throw new UsageError(
    `${lakePrefix(dataset)} holds ${count(found.length, "file")}, but the manifest does not know ${dataset}. ` +
      "Nothing was changed. Restore the manifest from a backup, or run again with --confirm to load over them.",
  );
}
