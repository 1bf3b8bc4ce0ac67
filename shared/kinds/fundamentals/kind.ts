import type { SourcedKind } from "../../dataset/kind.ts";
import { distinctRows, everyRow, finiteRows } from "../../judge/checks.ts";
import { compareUnits, withLevels } from "../../judge/rescaled.ts";
import { columnsOf } from "../../table/table.ts";
import { FIGURE_KEYS, FIGURE_RULES, type FigureDataset } from "./settings.ts";

const NEEDED = ["period_end", "filed_at", "value"];

/** A slice is what one company filed for one field on one day, so a restatement is a row of its own. */
export const fundamentals: SourcedKind<FigureDataset> = {
  keys: FIGURE_KEYS,
  rules: FIGURE_RULES,
  table: () => ({
    columns: columnsOf({
      symbol: "text",
      period_end: "date",
      filed_at: "timestamp",
      field: "text",
      value: "double",
      period: "text",
    }),
    unit: "month",
  }),
  key: ["symbol", "period_end", "filed_at", "field", "period"],
  rowName: "row",
  everySession: false,
  earlierJudgings: ["0.1.0"],
  read: async (arrival) => withLevels(await (await import("./read.ts")).readFundamentals(arrival)),
  compare: compareUnits,
  async joiner(dataset) {
    const { factJoiner, agreeingOn } = await import("../../judge/join-facts.ts");
    return factJoiner(dataset, agreeingOn(["period_end", "filed_at", "period"]));
  },
  checks: () => [distinctRows(), everyRow("lacks a date or its value", NEEDED, (...all) => all.every(Number.isFinite))],
  contract: (_dataset, rows) => finiteRows(rows, NEEDED),
};
