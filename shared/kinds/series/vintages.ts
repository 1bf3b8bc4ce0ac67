/**
 * The revisions of a file that does not date them. They are found by reading its earlier deliveries, which never
 * change, so a rebuild finds the same.
 */

import { groupBy, remember } from "../../base/collections.ts";
import { type Day, formatDay } from "../../base/day.ts";
import type { Arrival } from "../../dataset/kind.ts";
import type { Delivery } from "../../dataset/logs.ts";
import { verdict } from "../../dataset/rules.ts";
import type { Settings } from "../../dataset/settings.ts";
import { UnreadableFile } from "../../decode/types.ts";
import { rounded, timesOf } from "../../judge/prices/levels.ts";
import { isDecimalShift } from "../../judge/rescaled.ts";
import { livesOf } from "../../judge/symbols.ts";
import type { Entry } from "../../store/ports.ts";
import { type Figure, readFigures } from "./figures.ts";
import type { SeriesDataset } from "./settings.ts";

type Vintage = Pick<Figure, "time" | "value" | "kept"> & {
  isRevision: boolean;
  /** If it came with a change of unit: what shows that. */
  rescaled?: string | undefined;
};

/** Of one symbol's field: each period's values, oldest first. One that the vendor left blank among others has none. */
type Periods = Map<Day, Vintage[]>;

const UNIT_REMEDY =
  "Ask the vendor to resend it in the earlier unit. If the new one is right, set rules: { changed-unit: off }.";

/** The file's figures as they were first delivered, and each later value as of its own delivery. */
export async function withRevisions(arrival: Arrival<SeriesDataset>, figures: Figure[]): Promise<Figure[]> {
  const { dataset, delivery } = arrival;
  const past = await pastOf(arrival);
  const all = figures.filter(({ isWanted }) => !isWanted);
  for (const [key, own] of seriesIn(dataset.settings, figures)) {
    const periods: Periods = new Map(past.get(key));
    const sound = note(dataset, periods, own, delivery.knownAt);
    const present = new Map([...sound].map((figure) => [figure.period, figure]));
    for (const figure of own) if (!sound.has(figure)) all.push(figure);
    const doubted = new Set<number>();
    for (const [period, vintages] of periods) {
      const figure = present.get(period);
      // A revision stays when its period has rolled out of the file.
      for (const { isRevision, rescaled, ...vintage } of vintages) {
        if (!figure && !isRevision) continue;
        // One verdict refuses all that came out at that time.
        const isNews = rescaled && !doubted.has(vintage.time);
        if (isNews) doubted.add(vintage.time);
        const verdicts = isNews ? verdict(dataset.rules, "changed-unit", rescaled, { remedy: UNIT_REMEDY }) : [];
        all.push({ ...(figure ?? own[0]!), ...vintage, period, verdicts });
      }
    }
  }
  return all;
}

function seriesIn(settings: Settings, figures: Figure[]): Map<string, Figure[]> {
  const symbols = new Map<string, string>();
  const symbolOf = (spelling: string): string =>
    remember(symbols, spelling, () => livesOf(settings, spelling)[0]?.symbol ?? spelling);
  const wanted = figures.filter(({ isWanted }) => isWanted);
  return groupBy(wanted, ({ spelling, field }) => `${symbolOf(spelling)}\n${field}`);
}

/** Adds what a delivery says of one series, and returns the figures that count: those with a value that nothing contests. */
function note({ rules }: SeriesDataset, periods: Periods, figures: Figure[], deliveredAt: number): Set<Figure> {
  const sound = new Set<Figure>();
  const blank: Day[] = [];
  let newest = -Infinity;
  const { rescaled, isWhole } = rules["changed-unit"].severity === "error" ? changeOfUnit(periods, figures) : {};
  for (const [period, own] of groupBy(figures, (figure) => figure.period)) {
    if (Number.isNaN(period) || own.some(({ verdicts }) => verdicts.length > 0)) continue;
    const given = own.filter(({ value }) => !Number.isNaN(value));
    if (given.length === 0) blank.push(period);
    if (given.length === 0 || given.some(({ value }) => value !== given[0]!.value)) continue;
    for (const figure of given) sound.add(figure);
    newest = Math.max(newest, period);

    const { time, value, kept } = given[0]!;
    const known = periods.get(period);
    const last = known?.at(-1);
    if (!known) periods.set(period, [{ time, value, kept, isRevision: false, ...(isWhole && { rescaled }) }]);
    else if (last?.value !== value || (last.rescaled && !rescaled)) {
      const after = Math.max(deliveredAt, last ? last.time + 1 : time);
      // What was in doubt is withdrawn once the vendor has gone back.
      const standing = known.filter((vintage) => rescaled || !vintage.rescaled);
      periods.set(period, [...standing, { time: after, value, kept, isRevision: true, rescaled }]);
    }
  }
  for (const period of blank) if (period < newest && !periods.has(period)) periods.set(period, []);
  return sound;
}

/** As powers of ten: a figure in thousands is rounded, and a whole series may be revised as its unit changes. */
const WITHIN = { one: 0.005, several: 0.05 };

/**
 * Describes it, if a delivery moves more decimal points than it changes other values by half. One alone says nothing of new
 * periods. Values are held against the last that were not in doubt, so a new unit stays one until the vendor goes back.
 */
function changeOfUnit(periods: Periods, figures: Figure[]): { rescaled?: string; isWhole?: boolean } {
  const far = figures.flatMap(({ field, period, value }) => {
    const was = periods.get(period)?.findLast(({ rescaled }) => !rescaled)?.value ?? value;
    return Math.abs(value / was - 1) > 0.5 ? [{ field, period, value, was }] : [];
  });
  const within = far.length > 1 ? WITHIN.several : WITHIN.one;
  const shifted = far.filter(({ value, was }) => isDecimalShift(value / was, within));
  if (2 * shifted.length <= far.length) return {};
  const { field, period, value, was } = shifted.at(-1)!;
  const rescaled = `${field} came in another unit: its value for ${formatDay(period)}, ${rounded(value)}, is ${timesOf(value, was)} what was delivered before (${rounded(was)})`;
  return { rescaled, isWhole: shifted.length > 1 };
}

interface Past {
  /** The deliveries that it was made from. */
  read: string[];
  series: Map<string, Periods>;
}

/** A name's deliveries are judged in turn, so each goes on from the past of the one before. */
const lastPast = new WeakMap<Settings, Past>();

async function pastOf(arrival: Arrival<SeriesDataset>): Promise<Past["series"]> {
  const { dataset, delivery } = arrival;
  const { settings, archive } = dataset;
  if (delivery.seq === 1) return new Map();
  const entries = worthReading([...(await archive!.before(delivery)), delivery]);
  const read = entries.map(({ name, body, knownAt }) => `${name}/${body.sha256}/${knownAt}`);
  const last = lastPast.get(settings);
  const start = last?.read.every((id, i) => id === read[i]) ? last : undefined;
  const series = new Map([...(start?.series ?? [])].map(([key, periods]) => [key, new Map(periods)]));
  for (const entry of entries.slice(start?.read.length)) {
    const file = await readFigures({ ...arrival, delivery: entry, bytes: await archive!.open(entry) }).catch((error) =>
      error instanceof UnreadableFile ? undefined : Promise.reject(error),
    );
    for (const [key, own] of file?.isLagged ? seriesIn(settings, file.figures) : []) {
      const periods = remember(series, key, (): Periods => new Map());
      note(dataset, periods, own, entry.knownAt);
    }
  }
  lastPast.set(settings, { read, series });
  return series;
}

/** Of all but the last. A file that has only grown revises nothing, so the last of such a run stands for the others. */
function worthReading(entries: Entry<Delivery>[]): Entry<Delivery>[] {
  const [earlier, present] = [entries.slice(0, -1), entries.at(-1)!];
  const distinct = [...earlier.filter(({ body }, i) => body.sha256 !== earlier[i - 1]?.body.sha256), present];
  const hasGrown = (i: number): boolean =>
    distinct[i]!.body.appended === true && distinct[i - 1]!.body.ending === "break";
  return distinct.slice(0, -1).filter(({ body }, i) => body.sha256 && !body.cut && !(hasGrown(i) && hasGrown(i + 1)));
}
