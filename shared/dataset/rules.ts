/** Every rule, as data: what it does by default, what settles it, and which of its thresholds users may set. */

export type Severity = "error" | "warning";

interface Rule {
  severity: Severity;
  /** `rules` may change its severity or turn it off, and `accept` may overrule it. */
  adjustable?: Record<string, number>;
  /** More rows may yet come, so it is not reported before the session is due. */
  onceDue?: true;
  remedy: string;
}

const RESEND = "Ask the vendor to resend it";
const OR_ACCEPT = "or run barlake accept if it is right";

export const RULES = {
  "empty-file": { severity: "error", remedy: `${RESEND}.` },
  "unreadable-file": { severity: "error", remedy: `${RESEND}.` },
  "truncated-file": { severity: "error", remedy: `${RESEND} whole.` },
  "too-large": { severity: "error", remedy: "Split it into smaller files." },
  "ambiguous-format": { severity: "error", remedy: "Set dateFormat or decimal." },
  columns: { severity: "error", remedy: "Name the vendor's headers under columns." },
  "time-zone": { severity: "error", remedy: "Set timezone to the zone that the vendor writes times in." },
  "bad-value": { severity: "error", remedy: `${RESEND}, or set columns or dateFormat if the file is being misread.` },
  "missing-values": {
    severity: "error",
    remedy: `${RESEND} with every value, or run barlake retract to do without it.`,
  },
  "repeated-ts": {
    severity: "error",
    remedy: `${RESEND} with each bar once, or set interval if its bars are shorter.`,
  },
  "negative-volume": { severity: "error", remedy: `${RESEND}, or set columns if that column is not the volume.` },
  "wrong-session": {
    severity: "error",
    remedy: "Set timezone if the times are shifted, or take the date out of path if files span sessions.",
  },
  "closed-day": {
    severity: "error",
    remedy: "Run barlake retract for that date, or add it under calendars if the exchange did trade.",
  },
  "outside-session": {
    severity: "error",
    remedy: "Check timezone and label, or set extendedHours: keep or drop if the vendor sends such bars.",
  },
  "off-grid": {
    severity: "error",
    remedy: "Check interval and label. Bars count from the open, and from the end of a break.",
  },
  "future-rows": { severity: "error", remedy: `${RESEND}, or check timezone and dateFormat.` },
  "unfinished-session": {
    severity: "error",
    adjustable: {},
    onceDue: true,
    remedy: `Fetch the file again after the close, ${OR_ACCEPT}.`,
  },
  "disordered-ts": {
    severity: "error",
    adjustable: {},
    remedy: `${RESEND} in order, or set rules: { disordered-ts: warning } to sort such files.`,
  },
  "inconsistent-ohlc": { severity: "error", adjustable: {}, remedy: `${RESEND}, or set columns if they are swapped.` },
  "non-positive-price": { severity: "error", adjustable: {}, remedy: `${RESEND}, ${OR_ACCEPT}.` },
  "missing-bars": {
    severity: "error",
    adjustable: {},
    remedy: `${RESEND}, or set missingBars: allow if it omits bars with no trades.`,
  },
  "shrunk-slice": { severity: "error", adjustable: { ratio: 0.5 }, remedy: `${RESEND} whole, ${OR_ACCEPT}.` },
  "price-spike": { severity: "error", adjustable: { factor: 10 }, remedy: `${RESEND}, ${OR_ACCEPT}.` },
  "price-jump": {
    severity: "warning",
    adjustable: { factor: 10 },
    remedy: "Look for a split or a change of units. Run barlake accept if it is right, or barlake retract if not.",
  },
  "low-volume": {
    severity: "warning",
    adjustable: { ratio: 0.1, minVolume: 5000 },
    remedy: `Ask the vendor whether it left out trades, ${OR_ACCEPT}.`,
  },
  "thin-session": {
    severity: "error",
    adjustable: { ratio: 0.5, minSymbols: 10, minRows: 50 },
    onceDue: true,
    remedy: `Ask the vendor for the rest, ${OR_ACCEPT}.`,
  },
  "empty-bars": {
    severity: "error",
    adjustable: { minSymbols: 3 },
    onceDue: true,
    remedy: "Ask the vendor about an outage, or run barlake accept if trading was halted.",
  },
  "conflicting-actions": {
    severity: "error",
    adjustable: {},
    remedy: "Ask the vendor which is right, or run barlake accept to load it as it stands.",
  },
  "closed-ex-date": { severity: "warning", adjustable: {}, remedy: `Check the date, ${OR_ACCEPT}.` },
  "bad-interval": {
    severity: "error",
    remedy: "Correct the dates: valid_to is the last day. Set exclusiveEnd: true if the file gives the day after.",
  },
  "filed-early": {
    severity: "error",
    adjustable: {},
    remedy: `Check that filed_at is the column of the filing's time, ${OR_ACCEPT}.`,
  },
  "conflicting-figures": {
    severity: "error",
    remedy: "If they are of periods of different length, name period or period_start under columns.",
  },
  "kept-rows": {
    severity: "warning",
    remedy: "Run barlake retract if the earlier rows are wrong, or barlake accept --keep if they are right.",
  },
  "conflicting-files": {
    severity: "warning",
    remedy: "Have the vendor correct the wrong file, or run barlake accept --keep if the lake holds the right rows.",
  },
  "rebased-history": {
    severity: "warning",
    remedy: "Nothing, if a split or dividend explains it. Set prices: raw if this vendor never adjusts.",
  },
  "unknown-symbol": {
    severity: "warning",
    remedy: "Give the vendor's spelling under symbols, or take it off the list.",
  },
} as const satisfies Record<string, Rule>;

export type RuleId = keyof typeof RULES;

type Thresholds<Id extends RuleId> = (typeof RULES)[Id] extends { adjustable: infer T } ? T : never;
export type AdjustableId = { [Id in RuleId]: [Thresholds<Id>] extends [never] ? never : Id }[RuleId];

/** The adjustable rules of one dataset, defaults filled in. */
export type RuleSettings = {
  [Id in AdjustableId]: { severity: Severity | "off" } & { [Key in keyof Thresholds<Id>]: number };
};

export function ruleOf(id: RuleId): Rule {
  return RULES[id];
}

export const ADJUSTABLE = (Object.keys(RULES) as RuleId[]).filter((id) => ruleOf(id).adjustable) as AdjustableId[];

export function severityOf(rules: RuleSettings, id: RuleId): Severity | "off" {
  return id in rules ? rules[id as AdjustableId].severity : RULES[id].severity;
}
