/** Reads the tables of some files, and keeps what each shows. */

import fs from "node:fs";
import { join } from "node:path";
import { groupBy, sum } from "../../base/collections.ts";
import { DAY } from "../../base/day.ts";
import { UnreadableFile } from "../../decode/types.ts";
import { type Answers, isTicks } from "./draft.ts";
import { isPrices, layoutKey, requireBars } from "./groups.ts";
import { identify } from "./identify.ts";
import { type Shown, type Table, tablesOf } from "./inbox.ts";
import { dateIn, sideFilesAmong, withoutDates } from "./names.ts";
import { sampleReference } from "./reference.ts";
import { type Sample, samplePrices } from "./sample.ts";

export interface Read {
  samples: Sample[];
  refused: { table: Table; error: UnreadableFile }[];
  /** Those that only describe a download, and are not read. */
  aside: Table[];
  /** Files of a long series, whose names say all that is needed of them. */
  unread: string[];
}

/** A series of files by day that is larger than this is known by a run of days at each end and in the middle. */
export const SERIES = { bytes: 64 * 2 ** 20, files: 1000, run: 4 };

function spareOf({ inbox, files }: Shown): string[] {
  const dated = files.filter((name) => dateIn(name) !== undefined);
  return [...groupBy(dated, withoutDates).values()].flatMap((names) => {
    const bytes = sum(names, (name) => fs.statSync(join(inbox, name)).size);
    if (bytes <= SERIES.bytes && names.length <= SERIES.files) return [];
    const [{ run }, middle] = [SERIES, Math.floor(names.length / 2)];
    return names.slice(run, -run).filter((_, i) => i + run < middle || i >= middle);
  });
}

export async function readFiles(shown: Shown, answers: Answers): Promise<Read> {
  const read: Read = { samples: [], refused: [], aside: [], unread: [] };
  const lighten = lightener();
  async function take(files: string[]): Promise<void> {
    const tables = await tablesOf(shown.inbox, files);
    const aside = sideFilesAmong(tables.map(({ name }) => name));
    read.aside.push(...tables.filter(({ name }) => aside.has(name)));
    for (const table of tables.filter(({ name }) => !aside.has(name))) {
      try {
        read.samples.push(lighten(await readSample(table, answers)));
      } catch (error) {
        if (!(error instanceof UnreadableFile)) throw error;
        read.refused.push({ table, error });
      }
    }
  }
  const spare = new Set(spareOf(shown));
  await take(shown.files.filter((name) => !spare.has(name)));
  // The date in a name may be that of the download.
  const isOfItsDay = ({ file, first, last }: Sample): boolean =>
    first >= (dateIn(file)! - 1) * DAY && last < (dateIn(file)! + 2) * DAY;
  const others = new Set(read.samples.filter((sample) => !isOfItsDay(sample)).map(({ file }) => withoutDates(file)));
  await take([...spare].filter((name) => others.has(withoutDates(name))));
  read.unread = [...spare].filter((name) => !others.has(withoutDates(name)));
  // A file of one bar passes for daily, unless others of its series show otherwise.
  const intraday = new Set(
    read.samples.filter((sample) => isPrices(sample) && !sample.daily).map(({ file }) => withoutDates(file)),
  );
  for (const [i, sample] of read.samples.entries()) {
    if (!isPrices(sample) || !sample.daily || sample.first !== sample.last || !intraday.has(withoutDates(sample.file)))
      continue;
    read.samples[i] = await readSample(sample, { ...answers, interval: "1m" }).catch(() => sample);
  }
  return read;
}

function readSample(table: Table, answers: Answers): Promise<Sample> {
  return table.open(async (content) => {
    const identity = await identify(table, content, answers);
    if (identity.kind !== "bars" && !isTicks(identity.kind)) return sampleReference(table, content, identity);
    const sample = await samplePrices(table, content, identity, answers);
    if (sample.kind === "bars") requireBars(sample, answers);
    return sample;
  });
}

/** So many bars of one layout show all that more would. */
const MOST_BARS = 500_000;

/** Keeps memory flat over a folder of thousands of files: the later ones keep only their ends. */
function lightener(): (sample: Sample) => Sample {
  const held = new Map<string, number>();
  return (sample) => {
    if (!isPrices(sample)) return sample;
    const key = `${layoutKey(sample)} ${sample.isRegular && sample.step}`;
    held.set(key, (held.get(key) ?? 0) + sample.busiest.times.length);
    if (held.get(key)! <= MOST_BARS) return sample;
    const none = { ...sample.busiest, times: [], volumes: [] };
    const stamps = sample.stamps.filter((_, i, { length }) => i === 0 || i === length - 1);
    return { ...sample, busiest: none, typical: none, stamps };
  };
}
