/**
 * The last date in each of a vendor's adjusted files, whether or not its row was loaded. A file was made no earlier
 * than that date, so it has been adjusted for the actions up to then.
 */

import type { Day } from "../../base/day.ts";
import { byteOrder } from "../../base/text.ts";
import type { Judged } from "../../dataset/kind.ts";
import { type LastDays, settledLog } from "../../dataset/logs.ts";
import type { Ports } from "../../dataset/ports.ts";
import { SLICE_STATUS } from "../../dataset/rules.ts";
import { isApi, type Settings } from "../../dataset/settings.ts";
import { currentDataset } from "../../kinds/recorded.ts";
import { listHeads } from "../../store/commit.ts";
import { readDocs } from "../../store/doc.ts";

/** Only files of many sessions need them: a reply is dated by when it came, a file of one session by that session. */
export function keepsLastDays(settings: Settings): boolean {
  const { prices, source } = settings;
  if (!prices || prices === "raw" || isApi(settings)) return false;
  return source.path.some((path) => !/\{(session|dd)\}/.test(path));
}

/** A symbol of which a delivery gives no good row keeps its earlier rows, and so their date. */
export function lastDaysAfter({ byPartition, lastDay }: Judged, before: LastDays): LastDays {
  if (!byPartition || lastDay === undefined) return before;
  const days = new Map(before);
  for (const { versions, ranges } of byPartition.values()) {
    for (const { symbol, status } of versions) if (status === SLICE_STATUS.passed) days.set(symbol, lastDay);
    for (const { symbol } of ranges) days.set(symbol, lastDay);
  }
  return inOrder(days);
}

/** Where several files hold a symbol the greatest name counts, as its basis does. */
export async function readLastDays(ports: Ports, dataset: string): Promise<LastDays> {
  const epoch = (await currentDataset(ports, dataset))?.recorded.epoch;
  if (epoch === undefined) return [];
  const marks = [...(await listHeads(ports, settledLog(dataset, epoch))).values()];
  const docs = marks.sort((a, b) => byteOrder(a.name, b.name)).flatMap(({ body }) => body.lastDays ?? []);
  return inOrder(new Map((await readDocs(ports.store, docs)).flat()));
}

function inOrder(days: Map<string, Day>): LastDays {
  return [...days].sort(([a], [b]) => byteOrder(a, b));
}
