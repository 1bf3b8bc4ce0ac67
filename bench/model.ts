/** Walk-forward ridge fits and their scores, against a loop of pandas and scikit-learn on the same panel. */

import fs from "node:fs";
import { join } from "node:path";
import { parse, stringify } from "yaml";
import { literal, openDuckDb } from "../shared/table/duckdb.ts";
import { python } from "../test/support/tools.ts";
import type { Bench, Result } from "./bench.ts";
import { barlake, interleave, measure, usageTable } from "./measure.ts";
import { history, nightly } from "./workloads.ts";

const FITS = 40;
const WALK = { minSessions: 252, retrain: 57 };

const FEATURES = Object.fromEntries([
  ...[1, 2, 3, 5, 10, 21, 42, 63, 126, 252].map((bars) => [`ret_${bars}`, { return: bars }]),
  ...[5, 10, 21, 63, 126].map((bars) => [`vol_${bars}`, { volatility: bars }]),
  ...[1, 5, 21, 63, 126].map((bars) => [`traded_${bars}`, { dollarVolume: bars }]),
]);

export async function walkForwardFits(bench: Bench): Promise<Result> {
  const workload = nightly(history(bench, Math.max(4, Math.round(500 * bench.scale)), 10), 0);
  const { datasets, ...config } = parse(fs.readFileSync(workload.config, "utf8"));
  const bars = { ...datasets.bars, prices: "raw" };
  const panel = { kind: "research", from: "bars", features: FEATURES, labels: { fwd_5: { horizon: 5 } } };
  const configure = (more: object): void =>
    fs.writeFileSync(workload.config, stringify({ ...config, datasets: { bars, panel, ...more } }));
  configure({});
  barlake(bench, workload, "run");

  const folder = (dataset: string): string => join(workload.lake, "lago", dataset);
  const out = join(workload.dir, "by-hand.parquet");
  const peer = join(import.meta.dirname, "peers/fits_with_sklearn.py");
  let round = 0;
  const usage = interleave(bench, {
    // A new name has no fit.
    barlake() {
      const model = `model_${++round}`;
      configure({
        [model]: { kind: "model", from: "panel", ...WALK },
        [`scores_${round}`]: { kind: "predictions", from: model },
      });
      return barlake(bench, workload, "run");
    },
    "pandas and scikit-learn": () =>
      measure([python(), peer, folder("panel"), out, String(WALK.minSessions), String(WALK.retrain)]),
  });
  const ratio = usage.barlake.wall / usage["pandas and scikit-learn"].wall;
  return {
    targets: [
      { what: "wall time, over the loop's", value: ratio, unit: "×", bound: "at most", limit: 1 },
      { what: "peak memory", value: usage.barlake.memory, unit: "MB", bound: "under", limit: 2000 },
    ],
    tables: [usageTable(usage)],
    rowsAgree: { barlake: await agree(join(folder(`scores_${round}`), "*/*.parquet"), out) },
  };
}

async function agree(scores: string, peer: string): Promise<boolean> {
  const { connection, close } = await openDuckDb();
  try {
    const found = await connection.runAndReadAll(`
      select count(distinct model) = ${FITS} and bool_and(coalesce(abs(a.score - b.score) < 1e-12, false))
      from read_parquet(${literal(scores)}) a full join read_parquet(${literal(peer)}) b using (security_id, session)`);
    return found.getRowsJS()[0]![0] === true;
  } finally {
    close();
  }
}
