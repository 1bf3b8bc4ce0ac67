/** Makes any number of ridge fits in one pass over the panel. */

import type { DuckDBConnection } from "@duckdb/node-api";
import { inSpan } from "../../base/span.ts";
import { dayNumber, identifier } from "../../table/duckdb.ts";
import type { Learnt } from "./artifact.ts";
import { centredRanks } from "./ranks.ts";
import { noProducts, productsOf, solveRidge } from "./ridge.ts";
import { MEMBERS } from "./rows.ts";
import type { Fold } from "./schedule.ts";
import type { ModelSettings } from "./settings.ts";
import { crossSections, featureColumns, finite, isBlank } from "./values.ts";

export interface Trained {
  learnt: Learnt;
  rows: number;
  trainedThrough: number;
}

/** Each fold adds its own rows in time order, so its weights are the same to the last digit whichever others are made with it. */
export async function trainRidge(
  connection: DuckDBConnection,
  { features, label }: ModelSettings,
  alpha: number,
  folds: Fold[],
): Promise<(Trained | undefined)[]> {
  const totals = folds.map((fold) => ({ fold, products: noProducts(features.length), through: -Infinity }));
  const columns = {
    ...featureColumns(features),
    _day: dayNumber("session"),
    _label: finite(label.name),
    _end: `epoch_ms(${identifier(`${label.name}_end`)})`,
    _settled: "_settled",
  };
  for await (const section of crossSections(connection, MEMBERS, columns)) {
    const [labels, ends, settled] = [section._label!, section._end!, section._settled!];
    const values = features.map((name) => section[name]!);
    const usable = [...labels.keys()].filter((row) => !Number.isNaN(labels[row]) && !isBlank(values, row));
    if (usable.length === 0) continue;
    // Ranks are among all members, as they will be when it scores: who has a label is not known at the time.
    const ranks = values.map(centredRanks);
    const shareOf = (rows: number[]) => ({
      products: productsOf(ranks, labels, rows),
      through: latest(ends, rows),
    });
    const [whole, allSettled] = [shareOf(usable), latest(settled, usable)];
    for (const total of totals) {
      const { fold, products } = total;
      if (!inSpan(section._day![0]!, fold)) continue;
      const share = allSettled < fold.cutoff ? whole : shareOf(usable.filter((row) => settled[row]! < fold.cutoff));
      for (let i = 0; i < products.length; i++) products[i]! += share.products[i]!;
      total.through = Math.max(total.through, share.through);
    }
  }
  return totals.map(({ products, through }) => {
    const ridge = solveRidge(products, features.length, alpha);
    return ridge && { learnt: { scaling: "rank", ridge }, rows: products[0]!, trainedThrough: through };
  });
}

function latest(times: Float64Array, rows: number[]): number {
  return rows.reduce((last, row) => Math.max(last, times[row]!), -Infinity);
}
