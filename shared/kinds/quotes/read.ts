import { remember } from "../../base/collections.ts";
import { inRegularHours } from "../../calendar/grid.ts";
import type { Session } from "../../calendar/types.ts";
import type { Arrival, Joiner, Judged } from "../../dataset/kind.ts";
import { verdict } from "../../dataset/rules.ts";
import type { Field } from "../../decode/types.ts";
import { priceJoiner } from "../../judge/prices/joiner.ts";
import { apartFrom, smallestFactor } from "../../judge/prices/levels.ts";
import type { Traits } from "../../judge/prices/place.ts";
import { FLAG, type RowRule, rowRules } from "../../judge/prices/row-rules.ts";
import type { RowJudge } from "../../judge/prices/slice-rules.ts";
import { type InOrder, judgePrices } from "../../judge/prices/slicing.ts";
import { fillPrices, forEachSliceOf, inTwoMembers, repeatFlagger, timesOfTicks } from "../../judge/ticks/rows.ts";
import { countOf } from "../../table/rows.ts";
import { quoteFields } from "./fields.ts";
import { QuotePreparer } from "./prepare.ts";
import { isOfExtendedHours, oddQuotes, quotedWhileClosed } from "./rules.ts";
import type { QuoteDataset, Sides } from "./settings.ts";
import { carryForward, meaningOfEmpty } from "./sides.ts";
import { isWide, LOOSE } from "./wide.ts";

const made = new Map<number, Record<string, Field>>();

export function readQuotes(arrival: Arrival<QuoteDataset>): Promise<Judged> {
  const { dataset } = arrival;
  const scale = dataset.settings.priceScale;
  const fields = remember(made, scale, () => quoteFields(scale));
  let last: QuotePreparer;
  const traits: Traits = {
    hasPreOpen: true,
    preparer() {
      last = new QuotePreparer(dataset.settings, dataset.rules["non-positive-price"].severity !== "error");
      return last;
    },
    mayDrop: ({ numbers: { ts, bid, ask } }, row, session) =>
      isOfExtendedHours(session, ts![row]!, bid![row]!, ask![row]!),
  };
  return judgePrices(arrival, fields, traits, (chunk) => judgeOfFile(chunk, last));
}

export function quoteJoiner(dataset: QuoteDataset): Joiner {
  const joiner = priceJoiner(dataset, (chunk) => quoteJudge(chunk, sidesOf(chunk), new Set()), { hasTies: true });
  if (dataset.settings.emptySide !== "unchanged") return joiner;
  return {
    ...joiner,
    // A part's first rows lack the side that the part before it left standing.
    join(pieces, overlapping) {
      const joined = joiner.join(pieces, overlapping);
      carryForward(joined.rows as Sides, 0, countOf(joined.rows));
      return joined;
    },
  };
}

function sidesOf({ numbers }: InOrder<QuoteDataset>): Sides {
  return { bid: numbers("bid"), ask: numbers("ask"), bid_size: numbers("bid_size"), ask_size: numbers("ask_size") };
}

function judgeOfFile(chunk: InOrder<QuoteDataset>, { isRecording, doubted }: QuotePreparer): RowJudge {
  const [sides, unclear] = [sidesOf(chunk), new Set<number>()];
  // A feed has both sides in every row.
  const stated = chunk.dataset.settings.emptySide ?? (isRecording ? "absent" : undefined);
  forEachSliceOf(chunk, (from, to) => {
    const meaning = stated ?? meaningOfEmpty(sides, from, to);
    if (meaning === "unchanged") carryForward(sides, from, to);
    else if (meaning === undefined) unclear.add(from);
  });
  const { rows, flags, decoded } = chunk;
  if (doubted.last > 0)
    for (const [i, row] of rows.entries()) if (doubted.has(decoded.lines[row]!)) flags[i]! |= IN_DOUBT.flag;
  return quoteJudge(chunk, sides, unclear);
}

const IN_DOUBT: RowRule = {
  rule: "sequence-gap",
  flag: FLAG.own << 1,
  names: ["quote that the vendor marks as after lost events", "quotes that the vendor marks as after lost events"],
};

/** `unclear` has the first row of each slice whose empty sides could mean two things. */
function quoteJudge(chunk: InOrder<QuoteDataset>, sides: Sides, unclear: Set<number>): RowJudge {
  const { dataset, flags, ts, room } = chunk;
  const { bid, ask, bid_size, ask_size } = sides;
  const times = timesOfTicks(chunk);
  const flagRepeats = repeatFlagger(chunk, times.ts_ns, Object.values(sides));
  const [mid, volume] = [room.take(Float64Array, ts.length), room.take(Float64Array, ts.length).fill(Number.NaN)];
  const jump = apartFrom(smallestFactor(dataset.rules));
  const common = rowRules("quote", (i) => `bids ${bid[i]} and asks ${ask[i]}`, volume);
  const sizes = (_: unknown, i: number): string =>
    `bids ${bid[i]} for ${bid_size[i]}, and asks ${ask[i]} for ${ask_size[i]}`;
  return {
    values: { ...times, ...sides },
    price: mid,
    volume,
    sizes: bid_size,
    priceVerb: "has its middle at",
    flag(session, from, to) {
      flagRepeats?.(from, to);
      const isOdd = fillMiddles(sides, mid, from, to);
      flagSides(flags, bid, bid_size, from, to);
      flagSides(flags, ask, ask_size, from, to);
      if (session) flagHours(chunk, sides, session, from, to);
      const isNoted = isOdd || unclear.has(from) || (session && ts[from]! < session.open);
      return { any: flagJumps(flags, mid, jump, from, to) | (isNoted ? FLAG.noted : 0), whole: false };
    },
    noted: (slice) => [
      ...quotedWhileClosed(slice),
      ...oddQuotes(dataset, sides, slice),
      ...(unclear.has(slice.from)
        ? verdict(dataset.rules, "one-sided-quotes", "many rows lack the bid and many the ask, while others have both")
        : []),
    ],
    rowRules: [
      ...Object.values({
        ...common,
        infinite: { ...common.infinite, evidence: sizes },
        negativeVolume: { ...common.negativeVolume, evidence: sizes },
      }),
      inTwoMembers("quote"),
      IN_DOUBT,
    ],
  };
}

/** Returns whether some quote is crossed, locked or wide. */
function fillMiddles({ bid, ask }: Sides, mid: Float64Array, from: number, to: number): boolean {
  let [isOdd, isLacking] = [false, false];
  for (let i = from; i < to; i++) {
    const middle = ask[i]! <= LOOSE * bid[i]! ? (bid[i]! + ask[i]!) / 2 : Number.NaN;
    mid[i] = middle;
    if (bid[i]! >= ask[i]!) isOdd = true;
    if (!Number.isNaN(middle)) continue;
    isLacking = true;
    if (isWide(bid[i]!, ask[i]!)) isOdd = true;
  }
  if (isLacking) fillPrices(mid, from, to);
  return isOdd;
}

function flagSides(flags: Uint16Array, price: Float64Array, size: Float64Array, from: number, to: number): void {
  for (let i = from; i < to; i++) {
    if (Math.abs(price[i]!) === Infinity || size[i] === Infinity) flags[i]! |= FLAG.infinite;
    if (price[i]! <= 0) flags[i]! |= FLAG.nonPositive;
    if (size[i]! < 0) flags[i]! |= FLAG.negativeVolume;
  }
}

function flagHours(
  { dataset, flags, ts }: InOrder<QuoteDataset>,
  { bid, ask }: Sides,
  session: Session,
  from: number,
  to: number,
): void {
  const offHours = dataset.settings.extendedHours === "keep" ? 0 : FLAG.outsideHours;
  for (let i = from; i < to; i++) {
    if (inRegularHours(session, ts[i]!) || flags[i]! & FLAG.wrongSession || Number.isNaN(ts[i])) continue;
    flags[i]! |= isOfExtendedHours(session, ts[i]!, bid[i]!, ask[i]!) ? offHours : FLAG.outsideExtended;
  }
}

/** Returns every flag that any of the rows then has. */
function flagJumps(flags: Uint16Array, mid: Float64Array, jump: number, from: number, to: number): number {
  let any = 0;
  for (let i = from, before = Number.NaN; i < to; before = mid[i++]!) {
    if (mid[i]! > 0 && (mid[i]! >= before * jump || before >= mid[i]! * jump)) flags[i]! |= FLAG.jump;
    any |= flags[i]!;
  }
  return any;
}
