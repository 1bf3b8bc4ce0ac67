import { HOUR, parseDay } from "../base/day.ts";
import { parseDuration } from "../base/interval.ts";
import { buildCalendar } from "../calendar/calendar.ts";
import { keptColumns } from "../dataset/kept.ts";
import { kindNamed, type SourcedConfig } from "../dataset/keys.ts";
import type { Dataset, SourcedKind } from "../dataset/kind.ts";
import { compilePattern } from "../dataset/pattern.ts";
import type { RuleSettings } from "../dataset/rules.ts";
import type { Settings } from "../dataset/settings.ts";
import { partitioning } from "../table/partitioning.ts";
import type { Table } from "../table/table.ts";
import { actions } from "./actions/kind.ts";
import { bars } from "./bars/kind.ts";
import { book } from "./book/kind.ts";
import { fundamentals } from "./fundamentals/kind.ts";
import { securities, universe } from "./listings/kind.ts";
import { quotes } from "./quotes/kind.ts";
import { series } from "./series/kind.ts";
import { trades } from "./trades/kind.ts";

/** Every kind of dataset that has a source. A new one is a folder beside this file, and a name in this list. */
export const SOURCED_KINDS: SourcedKind[] = [
  bars,
  trades,
  quotes,
  book,
  actions,
  securities,
  universe,
  fundamentals,
  series,
];

export function kindOf({ kind }: { kind: string }): SourcedKind {
  return kindNamed(SOURCED_KINDS, kind);
}

/** The datasets that one with these settings reads. */
export function sourcedInputs(settings: Settings): string[] {
  const { reads } = kindOf(settings);
  return (reads && (settings as unknown as Record<string, string[] | undefined>)[reads.key]) ?? [];
}

/** The adjustable rules of a kind alone, defaults filled in, so that a new rule of another kind changes no hash. */
export function ruleSettingsOf(kind: SourcedKind, given: SourcedConfig["rules"] = {}): RuleSettings {
  const settings: RuleSettings = {};
  for (const [id, { severity, adjustable }] of Object.entries(kind.rules)) {
    const own = given[id];
    if (adjustable) settings[id] = { severity, ...adjustable, ...(typeof own === "string" ? { severity: own } : own) };
  }
  return settings;
}

export function sourcedTable(settings: Settings): Table {
  const { columns, unit } = kindOf(settings).table(settings);
  return { columns: [...columns, ...keptColumns(settings.keep)], unit };
}

export function openDataset(name: string, settings: Settings): Dataset {
  const kind = kindOf(settings);
  const table = sourcedTable(settings);
  const rules = Object.entries(kind.rules).map(([id, rule]) => [id, { ...rule, ...settings.rules[id] }]);
  return {
    name,
    settings,
    kind,
    rules: Object.fromEntries(rules),
    calendar: buildCalendar(settings.calendar),
    pattern: compilePattern(settings.source.path),
    table,
    partitions: partitioning(table.unit),
    columns: table.columns.filter(({ name }) => name !== "symbol" && name !== kind.sessionColumn),
    details: [...(kind.details ?? []), ...(settings.keep ?? []).map(({ name }) => name)],
    inputs: sourcedInputs(settings),
    grace: settings.grace ? parseDuration(settings.grace)! : HOUR,
    start: parseDay(settings.start),
    end: settings.end ? parseDay(settings.end) : Infinity,
  };
}
