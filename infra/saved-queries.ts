import { tableName } from "../shared/config/resolve.ts";
import type { Table } from "../shared/table/table.ts";

const BAR_COLUMNS = ["symbol", "ts", "open", "high", "low", "close", "volume", "session"];

/** By title. Each filters as its table is partitioned, so they are also examples of that. */
export function savedQueries(dataset: string, { columns, unit }: Table): Record<string, string> {
  const table = `"${tableName(dataset)}"`;
  const isBars = BAR_COLUMNS.every((name) => columns.some((column) => column.name === name));
  if (!isBars || unit === "all") return { "some rows": `select * from ${table} limit 100` };
  const since = "current_date - interval '30' day";
  const recent = `session >= ${since}${unit === "month" ? `\n  and month >= date_format(${since}, '%Y-%m')` : ""}`;
  return {
    "rows per session": `select session, count(distinct symbol) as symbols, count(*) as bars
from ${table}
where ${recent}
group by session
order by session desc`,
    "daily bars": `select symbol, session, min_by(open, ts) as open, max(high) as high, min(low) as low,
  max_by(close, ts) as close, sum(volume) as volume
from ${table}
where ${recent}
group by symbol, session
order by symbol, session`,
    "most traded": `select symbol, sum(close * volume) as turnover
from ${table}
where ${recent}
group by symbol
order by turnover desc
limit 100`,
  };
}
