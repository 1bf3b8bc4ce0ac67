/** Runs a kind on exact upstream files, and turns its rows into Parquet. It reads no head and no clock. */

import pMap from "p-map";
import { groupBy, sum } from "../base/collections.ts";
import { RunError } from "../base/errors.ts";
import { HELD, LIMITS } from "../base/limits.ts";
import { grouped } from "../base/text.ts";
import type { Ports } from "../dataset/ports.ts";
import { describeFile } from "../partition/file.ts";
import { revisionKey } from "../store/keys.ts";
import { LostFile, localPaths } from "../store/local-files.ts";
import type { StoredObject } from "../store/ports.ts";
import type { Database } from "../table/duckdb.ts";
import {
  createView,
  dayNumber,
  exactPath,
  identifier,
  literal,
  openDuckDb,
  SQL_TYPES,
  selectFiles,
} from "../table/duckdb.ts";
import { partitioning, spanOf, WHOLE } from "../table/partitioning.ts";
import type { Rows } from "../table/rows.ts";
import { ROW_GROUP } from "../table/table.ts";
import type { Earlier } from "./kind.ts";
import {
  BuildStopped,
  type Computation,
  type Computed,
  type DerivedProblem,
  type DerivedSettings,
  NEVER,
} from "./kind.ts";
import { builderOf, makerOf } from "./kinds.ts";
import type { Product, SessionCount } from "./logs.ts";
import { type Ingredients, revisionTimes } from "./recipe.ts";
import type { DerivedDataset } from "./settings.ts";

type Batch = Computation<DerivedSettings>;

/** By partition. */
type Counts = Map<string, SessionCount[]>;

/** A product for each recipe, and the files that they name. Throws the kind's `BuildStopped`. */
export async function compute(
  ports: Ports,
  derived: DerivedDataset,
  recipes: Ingredients[],
): Promise<{ products: Product[]; objects: StoredObject[] }> {
  const { name, settings } = derived;
  if (makerOf(settings))
    throw new RunError(
      `The recorded settings of ${name} are an earlier release's. Run barlake run, or on AWS barlake deploy.`,
    );
  const { unit } = settings.shape.table;
  const kind = builderOf(settings);
  const empty: Product = { file: null, sessions: [], findings: [], until: kind.clock && NEVER };
  // A dated partition whose inputs are gone is empty, unless it carries rows.
  const live = recipes.filter(({ partition, reads, carried }) =>
    partition === WHOLE ? unit === "all" : carried || reads.some(([, , , hash]) => hash !== null),
  );
  if (live.length === 0) return { products: recipes.map(() => empty), objects: [] };

  const revisedAt = await revisionTimes(ports, derived, live);
  const database = await openDuckDb({ ...ports.duckdb, ...(kind.oneThread && { threads: "1" }) });
  const { connection, close } = database;
  try {
    const own = live.flatMap(({ partition, carried }) =>
      carried ? { dataset: name, partition, sha256: carried, settings: derived.recorded.sha256 } : [],
    );
    const wanted = await kind.earlier?.(
      ports,
      settings,
      live.flatMap(({ reads }) => reads),
      own,
    );
    const earlier = await openInputs(ports, database, derived, live, [...(wanted ?? []), ...own]);
    const partitions = live.map(({ partition, clock, facts }) => ({
      name: partition,
      span: spanOf(partition),
      clock,
      facts,
    }));
    const batch = {
      name,
      settings,
      partitions,
      connection,
      view: identifier,
      store: ports.store,
      revisedAt,
      earlier,
      lastDays: live[0]!.lastDays,
    };
    const computed = await kind.compute(batch);
    const counts = await materialise(batch, computed);
    const { files, objects } = await encode(ports, batch, counts);
    const problems = problemsByPartition(batch, computed);
    const products = recipes.map(({ partition }): Product => {
      const findings = problems.get(partition);
      if (!findings) return empty;
      const [file, sessions] = [files.get(partition) ?? null, counts.get(partition) ?? []];
      return { file, sessions, findings, note: computed.notes?.[partition], until: computed.until };
    });
    return { products, objects };
  } finally {
    close();
  }
}

/** Makes a view of each input, and then shuts the database off from every other file. */
async function openInputs(
  ports: Ports,
  { connection, scratch }: Database,
  derived: DerivedDataset,
  recipes: Ingredients[],
  earlier: Earlier[],
): Promise<Batch["earlier"]> {
  const keyOf = ({ dataset, partition, sha256 }: Earlier): string[] =>
    sha256 ? [revisionKey(dataset, partition, sha256)] : [];
  const datasets = new Map<string, string | undefined>(earlier.flatMap(keyOf).map((key) => [key, undefined]));
  for (const [dataset, partition, , hash] of recipes.flatMap(({ reads }) => reads)) {
    if (hash) datasets.set(revisionKey(dataset, partition, hash), dataset);
  }
  const keys = [...datasets.keys()].sort();
  const paths = await localPaths(ports, keys, scratch).catch((error) => {
    throw error instanceof LostFile ? new LostFile(error.key, derived.name) : error;
  });
  for (const [input, { columns }] of Object.entries(derived.settings.inputs)) {
    const own = paths.filter((_, i) => datasets.get(keys[i]!) === input);
    await createView(connection, input, own, columns);
  }
  const allowed = [...new Set(paths.flatMap((path) => [path, exactPath(path)]))];
  await connection.run(`set allowed_paths = [${allowed.map(literal).join(", ")}]; set enable_external_access = false`);
  const pathOf = new Map(keys.map((key, i) => [key, paths[i]!]));
  return earlier.map((own) => ({
    ...own,
    rows: selectFiles(
      keyOf(own).map((key) => pathOf.get(key)!),
      (derived.settings.inputs[own.dataset] ?? derived.settings.shape.table).columns,
    ),
  }));
}

/** No dataset can have this name. */
const RESULT = '"barlake result"';

/** Keeps the query's rows in `RESULT`, and counts them by partition and session, both in date order. */
async function materialise({ connection, settings, partitions }: Batch, { query, isMade }: Computed): Promise<Counts> {
  const { columns, unit } = settings.shape.table;
  const has = (name: string, type: string): boolean => columns.some((own) => own.name === name && own.type === type);
  const casts = columns.map(({ name, type }) => `${identifier(name)}::${SQL_TYPES[type]} as ${identifier(name)}`);
  const wanted = partitions.map(({ span }) => span.from);
  const within = unit === "all" ? "" : `where ${firstDayOf(unit)} in (${wanted.join(", ")})`;
  await connection.run(
    `create temp ${isMade ? "view" : "table"} ${RESULT} as select ${casts.join(", ")} from (${query}\n) ${within}`,
  );

  const counted = await connection.runAndReadAll(`
    select ${has("session", "date") ? dayNumber("session") : "null::integer"},
      ${has("symbol", "text") ? "count(distinct symbol)::integer" : "0"},
      count(*)::double,
      hex(sum(hash(${columns.map(({ name }) => identifier(name)).join(", ")})))
    from ${RESULT} group by all order by 1`);
  const rows = counted.getRowsJS() as [number | null, number, number, string][];
  const sessions = rows.flatMap(([day, symbols, rows, hash]) => (rows > 0 ? [{ day, symbols, rows, hash }] : []));
  const { of } = partitioning(unit);
  const counts = groupBy(sessions, ({ day }) => of(day!));
  for (const [partition, own] of counts)
    if (sum(own, ({ rows }) => rows) > LIMITS.whole.rows) throw tooManyRows(partition);
  return counts;
}

function firstDayOf(unit: "day" | "month"): string {
  return `(date_trunc('${unit}', session)::date - date '1970-01-01')`;
}

async function encode(
  ports: Ports,
  { connection, name, settings }: Batch,
  counts: Counts,
): Promise<{ files: Map<string, Product["file"]>; objects: StoredObject[] }> {
  const { writeParquet } = await import("../table/parquet-writer.ts");
  const { columnReader } = await import("../table/vectors.ts");
  const { columns, unit } = settings.shape.table;
  const own = settings.order.length > 0 ? settings.order.map(identifier) : ["rowid"];
  const order = [...(unit === "all" ? [] : [firstDayOf(unit)]), ...own];
  const take = await columnReader(connection, columns, RESULT, order);

  async function* blocks(rows: number): AsyncIterable<Rows> {
    for (let left = rows; left > 0; left -= HELD.blockRows) yield await take(Math.min(left, HELD.blockRows));
  }

  async function* counted(): AsyncIterable<[partition: string, rows: number, chunks: AsyncIterable<Rows>]> {
    for (const [partition, sessions] of counts) {
      const rows = sum(sessions, (session) => session.rows);
      yield [partition, rows, atOnce > 1 ? given(await take(rows)) : blocks(rows)];
    }
  }
  // Small partitions are read whole, so that several can be encoded at a time.
  const isSmall = [...counts.values()].every((sessions) => sum(sessions, ({ rows }) => rows) <= ROW_GROUP);
  const atOnce = isSmall && ports.openEncoder ? ENCODED_AT_ONCE : 1;
  const made = await pMap(
    counted(),
    async ([partition, rows, chunks]) => ({
      partition,
      ...(await describeFile(name, partition, await writeParquet(ports, columns, rows, chunks), rows)),
    }),
    { concurrency: atOnce },
  );
  return {
    files: new Map(made.map(({ partition, file }) => [partition, file])),
    objects: made.map(({ object }) => object),
  };
}

const ENCODED_AT_ONCE = 4;

async function* given(rows: Rows): AsyncIterable<Rows> {
  yield rows;
}

function tooManyRows(partition: string): BuildStopped {
  const message = `${partition} would hold more than ${grouped(LIMITS.whole.rows)} rows, which is the most that a partition may`;
  const remedy = "Select fewer rows, or split the dataset in two.";
  return new BuildStopped([{ session: null, symbol: null, rule: "too-many-rows", severity: "error", message, remedy }]);
}

/** A list, though it be empty, for each partition of the batch and no other. */
function problemsByPartition({ settings, partitions }: Batch, computed: Computed): Map<string, DerivedProblem[]> {
  const all = partitions.map(({ name }) => name);
  const { of } = partitioning(settings.shape.table.unit);
  const problems = new Map(all.map((name): [string, DerivedProblem[]] => [name, []]));
  for (const problem of computed.problems ?? []) {
    const homes = problem.session === null ? all : [of(problem.session)];
    for (const home of homes) problems.get(home)?.push(problem);
  }
  return problems;
}
