/** Bars back-adjusted for the splits and dividends that their vendor has not applied. */

import * as z from "zod";
import { ALL_TIME } from "../../base/span.ts";
import { keptColumns } from "../../dataset/kept.ts";
import { datasetName, oneOrMany } from "../../dataset/values.ts";
import { BAR_TABLE } from "../../kinds/bars/columns.ts";
import { columnsOf } from "../../table/table.ts";
import { basisOf } from "../actions/basis.ts";
import { days } from "../actions/days.ts";
import { resolveAdjustment } from "../actions/judged.ts";
import { judgedActions } from "../actions/judging.ts";
import { marks } from "../actions/marks.ts";
import { resolveActions } from "../actions/merge.ts";
import { refuseClash } from "../kept.ts";
import { type DerivedKind, type DerivedSettings, tablesByName } from "../kind.ts";
import {
  noteSplices,
  type Renamed,
  renamedSplices,
  type SpliceNote,
  splicedIn,
  splicedSeries,
  unadjustedSplice,
} from "../splices.ts";
import { applyFactors, factors, SECURITY_ID } from "./factors.ts";

const adjustedSchema = z.strictObject({
  kind: z.literal("adjusted"),
  from: datasetName.describe("A dataset of bars, daily or intraday."),
  actions: oneOrMany(datasetName).describe("Datasets of actions, in order of trust."),
  securities: datasetName.optional().describe("A security master. Actions then follow a security through its tickers."),
  dividends: z
    .enum(["previous-close", "ex-close", "none"])
    .default("previous-close")
    .describe("The close that a dividend is measured against, or none to apply splits alone."),
});

export interface AdjustedSettings extends DerivedSettings {
  kind: "adjusted";
  from: string;
  factors: string;
  /** For a panel, which adjusts as of each row and so starts again from `from`. */
  actions: string[];
  securities?: string | undefined;
  renamed?: Renamed;
  /** `from` has `prices: adjusted`. */
  wasAdjusted?: true | undefined;
}

const COLUMNS = [...BAR_TABLE, ...columnsOf({ price_factor: "double", volume_factor: "double" })];

export const adjusted: DerivedKind<z.infer<typeof adjustedSchema>, AdjustedSettings> = {
  keys: adjustedSchema,
  helpers: { factors, marks, "judged-actions": judgedActions, "turning-days": days },
  resolve({ from, actions, securities, dividends }, resolver) {
    const input = resolver.input("from", from, ["bars"]);
    const { name, settings, adjustedAsOf, ...shape } = input;
    if (settings.kind === "adjusted")
      resolver.refuse("from", `names ${name}, which is adjusted already. Name the dataset that it is made from.`);
    const master = securities === undefined ? undefined : resolver.input("securities", securities, ["securities"]);
    const own = master ? [...COLUMNS, ...SECURITY_ID] : COLUMNS;
    refuseClash(input, own, "from", resolver);
    const basis = basisOf(input, "from", resolver);
    const scope = dividends === "none" ? ({ splitsAlone: true } as const) : {};
    const stated = resolveActions(actions, resolver);
    const factors = resolveAdjustment(resolver, "", { input, basis }, stated, master, scope).factors(dividends);
    const prices = dividends === "none" && basis.prices !== "adjusted" ? "split-adjusted" : "adjusted";
    const columns = [...own, ...keptColumns(shape.kept)];
    return {
      kind: "adjusted",
      shape: { ...shape, prices, rolling: true, table: { columns, unit: shape.table.unit } },
      order: ["symbol", "ts"],
      inputs: tablesByName([input, factors]),
      from,
      factors: factors.name,
      actions: [actions].flat(),
      securities,
      renamed: renamedSplices(input, resolver),
      wasAdjusted: basis.prices === "adjusted" || undefined,
    };
  },

  reads: ({ from, factors }, span) => [
    { dataset: from, span },
    { dataset: factors, span: ALL_TIME },
  ],

  async compute(computation) {
    const { settings, view } = computation;
    const { from, factors, shape, securities, renamed, wasAdjusted } = settings;
    return {
      query: applyFactors(view(from), view(factors), shape.kept, securities !== undefined),
      notes: await noteSplices(computation, (symbol) => unadjustedSplice(symbol, renamed, wasAdjusted)),
    };
  },

  review: ({ renamed }, notes) =>
    splicedIn(notes as SpliceNote[]).map((symbol) => splicedSeries(symbol, renamed, "no action adjusts for that")),
};
