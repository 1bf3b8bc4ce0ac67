import type { SourcedConfig } from "../../dataset/keys.ts";
import type { SourcedKind } from "../../dataset/kind.ts";
import { distinctRows, everyRow, finiteRows } from "../../judge/checks.ts";
import { compareUnits, withLevels } from "../../judge/rescaled.ts";
import { columnsOf } from "../../table/table.ts";
import { overdue } from "./overdue.ts";
import { SERIES_KEYS, SERIES_RULES, type SeriesDataset, type SeriesSettings } from "./settings.ts";

const KEY = ["symbol", "period", "available_at", "field"];
const NEEDED = ["period", "available_at", "value"];

/** A slice is what came out for one field on one day, so a revision is a row of its own. */
export const series: SourcedKind<SeriesDataset> = {
  keys: SERIES_KEYS,
  rules: SERIES_RULES,
  table: () => ({
    columns: [
      { name: "symbol", type: "text", emptyIsNull: true },
      ...columnsOf({ period: "date", available_at: "timestamp", field: "text", value: "double" }),
    ],
    unit: "month",
  }),
  key: KEY,
  rowName: "row",
  everySession: false,
  // Under `lag`, a later name's value would pass for having been known at the first release.
  conflictRule: "undated-revision",
  defaultRules: (config: SourcedConfig & Pick<SeriesSettings, "lag" | "every">) => ({
    ...(config.lag === undefined && { "undated-revision": "off" }),
    // With no `every`, the lag is stated from the date itself.
    ...(config.every === undefined && { "lag-within-period": "warning" }),
  }),
  read: async (arrival) => withLevels(await (await import("./read.ts")).readSeries(arrival)),
  compare: compareUnits,
  async joiner(dataset) {
    const { factJoiner, agreeingOn } = await import("../../judge/join-facts.ts");
    return factJoiner(dataset, agreeingOn(["period", "available_at", "field"]));
  },
  overdue,
  checks: () => [
    distinctRows(KEY),
    everyRow("lacks a date or its value", NEEDED, (...all) => all.every(Number.isFinite)),
  ],
  contract: (_dataset, rows) => finiteRows(rows, NEEDED),
};
