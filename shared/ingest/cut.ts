/** What shows that a file of text was cut, where its last row looks whole. */
import type { Content } from "../base/content.ts";
import { bytesOf, chunksOf, sizeOf } from "../base/content.ts";
import { LIMITS } from "../base/limits.ts";
import type { Delivery } from "../dataset/logs.ts";
import { deliveryLog } from "../dataset/logs.ts";
import type { Ports } from "../dataset/ports.ts";
import { encodingOf } from "../decode/utf16/utf16.ts";
import { readDelivery } from "../partition/replay.ts";
import type { Head } from "../store/commit.ts";
import { listHeads } from "../store/commit.ts";
import type { Entry } from "../store/ports.ts";
import type { Raw } from "../store/raw.ts";
import { openUnchecked } from "../store/raw.ts";

const BREAK = /[\r\n]/;

/** Some of a file, in which line breaks can be found. */
async function textOf(file: Content, start: number, length?: number): Promise<string> {
  const encoding = encodingOf(await bytesOf(file, 0, 4)) ?? "latin1";
  return new TextDecoder(encoding).decode(await bytesOf(file, start, length));
}

async function endsWithBreak(file: Content): Promise<boolean> {
  return BREAK.test((await textOf(file, Math.max(0, sizeOf(file) - 2))).slice(-1));
}

/** A cut within a row's last number leaves a well-formed file. Only the last whole delivery can show the cut. */
export async function isCutFrom(
  ports: Ports,
  dataset: string,
  head: Entry<Delivery>,
  bytes: Content,
  sha256: string,
): Promise<boolean> {
  const size = sizeOf(bytes);
  if (size === 0 || (await endsWithBreak(bytes))) return false;
  if (head.body.cut && sha256 === head.body.sha256) return true;
  let before = head.body;
  for (let seq = head.seq - 1; seq > 0 && (before.cut || before.size === 0); seq--)
    before = (await readDelivery(ports, dataset, { name: head.name, seq })).body;
  if (!before.sha256 || size >= before.size) return false;
  const whole = await openUnchecked(ports.store, dataset, before as Raw);
  if (!whole) return false;
  let at = 0;
  for await (const chunk of chunksOf(bytes)) {
    if (!(await bytesOf(whole, at, chunk.length)).equals(chunk)) return false;
    at += chunk.length;
  }
  return (await textOf(whole, size, LIMITS.lineBytes)).search(BREAK) > 0;
}

/** Undefined for a file that is compressed or binary, and so shows a cut in its own way. */
export async function endingOf(bytes: Content): Promise<Delivery["ending"]> {
  const head = await bytesOf(bytes, 0, 7);
  if (!encodingOf(head) && !/^(\xef\xbb\xbf)?[\t\r\n -~]{4}/.test(head.toString("latin1"))) return undefined;
  return (await endsWithBreak(bytes)) ? "break" : "none";
}

/** So many files make a habit. */
const FEWEST = 2;

/** CR LF, in UTF-16. */
const LONGEST_BREAK = 4;

/** Marks the one among new `deliveries` that lacks a final line break, if all the dataset's others have one. */
export async function noteHabit(
  ports: Ports,
  dataset: string,
  heads: Head<Delivery>[],
  deliveries: (Delivery | undefined)[],
): Promise<void> {
  const open: Delivery[] = [];
  for (const [i, own] of deliveries.entries()) {
    const last = heads[i]!.entry?.body;
    if (own?.ending !== "none") continue;
    if (last?.ending && last.sha256 === own.sha256) own.ending = last.ending;
    // It may be the last delivery, saved again without its final line break.
    else if (!(last?.ending === "break" && last.size - own.size <= LONGEST_BREAK && last.size > own.size && !own.cut))
      open.push(own);
  }
  if (open.length !== 1) return;
  const earlier = [...(await listHeads(ports, deliveryLog(dataset))).values()].map(({ body }) => body);
  const endings = [...earlier, ...deliveries].flatMap((other) => (other === open[0] ? [] : (other?.ending ?? [])));
  if (endings.length >= FEWEST && endings.every((ending) => ending === "break")) open[0]!.ending = "unusual";
}
