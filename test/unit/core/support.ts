import { parseConfig } from "../../../shared/config/load.ts";
import { run } from "../../../shared/run/here.ts";
import { memoryPorts } from "../../support/memory.ts";
import { project } from "../../support/project.ts";

/** A project with one dataset, `bars`, and the given vendor files. Its `load` runs it and returns its outcome. */
export function lakeOf(dataset, files = {}, rest = {}) {
  const p = project();
  const set = (keys) => p.configure({ ...rest, datasets: { bars: { ...dataset, ...keys } } });
  set({});
  p.setClock("2026-01-05T12:00:00Z");
  for (const [name, content] of Object.entries(files)) p.write(name, content);
  return {
    ...p,
    /** Changes some keys of the dataset, from what they were at first. */
    set,
    load: async (options) => (await p.run(options)).bars,
    loaded: () => p.rows("bars"),
    /** The last entry of each partition. */
    heads: () => p.withLake(({ ports }) => ports.manifest.list("revisions/bars")),
  };
}

/** The same in memory, for tests that run many times. */
export function memoryLakeOf(dataset) {
  const ports = memoryPorts({ now: () => Date.parse("2026-01-05T12:00:00Z") });
  const config = parseConfig(JSON.stringify({ datasets: { bars: dataset } }), "barlake.yaml");
  return {
    ports,
    config,
    write: ports.inbox.write,
    load: async (options) => (await run(ports, config, [], options)).datasets.bars,
  };
}

/** The states that some session is in, with their counts. */
export function states(outcome) {
  const names = ["loaded", "unchanged", "quarantined", "unpublished", "pending"];
  return Object.fromEntries(names.filter((name) => outcome[name] > 0).map((name) => [name, outcome[name]]));
}

export const rulesOf = ({ problems }) => problems.map(({ rule }) => rule);
