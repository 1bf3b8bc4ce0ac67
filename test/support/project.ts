import fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { stringify } from "yaml";
import { openLake } from "../../shared/hosts/lake.ts";

/** A dataset of 5-minute New York bars, a file per symbol and session. */
export function intradayDataset(keys = {}) {
  return barsDataset({ interval: "5m", path: "{symbol}_{session}.csv", ...keys });
}

/** A dataset of daily New York bars, a file per symbol. */
export function dailyDataset(keys = {}) {
  return barsDataset({ interval: "1d", path: "{symbol}.csv", ...keys });
}

function barsDataset({ path, ...keys }) {
  return { kind: "bars", calendar: "XNYS", start: "2025-06-16", source: { type: "files", path }, ...keys };
}

/** A folder that is removed when the test ends. */
export function temporaryFolder() {
  const dir = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "barlake-test-")));
  onTestFinished(() => fs.rmSync(dir, { recursive: true, force: true, maxRetries: 3 }));
  return dir;
}

/** The files under a folder, as sorted paths from it. */
export function filesUnder(dir) {
  if (!fs.existsSync(dir)) return [];
  const paths = fs.readdirSync(dir, { recursive: true }).map((path) => path.replaceAll("\\", "/"));
  return paths.filter((path) => fs.statSync(join(dir, path)).isFile()).sort();
}

let duckdb = null;

/** Rows from a DuckDB that knows nothing of barlake, and downloads nothing. */
export async function sql(query, values = []) {
  duckdb ??= import("@duckdb/node-api").then(async ({ DuckDBInstance }) => {
    const settings = { autoinstall_known_extensions: "false", autoload_known_extensions: "false", threads: "1" };
    return (await DuckDBInstance.create(":memory:", settings)).connect();
  });
  return (await (await duckdb).runAndReadAll(query, values)).getRowObjectsJS();
}

/** Every row of some Parquet files, in their order, with times and dates as ISO text. */
export async function parquetRows(glob) {
  const rows = await sql("select * from read_parquet(?, hive_partitioning = false)", [glob]);
  const dates = (await sql("describe select * from read_parquet(?, hive_partitioning = false)", [glob]))
    .filter((column) => column.column_type === "DATE")
    .map((column) => column.column_name);
  const plain = ([name, value]) => {
    if (!(value instanceof Date)) return [name, typeof value === "bigint" ? Number(value) : value];
    return [name, dates.includes(name) ? value.toISOString().slice(0, 10) : value.toISOString().replace(".000", "")];
  };
  return rows.map((row) => Object.fromEntries(Object.entries(row).map(plain)));
}

/**
 * A barlake.yaml with an inbox, in a temporary folder. `config` is an object such as `{ datasets: { … } }`, or
 * YAML text. The clock is the real one until `setClock` is called.
 */
export function project(config = { datasets: {} }) {
  const dir = temporaryFolder();
  const [file, inbox, lake] = ["barlake.yaml", "vendor", "lake"].map((name) => join(dir, name));
  fs.mkdirSync(inbox);
  let now = null;

  const self = {
    dir,
    /** The path of barlake.yaml. */
    file,
    inbox,
    lake,
    configure(next) {
      fs.writeFileSync(file, typeof next === "string" ? next : stringify({ lake: "lake", inbox: "vendor", ...next }));
    },
    /** Writes a vendor file, and returns its path. */
    write(name, content) {
      fs.mkdirSync(dirname(join(inbox, name)), { recursive: true });
      fs.writeFileSync(join(inbox, name), content);
      return join(inbox, name);
    },
    remove: (name) => fs.rmSync(join(inbox, name)),
    /** Takes ISO text or milliseconds. */
    setClock(time) {
      now = new Date(time).getTime();
    },
    /** Lends `use` the lake, opened anew under the present config and clock. */
    async withLake(use) {
      const opened = await openLake({ config: file });
      if (now !== null) opened.ports.now = () => now;
      try {
        return await use(opened);
      } finally {
        opened.close();
      }
    },
    /** Runs every dataset, or `options.datasets`, and returns the outcomes by dataset. */
    async run({ datasets, ...options } = {}) {
      return (await self.withLake((opened) => opened.run(datasets, options))).datasets;
    },
    /** What a reader finds in `lago/DATASET`, partition by partition. */
    async rows(dataset) {
      return self.files(`lago/${dataset}`).length === 0 ? [] : parquetRows(join(lake, "lago", dataset, "*/*.parquet"));
    },
    /** The files under a prefix of the lake, such as `cuarentena`, as paths from it. */
    files: (prefix = "") => filesUnder(join(lake, prefix)),
    /** The bytes of those files, by path. */
    bytes(prefix) {
      return Object.fromEntries(self.files(prefix).map((path) => [path, fs.readFileSync(join(lake, prefix, path))]));
    },
  };
  self.configure(config);
  return self;
}
