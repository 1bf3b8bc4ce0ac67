/** Ties that trust should not settle: the trusted vendor's close is far off the symbol's last, and another's is not. */

import type { DuckDBConnection } from "@duckdb/node-api";
import { type Day, formatDay } from "../../base/day.ts";
import { shellWord } from "../../base/text.ts";
import { rounded } from "../../judge/prices/levels.ts";
import { dayNumber } from "../../table/duckdb.ts";
import type { DerivedProblem } from "../kind.ts";
import type { GoldenSettings } from "./settings.ts";
import { GOLDEN_BARS, OFFERS, TIE } from "./vote.ts";

const DISPUTES = '"disputed bars"';

/** SQL for the `symbol` and `slot` of the bars that are left out. */
export const LEFT_OUT = `from ${DISPUTES} where not is_doubt`;

/** Closes this many times apart are no two readings of one price. */
const FAR = 1.15;

/** With no last close to go by, trust settles no tie between closes this many times apart. */
const FAR_WITH_NO_PAST = 1.5;

/** The rival must be this many times nearer to the last close, in logarithms. */
const NEARER = 2;

/** How many days back the last close may lie. Intraday bars are many, and look only over a long weekend. */
export function daysBack({ shape }: GoldenSettings): number {
  return shape.table.unit === "day" ? 4 : 28;
}

/**
 * An error for each symbol and session in dispute. Where only the rival had that last close, or there is none, the two
 * vendors may be on different bases throughout, which is one problem and not many: those are `doubts`, for `review` to weigh.
 */
export async function findDisputes(
  connection: DuckDBConnection,
  settings: GoldenSettings,
): Promise<Record<"problems" | "doubts", DerivedProblem[]>> {
  // DuckDB may work out a logarithm before it has dropped the rows that have none.
  const offLast = (close: string): string => `abs(ln(greatest(${close} / s.price, 1e-300)))`;
  await connection.run(`
    create temp table ${DISPUTES} as
    with chosen as (select symbol, slot, session, vendor, price, reason, offers ${GOLDEN_BARS} and price > 0),
    ties as (
      select c.*, o.vendor as rival, o.close as rival_price
      from chosen c join ${OFFERS} o using (symbol, slot)
      where starts_with(reason, '${TIE}') and o.close > 0 and greatest(o.close / price, price / o.close) > ${FAR}
    ),
    settled as (from chosen semi join ties using (symbol) anti join ties using (symbol, slot))
    select t.*, if(t.session - s.session <= ${daysBack(settings)}, s.price, null) as last_price,
      last_price is null or (s.offers = 1 and s.vendor = t.rival) as is_doubt
    from ties t asof left join settled s on s.symbol = t.symbol and t.slot > s.slot
    where if(last_price is null, greatest(rival_price / t.price, t.price / rival_price) > ${FAR_WITH_NO_PAST},
      ${NEARER} * ${offLast("rival_price")} < ${offLast("t.price")})`);
  const first = await connection.runAndReadAll(`
    select symbol, ${dayNumber("session")}, vendor, price, rival, rival_price, last_price, is_doubt from ${DISPUTES}
    qualify row_number() over (partition by symbol, session order by is_doubt, slot, rival) = 1 order by all`);
  const rows = first.getRowsJS() as Row[];
  const isDoubt = (row: Row): boolean => row[7];
  return { problems: rows.filter((row) => !isDoubt(row)).map(disputed), doubts: rows.filter(isDoubt).map(disputed) };
}

type Row = [string, Day, string, number, string, number, number | null, boolean];

function disputed([symbol, session, vendor, price, rival, rivalPrice, last, isKept]: Row): DerivedProblem {
  const after = last === null ? "with no undisputed close before it" : `after an undisputed close of ${rounded(last)}`;
  const message = `${vendor} has ${rounded(price)} and ${rival} has ${rounded(rivalPrice)}, ${after}. No majority settles it${isKept ? "" : ", and the bar is left out"}`;
  const remedy = `Take the wrong one out, as with: barlake retract ${vendor} ${formatDay(session)} --symbol ${shellWord(symbol)} --reason "why".`;
  return { session, symbol, rule: "disputed-close", severity: "error", message, remedy };
}
