/**
 * A vendor that adjusts rewrites its whole past at each split or dividend. This log says, for each symbol whose
 * basis has moved, which deliveries are on an older one. It is an input of every partition. Part of the stored format.
 */

import type { Day } from "../../base/day.ts";
import type { Span } from "../../base/span.ts";
import type { Ports } from "../../dataset/ports.ts";
import type { Holding } from "../../dataset/provenance.ts";
import type { Job } from "../../dataset/settings-log.ts";
import { type Log, readHead } from "../../store/commit.ts";
import { type Doc, readDoc } from "../../store/doc.ts";
import type { Entry } from "../../store/ports.ts";

/** Says that a name's deliveries, up to and including `seq`, are on an older basis. */
export interface Outdated {
  name: string;
  seq: number;
  sha256: string | null;
  /** The last session that the move touched, or null if no delivery shows where it ends. */
  upTo: Day | null;
  /** It has been delivered again since, so only what that delivery lacks or breaks is outdated. */
  renewed: boolean;
}

/** The latest move of one symbol's basis. */
export interface Rebase {
  symbol: string;
  /** The deliveries that showed it. */
  shownBy: { name: string; seq: number }[];
  sessions: number;
  /** New price over old, typically. */
  ratio: number;
  outdated: Outdated[];
}

/** A move of one symbol's prices or volumes in one file that the lake has not followed. */
export interface Hold {
  symbol: string;
  rule: "changed-unit" | "partial-rebase";
  ofVolume?: true | undefined;
  /** The two deliveries that showed it. */
  now: { name: string; seq: number };
  before: { name: string; seq: number };
  /** The deliveries of `now`'s name that are on the new basis. The last is set once the vendor has gone back. */
  firstSeq: number;
  lastSeq?: number;
  /** The sessions that moved. Those after `lastShared` are new, and wait too. */
  moved: Span;
  lastShared: Day;
  sessions: number;
  ratio: number;
  /** A person has had it followed after all. */
  accepted?: true;
}

export interface Bases {
  /** Grows when `rebases` or `holds` change. */
  version: number;
  rebases: Doc<Rebase[]>;
  holds?: Doc<Hold[]> | undefined;
  /** The suspects that have been looked at, so that their files are decoded once. */
  examined: Doc<string[]>;
}

/** A name per dataset. */
export function basesLog(epoch: number): Log<Bases> {
  return `bases/${epoch}`;
}

export function readBases(ports: Ports, { dataset, epoch }: Job): Promise<Entry<Bases> | undefined> {
  return readHead(ports, basesLog(epoch), dataset);
}

export async function readRebases(ports: Ports, head: Entry<Bases> | undefined): Promise<Rebase[]> {
  return head ? readDoc(ports.store, head.body.rebases) : [];
}

/** `isCurrent` says that the version is from its name's newest delivery for the partition. */
export type IsOutdated = (version: Holding, isCurrent: boolean) => boolean;

export function outdatedBy(rebases: Rebase[]): IsOutdated | undefined {
  if (rebases.length === 0) return undefined;
  const byName = (outdated: Outdated[]): Map<string, Outdated> => new Map(outdated.map((old) => [old.name, old]));
  const bySymbol = new Map(rebases.map(({ symbol, outdated }) => [symbol, byName(outdated)]));
  return ({ symbol, session, part }, isCurrent) => {
    const old = bySymbol.get(symbol)?.get(part.name);
    return old !== undefined && part.seq <= old.seq && session <= (old.upTo ?? Infinity) && !(old.renewed && isCurrent);
  };
}

export async function readHolds(ports: Ports, head: Entry<Bases> | undefined): Promise<Hold[]> {
  return head?.body.holds ? readDoc(ports.store, head.body.holds) : [];
}
