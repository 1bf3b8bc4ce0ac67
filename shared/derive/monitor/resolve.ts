/** Turns a monitor's keys of barlake.yaml into its settings and its helpers. */

import * as z from "zod";
import { suggest } from "../../base/text.ts";
import { datasetName, text } from "../../dataset/values.ts";
import { identifier } from "../../table/duckdb.ts";
import type { Unit } from "../../table/partitioning.ts";
import { type ColumnSpec, columnsOf } from "../../table/table.ts";
import { type Input, type Resolver, tablesByName } from "../kind.ts";
import type { PredictionsSettings } from "../predictions/settings.ts";
import { quoteValues } from "../research/features/quotes.ts";
import { lifeOf, sessionsOf, stepsOf } from "../research/grid.ts";
import type { FeatureConfig } from "../research/schema.ts";
import type { ResearchSettings, Timing } from "../research/settings.ts";
import { BIN_COLUMNS } from "./bins.ts";
import { figureRows, hasOwnRows } from "./figures.ts";
import { PROFILE_COLUMNS } from "./profile.ts";
import { type Behind, type MonitorSettings, SCORE, type Watch, type Watched } from "./settings.ts";
import { inputsBehind, marketsBehind, medianIn, traitsOf } from "./traits.ts";

export const monitorSchema = z.strictObject({
  kind: z.literal("monitor"),
  from: datasetName.describe("A panel, or predictions."),
  features: z
    .array(text)
    .min(1)
    .optional()
    .describe("The features to watch. Default: all of the panel's, or the model's."),
  label: text.optional().describe("The label of the IC. Default: the model's, or the panel's shortest."),
  window: z.int().min(1).max(1000).default(60).describe("The sessions over which the IC is averaged."),
});

export type MonitorConfig = z.infer<typeof monitorSchema>;

const COLUMNS = columnsOf({ session: "date", feature: "text", metric: "text", value: "double" });

/** Columns of the bars that a window names without taking their values. */
const KEYS = ["symbol", "session", "ts_event"];

const NUMBERS = ["double", "integer", "boolean"];

/** In sessions. Every night reads so many of an intraday panel's files, which are large. */
const REFERENCE = { daily: 20, intraday: 5 };

export function resolveMonitor(config: MonitorConfig, resolver: Resolver): MonitorSettings {
  const from = resolver.input("from", config.from, ["research", "predictions"]);
  const model = from.rows === "predictions" ? (from.settings as PredictionsSettings) : undefined;
  const panel = model ? resolver.input("from", model.panel) : from;
  const { timing, actions, inputs, parameters } = panel.settings as ResearchSettings;
  const steps = stepsPerSession(timing);
  const label = chooseLabel(panel, config.label ?? model?.label, resolver);
  const watch: Watch = {
    monitor: resolver.name,
    panel: panel.name,
    predictions: model && from.name,
    timing,
    watched: chooseWatched(panel, config.features ?? model?.features, model !== undefined, steps, resolver),
    label: label && { name: label.name, sessions: Math.ceil(label.horizon / steps) },
    reference: steps === 1 ? REFERENCE.daily : REFERENCE.intraday,
  };

  const { unit } = panel.table;
  const helper = (
    name: string,
    columns: ColumnSpec[],
    own: Unit,
    read: Pick<Input, "name" | "table">[],
    order: string[],
    more = {},
  ): Input =>
    resolver.helper(name, {
      ...watch,
      ...more,
      kind: `monitor-${name}`,
      shape: { rows: `monitor-${name}`, table: { columns, unit: own } },
      order,
      inputs: tablesByName(read),
    });
  const all = [...watch.watched, ...chooseBehind(panel, watch.watched, resolver)];
  const markets = marketsBehind(all).map((name) =>
    inputs[name] ? { name, table: inputs[name] } : resolver.input("from", name),
  );
  const actionsRead = { name: actions, table: inputs[actions]! };
  const profile = helper(
    "profile",
    PROFILE_COLUMNS,
    unit,
    [panel, from, actionsRead, ...markets],
    ["session", "feature", "matured"],
    { actions, watched: all.filter(({ behind }) => behind?.in !== "figures") },
  );
  const master = parameters.securities === undefined ? [] : [resolver.input("from", parameters.securities)];
  const figures = all.flatMap(({ behind }, feature) => {
    if (behind?.in !== "figures") return [];
    const source = resolver.input("from", behind.keys.asof ?? parameters.fundamentals!);
    // A query's column may be of prices without saying so.
    const maySplit = behind.keys.unit || (behind.keys.asof && source.rows === "sql" && hasOwnRows(source, behind.keys));
    const splits = maySplit ? { actions, master: master[0]?.name } : undefined;
    const read = splits ? [source, actionsRead, ...master] : [source];
    return { feature, read, splits, rows: figureRows(timing, source, behind.keys) };
  });
  const verdict = helper(
    "verdict",
    columnsOf({ feature: "integer" }),
    "all",
    [profile, ...figures.flatMap(({ read }) => read)],
    [],
    {
      profile: profile.name,
      watched: all,
      figures: figures.map(({ feature, rows, splits }) => ({ feature, rows, splits })),
    },
  );
  const bins = helper("bins", BIN_COLUMNS, unit, [panel, from, verdict], ["session", "feature", "bin"], {
    verdict: verdict.name,
  });
  const { calendar, start, end, due } = panel;
  return {
    ...watch,
    kind: "monitor",
    shape: { rows: "monitor", table: { columns: COLUMNS, unit }, calendar, start, end, due },
    order: ["session", "feature", "metric"],
    inputs: tablesByName([panel, from, profile, bins]),
    profile: profile.name,
    bins: bins.name,
    window: config.window,
  };
}

/** Of a full session. */
function stepsPerSession(timing: Timing): number {
  const { from } = lifeOf(timing);
  return Math.max(1, ...sessionsOf(timing, { from, to: from + 14 }).map((session) => stepsOf(timing, session).length));
}

function chooseLabel(
  panel: Input,
  name: string | undefined,
  { refuse }: Resolver,
): ResearchSettings["labels"][0] | undefined {
  const { labels } = panel.settings as ResearchSettings;
  if (name === undefined) return labels.toSorted((a, b) => a.horizon - b.horizon)[0];
  const known = labels.map((label) => label.name);
  return (
    labels[known.indexOf(name)] ??
    refuse("label", `names "${name}", which is no label of ${panel.name}. ${suggest(name, known)}`)
  );
}

function chooseWatched(
  panel: Input,
  names: string[] | undefined,
  hasScore: boolean,
  steps: number,
  resolver: Resolver,
): Watched[] {
  const { refuse } = resolver;
  const { features, parameters } = panel.settings as ResearchSettings;
  const kept = barsOf(panel).table.columns.flatMap(({ name }) => (KEYS.includes(name) ? [] : name));
  const known = features.map(({ name }) => name);
  const watched = [...new Set(names ?? known)].map((name): Watched => {
    // A model may take a feature's age, which has no unit of a vendor's.
    if (features.some((own) => own.aged && `${own.name}_age` === name)) return { name, isOpaque: true };
    if (!known.includes(name))
      refuse("features", `names "${name}", which is no feature of ${panel.name}. ${suggest(name, known)}`);
    if (hasScore && name === SCORE)
      refuse(
        "features",
        `would show the feature ${SCORE} and the scores under one name. Rename it, or list the others.`,
      );
    const { type } = panel.table.columns.find((column) => column.name === name)!;
    if (!NUMBERS.includes(type)) return { name, isOpaque: true };
    return { name, isSignal: !hasScore || undefined, ...traitsOf(parameters.features, name, steps, kept) };
  });
  if (hasScore) return [{ name: SCORE, isScore: true, isSignal: true }, ...watched];
  return watched.length > 0 ? watched : refuse("from", `names ${panel.name}, which has no features to watch. Add one.`);
}

/** Those of a continuous series are a helper, which cannot be asked for by name. */
function barsOf(panel: Input): Pick<Input, "name" | "table"> {
  const { bars, inputs } = panel.settings as ResearchSettings;
  return { name: bars, table: inputs[bars]! };
}

const numbersOf = ({ table }: Pick<Input, "table">): string[] =>
  table.columns.flatMap(({ name, type }) => (NUMBERS.includes(type) ? name : []));

function sourceOf(source: Input, keys: FeatureConfig): Behind | undefined {
  if (source.rows === "series") return { in: "figures", keys };
  const column = numbersOf(source).find((name) => name === keys.column);
  if (source.rows === "sql") return column ? { in: "figures", keys } : undefined;
  const quote = source.rows === "quotes" ? quoteValues(source).find(({ name }) => name === keys.column) : undefined;
  const value = column ? identifier(column) : quote?.type === "double" && quote.sql;
  return value ? medianIn(source.name, value, keys.symbol) : undefined;
}

function chooseBehind(panel: Input, watched: Watched[], resolver: Resolver): Watched[] {
  const { parameters, bars, attributes, listings, inputs } = panel.settings as ResearchSettings;
  const names = watched.flatMap(({ name, inputs }) => (inputs ? name : []));
  return inputsBehind(parameters.features, names, {
    bars,
    columns: numbersOf(barsOf(panel)),
    sourceOf: (keys) => sourceOf(resolver.input("from", keys.asof!), keys),
    attributeOf(name) {
      const own = attributes.find(({ column }) => column === name);
      if (!own) return undefined;
      const isNumber = numbersOf({ table: inputs[listings!]! }).includes(own.alias);
      const behind: Behind = { in: "listings", dataset: listings!, column: own.alias, of: own.of };
      return { behind, isOpaque: !isNumber || undefined };
    },
    isPublished: (feature) => numbersOf(panel).includes(feature),
  });
}
