/** The blocks of several tables as those of one. */

import { remember } from "../../base/collections.ts";
import type { Block } from "../types.ts";

type Values = Float64Array | Int32Array | Uint32Array | Uint8Array;

function mapValues<From, To>(record: Record<string, From>, to: (value: From, name: string) => To): Record<string, To> {
  return Object.fromEntries(Object.entries(record).map(([name, value]) => [name, to(value, name)]));
}

/** Gives each text one code through all tables. */
export class Codes {
  readonly texts: Record<string, { values: string[]; known: Map<string, number> }> = {};
  /** By a table's own list of values, what its codes have become. */
  private readonly recoded = new WeakMap<string[], number[]>();

  /** A copy of the block, with these codes and with its lines moved on by `linesBefore`. */
  adopt(block: Block, linesBefore: number): Block {
    const copy = <T extends Values>(values: T): T => values.slice() as T;
    return {
      rows: block.rows,
      lines: block.lines.map((line) => linesBefore + line),
      faults: copy(block.faults),
      numbers: mapValues(block.numbers, copy),
      nanos: mapValues(block.nanos, copy),
      clocks: mapValues(block.clocks ?? {}, copy),
      texts: mapValues(block.texts, ({ values: own, codes }, name) => {
        this.texts[name] ??= { values: [], known: new Map() };
        const { values, known } = this.texts[name];
        const recoded = remember(this.recoded, own, () => []);
        for (const text of own.slice(recoded.length)) recoded.push(remember(known, text, () => values.push(text) - 1));
        return { values, codes: codes.map((code) => (code < 0 ? code : recoded[code]!)) };
      }),
    };
  }
}

/** The blocks must have the same columns and codes. */
export function joinBlocks(blocks: Block[]): Block {
  const first = blocks[0]!;
  if (blocks.length === 1) return first;
  const rows = blocks.reduce((sum, block) => sum + block.rows, 0);
  function join<T extends Values>(of: (block: Block) => T): T {
    const all = new (of(first).constructor as new (length: number) => T)(rows);
    let at = 0;
    for (const block of blocks) {
      all.set(of(block), at);
      at += block.rows;
    }
    return all;
  }
  let before = 0;
  const undated = blocks.flatMap((block) => {
    const runs = block.undated?.map(({ day, from, to }) => ({ day, from: before + from, to: before + to }));
    before += block.rows;
    return runs ?? [];
  });
  return {
    rows,
    undated,
    lines: join(({ lines }) => lines),
    faults: join(({ faults }) => faults),
    numbers: mapValues(first.numbers, (_, name) => join(({ numbers }) => numbers[name]!)),
    nanos: mapValues(first.nanos, (_, name) => join(({ nanos }) => nanos[name]!)),
    clocks: mapValues(first.clocks!, (_, name) => join(({ clocks }) => clocks![name]!)),
    texts: mapValues(first.texts, ({ values }, name) => ({ values, codes: join(({ texts }) => texts[name]!.codes) })),
  };
}
