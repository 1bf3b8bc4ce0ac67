/** How far a vendor's adjusted files reach, rows that were not loaded included: each was made no earlier than that. */

import { isApi, type Settings } from "../config/settings.ts";
import { listHeads } from "../manifest/commit.ts";
import { readDocs } from "../manifest/doc.ts";
import { settledLog } from "../manifest/logs.ts";
import { currentDataset } from "../manifest/settings.ts";
import { GRADE } from "../rules/finding.ts";
import type { Judged } from "../slices/judged.ts";
import type { Ports } from "../storage/ports.ts";
import { byteOrder } from "../text.ts";
import type { Day } from "../time/day.ts";

/** For each symbol, in byte order, the last date in the file that its rows come from. */
export type LastDays = [symbol: string, day: Day][];

/** A reply is dated by when it came, and a file of one session by that session. */
export function keepsLastDays(settings: Settings): boolean {
  const { prices, source } = settings;
  if (!prices || prices === "raw" || isApi(settings)) return false;
  return source.path.some((path) => !/\{(session|dd)\}/.test(path));
}

/** A symbol of which a delivery gives no good row keeps its earlier rows, and so their date. */
export function lastDaysAfter({ pieces, lastDay }: Judged, before: LastDays): LastDays {
  if (!pieces || lastDay === undefined) return before;
  const days = new Map(before);
  for (const { claims } of pieces.values())
    for (const { symbol, grade } of claims) if (grade === GRADE.passed) days.set(symbol, lastDay);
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
