import { kindOf } from "../kinds/kinds.ts";
import type { Table } from "../table/table.ts";
import type { Config } from "./load.ts";

/** Every dataset of the configuration as a table, by name. */
export async function tablesOf(config: Config): Promise<Map<string, Table>> {
  const tables = new Map([...config.datasets].map(([name, settings]) => [name, kindOf(settings).table(settings)]));
  for (const [name, { shape, owner }] of config.derived) if (!owner) tables.set(name, shape.table);
  return tables;
}
