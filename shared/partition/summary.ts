import { remember } from "../base/collections.ts";
import type { Day } from "../base/day.ts";
import { byteOrder } from "../base/text.ts";
import type { SessionSummary, Summary } from "../dataset/logs.ts";
import type { Choice } from "./choose.ts";

export function summariseSessions(
  choice: Choice,
  before: Summary | undefined,
  changed: Set<Day>,
  run: string,
): SessionSummary[] {
  const sessions = new Map<Day, SessionSummary>();
  for (const { day, changedBy } of before?.sessions ?? []) sessions.set(day, { day, symbols: 0, rows: 0, changedBy });
  for (const day of changed) sessions.set(day, { day, symbols: 0, rows: 0, changedBy: run });
  for (const { session, rows } of choice.loaded) {
    const summary = sessions.get(session)!;
    summary.symbols++;
    summary.rows += rows;
  }
  return [...sessions.values()].sort((a, b) => a.day - b.day);
}

export function summarisePresence({ loaded }: Choice, firstDay: Day): NonNullable<Summary["present"]> {
  const masks = new Map<string, { mask: number }>();
  for (const { symbol, session } of loaded)
    remember(masks, symbol, () => ({ mask: 0 })).mask |= 1 << (session - firstDay);
  const symbols = [...masks.keys()].sort(byteOrder);
  return { symbols, masks: symbols.map((symbol) => masks.get(symbol)!.mask) };
}
