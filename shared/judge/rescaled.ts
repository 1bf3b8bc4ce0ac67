/** The rule `changed-unit` for filings and series: a figure that comes again with its decimal point moved. */

import type { Comparison, Dataset, Judged } from "../dataset/kind.ts";
import { isLaterName } from "../dataset/names.ts";
import { OR_ACCEPT, type Rules, SLICE_STATUS, verdict } from "../dataset/rules.ts";
import type { Numbers } from "../table/rows.ts";
import { rounded, timesOf } from "./prices/levels.ts";
import { inTurn } from "./prices/resent.ts";
import { powerOfTen, sizeOfRatio } from "./prices/split-like.ts";

export const UNIT_RULES = {
  "changed-unit": {
    severity: "error",
    adjustable: {},
    remedy: `Ask the vendor to resend it in the earlier unit, ${OR_ACCEPT}.`,
  },
} as const satisfies Rules;

/** As powers of ten: cents for dollars is the least change of unit, and a figure in thousands is rounded. */
const POWER = { least: 2, within: 0.005 };

/** Whether a ratio is 100, 1,000 or a higher power of ten, or such a fraction. */
export function isDecimalShift(ratio: number, within = POWER.within): boolean {
  return sizeOfRatio(powerOfTen(ratio, 10 ** within) ?? 1) >= 10 ** POWER.least;
}

/** Gives each slice the size of its largest `value` as its `level`. */
export function withLevels(judged: Judged): Judged {
  for (const { versions } of judged.byPartition?.values() ?? [])
    for (const version of versions)
      version.level = Math.fround((version.values as Numbers).value!.reduce((a, b) => Math.max(a, Math.abs(b)), 0));
  return judged;
}

export async function compareUnits({ rules }: Dataset): Promise<Comparison> {
  return {
    slicesOf: () => ({
      part({ level, part: { name } }, past) {
        const before = inTurn(past).find(
          ({ status, part }) => status === SLICE_STATUS.passed && (part.name === name || isLaterName(name, part.name)),
        );
        if (!before || !isDecimalShift(level / before.level)) return [];
        const message = `the value, ${rounded(level)}, is ${timesOf(level, before.level)} what was delivered before (${rounded(before.level)})`;
        return verdict(rules, "changed-unit", message);
      },
    }),
  };
}
