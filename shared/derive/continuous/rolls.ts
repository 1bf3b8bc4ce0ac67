/**
 * A helper with a row for each contract that is held. A night with no roll leaves it as it was, so the partitions that
 * read it are not built again.
 */

import { groupBy } from "../../base/collections.ts";
import { type Day, parseDay } from "../../base/day.ts";
import { ALL_TIME } from "../../base/span.ts";
import { dateLiteral, dayNumber, literal } from "../../table/duckdb.ts";
import { columnsOf } from "../../table/table.ts";
import { selectRows } from "../actions/table.ts";
import type { Builder, Computation, DerivedProblem, DerivedSettings, Input } from "../kind.ts";
import { tablesByName } from "../kind.ts";
import { choose, type Leg, type Traded } from "./choose.ts";
import { isContractOf } from "./contracts.ts";
import type { Patterns } from "./names.ts";
import { monthOfContract } from "./names.ts";
import { badSchedule, noRatio, nothingToRollBy } from "./problems.ts";
import { faultOfSchedule, scheduledOn } from "./schedule.ts";
import type { ContinuousSettings, Entry, Roll } from "./settings.ts";

export interface RollsSettings extends DerivedSettings {
  kind: "rolls";
  sessions: string;
  contracts: Patterns;
  roll: Roll;
  adjust: ContinuousSettings["adjust"];
  start: string;
}

/** `old_close` and `new_close` price the roll into the contract. `adjustment` brings its bars to the last contract's level. */
const COLUMNS = columnsOf({
  root: "text",
  contract: "text",
  contract_month: "double",
  first: "date",
  last: "date",
  old_close: "double",
  new_close: "double",
  adjustment: "double",
});

/** Whether a dataset is this helper. Though it has no dates, vendors' corrections change it. */
export function isRollsHelper(dataset: string): boolean {
  return dataset.endsWith(".rolls");
}

export function rollsOf(
  inputs: [sessions: Input, ...listed: Input[]],
  keys: Pick<RollsSettings, "contracts" | "roll" | "adjust" | "start">,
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
    await connection.run(`
      create temp table _sessions as from ${view(settings.sessions)} where session >= ${dateLiteral(parseDay(settings.start))}`);
    const rows: (string | number | null)[][] = [];
    const problems: DerivedProblem[] = [];
    for (const root of Object.keys(settings.contracts).sort()) {
      const chosen = await legsOf(computation, root);
      const legs = await withCloses(computation, root, chosen.legs);
      const unpriced = legs.findIndex(({ closes }) => settings.adjust === "ratio" && closes?.some((own) => own <= 0));
      if (unpriced >= 0) {
        const [{ first, closes }] = legs.splice(unpriced) as [Priced];
        problems.push(noRatio(root, first, closes!));
      }
      problems.push(...chosen.problems);
      const adjustments = adjustmentsOf(legs, settings.adjust);
      for (const [i, { contract, month, first, last, closes = [null, null] }] of legs.entries())
        rows.push([root, contract, month, first, last, ...closes, adjustments[i]!]);
    }
    return { query: await selectRows(connection, COLUMNS, rows), problems };
  },
};

async function legsOf(computation: Computation<RollsSettings>, root: string): Promise<ReturnType<typeof choose>> {
  const { by, cycle, entries: stated, listed } = computation.settings.roll;
  const read = await computation.connection.runAndReadAll(`
    select ${dayNumber("session")} as day, contract, contract_month as month, activity, close
    from _sessions where root = ${literal(root)} and later is null order by day, month, contract`);
  const traded = read.getRowObjectsJS() as unknown as Traded[];
  if (by && traded.length > 0 && traded.every(({ activity }) => activity === null))
    return { legs: [], problems: [nothingToRollBy(root, by.replace("-", " "))] };

  const entries = listed ? await readListed(computation, root) : (stated?.[root] ?? []);
  const fault = typeof entries === "string" ? entries : faultOfSchedule(entries);
  if (typeof entries === "string" || fault) return { legs: [], problems: [badSchedule(root, listed!, fault!)] };
  const sessions = [...groupBy(traded, ({ day }) => day).values()];
  return choose(root, sessions, { by, scheduled: (day) => scheduledOn(day, entries, cycle) });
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

type Priced = Leg & { closes: [old: number, next: number] | undefined };

/** Closes of different times would put the market's move between them into the gap, so a shared bar's are preferred. */
async function withCloses({ connection }: Computation<RollsSettings>, root: string, legs: Leg[]): Promise<Priced[]> {
  const eves = legs.flatMap(({ eve }) => (eve ? [`(${eve[0].day}, ${eve[0].month}, ${eve[1].month})`] : []));
  const read = await connection.runAndReadAll(`
    select later, close, later_close from _sessions
    semi join (values ${[...eves, "(null, null, null)"].join(", ")}) as eves(day, held, wanted)
      on day = ${dayNumber("session")} and held = contract_month and wanted = later
    where root = ${literal(root)}`);
  const shared = new Map((read.getRowsJS() as [number, number, number][]).map(([month, ...closes]) => [month, closes]));
  return legs.map((leg) => ({
    ...leg,
    closes: leg.eve && (shared.get(leg.month) ?? [leg.eve[0].close, leg.eve[1].close]),
  }));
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
