import { remember } from "../base/collections.ts";
import type { Day } from "../base/day.ts";
import { byteOrder } from "../base/text.ts";
import type { Spot, StoredProblem } from "../dataset/problem.ts";
import type { Verdict } from "../dataset/rules.ts";
import type { Choice } from "./choose.ts";

/** What `status` needs to know of a partition, without its provenance or its file. Part of the stored format. */
export interface Summary {
  /** Those that have or had rows, by date. */
  sessions: SessionSummary[];
  /** The problems that stand. */
  findings: StoredProblem[];
  overruled?: Spot[];
  excused?: Spot[];
  withdrawn?: Spot[];
  /** What the kind's `judgeLoaded` said of the file, so that the file need not be read again. */
  emptyBars?: Verdict[];
  /** Only where symbols are listed: those with rows. Bit n of a mask is the partition's day n. */
  present?: { symbols: string[]; masks: number[] };
}

export interface SessionSummary {
  day: Day;
  symbols: number;
  rows: number;
  /** The run that last changed its rows. */
  changedBy: string;
}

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
