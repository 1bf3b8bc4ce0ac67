import { groupBy } from "../../base/collections.ts";
import { NO_DAY } from "../../base/day.ts";
import { fingerprintText } from "../../base/hash.ts";
import { count, some } from "../../base/text.ts";
import type { StoredProblem } from "../../dataset/problem.ts";
import { type Decoded, FAULT } from "../../decode/types.ts";
import { describeFaults, lineOf, linesOf, ruleOfFault } from "../rules.ts";
import { FATE, type Placed } from "./place.ts";

/** Refused rows that are part of no slice, with what is wrong with them. */
export interface Strays {
  problem: StoredProblem;
  rows: number[];
}

/** Beyond this many, rows in the future are reported as one problem instead of by date and symbol. */
const MOST_FUTURE_ROWS = 10_000;

export function findStrays(file: string, decoded: Decoded, placed: Placed, rows: number[]): Strays[] {
  const { fate, session, symbol } = placed;
  const crowded = rows.filter((row) => fate[row] === FATE.future).length > MOST_FUTURE_ROWS;
  const keyOf = (row: number): [string, number, number] => {
    if (fate[row] === FATE.future && crowded) return ["future-rows", NO_DAY, -1];
    return [ruleOf(fate[row]!, decoded.faults[row]!), session[row]!, symbol[row]!];
  };
  return [...groupBy(rows, (row) => keyOf(row).join()).values()].map((group) => {
    const [rule, day, rank] = keyOf(group[0]!);
    const problem: StoredProblem = {
      session: day === NO_DAY ? null : day,
      symbol: placed.symbols[rank] ?? null,
      file,
      rule,
      severity: "error",
      message: describe(decoded, rule, group),
      lines: linesOf(decoded, group),
      hash: fingerprintText(group.map((row) => decoded.rowText(row)).join("\n")),
    };
    return { problem, rows: group };
  });
}

function ruleOf(fate: number, fault: number): string {
  return fate === FATE.future ? "future-rows" : fate === FATE.outsidePath ? "wrong-session" : ruleOfFault(fault);
}

function describe(decoded: Decoded, rule: string, rows: number[]): string {
  const lines = some(rows, (row) => lineOf(decoded, row));
  if (rule === "future-rows") return `${count(rows.length, "row")} in the future when delivered: ${lines}`;
  if (rule === "wrong-session") return `${count(rows.length, "row")} outside the dates that the path names: ${lines}`;
  if (rows.every((row) => decoded.faults[row] !== FAULT.none)) return describeFaults(decoded, rule, rows);
  return `${count(rows.length, "row")} with an impossible date, or a symbol that is too long or not plain text: ${lines}`;
}
