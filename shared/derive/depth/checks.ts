/** What `barlake check` tests of depth. */

import { count } from "../../base/text.ts";
import type { Check, CheckedSlice } from "../../dataset/check.ts";
import { duplicatesCheck } from "../../judge/checks.ts";
import { failRows } from "../../judge/prices/checks.ts";
import type { DepthSettings } from "./settings.ts";

export function depthChecks(settings: DepthSettings): Check[] {
  return [ladderCheck(settings), duplicates()];
}

function duplicates(): Check {
  return duplicatesCheck({
    slice(slice, fail) {
      const { ts, level } = slice.rows;
      let seen = new Set<number>();
      const repeats = new Set<number>();
      for (let i = slice.from; i < slice.to; i++) {
        if (ts[i] !== ts[i - 1]) seen = new Set();
        if (seen.has(level![i]!)) repeats.add(i);
        seen.add(level![i]!);
      }
      failRows(slice, fail, (i) => (repeats.has(i) ? `has level ${level![i]} more than once` : undefined));
    },
  });
}

function ladderCheck({ levels }: DepthSettings): Check {
  function faultAt({ rows, from }: CheckedSlice, i: number): string | undefined {
    const level = rows.level![i]!;
    const follows = i > from && rows.ts[i] === rows.ts[i - 1];
    if (level > levels || level !== (follows ? rows.level![i - 1]! + 1 : 1)) return `has level ${level} out of turn`;
    if (Number.isNaN(rows.bid![i]) && Number.isNaN(rows.ask![i])) return `has neither side at level ${level}`;
    for (const [side, sign] of SIDES) {
      const [price, size] = [rows[side]![i]!, rows[`${side}_size`]![i]!];
      if (Number.isNaN(price) && Number.isNaN(size)) continue;
      const isBehind = !follows || sign * price < sign * rows[side]![i - 1]!;
      if (!Number.isFinite(price) || !(size > 0) || !isBehind)
        return `has ${side} ${price}, size ${size} at level ${level}`;
    }
    return undefined;
  }
  return {
    name: "levels",
    passes: "each time's levels count from 1, have sizes, and move away from the best",
    fails: (rows) => `${count(rows, "level")} out of order or with impossible values`,
    slice: (slice, fail) => failRows(slice, fail, (i) => faultAt(slice, i)),
  };
}

const SIDES = [
  ["bid", 1],
  ["ask", -1],
] as const;
