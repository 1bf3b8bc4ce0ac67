/** What a feature can take from a quote. */

import { keptColumns } from "../../../dataset/kept.ts";
import { identifier } from "../../../table/duckdb.ts";
import type { ColumnSpec } from "../../../table/table.ts";
import type { Input } from "../../kind.ts";
import { scaleOf } from "../context.ts";
import type { Scale } from "../settings.ts";

/** `sql` reads the columns of one quote. */
export type QuoteValue = ColumnSpec & { sql: string; scale: Scale };

const OF_A_QUOTE: [name: string, scale: Scale, sql?: string][] = [
  ["spread", "price", "ask - bid"],
  ["mid", "price", "(bid + ask) / 2"],
  ["imbalance", undefined, "(bid_size - ask_size) / nullif(bid_size + ask_size, 0)"],
  ["bid", "price"],
  ["ask", "price"],
  ["bid_size", "volume"],
  ["ask_size", "volume"],
];

/** A vendor's own column hides a computed one of its name. */
export function quoteValues({ kept }: Input): QuoteValue[] {
  return [
    ...keptColumns(kept).map((own) => ({ ...own, sql: identifier(own.name), scale: scaleOf(kept, own.name) })),
    ...OF_A_QUOTE.map(([name, scale, sql = name]): QuoteValue => ({ name, type: "double", sql, scale })),
  ];
}
