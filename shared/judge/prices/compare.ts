/** The rules about prices that need more than one delivery, put together. */

import { remember } from "../../base/collections.ts";
import type { Day } from "../../base/day.ts";
import type { Comparison, Neighbours, SlicePast, SliceRules } from "../../dataset/kind.ts";
import type { SliceVersion } from "../../dataset/provenance.ts";
import type { Verdict } from "../../dataset/rules.ts";
import type { Texts } from "../../table/rows.ts";
import { columnsOf } from "../../table/table.ts";
import { coarseTimes } from "./coarse-times.ts";
import { completeness, unsentHours } from "./complete.ts";
import { rightlyEmpty } from "./empty-files.ts";
import { endingsIn } from "./endings.ts";
import { lackingParts } from "./lacking-part.ts";
import { lackingSymbols } from "./lacking-symbol.ts";
import { repeatedFiles } from "./likeness.ts";
import { lostVolumes } from "./lost-volume.ts";
import { movedDays } from "./moved-days.ts";
import type { Action, ActionsOf } from "./neighbours.ts";
import { compareWithNeighbours } from "./neighbours.ts";
import { replacementsIn } from "./replaced.ts";
import { changedUnits, changedVolumes, doubledSlice } from "./resent.ts";
import { respeltSymbols } from "./respelt.ts";
import { restampedDays, restampedSlices } from "./restamped.ts";
import { seenIn } from "./seen.ts";
import type { PriceDataset } from "./settings.ts";
import { shiftedWeeks } from "./shifted-week.ts";
import { silentHours } from "./silent-hours.ts";
import { swappedSlices } from "./swapped.ts";
import { tapesIn } from "./tapes.ts";
import { otherSymbols, sizesOf, thinSession } from "./thin-session.ts";
import { type Point, Timelines } from "./timelines.ts";
import { twinDays } from "./twin-days.ts";
import { twinSlices } from "./twins.ts";

export async function comparePrices(dataset: PriceDataset, neighbours: Neighbours): Promise<Comparison> {
  const all = [...neighbours.provenances.values()];
  const seenBy = new Map([...neighbours.provenances].map(([name, own]) => [name, seenIn(dataset, own)]));
  const seen = [...seenBy.values()];
  const timelines = new Timelines(dataset, seen);
  const sizes = sizesOf(seen);
  const symbolsOn = (day: Day): number => sizes.get(day)?.delivered.symbols ?? 0;
  const actionsOf = await readActions(neighbours.readInputs);
  const { verdictsOn, doubts } = compareWithNeighbours(dataset, timelines, actionsOf, symbolsOn);
  const replacements = replacementsIn(dataset, all);
  const [repeated, respelt, changedUnit] = [
    repeatedFiles(dataset, all, replacements),
    respeltSymbols(dataset, all),
    changedUnits(dataset, all, timelines),
  ];
  const complete =
    dataset.pattern.byDate && dataset.table.unit === "day" ? completeness(dataset, neighbours) : undefined;
  const tapes = dataset.table.unit === "day" ? tapesIn(dataset, neighbours) : undefined;
  const parts = tapes && lackingParts(dataset, neighbours, tapes);
  const endings = endingsIn(dataset, timelines, actionsOf);
  const silent = tapes && silentHours(dataset, tapes, endings);
  const days = [...sizes.keys()].sort((a, b) => a - b);
  const lackingSymbol = await lackingSymbols(dataset, neighbours, { timelines, days, endings });
  const shiftedWeek = shiftedWeeks(dataset, all);
  const changedVolume = changedVolumes(dataset, all, timelines);
  const coarse = coarseTimes(dataset, all);
  const restamped = restampedSlices(dataset, all, replacements);
  const moved = tapes ? undefined : movedDays(dataset, timelines, replacements, symbolsOn);
  const isMoved = (symbol: string, { session, level }: Point, later: Day): boolean =>
    replacements
      .versionsOf(symbol)
      .some(
        (own) =>
          own.session === session &&
          own.level === level &&
          replacements.yieldsTo(own, later) &&
          moved!.ofResent(own).length > 0,
      );
  const staleDays = tapes ? undefined : restampedDays(dataset, timelines, symbolsOn, isMoved);
  const twins = tapes || !dataset.kind.ranged ? undefined : twinDays(dataset, timelines, seenBy, symbolsOn);
  const swapped = swappedSlices(dataset, neighbours.provenances);
  const lostVolume = lostVolumes(dataset, neighbours.provenances, timelines, symbolsOn);
  function repeats(version: SliceVersion, past: SlicePast): Verdict[] {
    const ofFile = repeated(version.part, isHeld(version, past));
    if (ofFile.length > 0) return ofFile;
    if (!moved) return restamped(version, isHeld(version, past));
    if (isHeld(version, past)) return [];
    return past.loaded ? moved.ofResent(version) : moved.ofSpilt(version);
  }
  /** In a session that lacks a day's file, a quiet symbol's absence is no news. */
  function absentOn(day: Day): Verdict[] {
    const verdicts = lackingSymbol(day);
    const tape = verdicts.length > 0 && tapes?.tapeOn(day);
    const isPartial = tape && unsentHours(dataset, tape, [...tape.bySymbol.keys()]).length > 0;
    return isPartial ? verdicts.filter(({ rule }) => rule !== "silent-symbol") : verdicts;
  }
  /** Each says in less detail what the next would. */
  function lackingOn(day: Day): Verdict[] {
    const awaited = complete?.session(day) ?? [];
    if (awaited.length > 0) return awaited;
    const thin = thinSession(dataset, sizes, day);
    if (thin.length === 0 && !tapes) thin.push(...otherSymbols(dataset, sizes, timelines, day));
    if (thin.some(({ severity }) => severity === "error")) return thin;
    for (const find of [parts?.lacking, silent?.ofAll]) {
      const verdicts = find?.(day) ?? [];
      if (verdicts.length > 0) return [...thin, ...verdicts];
    }
    return [...(thin.length > 0 ? thin : absentOn(day)), ...(silent?.ofSymbols(day) ?? [])];
  }
  const twinOf = twins?.verdictsOn ?? twinSlices(dataset, neighbours.provenances, timelines);
  const sliceRules: SliceRules = {
    part: (version, past) => [
      ...repeats(version, past),
      ...respelt(version),
      ...swapped(version, past.loaded),
      ...shiftedWeek(version),
      ...changedUnit(version, past),
      ...changedVolume(version, past),
      ...coarse(version),
      ...doubledSlice(dataset, version, past),
      // Of two twins, the one that the lake holds stays.
      ...(isHeld(version, past) ? [] : twinOf(version)),
    ],
    whole: (version, isInLake) => [...verdictsOn(version), ...(staleDays?.verdictsOn(version, isInLake) ?? [])],
    ...(tapes && { excuses: rightlyEmpty(dataset, tapes) }),
    ...(complete && { awaited: complete.awaited }),
  };

  return {
    slicesOf: () => sliceRules,
    doubts: (range) =>
      doubts(range) ||
      staleDays?.doubts(range) ||
      twins?.doubts(range) ||
      moved?.doubts(range) ||
      (range.part.likeness !== undefined && repeated(range.part, false).length > 0) ||
      (range.part.respelt !== undefined && respelt(range).length > 0),
    session: (day) => [...lackingOn(day), ...lostVolume(day)],
    extract: (day) => parts?.extract(day),
  };
}

function isHeld(version: SliceVersion, { ingredients }: SlicePast): boolean {
  return ingredients.some(({ hash }) => hash === version.hash);
}

const ACTIONS = columnsOf({ symbol: "text", ex_date: "date", type: "text", value: "double" });

/** Each symbol's splits and delistings. One that several datasets state counts once. */
async function readActions(readInputs: Neighbours["readInputs"]): Promise<ActionsOf> {
  const found = new Map<string, Map<number, Action>>();
  for (const rows of await readInputs(ACTIONS)) {
    const { symbol, type, ex_date, value } = rows as Record<"symbol" | "type", Texts> &
      Record<"ex_date" | "value", Float64Array>;
    for (const [i, day] of ex_date.entries()) {
      const own = type.values[type.codes[i]!];
      if (own !== "split" && own !== "delisting") continue;
      remember(found, `${own}/${symbol.values[symbol.codes[i]!]}`, () => new Map()).set(day, { day, value: value[i]! });
    }
  }
  return (symbol, type) => [...(found.get(`${type}/${symbol}`)?.values() ?? [])];
}
