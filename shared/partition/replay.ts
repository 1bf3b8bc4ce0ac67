import pMap from "p-map";
import { type Bars, BYTES_PER_BAR, barsIn, copyStretches, type Stretch } from "../bars/columns.ts";
import { remember, sum } from "../collections.ts";
import type { Dataset } from "../config/settings.ts";
import { RunError } from "../errors.ts";
import { sha256 } from "../hash.ts";
import { readEntries } from "../manifest/commit.ts";
import { type Delivery, deliveryLog } from "../manifest/logs.ts";
import { emptyPart, type Judged, judge, type Piece } from "../slices/judge.ts";
import { rawKey } from "../storage/keys.ts";
import type { Entry, Ports } from "../storage/ports.ts";
import { formatDay } from "../time/day.ts";
import type { Claim, StoredBars } from "./ledger.ts";

/** Judges a recorded delivery from its bytes in `crudo/`. */
export function judgeStored(ports: Ports, dataset: Dataset, delivery: Entry<Delivery>): Promise<Judged> {
  return judge(dataset, delivery, async () => {
    const key = rawKey(dataset.name, delivery.body.sha256!);
    const bytes = await ports.store.get(key);
    if (bytes && sha256(bytes) === delivery.body.sha256) return bytes;
    throw new RunError(`${key}, a delivery of ${delivery.name}, is missing or damaged. Restore it from a backup.`);
  });
}

/** What a delivery holds for a partition, made again from `crudo/`. */
export type Replay = (partition: string, name: string, seq: number) => Promise<Piece>;

/** Decodes one file at a time, and each only once, keeping what it holds for `partitions`. */
export function replayer(ports: Ports, dataset: Dataset, partitions: string[]): Replay {
  const replayed = new Map<string, Promise<(partition: string) => Piece>>();
  let last: Promise<unknown> = Promise.resolve();
  async function replay(name: string, seq: number): Promise<(partition: string) => Piece> {
    const [delivery] = await readEntries(ports, deliveryLog(dataset.name), [{ name, seq }]);
    const { pieces } = await judgeStored(ports, dataset, delivery!);
    const kept = new Map(partitions.map((partition) => [partition, pieces?.get(partition)]));
    for (const piece of kept.values()) if (piece) ownRows(piece.claims);
    return (partition) => kept.get(partition) ?? { part: emptyPart(delivery!), claims: [] };
  }
  return async (partition, name, seq) => {
    const pieceOf = remember(replayed, `${seq}/${name}`, () => {
      const queued = last.then(() => replay(name, seq));
      last = queued.catch(() => undefined);
      return queued;
    });
    return (await pieceOf)(partition);
  };
}

/** Moves the claims' rows to bars of their own, so that the rest of the file can be freed. */
function ownRows(claims: Claim[]): void {
  const bars = joined(claims as Stretch[]);
  let start = 0;
  for (const claim of claims) {
    claim.bars = bars;
    claim.start = start;
    start += claim.rows;
  }
}

function joined(stretches: Stretch[]): Bars {
  const rows = sum(stretches, (stretch) => stretch.rows);
  const [first] = stretches;
  let next = 0;
  const follows = (stretch: Stretch): boolean => {
    next += stretch.rows;
    return stretch.bars === first!.bars && stretch.start === next - stretch.rows;
  };
  if (first?.bars.ts.length === rows && stretches.every(follows)) return first.bars;
  const bars = barsIn(new ArrayBuffer(rows * BYTES_PER_BAR), 0, rows);
  copyStretches(stretches, bars);
  return bars;
}

/** The rows of `claims`, in their order: from `trabajo/` or the last revision if they are there, else from `crudo/`. */
export async function gatherRows(partition: string, claims: Claim[], replay: Replay): Promise<Bars> {
  const stored = new Map<StoredBars, Bars | undefined>();
  for (const { bars } of claims) if (typeof bars === "function") stored.set(bars, undefined);
  await pMap([...stored.keys()], async (read) => stored.set(read, await read()), { concurrency: 8 });

  const replayed = new Map<Claim["part"], Map<string, Claim>>();
  const stretches: Stretch[] = [];
  for (const claim of claims) {
    const bars = typeof claim.bars === "function" ? stored.get(claim.bars) : claim.bars;
    if (bars) {
      stretches.push({ bars, start: claim.start, rows: claim.rows });
      continue;
    }
    const { part, session, symbol } = claim;
    if (!replayed.has(part)) {
      const piece = await replay(partition, part.name, part.seq);
      replayed.set(part, new Map(piece.claims.map((again) => [`${again.session}/${again.symbol}`, again])));
    }
    const again = replayed.get(part)!.get(`${session}/${symbol}`);
    if (again?.hash !== claim.hash) {
      throw new RunError(
        `${part.name} no longer reads as it did for ${symbol} on ${formatDay(session)}. Please report this.`,
      );
    }
    stretches.push(again as Stretch);
  }
  return joined(stretches);
}
