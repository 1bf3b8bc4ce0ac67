import { halvesOf, isNullInteger, type Rows, type Texts } from "../../table/rows.ts";
import { ACTIONS, type Action, HAS, SIDES } from "./events.ts";

/** A book's columns, with actions and sides as their places in `ACTIONS` and `SIDES`, or -1. */
export interface Events {
  action: Int32Array;
  side: Int32Array;
  price: Float64Array;
  size: Float64Array;
  order: BigInt64Array;
}

export function eventsOf(rows: Rows): Events {
  const recoded = ({ values, codes }: Texts, known: readonly string[]): Int32Array => {
    const places = values.map((value) => known.indexOf(value as Action));
    return codes.map((code) => (code < 0 ? -1 : places[code]!));
  };
  return {
    action: recoded(rows.action as Texts, ACTIONS),
    side: recoded(rows.side as Texts, SIDES),
    price: rows.price as Float64Array,
    size: rows.size as Float64Array,
    order: rows.order_id as BigInt64Array,
  };
}

/** Gives the values that a row has, as the bits of `HAS`. */
export function valuesHeld({ side, price, size, order }: Events): (i: number) => number {
  const halves = halvesOf(order);
  return (i) =>
    (side[i]! < 0 ? 0 : HAS.side) |
    (Number.isNaN(price[i]) ? 0 : HAS.price) |
    (Number.isNaN(size[i]) ? 0 : HAS.size) |
    (isNullInteger(halves, i) ? 0 : HAS.order);
}
