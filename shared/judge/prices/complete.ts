/** The rule `incomplete-session`: under a `{date}` path, a session needs the file of each day that it touches. */

import { groupBy, remember } from "../../base/collections.ts";
import type { Day } from "../../base/day.ts";
import { formatDay } from "../../base/day.ts";
import { daysIn, inSpan } from "../../base/span.ts";
import type { Stretch } from "../../calendar/types.ts";
import { daysTouched, startOfDate } from "../../dataset/cut-days.ts";
import type { Neighbours } from "../../dataset/kind.ts";
import type { PathFacts } from "../../dataset/pattern.ts";
import type { Part, SliceVersion } from "../../dataset/provenance.ts";
import type { Verdict } from "../../dataset/rules.ts";
import { SLICE_STATUS, verdict } from "../../dataset/rules.ts";
import type { Slice } from "../../table/rows.ts";
import { busyDays } from "./busy-days.ts";
import type { PriceDataset } from "./settings.ts";
import type { Tape } from "./tapes.ts";

export interface Completeness {
  /** On a slice that cannot load yet. */
  awaited(whole: SliceVersion): Verdict[];
  /** On a session whose rows load, though there may be more outside its regular hours. */
  session(day: Day): Verdict[];
}

/** The days whose files a session lacks: those of its regular hours, and the others. */
type Lacking = Record<"regular" | "other", Day[]>;

export function completeness(dataset: PriceDataset, neighbours: Neighbours): Completeness {
  const { provenances, near } = neighbours;
  const { pattern, calendar, partitions, rules, kind, settings } = dataset;
  const known = new Map<string, PathFacts | undefined>();
  const factsOf = (name: string): PathFacts | undefined => remember(known, name, () => pattern.match(name));
  /** Where each symbol has files of its own, the dates are counted for each. */
  const datesOf = ({ name, dates }: Part): Day[] => dates ?? [factsOf(name)?.date ?? []].flat();
  const datesIn = (parts: Part[]): Map<string | undefined, Day[]> =>
    new Map(
      [...groupBy(parts, ({ name }) => factsOf(name)?.symbol)].map(([symbol, own]) => [symbol, own.flatMap(datesOf)]),
    );
  const isUsuallyBusy = busyDays(dataset, neighbours, (part) => [factsOf(part.name)?.symbol, datesOf(part)]);
  const sessions = new Map<Day, (symbol: string | undefined) => Lacking>();
  const lackingOn = (day: Day): ((symbol: string | undefined) => Lacking) =>
    remember(sessions, day, () => {
      const { regular, all } = daysTouched(dataset, calendar.session(day)!);
      const come = datesIn(
        provenances.get(partitions.of(day))!.parts.filter(({ isShare, read }) => isShare || read > 0),
      );
      const around = datesIn(near(partitions.of(day)).flatMap((name) => provenances.get(name)?.parts ?? []));
      return (symbol) => {
        const days = daysIn(all).filter((date) => !come.get(symbol)?.includes(date));
        const isPast = (date: Day): boolean => around.get(symbol)?.some((later) => later > date) ?? false;
        return {
          regular: days.filter((date) => inSpan(date, regular)),
          other: days.filter((date) => !inSpan(date, regular) && (!isPast(date) || isUsuallyBusy(day, date, symbol))),
        };
      };
    });
  const lacks = (days: Day[]): Verdict[] => {
    const dates = [...new Set(days)].sort((a, b) => a - b).map(formatDay);
    const message = `the session is not complete: the ${dates.length > 1 ? "files" : "file"} of ${dates.join(" and ")} ${dates.length > 1 ? "have" : "has"} not come`;
    return dates.length === 0 ? [] : verdict(rules, "incomplete-session", message);
  };
  const isFull = ({ rows, session }: Slice): boolean =>
    settings.extendedHours !== "keep" &&
    rows >= (kind.rowsPerSession?.(dataset, calendar.session(session)!) ?? Infinity);
  const isNamedFor = ({ name }: Part, symbol: string): boolean =>
    factsOf(name)?.symbol === undefined && hasWord(name, symbol);
  const ownLacking = ({ session, symbol }: Slice): Day[] => {
    const come = provenances
      .get(partitions.of(session))!
      .parts.filter((part) => part.name.includes(symbol) && isNamedFor(part, symbol))
      .flatMap(datesOf);
    return daysIn(daysTouched(dataset, calendar.session(session)!).regular).filter((date) => !come.includes(date));
  };

  return {
    awaited(whole) {
      // A share is always assembled, if only from itself. A slice with rows from an undated file needs no others.
      const parts = whole.assembly?.versions?.map(({ part }) => part) ?? [];
      if (!parts.some(({ isShare }) => isShare) || parts.some((part) => datesOf(part).length === 0) || isFull(whole))
        return [];
      const { regular, other } = lackingOn(whole.session)(factsOf(parts[0]!.name)?.symbol);
      if (regular.length === 0 && parts.every((part) => isNamedFor(part, whole.symbol)))
        return lacks(ownLacking(whole));
      return lacks(whole.status === SLICE_STATUS.passed ? regular : [...regular, ...other]);
    },
    session(day) {
      const { versions } = provenances.get(partitions.of(day))!;
      const shares = versions.filter((version) => version.part.isShare && !isFull(version));
      const symbols = new Set(shares.map(({ part }) => factsOf(part.name)!.symbol));
      return lacks([...symbols].flatMap((symbol) => lackingOn(day)(symbol).other));
    },
  };
}

/** Where a `*` stands for the symbol, another symbol's file of a day does not show that this one's has come. */
function hasWord(name: string, symbol: string): boolean {
  return name.split(/[/_.\s-]/).includes(symbol);
}

/** The hours, from the open, of the days whose files all of `symbols` are awaiting. */
export function unsentHours(dataset: PriceDataset, { session, names, bySymbol }: Tape, symbols: string[]): Stretch[] {
  const { pattern } = dataset;
  if (!pattern.byDate) return [];
  let days = daysIn(daysTouched(dataset, session).regular);
  for (const symbol of symbols) {
    const parts = bySymbol.get(symbol)!.map(({ part }) => part);
    if (!parts.every(({ isShare }) => isShare)) return [];
    days = days.filter((day) => !parts.some((part) => (part.dates ?? [pattern.match(part.name)?.date]).includes(day)));
    if (days.length === 0) return [];
    const owner = pattern.match(parts[0]!.name)?.symbol;
    const isNamed = owner === undefined && parts.every(({ name }) => hasWord(name, symbol));
    const files = names.filter((name) => !isNamed || hasWord(name, symbol));
    const come = files.map((name) => pattern.match(name)).filter((facts) => facts?.symbol === owner);
    days = days.filter((day) => !come.some((facts) => (facts?.date ?? day) === day));
  }
  const startOf = (day: Day): number => startOfDate(dataset, day) - session.open;
  return days.map((day) => ({ start: startOf(day), end: startOf(day + 1) }));
}
