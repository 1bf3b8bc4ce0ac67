/** The graph of datasets: built and checked when barlake.yaml is read. */

import { canonicalJson } from "../base/hash.ts";
import { suggest } from "../base/text.ts";
import type { Settings } from "../dataset/settings.ts";
import type { DerivedSettings, Input, Resolver, Shape } from "../derive/kind.ts";
import { type DerivedConfig, NAMED_KINDS } from "../derive/kinds.ts";
import { kindOf } from "../kinds/kinds.ts";
import type { ConfigIssue } from "./issues.ts";

/** Derived datasets and their helpers, each after all that it reads. */
export type Graph = Map<string, DerivedSettings>;

/** Ends a kind's `resolve` once the mistake is noted. */
class Unresolved extends Error {}

export function resolveGraph(
  configs: Map<string, DerivedConfig>,
  sourced: Map<string, Settings>,
  issues: ConfigIssue[],
): Graph {
  const graph: Graph = new Map();
  const broken = new Set<string>();
  const datasets = [...sourced.keys(), ...configs.keys()];
  const add = (name: string, settings: DerivedSettings): Input => {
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
      return add(name, NAMED_KINDS[config.kind].resolve(config, resolverFor(name, [...path, name])));
    } catch (error) {
      broken.add(name);
      throw error;
    }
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
  const { calendar, interval, start, end, due, prices, adjustedAsOf } = settings as Partial<Shape>;
  const table = kindOf(settings).table(settings);
  const rolling = !["files", "s3"].includes(settings.source.type) || undefined;
  return { rows: settings.kind, table, calendar, interval, start, end, due, prices, adjustedAsOf, rolling };
}

/** The named datasets and all that they read, however indirectly. */
export function withUpstream(graph: Graph, names: Iterable<string>): Set<string> {
  const found = new Set(names);
  for (const name of found) for (const input of Object.keys(graph.get(name)?.inputs ?? {})) found.add(input);
  return found;
}

/** The derived datasets among `names` or fed by them, with the derived ones that those need, in the order to build. */
export function flowFrom(graph: Graph, names: Iterable<string>): string[] {
  const reached = new Set(names);
  for (const [name, { inputs }] of graph)
    if (Object.keys(inputs).some((input) => reached.has(input))) reached.add(name);
  const needed = withUpstream(graph, reached);
  return [...graph.keys()].filter((name) => needed.has(name));
}

/** What a dataset reads as its user sees it: a helper stands for its own inputs. */
export function visibleInputs(graph: Graph, name: string): string[] {
  const inputs = Object.keys(graph.get(name)?.inputs ?? {});
  return [...new Set(inputs.flatMap((input) => (graph.get(input)?.owner ? visibleInputs(graph, input) : [input])))];
}
