/** The rule `repeated-file`: rows that have no date of their own, and came under another date's name before. */

import { groupBy, remember } from "../../base/collections.ts";
import type { Day } from "../../base/day.ts";
import { fingerprintText } from "../../base/hash.ts";
import { rowPrinter } from "../../dataset/fingerprints.ts";
import type { Dataset } from "../../dataset/kind.ts";
import type { Part, Provenance, SliceVersion } from "../../dataset/provenance.ts";
import type { Verdict } from "../../dataset/rules.ts";
import { verdict } from "../../dataset/rules.ts";
import type { Rows } from "../../table/rows.ts";
import { DAYS_AFTER, DAYS_BEFORE } from "../neighbourhood.ts";
import type { Replacements } from "./replaced.ts";
import type { PriceDataset } from "./settings.ts";

/** A fingerprint of a file's rows without their dates. It does not depend on their order. */
export class Likeness {
  private sum = 0;
  private isTelling = false;

  /** Gives what is to be told of each slice among `values`. */
  over(dataset: Dataset, values: Rows, volume: Float64Array): (symbol: string, from: number, to: number) => void {
    const ignored = ["ts", "ts_ns", ...dataset.details];
    const print = rowPrinter(dataset, values, ignored);
    const numbers = Object.entries(values).filter(
      ([name, column]) => !ignored.includes(name) && column instanceof Float64Array,
    );
    const ts = values.ts as Float64Array;
    let traded = 0;
    return (symbol, from, to) => {
      this.sum =
        (this.sum + ((fingerprintText(`${ts[to - 1]! - ts[from]!}/${symbol}`) ^ print(from, to)) >>> 0)) % 2 ** 52;
      // One flat bar or one trade can come again by chance, and so can any number of bars with no volume.
      for (let i = from; i < to && !this.isTelling; i++) {
        if (volume[i] !== 0)
          this.isTelling = ++traded > 2 || new Set(numbers.map(([, column]) => (column as Float64Array)[i])).size > 2;
      }
    };
  }

  get value(): number | undefined {
    return this.isTelling ? this.sum : undefined;
  }
}

/** Gives the verdict on a part that repeats one of the weeks before it, or is a resend with the rows of a later one. */
export function repeatedFiles(
  { rules, pattern }: PriceDataset,
  provenances: Provenance[],
  { replaces, yieldsTo }: Replacements,
): (part: Part, isInLake: boolean) => Verdict[] {
  const alike = groupBy(
    provenances.flatMap(({ parts }) => parts.filter(({ likeness }) => likeness)),
    ({ likeness }) => likeness,
  );
  const dateOf = ({ name }: Part): Day => pattern.match(name)?.span?.from ?? Number.NaN;
  const versionsOf = (part: Part): SliceVersion[] =>
    provenances.flatMap(({ versions }) => versions.filter((own) => own.part === part));

  function originalOf(part: Part, isInLake: boolean): Part | undefined {
    const [day, others] = [dateOf(part), alike.get(part.likeness)!];
    const earlier = others
      .filter((other) => dateOf(other) < day && dateOf(other) >= day - DAYS_BEFORE + 2)
      .find((other) => !(isInLake && versionsOf(other).some((own) => yieldsTo(own, day))));
    if (earlier || isInLake) return earlier;
    const later = others.find((other) => dateOf(other) > day && dateOf(other) <= day + DAYS_AFTER && isNewest(other));
    return later && versionsOf(part).some(replaces) ? later : undefined;
  }
  const isNewest = ({ name, seq }: Part): boolean =>
    !provenances.some(({ parts }) => parts.some((other) => other.name === name && other.seq > seq));

  const [ofLoaded, ofOthers] = [new Map<Part, Verdict[]>(), new Map<Part, Verdict[]>()];
  return (part, isInLake) => {
    if (!part.likeness) return [];
    return remember(isInLake ? ofLoaded : ofOthers, part, () => {
      const original = originalOf(part, isInLake);
      return original
        ? verdict(rules, "repeated-file", `the file has no dates, and its rows are those of ${original.name}`)
        : [];
    });
  };
}
