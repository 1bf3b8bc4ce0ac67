import { resolve } from "node:path";
import { groupBy, remember } from "../base/collections.ts";
import { formatDay, parseDay } from "../base/day.ts";
import { byteOrder } from "../base/text.ts";
import { buildCalendar } from "../calendar/calendar.ts";
import { resolveCalendar } from "../calendar/resolve.ts";
import type { CalendarSpec } from "../calendar/spec.ts";
import { ADJUSTABLE, type RuleSettings, ruleOf } from "../dataset/rules.ts";
import type { Listing, Settings } from "../dataset/settings.ts";
import { resolveSource, type SourceSettings } from "../dataset/source-schema.ts";
import { type DerivedConfig, isDerived } from "../derive/kinds.ts";
import type { Complain, ConfigIssue } from "./issues.ts";
import { type Graph, resolveGraph } from "./resolve-derived.ts";
import type { ConfigFile } from "./schema.ts";
import type { SourcedConfig } from "./sourced-schema.ts";

/** A barlake.yaml, checked, with defaults filled in and paths made absolute. */
export interface Config {
  file: string;
  lake: string;
  aws?: ConfigFile["aws"];
  /** Those that have a source. */
  datasets: Map<string, Settings>;
  /** Those that are computed from others, each after all that it reads. One with an `owner` is a hidden helper. */
  derived: Graph;
  /** The folder that each dataset's file names are relative to. It is no setting: a lake can be moved. */
  inboxes: Map<string, string>;
  /** A built-in calendar or one of the file's own, with its corrections. */
  calendar(name: string): CalendarSpec;
}

/** Mistakes that span several keys are added to `issues`. */
export function resolveConfig(input: ConfigFile, file: string, folder: string, issues: ConfigIssue[]): Config {
  const specs = new Map<string, CalendarSpec>();
  const calendar = (name: string): CalendarSpec =>
    remember(specs, name, () => {
      const own = input.calendars?.[name];
      return resolveCalendar(name, own?.file ? { ...own, file: resolve(folder, own.file) } : own);
    });
  // Corrections filed under a misspelt name would otherwise do nothing, silently.
  for (const name of Object.keys(input.calendars ?? {})) calendar(name);

  const config: Config = {
    file,
    lake: resolve(folder, input.lake),
    aws: input.aws,
    datasets: new Map(),
    derived: new Map(),
    inboxes: new Map(),
    calendar,
  };
  const derived = new Map<string, DerivedConfig>();
  for (const [name, dataset] of Object.entries(input.datasets)) {
    const complain: Complain = (key, message) => issues.push({ path: ["datasets", name, key], message });
    const twin = [...config.datasets.keys(), ...derived.keys()].find((other) => tableName(other) === tableName(name));
    if (twin) issues.push({ path: ["datasets", name], message: `would be the same table as ${twin}: rename one` });
    if (isDerived(dataset)) {
      derived.set(name, dataset);
      continue;
    }
    const { root, source } = resolveSource(dataset.source, complain, dataset);
    config.inboxes.set(name, resolve(folder, input.inbox, root));
    config.datasets.set(name, resolveSourced(dataset, source, calendar(dataset.calendar), complain));
  }
  for (const [name, { actions = [] }] of config.datasets) {
    const wrong = actions.find((other) => config.datasets.get(other)?.kind !== "actions");
    if (wrong)
      issues.push({
        path: ["datasets", name, "actions"],
        message: `names ${wrong}, which is not a dataset of kind actions`,
      });
  }
  // Splits load first, since they explain jumps in prices.
  for (const [name, settings] of [...config.datasets].filter(([, { actions }]) => actions)) {
    config.datasets.delete(name);
    config.datasets.set(name, settings);
  }
  config.derived = resolveGraph(derived, config.datasets, issues);
  return config;
}

/** A dataset's name where letter case is ignored and `-` is not allowed, as in Athena. */
export function tableName(dataset: string): string {
  return dataset.toLowerCase().replaceAll("-", "_");
}

function resolveSourced(
  own: SourcedConfig,
  source: SourceSettings,
  calendar: CalendarSpec,
  complain: Complain,
): Settings {
  const { first, last } = buildCalendar(calendar);
  for (const key of ["start", "end"] as const) {
    const day = parseDay(own[key] ?? "");
    if (own[key] && (day < first || day > last)) {
      const range = `${own.calendar}, which runs from ${formatDay(first)} to ${formatDay(last)}`;
      complain(key, `is outside the calendar ${range}. Move it, or give a longer calendar under calendars.`);
    }
  }
  if (own.start && own.end && own.end < own.start) complain("end", `is before start (${own.start})`);
  const relaxed = own.kind === "bars" && (own.missingBars !== "reject" || own.extendedHours !== "reject");
  if (relaxed && own.interval !== "1d" && !own.label) {
    const why = "once missingBars or extendedHours is relaxed, since the calendar can then no longer tell";
    complain("label", `is required ${why}. Set label: start, or label: end if a time marks the end of its bar.`);
  }
  return {
    ...own,
    calendar,
    source,
    symbols: own.symbols && resolveSymbols(own.symbols, complain),
    start: own.start ?? formatDay(first),
    ...(own.kind === "bars" && { label: own.label ?? "start" }),
    actions: "actions" in own && own.actions ? [own.actions].flat() : undefined,
    rules: resolveRules(own.rules),
  };
}

function resolveSymbols(symbols: NonNullable<SourcedConfig["symbols"]>, complain: Complain): Listing[] {
  const listings: Listing[] = Array.isArray(symbols)
    ? [...new Set(symbols)].map((symbol) => ({ symbol }))
    : Object.entries(symbols).map(([symbol, own]) => ({
        symbol,
        ...(typeof own === "string" ? { vendor: own } : own),
      }));
  if (listings.length === 0) complain("symbols", "is empty: list some, or leave the key out to load whatever arrives");
  for (const { symbol, from, to } of listings)
    if (from && to && to < from) complain("symbols", `has ${symbol} end before it begins`);
  for (const [vendor, sharers] of groupBy(listings, ({ vendor, symbol }) => vendor ?? symbol)) {
    sharers.sort((a, b) => byteOrder(a.from ?? "", b.from ?? ""));
    const clash = sharers.findIndex((next, i) => i > 0 && (next.from ?? "") <= (sharers[i - 1]!.to ?? "9"));
    if (clash < 0) continue;
    const pair = `${sharers[clash - 1]!.symbol} and ${sharers[clash]!.symbol}`;
    complain("symbols", `gives "${vendor}" to ${pair} at the same time: part them with from and to`);
  }
  return listings.sort((a, b) => byteOrder(a.symbol, b.symbol));
}

function resolveRules(own: SourcedConfig["rules"]): RuleSettings {
  const rules = ADJUSTABLE.map((id) => {
    const given = own?.[id];
    const { severity, adjustable } = ruleOf(id);
    return [id, { severity, ...adjustable, ...(typeof given === "string" ? { severity: given } : given) }];
  });
  return Object.fromEntries(rules);
}
