/** Rows on a basis or in a unit that the rest of their history is not on. They wait, and the history stays as it is. */

import { groupBy } from "../../base/collections.ts";
import { formatDay } from "../../base/day.ts";
import { fingerprintText } from "../../base/hash.ts";
import { overlap } from "../../base/span.ts";
import { count } from "../../base/text.ts";
import type { Dataset } from "../../dataset/kind.ts";
import { decisionLog, NO_SESSION } from "../../dataset/logs.ts";
import type { Ports } from "../../dataset/ports.ts";
import type { Values } from "../../dataset/problem.ts";
import type { Holding } from "../../dataset/provenance.ts";
import { lastSession } from "../../dataset/provenance.ts";
import type { Verdict } from "../../dataset/rules.ts";
import { verdict } from "../../dataset/rules.ts";
import { readHead } from "../../store/commit.ts";
import { readDecisionsInForce } from "../decided.ts";
import type { Hold } from "./state.ts";

/** What a person's decision about a hold names. */
export function valuesOfHold({ symbol, now, firstSeq }: Hold): Values {
  return { session: null, symbol, hash: fingerprintText(`${firstSeq}/${now.name}`) };
}

export function isOnHeldBasis({ now, firstSeq, lastSeq = Infinity }: Hold, { name, seq }: Hold["now"]): boolean {
  return name === now.name && seq >= firstSeq && seq <= lastSeq;
}

/** Gives the verdicts on what a hold is about, which are none once it is accepted, and undefined for anything else. */
export type HeldBy = (holding: Holding) => Verdict[] | undefined;

export function heldBy({ rules }: Dataset, holds: Hold[]): HeldBy | undefined {
  if (holds.length === 0) return undefined;
  const bySymbol = groupBy(holds, ({ symbol }) => symbol);
  return (holding) => {
    const days = { from: holding.session, to: lastSession(holding) };
    const isAbout = (hold: Hold): boolean =>
      isOnHeldBasis(hold, holding.part) && (overlap(days, hold.moved) || days.to > hold.lastShared);
    const found = bySymbol.get(holding.symbol)?.filter(isAbout);
    const open = found?.find(({ accepted }) => !accepted);
    return open ? verdict(rules, open.rule, messageOf(open)) : found?.length ? [] : undefined;
  };
}

function messageOf({ rule, sessions, ratio, moved, ofVolume }: Hold): string {
  const what = ofVolume ? "volumes" : "prices";
  const move = `${count(sessions, "session")} from ${formatDay(moved.from)} moved together, to about ${ratio} times their old ${what}`;
  if (rule === "changed-unit") return `the file's ${what} have changed their unit: ${move}`;
  return `the vendor re-based this history, but the file does not reach back to the first loaded session: ${move}`;
}

/** Those of some holds that a person has accepted since they were last looked at. */
export async function newlyAccepted(ports: Ports, dataset: string, holds: Hold[]): Promise<Hold[]> {
  const open = holds.filter(({ accepted }) => !accepted);
  if (open.length === 0) return [];
  const upTo = (await readHead(ports, decisionLog(dataset), NO_SESSION))?.seq ?? 0;
  const [inForce] = await readDecisionsInForce(ports, dataset, [{ name: NO_SESSION, upTo }]);
  return open.filter((hold) => inForce!.on(valuesOfHold(hold)) === "load");
}
