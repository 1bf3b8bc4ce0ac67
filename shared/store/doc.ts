import { gunzipSync, gzipSync } from "node:zlib";
import pMap from "p-map";
import type { Content } from "../base/content.ts";
import { hashOf } from "../base/content.ts";
import { RunError } from "../base/errors.ts";
import { sha256 } from "../base/hash.ts";
import { docKey } from "./keys.ts";
import type { Store, StoredObject } from "./ports.ts";

/** A part of an entry that may be large: held in the entry while small, else in the store, compressed, under its hash. */
export type Doc<T> = { value: T } | { gzip: string } | /* in format 1 */ { sha256: string };

/** Keeps entries cheap to list, and far below DynamoDB's 400 KB. */
const INLINE_CHARACTERS = 4000;

/** How many objects a step reads at once. */
export const READS_IN_FLIGHT = 16;

/** The caller must put `objects` before it appends the entry. */
export function toDoc<T>(value: T, objects: StoredObject[]): Doc<T> {
  const json = JSON.stringify(value);
  if (json.length <= INLINE_CHARACTERS) return { value };
  const bytes = gzipSync(json, { level: 1 });
  const doc = { gzip: sha256(bytes) };
  objects.push({ key: docKey(doc), bytes });
  return doc;
}

/** `toDoc` for an entry that names no other object. */
export async function putDoc<T>(store: Store, value: T): Promise<Doc<T>> {
  const objects: StoredObject[] = [];
  const doc = toDoc(value, objects);
  await store.put(objects);
  return doc;
}

/** An object that has its SHA-256 in its name. Undefined if it is missing or damaged. */
export async function openIntact(store: Store, key: string): Promise<Content | undefined> {
  const content = await store.open(key);
  return content && key.includes(await hashOf(content), key.lastIndexOf("/")) ? content : undefined;
}

/** The same, in memory. */
export async function getIntact(store: Store, key: string): Promise<Uint8Array | undefined> {
  const bytes = await store.get(key);
  return bytes && key.includes(sha256(bytes), key.lastIndexOf("/")) ? bytes : undefined;
}

export async function readDoc<T>(store: Store, doc: Doc<T>): Promise<T> {
  if ("value" in doc) return doc.value;
  const key = docKey(doc);
  const bytes = await getIntact(store, key);
  if (!bytes) throw new RunError(`${key} is missing or damaged. It is part of the manifest: restore it from a backup.`);
  return parseJson("gzip" in doc ? gunzipSync(bytes) : bytes);
}

const utf8 = new TextDecoder();

export function parseJson<T>(bytes: Uint8Array): T {
  return JSON.parse(utf8.decode(bytes));
}

export async function readDocs<T>(store: Store, docs: Doc<T>[]): Promise<T[]> {
  const stored = docs.filter((doc) => !("value" in doc));
  const values = await pMap(stored, (doc) => readDoc<T>(store, doc), { concurrency: READS_IN_FLIGHT });
  let next = 0;
  return docs.map((doc) => ("value" in doc ? doc.value : values[next++]!));
}
