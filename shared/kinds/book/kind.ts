import type { Check } from "../../dataset/check.ts";
import type { Checked, SourcedKind } from "../../dataset/kind.ts";
import { about, valuesCheck } from "../../judge/checks.ts";
import { timeChecks } from "../../judge/prices/checks.ts";
import { PRICE_KIND } from "../../judge/prices/kind.ts";
import { TICK_COLUMNS, tickContract, withPreOpen } from "../../judge/ticks/contract.ts";
import { NO_INTEGER, textsOf } from "../../table/rows.ts";
import { columnsOf } from "../../table/table.ts";
import { lostFiles } from "./coverage.ts";
import { LINKS, NEEDS } from "./events.ts";
import { BOOK_KEYS, BOOK_RULES, type BookDataset } from "./settings.ts";
import { type Events, eventsOf, valuesHeld } from "./stored.ts";

export const book: SourcedKind<BookDataset> = {
  ...PRICE_KIND,
  keys: BOOK_KEYS,
  rules: BOOK_RULES,
  // Details are hashed by all their 64 bits.
  details: ["ts_ns", "order_id", ...LINKS],
  table: () => ({
    columns: columnsOf({
      ...TICK_COLUMNS,
      action: "text",
      side: "text",
      price: "double",
      size: "double",
      order_id: "integer",
      session: "date",
      message: "double",
      previous: "double",
      shared: "boolean",
      unfinished: "boolean",
    }),
    unit: "day",
  }),
  key: ["symbol", "ts"],
  rowName: "event",

  read: async (arrival) => (await import("./read.ts")).readBook(arrival),
  joiner: async (dataset) => (await import("./read.ts")).bookJoiner(dataset),
  judgeLoaded: lostFiles,
  contract(dataset, rows) {
    const faultAt = faultFinder(dataset, eventsOf(rows));
    return tickContract(dataset, rows, withPreOpen(dataset.calendar), (from, to, strict) => {
      let fault: string | undefined;
      for (let i = from; i < to && !fault; i++) fault = faultAt(i, strict);
      return fault;
    });
  },

  checks: (checked, now) => [
    eventValues(checked),
    ...timeChecks({ calendar: checked.dataset.calendar, outside: "anywhere" }, now),
  ],
  chartNotes: () => [],
};

function faultFinder({ rules }: BookDataset, events: Events): (i: number, strict: boolean) => string | undefined {
  const [{ action, price, size }, held] = [events, valuesHeld(events)];
  const mustBePositive = rules["non-positive-price"].severity === "error";
  return (i, strict) => {
    if (action[i]! < 0) return "has an unknown action";
    if (NEEDS[action[i]!]! & ~held(i)) return "lacks a value that its action needs";
    if (Math.abs(price[i]!) === Infinity || size[i]! < 0) return "has an impossible price or size";
    return strict && mustBePositive && price[i]! <= 0 ? "has a price of zero or less" : undefined;
  };
}

function eventValues({ dataset, overruled }: Checked<BookDataset>): Check {
  return valuesCheck({
    file(file, fail) {
      const { rows, numbers, texts } = file.frame;
      const [symbols, sessions] = [texts("symbol"), numbers("session")];
      const events = eventsOf({
        action: textsOf(texts("action")),
        side: textsOf(texts("side")),
        price: numbers("price"),
        size: numbers("size"),
        order_id: BigInt64Array.from(numbers("order_id"), (id) => (Number.isNaN(id) ? NO_INTEGER : 0n)),
      });
      const faultAt = faultFinder(dataset, events);
      for (let i = 0; i < rows; i++) {
        const fault = faultAt(i, true) && faultAt(i, !overruled(sessions[i]!, symbols[i]!));
        if (fault) fail(() => about(file, i, fault));
      }
    },
  });
}
