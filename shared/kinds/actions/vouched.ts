/** Finds the dividends that look like repeats, and that the adjusted close in the same price file applies all the same. */

import { groupBy } from "../../base/collections.ts";
import { type Decoded, type Field, UnreadableFile } from "../../decode/types.ts";
import { type Fact, textAt } from "../../judge/facts.ts";
import { repeatsWithin } from "./cadence.ts";

const CLOSES: Record<string, Field> = {
  close: { type: "number", aliases: ["close", "cierre"], optional: true, nullable: true },
  adjusted: {
    type: "number",
    aliases: ["adj close", "adjusted close", "cierre ajustado"],
    optional: true,
    nullable: true,
  },
};

/** The vendor's factor may step by this share of the dividend more or less, for its rounding and its formula. */
const ROUNDING = 0.25;

/** The rows of the later dividend of each such pair. `readWith` decodes the file again, and few files need that. */
export async function vouchedRows(
  decoded: Decoded,
  facts: Fact[],
  readWith: (fields: Record<string, Field>) => Promise<Decoded>,
): Promise<Set<number>> {
  const symbolAt = (row: number): string | undefined => textAt(decoded, "symbol", row);
  const dividends = facts.filter(({ cells, verdicts }) => cells.type === "dividend" && verdicts.length === 0);
  const pairs = [...groupBy(dividends, ({ row }) => symbolAt(row)).values()].flatMap(nearPairs);
  if (pairs.length === 0) return new Set();
  const priced = await readWith(CLOSES).catch((error) => {
    if (error instanceof UnreadableFile) return undefined;
    throw error;
  });
  const { close, adjusted } = priced?.numbers ?? {};
  if (!close || !adjusted) return new Set();

  const days = decoded.numbers.ex_date!;
  const dated = [...days.keys()].filter((row) => Number.isFinite(days[row])).sort((a, b) => days[a]! - days[b]!);
  const rowBefore = new Map<number, number>();
  for (const rows of groupBy(dated, symbolAt).values())
    for (let i = 1; i < rows.length; i++) rowBefore.set(rows[i]!, rows[i - 1]!);
  const isApplied = ({ row, cells }: Fact): boolean => {
    const before = rowBefore.get(row);
    if (before === undefined) return false;
    const taken = close[before]! - (adjusted[before]! * close[row]!) / adjusted[row]!;
    return Math.abs(taken / (cells.value as number) - 1) <= ROUNDING;
  };
  return new Set(pairs.filter((pair) => pair.every(isApplied)).map(([, later]) => later.row));
}

function nearPairs(dividends: Fact[]): [Fact, Fact][] {
  const days = dividends.sort((a, b) => a.day - b.day).map(({ day }) => day);
  return dividends.flatMap((later, i): [Fact, Fact][] => {
    const earlier = dividends[i - 1];
    const isRepeat = earlier?.cells.value === later.cells.value && repeatsWithin("dividend", days, i - 1, i);
    return isRepeat ? [[earlier!, later]] : [];
  });
}
