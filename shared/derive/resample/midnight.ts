/** Databento's continuous symbols change their contract at midnight UTC, which is within most futures' sessions. */

import { DAY } from "../../base/day.ts";
import { parseInterval } from "../../base/interval.ts";
import type { Computation, DerivedProblem } from "../kind.ts";
import { noteSplices, type SpliceNote, splicedIn, splicedSeries, unadjustedSplice } from "../splices.ts";
import type { Part } from "./parts.ts";
import type { ResampleSettings } from "./settings.ts";

/** Whether a bar of the part takes rows from both sides of a midnight. The one after it does if it opens with the standing quote. */
function crossesMidnight(
  { shape, hours, quoteOpen }: ResampleSettings,
  { since, till, anchor, regular }: Part,
): boolean {
  if (!regular && hours === "regular") return false;
  // A session's first part has no beginning.
  const midnight = (Math.floor(Math.max(since, anchor - DAY) / DAY) + 1) * DAY;
  return midnight < till && (quoteOpen === "standing" || (midnight - anchor) % parseInterval(shape.interval!)! !== 0);
}

export async function noteMidnights(
  computation: Computation<ResampleSettings>,
  parts: Part[],
): Promise<Record<string, SpliceNote>> {
  const { settings } = computation;
  const crossed = new Set(parts.filter((part) => crossesMidnight(settings, part)).map(({ session }) => session));
  if (crossed.size === 0) return {};
  const notes = await noteSplices(computation, (symbol) => unadjustedSplice(symbol, settings.renamed)?.atMidnight);
  return Object.fromEntries(
    computation.partitions.flatMap(({ name, span }) =>
      crossed.has(span.from) && notes[name] ? [[name, notes[name]]] : [],
    ),
  );
}

export function reviewMidnights({ renamed, quoteOpen }: ResampleSettings, notes: SpliceNote[]): DerivedProblem[] {
  const harm = "it does so at midnight UTC, and a bar that spans that time would mix two contracts";
  const other = `Or choose an interval whose bars start at that time, such as 1h${quoteOpen ? ", with quoteOpen: first" : ""}.`;
  return splicedIn(notes).map((symbol) => splicedSeries(symbol, renamed, harm, other));
}
