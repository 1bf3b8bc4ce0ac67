/** The job in DuckDB, for all three workloads. */

import { DuckDBInstance, listValue } from "@duckdb/node-api";
import { batches, calendar, interval, out, receive, record, sessionOf, shape, vendor, writeManifest } from "./job.mjs";

const offline = { autoinstall_known_extensions: "false", autoload_known_extensions: "false" };
const db = await (await DuckDBInstance.create(":memory:", offline)).connect();

const NUMBERS = "open: 'double', high: 'double', low: 'double', close: 'double', volume: 'bigint'";
const SOUND = `(open between low and high and close between low and high and low > 0 and isfinite(high)
  and volume >= 0)`;
const csv = (columns) => `read_csv($1, header = true, auto_detect = false, columns = {${columns}})`;
const rowsOf = async (sql, values) => (await db.runAndReadAll(sql, values)).getRowsJS();

await db.run(
  `create table hours as
   select session, epoch_ms(open) as opens, epoch_ms(close) as closes, row_number() over (order by session) as nth
   from ${csv("session: 'date', open: 'timestamp', close: 'timestamp'")}`,
  [calendar],
);

async function stage(names, select, keys) {
  const paths = listValue(names.map((name) => `${vendor}/${name}`));
  await db.run(`create or replace table bars as select ${select} from ${csv(`${keys}, ${NUMBERS}`)}`, [paths]);
}

/** For each session: its rows, and whether every slice, told apart by `key`, is the calendar's grid in order. */
function judgeIntraday(key, session) {
  return rowsOf(`
    with steps as (
      select ${key}, epoch_ms(ts) as ms, ${SOUND} as sound,
        ms - lag(ms, 1, ms - ${interval}) over (partition by ${key} order by rowid) as step
      from bars),
    slices as (
      select ${session} as session, count(*) as n, min(ms) as earliest,
        bool_and((sound and step = ${interval}) is true) as good
      from steps group by ${key})
    select session::text, sum(n)::int, bool_and((good and earliest = opens and n * ${interval} = closes - opens) is true)
    from slices left join hours using (session) group by all`);
}

function save(query, path, partition) {
  const options = `format parquet, compression zstd${partition ? `, partition_by (${partition})` : ""}`;
  return db.run(`copy (${query}) to '${path.replaceAll("'", "''")}' (${options})`);
}

/** Records the verdicts, and drops the rows of the files that failed. */
async function settle(verdicts, key, nameOf) {
  for (const [value, rows, loaded] of verdicts) record(nameOf(value), rows, loaded);
  const refused = verdicts.filter(([, , loaded]) => !loaded).map(([value]) => value);
  if (refused.length > 0) await db.run(`delete from bars where list_contains($1, ${key}::text)`, [listValue(refused)]);
}

const LOADERS = {
  async deep(names) {
    await stage(names, "*, right(filename, 14)[:10]::date as session", "ts: 'timestamptz'");
    const bySession = new Map(names.map((name) => [sessionOf(name), name]));
    await settle(await judgeIntraday("session", "session"), "session", (session) => bySession.get(session));
    await save("from bars", `${out}/parquet`, "session");
  },

  async wide([name]) {
    await stage([name], "*", "symbol: 'text', ts: 'timestamptz'");
    const [[session, rows, loaded]] = await judgeIntraday("symbol", `date '${sessionOf(name)}'`);
    record(name, rows, loaded);
    if (loaded) await save("from bars", `${out}/parquet/${session}.parquet`);
  },

  /** A file must hold one session of the calendar after another, with none left out. */
  async history(names) {
    await stage(names, "parse_filename(filename, true) as symbol, *", "session: 'date'");
    const verdicts = await rowsOf(`
      with placed as (
        select symbol, ${SOUND} as sound, nth - bars.rowid as shift from bars left join hours using (session))
      select symbol, count(*)::int, bool_and(sound is true and shift is not null) and min(shift) = max(shift)
      from placed group by symbol`);
    await settle(verdicts, "symbol", (symbol) => `${symbol}.csv`);
    const byMonth = "select *, date_trunc('month', session)::date as month from bars order by month, symbol, session";
    await save(byMonth, `${out}/parquet`, "month");
  },
};

for (const names of batches) {
  for (const name of names) receive(name);
  await LOADERS[shape](names);
}
writeManifest();
