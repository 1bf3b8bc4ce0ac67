import { fingerprintText } from "../../base/hash.ts";
import type { Dataset } from "../../dataset/kind.ts";
import type { Seam } from "../../dataset/logs.ts";
import type { Scanned } from "../../decode/types.ts";
import { spanOf } from "../../table/partitioning.ts";
import type { Intake } from "./intake.ts";
import { FATE } from "./place.ts";

/**
 * Where one symbol's daily history could be taken up again. Its rows must run oldest first with none refused: then no
 * row that is added can change what was said of the partitions before the last.
 */
export function seamOf({ partitions }: Dataset, { seams }: Scanned, intake: Intake): Seam | undefined {
  const { whole, placer, steps } = intake;
  if (!seams || !whole || placer.symbols.length !== 1 || steps.quarantined > 0) return undefined;
  const { session, fate, rows } = whole;
  for (let row = 1; row < rows; row++) if (session[row]! <= session[row - 1]!) return undefined;
  if (fate[rows - 1] !== FATE.sliced) return undefined;
  const { from } = spanOf(partitions.of(session[rows - 1]!));
  let first = rows;
  while (first > 0 && session[first - 1]! >= from) if (fate[--first] !== FATE.sliced) return undefined;
  return {
    head: seams.offsetOf(0),
    offset: seams.offsetOf(first),
    day: session[first]!,
    style: fingerprintText(`${seams.style}${placer.symbols[0]}`),
    steps: { ...steps, rowsIn: first, loaded: steps.loaded - (rows - first) },
  };
}
