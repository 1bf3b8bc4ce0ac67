import { tableFromIPC } from "apache-arrow";
import parquet from "parquet-wasm/node";
import { md5 } from "../../support/memory.ts";
import { memoryLakeOf } from "../core/support.ts";

const objectsUnder = ({ store }, prefix) => [...store.objects].filter(([key]) => key.startsWith(prefix));

/** All that a lake in memory shows of its dataset, for holding it against another lake. */
export async function shown({ ports }) {
  const steps = async (log) => (await ports.manifest.list(log)).map(({ name, body }) => [name, body.steps]);
  const each = (prefix, show) => Object.fromEntries(objectsUnder(ports, prefix).map(([key, own]) => [key, show(own)]));
  return {
    lago: each("lago/", md5),
    cuarentena: each("cuarentena/", (bytes) => Buffer.from(bytes).toString()),
    partitions: await steps("revisions/bars"),
    files: await steps("settled/bars/1"),
  };
}

/** Loads one file, named `feed`, into a new lake in memory. */
export async function loadFeed({ dataset, file }) {
  const lake = memoryLakeOf(dataset);
  lake.write("feed", file);
  return { lake, seen: { outcome: await lake.load(), ...(await shown(lake)) } };
}

/** The rows of `lago/`, as Arrow reads them: times and dates in milliseconds. */
export function rowsOf({ ports }) {
  return objectsUnder(ports, "lago/")
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .flatMap(([, bytes]) =>
      Array.from(tableFromIPC(parquet.readParquet(bytes).intoIPCStream()), (row) => row.toJSON()),
    );
}
