import { join } from "node:path";
import { project, sql } from "../../support/project.ts";

export const DAY = "2025-06-16";
export const CME = { calendar: "CME_EQUITY" };

/** So many seconds after New York's open on `DAY`. */
export const at = (seconds) => new Date(Date.parse(`${DAY}T13:30:00Z`) + seconds * 1000).toISOString();

export const csv = (header, rows) => `${[header, ...rows].join("\n")}\n`;

/** A lake of one dataset, `ticks`, long after its session. */
export function lakeOf(kind, files, { path = "{symbol}_*.csv", ...keys } = {}) {
  const ticks = { kind, calendar: "XNYS", start: DAY, end: DAY, source: { type: "files", path }, ...keys };
  const lake = project({ datasets: { ticks } });
  lake.setClock("2025-07-01");
  for (const [name, content] of Object.entries(files)) lake.write(name, content);
  return lake;
}

/** Runs it. `cells` gives some columns of the loaded rows, in their order. */
export async function runOf(lake) {
  const { problems } = (await lake.run()).ticks;
  async function cells(columns) {
    if (lake.files("lago").length === 0) return [];
    const glob = join(lake.lake, "lago/ticks/*/*.parquet");
    return (await sql(`select ${columns} from read_parquet(?) order by symbol, session, seq`, [glob])).map(
      Object.values,
    );
  }
  return { lake, problems, cells, rules: problems.map(({ severity, rule }) => `${severity} ${rule}`) };
}

/** `files` may be the content of one. */
export function load(kind, files, keys = {}) {
  return runOf(lakeOf(kind, typeof files === "string" ? { "AAA_1.csv": files } : files, keys));
}

/** A row of Databento's CSV, up to its own columns. Times are ISO text. */
export const FEED = "ts_recv,ts_event,rtype,publisher_id,flags";
export const fed = (rtype, ts, { received = ts, flags = 130, publisher = 1 } = {}) => [
  received,
  ts,
  rtype,
  publisher,
  flags,
];
