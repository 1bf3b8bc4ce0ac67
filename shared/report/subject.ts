import { ALL_TIME } from "../base/span.ts";
import type { Dataset } from "../dataset/kind.ts";
import type { Ports } from "../dataset/ports.ts";
import { type Assessment, assess } from "../health/status/assess.ts";
import { type Freshness, freshnessOf } from "../health/status/freshness.ts";
import { readStateWithUnfinished, type State } from "../health/status/state.ts";
import type { Html } from "./html.ts";

/** The lake that a report is about. */
export interface Reported {
  ports: Ports;
  /** Words that point a command at this lake, such as `--stack prod`. */
  lakeArguments: string[];
}

/** One dataset, as every section of the report sees it. */
export interface Subject extends Reported {
  dataset: Dataset;
  state: State;
  assessment: Assessment;
  freshness: Freshness;
}

/** The bytes of vendors' files that the datasets share, and the most that is read at once. */
export const RAW_BYTES = 64_000_000;

/** What one dataset may spend. */
export interface Room {
  /** The share, up to 1, of its usual length that a list or a calendar may take. */
  detail: number;
  /** The bytes of vendors' files that a section may decode again, to show rows from them. */
  rawBytes: number;
}

/** A part of a dataset's card. Undefined where it has nothing to say of that dataset. */
export type Section = (subject: Subject, room: Room) => Promise<Html | undefined> | Html | undefined;

export async function readSubject(lake: Reported, dataset: Dataset, now: number): Promise<Subject> {
  const state = await readStateWithUnfinished(lake.ports, dataset.name, ALL_TIME);
  const assessment = assess(dataset, state, ALL_TIME, now);
  return { ...lake, dataset, state, assessment, freshness: freshnessOf(dataset, assessment, now) };
}

/** How many of a usual number of items fit. */
export function fitting(usual: number, { detail }: Room): number {
  return Math.ceil(usual * detail);
}

/** Tells whether a file of some size may still be read, and if so counts it. The last may overdraw the share. */
export type MayRead = (size: number) => boolean;

export function allowance({ rawBytes }: Room): MayRead {
  let left = rawBytes;
  return (size) => {
    if (left <= 0 || size > RAW_BYTES) return false;
    left -= size;
    return true;
  };
}
