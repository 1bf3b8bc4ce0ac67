/** The record of a model's fits: which are in service, and which are due. */

import { formatDay } from "../../base/day.ts";
import { sha256 } from "../../base/hash.ts";
import type { Ports } from "../../dataset/ports.ts";
import { type Log, listHeads } from "../../store/commit.ts";
import type { Entry } from "../../store/ports.ts";
import { type Count, readCounts } from "./counts.ts";
import { type Fold, foldsOf, type Mass } from "./schedule.ts";
import type { ModelSettings } from "./settings.ts";

export interface Fit extends Pick<Fold, "session" | "cutoff"> {
  /** The hash of its artifact. */
  model: string;
  trainedThrough: number;
  rows: number;
  panelVersion: string;
}

/** Part of the stored format. */
export interface FitEntry {
  /** The fold's latest fit. A failure leaves it as it was. */
  fit?: (Fit & { features: string[]; meaning: string }) | undefined;
  /** What there was to train on when the trainer last ended well. */
  mass?: Mass | undefined;
  /** The rows gave nothing to learn from. */
  barren?: true;
  /** Why the last try failed. */
  failure?: string;
}

/** A name per fold, `WALK/SESSION`. The folds of one walk share a design and a first session. */
export function fitLog(model: string): Log<FitEntry> {
  return `fits/${model}`;
}

export type NamedFold = Fold & { name: string };

export interface Standing {
  counts: Count[];
  folds: NamedFold[];
  entries: Map<string, Entry<FitEntry>>;
}

export async function readStanding(ports: Ports, settings: ModelSettings): Promise<Standing> {
  const entries = await listHeads(ports, fitLog(settings.name));
  const counts = await readCounts(ports, settings.counts);
  const folds = foldsOf(settings, counts);
  const walk = sha256(`${settings.design}/${folds[0]?.session}`).slice(0, 16);
  return { counts, entries, folds: folds.map((fold) => ({ ...fold, name: `${walk}/${formatDay(fold.session)}` })) };
}

/** The shares by which a fold's `Mass` may move. Vendors correct something every night, and that is worth no new fit. */
const TOLERATED: Mass = [0.01, 0.05];
const TOLERATED_SIZE = 0.25;

export function isDue({ mass }: Fold, { mass: then }: FitEntry = {}): boolean {
  return !then || then.some((was, i) => Math.abs(mass[i]! - was) > (TOLERATED[i] ?? TOLERATED_SIZE) * was);
}

export function dueFolds({ folds, entries }: Standing): NamedFold[] {
  return folds.filter((fold) => isDue(fold, entries.get(fold.name)?.body));
}

export function meaningOf({ meanings }: ModelSettings, features: string[]): string {
  return sha256(features.map((name) => meanings[name]).join()).slice(0, 16);
}

/** Oldest first. Until a new walk has caught up, the last one serves on, if the panel still has its features. */
export function fitsInService(settings: ModelSettings, { folds, entries }: Standing): Fit[] {
  const walkOf = (name: string): string => name.split("/")[0]!;
  const own = folds.flatMap(({ name }) => entries.get(name)?.body.fit ?? []);
  const lacking = folds.find(({ name }) => !entries.get(name)?.body.mass)?.session;
  if (lacking === undefined) return own.map(plain);

  const others = [...entries.values()].filter(
    ({ name, body: { fit } }) =>
      fit && walkOf(name) !== walkOf(folds[0]!.name) && fit.meaning === meaningOf(settings, fit.features),
  );
  // Of the walks that got furthest, the one that was last written to.
  const last = others.toSorted((a, b) => a.body.fit!.session - b.body.fit!.session || a.knownAt - b.knownAt).at(-1);
  const reached = last?.body.fit?.session ?? -Infinity;
  const hasCaughtUp = own.length > 0 && (lacking > reached || own.at(-1)!.session >= reached);
  if (!last || hasCaughtUp) return own.map(plain);
  return others.flatMap(({ name, body }) => (walkOf(name) === walkOf(last.name) ? plain(body.fit!) : []));
}

function plain({ model, session, cutoff, trainedThrough, rows, panelVersion }: Fit): Fit {
  return { model, session, cutoff, trainedThrough, rows, panelVersion };
}
