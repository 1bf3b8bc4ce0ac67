import { resolve } from "node:path";
import { groupBy, remember } from "../base/collections.ts";
import { formatDay, parseDay } from "../base/day.ts";
import { parseInterval } from "../base/interval.ts";
import { byteOrder } from "../base/text.ts";
import { buildCalendar } from "../calendar/calendar.ts";
import { faultOfClockGrid } from "../calendar/clock-grid.ts";
import { resolveCalendar } from "../calendar/resolve.ts";
import type { CalendarSpec } from "../calendar/spec.ts";
import { type Grid, viewFor } from "../calendar/views.ts";
import { resolveKept } from "../dataset/kept.ts";
import type { SourcedConfig } from "../dataset/keys.ts";
import type { Ports } from "../dataset/ports.ts";
import type { Listing, Settings } from "../dataset/settings.ts";
import type { SourceSettings } from "../dataset/source-schema.ts";
import type { Complain } from "../dataset/values.ts";
import { claimsFor } from "../judge/unclaimed.ts";
import { kindOf, ruleSettingsOf, sourcedInputs } from "../kinds/kinds.ts";
import { resolveSource } from "../sources/resolve.ts";
import { type AnySettings, type Graph, type GraphFile, graphOf } from "./graph.ts";
import type { ConfigIssue } from "./issues.ts";
import { resolveDerived } from "./resolve-derived.ts";
import type { ConfigFile } from "./schema.ts";

/** A barlake.yaml, checked, with defaults filled in and paths made absolute. */
export interface Config extends GraphFile {
  lake: string;
  aws?: ConfigFile["aws"];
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

  const inboxes = new Map<string, string>();
  const sourced = new Map<string, Settings>();
  const derived = new Map<string, { kind: string }>();
  for (const [name, dataset] of Object.entries(input.datasets)) {
    const complain: Complain = (key, message) => issues.push({ path: ["datasets", name, key], message });
    const twin = [...sourced.keys(), ...derived.keys()].find((other) => tableName(other) === tableName(name));
    if (twin) issues.push({ path: ["datasets", name], message: `would be the same table as ${twin}: rename one` });
    if (!("source" in dataset)) {
      derived.set(name, dataset);
      continue;
    }
    const { root, source } = resolveSource(dataset.source, complain, dataset);
    inboxes.set(name, resolve(folder, input.inbox, root));
    sourced.set(name, resolveSourced(dataset, source, calendar(dataset.calendar), complain));
  }
  for (const [name, settings] of sourced) {
    const beside = [...sourced].flatMap(([other, own]) => (inboxes.get(other) === inboxes.get(name) ? own : []));
    const claims = claimsFor(settings, beside);
    if (claims) settings.claims = claims;
    const { key, kind } = kindOf(settings).reads ?? {};
    const wrong = sourcedInputs(settings).find((input) => sourced.get(input)?.kind !== kind);
    if (wrong)
      issues.push({
        path: ["datasets", name, key!],
        message: `names ${wrong}, which is not a dataset of kind ${kind}`,
      });
  }
  const all: Graph = new Map<string, AnySettings>([...sourced, ...resolveDerived(derived, sourced, calendar, issues)]);
  // A mistake may have made a cycle.
  const datasets = issues.length > 0 ? all : graphOf(all);
  return { file, lake: resolve(folder, input.lake), aws: input.aws, datasets, inboxes, calendar };
}

/** A dataset's name where letter case is ignored and `-` is not allowed, as in Athena. */
export function tableName(dataset: string): string {
  return dataset.toLowerCase().replaceAll("-", "_");
}

/** The name in Athena of a dataset's Iceberg table. */
export function historyTableName(dataset: string): string {
  return `${tableName(dataset)}_history`;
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
    // A file of sessions can be extended before the end comes, and one that runs out must stop no other dataset.
    const isExtendable = key === "end" && calendar.schedule.kind === "listed";
    if (own[key] && (day < first || (day > last && !isExtendable))) {
      const range = `${own.calendar}, which runs from ${formatDay(first)} to ${formatDay(last)}`;
      complain(key, `is outside the calendar ${range}. Move it, or give a longer calendar under calendars.`);
    }
  }
  if (own.start && own.end && own.end < own.start) complain("end", `is before start (${own.start})`);
  const kind = kindOf(own);
  const { where, keep, corrections, ...rest } = own;
  const settings: Settings = {
    ...rest,
    calendar,
    source,
    where:
      where &&
      Object.fromEntries(Object.entries(where).map(([header, values]) => [header, [values].flat().map(String)])),
    corrections: corrections === undefined ? undefined : [corrections].flat(),
    symbols: own.symbols && resolveSymbols(own.symbols, complain),
    start: own.start ?? formatDay(first),
    rules: ruleSettingsOf(kind, { ...kind.defaultRules?.(own), ...own.rules }),
    ...(kind.earlierJudgings && { judgingVersion: kind.earlierJudgings.length + 1 }),
    ...kind.resolve?.(own, complain),
  };
  settings.calendar = calendarAsSeen(settings, complain);
  return keep ? { ...settings, keep: resolveKept(keep, kind.table(settings).columns, complain) } : settings;
}

/** A dataset with an interval has its own view of the calendar. */
function calendarAsSeen(settings: Settings & { interval?: string; grid?: Grid }, complain: Complain): CalendarSpec {
  const { calendar, interval, grid, start, end } = settings;
  if (!interval) return calendar;
  const view = viewFor(calendar, parseInterval(interval)!, grid);
  const fault = view.clock && faultOfClockGrid(view, { from: parseDay(start), to: end ? parseDay(end) : Infinity });
  if (fault) complain("grid", `has bars of ${interval} start by the clock, but ${fault}`);
  return view;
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

/** A configuration and the place where its data lives: a folder, or a deployed stack. */
export interface LakeView {
  config: Config;
  ports: Ports;
  /** Paths on this machine for keys in `historial/`. Throws if a file is not the one that its key names. */
  localPaths(keys: string[]): Promise<string[]>;
  /** Where a key of the store is, for a person: a path or an `s3://` address. */
  address(key: string): string;
}
