import type { Check } from "../../dataset/check.ts";
import type { SourcedKind } from "../../dataset/kind.ts";
import { about, distinctRows, valuesCheck } from "../../judge/checks.ts";
import type { Numbers, Texts } from "../../table/rows.ts";
import { columnsOf } from "../../table/table.ts";
import { compareActions } from "./compare.ts";
import { mayBeResent, reviewLists } from "./lists.ts";
import type { Remark } from "./remarks.ts";
import { reviewUnits } from "./rescaled.ts";
import { ACTION_KEYS, ACTION_RULES, type ActionDataset, isPossible, TOPICS } from "./settings.ts";

const NOT_POSITIVE = "has a value that is not positive";

export const actions: SourcedKind<ActionDataset> = {
  keys: ACTION_KEYS,
  rules: ACTION_RULES,
  table: () => ({
    columns: columnsOf({ symbol: "text", ex_date: "date", type: "text", value: "double" }),
    unit: "month",
  }),
  key: ["symbol", "ex_date", "type"],
  types: TOPICS.map((type) => type ?? "other"),
  rowName: "row",
  sessionColumn: "ex_date",
  everySession: false,
  earlierJudgings: ["0.1.0"],
  // One wrong action restates a whole history, so where two files differ neither wins.
  conflictRule: "conflicting-actions",
  read: async (arrival) => (await import("./read.ts")).readActions(arrival),

  compare: async (dataset, neighbours) => ({ slicesOf: (partition) => compareActions(dataset, neighbours, partition) }),
  review(dataset, remarks) {
    const [hasLists, rescaled] = [mayBeResent(dataset), (remarks as Remark[]).filter(({ isRescaled }) => isRescaled)];
    if (!hasLists && rescaled.length === 0) return undefined;
    return (versions) => {
      const [ofLists, ofUnits] = [hasLists && reviewLists(dataset, versions), reviewUnits(dataset, versions, rescaled)];
      return (loaded) => [...(ofLists ? ofLists(loaded) : []), ...ofUnits(loaded)];
    };
  },
  checks: () => [distinctRows(), possibleValues()],
  contract(_dataset, rows) {
    const [type, value] = [rows.type as Texts, (rows as Numbers).value!];
    return (_, from, to) =>
      value.subarray(from, to).every((own) => isPossible(type.values[type.codes[from]!]!, own))
        ? undefined
        : NOT_POSITIVE;
  },
};

function possibleValues(): Check {
  return valuesCheck({
    file(file, fail) {
      const types = file.frame.texts("type");
      for (const [i, value] of file.frame.numbers("value").entries())
        if (!isPossible(types[i]!, value)) fail(() => about(file, i, NOT_POSITIVE));
    },
  });
}
