import { clock, DAY } from "../../base/day.ts";
import { count, some } from "../../base/text.ts";
import { barCount, barIndex, barStarts } from "../../calendar/grid.ts";
import type { SliceVersion } from "../../dataset/provenance.ts";
import { type Verdict, verdict } from "../../dataset/rules.ts";
import type { Rows } from "../../table/rows.ts";
import { type BarDataset, intervalOf } from "./settings.ts";

/** Empty bars are reported only if chance alone would leave fewer than this many in a session. */
const BY_CHANCE = 0.002;

/** Bars of one intraday session that no symbol has, though together the symbols trade too often for that. */
export function emptyBars(dataset: BarDataset, loaded: SliceVersion[], { ts }: Rows): Verdict[] {
  const { calendar, rules } = dataset;
  const interval = intervalOf(dataset);
  if (interval === DAY) return [];
  if (loaded.length < Math.max(1, rules["empty-bars"].minSymbols)) return [];
  const session = calendar.session(loaded[0]!.session)!;
  const traded = new Uint8Array(barCount(session, interval));
  const counts: number[] = [];
  let at = 0;
  for (const { rows } of loaded) {
    let regular = 0;
    for (const end = at + rows; at < end; at++) {
      const index = barIndex(session, interval, ts![at]!);
      if (index < 0) continue;
      traded[index] = 1;
      regular++;
    }
    if (regular === traded.length) return [];
    counts.push(regular);
  }
  const empty = barStarts(session, interval).filter((_, index) => !traded[index]);
  const open = traded.length - empty.length;
  const chance = counts.reduce((product, regular) => (product * (open - regular + 1)) / (open + 1), traded.length);
  if (empty.length === 0 || chance > BY_CHANCE) return [];
  const message = `${count(empty.length, "bar is", "bars are")} empty for all ${count(loaded.length, "symbol")}: ${some(empty, clock)}`;
  return verdict(rules, "empty-bars", message);
}
