import type { Field } from "../../decode/types.ts";
import { headerList } from "../../judge/fields.ts";
import { FEED_FIELDS } from "../../judge/ticks/feed.ts";

const PRICE = headerList("$, $ price, $_px_00, $ px, best $ price, best $, $s[0].price, $ price 1");
const SIZE = headerList(
  "$ size, $_sz_00, $ sz, $ amount, $ qty, $ quantity, $ volume, best $ qty, best $ size, $s[0].amount, $ size 1, $siz",
);

function headers(patterns: string[], ...words: string[]): string[] {
  return words.flatMap((word) => patterns.map((pattern) => pattern.replace("$", word)));
}

export function quoteFields(scale: number): Record<string, Field> {
  const price = (aliases: string[]): Field => ({ type: "number", aliases, nullable: true, scale });
  const size = (aliases: string[]): Field => ({ type: "number", aliases, nullable: true, optional: true });
  return {
    ...FEED_FIELDS,
    bid: price([...headers(PRICE, "bid"), "bp"]),
    ask: price([...headers(PRICE, "ask", "offer"), "ap"]),
    bid_size: size([...headers(SIZE, "bid"), "bs"]),
    ask_size: size([...headers(SIZE, "ask", "offer"), "as"]),
  };
}
