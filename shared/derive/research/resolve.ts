/** Turns a panel's keys of barlake.yaml into its settings and its helpers. */

import { sum } from "../../base/collections.ts";
import { DAY, HOUR } from "../../base/day.ts";
import { parseDuration } from "../../base/interval.ts";
import type { Settings } from "../../dataset/settings.ts";
import type { ColumnSpec } from "../../table/table.ts";
import { columnsOf } from "../../table/table.ts";
import { basisOf } from "../actions/basis.ts";
import { resolveAdjustment } from "../actions/judged.ts";
import type { Actions } from "../actions/merge.ts";
import { resolveActions } from "../actions/merge.ts";
import type { AdjustedSettings } from "../adjusted/adjusted.ts";
import { refuseClash } from "../kept.ts";
import type { Input, Resolver } from "../kind.ts";
import { tablesByName } from "../kind.ts";
import { renamedSplices } from "../splices.ts";
import { refuseEarlyAuctions } from "./auctions.ts";
import type { Context } from "./context.ts";
import { barsBasis, isOfPrices, KEYS } from "./context.ts";
import { expectExpressions } from "./features/expression.ts";
import type { Resolved } from "./features/resolve.ts";
import { gather, resolveFeature } from "./features/resolve.ts";
import { termsFor, widest } from "./features/terms.ts";
import { heldBars } from "./futures.ts";
import { haltsHelper } from "./helpers/halts.ts";
import { actionsHelper, listingsHelper, membersTaken, presenceHelper } from "./helpers/helpers.ts";
import { withCalendars } from "./hours.ts";
import { timingOf } from "./leaves.ts";
import { Knowledge } from "./past/knowledge.ts";
import { hasVerdicts } from "./past/verdicts.ts";
import type { ResearchConfig } from "./schema.ts";
import type { Hops, Label, ResearchSettings, Timing } from "./settings.ts";
import { EVERYTHING } from "./settings.ts";

/** With so many features, to build a month costs more than another helper does. */
const WIDE = 40;

const KNOWN_THEN: ColumnSpec = { name: "known_then", type: "boolean" };

export function resolveResearch(config: ResearchConfig, resolver: Resolver): ResearchSettings {
  const { input, refuse } = resolver;
  const { bars: named, actionNames, securities } = unadjusted(config, resolver);
  const bars = heldBars(named, actionNames, resolver) ?? named;
  const rolled = bars !== named || undefined;
  refuseClash(bars, KEYS, "from", resolver);
  const basis = barsBasis(bars, "from", resolver);
  const timing = resolveTiming(config, bars, resolver);
  refuseEarlyAuctions(
    timing,
    [named.name, ...Object.values(config.features).flatMap(({ asof }) => asof ?? [])],
    resolver,
  );
  const master = securities === undefined ? undefined : input("securities", securities, ["securities"]);
  const universe = config.universe === undefined ? undefined : input("universe", config.universe, ["universe", "sql"]);
  if (config.fundamentals !== undefined) input("fundamentals", config.fundamentals, ["fundamentals", "sql"]);
  const vendors = resolver.sources(bars.name).filter(isOfPrices);
  const actions = withThoseOfBars(resolveActions(actionNames, resolver), rolled ? [] : vendors, resolver);
  const hasActions = actions.inputs.length > 0;

  // Dollar volume is the same before and after adjusting for a split.
  const needsLevels = Object.entries(config.features).find(
    ([, { sql, dollarVolume }]) => sql || (dollarVolume && basis.prices === "adjusted"),
  );
  if (needsLevels && (basis.prices === "adjusted" || (basis.prices !== "raw" && !hasActions))) {
    const remedy =
      basis.prices === "adjusted"
        ? "Vendors' formulas for dividends differ and cannot be undone: use raw or split-adjusted bars, with actions."
        : "Name the splits under actions, so that they can be undone.";
    const why = `the prices of ${bars.name} are ${basis.prices}, which shows later actions`;
    refuse(`features.${needsLevels[0]}`, `needs each bar as it traded, and ${why}. ${remedy}`);
  }

  const context: Context = { resolver, config, bars, timing, master, universe, hasActions, rolled };
  const gathered = gather(context);
  const { terms, resolved, attributes } = gathered;
  const labels = Object.entries(config.labels).map(([name, keys]) => ({ name, ...keys }));
  expectExpressions(Object.values(config.features).flatMap(({ sql }) => sql ?? []));
  for (const [name, keys] of Object.entries(config.features)) {
    resolved.push(resolveFeature(context, gathered, name, keys));
    panelColumns(resolved, [], bars.table.unit, resolver);
  }
  const published = resolved.filter(({ feature }) => !feature.name.startsWith("_"));
  const aliases = published.map(({ feature }) => feature.alias);
  const reach = (side: "back" | "ahead", least: Hops): Hops => {
    const all = [least, ...aliases.map((alias) => terms.of(alias)[side])];
    // A session of daily bars is one step, so there is nothing to round out between the hops.
    return timing.interval === DAY
      ? [Math.min(EVERYTHING, Math.max(...all.map((hops) => sum(hops, Number))))]
      : widest(all);
  };
  const [back, ahead] = [reach("back", [1]), reach("ahead", [])];

  const knowledge = new Knowledge(context, daysSpanned(timing, back) + gathered.joins.longest);
  // No jump of a future is a split.
  const scope = { listedAlone: true, errorsAlone: rolled } as const;
  const { judged, marks, factors } = resolveAdjustment(
    resolver,
    "",
    { input: bars, basis },
    actions,
    master,
    scope,
    (...own) => knowledge.judging(...own),
  );
  const withJudged = { ...context, judged, marks };
  const { joins, inputs } = gathered.joins.finish(withJudged, knowledge, terms);
  const recallsMembers = terms.recalls || terms.recalled.has("in_universe");
  const members =
    universe?.rows === "sql"
      ? knowledge.replayOf("universe", universe, membersTaken(context, universe), recallsMembers)
      : undefined;
  const splits = hasActions && basis.prices === "split-adjusted" ? factors("raw") : undefined;
  const helpers = {
    listings: master || universe ? listingsHelper(context, attributes, gathered.joins.byTicker, members) : undefined,
    members: recallsMembers ? members : undefined,
    splits,
    past: knowledge.pastOf(bars),
    presence: timing.interval === DAY && published.length >= WIDE ? presenceHelper(context) : undefined,
  };
  const halts = labels.length > 0 ? haltsHelper(withJudged, splits, basis.prices === "adjusted") : undefined;
  const monthly = actionsHelper(withJudged, halts);
  if (hasVerdicts(judged)) knowledge.witness(monthly, "verdicts");
  const witnesses = [...knowledge.witnesses.values()];
  inputs.push(...witnesses.map(({ input }) => input));
  return {
    kind: "research",
    shape: {
      rows: "research",
      table: { columns: panelColumns(published, labels, bars.table.unit, resolver), unit: bars.table.unit },
      calendar: bars.calendar,
      start: bars.start,
      end: bars.end,
      due: bars.due,
    },
    order: ["security_id", "ts_event"],
    inputs: tablesByName([
      bars,
      named,
      monthly,
      ...Object.values(helpers).filter((one) => one !== undefined),
      ...inputs,
    ]),
    parameters: { ...config, securities },
    bars: bars.name,
    kept: bars.kept,
    timing,
    features: published.map(({ feature }) => feature),
    terms: termsFor(terms.all, aliases),
    joins,
    attributes,
    labels,
    back,
    ahead,
    rescales: terms.rescales,
    recalls: terms.recalls,
    revisits: knowledge.revisits,
    witnesses: witnesses.map(({ input, ...own }) => ({ dataset: input.name, ...own })),
    adjusted: basis.prices === "adjusted",
    rolled,
    renamed: rolled ? undefined : renamedSplices(bars, resolver),
    isPicked: (master && !universe && vendors.every(({ settings }) => (settings as Settings).symbols)) || undefined,
    master: master !== undefined,
    universe: universe !== undefined,
    vendors: vendors.map(({ name }) => name),
    actions: monthly.name,
    ...Object.fromEntries(Object.entries(helpers).map(([key, helper]) => [key, helper?.name])),
  };
}

/** An upper bound on the days that some hops reach over. A session has at least three hours. */
function daysSpanned({ interval }: Timing, hops: Hops): number {
  return 21 + Math.ceil(1.6 * sum(hops, (steps) => Math.ceil(steps * Math.min(1, interval / (3 * HOUR))) + 1));
}

/** An `adjusted` dataset shows every later action, so the panel reads what it was made from. */
function unadjusted(
  config: ResearchConfig,
  { input }: Resolver,
): { bars: Input; actionNames: string[]; securities: string | undefined } {
  const bars = input("from", config.from, ["bars"]);
  const own = [config.actions ?? []].flat();
  if (bars.settings.kind !== "adjusted") return { bars, actionNames: own, securities: config.securities };
  const { from, actions, securities } = bars.settings as AdjustedSettings;
  return { bars: input("from", from), actionNames: [...own, ...actions], securities: config.securities ?? securities };
}

/** Adds the actions that the bars name. One that does not state its `prices` is taken to have those of the bars. */
function withThoseOfBars(own: Actions, vendors: Input[], resolver: Resolver): Actions {
  const inputs = new Map(own.inputs.map((input) => [input.name, input]));
  for (const { settings, prices = "raw", adjustedAsOf } of vendors) {
    for (const name of (settings as { actions?: string[] }).actions ?? []) {
      const input = resolver.input("actions", name, ["actions"]);
      inputs.set(name, input.prices ? input : { ...input, prices, adjustedAsOf });
    }
  }
  return {
    inputs: [...inputs.values()],
    bases: [...inputs.values()].map((input) => basisOf(input, "actions", resolver)),
  };
}

function resolveTiming({ hours, latency, calendars }: ResearchConfig, bars: Input, resolver: Resolver): Timing {
  const { refuse } = resolver;
  const own = timingOf(bars);
  const daily = own.interval === DAY;
  const { name, schedule } = own.calendar;
  if (hours === "extended" && daily && !own.extended) {
    refuse("hours", `is for intraday bars, and those of ${bars.name} are daily. Remove it.`);
  }
  const extended = daily ? own.extended : hours === "extended";
  if (extended && !(schedule.kind === "rules" && schedule.extended)) {
    refuse(daily ? "from" : "hours", `takes in extended hours, and calendar ${name} has none. Keep to regular hours.`);
  }
  const timing = { ...own, extended, latency: parseDuration(latency)! };
  return calendars ? withCalendars(timing, [calendars].flat(), resolver) : timing;
}

function panelColumns(resolved: Resolved[], labels: Label[], unit: string, resolver: Resolver): ColumnSpec[] {
  const ofLabel = (name: string): ColumnSpec[] => columnsOf({ [name]: "double", [`${name}_end`]: "timestamp" });
  const own = [
    ...resolved.map(({ feature, columns }) => ({ key: `features.${feature.name}`, columns })),
    ...labels.map(({ name }) => ({ key: `labels.${name}`, columns: ofLabel(name) })),
  ];
  const keyed = own.flatMap(({ key, columns }) => columns.map(({ name }) => ({ key, name })));
  // The folders of `lago/` are read as a column too.
  checkNames(keyed, [...KEYS.map(({ name }) => name), KNOWN_THEN.name, unit, "rowid"], resolver);
  return [...KEYS, ...own.flatMap(({ columns }) => columns.map(({ name, type }) => ({ name, type }))), KNOWN_THEN];
}

/** `key` is where barlake.yaml makes the column. */
function checkNames(columns: { key: string; name: string }[], reserved: string[], { refuse }: Resolver): void {
  const seen = new Set(reserved);
  for (const { key, name } of columns) {
    if (seen.has(name.toLowerCase())) refuse(key, `makes a column ${name}, and that name is taken. Choose another.`);
    seen.add(name.toLowerCase());
  }
}
