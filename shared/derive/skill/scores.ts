/** The scores that are evaluated, each as SQL for `security_id, ts_event, session, score, live`. */

import { UsageError } from "../../base/errors.ts";
import { suggest } from "../../base/text.ts";
import { identifier, literal } from "../../table/duckdb.ts";
import type { ColumnSpec } from "../../table/table.ts";
import type { DerivedSettings } from "../kind.ts";
import { owned } from "../owners.ts";
import type { PredictionsSettings } from "../predictions/settings.ts";
import { localDate } from "../research/helpers/times.ts";
import type { ResearchConfig } from "../research/schema.ts";
import type { ResearchSettings } from "../research/settings.ts";

/** What evaluating needs to know of a panel, whose rows are the table `_panel`. */
export interface Panel {
  name: string;
  /** By label. */
  horizons: Map<string, number>;
  /** The names of its features, by type. */
  numbers: string[];
  texts: string[];
  master: string | undefined;
}

/** `parameters` are its keys in barlake.yaml. */
export function panelOf(name: string, parameters: object, columns: ColumnSpec[]): Panel {
  const { features, labels, securities } = parameters as ResearchConfig;
  const typed = (...types: string[]): string[] =>
    columns
      .filter((column) => Object.hasOwn(features, column.name) && types.includes(column.type))
      .map((column) => column.name);
  const horizons = new Map(Object.entries(labels).map(([label, { horizon }]) => [label, horizon]));
  return { name, horizons, numbers: typed("double", "integer"), texts: typed("text"), master: securities };
}

export function parametersOf(panel: DerivedSettings): object {
  return (panel as ResearchSettings).parameters;
}

/** What predictions are made from. */
export function originOf(predictions: DerivedSettings): Pick<PredictionsSettings, "model" | "panel" | "label"> {
  return predictions as PredictionsSettings;
}

/** The one that is `wanted`, or else the only one. `what` is a noun, and `option` the way to choose. */
export function chosen(owner: string, what: string, option: string, known: string[], wanted?: string): string {
  const name = wanted ?? (known.length === 1 ? known[0] : undefined);
  if (name !== undefined && known.includes(name)) return name;
  if (name !== undefined) throw new UsageError(`${owner} has no ${what} "${name}". ${suggest(name, known)}`);
  if (known.length === 0) throw new UsageError(`${owner} has no ${what}, and evaluating needs one. Add it, and run.`);
  throw new UsageError(`Say which ${what} of ${owner} to take, with ${option}: ${known.join(", ")}.`);
}

export function chosenFeature({ name, horizons, numbers }: Panel, wanted: string | undefined): string {
  if (wanted !== undefined && horizons.has(wanted))
    throw new UsageError(`${wanted} is a label of ${name}, and so is not known in time to predict. Name a feature.`);
  return chosen(name, "numeric feature", "--column", numbers, wanted);
}

export function featureScores(feature: string): string {
  return `select security_id, ts_event, session, ${identifier(feature)}::double as score, null::boolean as live from _panel where in_universe`;
}

/**
 * Only members are scored. A live score counts even if a correction has since taken its row from the universe. If a new
 * master has given the row another id, it is found by its ticker.
 */
export const PREDICTED_SCORES = `
  with lost as (from _scores anti join _panel using (security_id, ts_event))
  select security_id, ts_event, session, score, live from _scores semi join _panel using (security_id, ts_event)
  union all select coalesce(p.security_id, s.security_id), s.ts_event, s.session, score, live from lost s
  left join (from _panel anti join _scores using (security_id, ts_event)) p on p.symbol = s.symbol and p.ts_event = s.ts_event`;

export interface Outside {
  field: string;
  /** In milliseconds. */
  tolerance: number;
  /** That of the panel's sessions. */
  timezone: string;
  /** Whether there is a table `_master`. */
  hasMaster: boolean;
}

/** SQL for the rows of the series `_scores`, each with the `security_id` that it is about. */
function ownedValues({ field, timezone, hasMaster }: Outside): string {
  const values = `
    select symbol, period, available_at, value, ${localDate(timezone, "epoch_ms(available_at)")} as session
    from _scores where field = ${literal(field)} and symbol is not null`;
  return owned(hasMaster ? "_master" : undefined, values);
}

/** As an `asof` feature takes a series: the newest period that was out when the row was, in its latest revision by then. */
export function outsideScores(outside: Outside): string {
  const standing = `
    select security_id, available_at, arg_max(value, (held, -value)) as value from (
      from (${ownedValues(outside)}) qualify period = max(period) over (partition by security_id order by available_at)
    ) group by all`;
  return `
    select p.security_id, ts_event, session, value as score, null::boolean as live
    from (from _panel where in_universe) p
    asof join (${standing}) s on s.security_id = p.security_id and p.ts_available >= s.available_at
    where epoch_ms(p.ts_available) - epoch_ms(s.available_at) <= ${outside.tolerance}`;
}

/** SQL for the symbols of the series that never stand for a security of the panel. */
export function strangers(outside: Outside): string {
  return `
    select symbol from _scores where field = ${literal(outside.field)} and symbol is not null
    except select symbol from (${ownedValues(outside)}) semi join _panel using (security_id) order by 1`;
}
