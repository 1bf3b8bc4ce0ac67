/** The rows of versions and ranges: from `trabajo/` or the last revision if they are there, else made again. */

import pMap from "p-map";
import { formatDay } from "../base/day.ts";
import { RunError } from "../base/errors.ts";
import { fingerprintsOf } from "../dataset/fingerprints.ts";
import type { Dataset, Joined } from "../dataset/kind.ts";
import { partOf } from "../dataset/packed-provenance.ts";
import {
  type Holding,
  intoBlocks,
  isRange,
  locate,
  lowestBit,
  type SliceRange,
  type SliceVersion,
  type StoredRows,
  sliceKey,
} from "../dataset/provenance.ts";
import { countOf, joinStretches, type Rows, type Stretch } from "../table/rows.ts";
import { joinIngredients } from "./join.ts";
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
  const replayed = new Map<string, Map<string, SliceVersion>>();
  return async (holding) => {
    const { part, symbol, session, topic } = holding;
    const id = `${part.seq}/${part.name}`;
    if (!replayed.has(id)) {
      replayed.set(
        id,
        new Map(versionsOfPart(dataset, await replay(partition, part)).map((again) => [sliceKey(again), again])),
      );
    }
    const versions: SliceVersion[] = [];
    for (let mask = isRange(holding) ? holding.days : 1; mask !== 0; mask &= mask - 1) {
      const again = replayed.get(id)!.get(sliceKey({ symbol, session: session + lowestBit(mask), topic }));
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

/** Reads the rows of one list of holdings after another. Blocks that the next list also lies in are read once. */
export class Gatherer {
  private readonly origin: RowOrigin;
  private readonly remake: ReturnType<typeof remaker>;
  private blocks: Blocks = new Map();
  /** For the ingredients of assembled slices, which lie in other blocks. */
  private ingredients: Gatherer | undefined;

  constructor(origin: RowOrigin) {
    this.origin = origin;
    this.remake = remaker(origin);
  }

  /** Where the rows of `holdings` are, in their order. A version has one stretch. */
  async stretches(holdings: Holding[]): Promise<Stretch[]> {
    const earlier = this.blocks;
    let blocks = await readBlocks(holdings, earlier);
    const found: Holding[] = [];
    const unjoined: SliceVersion[] = [];
    for (const holding of holdings) {
      if (rowsAt(holding, blocks)) found.push(holding);
      else if (isRange(holding) || !holding.assembly) found.push(...(await this.remake(holding)));
      else found.push(unjoined[unjoined.push({ ...holding }) - 1]!);
    }
    for (const [i, { rows }] of (await this.join(unjoined)).entries()) {
      const [version, count] = [unjoined[i]!, countOf(rows)];
      if (fingerprintsOf(this.origin.dataset, rows).hash(0, count) !== version.hash) throw new NotAsRecorded(version);
      locate([version], rows);
    }
    blocks = await readBlocks(found, new Map([...earlier, ...blocks]));
    this.blocks = blocks;
    return found.map((holding) => {
      const values = rowsAt(holding, blocks);
      if (!values)
        throw new RunError("Temporary files were removed or damaged while they were in use. Run the command again.");
      return { values, start: holding.start, rows: holding.rows };
    });
  }

  /** Puts assembled slices together from their ingredients. */
  async join(assembled: SliceVersion[]): Promise<Joined[]> {
    if (assembled.length === 0) return [];
    const { dataset } = this.origin;
    const joiner = (await dataset.kind.joiner!(dataset))!;
    this.ingredients ??= new Gatherer(this.origin);
    const versionsOf = ({ assembly, ...slice }: SliceVersion): SliceVersion[] =>
      assembly!.versions ??
      assembly!.ingredients.map((ingredient) => ({
        ...slice,
        ...ingredient,
        part: partOf(ingredient),
        values: undefined,
      }));
    const stretches = await this.ingredients.stretches(assembled.flatMap(versionsOf));
    let next = 0;
    return assembled.map(({ assembly }) =>
      joinIngredients(
        joiner,
        assembly!,
        assembly!.ingredients.map(() => joinStretches(dataset.columns, [stretches[next++]!])),
      ),
    );
  }
}

/** The rows of `holdings`, in their order, a block at a time. */
export async function* gatherBlocks<H extends Holding>(origin: RowOrigin, holdings: H[]): AsyncIterable<[H[], Rows]> {
  const gatherer = new Gatherer(origin);
  for (const own of intoBlocks(holdings))
    yield [own, joinStretches(origin.dataset.columns, await gatherer.stretches(own))];
}
