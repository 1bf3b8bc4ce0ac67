/** What a feature can take from a quote. */

import { keptColumns } from "../../../dataset/kept.ts";
import type { Settings } from "../../../dataset/settings.ts";
import { midOf } from "../../../kinds/quotes/wide.ts";
import { identifier } from "../../../table/duckdb.ts";
import type { ColumnSpec } from "../../../table/table.ts";
import type { Input } from "../../kind.ts";
import { scaleOf } from "../context.ts";
import type { Scale } from "../settings.ts";

/** `sql` reads the columns of one quote. */
export type QuoteValue = ColumnSpec & { sql: string; scale: Scale };

const ofAQuote = (mid: string): [name: string, scale: Scale, sql?: string][] => [
  ["spread", "price", "ask - bid"],
  ["mid", "price", mid],
  ["imbalance", undefined, "(bid_size - ask_size) / nullif(bid_size + ask_size, 0)"],
  ["bid", "price"],
  ["ask", "price"],
  ["bid_size", "volume"],
  ["ask_size", "volume"],
];

/** A vendor's own column hides a computed one of its name. */
export function quoteValues({ kept, settings }: Input): QuoteValue[] {
  return [
    ...keptColumns(kept).map((own) => ({ ...own, sql: identifier(own.name), scale: scaleOf(kept, own.name) })),
    ...ofAQuote(midOf(settings as Settings)).map(
      ([name, scale, sql = name]): QuoteValue => ({ name, type: "double", sql, scale }),
    ),
  ];
}
