/** Gives each bar the root and the month of its contract. */

import { groupBy } from "../../base/collections.ts";
import { monthOfContract } from "../../base/contracts.ts";
import type { Day } from "../../base/day.ts";
import { dayNumber } from "../../table/duckdb.ts";
import { columnsOf } from "../../table/table.ts";
import { selectRows } from "../actions/table.ts";
import type { Computation } from "../kind.ts";
import type { Patterns } from "./names.ts";
import { rootsOf } from "./names.ts";

const COLUMNS = columnsOf({ _symbol: "text", _first: "date", _root: "text", _month: "double" });

/** For `Builder.isMadeFrom`. */
export function isContractOf({ contracts }: { contracts: Patterns }, root: string, symbol: string): boolean {
  return rootsOf(contracts, symbol).includes(root);
}

/** SQL for the bars that fit a root's pattern, with `_root` and `_month`, which is null where a symbol names none. */
export async function contractBars({
  settings: { from, contracts },
  connection,
  view,
}: Computation<{ from: string; contracts: Patterns }>): Promise<string> {
  const first = "date_trunc('month', session)::date";
  const found = await connection.runAndReadAll(`select distinct symbol, ${dayNumber(first)} from ${view(from)}`);
  const named = [...groupBy(found.getRowsJS() as [string, Day][], ([symbol]) => symbol)].flatMap(([symbol, own]) =>
    rootsOf(contracts, symbol).flatMap((root) =>
      own.map(([, day]) => [symbol, day, root, monthOfContract(symbol, day) ?? null]),
    ),
  );
  const names = await selectRows(connection, COLUMNS, named);
  return `select b.*, _root, _month from ${view(from)} b join (${names}) on _symbol = symbol and _first = ${first}`;
}
