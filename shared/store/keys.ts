/**
 * Every key in the store. Only dates, hashes and the checked names of datasets and snapshots go into one,
 * and a vendor's file name only once it is reduced to harmless characters.
 */

export function rawKey(dataset: string, sha256: string): string {
  return `crudo/${dataset}/${sha256.slice(0, 2)}/${sha256}`;
}

/** The deltas of one batch of deliveries, under their joint hash. */
export function deltasKey(dataset: string, sha256: string): string {
  return `crudo/${dataset}/deltas/${sha256}`;
}

export function quarantinePrefix(dataset: string, fileName: string, hash: string): string {
  const label = fileName.replace(/[^A-Za-z0-9_-]+/g, "_").slice(-80);
  return `cuarentena/${dataset}/${label}-${hash.slice(0, 16)}/`;
}

export const HISTORY_PREFIX = "historial/";

export function revisionKey(dataset: string, partition: string, sha256: string): string {
  const date = partition.slice(partition.indexOf("=") + 1);
  return `${HISTORY_PREFIX}${dataset}/${date.slice(0, 4)}/${date}-${sha256}.parquet`;
}

/** One fit of a model. */
export function artifactKey(dataset: string, sha256: string): string {
  return `modelos/${dataset}/${sha256}.json`;
}

export function lakePrefix(dataset: string): string {
  return `lago/${dataset}/`;
}

export function lakeKey(dataset: string, partition: string): string {
  return `${lakePrefix(dataset)}${partition}/data.parquet`;
}

export function indexPrefix(dataset: string): string {
  return `indice/${dataset}/`;
}

export function indexKey(dataset: string, partition: string): string {
  return `${indexPrefix(dataset)}${partition}/symlink.txt`;
}

export function snapshotIndexKey(dataset: string, label: string): string {
  return indexKey(`snapshots.${dataset}`, `snapshot=${label}`);
}

/** An Iceberg table's location. */
export function icebergFolder(dataset: string): string {
  return `iceberg/${dataset}`;
}

export function icebergKey(dataset: string, name: string): string {
  return `${icebergFolder(dataset)}/metadata/${name}`;
}

export function docKey(doc: { gzip: string } | { sha256: string }): string {
  const name = "gzip" in doc ? `${doc.gzip}.json.gz` : `${doc.sha256}.json`;
  return `manifiesto/docs/${name.slice(0, 2)}/${name}`;
}

export const WORK_PREFIX = "trabajo/";

/** Judged rows, apart from the notes and drafts that must last as long as a run. No dataset can have this name. */
export const ROWS_PREFIX = `${WORK_PREFIX}.rows/`;

export function rowsKey(dataset: string, object: string): string {
  return `${ROWS_PREFIX}${dataset}/${object}`;
}

export function workKey(dataset: string, id: string): string {
  return `${WORK_PREFIX}${dataset}/${id}`;
}
