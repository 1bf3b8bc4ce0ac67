/** Deliveries that were refused as early only because the clock of the run that recorded them was behind. */

import { HOUR, MINUTE } from "../base/day.ts";
import type { Dataset } from "../dataset/kind.ts";
import { type Delivery, deliveryLog, type Settled } from "../dataset/logs.ts";
import type { Ports } from "../dataset/ports.ts";
import type { Source } from "../dataset/source.ts";
import { readHeads } from "../store/commit.ts";
import type { Entry } from "../store/ports.ts";

/** The clocks of two sound machines differ by less. */
const SLACK = MINUTE;
/** While this clock is still behind the file's own, rows in the future are judged again at most this often. */
const PATIENCE = 12 * HOUR;

/**
 * The last deliveries, among the names that have these marks, that should now be recorded again. A file cannot be read
 * before it is written, so if its own time is later than its delivery's, the clock was behind. Rows that really were
 * in the future give no such sign, and stay refused however much time passes.
 */
export async function recordedTooEarly(
  ports: Ports,
  { name }: Dataset,
  source: Source,
  marks: (Entry<Settled> | undefined)[],
): Promise<Entry<Delivery>[]> {
  const early = source.writtenAt ? marks.flatMap((mark) => (mark?.body.early ? [mark] : [])) : [];
  const names = early.map((mark) => mark.name);
  const heads = await readHeads(ports, deliveryLog(name), names);
  return early.flatMap(({ body: mark }, i) => {
    const head = heads[i]!;
    const written = source.writtenAt!(head.body.version);
    const wasBehind = head.seq === mark.delivery && written > head.knownAt + SLACK;
    const hasCaughtUp = ports.now() >= written || (mark.future && ports.now() > head.knownAt + PATIENCE);
    return wasBehind && hasCaughtUp ? [head] : [];
  });
}
