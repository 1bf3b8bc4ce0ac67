/** The rule `repeated-file` between symbols: one daily bar, under two of them. */

import { groupBy, remember } from "../../base/collections.ts";
import type { Day } from "../../base/day.ts";
import type { Holding, SliceRange, SliceVersion } from "../../dataset/provenance.ts";
import { isRange, lastSession, lowestBit } from "../../dataset/provenance.ts";
import type { Verdict } from "../../dataset/rules.ts";
import { type Numbers, rowsIn } from "../../table/rows.ts";
import { isDistinctive, mayBeChance } from "./chance.ts";
import { WIDE_MARKET } from "./neighbours.ts";
import type { Seen } from "./seen.ts";
import type { PriceDataset } from "./settings.ts";
import type { Timelines } from "./timelines.ts";
import { MOST_TWINS, twinVerdicts } from "./twin-signs.ts";

type Bar = Pick<SliceVersion, "symbol" | "session" | "part" | "level" | "volume" | "shape">;

const printOf = ({ session, level, volume, shape }: Bar): string => `${session}/${level}/${volume}/${shape}`;

const floats = new Float32Array(2);
const words = new Int32Array(floats.buffer);

function keyOf(day: Day, level: number, volume: number): number {
  floats[0] = level;
  floats[1] = volume || 0;
  const mixed = Math.imul(words[0]! + day, 0x9e3779b1);
  return Math.imul(mixed ^ (mixed >>> 15) ^ words[1]!, 0x85ebca6b);
}

/** A partition's telling bars whose day, close and volume may be another's too. Every row passes here, and few become objects. */
function suspectsIn({ kind }: PriceDataset, holdings: Holding[]): Bar[] {
  const { level, volume, shape } = kind.ranged!;
  const bits = 33 - Math.clz32(rowsIn(holdings));
  const last = 2 ** bits - 1;
  /** Open addressing. A slot has a key, and 32 times its holding's number from 1 plus its day there; or -1 once that is noted. */
  const table = new Int32Array(2 * (last + 1));
  const suspects: Bar[] = [];
  function note(place: number): void {
    const [own, offset] = [holdings[(place >> 5) - 1]!, place & 31];
    if (!isRange(own)) return void suspects.push(own);
    let row = own.start;
    for (let mask = own.days; lowestBit(mask) < offset; mask &= mask - 1) row++;
    const values = own.values as Numbers;
    suspects.push({
      symbol: own.symbol,
      session: own.session + offset,
      part: own.part,
      level: Math.fround(values[level]![row]!),
      volume: Math.fround(values[volume]![row]!),
      shape: shape(values, row),
    });
  }
  function add(key: number, place: number): void {
    let slot = key >>> (32 - bits);
    while (table[2 * slot + 1] !== 0 && table[2 * slot] !== key) slot = (slot + 1) & last;
    const first = table[2 * slot + 1]!;
    table[2 * slot] = key;
    table[2 * slot + 1] = first === 0 ? place : -1;
    if (first > 0) note(first);
    if (first !== 0) note(place);
  }
  for (let i = 0; i < holdings.length; i++) {
    const own = holdings[i]!;
    if (isRange(own)) {
      const levels = (own.values as Numbers)[level]!;
      const volumes = (own.values as Numbers)[volume]!;
      for (let mask = own.days, row = own.start; mask !== 0; mask &= mask - 1, row++) {
        const offset = lowestBit(mask);
        add(keyOf(own.session + offset, levels[row]!, volumes[row]!), 32 * (i + 1) + offset);
      }
    } else add(keyOf(own.session, own.level, own.volume), 32 * (i + 1));
  }
  return suspects.filter(({ shape }) => isDistinctive(shape));
}

/** As `twinSlices`, it is not asked of rows that are loaded. `seen` is by partition. */
export function twinDays(
  dataset: PriceDataset,
  timelines: Timelines,
  seen: Map<string, Seen>,
  symbolsOn: (day: Day) => number,
): { verdictsOn(version: SliceVersion): Verdict[]; doubts(range: SliceRange): boolean } {
  /** The verdicts of a partition, by symbol and print. */
  function judge({ passed, refused, ranges }: Seen): Map<string, Map<string, Verdict[]>> {
    const suspects = suspectsIn(dataset, [...passed, ...ranges]);
    const found = new Map<string, Map<string, Verdict[]>>();
    if (suspects.length === 0) return found;
    const withPrint = groupBy(suspects, printOf);
    const ofSymbol = groupBy([...passed, ...refused, ...ranges], ({ symbol }) => symbol);
    const fileOn = ({ session, part }: Bar): string => `${session}/${part.seq}/${part.name}`;
    const ofFile = groupBy([...withPrint.values()].filter((bars) => bars.length > 1).flat(), fileOn);

    function verdictsOn(own: Bar, twin: Bar): Verdict[] | undefined {
      const isThen = (other: Holding): boolean =>
        other.part === own.part && other.session <= own.session && lastSession(other) >= own.session;
      const hasBoth = own.part === twin.part || ofSymbol.get(twin.symbol)!.some(isThen);
      const isCoarse = mayBeChance(own.shape, symbolsOn(own.session));
      // Among few symbols, hardly two are near in price.
      const isChance = isCoarse && symbolsOn(own.session) > WIDE_MARKET;
      const sharesAnother = (): boolean => {
        const second = ofFile.get(fileOn(own))!.find((bar) => printOf(bar) !== printOf(own));
        return second !== undefined && withPrint.get(printOf(second))!.some(({ part }) => part === twin.part);
      };
      const pair = { own, twin, hasBoth, isCoarse, isChance, sharesAnother };
      return twinVerdicts(dataset.rules, timelines, pair, "its bar is also that");
    }

    for (const [print, bars] of withPrint) {
      for (const own of bars) {
        for (const twin of bars.slice(0, MOST_TWINS)) {
          const verdicts = twin !== own && verdictsOn(own, twin);
          if (!verdicts) continue;
          remember(found, own.symbol, () => new Map()).set(print, verdicts);
          break;
        }
      }
    }
    return found;
  }

  const [byPartition, byDay] = [new Map<Seen, ReturnType<typeof judge>>(), new Map<Day, ReturnType<typeof judge>>()];
  function foundFor({ symbol, session }: Holding): Map<string, Verdict[]> | undefined {
    if (!byDay.has(session)) {
      const own = seen.get(dataset.partitions.of(session));
      byDay.set(session, own ? remember(byPartition, own, () => judge(own)) : new Map());
    }
    return byDay.get(session)!.get(symbol);
  }
  return {
    verdictsOn: (version) => foundFor(version)?.get(printOf(version)) ?? [],
    doubts: (range) => foundFor(range) !== undefined,
  };
}
