/**
 * A helper with the losses that a book's own replay of one session cannot see, since a later session or another book
 * shows them. A sound night leaves it empty, so the sessions before are not built again.
 */

import type { Span } from "../../base/span.ts";
import { type Builder, type Input, type Reach, tablesByName } from "../kind.ts";
import { remarksOn } from "./remarks.ts";
import { type DepthSettings, LOSSES, type LossesSettings } from "./settings.ts";
import { eventsReached, sessionsAfter, sessionsBefore } from "./slices.ts";

export function lossesOf(
  book: Input,
  keys: Pick<DepthSettings, "lookback" | "levels" | "withoutSnapshot">,
): LossesSettings {
  return {
    kind: "book-losses",
    shape: { rows: "book-losses", table: { columns: LOSSES, unit: "day" }, calendar: book.calendar },
    order: ["symbol", "earlier", "shows", "time", "since"],
    inputs: tablesByName([book]),
    from: book.name,
    ...keys,
    lookback: Math.max(1, keys.lookback),
  };
}

/** Where the ends of some sessions may be noted, and those of the sessions that they rest on. */
export function lossesReached({ shape, lookback, losses }: DepthSettings, { from, to }: Span): Reach[] {
  const later = sessionsAfter({ shape, lookback: Math.max(1, lookback) }, to);
  const earlier = sessionsBefore({ shape, lookback }, from);
  return [{ dataset: losses, span: { from: earlier.at(-1)?.day ?? from, to: later.at(-1)?.day ?? to } }];
}

export const losses: Builder<LossesSettings> = {
  reads: eventsReached,
  consult: remarksOn,
  compute: async (batch) => (await import("./find-losses.ts")).findLosses(batch),
};
