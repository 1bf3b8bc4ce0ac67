/**
 * Derived datasets. `config.derived` holds their settings, each after all that it reads. Those with an `owner` are
 * hidden helpers: build them, but never show them (`chooseDatasets` and `tablesOf` leave them out).
 *
 * To build one, as `flow` does in a process and a state machine does with the same messages:
 *   job = jobFor(await recordDerived(ports, name, settings), run)   (or `currentNode`, once settings are recorded)
 *   { waiting, batches, gated } = await planDerived(ports, job)
 *   if gated: tryDerived(ports, { ...job, partitions }, bench) on every batch, and wait for them all
 *   derive(ports, { ...job, partitions }, bench) on every batch; it also publishes
 *   concludeDerived(ports, job), unless it is a helper
 * `flowFrom(graph, names)` gives what to build after some datasets, in order.
 *
 * For status: `derivedStatus(ports, name, settings, span)` is a `DatasetStatus`.
 * For manifest and reports: `readDerivedState` gives each partition's file, sessions, problems and note. Only
 * `file`, `problems` and the sessions' `day`, `symbols` and `rows` are the same for equal inputs.
 * For audits: `rebuildDerived(ports, name, { localPaths })` in the order of `chooseDatasets`; it rebuilds the
 * dataset's helpers too. `explainDerived` follows a session down to the vendors' files.
 */

export { flowFrom, type Graph, visibleInputs, withUpstream } from "../config/resolve-derived.ts";
export { derivedStatus } from "../health/status/derived.ts";
export {
  concludeDerived,
  type DerivedOutcome,
  derivedOutcome,
  readDerivedState,
} from "../health/status/derived-outcome.ts";
export { type DerivedExplanation, explainDerived } from "../history/explain-derived.ts";
export type { Workbench } from "./compute.ts";
export { type DeriveJob, derive, tryDerived } from "./derive.ts";
export { type DerivedPlan, planDerived, type Wait } from "./find-work.ts";
export type { DerivedSettings } from "./kind.ts";
export { rebuildDerived } from "./rebuild.ts";
export { asIfRecorded, currentNode, type DerivedDataset, type DerivedJob, jobFor, recordDerived } from "./settings.ts";
