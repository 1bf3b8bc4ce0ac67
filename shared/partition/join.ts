/** The rows of a slice that is assembled from several versions. */

import { groupBy } from "../base/collections.ts";
import type { Joined, Joiner, Piece } from "../dataset/kind.ts";
import type { Assembly, Overlap } from "../dataset/provenance.ts";
import type { Rows } from "../table/rows.ts";

/** `rows` are those of each ingredient. Each name's versions are joined first, and then the names. */
export function joinIngredients(
  joiner: Joiner,
  { ingredients, overlapping }: Pick<Assembly, "ingredients" | "overlapping">,
  rows: Rows[],
): Joined {
  const overlaps: Overlap[] = [];
  const join = (pieces: Piece[]): Joined => {
    const joined = joiner.join(pieces, overlapping);
    for (const overlap of joined.overlaps) overlaps.push(overlap);
    return joined;
  };
  const names = [...groupBy(ingredients.keys(), (i) => ingredients[i]!.name)].map(([name, positions]) => {
    const own = positions.map((i): Piece => ({ name, rows: rows[i]!, replaces: () => true }));
    const { side, ...newest } = ingredients[positions[0]!]!;
    const over = new Set(newest.over);
    const joined = own.length > 1 ? join(own) : { rows: own[0]!.rows, taken: [newest.rows] };
    return { name, side, rows: joined.rows, taken: joined.taken, replaces: (other: Piece) => over.has(other.name) };
  });
  const whole = join(names);
  // Which of one name's versions gave the rows that another name also has makes no difference to any value.
  const taken = names.flatMap((own, i) => {
    let left = whole.taken[i]!;
    return own.taken.map((rows) => {
      const share = Math.min(rows, left);
      left -= share;
      return share;
    });
  });
  return { rows: whole.rows, taken, overlaps };
}
