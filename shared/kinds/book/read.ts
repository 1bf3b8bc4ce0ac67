import { remember } from "../../base/collections.ts";
import { count } from "../../base/text.ts";
import { inRegularHours, withinExtendedHours } from "../../calendar/grid.ts";
import type { Session } from "../../calendar/types.ts";
import type { Arrival, Joiner, Judged } from "../../dataset/kind.ts";
import { type Verdict, verdict } from "../../dataset/rules.ts";
import type { Field } from "../../decode/types.ts";
import { priceJoiner } from "../../judge/prices/joiner.ts";
import { crossesMidnight } from "../../judge/prices/overnight.ts";
import type { Traits } from "../../judge/prices/place.ts";
import type { JudgedSlice, RowRule } from "../../judge/prices/row-rules.ts";
import { FLAG, flagHours, flagPrice, linesAt, place, rowRules } from "../../judge/prices/row-rules.ts";
import type { RowJudge } from "../../judge/prices/slice-rules.ts";
import { type InOrder, judgePrices } from "../../judge/prices/slicing.ts";
import { fillPrices, inTwoMembers, repeatFlagger, timesOfTicks } from "../../judge/ticks/rows.ts";
import { countOf, halvesOf, NO_INTEGER, type Rows } from "../../table/rows.ts";
import { withWholeSnapshots } from "./cut-snapshot.ts";
import { ACTION, isTrade, LINKS, mayBeDropped, NUMBERING } from "./events.ts";
import { bookFields } from "./fields.ts";
import { type Misfits, Orders } from "./orders.ts";
import { BookPreparer } from "./prepare.ts";
import type { BookDataset } from "./settings.ts";
import { eventsOf } from "./stored.ts";

const made = new Map<number, Record<string, Field>>();

export async function readBook(arrival: Arrival<BookDataset>): Promise<Judged> {
  const { settings } = arrival.dataset;
  const fields = remember(made, settings.priceScale, () => bookFields(settings.priceScale));
  let preparer: BookPreparer;
  const traits: Traits = {
    hasPreOpen: true,
    preparer: () => {
      preparer = new BookPreparer(settings);
      return preparer;
    },
    anyHour: true,
    mayDrop: ({ texts, numbers }, row, session) =>
      mayBeDropped(texts.action!.codes[row]!) && withinExtendedHours(session, numbers.ts![row]!),
  };
  const ordersOf = follower(arrival.dataset);
  const judged = await judgePrices(arrival, fields, traits, (chunk) => {
    const none = noNumbers(chunk);
    return bookJudge(chunk, { ...valuesOf(chunk), ...preparer.links.resolve(chunk, none) }, none, ordersOf);
  });
  // No row will show that these messages came.
  const { messages } = preparer!.sequence;
  for (const { part, versions } of judged.byPartition?.values() ?? [])
    if (messages && versions.length === 0 && part.strays === 0) part.messages = messages;
  return judged;
}

function gapsIn(rows: Rows): (row: number) => boolean {
  const { action } = eventsOf(rows);
  return (row) => action[row] === ACTION.gap;
}

const JOINING = { hasTies: true, isOrdered: true, ignored: LINKS, implied: gapsIn };

export function bookJoiner(dataset: BookDataset): Joiner {
  const joinerOf = (rows: Rows, columns = dataset.columns): Joiner =>
    priceJoiner(
      { ...dataset, columns },
      (chunk) => bookJudge(chunk, rows, noNumbers(chunk), () => new Orders()),
      JOINING,
    );
  return {
    ...joinerOf({}),
    join(pieces, overlapping) {
      // Most books have no numbers, and their empty columns need not be copied.
      const isNumbered = pieces.some(({ rows }) => !(rows.message as Float64Array).every(Number.isNaN));
      const columns = dataset.columns.filter(({ name }) => isNumbered || !NUMBERING.includes(name));
      const joined = joinerOf({}, columns).join(withWholeSnapshots(pieces), overlapping);
      if (isNumbered) return joined;
      const none = new Float64Array(countOf(joined.rows)).fill(Number.NaN);
      return { ...joined, rows: { ...joined.rows, message: none, previous: none, shared: none } };
    },
    judge: (session, rows) => joinerOf(rows).judge(session, rows),
  };
}

type OrdersOf = (symbol: number, session: Session | undefined) => Orders;

/** A file's slices come by symbol and session. Where trading goes on through the night, so does the book. */
function follower({ calendar }: BookDataset): OrdersOf {
  let last: { symbol: number; session: Session | undefined; orders: Orders } | undefined;
  return (symbol, session) => {
    const before = last?.symbol === symbol ? last.session : undefined;
    const goesOn =
      before &&
      session &&
      (before.close === session.open || crossesMidnight(calendar, session)) &&
      calendar.sessions(before.day, session.day).length === 2;
    last = { symbol, session, orders: goesOn ? last!.orders : new Orders() };
    return last.orders;
  };
}

/** One such array serves for every empty column, since a session may have many millions of events. */
function noNumbers({ room, ts }: InOrder<BookDataset>): Float64Array {
  return room.take(Float64Array, ts.length).fill(Number.NaN);
}

function valuesOf({ numbers, texts, nanos, room, ts }: InOrder<BookDataset>): Rows {
  const [high, ids] = [numbers("order_id"), room.take(BigInt64Array, ts.length).fill(NO_INTEGER)];
  if (!high.every(Number.isNaN)) {
    const [low, halves] = [nanos("order_id"), halvesOf(ids)];
    for (let i = 0; i < high.length; i++) {
      if (Number.isNaN(high[i])) continue;
      halves[2 * i] = low[i]!;
      halves[2 * i + 1] = high[i]!;
    }
  }
  return {
    action: texts("action")!,
    side: texts("side")!,
    price: numbers("price"),
    size: numbers("size"),
    order_id: ids,
  };
}

const WHILE_CLOSED: RowRule = {
  rule: "closed-day",
  flag: FLAG.own << 1,
  names: ["trade on a day with no session", "trades on a day with no session"],
  remedy: () => "Check calendar and timezone, or add the day under calendars if the market did trade.",
};

/** Orders rest at any price and at any hour, so only trades say where the price and the session are. */
function bookJudge(chunk: InOrder<BookDataset>, values: Rows, volume: Float64Array, ordersOf: OrdersOf): RowJudge {
  const { dataset, flags, ts, room, symbol } = chunk;
  const events = eventsOf(values);
  const { action, price, size } = events;
  // Joined rows have their times already.
  const times = values.ts_ns ? { ts_ns: values.ts_ns as BigInt64Array } : timesOfTicks(chunk);
  const flagRepeats = repeatFlagger(chunk, times.ts_ns, Object.values(events));
  const traded = room.take(Float64Array, ts.length);
  const common = rowRules("event", (i) => `is at ${price[i]}`, size);
  const { outsideHours, outsideExtended } = rowRules("trade", String, size);
  let misfits: Misfits;
  return {
    values: { ...values, ...times },
    positional: LINKS,
    price: traded,
    volume,
    sizes: size,
    priceVerb: "trades at",
    flag(session, from, to) {
      let any = 0;
      flagRepeats?.(from, to);
      for (let i = from; i < to; i++) {
        flags[i]! |= flagPrice(price[i]!, Number.NaN, size[i]!, Number.NaN);
        traded[i] = isTrade(action[i]!) ? price[i]! : Number.NaN;
        const isPlaced = session && !(flags[i]! & FLAG.wrongSession) && !Number.isNaN(ts[i]);
        if (isPlaced && isTrade(action[i]!) && !inRegularHours(session, ts[i]!)) {
          const isKept = action[i] === ACTION.execute && dataset.settings.extendedHours === "drop";
          if (dataset.calendar.dayAt(ts[i]!) !== session.day) flags[i]! |= WHILE_CLOSED.flag;
          else flags[i]! |= flagHours(dataset, session, ts[i]!) & (isKept ? FLAG.outsideExtended : ~0);
        }
        any |= flags[i]!;
      }
      fillPrices(traded, from, to);
      misfits = ordersOf(symbol[from]!, session).replay(events, { ...values, ts }, from, to);
      // A row that cannot be read explains the events that miss it.
      const isNoted = misfits.gaps.rows + misfits.unknown.rows + misfits.earlier.rows > 0 && !(any & FLAG.fault);
      return { any: isNoted ? any | FLAG.noted : any, whole: false };
    },
    noted: (slice) => verdictsOn(dataset, slice, misfits),
    rowRules: [...Object.values({ ...common, outsideHours, outsideExtended }), WHILE_CLOSED, inTwoMembers("event")],
  };
}

function verdictsOn({ rules }: BookDataset, slice: JudgedSlice, { gaps, unknown, why, earlier }: Misfits): Verdict[] {
  const say = (
    rule: keyof typeof rules,
    { rows, first }: Misfits["gaps"],
    message: (at: string) => string,
  ): Verdict[] =>
    rows === 0 ? [] : verdict(rules, rule, message(place(slice, first[0]!)), { lines: linesAt(slice, first) });
  return [
    ...say(
      "sequence-gap",
      gaps,
      (at) =>
        `${count(gaps.rows, "gap")} in the vendor's sequence: the book is broken from ${at} until its next snapshot`,
    ),
    ...say("unknown-order", unknown, (at) => `${count(unknown.rows, "event")} that the book rules out: ${at} ${why}`),
    ...say(
      "earlier-orders",
      earlier,
      (at) =>
        `${count(earlier.rows, "event")} for unknown orders, from ${at} on: with no snapshot, the book lacks the orders from before its first row`,
    ),
  ];
}
