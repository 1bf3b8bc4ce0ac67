/** The rows of versions and ranges: from `trabajo/` or the last revision if they are there, else made again. */

import pMap from "p-map";
import { formatDay } from "../base/day.ts";
import { RunError } from "../base/errors.ts";
import type { Dataset } from "../dataset/kind.ts";
import {
  type Holding,
  intoBlocks,
  isRange,
  locate,
  lowestBit,
  type Part,
  type SliceRange,
  type SliceVersion,
  type StoredRows,
  sliceKey,
} from "../dataset/provenance.ts";
import { addStretch, joinStretches, type Rows, type Stretch } from "../table/rows.ts";
import { versionsOfPart } from "./ranges.ts";
import type { Replay } from "./replay.ts";

/** A delivery does not give the rows that the provenance says it gave. */
export class NotAsRecorded extends RunError {
  readonly holding: Holding;

  constructor(holding: Holding) {
    const { part, symbol, session } = holding;
    super(`${part.name} no longer reads as it did for ${symbol} on ${formatDay(session)}. Please report this.`);
    this.holding = holding;
  }
}

/** One partition of a dataset, and where its rows come from when they are not at hand. */
export interface RowOrigin {
  dataset: Dataset;
  partition: string;
  replay: Replay;
}

type Blocks = Map<StoredRows, Rows | undefined>;

/** Reads the blocks that some holdings lie in, unless they are among those `known`. */
async function readBlocks(holdings: Holding[], known?: Blocks): Promise<Blocks> {
  const blocks: Blocks = new Map();
  let last: Holding["values"];
  for (const { values } of holdings) {
    if (values !== last && typeof values === "function") blocks.set(values, known?.get(values));
    last = values;
  }
  const unread = [...blocks.keys()].filter((block) => !known?.has(block));
  if (unread.length > 0) await pMap(unread, async (block) => blocks.set(block, await block()), { concurrency: 8 });
  return blocks;
}

function rowsAt({ values }: Holding, blocks: Blocks): Rows | undefined {
  return typeof values === "function" ? blocks.get(values) : values;
}

/** Gives the versions that hold the same rows, as their delivery gives them now. */
function remaker({ dataset, partition, replay }: RowOrigin): (holding: Holding) => Promise<SliceVersion[]> {
  const replayed = new Map<Part, Map<string, SliceVersion>>();
  return async (holding) => {
    const { part, symbol, session, topic } = holding;
    if (!replayed.has(part)) {
      replayed.set(
        part,
        new Map(versionsOfPart(dataset, await replay(partition, part)).map((again) => [sliceKey(again), again])),
      );
    }
    const versions: SliceVersion[] = [];
    for (let mask = isRange(holding) ? holding.days : 1; mask !== 0; mask &= mask - 1) {
      const again = replayed.get(part)!.get(sliceKey({ symbol, session: session + lowestBit(mask), topic, rows: 1 }));
      const isSame = isRange(holding)
        ? again?.rows === 1
        : again?.hash === holding.hash && again.detail === holding.detail;
      if (!isSame) throw new NotAsRecorded(holding);
      versions.push(again!);
    }
    return versions;
  };
}

/** Brings the rows of ranges into memory. */
export async function loadRanges(origin: RowOrigin, ranges: SliceRange[]): Promise<void> {
  const blocks = await readBlocks(ranges);
  const remake = remaker(origin);
  for (const range of ranges) {
    range.values = rowsAt(range, blocks);
    if (!range.values) locate([range], joinStretches(origin.dataset.columns, (await remake(range)) as Stretch[]));
  }
}

/** The rows of `holdings`, in their order, a block at a time. */
export async function* gatherBlocks<H extends Holding>(origin: RowOrigin, holdings: H[]): AsyncIterable<[H[], Rows]> {
  const remake = remaker(origin);
  let blocks: Blocks = new Map();
  for (const own of intoBlocks(holdings)) {
    const earlier = blocks;
    blocks = await readBlocks(own, earlier);
    const sources: Holding[] = [];
    for (const holding of own) {
      if (rowsAt(holding, blocks)) sources.push(holding);
      else sources.push(...(await remake(holding)));
    }
    blocks = await readBlocks(sources, new Map([...earlier, ...blocks]));
    const stretches: Stretch[] = [];
    for (const source of sources) {
      const values = rowsAt(source, blocks);
      if (!values)
        throw new RunError("Temporary files were removed or damaged while they were in use. Run the command again.");
      addStretch(stretches, values, source.start, source.rows);
    }
    yield [own, joinStretches(origin.dataset.columns, stretches)];
  }
}
