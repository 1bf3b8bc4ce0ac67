/**
 * A helper with a row for each loss of events that only a later session's first row shows. A sound night leaves it
 * empty, so the sessions before are not built again.
 */

import type { Span } from "../../base/span.ts";
import { type Builder, type Input, type Reach, tablesByName } from "../kind.ts";
import { type DepthSettings, LOSSES, type LossesSettings } from "./settings.ts";
import { eventsReached, sessionsAfter } from "./slices.ts";

export function lossesOf(book: Input, lookback: number): LossesSettings {
  return {
    kind: "book-losses",
    shape: { rows: "book-losses", table: { columns: LOSSES, unit: "day" }, calendar: book.calendar },
    order: ["symbol"],
    inputs: tablesByName([book]),
    from: book.name,
    lookback: Math.max(1, lookback),
  };
}

/** Where the losses at the end of a session may be noted. */
export function laterLosses({ shape, lookback, losses }: DepthSettings, { to }: Span): Reach[] {
  const later = sessionsAfter({ shape, lookback: Math.max(1, lookback) }, to);
  return later.length === 0 ? [] : [{ dataset: losses, span: { from: later[0]!.day, to: later.at(-1)!.day } }];
}

export const losses: Builder<LossesSettings> = {
  reads: eventsReached,
  compute: async (batch) => (await import("./find-losses.ts")).findLosses(batch),
};
