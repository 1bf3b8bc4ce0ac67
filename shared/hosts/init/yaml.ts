/** The text of the barlake.yaml that `init` writes. */

import { Scalar, stringify } from "yaml";
import { groupBy } from "../../base/collections.ts";
import { type Draft, isAsked, settingOf } from "./draft.ts";

export const STARTER = `# Paths are absolute or relative to this file. "barlake init FILE…" fills all this in from vendor files.
lake: ./lake # where the lake is kept
inbox: ./vendor # where vendor files land
datasets:
  daily: # the name of its table and its folder
    kind: bars
    interval: 1d # or Ns, Nm, Nh
    calendar: XNYS # or XNAS, XLON, XETR, XPAR, XMAD, XTSE, CME_EQUITY, CME_ENERGY_METALS, CME_FX, FX, weekdays, 24/7
    start: 2025-01-02 # the first session that should exist
    # end: 2025-12-31 # the last, if no more will come
    source:
      type: files
      path: "{symbol}.csv" # may hold {symbol}, {session}, {date}, {yyyy}, {mm}, {dd} and *
    # symbols: [AAPL, MSFT] # load only these, and expect each in every session
    # columns: { close: Settle } # where a header is not recognised
    # For intraday bars:
    # timezone: America/New_York # the zone of times written without one
    # label: start # or end, if a time marks the end of its bar
    # extendedHours: keep # or drop; by default such bars are refused
    # missingBars: allow # if the vendor leaves out bars with no trades
`;

/** A value on one line. Text that YAML would take for a number or a boolean, such as 0700, is quoted. */
export function inline(value: unknown): string {
  return stringify(value, withPathsQuoted, { collectionStyle: "flow", lineWidth: 0, blockQuote: false }).trim();
}

/** A path is quoted even where it need not be, so that a person can add a `{date}` to it. */
function withPathsQuoted(key: string, value: unknown): unknown {
  if (key !== "path" && key !== "watch") return value;
  const quoted = (path: unknown): Scalar => Object.assign(new Scalar(path), { type: Scalar.QUOTE_DOUBLE });
  return Array.isArray(value) ? value.map(quoted) : quoted(value);
}

/** A file's name in a comment must not end it. */
function comment(text: string): string {
  return text === "" ? "" : ` # ${text.replace(/\p{Cc}/gu, " ")}`;
}

export function toYaml(inbox: string, datasets: Draft[]): string {
  const lines = datasets.flatMap(({ name, settings, questions, notes }) => [
    `  ${inline(name)}:`,
    ...notes.map((note) => `   ${comment(note)}`),
    ...settings.map(({ key, value, why }) => `    ${key}: ${inline(value)}${comment(why)}`),
    ...questions.flatMap(({ key, question, suggestion }) => [
      `   ${comment(question)}`,
      `    # ${key}: ${inline(suggestion)}`,
    ]),
  ]);
  return ["lake: ./lake", `inbox: ${inline(inbox)}`, ...calendarLines(datasets), "datasets:", ...lines, ""].join("\n");
}

/** A zone that is only suggested is written out too, since the days must change with `timezone`. */
function calendarLines(datasets: Draft[]): string[] {
  const byCalendar = groupBy(datasets, (draft) => draft.calendarZone?.calendar ?? settingOf(draft, "calendar"));
  const lines = [...byCalendar].flatMap(([name, drafts]) => {
    const zoned = drafts.find((draft) => draft.calendarZone);
    const closedOn = drafts.every((draft) => draft.skipsSaturdays) ? ["saturday"] : undefined;
    if (!zoned && !closedOn) return [];
    const why =
      zoned && isAsked(zoned, "timezone") ? "ASSUMED: make it the timezone that you set below" : "the vendor's days";
    return `  ${inline(name)}: ${inline({ timezone: zoned?.calendarZone?.timezone, closedOn })}${comment(why)}`;
  });
  return lines.length === 0 ? [] : ["calendars:", ...lines];
}
