/** The message that tells a person what is new. */

import { count, grouped } from "../base/text.ts";
import type { Problem } from "../dataset/problem.ts";
import type { Rules } from "../dataset/rules.ts";
import type { RunOutcome } from "../health/status/conclude.ts";
import { COMMON_RULES } from "../judge/rules.ts";
import type { RunState } from "./agenda.ts";

export interface Alert {
  subject: string;
  message: string;
}

export interface News extends Pick<RunState, "failures" | "failed"> {
  /** The stack's name. */
  lake: string;
  datasets: Record<string, RunOutcome>;
  /** By dataset: what else is newly wrong, such as failed checks of the lake's files. */
  faults: Record<string, string[]>;
  /** Where the report is, if one was written. */
  report?: string | undefined;
}

const MOST_LINES = 20;
const LONGEST_LINE = 500;
/** SNS takes 256 KiB, and a character is at most 3 bytes of it. */
const LONGEST_MESSAGE = 80_000;
const LONGEST_SUBJECT = 99;

/** Undefined when nothing new needs a person. What `tolerate` covers wakes nobody, nor does a warning, except that a calendar ends. */
export function alertOf({ lake, datasets, faults, failures, failed, report }: News): Alert | undefined {
  const sections = [...new Set([...Object.keys(datasets), ...Object.keys(faults)])]
    .map((name) => ({ name, items: [...(datasets[name] ? newItems(datasets[name]) : []), ...(faults[name] ?? [])] }))
    .filter(({ items }) => items.length > 0);
  if (failed === 0 && sections.length === 0) return undefined;

  const paragraphs = sections.map(({ name, items }) => {
    const outcome = datasets[name];
    const remedies = new Set(outcome && pressing(outcome).slice(0, MOST_LINES).map(remedyLine));
    return [outcome ? `${name}: ${counts(outcome)}` : name, ...list(items, items.length), ...remedies].join("\n");
  });
  if (failed > 0) {
    const lines = failures.map(({ message }) => message);
    paragraphs.unshift(["The run failed. The next one takes up what it left.", ...list(lines, failed)].join("\n"));
  }
  const footer = [...(report ? [`Report: ${report}`] : []), `Every open problem: barlake status --stack ${lake}`];
  const total = sections.reduce((sum, { items }) => sum + items.length, 0);
  const where = sections.map(({ name }) => name).join(", ");
  const headline = failed > 0 ? "the run failed" : `${count(total, "new problem")} in ${where}`;
  return {
    subject: `${lake}: ${headline}`.slice(0, LONGEST_SUBJECT),
    message: `${paragraphs.join("\n\n").slice(0, LONGEST_MESSAGE)}\n\n${footer.join("\n")}\n`,
  };
}

function isNotice({ rule }: Problem): boolean {
  return (COMMON_RULES as Rules)[rule]?.alerts === true;
}

function pressing({ problems, gaps, new: fresh }: RunOutcome): Problem[] {
  const tolerated = new Set<string | null>(gaps.filter((gap) => gap.tolerated).map(({ session }) => session));
  return fresh.problems
    .map((i) => problems[i]!)
    .filter((p) => (p.severity === "error" || isNotice(p)) && !tolerated.has(p.session));
}

function newItems(outcome: RunOutcome): string[] {
  const problems = pressing(outcome).map(({ session, symbol, file, rule, message }) => {
    return `${[session, symbol, file].filter((part) => part !== null).join(" ")}: ${message} (${rule})`;
  });
  const gaps = outcome.new.gaps.map((i) => outcome.gaps[i]!).filter(({ tolerated }) => !tolerated);
  // Newest first: after a backfill, last night's gap must not be the one that is cut.
  return [
    ...problems.reverse(),
    ...gaps.reverse().map(({ session, state, reason }) => `${session} ${state}: ${reason}`),
  ];
}

function counts({ loaded, unchanged, quarantined, unpublished }: RunOutcome): string {
  return Object.entries({ loaded, unchanged, quarantined, unpublished })
    .map(([state, sessions]) => `${grouped(sessions)} ${state}`)
    .join(", ");
}

function remedyLine({ rule, remedy }: Problem): string {
  return `  For ${rule}: ${oneLine(remedy)}`;
}

function list(items: string[], total: number): string[] {
  const shown = items.slice(0, MOST_LINES).map((item) => `- ${oneLine(item)}`);
  return total > shown.length ? [...shown, `- and ${grouped(total - shown.length)} more`] : shown;
}

/** A vendor's text cannot pass for a line of ours. */
function oneLine(text: string): string {
  return text.replace(/[\p{Cc}\p{Zl}\p{Zp}]+ */gu, " ").slice(0, LONGEST_LINE);
}
