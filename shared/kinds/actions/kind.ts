import { groupBy } from "../../base/collections.ts";
import { some } from "../../base/text.ts";
import type { Kind } from "../../dataset/kind.ts";
import { type Claim, newestParts } from "../../dataset/provenance.ts";
import { GRADE, verdict } from "../../judge/verdict.ts";
import { columnsOf } from "../../table/table.ts";

/** In the order of their slices' `topic`. */
export const TYPES = ["dividend", "split"] as const;

/** One payment under two dates this near is not two payments. */
export const NEAR_DAYS = 5;
const NEAR_SPLIT_DAYS = 31;

export const actions: Kind = {
  table: () => ({
    columns: columnsOf({ symbol: "text", ex_date: "date", type: "text", value: "double" }),
    unit: "month",
  }),
  sessionColumn: "ex_date",
  series: false,
  read: async (arrival) => (await import("./read.ts")).readActions(arrival),

  // One wrong action restates a whole history, so where two files differ neither wins.
  compare({ settings }, { parts, claims }, around) {
    const current = new Set(newestParts(parts).values());
    const stated = claims.filter(({ part, grade }) => current.has(part) && grade === GRADE.passed);
    const bySlice = groupBy(stated, ({ session, topic, symbol }) => `${session}/${topic}/${symbol}`);
    const byType = groupBy(
      around.flatMap((ledger) => ledger.claims),
      ({ topic, symbol }) => `${topic}/${symbol}`,
    );
    return (claim) => {
      if (!current.has(claim.part) && isRedated(claim, byType.get(`${claim.topic}/${claim.symbol}`)!))
        return [
          { rule: "conflicting-actions", severity: "error", message: "its file has since given it another date" },
        ];
      const rivals = (bySlice.get(`${claim.session}/${claim.topic}/${claim.symbol}`) ?? []).filter(
        ({ part, hash }) => part.name !== claim.part.name && hash !== claim.hash,
      );
      if (rivals.length === 0) return [];
      return verdict(
        settings.rules,
        "conflicting-actions",
        `${some(rivals, ({ part }) => part.name)} gives another value for this action`,
      );
    };
  },

  contract:
    (_, { value }) =>
    (_claim, from, to) =>
      value!.subarray(from, to).every((amount) => amount > 0 && amount < Infinity)
        ? undefined
        : "has a value that is not positive",
};

/** Whether a later delivery moved this action to another date, so that keeping it would apply it twice. */
function isRedated({ session, topic, part, hash }: Claim, ofItsType: Claim[]): boolean {
  const isSplit = TYPES[topic] === "split";
  const reach = isSplit ? NEAR_SPLIT_DAYS : NEAR_DAYS;
  const near = ofItsType.filter((other) => other.session !== session && Math.abs(other.session - session) <= reach);
  const restates = (other: Claim): boolean =>
    other.part.name === part.name && other.part.seq > part.seq && other.hash === hash && other.grade === GRADE.passed;
  // A fund that pays every day has many such neighbours.
  return near.some(restates) && (isSplit || near.every((other) => other.session === near[0]!.session));
}
