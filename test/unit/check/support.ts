import fs from "node:fs";
import { join } from "node:path";
import { spanOfWindow } from "../../../shared/base/span.ts";
import { check } from "../../../shared/health/check/check.ts";
import { openDataset } from "../../../shared/kinds/kinds.ts";
import { csv, edited, intraday, sessions } from "../../support/bars.ts";
import { intradayDataset, project, sql } from "../../support/project.ts";

export const WEEK = sessions("2025-06-23", "2025-06-27");

/** A week of clean 5-minute bars in the dataset `bars`, delivered and not yet run. */
export function week(keys = {}, symbols = ["NOVA"]) {
  const lake = project({ datasets: { bars: intradayDataset({ start: WEEK[0], end: WEEK[4], ...keys }) } });
  for (const symbol of symbols) for (const day of WEEK) deliver(lake, symbol, day);
  return lake;
}

export function deliver(lake, symbol, day, bars = intraday(symbol, day)) {
  lake.write(`${symbol}_${day}.csv`, csv(bars));
}

/** 18 sessions: one with a repeated bar, one a bar short, one with a high below the close, one never sent. */
export function nova() {
  const lake = project({ datasets: { bars: intradayDataset({ end: "2025-07-11" }) } });
  for (const day of sessions("2025-06-16", "2025-07-11")) if (day !== "2025-07-08") deliver(lake, "NOVA", day);
  const repeated = intraday("NOVA", "2025-06-24");
  deliver(lake, "NOVA", "2025-06-24", repeated.toSpliced(10, 0, repeated[10]));
  deliver(lake, "NOVA", "2025-06-26", intraday("NOVA", "2025-06-26").toSpliced(40, 1));
  deliver(lake, "NOVA", "2025-07-01", edited(intraday("NOVA", "2025-07-01"), 5, { high: 99.99, low: 99 }));
  return lake;
}

export function checked(lake, { dataset = "bars", ...window } = {}) {
  return lake.withLake(({ config, ports }) =>
    check(ports, openDataset(dataset, config.datasets.get(dataset)), spanOfWindow(window)),
  );
}

/** The message of each check that fails, by its name. */
export async function failures(lake, options) {
  const { checks } = await checked(lake, options);
  return Object.fromEntries(checks.filter(({ passed }) => !passed).map(({ name, message }) => [name, message]));
}

export function fileOf(lake, partition, dataset = "bars") {
  return join(lake.lake, "lago", dataset, partition, "data.parquet");
}

/** Replaces a Parquet file with what a query over it, as `t`, gives. */
export async function rewrite(path, query, target = path) {
  const source = `read_parquet('${path}', hive_partitioning = false)`;
  await sql(`copy (with t as (from ${source}) ${query}) to '${target}.new' (format parquet)`);
  fs.renameSync(`${target}.new`, target);
}
