import pMap from "p-map";
import { sha256 } from "../base/hash.ts";
import { type Delivery, deliveryLog, type Settled, settledLog } from "../dataset/logs.ts";
import type { Ports } from "../dataset/ports.ts";
import type { Job } from "../dataset/settings-log.ts";
import type { Source } from "../dataset/source.ts";
import { openJob } from "../kinds/recorded.ts";
import { commit, type Head, readEntries, readHeads } from "../store/commit.ts";
import { READS_IN_FLIGHT } from "../store/doc.ts";
import { rawKey } from "../store/keys.ts";
import type { Entry } from "../store/ports.ts";
import { recordedTooEarly } from "./clock.ts";

/** A batch of a dataset's source names: the message of fetch and of validate. */
export interface NamesJob extends Job {
  names: string[];
}

/**
 * Keeps in `crudo/`, and records as a delivery, every version of each name that is later than the last recorded.
 * A name that cannot be read stops no other: its error is thrown once the rest are in.
 */
export async function fetch(ports: Ports, job: NamesJob): Promise<void> {
  const opened = await openJob(ports, job);
  const { dataset } = job;
  const source = ports.source(dataset, opened.settings);
  const marks = await readHeads(ports, settledLog(dataset, job.epoch), job.names);
  const early = new Map((await recordedTooEarly(ports, opened, source, marks)).map(({ name, seq }) => [name, seq]));
  const failures: unknown[] = [];

  for (let waiting = await worthAsking(ports, job, source, marks); waiting.length > 0; ) {
    const more = new Set<string>();
    await commit(ports, deliveryLog(dataset), waiting, async (heads) => {
      const raw = new Map<string, Uint8Array>();
      const read = async ({ name, entry }: Head<Delivery>): Promise<Delivery | undefined> => {
        const next = await source.next(name, entry?.body.version).catch((error) => void failures.push(error));
        if (!next) {
          const isAgain = entry && entry.seq === early.get(name);
          return isAgain ? { ...entry.body, writtenAt: source.writtenAt!(entry.body.version) } : undefined;
        }
        if (next.more) more.add(name);
        const hash = next.bytes ? sha256(next.bytes) : null;
        if (hash && hash !== entry?.body.sha256) raw.set(rawKey(dataset, hash), next.bytes!);
        const cut = entry && next.bytes && (await isCutFrom(ports, dataset, entry, next.bytes));
        // Equal bytes are recorded too: a slow worker that read other bytes in between must find the head moved.
        return { sha256: hash, size: next.size, version: next.version, ...(cut && { cut }) };
      };
      const deliveries = await pMap(heads, read, { concurrency: READS_IN_FLIGHT });
      await ports.store.put([...raw].map(([key, bytes]) => ({ key, bytes })));
      return deliveries;
    });
    waiting = [...more];
  }
  if (failures.length > 0) throw failures[0];
}

const LINE_ENDS = [0x0a, 0x0d];

/** A cut within a row's last number leaves a well-formed file. Only the last whole delivery can show the cut. */
async function isCutFrom(ports: Ports, dataset: string, head: Entry<Delivery>, bytes: Uint8Array): Promise<boolean> {
  if (bytes.length === 0 || LINE_ENDS.includes(bytes.at(-1)!)) return false;
  if (head.body.cut && sha256(bytes) === head.body.sha256) return true;
  let before = head.body;
  for (let seq = head.seq - 1; seq > 0 && (before.cut || before.size === 0); seq--)
    before = (await readEntries(ports, deliveryLog(dataset), [{ name: head.name, seq }]))[0]!.body;
  if (!before.sha256 || bytes.length >= before.size) return false;
  const whole = await ports.store.get(rawKey(dataset, before.sha256));
  if (!whole || Buffer.compare(whole.subarray(0, bytes.length), bytes) !== 0) return false;
  return !LINE_ENDS.includes(whole[bytes.length]!) && LINE_ENDS.some((end) => whole.includes(end, bytes.length));
}

/** A reply that only waits to be judged, after new settings or a failed step, is not paid for twice. */
async function worthAsking(
  ports: Ports,
  { dataset, names }: NamesJob,
  { metered }: Source,
  marks: (Entry<Settled> | undefined)[],
): Promise<string[]> {
  if (!metered) return names;

  const heads = await readHeads(ports, deliveryLog(dataset), names);
  return names.filter((name, i) => {
    const head = heads[i];
    return !head || head.seq === marks[i]?.body.delivery || !metered.isWhole(name, head.body.version);
  });
}
