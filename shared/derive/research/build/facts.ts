/** What a panel's partitions take from the manifest, beyond their inputs' rows. */

import type { Span } from "../../../base/span.ts";
import { inSpan, overlap } from "../../../base/span.ts";
import type { SliceDecision } from "../../../dataset/logs.ts";
import type { Ports } from "../../../dataset/ports.ts";
import { readRulings } from "../../decisions.ts";
import { frameOf, lifeOf, within } from "../grid.ts";
import type { ResearchSettings } from "../settings.ts";
import type { Held } from "./labels.ts";
import { readHeld } from "./labels.ts";

export interface Facts {
  held?: Held[];
  /** The decisions on actions and jumps within its frame, which may be about bars that only a night had. */
  rulings?: SliceDecision[];
}

export async function readFacts(
  ports: Ports,
  settings: ResearchSettings,
  spans: Span[],
): Promise<(Facts | undefined)[]> {
  const [held, all = []] = await Promise.all([
    readHeld(ports, settings, spans),
    readRulings(ports, settings.decidedUnder ?? []),
  ]);
  const life = lifeOf(settings.timing);
  return spans.map((span, i) => {
    const frame = all.length > 0 && overlap(span, life) ? frameOf(settings, within(span, life)) : span;
    const rulings = all.filter(({ session }) => session !== null && inSpan(session, frame));
    const facts = { ...(held[i] && { held: held[i] }), ...(rulings.length > 0 && { rulings }) };
    return Object.keys(facts).length > 0 ? facts : undefined;
  });
}
