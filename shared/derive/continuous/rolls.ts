/**
 * A helper with a row for each contract that is held. A night with no roll leaves it as it was, so the partitions that
 * read it are not built again.
 */

import { groupBy } from "../../base/collections.ts";
import { monthOfContract } from "../../base/contracts.ts";
import { type Day, formatDay, parseDay } from "../../base/day.ts";
import { ALL_TIME } from "../../base/span.ts";
import { dayNumber, literal, readObjects } from "../../table/duckdb.ts";
import { columnsOf } from "../../table/table.ts";
import { selectRows } from "../actions/table.ts";
import type { Builder, Computation, DerivedProblem, DerivedSettings, Input } from "../kind.ts";
import { tablesByName } from "../kind.ts";
import { asPublished, choose, knownOf, type Leg, type Rule } from "./choose.ts";
import { isContractOf } from "./contracts.ts";
import type { Patterns } from "./names.ts";
import { type Eve, type Price, pricesOf } from "./prices.ts";
import {
  badSchedule,
  farApart,
  lateStart,
  noRatio,
  nothingToRollBy,
  outlyingGap,
  skippedContract,
  unpricedRoll,
} from "./problems.ts";
import { linesOf, remedyOf } from "./remedy.ts";
import { faultOfSchedule, scheduledOn } from "./schedule.ts";
import type { ContinuousConfig } from "./schema.ts";
import type { ContinuousSettings, Entry, Life, Roll } from "./settings.ts";
import type { Traded } from "./traded.ts";

export interface RollsSettings extends DerivedSettings, Life {
  kind: "rolls";
  sessions: string;
  contracts: Patterns;
  roll: Roll;
  adjust: ContinuousSettings["adjust"];
  gaps: NonNullable<ContinuousConfig["gaps"]>;
}

/** `old_close` and `new_close` price the roll into the contract, on `eve`. `adjustment` brings its bars to the last contract's level. */
const COLUMNS = columnsOf({
  root: "text",
  contract: "text",
  contract_month: "double",
  first: "date",
  last: "date",
  eve: "date",
  old_close: "double",
  new_close: "double",
  adjustment: "double",
});

const SESSIONS = "_sessions";

/** Whether a dataset is this helper. Though it has no dates, vendors' corrections change it. */
export function isRollsHelper(dataset: string): boolean {
  return dataset.endsWith(".rolls");
}

export function rollsOf(
  inputs: [sessions: Input, ...listed: Input[]],
  keys: Pick<RollsSettings, "contracts" | "roll" | "adjust" | "gaps" | keyof Life>,
): RollsSettings {
  return {
    kind: "rolls",
    shape: { rows: "rolls", table: { columns: COLUMNS, unit: "all" } },
    order: ["root", "first"],
    inputs: tablesByName(inputs),
    sessions: inputs[0].name,
    ...keys,
  };
}

export const rolls: Builder<RollsSettings> = {
  reads: ({ inputs }) => Object.keys(inputs).map((dataset) => ({ dataset, span: ALL_TIME })),

  async compute(computation) {
    const { settings, connection, view } = computation;
    await connection.run(`create temp table ${SESSIONS} as from ${view(settings.sessions)}`);
    const rows: (string | number | null)[][] = [];
    const problems: DerivedProblem[] = [];
    for (const root of Object.keys(settings.contracts).sort()) {
      const { legs, problems: own } = await legsOf(computation, root);
      problems.push(...own);
      const adjustments = adjustmentsOf(legs, settings.adjust);
      for (const [i, { contract, month, first, last, eve, closes = [null, null] }] of legs.entries())
        rows.push([
          root,
          contract,
          month,
          first,
          last ?? endOf(settings, root),
          eve?.[0].day ?? null,
          ...closes,
          adjustments[i]!,
        ]);
    }
    return { query: await selectRows(connection, COLUMNS, rows), problems };
  },
};

function endOf({ ends }: Life, root: string): Day | null {
  return Object.hasOwn(ends, root) ? parseDay(ends[root]!) : null;
}

type Priced = Leg & Partial<Price>;

async function legsOf(
  computation: Computation<RollsSettings>,
  root: string,
  start: Day = parseDay(computation.settings.start),
): Promise<{ legs: Priced[]; problems: DerivedProblem[] }> {
  const { settings, connection } = computation;
  const { roll, adjust } = settings;
  const { by, cycle, entries: stated, listed } = roll;
  const all = await readObjects<Traded>(
    connection,
    `
    select ${dayNumber("session")} as day, contract, contract_month as month, activity, close, epoch_ms(last_bar)::double as "at"
    from ${SESSIONS} where root = ${literal(root)} and later is null order by day, month, contract`,
  );
  const end = endOf(settings, root) ?? Infinity;
  const traded = all.filter(({ day }) => day >= start && day <= end);
  if (by && traded.length > 0 && traded.every(({ activity }) => activity === null))
    return { legs: [], problems: [nothingToRollBy(root, by.replace("-", " "))] };

  const entries = listed ? await readListed(computation, root) : (stated?.[root] ?? []);
  const fault = typeof entries === "string" ? entries : faultOfSchedule(entries);
  if (typeof entries === "string" || fault) return { legs: [], problems: [badSchedule(root, listed!, fault!)] };
  const given = [...groupBy(all, ({ day }) => day).values()];
  const known = by === "open-interest" ? asPublished(given) : given;
  const sessions = known.filter(([own]) => own!.day >= start && own!.day <= end);
  const earlier = known.filter(([own]) => own!.day < start);
  const rule: Rule = { by, scheduled: (day) => scheduledOn(day, entries, cycle) };
  let { legs: chosen, problems, unpriced, skip } = choose(root, sessions, earlier, rule);

  const price = async (eves: Eve[]): Promise<(Price | undefined)[]> =>
    (await pricesOf(connection, SESSIONS, root, eves)).map((found, i) => asStated(settings, root, eves[i]!, found));
  const isSound = ({ closes, belying }: Partial<Price> = {}): boolean =>
    !!closes && belying === undefined && (adjust !== "ratio" || Math.min(...closes) > 0);
  const rolled = chosen.filter(({ eve }) => eve);
  const prices = await price(rolled.map(({ eve }) => eve!));
  const legs = chosen.map((leg) => ({ ...leg, ...prices[rolled.indexOf(leg)] }));
  const failed = legs.findIndex((own) => own.eve && !isSound(own));
  const [leg] = failed < 0 ? [] : legs.splice(failed);
  if (leg) {
    const eve = leg.eve!;
    const { day } = sessions.find(([own]) => own!.day > eve[0].day)![0]!;
    problems = problems.filter(({ session }) => session === null || session < day);
    if (leg.belying !== undefined)
      return { legs, problems: [...problems, outlyingGap(root, day, eve, leg.closes!, leg.belying)] };
    const cause = leg.closes ? noRatio(day, leg.closes) : farApart(day, eve);
    // The nearest contract was held for want of anything known, and may be one that hardly trades.
    const [informed] = sessions.find((session) => session.some(({ activity }) => activity !== null)) ?? [];
    const isBlind = failed === 1 && eve[0].day === informed?.day && knownOf(sessions[0]!, earlier.at(-1)).length === 0;
    if (isBlind && rule.scheduled(day) === -Infinity) {
      const later = await legsOf(computation, root, day);
      return { ...later, problems: [lateStart(root, sessions[0]![0]!, day, cause), ...later.problems] };
    }
    unpriced = { day, held: eve[0].month!, wanted: leg.month, cause };
  }
  if (skip && !unpriced)
    problems.push(skippedContract(root, skip, linesOf({ root, roll, entries }, skip.day, skip.next)));
  if (!unpriced) return { legs, problems };

  const arePriced = async (eves: Eve[]): Promise<boolean[]> => (await price(eves)).map(isSound);
  const ways = await remedyOf({ root, roll, rule, entries, sessions, legs, unpriced, arePriced });
  const remedy = leg?.closes ? `Set adjust: difference. ${ways}` : ways;
  return { legs, problems: [...problems, unpricedRoll(root, unpriced.day, unpriced.cause, remedy)] };
}

/** A stated gap counts from the old contract's close, which is the one that the series shows. */
function asStated({ gaps }: RollsSettings, root: string, [old]: Eve, found: Price | undefined): Price | undefined {
  const [gap, close] = [gaps[root]?.[formatDay(old.day)], found?.closes[0] ?? old.close];
  return gap === undefined ? found : { closes: [close, close + gap] };
}

/** A root's entries in the universe that stands for a schedule, or what is wrong with one. */
async function readListed(
  { settings, connection, view }: Computation<RollsSettings>,
  root: string,
): Promise<Entry[] | string> {
  const read = await connection.runAndReadAll(
    `select ${dayNumber("valid_from")}, symbol from ${view(settings.roll.listed!)} order by all`,
  );
  const entries: Entry[] = [];
  for (const [day, symbol] of read.getRowsJS() as [Day, string][]) {
    if (!isContractOf(settings, root, symbol)) continue;
    const month = monthOfContract(symbol, day);
    if (month === undefined) return `lists ${symbol}, which names no month`;
    entries.push([day, month]);
  }
  return entries;
}

/** From the newest roll back, one at a time, so that no digit depends on threads. */
function adjustmentsOf(legs: Priced[], adjust: RollsSettings["adjust"]): number[] {
  const adjustments = legs.map((): number => (adjust === "ratio" ? 1 : 0));
  for (let i = legs.length - 1; i > 0 && adjust !== "none"; i--) {
    const [old, next] = legs[i]!.closes!;
    adjustments[i - 1] = adjust === "ratio" ? adjustments[i]! * (next / old) : adjustments[i]! + (next - old);
  }
  return adjustments;
}
