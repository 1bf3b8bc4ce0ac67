import { groupBy } from "../../collections.ts";
import { newestParts } from "../../partition/ledger.ts";
import { GRADE, verdict } from "../../rules/finding.ts";
import { some } from "../../text.ts";
import type { Kind } from "../kind.ts";
import { columnsOf } from "../table.ts";

export const actions: Kind = {
  table: () => ({
    columns: columnsOf({ symbol: "text", ex_date: "date", type: "text", value: "double" }),
    unit: "month",
  }),
  sessionColumn: "ex_date",
  series: false,
  read: async (arrival) => (await import("./read.ts")).readActions(arrival),

  // One wrong action restates a whole history, so where two files differ neither wins.
  compare({ settings }, { parts, claims }) {
    const current = new Set(newestParts(parts).values());
    const stated = claims.filter(({ part, grade }) => current.has(part) && grade === GRADE.passed);
    const bySlice = groupBy(stated, ({ session, topic, symbol }) => `${session}/${topic}/${symbol}`);
    return (claim) => {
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
