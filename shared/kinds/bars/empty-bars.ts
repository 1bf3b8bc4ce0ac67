import { clock, DAY } from "../../base/day.ts";
import { count, some } from "../../base/text.ts";
import { barCount, barIndex, barStarts } from "../../calendar/grid.ts";
import type { Session } from "../../calendar/types.ts";
import type { LoadedJudge } from "../../dataset/kind.ts";
import { verdict } from "../../dataset/rules.ts";
import type { Bars } from "./columns.ts";
import { type BarDataset, intervalOf } from "./settings.ts";

/** Empty bars are reported only if chance alone would leave fewer than this many in a session. */
const BY_CHANCE = 0.002;

/** Bars of one intraday session that no symbol has, though together the symbols trade too often for that. */
export function emptyBars(dataset: BarDataset): LoadedJudge | undefined {
  const interval = intervalOf(dataset);
  if (interval === DAY) return undefined;
  let session: Session;
  let traded: Uint8Array;
  /** Each symbol's regular bars. Nothing more is counted once one has them all. */
  const counts: number[] = [];
  const isFull = (): boolean => counts.length > 0 && counts.at(-1) === traded.length;
  return {
    see(slices, values) {
      const { ts } = values as Bars;
      session ??= dataset.calendar.session(slices[0]!.session)!;
      traded ??= new Uint8Array(barCount(session, interval));
      for (let i = 0, at = 0; i < slices.length && !isFull(); i++) {
        let regular = 0;
        for (const end = at + slices[i]!.rows; at < end; at++) {
          const index = barIndex(session, interval, ts[at]!);
          if (index < 0) continue;
          traded[index] = 1;
          regular++;
        }
        counts.push(regular);
      }
    },
    verdicts() {
      if (isFull() || counts.length < Math.max(1, dataset.rules["empty-bars"].minSymbols)) return [];
      const empty = barStarts(session, interval).filter((_, index) => !traded[index]);
      const open = traded.length - empty.length;
      const chance = counts.reduce((product, regular) => (product * (open - regular + 1)) / (open + 1), traded.length);
      if (empty.length === 0 || chance > BY_CHANCE) return [];
      const message = `${count(empty.length, "bar is", "bars are")} empty for all ${count(counts.length, "symbol")}: ${some(empty, clock)}`;
      return verdict(dataset.rules, "empty-bars", message);
    },
  };
}
