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

/** What the user has said on the command line. */
export interface Answers {
  name?: string | undefined;
  calendar?: string | undefined;
  timezone?: string | undefined;
  label?: "start" | "end" | undefined;
  symbol?: string | undefined;
  columns?: Record<string, string> | undefined;
  header?: string[] | undefined;
  dateFormat?: string | undefined;
  decimal?: "." | "," | undefined;
  priceScale?: number | undefined;
}

export const AS_TOLD = "as you said";

export function setKey(draft: Draft, key: string, value: unknown, why: string): void {
  draft.settings.push({ key, value, why });
}
