/** A dataset's versions: each is addressed by the hash of its values. Aliases move, hashes do not. */

import { sum } from "../base/collections.ts";
import { formatTime } from "../base/day.ts";
import { ReadOnlyLake, UsageError } from "../base/errors.ts";
import { canonicalJson, sha256 } from "../base/hash.ts";
import { suggest } from "../base/text.ts";
import { chooseDatasets, derivedIn, isSourced, visibleInputs } from "../config/graph.ts";
import { storedTableOf } from "../config/recorded.ts";
import type { Config } from "../config/resolve.ts";
import { revisionLog, settingsLog } from "../dataset/logs.ts";
import type { Ports } from "../dataset/ports.ts";
import { findStale } from "../derive/find-work.ts";
import { derivedKindOf } from "../derive/kinds.ts";
import { asIfRecorded } from "../derive/settings.ts";
import { type Pinned, revisionsOf } from "../ingest/revisions.ts";
import { commit, type Log, listHeads, readHead } from "../store/commit.ts";
import { type Doc, putDoc, readDoc } from "../store/doc.ts";
import type { ColumnSpec } from "../table/table.ts";
import { type Origin, originOf } from "./origin.ts";

type Place = { config: Pick<Config, "datasets" | "file">; ports: Ports };

/** Part of the stored format. Where two builds give the same values, the first one's manifest stands. */
export interface VersionManifest extends Origin {
  dataset: string;
  hash: string;
  rows: number;
  /** When it was recorded. */
  createdAt: string;
  /** The hash of each dataset that it was made from. */
  inputs: Record<string, string>;
  /** A panel's keys in barlake.yaml, with their defaults. Null for other kinds. */
  parameters: object | null;
  columns: ColumnSpec[];
  partitions: Pinned[];
}

/** A name per hash, with one entry each. */
const versionLog = (dataset: string): Log<{ manifest: Doc<VersionManifest>; rows: number }> => `versions/${dataset}`;

/** A name per alias. */
const aliasLog = (dataset: string): Log<{ hash: string }> => `aliases/${dataset}`;

const LATEST = "latest";
const HASH_LIKE = /^[0-9a-f]{8,64}$/;

/** Equal values give equal Parquet, so the hashes of the files stand for the values. */
export function hashOfPartitions(partitions: Pinned[]): string {
  return sha256(canonicalJson(partitions.map(({ partition, sha256 }) => [partition, sha256])));
}

type Content = Pick<VersionManifest, "hash" | "inputs" | "partitions">;

async function inputHashes({ config, ports }: Place, dataset: string, asOf?: number): Promise<Content["inputs"]> {
  const inputs: Content["inputs"] = {};
  const derived = derivedIn(config.datasets).has(dataset);
  for (const input of derived ? visibleInputs(config.datasets, dataset) : []) {
    inputs[input] = hashOfPartitions(await revisionsOf(ports, input, asOf));
  }
  return inputs;
}

/** The dataset as it is now. One that is empty, or has a partition that is behind its inputs, is no version. */
async function currentContent({ config, ports }: Place, dataset: string): Promise<Content | undefined> {
  const read = async (): Promise<Content> => {
    const inputs = await inputHashes({ config, ports }, dataset);
    const partitions = await revisionsOf(ports, dataset);
    return { hash: hashOfPartitions(partitions), inputs, partitions };
  };
  const found = await read();
  if (await isHalfRejudged(ports, dataset)) return undefined;
  for (const [name, settings] of derivedIn(config.datasets)) {
    if (name !== dataset && settings.owner !== dataset) continue;
    if ((await findStale(ports, await asIfRecorded(ports, name, settings))).stale.length > 0) return undefined;
  }
  return found.partitions.length > 0 && canonicalJson(await read()) === canonicalJson(found) ? found : undefined;
}

/** Some partitions are of earlier settings or an earlier release, and may have other columns than the rest. */
async function isHalfRejudged(ports: Ports, dataset: string): Promise<boolean> {
  const epoch = (await readHead(ports, settingsLog, dataset))?.body.epoch;
  if (epoch === undefined || epoch === 1) return false;
  return [...(await listHeads(ports, revisionLog(dataset))).values()].some(({ body }) => body.settings.epoch !== epoch);
}

async function manifestOf({ config, ports }: Place, dataset: string, content: Content): Promise<VersionManifest> {
  const { hash, inputs, partitions } = content;
  const settings = config.datasets.get(dataset)!;
  return {
    dataset,
    hash,
    rows: sum(partitions, ({ rows }) => rows),
    createdAt: formatTime(ports.now()),
    parameters: isSourced(settings) ? null : (derivedKindOf(settings).versionParameters?.(settings) ?? null),
    ...(await originOf(config.file)),
    columns: (await storedTableOf(ports, { name: dataset, settings })).columns,
    inputs,
    partitions,
  };
}

/**
 * Records the dataset as it is now, moves `latest` to it, and gives its manifest.
 * Whoever may only read the lake gets the manifest all the same.
 */
export async function recordVersion(place: Place, dataset: string): Promise<VersionManifest | undefined> {
  const { ports } = place;
  let manifest: VersionManifest | undefined;
  await commit(ports, aliasLog(dataset), [LATEST], async ([head]) => {
    const found = await currentContent(place, dataset);
    manifest = undefined;
    if (!found) return [undefined];
    await commit(ports, versionLog(dataset), [found.hash], async ([known]) => {
      const stored = known?.entry?.body.manifest;
      manifest = await (stored ? readDoc(ports.store, stored) : manifestOf(place, dataset, found));
      return [stored ? undefined : { manifest: await putDoc(ports.store, manifest), rows: manifest.rows }];
    });
    return [found.hash === head?.entry?.body.hash ? undefined : { hash: found.hash }];
  }).catch((error) => {
    if (!(error instanceof ReadOnlyLake)) throw error;
  });
  return manifest;
}

export async function recordedVersion(
  ports: Ports,
  dataset: string,
  hash: string,
): Promise<VersionManifest | undefined> {
  const known = await readHead(ports, versionLog(dataset), hash);
  return known && readDoc(ports.store, known.body.manifest);
}

/** The manifest of the version that has these partitions. If none was recorded, one is made that tells what can still be told. */
export async function versionOfPast(
  place: Place,
  dataset: string,
  asOf: number,
  partitions: Pinned[],
  columns: () => Promise<ColumnSpec[]>,
): Promise<VersionManifest> {
  const hash = hashOfPartitions(partitions);
  const known = await recordedVersion(place.ports, dataset, hash);
  if (known) return known;
  const content = { hash, partitions, inputs: await inputHashes(place, dataset, asOf) };
  return { ...(await manifestOf(place, dataset, content)), parameters: null, columns: await columns() };
}

/** `address` is `DATASET`, `DATASET@ALIAS` or `DATASET@HASH`, of which the first eight characters are enough. */
export async function readVersion(place: Place, address: string): Promise<VersionManifest> {
  const { ports, config } = place;
  const [, dataset = "", label = LATEST] = /^([^@]*)(?:@(.*))?$/s.exec(address)!;
  // A version outlives its dataset's entry in barlake.yaml.
  const hashes = /^[\w-]+$/.test(dataset) ? await listHeads(ports, versionLog(dataset)) : new Map<string, never>();
  if (hashes.size === 0) chooseDatasets(config.datasets, [dataset]);
  const current =
    label === LATEST && chooseDatasets(config.datasets).includes(dataset) && (await recordVersion(place, dataset));
  if (current) return current;
  const aliases = await listHeads(ports, aliasLog(dataset));
  const named = aliases.get(label)?.body.hash;
  const isStartOf = (hash: string): boolean => HASH_LIKE.test(label) && hash.startsWith(label);
  const fitting = named ? [named] : [...hashes.keys()].filter(isStartOf);
  if (fitting.length > 1) throw new UsageError(`Several versions of ${dataset} start with ${label}. Give more of it.`);
  if (fitting[0]) return (await recordedVersion(ports, dataset, fitting[0]))!;
  if (label === LATEST)
    throw new UsageError(`${dataset} has no rows, or is not up to date. Run: barlake run ${dataset}`);
  const hint = HASH_LIKE.test(label) ? `See: barlake versions ${dataset}` : suggest(label, [...aliases.keys()]);
  throw new UsageError(`${dataset} has no version "${label}". ${hint}`);
}

/** Points `alias` at a version. `previous` is where it pointed, if that was elsewhere. */
export async function setAlias(
  place: Place,
  address: string,
  alias: string,
): Promise<{ dataset: string; hash: string; previous: string | null }> {
  if (!/^[A-Za-z0-9][\w.-]{0,99}$/.test(alias) || HASH_LIKE.test(alias) || alias === LATEST) {
    const rule = "Use up to 100 letters, digits, _, . and -, and neither latest nor what could be the start of a hash";
    throw new UsageError(`"${alias}" cannot be an alias. ${rule}.`);
  }
  const { dataset, hash } = await readVersion(place, address);
  let was: string | undefined;
  await commit(place.ports, aliasLog(dataset), [alias], async ([head]) => {
    was = head?.entry?.body.hash;
    return [was === hash ? undefined : { hash }];
  });
  return { dataset, hash, previous: was === hash ? null : (was ?? null) };
}

export interface VersionSummary {
  hash: string;
  aliases: string[];
  createdAt: string;
  rows: number;
}

/** Oldest first. */
export async function listVersions(ports: Ports, dataset: string): Promise<VersionSummary[]> {
  const aliases = [...(await listHeads(ports, aliasLog(dataset))).values()];
  const versions = [...(await listHeads(ports, versionLog(dataset))).values()].sort((a, b) => a.knownAt - b.knownAt);
  return versions.map(({ name: hash, knownAt, body }) => ({
    hash,
    aliases: aliases.filter((alias) => alias.body.hash === hash).map(({ name }) => name),
    createdAt: formatTime(knownAt),
    rows: body.rows,
  }));
}
