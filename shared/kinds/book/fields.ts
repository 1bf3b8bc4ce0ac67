import type { Field } from "../../decode/types.ts";
import { headerList } from "../../judge/fields.ts";
import { FEED_FIELDS } from "../../judge/ticks/feed.ts";

/** Which cells a row needs depends on its action. */
function cell(type: Field["type"], headers: string, more: Partial<Field> = {}): Field {
  return { type, aliases: headerList(headers), nullable: true, ...more };
}

export function bookFields(scale: number): Record<string, Field> {
  const optional = true;
  return {
    ...FEED_FIELDS,
    action: cell("text", "action, update_type, event type, event, message type, type", { optional, nullable: false }),
    side: cell("text", "side, direction"),
    price: cell("number", "price, px", { scale }),
    size: cell("number", "size, amount, quantity, qty, shares, volume"),
    order_id: cell("integer", "order_id, order, order number, order reference", { optional }),
    snapshot: cell("text", "is_snapshot, snapshot", { optional }),
    sequence: cell("number", "sequence, sequence number, seq num, seq, last_update_id", { optional }),
    previous: cell("number", "pu, previous sequence, prev seq num", { optional }),
  };
}
