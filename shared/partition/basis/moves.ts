import { groupBy, median } from "../../base/collections.ts";
import type { Day } from "../../base/day.ts";
import type { Dataset, Judged, Keep } from "../../dataset/kind.ts";
import type { Holding, SliceVersion } from "../../dataset/provenance.ts";
import { isRange, lowestBit } from "../../dataset/provenance.ts";
import { SLICE_STATUS } from "../../dataset/rules.ts";
import type { Settings } from "../../dataset/settings.ts";
import type { Numbers } from "../../table/rows.ts";
import { keepRanges } from "../replay.ts";
import { hasMoved, hasOtherVolume, isFar } from "./shifts.ts";

/** How many sessions must move together to show a new basis. Raw prices have none: what moves is a correction. */
export function sessionsToShow({ prices }: Settings): number {
  return prices === "raw" ? Infinity : prices === undefined ? 20 : 2;
}

/** So many sessions that move together are looked at, since they may be a new unit, or all that a short file shows. */
export const FEWEST_MOVED = 2;

export interface Move {
  symbol: string;
  /** It is the volumes that moved, to another unit, and not the prices. */
  ofVolume?: true;
  sessions: number;
  ratio: number;
  /** How many sessions both deliveries have, and the last of them. */
  shared: number;
  lastShared: Day;
  /** The first session of the later delivery. */
  from: Day;
  firstMoved: Day;
  lastMoved: Day;
  /** Later sessions stayed as they were, so the move ends at `lastMoved`. */
  ends: boolean;
  /** All that the file repeats has moved far, and only the move parts its new sessions from the earlier ones. */
  isBreak: boolean;
}

/** What `movesBetween` needs of a large file's rows. */
export function keepLevels({ kind, columns }: Dataset): Keep {
  return keepRanges(columns.filter(({ name }) => name === kind.ranged?.level || name === kind.ranged?.volume));
}

/** The symbols whose past moved as one between two deliveries. A move of volumes comes before one of prices. */
export function movesBetween(dataset: Dataset, before: Judged, now: Judged): Move[] {
  const earlier = bySymbol(before);
  return [...bySymbol(now)].flatMap(([symbol, holdings]) => {
    const old = new Map(levelsOf(dataset, earlier.get(symbol) ?? []).map((own) => [own.session, own]));
    const levels = levelsOf(dataset, holdings).sort((a, b) => a.session - b.session);
    const shared = levels.filter(
      ({ session, times }) => old.has(session) && old.get(session)!.times?.last === times?.last,
    );
    const moved = shared.filter((version) => hasMoved(version, old.get(version.session)!));
    const isBreak = moved.length > 0 && moved.length === shared.length && breaksHistory(old, levels, moved);
    const from = holdings.reduce((least, { session }) => Math.min(least, session), Infinity);
    const extentOf = (own: Level[]): Omit<Move, "ratio" | "isBreak"> => ({
      symbol,
      sessions: own.length,
      shared: shared.length,
      lastShared: shared.at(-1)!.session,
      from,
      firstMoved: own[0]!.session,
      lastMoved: own.at(-1)!.session,
      ends: own.at(-1) !== shared.at(-1),
    });
    const traded = shared.filter(({ session, volume }) => volume > 0 && old.get(session)!.volume > 0);
    const isRescaled = (own: Level): boolean => hasOtherVolume(dataset, own, old.get(own.session)!);
    const ofVolume: Move[] = [];
    if (traded.length >= FEWEST_MOVED && traded.every(isRescaled)) {
      const ratio = median(traded.map(({ session, volume }) => volume / old.get(session)!.volume));
      ofVolume.push({ ...extentOf(traded), ratio: Number(ratio.toPrecision(3)), isBreak: false, ofVolume: true });
    }
    if (moved.length < FEWEST_MOVED && !isBreak) return ofVolume;
    const fewest =
      moved.length < sessionsToShow(dataset.settings)
        ? Math.min(FEWEST_MOVED, moved.length)
        : sessionsToShow(dataset.settings);
    const changes = moved.map(({ level, session }) => Math.log(level / old.get(session)!.level));
    // Each dividend is a step in the ratio, so a session is held against the next, not against them all.
    const together = changes.filter(
      (change, i) => Math.abs(change - (changes[i + 1] ?? changes[i - 1] ?? change)) <= Math.abs(change) / 4,
    );
    // An adjustment reaches back to the first session, though rounding may hide it in prices of a few cents.
    const first = shared.indexOf(moved[0]!);
    const couldShow = ({ level }: Level): boolean => level * Math.abs(median(changes.slice(0, fewest))) > 0.01;
    const reachesBack = !shared.slice(0, first).some(couldShow);
    if (together.length < Math.max(fewest, moved.length / 2) || !reachesBack) return ofVolume;
    const ratio = Number(Math.exp(median(together)).toPrecision(5));
    return [...ofVolume, { ...extentOf(moved), ratio, isBreak }];
  });
}

/** `levels` are the later delivery's, in order. */
function breaksHistory(old: Map<Day, Level>, levels: Level[], moved: Level[]): boolean {
  const [first, last] = [moved[0]!, moved.at(-1)!];
  const was = old.get(first.session)!.level;
  const earlier = old.get(Math.max(...[...old.keys()].filter((day) => day < first.session)));
  const later = levels.find(({ session }) => session > last.session);
  const isNear = (a: number, b: number): boolean =>
    Math.abs(Math.log(a / b)) < Math.abs(Math.log(first.level / was)) / 2;
  return (
    isFar(first.level / was) && !!earlier && !!later && isNear(earlier.level, was) && isNear(later.level, last.level)
  );
}

function bySymbol({ byPartition }: Judged): Map<string, Holding[]> {
  const holdings = [...(byPartition?.values() ?? [])].flatMap(({ versions, ranges }) => [...versions, ...ranges]);
  return groupBy(holdings, ({ symbol }) => symbol);
}

type Level = Pick<SliceVersion, "session" | "level" | "volume" | "times">;

/** Of the slices that passed and have a price. */
function levelsOf({ kind }: Dataset, holdings: Holding[]): Level[] {
  const levels: Level[] = [];
  for (const holding of holdings) {
    if (!isRange(holding)) {
      if (holding.status === SLICE_STATUS.passed) levels.push(holding);
      continue;
    }
    const { [kind.ranged!.level]: prices, [kind.ranged!.volume]: volumes } = holding.values as Numbers;
    for (let mask = holding.days, row = holding.start; mask !== 0; mask &= mask - 1, row++) {
      const session = holding.session + lowestBit(mask);
      levels.push({ session, level: Math.fround(prices![row]!), volume: Math.fround(volumes![row]!) });
    }
  }
  return levels.filter(({ level }) => level > 0);
}

/** With `prices` unset, so many that are all but one of those which a file repeats may be a new basis too. */
export const FEWEST_IN_A_WINDOW = 3;
