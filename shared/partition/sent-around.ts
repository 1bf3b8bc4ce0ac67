/** What one file held when another came. A provenance forgets that, once a later delivery has repeated the rows. */

import { remember } from "../base/collections.ts";
import { LostPast } from "../dataset/archive.ts";
import type { Neighbours } from "../dataset/kind.ts";
import { deliveryLog } from "../dataset/logs.ts";
import type { Ports } from "../dataset/ports.ts";
import type { Holding, Part } from "../dataset/provenance.ts";
import { readHistories } from "../store/commit.ts";
import { LostDelivery, type Replay } from "./replay.ts";

/** Gives the delivery that came with it, or else the last before it and the first after. */
export function sentAround(ports: Ports, dataset: string, replay: Replay): Neighbours["sentAround"] {
  const known = new Map<string, Promise<number[]>>();
  const timesOf = ({ name, seq }: Part): Promise<number[]> =>
    remember(known, `${seq}/${name}`, async () => {
      const [entries] = await readHistories(ports, deliveryLog(dataset), [{ name, after: 0, upTo: seq }]);
      return entries!.map(({ knownAt }) => knownAt);
    });
  async function heldBy(name: string, seq: number, partitions: string[]): Promise<Holding[]> {
    try {
      const parts = await Promise.all(partitions.map((partition) => replay(partition, { name, seq })));
      return parts.flatMap(({ versions, ranges }) => [...versions, ...ranges]);
    } catch (error) {
      // `check` reports a lost delivery, which need not stop this run.
      if (error instanceof LostDelivery || error instanceof LostPast) return [];
      throw error;
    }
  }
  return async (own, other, partitions) => {
    const [came, times] = [(await timesOf(own)).at(-1)!, await timesOf(other)];
    const before = times.filter((time) => time < came).length;
    const seqs = times[before] === came ? [before + 1] : [before, before + 1];
    const sent = seqs.filter((seq) => seq >= 1 && seq <= other.seq);
    return Promise.all(sent.map((seq) => heldBy(other.name, seq, partitions)));
  };
}
