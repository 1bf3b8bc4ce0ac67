import { sizeOf } from "../../base/content.ts";
import { formatDay } from "../../base/day.ts";
import { some } from "../../base/text.ts";
import { sessionOn } from "../../calendar/grid.ts";
import type { Arrival, Judged } from "../../dataset/kind.ts";
import { type Verdict, verdict } from "../../dataset/rules.ts";
import { type Decoded, type DecodeOptions, type Field, UnreadableFile } from "../../decode/types.ts";
import { decodeArrival } from "../../judge/decode.ts";
import { type Fact, faultOf, judgeFacts, textAt } from "../../judge/facts.ts";
import { DATE_FIELD, SYMBOL_FIELD } from "../../judge/fields.ts";
import { lastDayOf, nothing } from "../../judge/judged.ts";
import { lineOf } from "../../judge/rules.ts";
import { type ActionDataset, TYPES } from "./settings.ts";

type Type = (typeof TYPES)[number];

/** An action as a row states it. Its type is undefined if that is neither of the two. */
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
  split: number("split", "stock splits", "splits", "split ratio", "split coefficient", "split factor"),
  dividend: number("dividend", "dividends", "dividend amount", "ex-dividend", "cash amount", "div cash", "dividendo"),
};

/** The ways in which a file can state actions. Naming a column of one rules out the others. */
const FORMS = [["value"], ["numerator", "denominator"], ["split", "dividend"]];

export async function readActions(arrival: Arrival<ActionDataset>): Promise<Judged> {
  const { type, ...named } = arrival.dataset.settings.columns ?? {};
  const constant = typeof type === "object" && type && "constant" in type ? (type.constant as Type) : undefined;
  const columns = { ...named, type: constant ? null : type } as NonNullable<DecodeOptions["columns"]>;
  const chosen = FORMS.filter((form) => form.some((name) => columns[name]));
  if (chosen.length > 0) for (const name of FORMS.filter((form) => !chosen.includes(form)).flat()) columns[name] = null;
  // To name only the splits of a price file is to ask for only those.
  if (columns.split || columns.dividend) for (const name of TYPES) columns[name] ??= null;

  const decoded = await decodeArrival(arrival, FIELDS, { columns }).catch((error) => {
    // A company that never split has a list with no rows.
    if (error instanceof UnreadableFile && error.rule === "empty-file" && sizeOf(arrival.bytes) > 0) return undefined;
    throw error;
  });
  if (!decoded) return nothing(new Map(), []);

  const statedIn = statements(decoded, constant);
  const facts: Fact[] = [];
  for (let row = 0; row < decoded.rows; row++) {
    const day = decoded.numbers.ex_date![row]!;
    const fault = faultOf(decoded, row);
    const stated = statedIn(row);
    if (stated.length === 0 && fault.length > 0) stated.push({ type: undefined, value: Number.NaN });
    for (const { type, value } of stated) {
      const verdicts = fault.length > 0 ? fault : judgeAction(decoded, row, type, value);
      const topic = type ? TYPES.indexOf(type) : TYPES.length;
      facts.push({ row, day, topic, cells: { type: type ?? null, value }, verdicts });
    }
  }

  const judged = judgeFacts(arrival, decoded, facts, (slice) => judgeExDate(arrival.dataset, decoded, slice));
  // A price file goes on past its last action.
  return { ...judged, lastDay: lastDayOf(decoded.numbers.ex_date!, arrival) };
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
    return (row) => TYPES.flatMap((type) => stated(type, decoded.numbers[type]?.[row]));
  }
  throw new UnreadableFile(
    "columns",
    `no columns are recognised as actions: the file's columns are ${some(decoded.layout.headers, String, 20)}`,
    "Under columns, name type and value, or numerator and denominator, or split and dividend. type: { constant: dividend } stands for a column.",
  );
}

function isNone(type: Type | undefined, value: number): boolean {
  return type !== undefined && (value === 0 || (type === "split" && value === 1));
}

function typeOf(text: string): Type | undefined {
  const words = text.toLowerCase().replace(/[^a-z]/g, "");
  if (/^(stock|reverse|forward|contra)?splits?$/.test(words)) return "split";
  return /^(cash|special|regular)?div(idends?|idendo)?$/.test(words) ? "dividend" : undefined;
}

function judgeAction(decoded: Decoded, row: number, type: Type | undefined, value: number): Verdict[] {
  const refuse = (rule: Verdict["rule"], what: string): Verdict[] => [
    { rule, severity: "error", message: `${lineOf(decoded, row)}: ${what}` },
  ];
  if (!type) {
    const written = JSON.stringify(textAt(decoded, "type", row)?.slice(0, 40));
    return refuse("bad-value", `the type ${written} is neither split nor dividend`);
  }
  if (Number.isNaN(value)) return refuse("missing-values", `the ${type} has no value`);
  if (value > 0 && value < Infinity) return [];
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
