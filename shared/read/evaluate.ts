/** How well predictions, a feature or outside scores predict a panel's label. */

import type { DuckDBConnection } from "@duckdb/node-api";
import { UsageError } from "../base/errors.ts";
import { parseDuration } from "../base/interval.ts";
import { spanOfWindow, type Window } from "../base/span.ts";
import { count, some } from "../base/text.ts";
import { chooseNamed, isSourced, type Named } from "../config/graph.ts";
import type { LakeView } from "../config/resolve.ts";
import type { DerivedSettings } from "../derive/kind.ts";
import { measure, type Skill } from "../derive/skill/measure.ts";
import {
  chosen,
  chosenFeature,
  featureScores,
  originOf,
  outsideScores,
  type Panel,
  PREDICTED_SCORES,
  panelOf,
  parametersOf,
  strangers,
} from "../derive/skill/scores.ts";
import { status } from "../health/status/status.ts";
import { revisionsOf } from "../ingest/revisions.ts";
import { type Files, readBuilt, withViews } from "./built.ts";
import { hashOfPartitions, readVersion, type VersionManifest } from "./versions.ts";

export interface EvaluateOptions extends Window {
  /** A panel's feature or a series' field. Needed where there are several. */
  column?: string | undefined;
  /** By default the model's, or the panel's only one. */
  label?: string | undefined;
  /** A text feature of the panel. By default `sector`, if it has that. */
  by?: string | undefined;
  /** For a series: the panel, or a version of it. Needed where there are several. */
  panel?: string | undefined;
  /** For a series: how old a score may be, such as `10d`. */
  tolerance?: string | undefined;
}

export interface Evaluation extends Skill {
  dataset: string;
  column: string;
  /** `NAME@HASH` of the rows that gave the labels. */
  panel: string;
  label: string;
  horizon: number;
  by: string | null;
  /** Of a series. */
  tolerance: string | null;
  /** Something that was read is stale or has an error. `warnings` says what. */
  attention: boolean;
  warnings: string[];
}

const LAGS = [0, 1, 2, 5, 10, 21];

/** By a series' `every`: until the next value is due, over a long weekend. */
const TOLERANCES: Record<string, string> = { day: "5d", week: "10d", month: "35d", quarter: "100d" };

/** `address` is `DATASET`, `DATASET@ALIAS` or `DATASET@HASH`. */
export async function evaluate(lake: LakeView, address: string, options: EvaluateOptions = {}): Promise<Evaluation> {
  const span = spanOfWindow(options);
  const subject = named(lake, address);
  const { name, settings } = subject;
  const { kind } = settings;
  refuseMisuse(subject, options);
  const files = kind === "research" ? undefined : await filesOf(lake, address);
  const origin = kind === "predictions" ? originOf(files!.settings ?? (settings as DerivedSettings)) : undefined;
  const panelAddress = files ? (origin?.panel ?? choosePanel(lake, options.panel)) : address;
  const panel = await openPanel(lake, panelAddress);
  const label = chosen(panel.name, "label", "--label", [...panel.horizons.keys()], options.label ?? origin?.label);
  const horizon = panel.horizons.get(label)!;
  const wantedBy = options.by ?? panel.texts.find((own) => own === "sector");
  const by = wantedBy === undefined ? undefined : chosen(panel.name, "text feature", "--by", panel.texts, wantedBy);
  const master = kind === "series" && panel.master ? await filesOf(lake, panel.master) : undefined;
  const doubts = await doubtsAbout(lake, [address, panelAddress], options);

  return withViews(lake.ports, { _panel: panel.files, _scores: files, _master: master }, async (connection) => {
    const { column, scores, tolerance, warnings = [] } = await scoresOf(lake, connection, subject, panel, options);
    const measured = await measure(connection, { scores, label, horizon, span, by, lags: LAGS });
    if (!measured) {
      const when = options.from || options.to ? " between --from and --to" : "";
      throw new UsageError(
        [`No member of ${panel.name} has a value of ${column}${when}.`, ...doubts, ...warnings].join(" "),
      );
    }
    return {
      dataset: name,
      column,
      panel: `${panel.name}@${hashOfPartitions(panel.files.partitions)}`,
      label,
      horizon,
      by: by ?? null,
      tolerance: tolerance ?? null,
      ...measured.skill,
      attention: doubts.length > 0,
      warnings: [...doubts, ...warnings],
    };
  });
}

function named({ config }: LakeView, address: string): Named {
  return chooseNamed(config.datasets, [address.split("@")[0]!])[0]!;
}

/** Names a version that does not follow the dataset. */
function isPinned(address: string): boolean {
  return address.includes("@") && !address.endsWith("@latest");
}

function refuseMisuse({ name, settings }: Named, options: EvaluateOptions): void {
  const { kind } = settings;
  if (!["predictions", "research", "series"].includes(kind)) {
    const remedy = kind === "model" ? "Name its predictions" : "Name predictions, a research panel or a series";
    throw new UsageError(`${name} is of kind ${kind}, which holds no scores. ${remedy}.`);
  }
  const misplaced = (["panel", "tolerance"] as const).find((key) => options[key] !== undefined && kind !== "series");
  if (misplaced) throw new UsageError(`--${misplaced} is for a series, and ${name} is of kind ${kind}. Leave it out.`);
}

function choosePanel({ config }: LakeView, wanted: string | undefined): string {
  const panels = chooseNamed(config.datasets).flatMap(({ name, settings }) =>
    settings.kind === "research" ? name : [],
  );
  const name = chosen("barlake.yaml", "research panel", "--panel", panels, wanted?.split("@")[0]);
  return wanted ?? name;
}

/** A version has the `parameters` and `columns` that it was recorded with, and other derived files their `settings`. */
type Opened = Files & { settings?: DerivedSettings } & Partial<Pick<VersionManifest, "parameters" | "columns">>;

async function filesOf(lake: LakeView, address: string): Promise<Opened> {
  if (isPinned(address)) return readVersion(lake, address);
  const { name, settings } = named(lake, address);
  const files = isSourced(settings)
    ? { dataset: name, partitions: await revisionsOf(lake.ports, name) }
    : await readBuilt(lake.ports, name);
  if (files?.partitions.length) return files;
  throw new UsageError(`${name} has no rows. Run barlake run ${name}, or see why with barlake status ${name}.`);
}

async function openPanel(lake: LakeView, address: string): Promise<Panel & { files: Files }> {
  const files = await filesOf(lake, address);
  const { dataset, settings, parameters, columns } = files;
  const keys = settings ? parametersOf(settings) : parameters;
  if (!keys) throw new UsageError(`${address} was not built as a research panel. Run: barlake run ${dataset}`);
  return { ...panelOf(dataset, keys, columns ?? settings!.shape.table.columns), files };
}

interface Scores {
  column: string;
  /** SQL. */
  scores: string;
  tolerance?: string;
  warnings?: string[];
}

async function scoresOf(
  lake: LakeView,
  connection: DuckDBConnection,
  { name, settings }: Named,
  panel: Panel,
  options: EvaluateOptions,
): Promise<Scores> {
  if (settings.kind === "predictions")
    return {
      column: chosen(name, "column of scores", "--column", ["score"], options.column),
      scores: PREDICTED_SCORES,
    };
  if (settings.kind === "research") {
    const column = chosenFeature(panel, options.column);
    return { column, scores: featureScores(column) };
  }
  const texts = async (query: string): Promise<string[]> =>
    (await connection.runAndReadAll(query)).getRowsJS().flat() as string[];
  const fields = await texts("select distinct field from _scores where symbol is not null order by 1");
  const field = chosen(name, "field with symbols", "--column", fields, options.column);
  const written = options.tolerance ?? TOLERANCES[(settings as { every?: string }).every ?? "day"]!;
  const tolerance = parseDuration(written);
  if (tolerance === undefined)
    throw new UsageError(`--tolerance "${written}" is not a length of time. Write 10d or 90m.`);
  const { timezone } = (named(lake, panel.name).settings as DerivedSettings).shape.calendar!;
  const outside = { field, tolerance, timezone, hasMaster: panel.master !== undefined };
  const unknown = await texts(strangers(outside));
  const leftOut = `${count(unknown.length, "symbol")} of ${name} had no row in ${panel.name}: ${some(unknown)}.`;
  return {
    column: field,
    scores: outsideScores(outside),
    tolerance: written,
    warnings: unknown.length > 0 ? [leftOut] : [],
  };
}

/** A sentence for each dataset that `status` would have a person look at. */
async function doubtsAbout(lake: LakeView, addresses: string[], { from, to }: Window): Promise<string[]> {
  const names = addresses.filter((address) => !isPinned(address)).map((address) => named(lake, address).name);
  const { datasets } = names.length > 0 ? await status(lake, names, { from, to }) : { datasets: {} };
  return Object.entries(datasets).flatMap(([name, { attention, freshness, problems }]) => {
    const rules = [...new Set(problems.filter(({ severity }) => severity === "error").map(({ rule }) => rule))];
    const reasons = [
      freshness.stale && `is stale (${freshness.message})`,
      rules.length > 0 && `has standing errors (${some(rules)})`,
    ].filter(Boolean);
    return attention ? `${name} ${reasons.join(" and ") || "is unfinished"}. See: barlake status ${name}` : [];
  });
}
