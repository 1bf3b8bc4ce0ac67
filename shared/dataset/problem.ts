import { formatDay, NO_DAY } from "../base/day.ts";
import { byteOrder } from "../base/text.ts";
import type { StoredProblem } from "../judge/verdict.ts";
import { RULES, type Severity } from "./rules.ts";

/** A problem as users see it. */
export interface Problem {
  session: string | null;
  symbol: string | null;
  file: string | null;
  rule: string;
  severity: Severity;
  message: string;
  remedy: string;
}

export function toProblem({ session, symbol, file, rule, severity, message, remedy }: StoredProblem): Problem {
  const date = session === null || session === NO_DAY ? null : formatDay(session);
  return { session: date, symbol, file, rule, severity, message, remedy: remedy ?? RULES[rule].remedy };
}

/** By session, then symbol, then file. Those with no session come first. */
export function problemOrder<T extends Pick<StoredProblem, "session" | "symbol" | "file">>(a: T, b: T): number {
  const [first, second] = [a.session ?? Number.MIN_SAFE_INTEGER, b.session ?? Number.MIN_SAFE_INTEGER];
  return first - second || byteOrder(a.symbol ?? "", b.symbol ?? "") || byteOrder(a.file ?? "", b.file ?? "");
}
