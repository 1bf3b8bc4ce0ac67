/** A day of ticks in DuckDB: read, sort and write, with no checks. Arguments: FILE OUT MEGABYTES COLUMN… */

import { DuckDBInstance } from "@duckdb/node-api";

const [file, out, megabytes, ...values] = process.argv.slice(2);
const settings = {
  autoinstall_known_extensions: "false",
  autoload_known_extensions: "false",
  memory_limit: `${megabytes}MB`,
  temp_directory: `${out}/spill`,
};
const db = await (await DuckDBInstance.create(":memory:", settings)).connect();
const columns = `{symbol: 'text', ts: 'bigint', ${values.map((name) => `${name}: 'double'`).join(", ")}}`;
await db.run(
  `copy (select symbol, make_timestamp_ms(ts // 1000000) as ts, ts as ts_ns, ${values.join(", ")}
         from read_csv($1, header = true, auto_detect = false, columns = ${columns}) order by symbol, ts_ns)
   to '${out.replaceAll("'", "''")}/ticks.parquet' (format parquet, compression zstd)`,
  [file],
);
