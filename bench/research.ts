/** A research panel, leak tests included, against one hand-written DuckDB query of the same features. */

import fs from "node:fs";
import { join } from "node:path";
import { parse, stringify } from "yaml";
import { literal, openDuckDb } from "../shared/table/duckdb.ts";
import { type Bench, type Result, remove } from "./bench.ts";
import { barlake, interleave, measure, usageTable } from "./measure.ts";
import { history } from "./workloads.ts";

const PANEL = {
  kind: "research",
  from: "bars",
  latency: "500ms",
  features: {
    ret_1: { return: 1 },
    ret_20: { return: 20 },
    vol_20: { volatility: 20 },
    dollars_20: { dollarVolume: 20 },
    rank_20: { rank: "ret_20" },
    spread: { sql: "(high - low) / close" },
  },
  labels: { fwd_5: { horizon: 5 } },
};

const byHand = (bars: string, out: string): string => `
  copy (
    select symbol, session, ts, ret_1, ret_20,
      if(count(ret_1) over last20 = 20, stddev_samp(ret_1) over last20, null) as vol_20,
      if(count(*) over last20 = 20, avg(close * volume) over last20, null) as dollars_20,
      if(ret_20 is null, null, cume_dist() over (partition by session, ret_20 is null order by ret_20)) as rank_20,
      (high - low) / close as spread, fwd_5
    from (
      select *, close / lag(close) over w - 1 as ret_1, close / lag(close, 20) over w - 1 as ret_20,
        lead(open, 6) over w / lead(open, 1) over w - 1 as fwd_5
      from read_parquet(${literal(bars)}) window w as (partition by symbol order by ts)
    )
    window last20 as (partition by symbol order by ts rows 19 preceding)
    order by symbol, ts
  ) to ${literal(out)} (format parquet, compression zstd)`;

const RUN_QUERY = `
  const { DuckDBInstance } = require(process.argv[1]);
  DuckDBInstance.create(":memory:", { autoinstall_known_extensions: "false", autoload_known_extensions: "false" })
    .then((instance) => instance.connect())
    .then((connection) => connection.run(process.argv[2]));`;

export async function researchPanel(bench: Bench): Promise<Result> {
  const loaded = history(bench);
  const dir = `${loaded.dir}-research`;
  const workload = { ...loaded, config: join(dir, "barlake.yaml"), lake: join(dir, "lake") };
  const bars = { ...parse(fs.readFileSync(loaded.config, "utf8")).datasets.bars, prices: "raw" };
  const configure = (panels: object): void =>
    fs.writeFileSync(workload.config, stringify({ lake: "lake", inbox: loaded.vendor, datasets: { bars, ...panels } }));
  remove(dir);
  fs.mkdirSync(dir);
  configure({});
  barlake(bench, workload, "run");

  const files = (dataset: string): string => join(workload.lake, "lago", dataset, "*/*.parquet");
  const out = join(dir, "by-hand.parquet");
  const duckdb = join(import.meta.dirname, "../node_modules/@duckdb/node-api");
  let round = 0;
  const usage = interleave(bench, {
    // A new name has nothing built.
    barlake() {
      configure({ [`panel_${++round}`]: PANEL });
      return barlake(bench, workload, "run");
    },
    DuckDB: () => measure([process.execPath, "-e", RUN_QUERY, duckdb, byHand(files("bars"), out)]),
  });
  const times = (key: "wall" | "cpu"): number => usage.barlake[key] / usage.DuckDB[key];
  return {
    targets: [
      { what: "wall time, over the query's", value: times("wall"), unit: "×", bound: "at most", limit: 5 },
      { what: "CPU time, over the query's", value: times("cpu"), unit: "×", bound: "at most", limit: 5 },
      { what: "peak memory", value: usage.barlake.memory, unit: "MB", bound: "under", limit: 2000 },
    ],
    tables: [usageTable(usage)],
    rowsAgree: { barlake: await agree(files(`panel_${round}`), out) },
  };
}

/** The query gives tied ranks their highest place, and barlake their mean. */
async function agree(panel: string, query: string): Promise<boolean> {
  const differ = [...Object.keys(PANEL.features), ...Object.keys(PANEL.labels)].map((name) => {
    const tolerance = name === "rank_20" ? "0.25" : `1e-9 * abs(b.${name}) + 1e-12`;
    return `(a.${name} is null) <> (b.${name} is null) or abs(a.${name} - b.${name}) > ${tolerance}`;
  });
  const { connection, close } = await openDuckDb();
  try {
    const found = await connection.runAndReadAll(`
      select 1 from read_parquet(${literal(panel)}) a full join read_parquet(${literal(query)}) b using (symbol, session)
      where ${differ.join(" or ")} limit 1`);
    return found.currentRowCount === 0;
  } finally {
    close();
  }
}
