/** barlake as a library. The command line is built on these same functions. */

export { RunError, UsageError } from "./base/errors.ts";
export { loadConfig } from "./config/load.ts";
export type { Config } from "./config/resolve.ts";
export type { Problem } from "./dataset/problem.ts";
export type { Gap, Outcome } from "./health/status/outcome.ts";
export { type DatasetStatus, status } from "./health/status/status.ts";
export { loadDataset, openLake } from "./hosts/lake.ts";
export type { Lake, LakeOptions } from "./hosts/types.ts";
export { type EvaluateOptions, type Evaluation, evaluate } from "./read/evaluate.ts";
export { type ExportOptions, exportDataset } from "./read/export.ts";
export type { LoadedDataset } from "./read/load.ts";
export { type Answer, type QueryOptions, query, streamQuery } from "./read/query.ts";
export { listSnapshots, readSnapshot, type Snapshot, snapshotFiles, takeSnapshot } from "./read/snapshots.ts";
export { type Fold, kFold, type SplitOptions, walkForward } from "./read/splits.ts";
export { type SaveOptions, saveQuery } from "./read/typed-result.ts";
export type { Value } from "./read/values.ts";
export { listVersions, readVersion, setAlias, type VersionManifest } from "./read/versions.ts";
export type { RunResult } from "./run/conclude.ts";
export type { RunOptions } from "./run/here.ts";
