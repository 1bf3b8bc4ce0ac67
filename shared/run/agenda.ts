/** What a run was asked to do, and how far it has got. All of it is plain JSON, so that any driver can carry it. */

import { randomUUID } from "node:crypto";
import * as z from "zod";
import type { Window } from "../base/span.ts";
import { ownerOf } from "../config/graph.ts";
import type { Ports } from "../dataset/ports.ts";
import type { Job } from "../dataset/settings-log.ts";
import type { DerivedPlan, Wait } from "../derive/find-work.ts";

export type Trigger = "nightly" | "sweep" | "correction" | "manual";

export interface Agenda {
  trigger: Trigger;
  startedAt: number;
  /** The scheduled time, or else the start. */
  time: number;
  /** Of a correction: the files that arrived. */
  arrivals?: string[] | undefined;
  /** Seconds to wait before each new look for a late session. */
  retryWaits: number[];
  /** The datasets with a source, and then the derived, each in the graph's levels. */
  loads: Task[][];
  builds: Task[][];
  /** Datasets that the run leaves alone, and that nothing may be derived from. */
  held: Wait[];
  /** The barlake.yaml, for a version to name the repository that holds it. */
  configFile: string;
}

/** One dataset's share of a run. */
export interface Task extends Job {
  window: Window;
  /** Itself, and all that it reads at any distance. */
  above: string[];
  /** It only follows what it reads: its vendor is not asked, and it is reported only if that changed something. */
  follows?: boolean;
  /** Its vendor is asked under a rate limit. */
  isApi?: boolean;
}

export const STAGES = ["read", "write", "derive"] as const;

/** What one worker does at a time. It holds only names, never rows. */
export interface Batch extends Job {
  stage: (typeof STAGES)[number];
  run: string;
  /** Names of files, partitions or fits. */
  items: string[];
  /** Of files: the dates that the run will write. */
  window?: Window | undefined;
  /** Of a derived dataset: compute, and commit nothing yet. */
  trial?: boolean | undefined;
  /** Of fits: the version of the panel that they are made from. */
  trainOn?: string | undefined;
  /** Of a derived dataset: by partition, a hash of the inputs that it was planned on. */
  reads?: DerivedPlan["reads"] | undefined;
}

export const runStateSchema = z.object({
  run: z.uuid(),
  /** Where planning goes on once the present step is over, and at which level of the graph. */
  resume: z.enum([...STAGES, "rebase"]),
  level: z.int(),
  /** The datasets that are being gone over again, after a wait or a new basis. Null in the first pass. */
  again: z.array(z.string()).nullable(),

  /** How often this pass has found a new basis, and how many waits there have been. */
  rebases: z.int(),
  waits: z.int(),
  /** The first few failures, how many there are, and the datasets that they stopped. */
  failures: z.array(z.object({ error: z.string(), message: z.string() })),
  failed: z.int(),
  broken: z.array(z.string()),
  /** A step of the whole run failed, and it went straight to its end. */
  cutShort: z.boolean().optional(),
});

export type RunState = z.infer<typeof runStateSchema>;

export interface Run {
  ports: Ports;
  agenda: Agenda;
  state: RunState;
}

/** A run with nothing to do. */
export function emptyRun(ports: Ports): Run {
  const now = ports.now();
  return {
    ports,
    agenda: {
      trigger: "manual",
      startedAt: now,
      time: now,
      retryWaits: [],
      loads: [],
      builds: [],
      held: [],
      configFile: "/barlake.yaml",
    },
    state: {
      run: randomUUID(),
      resume: "read",
      level: 0,
      again: null,
      rebases: 0,
      waits: 0,
      failures: [],
      failed: 0,
      broken: [],
    },
  };
}

/** The datasets of a run that people see: those with a source first. */
export function visibleTasks({ loads, builds }: Agenda): Task[] {
  return [...loads, ...builds].flat().filter(({ dataset }) => ownerOf(dataset) === dataset);
}

/** The share of one dataset and its helpers. */
export function narrowedTo(agenda: Agenda, name: string): Agenda {
  const own = (levels: Task[][]): Task[][] =>
    levels.map((tasks) => tasks.filter(({ dataset }) => ownerOf(dataset) === name));
  return { ...agenda, loads: own(agenda.loads), builds: own(agenda.builds) };
}

export function isScheduled({ trigger }: Agenda): boolean {
  return trigger === "nightly" || trigger === "sweep";
}

/** What keeps a derived dataset from being built in this run. A dataset that failed stops those below it, and no other. */
export function blockers({ agenda, state }: Run, { above }: Task): Wait[] {
  const failed = state.broken.map((dataset) => ({ dataset, reason: "failed in this run" }));
  return [...agenda.held, ...failed].filter(({ dataset }) => above.includes(dataset));
}
