/** The commands that the report offers for pasting into a POSIX shell. */

import { formatDay, NO_DAY } from "../base/day.ts";
import type { Span } from "../base/span.ts";
import { shellWord } from "../base/text.ts";
import type { StoredProblem } from "../dataset/problem.ts";
import type { Subject } from "./subject.ts";

export interface Offer {
  /** When it is the right one. */
  when: string;
  command: string;
}

export type Target = Pick<Subject, "lakeArguments"> & { dataset: { name: string } };

/** A value that starts with a dash is joined to its option, so that it cannot be taken for another. */
function option(name: string, value: string | null): string[] {
  if (value === null) return [];
  return value.startsWith("-") ? [`--${name}=${value}`] : [`--${name}`, value];
}

export function command({ dataset, lakeArguments }: Target, verb: string, words: string[] = []): string {
  return ["barlake", verb, dataset.name, ...words, ...lakeArguments].map(shellWord).join(" ");
}

function decision(target: Target, when: string, verb: "accept" | "retract", words: string[]): Offer {
  return { when, command: `${command(target, verb, words)} --reason "…"` };
}

export function offerForGap(target: Target, { from, to }: Span, symbol: string | null): Offer {
  const words = [formatDay(from), ...option("to", to > from ? formatDay(to) : null), ...option("symbol", symbol)];
  return decision(target, "If the gap is real", "accept", words);
}

/** `loadable` is false where this or another rule says that the slice's rows cannot be loaded at all. */
export function offersFor(target: Subject, problem: StoredProblem, loadable: boolean): Offer[] {
  const { session, symbol, file, rule, severity } = problem;
  if (session === null) {
    const when = rule === "rebased-history" ? "If a split or dividend explains it" : "To do without it";
    return file === null ? [] : [decision(target, when, "accept", option("file", file))];
  }
  // A table with no sessions has slices all the same.
  const words = [...(session === NO_DAY ? [] : [formatDay(session)]), ...option("symbol", symbol)];
  const keep = (when: string): Offer => decision(target, when, "accept", [...words, "--keep"]);
  const retract = (when: string): Offer => decision(target, when, "retract", words);
  if (rule === "closed-day") return [retract("If there was no trading")];
  if (rule === "ambiguous-boundary")
    return [
      decision(target, "If no row is repeated", "accept", [...words, "--boundary", "cut"]),
      keep("To do without it"),
    ];
  const choices = (problem.rivals ?? [])
    .slice(0, 3)
    .map((name) => decision(target, `If ${name} is right`, "accept", [...words, ...option("file", name)]));
  if (choices.length > 0)
    return [
      ...choices,
      rule === "interleaved-files" ? decision(target, "If both are", "accept", words) : keep("If the lake is right"),
    ];
  if (rule === "kept-rows") return [keep("If the lake is right"), retract("If it is wrong")];
  if (!loadable || !target.dataset.rules[rule]?.adjustable) return [keep("To do without it")];
  // Without --keep, accepting a whole session would also load whatever else was refused in it.
  if (symbol === null) return [keep("If it is right")];
  const accept = decision(target, "If it is right", "accept", words);
  return [accept, severity === "warning" ? retract("If it is wrong") : keep("To do without it")];
}
