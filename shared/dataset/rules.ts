/** What a rule is, and what it says. The rules themselves are listed in `judge/rules.ts` and by each kind. */

export type Severity = "error" | "warning";

export interface Rule {
  severity: Severity;
  /** Its thresholds, with their defaults. If set, `rules` may change its severity, and `accept` may overrule it. */
  adjustable?: Record<string, number>;
  /** More rows may yet come, so it is not reported before the session is due. */
  onceDue?: true;
  /** It says that a session lacks rows, and finds no fault with those that came. */
  ofCoverage?: true;
  /** It says that a slice lacks rows, so it is asked again once the slice's parts have been put together. */
  ofWhole?: true;
  /** People are alerted to it although it is only a warning. */
  alerts?: true;
  remedy: string;
}

/** By id. */
export type Rules = Record<string, Rule>;

/** The severity and thresholds of one dataset's adjustable rules, as its settings store them. */
export type RuleSettings = Record<string, Record<string, string | number>>;

/** One dataset's rules, each with the severity and thresholds that its settings give. */
export type ActiveRules<R extends Rules = Rules> = {
  [Id in keyof R]: Omit<Rule, "severity"> & { severity: Severity | "off" } & (R[Id] extends { adjustable: infer T }
      ? { [Threshold in keyof T]: number }
      : unknown);
};

export const RESEND = "Ask the vendor to resend it";
export const OR_ACCEPT = "or run barlake accept if it is right";

/** What a rule says about some rows. */
export interface Verdict {
  rule: string;
  severity: Severity;
  message: string;
  /** Only where it differs from the rule's own. */
  remedy?: string | undefined;
  /** The first few lines of the vendor's file that are at fault. */
  lines?: number[];
  /** Where rows are lacking: the lines on either side of the gap. */
  linesAround?: number[];
  /** Where a session lacks only some symbols, or some hours of one, and no part that all share. */
  lacksOnly?: "symbols" | "hours";
}

/** The verdict of a rule that fired, as a list that is empty when the rule is off. */
export function verdict<Active extends ActiveRules>(
  rules: Active,
  rule: keyof Active & string,
  message: string,
  details?: Pick<Verdict, "remedy" | "lines" | "linesAround" | "lacksOnly">,
): Verdict[] {
  const { severity } = rules[rule]!;
  return severity === "off" ? [] : [{ rule, severity, message, ...details }];
}

/** How a slice fared. A `refused` one can be accepted by a person; a `broken` one cannot be loaded at all. */
export const SLICE_STATUS = { passed: 0, refused: 1, broken: 2 } as const;

export function sliceStatusOf(rules: ActiveRules, verdicts: Verdict[]): number {
  let status: number = SLICE_STATUS.passed;
  for (const { rule, severity } of verdicts) {
    if (severity !== "error") continue;
    status = Math.max(status, rules[rule]?.adjustable ? SLICE_STATUS.refused : SLICE_STATUS.broken);
  }
  return status;
}
