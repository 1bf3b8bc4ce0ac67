/** What `init` needs to know of quotes and books beyond what they share with trades. */

import { schemasOf } from "../../decode/dbn/schemas.ts";
import type { Block, Field } from "../../decode/types.ts";
import type { PriceSettings } from "../../judge/prices/settings.ts";
import { bookFields } from "../../kinds/book/fields.ts";
import { BookPreparer } from "../../kinds/book/prepare.ts";
import { quoteFields } from "../../kinds/quotes/fields.ts";
import { QuotePreparer } from "../../kinds/quotes/prepare.ts";
import type { Kind, Reading } from "./draft.ts";

export const FIELDS_OF = { quotes: quoteFields(1), book: bookFields(1) } satisfies Record<
  string,
  Record<string, Field>
>;

export function isFeed(kind: Kind): kind is keyof typeof FIELDS_OF {
  return kind in FIELDS_OF;
}

/** Gives a block's rows the times at which a run would store them, and one `price` each. A run reports what is wrong. */
export function asTicks(kind: keyof typeof FIELDS_OF, { where, columns }: Reading): (block: Block) => Block {
  const settings = { priceScale: 1, where, columns } as PriceSettings;
  if (kind === "book") {
    const preparer = new BookPreparer(settings);
    return (block) => preparer.prepare(block);
  }
  const preparer = new QuotePreparer(settings, false);
  return (read) => {
    const block = preparer.prepare(read);
    const { ts, bid, ask } = block.numbers as Record<"ts" | "bid" | "ask", Float64Array>;
    return { ...block, numbers: { ts, price: bid.map((price, row) => (Number.isNaN(price) ? ask[row]! : price)) } };
  };
}

const SCHEMA_IN_NAME = /(?<![a-z])(c?mbp-10?|tc?bbo|c?bbo-1[sm]|mbo)(?![a-z\d])/;

/** Databento's schemas of quotes have the same columns, and different rows. `start` is that of the file's bytes. */
export function schemaOf(name: string, start: Buffer): string | undefined {
  if (start.toString("latin1", 0, 3) === "DBN" && start.length > 26)
    return schemasOf(3).get(start.readUInt16LE(24))?.name;
  return SCHEMA_IN_NAME.exec(name.split("/").at(-1)!)?.[0];
}
