/** What must hold of a lake's storage. A later clean run mends some faults, so these are checked on the way. */

import { createHash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { tableFromIPC } from "apache-arrow";
import parquet from "parquet-wasm/node";
import { deltasKey, docKey, rawKey, revisionKey } from "../../../shared/store/keys.ts";
import { md5 } from "../memory.ts";

export class Violation extends Error {
  constructor(invariant, detail) {
    super(`${invariant}: ${JSON.stringify(detail)}`);
    this.invariant = invariant;
  }
}

export function expectSame(invariant, found, expected) {
  if (!isDeepStrictEqual(found, expected)) throw new Violation(invariant, { found, expected });
}

function keysNamedBy({ log, name, body }) {
  const dataset = log.split("/")[1];
  const docs = Object.values(body).filter((part) => part?.gzip);
  return [
    ...docs.map(docKey),
    ...(log.startsWith("revisions/") && body.file ? [revisionKey(dataset, name, body.file.sha256)] : []),
  ];
}

/** A delivery's bytes, put together as the stored format says. What is missing gives none. */
async function deliveredBytes(store, dataset, { sha256, delta }) {
  const get = async (key) => Buffer.from((await store.get(key)) ?? []);
  if (!delta) return get(rawKey(dataset, sha256));
  const [object, offset, length] = delta;
  const own = (await get(deltasKey(dataset, object))).subarray(offset, offset + length);
  if (own.length === 0) return own;
  let at = own.indexOf("\n") + 1;
  const { base, pieces } = JSON.parse(own.subarray(0, at));
  const below = await deliveredBytes(store, dataset, base);
  const bytesOf = (piece) => {
    if (Array.isArray(piece)) return below.subarray(piece[0], piece[0] + piece[1]);
    at += piece;
    return own.subarray(at - piece, at);
  };
  return Buffer.concat(pieces.map(bytesOf));
}

/** How far each input of a partition had got. Those of a derived one are the revisions that it read. */
function inputsOf({ inputs, reads }) {
  return inputs ?? Object.fromEntries(reads.value.map(([dataset, name, revision]) => [`${dataset}/${name}`, revision]));
}

/** Checks an entry as it lands, against the one before it. */
export async function checkEntry({ manifest, store }, entry) {
  const { log, name, seq, body } = entry;
  for (const key of keysNamedBy(entry)) {
    if (!(await store.get(key))) throw new Violation("an entry names only objects that exist", { log, name, key });
  }
  if (log.startsWith("deliveries/")) {
    const bytes = await deliveredBytes(store, log.split("/")[1], body);
    expectSame("a delivery's bytes can be had", createHash("sha256").update(bytes).digest("hex"), body.sha256);
  }
  if (seq === 1) return;
  const [[before]] = await manifest.history(log, [{ name, after: seq - 2, upTo: seq - 1 }]);
  if (entry.knownAt < before.knownAt) throw new Violation("knownAt never decreases", { log, name, seq });
  if (!log.startsWith("revisions/")) return;
  const [was, is] = [before.body, body].map((own) => ({ epoch: own.settings.epoch ?? 0, ...inputsOf(own) }));
  const older = is.epoch === was.epoch ? Object.keys(was).some((key) => !(is[key] >= was[key])) : is.epoch < was.epoch;
  if (older) throw new Violation("a partition never goes back to older inputs", { name, seq, was, is });
}

/** A dataset's files, cut down to the versions that were recorded. `complete` says that the latest must be. */
export async function fetchedVersions({ manifest }, dataset, { files, versioned }, complete) {
  const ranges = files.map(({ name }) => ({ name, after: 0, upTo: 1000 }));
  const histories = await manifest.history(`deliveries/${dataset}`, ranges);
  return files.map((file, i) => {
    const seen = histories[i].map(({ body }) => Number(body.version));
    const inOrder = seen.every((version, n) => (versioned ? version === n + 1 : version > (seen[n - 1] ?? 0)));
    const behind = complete(file) && (seen.at(-1) ?? 0) !== file.versions.length;
    if (!inOrder || behind) throw new Violation("deliveries follow the vendor's versions", { name: file.name, seen });
    return { ...file, versions: seen.map((version) => file.versions[version - 1]) };
  });
}

const decoded = new Map();

function rowsIn(bytes) {
  if (!decoded.has(md5(bytes))) {
    const table = tableFromIPC(parquet.readParquet(bytes).intoIPCStream());
    decoded.set(
      md5(bytes),
      Array.from(table, (row) => row.toArray().join()),
    );
  }
  return decoded.get(md5(bytes));
}

/** The rows of every partition's last revision, as lines of text. */
export async function headRows({ manifest, store }, dataset) {
  const rows = [];
  for (const { name, body } of await manifest.list(`revisions/${dataset}`)) {
    if (body.file) rows.push(...rowsIn(await store.get(revisionKey(dataset, name, body.file.sha256))));
  }
  return rows.sort();
}

/** `datasets` are all that the lake should show. */
export async function checkPublished({ manifest, store, indexRoot }, datasets) {
  const expected = {};
  for (const dataset of datasets) {
    for (const { name, body } of await manifest.list(`revisions/${dataset}`)) {
      if (!body.file) continue;
      const key = revisionKey(dataset, name, body.file.sha256);
      expected[`lago/${dataset}/${name}/data.parquet`] = md5(await store.get(key));
      expected[`indice/${dataset}/${name}/symlink.txt`] = md5(`${indexRoot}${key}\n`);
    }
  }
  const found = {};
  for (const { key } of [...(await store.list("lago/")), ...(await store.list("indice/"))]) {
    found[key] = md5(await store.get(key));
  }
  expectSame("lago/ and indice/ show the heads", found, expected);
}
