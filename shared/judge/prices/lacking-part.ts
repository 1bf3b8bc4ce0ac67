/**
 * The rule `incomplete-session` where no `{date}` says which files a session needs. A part is missed by its name, if it
 * usually comes or another name calls for it.
 */

import { groupBy } from "../../base/collections.ts";
import type { Day } from "../../base/day.ts";
import { count } from "../../base/text.ts";
import type { Neighbours } from "../../dataset/kind.ts";
import { type PartNames, partNames, type Sibling, withoutDate } from "../../dataset/part-names.ts";
import type { Verdict } from "../../dataset/rules.ts";
import { verdict } from "../../dataset/rules.ts";
import { DAYS_BEFORE } from "../neighbourhood.ts";
import { mayLackRows } from "./lulls.ts";
import { FEWEST_NEIGHBOURS } from "./neighbours.ts";
import type { PriceDataset } from "./settings.ts";
import type { Share, Silence, Tape, Tapes } from "./tapes.ts";
import { during, hull, isTelling, longest, MANY_ROWS, silencesIn } from "./tapes.ts";

/** Among more files than this, some small one is rightly absent every night. */
const FEW_FILES = 24;

export interface Parts {
  lacking(day: Day): Verdict[];
  /** See `Comparison`. */
  extract(day: Day): string | undefined;
}

export function lackingParts(
  dataset: PriceDataset,
  { provenances, near }: Neighbours,
  { tapeOn, tapesFrom }: Tapes,
): Parts {
  /** A file with no date may have the next number, and only other sessions' rows. */
  function namesAround({ session, names }: Tape): PartNames {
    const isUndated = (name: string): boolean => withoutDate(name) === name;
    if (!names.some(isUndated)) return partNames(new Set(names));
    const around = near(dataset.partitions.of(session.day)).flatMap((name) => provenances.get(name)?.parts ?? []);
    return partNames(new Set(around.map(({ name }) => name)));
  }
  function lacking(day: Day): Verdict[] {
    const tape = tapeOn(day);
    if (!tape) return [];
    const earlier = tapesFrom(day, -1, DAYS_BEFORE);
    const lack = calledFor(tape, earlier, namesAround(tape)) ?? usualPart(dataset, tape, earlier);
    return lack ? incomplete(dataset, lack) : [];
  }
  function extract(day: Day): string | undefined {
    const tape = tapeOn(day);
    if (!tape || !mayLackRows(dataset) || tapesFrom(day, -1, DAYS_BEFORE).length >= FEWEST_NEIGHBOURS) return undefined;
    const [{ session, shares }, silence] = [tape, longest(tape.cover.silences)];
    if (!isTelling(silence)) return undefined;
    const rows = hull(shares);
    const gap = silence.start > rows.start && silence.end < rows.end ? ` with none ${during(session, silence)},` : "";
    return `rows ${during(session, rows)},${gap} of a session ${during(session, { start: 0, end: session.close - session.open })}`;
  }
  return { lacking, extract };
}

export function incomplete({ rules }: PriceDataset, lack: string): Verdict[] {
  const remedy =
    "Ask the vendor for the rest, or widen path if that is in the inbox. Run barlake accept if there is no more.";
  return verdict(rules, "incomplete-session", `the session is not complete: ${lack}`, { remedy });
}

/** A busy `_am` needs its `_pm`, and a `part3` its `part2`, unless other files have the rows of those hours. */
function calledFor({ session, shares }: Tape, earlier: Tape[], names: PartNames): string | undefined {
  const byName = new Map(shares.map((share) => [share.name, share]));
  const groups = groupBy(shares, ({ bySymbol }) => (bySymbol.size === 1 ? [...bySymbol.keys()][0] : undefined));
  /** Files that are cut by symbol leave no hour without rows. A number that never comes is no part. */
  function isSkipped(share: Share, { name, beyond }: Sibling): boolean {
    const other = byName.get(beyond ?? "");
    const isHabit = ({ labels }: Tape): boolean => labels.has(withoutDate(beyond!)) && !labels.has(withoutDate(name!));
    return other !== undefined && other.start < share.end && share.start < other.end && !earlier.some(isHabit);
  }
  /** Where files are cut by size, the last is not full. */
  function afterFull({ name, rows }: Share): Sibling[] {
    const end = names.endOf(name);
    return end && byName.get(end.previous)?.rows === rows ? [{ name: end.next, side: "after" }] : [];
  }
  for (const [symbol, own] of groups) {
    // One symbol's files are held against each other, since another's may trade on.
    const group = symbol === undefined ? shares : [...own, ...(groups.get(undefined) ?? [])];
    let silences: Silence[] | undefined;
    for (const share of own.filter(({ rows }) => rows >= MANY_ROWS)) {
      for (const sibling of [...names.lacking(share.name, symbol), ...afterFull(share)]) {
        const lack = `${sibling.name ?? `the file ${sibling.side} ${share.name}`} has not come`;
        if (isSkipped(share, sibling)) return lack;
        silences ??= silencesIn(session, group);
        const silence = silences.find(({ start, end }) =>
          sibling.side === "before" ? end === share.start : start === share.end,
        );
        if (silence && isTelling(silence)) return `${lack}, and rows are lacking ${during(session, silence)}`;
      }
    }
  }
  return undefined;
}

/** A part that the sessions before had, and whose rows no other file has taken over. */
function usualPart(dataset: PriceDataset, tape: Tape, earlier: Tape[]): string | undefined {
  const seen = new Set<string>();
  for (const { parts, session } of earlier) {
    for (const [label, share] of parts) {
      if (tape.labels.has(label) || seen.has(label)) continue;
      seen.add(label);
      const times = earlier.filter(({ labels }) => labels.has(label)).length;
      const isUsual =
        share.rows >= MANY_ROWS
          ? 2 * times > earlier.length
          : times === earlier.length && times >= FEWEST_NEIGHBOURS && tape.labels.size <= FEW_FILES;
      const isAfterEarlyClose =
        share.start >= tape.session.close - tape.session.open && share.start < session.close - session.open;
      if (isUsual && !isAfterEarlyClose && isMissed(dataset, tape, share))
        return `no file like ${share.name} has come, as one did for ${times} of the ${count(earlier.length, "session")} before`;
    }
  }
  return undefined;
}

/** A symbol may stop trading, so one that has no rows at all is left to `lackingSymbols` if its file is named for it. */
function isMissed({ pattern }: PriceDataset, { bySymbol }: Tape, share: Share): boolean {
  const present = [...share.bySymbol].filter(([symbol]) => bySymbol.has(symbol));
  const isNamedFor = (symbol: string): boolean =>
    pattern.match(share.name)?.symbol !== undefined || share.name.toUpperCase().includes(symbol.toUpperCase());
  if (present.length === 0) return share.bySymbol.size > 1 || ![...share.bySymbol.keys()].some(isNamedFor);
  return !present.some(([symbol, stretches]) => {
    const { start, end } = hull(stretches);
    const middle = (start + end) / 2;
    return bySymbol.get(symbol)!.some((now) => now.start <= middle && middle <= now.end);
  });
}
