import type { DecodeOptions } from "../../decode/types.ts";
import type { Every } from "../../kinds/series/periods.ts";

export { EVERY } from "../../kinds/series/periods.ts";

export const KINDS = [
  "bars",
  "trades",
  "quotes",
  "book",
  "actions",
  "universe",
  "securities",
  "fundamentals",
  "series",
] as const;

export type Kind = (typeof KINDS)[number];

/** Those whose rows are events, and have no length. */
export function isTicks(kind: Kind): boolean {
  return kind === "trades" || kind === "quotes" || kind === "book";
}

/** A dataset's settings as `init` builds them up, each with its evidence. */
export interface Draft {
  name: string;
  files: number;
  rows: number;
  /** Lake column to vendor header, as they were recognised. */
  columns: Record<string, string[]>;
  settings: { key: string; value: unknown; why: string }[];
  /** What the files cannot tell. These keys are left unset. */
  questions: Question[];
  /** What a person should know, and need not answer. */
  notes: string[];
  /** The files of the inbox that it loads. */
  taken?: string[];
  paths?: string[];
  /** The path that would load any later symbol's file, where it has a narrower one or a list of symbols. */
  wide?: string[] | undefined;
  /** Of prices: those in the files. */
  symbols?: string[];
  /** Its calendar is of whole days, which are to be those of the vendor's clock. */
  calendarZone?: { calendar: string; timezone: string };
  /** It is on `24/7`, and has no row of a Saturday. */
  skipsSaturdays?: boolean;
}

export interface Question {
  key: string;
  question: string;
  evidence: string;
  /** The value that the evidence favours, or else an example. */
  suggestion: unknown;
  /** The option of `init` that answers it. */
  option: string;
}

/** The settings that tell the reader how a file is written, and which rows are wanted. */
export interface Reading extends Pick<DecodeOptions, "header" | "records" | "dateFormat" | "decimal" | "delimiter"> {
  columns?: Record<string, string | null> | undefined;
  where?: Record<string, string[]> | undefined;
}

/** What the user has said on the command line. */
export interface Answers extends Reading {
  name?: string | undefined;
  kind?: Kind | undefined;
  interval?: string | undefined;
  calendar?: string | undefined;
  timezone?: string | undefined;
  label?: "start" | "end" | undefined;
  symbol?: string | undefined;
  priceScale?: number | undefined;
  action?: "dividend" | "split" | undefined;
  every?: Every | undefined;
  lag?: string | undefined;
  parts?: boolean | undefined;
  exclusiveEnd?: boolean | undefined;
}

export const AS_TOLD = "as you said";

/** A key that is set again keeps its place. */
export function setKey(draft: Draft, key: string, value: unknown, why: string): void {
  const known = draft.settings.find((setting) => setting.key === key);
  if (known) Object.assign(known, { value, why });
  else draft.settings.push({ key, value, why });
}

export function settingOf(draft: Draft, key: string): unknown {
  return draft.settings.find((setting) => setting.key === key)?.value;
}

export function isAsked(draft: Draft, key: string): boolean {
  return draft.questions.some((question) => question.key === key);
}

/** The draft as it would be if every suggestion were taken. */
export function withSuggestions(draft: Draft): Draft {
  const answered = { ...draft, settings: structuredClone(draft.settings), questions: [] };
  for (const { key, suggestion } of draft.questions) setKey(answered, key, suggestion, "");
  return answered;
}
