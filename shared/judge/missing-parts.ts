/** The rule `missing-part`, for daily bars and reference data. Their rows show no gap, so only the names of parts can. */

import { fingerprintText } from "../base/hash.ts";
import type { Dataset } from "../dataset/kind.ts";
import { isNamedPart, siblingsAmong } from "../dataset/part-names.ts";
import type { StoredProblem } from "../dataset/problem.ts";
import { verdict } from "../dataset/rules.ts";

/** A writer that splits by a column, as in `symbol=A/part.3.parquet`, skips the numbers that have no row of that value. */
const BY_COLUMN = /=[^/]*\//;

/** `names` are those of a dataset's files, or of the members of `zip`. Each problem is about a file that calls for the part. */
export function missingParts({ table, rules }: Dataset, names: string[], zip?: string): StoredProblem[] {
  const parts = table.unit === "day" ? [] : names.filter((name) => isNamedPart(name) && !BY_COLUMN.test(name));
  const siblingsOf = siblingsAmong(parts);
  const callers = new Map<string, string>();
  for (const name of parts) {
    for (const sibling of siblingsOf(name, undefined)) {
      if (sibling.isNamed && !sibling.come) callers.set(sibling.name!, name);
    }
  }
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
