/** Puts slices together when they are asked for, and only once: what the last entry has is used again. */

import { fingerprintText } from "../base/hash.ts";
import { fingerprintsOf } from "../dataset/fingerprints.ts";
import type { Joined, Joiner } from "../dataset/kind.ts";
import { partOf } from "../dataset/packed-provenance.ts";
import type { Assembly, Ingredient, Overlap, SliceVersion } from "../dataset/provenance.ts";
import { ingredientsOf, intoBlocks, sliceKey } from "../dataset/provenance.ts";
import { sliceStatusOf } from "../dataset/rules.ts";
import type { Slice } from "../table/rows.ts";
import { countOf, rowsIn } from "../table/rows.ts";
import type { RowOrigin } from "./gather.ts";
import { Gatherer } from "./gather.ts";

/** What is to be put together. `versions` are in the order of `Assembly.ingredients`. */
export interface Recipe extends Pick<Assembly, "overlapping"> {
  versions: SliceVersion[];
  /** By name. */
  roles: Map<string, Role>;
}

/** How a name stands to the others. */
export type Role = Pick<Ingredient, "over" | "side">;

export class Assembler {
  readonly joiner: Joiner | undefined;
  private readonly origin: RowOrigin;
  private readonly known = new Map<string, SliceVersion>();
  private readonly wanted = new Map<string, SliceVersion>();

  constructor(origin: RowOrigin, joiner: Joiner | undefined, earlier: SliceVersion[]) {
    this.origin = origin;
    this.joiner = joiner;
    for (const version of earlier) this.known.set(idOf(version, version.assembly!.key), version);
  }

  /** Undefined until `fill` has been called. */
  get({ versions, roles, overlapping }: Recipe): SliceVersion | undefined {
    const ingredients = versions.map((version): Ingredient => {
      const { over, side } = roles.get(version.part.name) ?? {};
      return { ...ingredientsOf(version)[0]!, ...(over && { over }), ...(side && { side }) };
    });
    const key = fingerprintText(
      JSON.stringify([
        overlapping,
        ingredients.map(({ name, hash, detail, over, side }) => [name, hash, detail, over, side]),
      ]),
    );
    const id = idOf(versions[0]!, key);
    const found = this.known.get(id);
    if (found) {
      const isIngredient =
        ({ name, hash, detail }: Ingredient) =>
        (version: SliceVersion) =>
          version.part.name === name && version.hash === hash && version.detail === detail;
      found.assembly!.versions = found.assembly!.ingredients.map(
        (ingredient) => versions.find(isIngredient(ingredient))!,
      );
      return found;
    }
    const assembly = { key, ingredients, overlapping, overlaps: [], verdicts: [], versions };
    this.wanted.set(id, {
      ...versions[0]!,
      part: partOf(ingredients[0]!),
      rows: rowsIn(versions),
      values: undefined,
      lacking: false,
      assembly,
    });
    return undefined;
  }

  /** Assembles what was asked for and is not known. False if there was none. No row is kept, since there may be very many. */
  async fill(): Promise<boolean> {
    const drafts = [...this.wanted];
    this.wanted.clear();
    const gatherer = new Gatherer(this.origin);
    let next = 0;
    for (const block of intoBlocks(drafts.map(([, draft]) => draft))) {
      for (const [i, joined] of (await gatherer.join(block)).entries())
        this.known.set(drafts[next++]![0], this.judged(block[i]!, joined));
    }
    return drafts.length > 0;
  }

  private judged(
    { symbol, session, topic, assembly }: SliceVersion,
    { rows: values, taken, overlaps }: Joined,
  ): SliceVersion {
    const { dataset } = this.origin;
    const rows = countOf(values);
    const prints = fingerprintsOf(dataset, values);
    const [hash, detail] = [prints.hash(0, rows), prints.detail(0, rows)];
    const { verdicts, ...summary } = this.joiner!.judge(session, values);
    const all = assembly!.ingredients.map((ingredient, i): Ingredient => ({ ...ingredient, taken: taken[i]! }));
    const alone = all.find((ingredient) => ingredient.hash === hash && ingredient.detail === detail);
    const ingredients = alone ? [{ ...alone, taken: rows }] : all;
    const isOfNote = ({ a, b, differing, onlyA, onlyB, twice }: Overlap): boolean =>
      a === b || differing + onlyA + onlyB + twice > 0;
    return {
      symbol,
      session,
      topic,
      part: partOf(ingredients[0]!),
      hash,
      detail,
      rows,
      ...summary,
      status: sliceStatusOf(dataset.rules, verdicts),
      values: undefined,
      start: 0,
      assembly: { ...assembly!, ingredients, overlaps: overlaps.filter(isOfNote), verdicts },
    };
  }
}

function idOf(slice: Slice, key: number): string {
  return `${key}/${sliceKey(slice)}`;
}
