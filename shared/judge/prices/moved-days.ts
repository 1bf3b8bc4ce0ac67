/** The rule `repeated-file` for a daily bar that is sent again with the values that another session had. */

import { remember } from "../../base/collections.ts";
import { type Day, formatDay } from "../../base/day.ts";
import type { Holding, SliceRange, SliceVersion } from "../../dataset/provenance.ts";
import { type Verdict, verdict } from "../../dataset/rules.ts";
import { DAYS_AFTER, DAYS_BEFORE } from "../neighbourhood.ts";
import { isDistinctive, mayBeChance } from "./chance.ts";
import { MOVED_REMEDY } from "./moved.ts";
import type { Replacements } from "./replaced.ts";
import type { PriceDataset } from "./settings.ts";
import type { Timelines } from "./timelines.ts";

/** Made-up bars often stand still, or go round in a short cycle. */
const FEWEST_VALUES = 5;

/** So many bars in a row are not other sessions' by chance. Those with no volume are told apart only by their prices. */
const RUN = { traded: 2, untraded: 3 };

type Bar = Pick<SliceVersion, "session" | "level" | "volume" | "shape">;

export function movedDays(
  { rules }: PriceDataset,
  timelines: Timelines,
  { versionsOf, replaces }: Replacements,
  symbolsOn: (day: Day) => number,
): {
  /** On a bar that would replace another. */
  ofResent(version: SliceVersion): Verdict[];
  /** On one that a history which has moved gives to a session that had none. */
  ofSpilt(version: SliceVersion): Verdict[];
  doubts(range: SliceRange): boolean;
} {
  const known = new Map<string, Bar[]>();
  /** Those that stand, and those that stood. */
  function barsOf(symbol: string): Bar[] {
    const { from, to } = timelines.of(symbol);
    const standing = Array.from({ length: to - from }, (_, i) => timelines.point(from + i));
    return [...versionsOf(symbol), ...standing];
  }

  /** The one other session that has had this bar. */
  function otherWith(own: SliceVersion): Day | undefined {
    const { symbol, session, level, volume, shape } = own;
    const near = remember(known, symbol, () => barsOf(symbol)).filter(
      (bar) => bar.session !== session && bar.session >= session - DAYS_BEFORE && bar.session <= session + DAYS_AFTER,
    );
    const shapeOf = (bar: Bar): number | undefined =>
      "shape" in bar ? bar.shape : timelines.shapeAt(symbol, timelines.positionOf(timelines.of(symbol), bar.session));
    const alike = near.filter((bar) => bar.level === level && Object.is(bar.volume, volume) && shapeOf(bar) === shape);
    if (new Set(alike.map((bar) => bar.session)).size !== 1) return undefined;
    return new Set(near.map((bar) => bar.level)).size >= FEWEST_VALUES ? alike[0]!.session : undefined;
  }

  function sourceOf(own: SliceVersion): Day | undefined {
    return replaces(own) ? otherWith(own) : undefined;
  }

  /** The versions that its delivery has of its symbol. */
  function sentWith({ symbol, part }: Holding): SliceVersion[] {
    return versionsOf(symbol).filter((own) => own.part.name === part.name && own.part.seq === part.seq);
  }

  /** The bars before and after it in its delivery. */
  function beside(version: SliceVersion): SliceVersion[] {
    const [sent, { session }] = [sentWith(version), version];
    return [
      sent.findLast((own) => own.session < session) ?? [],
      sent.find((own) => own.session > session) ?? [],
    ].flat();
  }

  /** A coarse bar may be another's by chance, but not together with those beside it. */
  function isInRun(own: SliceVersion, source: Day): boolean {
    const goesAlong = (other: SliceVersion): boolean =>
      ((sourceOf(other) ?? other.session) - other.session) * (source - own.session) > 0;
    const run = new Set([own]);
    const needed = own.volume > 0 ? RUN.traded : RUN.untraded;
    for (const member of run)
      if (run.size < needed) for (const other of beside(member).filter(goesAlong)) run.add(other);
    return run.size >= needed;
  }

  function signOf(own: SliceVersion): string | undefined {
    const source = sourceOf(own);
    if (source === undefined) {
      // The bar at the end of a run comes from a session that was never delivered.
      const heir =
        replaces(own) && beside(own).find((other) => sourceOf(other) === own.session && isInRun(other, own.session));
      return heir ? `its earlier bar is now that of ${formatDay(heir.session)}` : undefined;
    }
    const isTelling = isDistinctive(own.shape) && !mayBeChance(own.shape, symbolsOn(own.session));
    return isTelling || isInRun(own, source)
      ? `it is sent again with the bar that was delivered for ${formatDay(source)}`
      : undefined;
  }

  const movedBy = new Map<string, Set<Day>>();
  /** The sessions of its symbol to which its delivery gives another's bar. */
  function movedWith(own: Holding): Set<Day> | undefined {
    if (versionsOf(own.symbol).length === 0) return undefined;
    return remember(movedBy, `${own.symbol}/${own.part.seq}/${own.part.name}`, () => {
      const moved = sentWith(own).filter((version) => replaces(version) && signOf(version));
      return new Set(moved.map(({ session }) => session));
    });
  }

  const refusal = (sign: string | undefined): Verdict[] =>
    sign ? verdict(rules, "repeated-file", sign, { remedy: MOVED_REMEDY }) : [];
  return {
    ofResent: (version) => refusal(signOf(version)),
    ofSpilt(version) {
      const moved = movedWith(version);
      const source = moved?.size && !replaces(version) ? otherWith(version) : undefined;
      return source !== undefined && moved!.has(source)
        ? refusal(`it is the bar that was delivered for ${formatDay(source)}`)
        : [];
    },
    doubts: (range) => Boolean(movedWith(range)?.size),
  };
}
