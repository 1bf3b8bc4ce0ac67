/** From a delivery's bytes to its slices and their verdicts. A pure function of the bytes, the settings and `knownAt`. */

import { remember } from "../base/collections.ts";
import type { Content } from "../base/content.ts";
import type { Day } from "../base/day.ts";
import { fingerprintText } from "../base/hash.ts";
import { LIMITS } from "../base/limits.ts";
import { daysIn, inSpan, overlap } from "../base/span.ts";
import { grouped } from "../base/text.ts";
import { sessionOn } from "../calendar/grid.ts";
import { datesOfFile, daysTouched, isShared, sessionsNeeding, withSessionsAtEnds } from "../dataset/cut-days.ts";
import type { Arrival, Dataset, Judged, Keep } from "../dataset/kind.ts";
import type { Delivery } from "../dataset/logs.ts";
import { dayOfPath, type PathFacts } from "../dataset/pattern.ts";
import type { StoredProblem } from "../dataset/problem.ts";
import type { JudgedPart } from "../dataset/provenance.ts";
import type { Verdict } from "../dataset/rules.ts";
import { UnreadableFile } from "../decode/types.ts";
import type { Entry } from "../store/ports.ts";
import { spanOf } from "../table/partitioning.ts";
import { conditionFiles, degradedDays, degradedInZip } from "./conditions.ts";
import { emptyPart, nothing } from "./judged.ts";
import { missingParts } from "./missing-parts.ts";
import { livesOf, mayBeListed } from "./symbols.ts";
import { isLoaded } from "./unclaimed.ts";

/** Whether the settings take any interest in a file of this name. */
export function pathFacts(dataset: Dataset, name: string): PathFacts | undefined {
  const { pattern, kind, start, end } = dataset;
  const facts = pattern.match(name);
  // The date in the name of a file of reference data is when it was made, not what it is about.
  if (facts && !kind.everySession) {
    const { span, date, ...undated } = facts;
    return undated;
  }
  if (facts?.date !== undefined) facts.span = datesOfFile(dataset, facts.date);
  else if (facts?.span && facts.span.to > facts.span.from) facts.span = withSessionsAtEnds(dataset, facts.span);
  return facts?.span && !overlap(facts.span, { from: start, to: end }) ? undefined : facts;
}

/** `read` is not called for a file that the settings ignore, or that was too large to keep. */
export async function judge(
  dataset: Dataset,
  delivery: Entry<Delivery>,
  read: () => Promise<Content>,
  keep: Keep,
): Promise<Judged> {
  const isCondition = conditionFiles(dataset.settings).match(delivery.name) !== undefined;
  const path = isCondition ? {} : pathFacts(dataset, delivery.name);
  if (!path) return nothing(new Map(), []);
  try {
    if (delivery.body.sha256 === null) {
      const has = `the file has ${grouped(delivery.body.size)} bytes`;
      if (delivery.body.size <= LIMITS.fileBytes) {
        throw new UnreadableFile("too-large", `${has}, which an earlier release did not keep`, "Deliver it again.");
      }
      throw new UnreadableFile(
        "too-large",
        `${has}, and the limit is ${grouped(LIMITS.fileBytes)}`,
        "Compress it, or split it into smaller files.",
      );
    }
    if (delivery.body.cut) {
      const message = `the file is the delivery before it, cut off in mid-row after ${grouped(delivery.body.size)} bytes`;
      throw new UnreadableFile("truncated-file", message, "Ask the vendor to resend it whole.");
    }
    if (isCondition) return nothing(new Map(), await degradedDays(dataset, delivery.name, await read()));
    // A file that was written before the close is unfinished, however late it is recorded again.
    const knownAt = Math.min(delivery.knownAt, delivery.body.writtenAt ?? Infinity);
    const dates = new Set(path.date === undefined ? [] : [path.date]);
    const [members, passedOver] = [new Set<string>(), new Set<string>()];
    const member = (name: string): PathFacts | undefined => {
      const facts = path.member!(name);
      if (facts?.date !== undefined && dataset.kind.everySession) dates.add(facts.date);
      (isLoaded(dataset.settings, facts) ? members : passedOver).add(name);
      return facts;
    };
    const arrival = {
      dataset,
      delivery: { ...delivery, knownAt },
      path: path.member ? { ...path, member } : path,
      dates,
      keep,
    };
    const bytes = await read();
    const judged = await dataset.kind.read({ ...arrival, bytes });
    judged.problems.push(...(await degradedInZip(dataset, delivery.name, bytes, [...passedOver])));
    if (passedOver.size > 0) judged.passedOver = [...passedOver];
    judged.problems.push(...missingParts(dataset, [...members], { zip: delivery.name }));
    return withShares(arrival, judged);
  } catch (error) {
    if (error instanceof UnreadableFile) return unreadable(dataset, delivery, path, error);
    throw error;
  }
}

/** Past the longest run of days with no session. */
const DAYS_AROUND = 7;

/** A file of a calendar day has a part in each session that it shares with another, so that it counts as come even with no rows. */
function withShares({ dataset, delivery, path, dates }: Omit<Arrival, "bytes" | "keep">, judged: Judged): Judged {
  if (dates.size === 0 || dataset.table.unit !== "day") return judged;
  const byPartition = judged.byPartition!;
  for (const { day } of [...dates].flatMap((date) => sessionsNeeding(dataset, date))) {
    if (isShared(dataset, dates, day)) remember(byPartition, dataset.partitions.of(day), () => emptyPart(delivery));
  }
  for (const [partition, { part }] of byPartition) {
    const day = spanOf(partition).from;
    if (isShared(dataset, dates, day)) part.isShare = true;
    if (path.date === undefined)
      part.dates = daysIn({ from: day - 2, to: day + DAYS_AROUND }).filter((date) => dates.has(date));
  }
  return judged;
}

function isClosed({ calendar }: Dataset, day: Day): boolean {
  return day >= calendar.first && day <= calendar.last && !sessionOn(calendar, day);
}

function unreadable(dataset: Dataset, delivery: Entry<Delivery>, path: PathFacts, error: UnreadableFile): Judged {
  const { settings } = dataset;
  if (path.symbol !== undefined && !mayBeListed(settings, path.symbol)) return nothing(undefined, []);
  const needing = path.date === undefined ? [] : sessionsNeeding(dataset, path.date);
  const isOfHours = needing.some((session) => inSpan(path.date!, daysTouched(dataset, session).regular));
  // A vendor that cuts files by the day may also send one for a day with no trading.
  if (path.date !== undefined && error.rule === "empty-file" && !isOfHours)
    return withShares({ dataset, delivery, path, dates: new Set([path.date]) }, nothing(new Map(), []));
  const day = dayOfPath(path);
  if (error.rule === "empty-file" && path.date === undefined && day !== undefined && isClosed(dataset, day))
    return nothing(new Map(), []);
  const days = needing.length > 0 ? needing.map(({ day }) => day) : [day ?? []].flat();
  const lives = path.symbol === undefined ? [] : livesOf(settings, path.symbol);
  const symbol = lives.length === 1 ? lives[0]!.symbol : null;
  const verdict: Verdict = { rule: error.rule, severity: "error", message: error.message, remedy: error.remedy };
  const hash = fingerprintText(delivery.body.sha256 ?? String(delivery.body.size));
  const problemOn = (session: Day | null): StoredProblem => ({
    session,
    symbol,
    file: delivery.name,
    ...verdict,
    hash,
  });
  if (days.length === 0) return nothing(undefined, [problemOn(null)]);
  const byPartition = new Map<string, JudgedPart>();
  for (const day of days)
    remember(byPartition, dataset.partitions.of(day), () => emptyPart(delivery)).part.findings.push(problemOn(day));
  return nothing(byPartition, []);
}
