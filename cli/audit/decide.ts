import { userInfo } from "node:os";
import { groupBy, sum } from "../../shared/base/collections.ts";
import { NO_DAY } from "../../shared/base/day.ts";
import { UsageError } from "../../shared/base/errors.ts";
import { count, some } from "../../shared/base/text.ts";
import { type AnySettings, chooseNamed, isSourced, tableOf } from "../../shared/config/graph.ts";
import type { Receipt } from "../../shared/history/decide.ts";
import type { DecisionRequest } from "../../shared/history/request.ts";
import { TIED_KEYS } from "../../shared/judge/prices/settings.ts";
import { decideIn, refreshBelow } from "../../shared/run/decide.ts";
import { withLake } from "../open.ts";
import type { CommonOptions } from "../options.ts";
import { needsAttention, note, print, printJson } from "../terminal.ts";
import { plain } from "../text.ts";
import { readSessions } from "./session.ts";

interface Options extends CommonOptions, Pick<DecisionRequest, "symbol" | "type" | "keep" | "reason"> {
  file?: string;
  boundary?: string;
  by?: string;
}

export async function decideCommand(
  command: DecisionRequest["command"],
  dataset: string,
  session: string | undefined,
  options: Options,
): Promise<void> {
  const { symbol, type, keep, reason, by = userName() } = options;
  // A lake that is not there has nothing to decide, and is not made.
  await withLake({ ...options, readOnly: true }, async ({ config, ports }) => {
    const { settings } = chooseNamed(config.datasets, [dataset])[0]!;
    const about = subjectOf(command, dataset, settings, session, options);
    const choice = command === "accept" && !keep ? options.file : undefined;
    const { receipt, moved } = await decideIn(ports, config.datasets, dataset, {
      command,
      about,
      symbol,
      type,
      choice,
      boundary: boundaryOf(options),
      keep,
      reason,
      by,
    });
    if (!options.json) print(receiptLines(receipt).map(plain));
    const { refreshed, behind, troubled } = await refreshBelow(ports, config, ...moved);
    needsAttention(behind.length + troubled.length > 0);
    if (options.json) printJson({ ...receipt, refreshed, behind, troubled });
    else if (refreshed.length > 0) print(`Built again: ${refreshed.join(", ")}`);
    if (behind.length > 0) note(`Not yet up to date with it: ${behind.join(", ")}. barlake status says why.`);
    if (troubled.length > 0) note(`It leaves new errors in: ${troubled.join(", ")}. barlake status shows them.`);
  });
}

function boundaryOf({ boundary, keep, file }: Options): DecisionRequest["boundary"] {
  if (boundary === undefined) return undefined;
  if (keep || file !== undefined) throw new UsageError("--boundary loads both files: leave out --keep and --file.");
  const { data, error } = TIED_KEYS.boundary.safeParse(/^\d+$/.test(boundary) ? Number(boundary) : boundary);
  if (error)
    throw new UsageError("--boundary must be cut, overlap, last-time, or the number of rows that are repeated.");
  return data;
}

function userName(): string {
  try {
    return userInfo().username;
  } catch (cause) {
    throw new UsageError("This system has no name for you: say who decides with --by.", { cause });
  }
}

function subjectOf(
  command: DecisionRequest["command"],
  dataset: string,
  settings: AnySettings,
  session: string | undefined,
  { file, to, symbol, keep }: Options,
): DecisionRequest["about"] {
  if (file !== undefined) {
    if (session === undefined && to === undefined) return { file };
    if (command === "retract" || keep)
      throw new UsageError("--file stands in place of the session here: give one or the other.");
  }
  // Nothing that a derived dataset takes a decision on is without a session.
  if (!isSourced(settings) && session === undefined) return { span: { from: NO_DAY, to: NO_DAY } };
  if (isSourced(settings) && tableOf(settings).unit === "all") {
    if (session === undefined && to === undefined && symbol !== undefined)
      return { span: { from: NO_DAY, to: NO_DAY } };
    throw new UsageError(`${dataset} has no sessions: give --symbol or --file, and no date.`);
  }
  if (session === undefined) throw new UsageError("Name a session such as 2025-06-16, or a vendor file with --file.");
  return { span: readSessions(session, to) };
}

function receiptLines({ dataset, by, at, reason, effects }: Receipt): string[] {
  const lines = [...groupBy(effects, ({ effect }) => effect)].map(([effect, alike]) => {
    const distinct = (key: "session" | "symbol"): string[] => [...new Set(alike.flatMap((one) => one[key] ?? []))];
    const [sessions, symbols] = [distinct("session"), distinct("symbol")];
    const rules = some([...new Set(alike.flatMap((one) => one.rules))]);
    const rows = count(
      sum(alike, (one) => one.rows),
      "row",
    );
    const what = {
      loaded: `loaded ${rows}${rules && ` despite ${rules}`}`,
      applied: `applied ${count(alike.length, "action")} despite ${rules}`,
      restored: `restored ${rows}`,
      removed: `removed ${rows}`,
      silenced: `no longer reports ${rules}`,
      gap: `marked ${count(alike.length, "gap")} as real`,
    }[effect];
    const when =
      sessions.length > 1
        ? `in ${count(sessions.length, "session")} from ${sessions[0]} to ${sessions.at(-1)}`
        : sessions[0] && `on ${sessions[0]}`;
    return [`${dataset}: ${what}`, symbols.length > 0 && `for ${some(symbols)}`, when].filter(Boolean).join(" ");
  });
  return [...lines, `Recorded for ${by} at ${at}: ${reason}`];
}
