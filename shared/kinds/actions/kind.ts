import { groupBy } from "../../base/collections.ts";
import { some } from "../../base/text.ts";
import type { Kind } from "../../dataset/kind.ts";
import { newestParts, type SliceVersion } from "../../dataset/provenance.ts";
import { SLICE_STATUS, verdict } from "../../judge/verdict.ts";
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
  key: ["symbol", "ex_date", "type"],
  rowName: "row",
  sessionColumn: "ex_date",
  series: false,
  read: async (arrival) => (await import("./read.ts")).readActions(arrival),

  // One wrong action restates a whole history, so where two files differ neither wins.
  compare({ settings }, { parts, versions }, around) {
    const current = new Set(newestParts(parts).values());
    const stated = versions.filter(({ part, status }) => current.has(part) && status === SLICE_STATUS.passed);
    const bySlice = groupBy(stated, ({ session, topic, symbol }) => `${session}/${topic}/${symbol}`);
    const byType = groupBy(
      around.flatMap((provenance) => provenance.versions),
      ({ topic, symbol }) => `${topic}/${symbol}`,
    );
    return (version) => {
      if (!current.has(version.part) && isRedated(version, byType.get(`${version.topic}/${version.symbol}`)!))
        return [
          { rule: "conflicting-actions", severity: "error", message: "its file has since given it another date" },
        ];
      const rivals = (bySlice.get(`${version.session}/${version.topic}/${version.symbol}`) ?? []).filter(
        ({ part, hash }) => part.name !== version.part.name && hash !== version.hash,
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
function isRedated({ session, topic, part, hash }: SliceVersion, ofItsType: SliceVersion[]): boolean {
  const isSplit = TYPES[topic] === "split";
  const reach = isSplit ? NEAR_SPLIT_DAYS : NEAR_DAYS;
  const near = ofItsType.filter((other) => other.session !== session && Math.abs(other.session - session) <= reach);
  const restates = (other: SliceVersion): boolean =>
    other.part.name === part.name &&
    other.part.seq > part.seq &&
    other.hash === hash &&
    other.status === SLICE_STATUS.passed;
  // A fund that pays every day has many such neighbours.
  return near.some(restates) && (isSplit || near.every((other) => other.session === near[0]!.session));
}
