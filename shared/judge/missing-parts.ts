/** The rule `missing-part`, for daily bars and reference data. Their rows show no gap, so only the names of parts can. */

import { groupBy } from "../base/collections.ts";
import { fingerprintText } from "../base/hash.ts";
import type { Dataset } from "../dataset/kind.ts";
import { datesIn, isNamedPart, labelOf, seriesOf, siblingsAmong } from "../dataset/part-names.ts";
import type { StoredProblem } from "../dataset/problem.ts";
import { verdict } from "../dataset/rules.ts";

/** A writer that splits by a column, as in `symbol=A/part.3.parquet`, skips the numbers that have no row of that value. */
const BY_COLUMN = /=[^/]*\//;

/** A part that came for so many dates running is expected for the next. */
const HABIT = 3;

interface Among {
  /** The zip whose members they are. */
  zip?: string;
  rowsOf?: (name: string) => number;
}

/** Whether a date has a page with fewer rows than the full ones of the dates before, which is then its last. */
function endsShort(own: string[], before: string[][], rowsOf: (name: string) => number): boolean {
  const sizes = new Set(before.map((names) => Math.max(...names.map(rowsOf))));
  return sizes.size === 1 && own.some((name) => /page/i.test(name) && rowsOf(name) < [...sizes][0]!);
}

/** Each part that a date lacks and those before it had, with a part of that date. */
function usualParts(names: string[], rowsOf: Among["rowsOf"]): [lacking: string, name: string][] {
  const dated = names.filter((name) => datesIn(name).length === 1);
  return [...groupBy(dated, seriesOf).values()].flatMap((series) => {
    const days = [...groupBy(series, (name) => datesIn(name)[0]!)].sort(([a], [b]) => (a < b ? -1 : 1));
    const labels = days.map(([, own]) => new Set(own.map(labelOf)));
    return days.flatMap(([date, own], i) => {
      // A name such as 2of2 says how many there are.
      const before =
        i < HABIT || own.some((name) => /\d[-_.]?of[-_.]?\d/i.test(name)) ? [] : labels.slice(i - HABIT, i);
      const earlier = days.slice(i - before.length, i).map(([, files]) => files);
      if (rowsOf && endsShort(own, earlier, rowsOf)) return [];
      const lacking = [...(before[0] ?? [])].filter(
        (label) => !labels[i]!.has(label) && before.every((set) => set.has(label)),
      );
      return lacking.map((label): [string, string] => [label.replace("{}", date), own.at(-1)!]);
    });
  });
}

/** `names` are those of a dataset's files, or of a zip's members. Each problem is about a file that calls for the part. */
export function missingParts({ table, rules }: Dataset, names: string[], { zip, rowsOf }: Among): StoredProblem[] {
  const parts = table.unit === "day" ? [] : names.filter((name) => isNamedPart(name) && !BY_COLUMN.test(name));
  const siblingsOf = siblingsAmong(parts);
  const callers = new Map<string, string>();
  for (const name of parts) {
    for (const sibling of siblingsOf(name, undefined)) {
      if (sibling.isNamed && !sibling.come) callers.set(sibling.name!, name);
    }
  }
  for (const [lacking, name] of usualParts(parts, rowsOf)) if (!callers.has(lacking)) callers.set(lacking, name);
  return [...callers].flatMap(([lacking, name]) =>
    verdict(rules, "missing-part", `${name} calls for ${lacking}, which has not come`).map((own) => ({
      session: null,
      symbol: null,
      file: zip ?? name,
      ...own,
      hash: fingerprintText(`${zip}/${lacking}`),
    })),
  );
}
