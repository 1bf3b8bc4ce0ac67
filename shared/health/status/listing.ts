/**
 * The manifest's present state, with nothing in it that depends on when, where or in what order things happened:
 * no clock times, sequence numbers, run ids, tokens or paths. Equal inputs give equal bytes.
 */

import pMap from "p-map";
import { canonicalJson } from "../../base/hash.ts";
import { byteOrder } from "../../base/text.ts";
import type { Marks, Published, Revision, StepLog } from "../../dataset/logs.ts";
import { deliveryLog, indexLog, partitionLog, settingsLog, settledLog } from "../../dataset/logs.ts";
import type { Ports } from "../../dataset/ports.ts";
import type { Ingredient, Part } from "../../dataset/provenance.ts";
import { ingredientsOf, newestParts, type Provenance, sliceKey } from "../../dataset/provenance.ts";
import type { DerivedRevision } from "../../derive/logs.ts";
import { holdingLoadTimes } from "../../derive/settings.ts";
import { readCompact } from "../../partition/stored-provenance.ts";
import { listHeads, readEntries, readHead } from "../../store/commit.ts";
import { READS_IN_FLIGHT, readDoc } from "../../store/doc.ts";
import { FORMAT_VERSION, formatLog } from "../../store/format.ts";
import { revisionKey } from "../../store/keys.ts";
import type { Entry } from "../../store/ports.ts";
import type { Slice } from "../../table/rows.ts";

export interface ManifestListing {
  format: number;
  datasets: Record<string, DatasetListing>;
}

export interface DatasetListing {
  /** The newest delivery of each vendor file. One past the size limit has no hash. */
  files: Record<string, { sha256: string | null; bytes: number }>;
  partitions: Record<string, PartitionListing>;
}

export interface PartitionListing {
  /** Null when every row was refused or dropped. */
  output: { key: string; sha256: string; bytes: number; rows: number } | null;
  /** The hash of the settings that can change a verdict or a value. */
  settings: string;
  inputs: Input[];
  /** For a dataset that has a source. */
  steps?: StepLog;
}

type Origin = Omit<PartitionListing, "output">;

/** A vendor's file, or for a derived dataset the key of another's revision. */
interface Input {
  file: string;
  sha256: string | null;
}

export async function listManifest(ports: Ports, names: string[]): Promise<ManifestListing> {
  const datasets: ManifestListing["datasets"] = {};
  for (const name of names) datasets[name] = await listDataset(ports, name);
  const format = (await readHead(ports, formatLog, "lake"))?.body.version ?? FORMAT_VERSION;
  return JSON.parse(canonicalJson({ format, datasets }));
}

async function listDataset(ports: Ports, dataset: string): Promise<DatasetListing> {
  const deliveries = [...(await listHeads(ports, deliveryLog(dataset))).values()];
  const heads = [...(await listHeads(ports, partitionLog(dataset))).values()];
  const originOf = await originReader(ports, dataset, heads.filter(hasProvenance));
  const timed = await holdingLoadTimes(ports, dataset);
  const one = async (head: Entry<Published>): Promise<[string, PartitionListing][]> => {
    const { file } = head.body;
    const made = hasProvenance(head)
      ? await originOf(head)
      : await recipeOf(ports, head as Entry<DerivedRevision>, timed);
    // A partition that deliveries have left is as one that never was.
    if (!file && (made.inputs.length === 0 || !made.steps)) return [];
    const key = file && revisionKey(dataset, head.name, file.sha256);
    const output = file && { key: key!, sha256: file.sha256, bytes: file.bytes, rows: file.rows };
    return [[head.name, { output, ...made }]];
  };
  return {
    files: Object.fromEntries(deliveries.map(({ name, body }) => [name, { sha256: body.sha256, bytes: body.size }])),
    partitions: Object.fromEntries((await pMap(heads, one, { concurrency: READS_IN_FLIGHT })).flat()),
  };
}

async function recipeOf(ports: Ports, { body }: Entry<DerivedRevision>, timed: Set<string>): Promise<Origin> {
  const inputs = (await readDoc(ports.store, body.reads)).flatMap(([dataset, partition, , sha256]) =>
    sha256 === null || timed.has(dataset) ? [] : [{ file: revisionKey(dataset, partition, sha256), sha256 }],
  );
  return { settings: body.settings.sha256, inputs };
}

function hasProvenance(entry: Entry<Published>): entry is Entry<Revision> {
  return "inputs" in entry.body;
}

async function originReader(
  ports: Ports,
  dataset: string,
  heads: Entry<Revision>[],
): Promise<(head: Entry<Revision>) => Promise<Origin>> {
  const epoch = (await readHead(ports, settingsLog, dataset))?.body.epoch ?? 0;
  // In this order: a delivery is indexed before it is marked.
  const marks = await listHeads(ports, settledLog(dataset, epoch));
  const index = await listHeads(ports, indexLog(dataset, epoch));
  const epochs = [...new Set(heads.map(({ body }) => body.settings.epoch))].map((seq) => ({ name: dataset, seq }));
  const hashes = new Map((await readEntries(ports, settingsLog, epochs)).map((e) => [e!.seq, e!.body.judging]));
  return async (head) => {
    const { settings, inputs, steps } = head.body;
    const upToDate = settings.epoch === epoch && inputs.index === (index.get(head.name)?.seq ?? 0);
    const [provenance] = await readCompact(ports, dataset, [head]);
    return {
      settings: hashes.get(settings.epoch)!,
      inputs: await inputsOf(ports, dataset, provenance!, upToDate ? marks : new Map()),
      steps,
    };
  };
}

/**
 * Each name's newest share of the partition, and older deliveries whose rows are kept. A delivery is not indexed
 * where it repeats its predecessor, so a name's newest share is also that of its newest readable delivery.
 */
async function inputsOf(
  ports: Ports,
  dataset: string,
  { parts, versions, loaded, ranges }: Provenance,
  marks: Marks,
): Promise<Input[]> {
  const newest = newestParts(parts);
  const kept = new Set([...loaded, ...ranges].map(({ part }) => part));
  const keyOf = (slice: Slice, { name, hash, detail }: Ingredient): string =>
    `${sliceKey(slice)}/${hash}/${detail}/${name}`;
  const joined = new Set(
    loaded.flatMap(
      (whole) =>
        whole.assembly?.ingredients.flatMap((ingredient) => (ingredient.taken > 0 ? keyOf(whole, ingredient) : [])) ??
        [],
    ),
  );
  for (const version of joined.size > 0 ? versions : [])
    if (joined.has(keyOf(version, ingredientsOf(version)[0]!))) kept.add(version.part);
  const [inputs, older]: [Input[], Part[]] = [[], []];
  for (const part of parts) {
    const isNewest = newest.get(part.name) === part;
    if (isNewest ? part.read === 0 && part.findings.length === 0 : !kept.has(part)) continue;
    const mark = isNewest ? marks.get(part.name)?.body : undefined;
    if (mark?.steps.rowsIn) inputs.push({ file: part.name, sha256: mark.sha256 });
    else older.push(part);
  }
  for (const entry of await readEntries(ports, deliveryLog(dataset), older))
    inputs.push({ file: entry!.name, sha256: entry!.body.sha256 });
  return inputs.sort((a, b) => byteOrder(a.file, b.file) || byteOrder(a.sha256 ?? "", b.sha256 ?? ""));
}
