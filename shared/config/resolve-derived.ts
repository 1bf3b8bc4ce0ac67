/** Turns each derived dataset's keys into its settings, after those of all that it reads. */

import { canonicalJson } from "../base/hash.ts";
import { suggest } from "../base/text.ts";
import { dueByDate, isDueByDate } from "../dataset/cut-days.ts";
import { isApi, type Settings } from "../dataset/settings.ts";
import type { Shape } from "../dataset/shape.ts";
import type { DerivedSettings, Input, Resolver } from "../derive/kind.ts";
import { derivedKindOf, withMethod } from "../derive/kinds.ts";
import { kindOf, openDataset, sourcedTable } from "../kinds/kinds.ts";
import { withUpstream } from "./graph.ts";
import type { ConfigIssue } from "./issues.ts";

/** Ends a kind's `resolve` once the mistake is noted. */
class Unresolved extends Error {}

export function resolveDerived(
  configs: Map<string, { kind: string }>,
  sourced: Map<string, Settings>,
  calendar: Resolver["calendar"],
  issues: ConfigIssue[],
): Map<string, DerivedSettings> {
  const graph = new Map<string, DerivedSettings>();
  const broken = new Set<string>();
  const datasets = [...sourced.keys(), ...configs.keys()];
  const add = (name: string, resolved: DerivedSettings): Input => {
    const settings = withMethod(resolved);
    graph.set(name, JSON.parse(canonicalJson(settings)));
    return { ...settings.shape, name, settings };
  };

  function find(name: string, path: string[]): Input {
    const source = sourced.get(name);
    if (source) return { ...shapeOf(source), name, settings: source };
    const known = graph.get(name);
    if (known) return { ...known.shape, name, settings: known };
    if (broken.has(name)) throw new Unresolved();
    const config = configs.get(name)!;
    try {
      return add(name, derivedKindOf(config).resolve(config, resolverFor(name, [...path, name])));
    } catch (error) {
      broken.add(name);
      throw error;
    }
  }

  function sources(name: string): Input[] {
    return [...withUpstream(graph, [name])].filter((own) => sourced.has(own)).map((own) => find(own, []));
  }

  function resolverFor(name: string, path: string[]): Resolver {
    const complain: Resolver["complain"] = (key, message) => {
      issues.push({ path: ["datasets", name, ...key.split(".")], message });
    };
    const refuse: Resolver["refuse"] = (key, message) => {
      complain(key, message);
      throw new Unresolved();
    };
    return {
      name,
      datasets,
      sources,
      calendar,
      complain,
      refuse,
      helper: (suffix, settings) => add(`${name}.${suffix}`, { ...settings, owner: name }),
      input(key, wanted, rows) {
        if (path.includes(wanted)) {
          const cycle = [...path.slice(path.indexOf(wanted)), wanted].join(" reads ");
          refuse(key, `makes a cycle: ${cycle}. Start one of them from a dataset that has a source.`);
        }
        if (!datasets.includes(wanted)) {
          const others = datasets.filter((other) => other !== name);
          refuse(key, `names "${wanted}", which is not a dataset. ${suggest(wanted, others)}`);
        }
        const input = find(wanted, path);
        if (rows && !rows.includes(input.rows)) {
          refuse(
            key,
            `names ${wanted}, which is of kind ${input.settings.kind}. Name a dataset of ${rows.join(" or ")}.`,
          );
        }
        return input;
      },
    };
  }

  for (const name of configs.keys()) {
    try {
      find(name, []);
    } catch (error) {
      if (!(error instanceof Unresolved)) throw error;
    }
  }
  return graph;
}

function shapeOf(settings: Settings): Shape {
  const { calendar, interval, start, end, prices, adjustedAsOf } = settings as Partial<Shape>;
  const dataset = openDataset("", settings);
  const due = isDueByDate(dataset) ? dueByDate(dataset) : settings.due;
  const kind = kindOf(settings);
  const whole = sourcedTable(settings);
  // So a release that adds such a column leaves the derived datasets' settings as they are.
  const table = { ...whole, columns: whole.columns.filter(({ name }) => !kind.details?.includes(name)) };
  const rolling = isApi(settings) || undefined;
  const kept = settings.keep?.length ? settings.keep : undefined;
  return { rows: settings.kind, table, kept, calendar, interval, start, end, due, prices, adjustedAsOf, rolling };
}
