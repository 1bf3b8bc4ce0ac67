/** Whether a panel's members and its bars are of the same companies, those that died included. */

import { sum } from "../../base/collections.ts";
import { count, percent, some } from "../../base/text.ts";
import type { DerivedProblem } from "../kind.ts";
import type { Absence, Note } from "./note.ts";
import { ofPanel } from "./problems.ts";
import type { ResearchSettings } from "./settings.ts";

/** A universe may list a ticker a little before it trades, or before the master does. In sessions. */
const EARLY = { unheld: 5, untraded: 120 };

/** Beyond this share of members' sessions, the bars are not of the universe at all. */
const MOST_NEVER = 1 / 3;

/** Bars that are missing after a member's first are gaps, and show in the labels. Those before it show a biased choice. */
export function reviewMembers(
  { parameters, bars, universe, isPicked }: ResearchSettings,
  notes: Note[],
): DerivedProblem[] {
  const seen = new Set<string>();
  const absent = new Map<string, Absence>();
  for (const note of notes) {
    for (const [symbol, sessions, unheld, last] of (note.absent ?? []).filter(([own]) => !seen.has(own))) {
      const before = absent.get(symbol);
      absent.set(symbol, [symbol, sessions + (before?.[1] ?? 0), unheld + (before?.[2] ?? 0), last]);
    }
    for (const symbol of note.arrived ?? []) seen.add(symbol);
  }
  const end = notes.findLast(({ last }) => last !== undefined)?.last ?? 0;
  const share = (own: Absence[]): number =>
    sum(own, ([, sessions]) => sessions) / sum(notes, ({ sessions = 0 }) => sessions);
  // A master often has a whole market, and dates every listing from long ago, so only its dead tell.
  const never = [...absent.values()].filter(([symbol, , , last]) => !seen.has(symbol) && (universe || last < end));
  const dead = never.filter(([, , , last]) => last < end);
  const late = [...absent.values()].filter(
    ([symbol, sessions, unheld]) =>
      universe && seen.has(symbol) && (unheld >= EARLY.unheld || sessions >= EARLY.untraded),
  );
  const all = [...never, ...late];
  if (all.length === 0 || share(all) <= (parameters.missingMembers ?? 0)) return [];

  const named = (own: Absence[], what: string): string[] =>
    own.length > 0 ? [`${count(own.length, "member")} ${what} (${some(own.map(([symbol]) => symbol))})`] : [];
  const lacks = [
    ...named(dead, `that later left with no bar in ${bars}`),
    ...named(
      never.filter((own) => !dead.includes(own)),
      `with no bar in ${bars}`,
    ),
    ...named(late, "long before the ticker traded or was held"),
  ];
  const message = `${parameters.universe ?? parameters.securities} lists ${lacks.join(", and ")}: ${percent(share(all), 1)} of its members' sessions`;
  const choice = universe
    ? "List each member under the ticker that it had then."
    : "To study only some, name a universe.";
  const remedy = `If the vendor has only survivors, get the others. ${choice} To do without them, set missingMembers above that share.`;
  const isUnheld = never.some(([, , unheld]) => unheld >= EARLY.unheld);
  const isBiased = universe
    ? dead.length + late.length > 0 || isUnheld || share(never) > (parameters.missingMembers ?? MOST_NEVER)
    : !isPicked && !notes.some(({ ended }) => ended?.some((symbol) => seen.has(symbol)));
  return [ofPanel("members-without-bars", isBiased ? "error" : "warning", message, remedy)];
}

/** The bars that the master gives to no security. Where it says who the members are, it must not leave out just the dead. */
export function reviewUnlisted({ parameters, universe }: ResearchSettings, notes: Note[]): DerivedProblem[] {
  const { securities } = parameters;
  const symbols = [...new Set(notes.flatMap(({ unlisted = [] }) => unlisted))].sort();
  if (symbols.length === 0) return [];
  const living = new Set([
    ...notes.flatMap(({ arrived = [] }) => arrived),
    ...notes.slice(-2).flatMap(({ unlisted = [] }) => unlisted),
  ]);
  const dead = universe || notes.some(({ ended }) => ended) ? [] : symbols.filter((symbol) => !living.has(symbol));
  if (dead.length > 0) {
    const message = `${securities} lists only survivors, and leaves out ${count(dead.length, "symbol")} whose bars end: ${some(dead)}`;
    const remedy = `Add them to ${securities}. If they are not to be studied, name a universe of those that are.`;
    return [ofPanel("unlisted-symbol", "error", message, remedy)];
  }
  const message = `${count(symbols.length, "symbol has", "symbols have")} bars on days when ${securities} lists no security under it, and those are left out: ${some(symbols)}`;
  const remedy = `Add the missing intervals to ${securities}, or correct the spelling with rename.`;
  return [ofPanel("unlisted-symbol", "warning", message, remedy)];
}
