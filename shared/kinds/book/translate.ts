/** A vendor's rows as a book's events. */

import type { Room } from "../../base/room.ts";
import { quote } from "../../decode/messages.ts";
import { type Block, FAULT } from "../../decode/types.ts";
import { type Feed, MARK } from "../../judge/ticks/feed.ts";
import type { Texts } from "../../table/rows.ts";
import { ACTION, ACTIONS, HAS, NEEDS, SIDES } from "./events.ts";
import type { BookSettings } from "./settings.ts";
import { isLobsterSide, lobsterType, meaningOfAction, meaningOfSide, meaningOfTruth } from "./words.ts";

/** LOBSTER's types for a trade with a hidden order, and for an auction's cross. */
const [HIDDEN, CROSS] = [5, 6];

const OF_TRADES = "If these are price levels, set columns: { action: null }. If they are trades, set kind: trades.";

/** Gives `action` and `side` the lake's words, marks snapshots, and empties the cells that mean nothing to an action. */
export function translate(block: Block, marks: Uint16Array, settings: BookSettings, feed: Feed, room: Room): void {
  const { rows, faults, lines, texts } = block;
  const { price, size, order_id: high } = block.numbers as Record<"price" | "size", Float64Array> & Block["numbers"];
  const low = block.nanos.order_id;
  const words = texts.action ?? { values: ["set"], codes: room.take(Int32Array, rows) };
  const { side: sideWords, snapshot: snapshots } = texts as { side: Texts; snapshot?: Texts };
  const meanings = words.values.map((word) => meaningOfAction(settings, word, high !== undefined));
  const types = words.values.map((word) => lobsterType(settings, word));
  const sides = sideWords.values.map((word) => meaningOfSide(settings, word));
  const areLobsters = sideWords.values.map(isLobsterSide);
  const truths = snapshots?.values.map(meaningOfTruth);
  const [action, side] = [room.take(Int32Array, rows).fill(ACTION.none), room.take(Int32Array, rows).fill(-1)];

  const refuse = (row: number, what: string, remedy: string): void => {
    const line = lines[row]!;
    feed.refuse(({ placeOf }) => `${placeOf(line)} ${what}`, remedy);
  };
  const unknown = (row: number, name: string, { values, codes }: Texts, example: string): void => {
    const word = quote(values[codes[row]!]!);
    refuse(
      row,
      `has the ${name} ${word}, which is not known`,
      `Say what it means, as in words: { ${name}: { ${word}: ${example} } }.`,
    );
  };
  if (!texts.action && settings.columns?.action !== null) {
    if (high) refuse(0, "has an order and no action", "Name that column with columns: { action: HEADER }.");
    else if (!snapshots && sideWords.values.some((word) => /^(buy|sell)$/i.test(word)))
      refuse(0, "has a side of buy or sell and no action, as a trade has", OF_TRADES);
  }

  for (let row = 0; row < rows; row++) {
    if (marks[row]! & MARK.skipped) continue;
    const [code, sideCode] = [words.codes[row]!, sideWords.codes[row]!];
    const [meaning, type] = [meanings[code], types[code]];
    const isSnapshot = snapshots && snapshots.codes[row]! >= 0 ? truths![snapshots.codes[row]!] : false;
    const own = sideCode < 0 ? -1 : sides[sideCode];
    if (marks[row]! & (MARK.noOrder | MARK.topOnly))
      refuse(
        row,
        "is a record of Databento that is not of a whole book of orders",
        "Get the schema mbo, or load this file with kind: quotes.",
      );
    else if (!meaning || (type && type < CROSS && !areLobsters[sideCode])) unknown(row, "action", words, "add");
    else if (own === undefined && !(type && type >= CROSS)) unknown(row, "side", sideWords, "bid");
    else if (isSnapshot === undefined)
      refuse(
        row,
        "says neither true nor false of being a snapshot",
        "Name the right column with columns: { snapshot: HEADER }, or null.",
      );
    else if (!high && NEEDS[ACTION[meaning as "add"]]! & HAS.order)
      refuse(
        row,
        `has the action ${quote(words.values[code]!)} and no column for its order`,
        "Name it with columns: { order_id: HEADER }. If sizes are the totals of price levels, give that action as set under words.",
      );
    else {
      if (isSnapshot || meaning === "snapshot") marks[row]! |= MARK.snapshot;
      if (meaning === "delete") size[row] = high ? size[row] || Number.NaN : 0;
      const name =
        meaning === "snapshot" ? (high ? "add" : "set") : meaning === "delete" ? (high ? "cancel" : "set") : meaning;
      action[row] = ACTION[name];
      // LOBSTER gives the side of the order that rested, and a trade has that of the one that took it.
      side[row] = type === HIDDEN ? 1 - own! : type && type >= CROSS ? -1 : own!;
      const isBare = name === "clear" || name === "gap" || name === "none" || name === "halt";
      if (isBare) [side[row], price[row], size[row]] = [-1, Number.NaN, Number.NaN];
      const isNobodys = name === "trade" && (type !== undefined || (high?.[row] === 0 && low![row] === 0));
      if (high && (isBare || name === "set" || isNobodys)) high[row] = Number.NaN;
      const has =
        (side[row]! < 0 ? 0 : HAS.side) |
        (Number.isNaN(price[row]) ? 0 : HAS.price) |
        (Number.isNaN(size[row]) ? 0 : HAS.size) |
        (high && !Number.isNaN(high[row]) ? HAS.order : 0);
      if (NEEDS[action[row]!]! & ~has) faults[row] = FAULT.missing;
    }
  }
  texts.action = { values: ACTION_NAMES, codes: action };
  texts.side = { values: SIDE_NAMES, codes: side };
}

const [ACTION_NAMES, SIDE_NAMES]: [string[], string[]] = [[...ACTIONS], [...SIDES]];
