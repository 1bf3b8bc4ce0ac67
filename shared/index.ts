/** barlake as a library. The command line is built on these same functions. */

export { type Config, loadConfig } from "./config/load.ts";
export { RunError, UsageError } from "./errors.ts";
export { type Lake, type LakeOptions, openLake } from "./lake.ts";
export { type Answer, type QueryOptions, query, streamQuery } from "./query/query.ts";
export { listSnapshots, readSnapshot, type Snapshot, snapshotFiles, takeSnapshot } from "./query/snapshots.ts";
export type { Value } from "./query/values.ts";
export { type ExportOptions, exportDataset } from "./research/export.ts";
export { type LoadedDataset, loadDataset } from "./research/load.ts";
export { type Fold, kFold, type SplitOptions, walkForward } from "./research/splits.ts";
export { listVersions, readVersion, setAlias, type VersionManifest } from "./research/versions.ts";
export type { Problem } from "./rules/problem.ts";
export type { Gap, Outcome } from "./status/outcome.ts";
export { type DatasetStatus, status } from "./status/status.ts";
export type { RunOptions, RunResult } from "./steps/run.ts";
