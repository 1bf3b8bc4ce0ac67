import { remember } from "../../base/collections.ts";
import { sizeOf } from "../../base/content.ts";
import { type Day, formatDay, LAST_DAY } from "../../base/day.ts";
import { some } from "../../base/text.ts";
import { sessionOn } from "../../calendar/grid.ts";
import type { Arrival, Judged } from "../../dataset/kind.ts";
import { type SliceVersion, sliceKey } from "../../dataset/provenance.ts";
import { type Verdict, verdict } from "../../dataset/rules.ts";
import { type Decoded, type DecodeOptions, FAULT, type Field, UnreadableFile } from "../../decode/types.ts";
import { decodeArrival } from "../../judge/decode.ts";
import { type Fact, faultOf, judgeFacts, textAt } from "../../judge/facts.ts";
import { DATE_FIELD, SYMBOL_FIELD } from "../../judge/fields.ts";
import { lastDayOf, nothing } from "../../judge/judged.ts";
import { lineOf } from "../../judge/rules.ts";
import type { Slice } from "../../table/rows.ts";
import { currencyOf, judgeCurrency, levelOf } from "./currency.ts";
import { VOUCHED } from "./remarks.ts";
import { type ActionDataset, isPossible, TOPICS, type ActionType as Type } from "./settings.ts";
import { vouchedRows } from "./vouched.ts";
import { directed, readRatio, typeOf } from "./words.ts";

/** An action as a row states it. Its type is undefined if that is not known. */
type Action = { type: Type | undefined; value: number };

const number = (...aliases: string[]): Field => ({ type: "number", aliases, optional: true, nullable: true });

const FIELDS: Record<string, Field> = {
  symbol: SYMBOL_FIELD,
  ex_date: {
    type: "date",
    aliases: ["ex date", "ex dividend date", "execution date", "effective date", ...DATE_FIELD.aliases],
  },
  type: { type: "text", aliases: ["type", "action", "action type", "event", "tipo"], optional: true },
  value: number("value", "amount", "valor", "importe"),
  numerator: number("numerator", "split to"),
  denominator: number("denominator", "split from"),
  split: number("split", "stock splits", "splits", "split ratio", "split coefficient", "split factor", "ratio"),
  dividend: number("dividend", "dividends", "dividend amount", "ex-dividend", "cash amount", "div cash", "dividendo"),
  currency: {
    type: "text",
    aliases: ["currency", "currency code", "ccy", "moneda", "divisa"],
    optional: true,
    nullable: true,
  },
};

/** For a second reading, of the cells that are no numbers. */
const AS_WRITTEN: Record<string, Field> = {
  ...FIELDS,
  value: { ...FIELDS.value!, type: "text" },
  split: { ...FIELDS.split!, type: "text" },
};

/** The types that may have a column of their own. */
const IN_COLUMNS = ["dividend", "split"] as const;

/** The ways in which a file can state actions. Naming a column of one rules out the others. */
const FORMS = [["value"], ["numerator", "denominator"], ["split", "dividend"]];

export async function readActions(arrival: Arrival<ActionDataset>): Promise<Judged> {
  const { type, ...named } = arrival.dataset.settings.columns ?? {};
  const constant = typeof type === "object" && type && "constant" in type ? (type.constant as Type) : undefined;
  const columns = { ...named, type: constant ? null : type } as NonNullable<DecodeOptions["columns"]>;
  const chosen = FORMS.filter((form) => form.some((name) => columns[name]));
  if (chosen.length > 0) for (const name of FORMS.filter((form) => !chosen.includes(form)).flat()) columns[name] = null;
  // To name only the splits of a price file is to ask for only those.
  if (columns.split || columns.dividend) for (const name of IN_COLUMNS) columns[name] ??= null;

  const decoded = await decodeArrival(arrival, FIELDS, { columns }).catch((error) => {
    // A company that never split has a list with no rows.
    if (error instanceof UnreadableFile && error.rule === "empty-file" && sizeOf(arrival.bytes) > 0) return undefined;
    throw error;
  });
  if (!decoded) return { ...nothing(new Map(), []), sessions: spanOf([]) };
  if (decoded.faults.includes(FAULT.unreadable))
    readRatios(decoded, await decodeArrival(arrival, AS_WRITTEN, { columns }), constant);

  const statedIn = statements(decoded, constant);
  const facts: Fact[] = [];
  for (let row = 0; row < decoded.rows; row++) {
    const day = decoded.numbers.ex_date![row]!;
    const fault = faultOf(decoded, row);
    const stated = statedIn(row);
    if (stated.length === 0 && fault.length > 0) stated.push({ type: undefined, value: Number.NaN });
    for (const { type, value: written } of stated) {
      const value = type === "split" ? directed(written, textAt(decoded, "type", row) ?? "") : written;
      const verdicts = fault.length > 0 ? fault : judgeAction(decoded, row, type, value);
      const topic = TOPICS.indexOf(type);
      facts.push({ row, day, topic, cells: { type: type ?? null, value }, verdicts });
    }
  }

  const vouched = await vouchedRows(decoded, facts, (more) =>
    decodeArrival(arrival, { ...FIELDS, ...more }, { columns }),
  );
  const judged = judgeSlices(arrival, decoded, facts, vouched);
  // A price file reaches beyond its first and last action.
  const days = decoded.numbers.ex_date!;
  return { ...judged, sessions: spanOf(days), lastDay: lastDayOf(days, arrival) };
}

/** A list with no rows is taken for a rolling one on a quiet day: all that it had has rolled off. */
function spanOf(days: Iterable<Day>): [Day, Day] {
  const known = Float64Array.from(days)
    .filter((day) => Math.abs(day) <= LAST_DAY)
    .sort();
  return [known[0] ?? LAST_DAY, known.at(-1) ?? LAST_DAY];
}

/** Mends the rows of `decoded` whose only fault is a split's ratio that is written as one, such as 3:2. */
function readRatios(decoded: Decoded, written: Decoded, constant: Type | undefined): void {
  for (let row = 0; row < decoded.rows; row++) {
    if (decoded.faults[row] !== FAULT.unreadable || written.faults[row] !== FAULT.none) continue;
    const isSplit = (constant ?? typeOf(textAt(decoded, "type", row) ?? "")) === "split";
    const field = isSplit && decoded.numbers.value ? "value" : "split";
    const ratio = readRatio(textAt(written, field, row) ?? "");
    if (Number.isNaN(ratio)) continue;
    decoded.numbers[field]![row] = ratio;
    decoded.faults[row] = FAULT.none;
  }
}

function judgeSlices(arrival: Arrival<ActionDataset>, decoded: Decoded, facts: Fact[], vouched: Set<number>): Judged {
  const { dataset } = arrival;
  const paidIn = ({ row, cells }: Fact): string | undefined =>
    cells.type === "split" ? undefined : currencyOf(textAt(decoded, "currency", row));
  const slices = new Map<string, Pick<SliceVersion, "level" | "volume" | "shape">>();
  const bySymbol = new Map<string, Set<string>>();
  const judge = (): Judged =>
    judgeFacts(arrival, decoded, facts, (slice) => {
      const [first] = slice as (Fact & Slice)[];
      const [currencies, seen] = [
        slice.flatMap((fact) => paidIn(fact) ?? []),
        remember(bySymbol, first!.symbol, () => new Set()),
      ];
      for (const currency of currencies) seen.add(currency);
      const isVouched = first!.cells.type === "dividend" && vouched.has(first!.row);
      const shape = Math.fround(first!.cells.value as number) || undefined;
      slices.set(sliceKey(first!), { level: levelOf(currencies[0]), volume: isVouched ? VOUCHED : 0, shape });
      return [
        ...judgeExDate(dataset, decoded, slice),
        ...currencies.flatMap((own) => judgeCurrency(dataset, own, seen)),
      ];
    });
  // The first pass learns each symbol's currencies, from the rows that the settings let through.
  const first = judge();
  const judged = [...bySymbol.values()].some(({ size }) => size > 1) ? judge() : first;
  for (const { versions } of judged.byPartition!.values())
    for (const version of versions) Object.assign(version, slices.get(sliceKey(version)));
  return judged;
}

/** What each row states, by the form that the file has. */
function statements(decoded: Decoded, constant: Type | undefined): (row: number) => Action[] {
  const { value, numerator, denominator, split, dividend } = decoded.numbers;
  if (value && (constant || decoded.texts.type)) {
    return (row) => {
      const type = constant ?? typeOf(textAt(decoded, "type", row) ?? "");
      return isNone(type, value[row]!) ? [] : [{ type, value: value[row]! }];
    };
  }
  if (numerator && denominator) {
    const isOneForOne = (row: number): boolean => numerator[row] === denominator[row] && numerator[row] !== 0;
    return (row) => (isOneForOne(row) ? [] : [{ type: "split", value: numerator[row]! / denominator[row]! }]);
  }
  if (split || dividend) {
    const stated = (type: Type, value = Number.NaN): Action[] =>
      Number.isNaN(value) || isNone(type, value) || (constant ?? type) !== type ? [] : [{ type, value }];
    return (row) => IN_COLUMNS.flatMap((type) => stated(type, decoded.numbers[type]?.[row]));
  }
  throw new UnreadableFile(
    "columns",
    `no columns are recognised as actions: the file's columns are ${some(decoded.layout.headers, String, 20)}`,
    "Under columns, name type and value, or numerator and denominator, or split and dividend. type: { constant: dividend } stands for a column.",
  );
}

function isNone(type: Type | undefined, value: number): boolean {
  return type !== undefined && type !== "delisting" && (value === 0 || (type === "split" && value === 1));
}

const OF_OTHER_TYPE =
  "If it changes no price, list the types to load under where. If it is one of those four by another name, with the same kind of value, give its rows a dataset with where and columns: { type: { constant: TYPE } }.";

function judgeAction(decoded: Decoded, row: number, type: Type | undefined, value: number): Verdict[] {
  const refuse = (rule: Verdict["rule"], what: string): Verdict[] => [
    { rule, severity: "error", message: `${lineOf(decoded, row)}: ${what}` },
  ];
  if (!type) {
    const written = JSON.stringify(textAt(decoded, "type", row)?.slice(0, 40));
    const [own] = refuse("bad-value", `the type ${written} is none of split, dividend, spinoff and delisting`);
    return [{ ...own!, remedy: OF_OTHER_TYPE }];
  }
  if (Number.isNaN(value)) return refuse("missing-values", `the ${type} has no value`);
  if (value < 1 && /forward/i.test(textAt(decoded, "type", row) ?? ""))
    return refuse("bad-value", `a forward split of ${value} would leave fewer shares`);
  if (isPossible(type, value)) return [];
  return refuse("bad-value", `a ${type} of ${value}: it must be positive and finite`);
}

/** The rules about one symbol's actions of one type on one day. */
function judgeExDate({ calendar, rules }: ActionDataset, decoded: Decoded, slice: Fact[]): Verdict[] {
  const { day, cells } = slice[0]!;
  const values = some(slice, (fact) => `${fact.cells.value} (${lineOf(decoded, fact.row)})`);
  const several = `${slice.length} ${cells.type}s on one day: ${values}`;
  const conflict = slice.length > 1 ? verdict(rules, "conflicting-actions", several) : [];
  const closed = day >= calendar.first && day <= calendar.last && !sessionOn(calendar, day);
  if (!closed) return conflict;
  const message = `${calendar.name} was closed on ${formatDay(day)}: the ${cells.type}, ${values}, applies from the next session`;
  return [...conflict, ...verdict(rules, "closed-ex-date", message)];
}
