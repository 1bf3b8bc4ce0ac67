/** DuckDB's own reading of the vendor's files, against its reading of what a contestant wrote. */

import { DuckDBInstance } from "@duckdb/node-api";
import type { Shape, Workload } from "./workloads.ts";

export interface Digest {
  rows: number;
  /** Of every value, whatever the order of the rows. */
  hash: string;
}

/** The columns of a file of ticks after its symbol and time. */
export const TICKS: Partial<Record<Shape, string[]>> = {
  tape: ["price", "size"],
  quotes: ["bid", "ask", "bid_size", "ask_size"],
};

async function digest(shape: Shape, from: string, glob: string): Promise<Digest> {
  const time = shape === "history" ? "session::date" : "epoch_ms(ts)";
  const numbers = ["open", "high", "low", "close", "volume"].map((name) => `${name}::double`);
  const values = TICKS[shape] ? `ts_ns, epoch_ms(ts), ${TICKS[shape]}` : `${time}, ${numbers}`;
  const hashOf = (symbol: string): string => `hash(${symbol}::varchar, ${values})`;
  const settings = { autoinstall_known_extensions: "false", autoload_known_extensions: "false" };
  const instance = await DuckDBInstance.create(":memory:", settings);
  const db = await instance.connect();
  try {
    const rows = async (sql: string) => (await db.runAndReadAll(sql, [glob])).getRowsJS();
    if ((await rows("select file from glob($1) limit 1")).length === 0) return { rows: 0, hash: "" };
    // The peers leave out the one symbol of a deep workload, which only its file names hold.
    const named = shape !== "deep" || (await rows(`describe from ${from}`)).some(([column]) => column === "symbol");
    const [totals] = await rows(`select count(*), sum(${hashOf(named ? "symbol" : "'NOVA'")}) from ${from}`);
    return { rows: Number(totals![0]), hash: String(totals![1]) };
  } finally {
    db.closeSync();
    instance.closeSync();
  }
}

export function vendorRows({ shape, vendor }: Workload): Promise<Digest> {
  if (TICKS[shape]) {
    const columns = `{symbol: 'text', ts_ns: 'bigint', ${TICKS[shape].map((name) => `${name}: 'double'`)}}`;
    const csv = `read_csv($1, header = true, auto_detect = false, columns = ${columns})`;
    return digest(shape, `(select *, make_timestamp_ms(ts_ns // 1000000) as ts from ${csv})`, `${vendor}/*.csv*`);
  }
  const keys = { deep: "ts: 'timestamp'", wide: "symbol: 'text', ts: 'timestamp'", history: "session: 'date'" }[shape];
  const columns = `{${keys}, open: 'double', high: 'double', low: 'double', close: 'double', volume: 'bigint'}`;
  const symbol = shape === "history" ? ", parse_filename(filename, true) as symbol" : "";
  const from = `(select *${symbol} from read_csv($1, header = true, auto_detect = false, columns = ${columns}))`;
  return digest(shape, from, `${vendor}/*.csv`);
}

/** Whether the Parquet files under `dir` hold the vendor's rows and no others. */
export async function holdsRows({ shape }: Workload, dir: string, expected: Digest): Promise<boolean> {
  const found = await digest(shape, "read_parquet($1, hive_partitioning = false)", `${dir}/**/*.parquet`);
  return expected.rows > 0 && found.rows === expected.rows && found.hash === expected.hash;
}

export async function lakesAgree(workloads: Record<string, Workload>): Promise<Record<string, boolean>> {
  const agree: Record<string, boolean> = {};
  for (const [name, each] of Object.entries(workloads)) {
    agree[name] = await holdsRows(each, each.lago, await vendorRows(each));
  }
  return agree;
}
