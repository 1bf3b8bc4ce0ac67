import { formatDay, NO_DAY } from "../../base/day.ts";
import { fingerprintText } from "../../base/hash.ts";
import type { Arrival, Judged } from "../../dataset/kind.ts";
import type { Verdict } from "../../dataset/rules.ts";
import type { Settings } from "../../dataset/settings.ts";
import { type Decoded, type Field, UnreadableFile } from "../../decode/types.ts";
import { decodeArrival } from "../../judge/decode.ts";
import { type Fact, faultOf, judgeFacts, linesOfFacts } from "../../judge/facts.ts";
import { SYMBOL_FIELD } from "../../judge/fields.ts";
import { lineOf } from "../../judge/rules.ts";
import { decimalSymbols } from "../../judge/spellings.ts";
import { idReader } from "./ids.ts";

const UNIVERSE: Record<string, Field> = {
  symbol: SYMBOL_FIELD,
  valid_from: {
    type: "date",
    aliases: ["valid from", "start date", "from", "start", "date added", "added", "ipo date", "desde"],
    optional: true,
  },
  valid_to: {
    type: "date",
    aliases: ["valid to", "end date", "to", "end", "date removed", "removed", "delisted date", "hasta"],
    optional: true,
    nullable: true,
  },
};
const SECURITIES: Record<string, Field> = {
  ...UNIVERSE,
  security_id: {
    type: "text",
    aliases: ["security id", "permno", "composite figi", "figi", "sid", "isin", "id"],
    optional: true,
  },
};

export async function readListings(arrival: Arrival): Promise<Judged> {
  const settings: Settings & { exclusiveEnd?: boolean } = arrival.dataset.settings;
  const isMaster = settings.kind === "securities";
  const decoded = await decodeArrival(arrival, isMaster ? SECURITIES : UNIVERSE);
  // A file for each security, with its tickers in a column, is named after the security.
  const fileId = isMaster && !decoded.texts.security_id && decoded.texts.symbol ? arrival.path.symbol : undefined;
  if (isMaster && !decoded.texts.security_id && fileId === undefined) throw lacking("security_id");
  const { valid_from, valid_to } = decoded.numbers;
  if (!valid_from && !(fileId !== undefined && valid_to)) throw lacking("valid_from");

  const intervals = valid_from ? writtenIntervals(decoded, settings.exclusiveEnd ? 1 : 0) : chainedIntervals(decoded);
  const topic = fileId === undefined ? 0 : fingerprintText(fileId) % 2 ** 31;
  const [idAt, ofSymbol] = [idReader(arrival.dataset, decoded), decimalSymbols(arrival.dataset, decoded)];
  const facts = intervals.map(({ row, from, to }): Fact => {
    const { id, verdicts: ofId } = idAt(row);
    const verdicts = [...faultOf(decoded, row), ...ofId, ...ofSymbol(row)];
    if (to < from) {
      const message = `${lineOf(decoded, row)} ends on ${formatDay(to)}, before it begins on ${formatDay(from)}`;
      verdicts.push(refusal(message));
    }
    const security = isMaster && { security_id: fileId ?? id ?? null };
    return { row, day: NO_DAY, topic, cells: { ...security, valid_from: from, valid_to: to }, verdicts };
  });
  return judgeFacts(arrival, decoded, facts, (slice) => (isMaster ? overlaps(decoded, slice) : []));
}

function lacking(column: string): UnreadableFile {
  const remedy = `Name it with columns: { ${column}: HEADER }.`;
  return new UnreadableFile("columns", `no column is recognised as ${column}`, remedy);
}

function refusal(message: string): Verdict {
  return { rule: "bad-interval", severity: "error", message };
}

interface Interval {
  row: number;
  from: number;
  /** NaN while it lasts. */
  to: number;
}

function writtenIntervals({ numbers }: Decoded, beyond: number): Interval[] {
  const lastDay = (row: number): number => (numbers.valid_to?.[row] ?? Number.NaN) - beyond;
  return Array.from(numbers.valid_from!, (from, row) => ({ row, from, to: lastDay(row) }));
}

/** The first row is the day of listing, and each later one the last day under its ticker. */
function chainedIntervals({ numbers }: Decoded): Interval[] {
  const days = numbers.valid_to!;
  const firstDay = (row: number): number => (row === 1 ? days[0]! : days[row - 1]! + 1);
  return Array.from(days.subarray(1), (to, i) => ({ row: i + 1, from: firstDay(i + 1), to }));
}

/** A ticker means one security at a time. */
function overlaps(decoded: Decoded, slice: Fact[]): Verdict[] {
  const from = ({ cells }: Fact): number => cells.valid_from as number;
  const inTime = slice.toSorted((a, b) => from(a) - from(b));
  const clash = inTime.findIndex((fact, i) => i > 0 && !((inTime[i - 1]!.cells.valid_to as number) < from(fact)));
  if (clash < 0) return [];
  const [first, second] = [inTime[clash - 1]!, inTime[clash]!];
  const holder = ({ cells, row }: Fact): string => `${cells.security_id} (${lineOf(decoded, row)})`;
  const message = `${holder(first)} and ${holder(second)} both hold the ticker on ${formatDay(from(second))}`;
  return [{ ...refusal(message), lines: linesOfFacts(decoded, [first, second]) }];
}
