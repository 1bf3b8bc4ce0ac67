/** The rule `thin-session` for volumes of 0 where prices show that there was trading. */

import { quantile, remember } from "../../base/collections.ts";
import type { Day } from "../../base/day.ts";
import { some } from "../../base/text.ts";
import type { Provenance, SliceVersion } from "../../dataset/provenance.ts";
import { OR_ACCEPT, type Verdict, verdict } from "../../dataset/rules.ts";
import { DAYS_AFTER } from "../neighbourhood.ts";
import { tolerated } from "./lacking-symbol.ts";
import { FEWEST_NEIGHBOURS } from "./neighbours.ts";
import { hasPassed } from "./seen.ts";
import type { PriceDataset } from "./settings.ts";
import type { Timelines } from "./timelines.ts";
import { indexBy } from "./twin-signs.ts";

/** A quiet symbol's price may be set with no trade, but not those of so many where nothing else trades. */
const FEWEST_QUIET = 3;
/** A contract whose high and low come from quotes has days with less volume than this, before one with none. */
const STEADY = 100;

export function lostVolumes(
  dataset: PriceDataset,
  provenances: Map<string, Provenance>,
  timelines: Timelines,
  symbolsOn: (day: Day) => number,
): (day: Day) => Verdict[] {
  const { rules } = dataset;
  const { session, level, volume } = timelines;
  const passed = (partition: string): SliceVersion[] => provenances.get(partition)?.versions.filter(hasPassed) ?? [];
  const versionsOf = indexBy(passed, ({ session, symbol }) => `${session}/${symbol}`);
  /** A resend that has lost a volume is `changed-unit`, and the earlier rows stay. */
  const isResent = (symbol: string, day: Day): boolean =>
    versionsOf(dataset.partitions.of(day), `${day}/${symbol}`).some((own) => own.volume > 0);
  const suspects = new Map<Day, { busy: string[]; moved: string[] }>();
  for (const symbol of timelines.symbols()) {
    const line = timelines.of(symbol);
    // The sessions from `end` on have lost theirs too, and say nothing of what is usual.
    for (let at = line.from, end = at; at < line.to; at++) {
      if (volume[at]! > 0) end = at + 1;
      const isEarly = at - line.from < FEWEST_NEIGHBOURS;
      if (volume[at] !== 0 || (end === line.from && !isEarly)) continue;
      // The first sessions are held against those after.
      const [from, to] = isEarly
        ? [at + 1, timelines.positionOf(line, session[at]! + DAYS_AFTER + 1)]
        : [timelines.firstNear(line, at, session[at]!), end];
      const others = [...volume.subarray(from, to)];
      if (others.length < FEWEST_NEIGHBOURS || isResent(symbol, session[at]!)) continue;
      const { busy, moved } = remember(suspects, session[at]!, () => ({ busy: [], moved: [] }));
      const quiet = quantile(others, 0.25);
      const isBusy = (quiet > 0 && quiet >= rules["low-volume"].minVolume) || others.every((own) => own >= STEADY);
      if (isBusy && timelines.shapeAt(symbol, at)) busy.push(symbol);
      if (!isEarly && level[at] !== level[at - 1] && others.every((own) => own > 0)) moved.push(symbol);
    }
  }

  let totals: Map<Day, number> | undefined;
  return (day) => {
    const { busy = [], moved = [] } = suspects.get(day) ?? {};
    if (moved.length >= FEWEST_QUIET) totals ??= timelines.volumesByDay();
    const isAll = moved.length >= FEWEST_QUIET && totals!.get(day) === 0;
    if (!isAll && busy.length === 0) return [];
    const names = some(isAll ? moved : busy, String);
    const message = `${isAll ? "every" : "the"} volume is 0, though prices have moved and other sessions have volume: ${names}`;
    const verdicts = verdict(rules, "thin-session", message, {
      remedy: `Ask the vendor for the volumes, ${OR_ACCEPT}.`,
    });
    return tolerated(dataset, verdicts, isAll ? 1 : busy.length / symbolsOn(day));
  };
}
