/** Builds the rows of a panel within some bounds. */

import { identifier } from "../../../table/duckdb.ts";
import { KEYS } from "../context.ts";
import { termsFor } from "../features/terms.ts";
import type { Feature, ResearchSettings } from "../settings.ts";
import { createFrame, createRows } from "./frame.ts";
import { createLabels } from "./labels.ts";
import type { FrameBounds, Site } from "./site.ts";
import { handedToCopies, withTerms } from "./stages.ts";
import type { Stretch } from "./views.ts";
import { createViews, planViews } from "./views.ts";

/** The same panel with only some of its features. */
export function withFeatures(settings: ResearchSettings, features: Feature[]): ResearchSettings {
  const aliases = features.map(({ alias }) => alias);
  const terms = termsFor(settings.terms, aliases);
  const used = new Set([...aliases, ...terms.flatMap(({ uses }) => uses)]);
  const isUsed = ({ alias }: { alias: string }): boolean => used.has(alias) || used.has(`${alias}_age`);
  return {
    ...settings,
    features,
    terms,
    joins: settings.joins.filter(isUsed),
    attributes: settings.attributes.filter(isUsed),
  };
}

/** Makes `table`: the panel's columns, `_step` and those of `createLabels`. Needs `_rows`, from which `views` were planned. */
export async function createPanel(site: Site, bounds: FrameBounds, views: Stretch[], table: string): Promise<void> {
  const { connection, settings } = site;
  const { features, labels } = settings;
  await createViews(site, views);
  await createFrame(site, bounds, views);
  if (labels.length > 0) await createLabels(site, bounds);

  const own = features.flatMap(({ name, alias, aged }): [string, string][] =>
    aged
      ? [
          [alias, name],
          [`${alias}_age`, `${name}_age`],
        ]
      : [[alias, name]],
  );
  const columns = [
    ...["_step", ...KEYS.map(({ name }) => name)].map((key) => `f.${key}`),
    ...own.map(([alias, name]) => `f.${alias} as ${identifier(name)}`),
    ...labels.map(
      ({ name }, i) =>
        `_label_${i} as ${identifier(name)}, _end_${i} as ${identifier(`${name}_end`)}, _plain_${i}, _closed_${i}`,
    ),
    `f._then ${settings.witnesses.length > 0 ? "and f.session not in (from _doubted)" : ""} as known_then`,
  ];
  const hasCopies = views.some(({ days, native }) => days.from < native.from && native.from > bounds.span.from);
  await withTerms(
    connection,
    hasCopies ? handedToCopies(settings.terms) : settings.terms,
    own.map(([alias]) => alias),
    (rows) => `
    create or replace table ${table} as select ${columns.join(", ")}
    from (from (${rows}) where _shown) f ${labels.length > 0 ? "left join _labels l on l.security_id = f.security_id and l._step = f._step" : ""}`,
  );
}

/** The same from the inputs. */
export async function buildAgain(site: Site, bounds: FrameBounds, table: string): Promise<void> {
  await createRows(site, bounds);
  await createPanel(site, bounds, await planViews(site, bounds), table);
}
