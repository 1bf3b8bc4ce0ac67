/** The rules that hold an action against other deliveries. */

import { groupBy } from "../../base/collections.ts";
import { formatDay } from "../../base/day.ts";
import type { Neighbours, SliceRules } from "../../dataset/kind.ts";
import { newestParts, type SliceVersion, sameSlice } from "../../dataset/provenance.ts";
import { SLICE_STATUS, type Verdict, verdict } from "../../dataset/rules.ts";
import { repeatsWithin } from "./cadence.ts";
import { currencyAt, judgeCurrency } from "./currency.ts";
import { laterLists, leftOut } from "./lists.ts";
import { remarkOn } from "./remarks.ts";
import { type ActionDataset, TOPICS } from "./settings.ts";

export function compareActions(
  dataset: ActionDataset,
  { provenances, near }: Neighbours,
  partition: string,
): SliceRules {
  const newest = newestParts(provenances.get(partition)!.parts);
  const around = near(partition).flatMap((name) => provenances.get(name)?.versions ?? []);
  const bySymbol = groupBy(around, ({ symbol }) => symbol);

  const laterListOf = laterLists(around);

  /** What became of an action that no file's newest delivery has. Undefined if one has it. */
  function fateOf(version: SliceVersion): { hasRolledOff: boolean; twin: SliceVersion | undefined } | undefined {
    const { symbol, session, topic, part } = version;
    const alike = bySymbol.get(symbol)!.filter((other) => other.topic === topic);
    if (alike.some((other) => other.session === session && newest.get(other.part.name) === other.part))
      return undefined;
    return {
      hasRolledOff: (newest.get(part.name)!.sessions?.[0] ?? -Infinity) > session,
      twin: twinOf(version, alike),
    };
  }

  /** The row stays in the lake while it asks, as a slice does whose rest has yet to come. Nothing applies it. */
  function missing(version: SliceVersion): Verdict[] {
    const { hasRolledOff, twin } = fateOf(version) ?? { hasRolledOff: true };
    const type = TOPICS[version.topic];
    const later = laterListOf(version);
    if (later) return leftOut(dataset, version, later);
    if (!hasRolledOff && !twin)
      return verdict(dataset.rules, "missing-action", `its file has been sent again without this ${type}`);
    // A file that rolls on may hold the next payment as well as this one under a new date.
    if (!hasRolledOff || !twin || type !== "dividend") return [];
    const message = `its file now starts later, and has an equal dividend on ${formatDay(twin.session)}, which may be this one or the next`;
    return verdict(dataset.rules, "missing-action", message);
  }

  function redated(version: SliceVersion): Verdict[] {
    const { hasRolledOff, twin } = fateOf(version) ?? {};
    if (!twin || (hasRolledOff && TOPICS[version.topic] === "dividend")) return [];
    return [{ rule: "conflicting-actions", severity: "error", message: "its file has since given it another date" }];
  }

  function changedCurrency({ symbol, session, level, part }: SliceVersion): Verdict[] {
    if (!level || dataset.settings.currency) return [];
    const earlier = bySymbol
      .get(symbol)!
      .filter((other) => other.level && other.session < session && other.part !== part);
    const currencies = earlier.map((other) => currencyAt(other.level));
    return judgeCurrency(dataset, currencyAt(level), currencies);
  }

  /** No gap in a calendar would show that a refused action has rolled off, and was never loaded. */
  function outlasts(version: SliceVersion): boolean {
    const { hasRolledOff, twin } = fateOf(version) ?? {};
    return hasRolledOff === true && !twin;
  }

  return {
    awaited: missing,
    whole: (version) => [...redated(version), ...changedCurrency(version)],
    outlasts,
    remark: (outcome) =>
      remarkOn(
        dataset,
        outcome,
        bySymbol.get(outcome.slice.symbol)?.filter((own) => sameSlice(own, outcome.slice)) ?? [],
      ),
  };
}

/** The equal action that a later delivery of its file has on a date so near that the two may be one. */
function twinOf({ session, topic, part, hash }: SliceVersion, alike: SliceVersion[]): SliceVersion | undefined {
  const days = [...new Set(alike.map((other) => other.session))].sort((a, b) => a - b);
  return alike.find((other) => {
    const [own, theirs] = [days.indexOf(session), days.indexOf(other.session)];
    const restates = other.part.name === part.name && other.part.seq > part.seq && other.hash === hash;
    return (
      restates &&
      Math.abs(own - theirs) === 1 &&
      other.status === SLICE_STATUS.passed &&
      repeatsWithin(TOPICS[topic]!, days, Math.min(own, theirs), Math.max(own, theirs))
    );
  });
}
