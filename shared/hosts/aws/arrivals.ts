/** From S3's events to the request for one run. An event only names something to look at again. */

import querystring from "node:querystring";
import * as z from "zod";
import { sha256 } from "../../base/hash.ts";
import { INBOX_PREFIX } from "../../sources/s3/bucket-source.ts";
import type { Store } from "../../store/ports.ts";
import type { ExecutionInput } from "./messages.ts";
import { arrivalsNote, putNotes } from "./notes.ts";

const objectEvent = z.object({ detail: z.object({ object: z.object({ key: z.string() }) }) });

/** The inbox names that an EventBridge event may mean. Throws if it is no event of an object. */
export function namesIn(body: string): string[] {
  const { key } = objectEvent.parse(JSON.parse(body)).detail.object;
  // AWS does not say whether EventBridge encodes keys. Looking for a name that is not there costs nothing.
  const decoded = [key, key.replaceAll("+", " ")].map((text) => querystring.unescape(text));
  return [...new Set([key, ...decoded])]
    .filter((spelling) => spelling.startsWith(INBOX_PREFIX))
    .map((spelling) => spelling.slice(INBOX_PREFIX.length));
}

export async function requestFor(store: Store, names: string[]): Promise<ExecutionInput> {
  const distinct = [...new Set(names)].sort();
  const arrivals = sha256(JSON.stringify(distinct));
  await putNotes(store, [[arrivalsNote(arrivals), distinct]]);
  return { trigger: "correction", arrivals };
}
