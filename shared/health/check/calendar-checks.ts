/** The files against the calendar. The manifest says only why something is absent, and what people have excused. */

import { remember } from "../../base/collections.ts";
import type { Day } from "../../base/day.ts";
import { inSpan, type Span } from "../../base/span.ts";
import { count, some } from "../../base/text.ts";
import type { Check } from "../../dataset/check.ts";
import { isDue } from "../../dataset/cut-days.ts";
import type { Dataset } from "../../dataset/kind.ts";
import { LONGER_CALENDAR } from "../../judge/rules.ts";
import { spanOf } from "../../table/partitioning.ts";
import { assess, type SessionStatus } from "../status/assess.ts";
import { freshnessOf, isThere } from "../status/freshness.ts";
import type { State } from "../status/state.ts";

/** What the files hold of one session. */
interface Found {
  rows: number;
  symbols: number;
  /** The symbols that should have rows, and were not met so far. */
  awaited: Set<string>;
}

const LOST = "the manifest has rows that the files lack";

export function calendarChecks(dataset: Dataset, state: State, span: Span, now: number): Check[] {
  const { tolerate = 0 } = dataset.settings;
  const assessment = assess(dataset, state, span, now);
  const statuses = new Map(assessment.sessions.map((status) => [status.day, status]));
  const due = assessment.sessions.filter(({ day }) => isDue(dataset, day, now));
  const summaries = new Map(state.partitions.map(({ entry, summary }) => [entry.name, summary]));
  const found = new Map<Day, Found>();

  /** The symbols that a session's files should hold: those refused, and those listed that are missing or loaded. */
  function awaitedOn(day: Day): Set<string> {
    const { missing = [], errors = [] } = statuses.get(day) ?? {};
    const partition = dataset.partitions.of(day);
    const { symbols = [], masks = [] } = summaries.get(partition)?.present ?? {};
    const bit = 1 << (day - spanOf(partition).from);
    const refused = errors.flatMap(({ symbol }) => symbol ?? []);
    return new Set([...missing, ...refused, ...symbols.filter((_, i) => masks[i]! & bit)]);
  }

  function shortfall({ day, symbols, errors }: SessionStatus): string | undefined {
    const held = found.get(day);
    if (!held) return undefined;
    const absent = [...held.awaited];
    const names = absent.length > 0 ? `no rows for ${some(absent)}` : `${held.symbols} of ${count(symbols, "symbol")}`;
    if (held.symbols < symbols) return `${names}: ${LOST}`;
    if (absent.length > tolerate * (held.symbols + absent.length) + 1e-9) return names;
    return errors.find(({ rule }) => dataset.rules[rule]?.ofCoverage)?.message;
  }

  const complete: Check = {
    name: "calendar",
    passes: `no session is missing, of ${count(due.length, "session")} due`,
    fails: (sessions) => `${count(sessions, "session")} missing`,
    remedy: "barlake status says what each needs. Run barlake accept for a gap that is real.",
    slice({ symbol, session, from, to }) {
      const held =
        found.get(session) ?? remember(found, session, () => ({ rows: 0, symbols: 0, awaited: awaitedOn(session) }));
      held.rows += to - from;
      held.symbols++;
      held.awaited.delete(symbol);
    },
    finish(fail) {
      for (const status of due) {
        if (found.has(status.day) || (status.rows === 0 && isThere(status))) continue;
        fail(() => ({ session: status.day, message: whyAbsent(status) }));
      }
    },
  };

  const coverage: Check = {
    name: "coverage",
    passes: `the sessions that are there have their symbols${tolerate > 0 ? ", within tolerate" : ""}`,
    fails: (sessions) => `${count(sessions, "session")} incomplete`,
    remedy: complete.remedy,
    finish(fail) {
      for (const status of due) {
        const message = shortfall(status);
        if (message) fail(() => ({ session: status.day, message }));
      }
    },
  };

  const fresh: Check = {
    name: "freshness",
    passes: "",
    fails: () => "the data is stale",
    remedy: "Run barlake run. If the vendor delivers later than it is due, set due or grace.",
    finish(fail) {
      const sessions = assessment.sessions.map((status) => {
        const rows = found.get(status.day)?.rows ?? 0;
        return { ...status, rows, empty: status.empty || (rows === 0 && status.rows > 0) };
      });
      const last = assessment.watermark;
      const unread = last !== undefined && !inSpan(last, span);
      const watermark = sessions.findLast(({ rows }) => rows > 0)?.day;
      const newest = unread ? Math.max(last, watermark ?? last) : watermark;
      const { stale, message } = freshnessOf(dataset, { ...assessment, sessions, watermark: newest }, now);
      fresh.passes = message;
      if (stale) fail(() => ({ message }));
      const ended = assessment.problems.find(({ rule }) => rule === "calendar-ended");
      if (!ended) return;
      fresh.remedy = LONGER_CALENDAR;
      fail(() => ({ message: ended.message }));
    },
  };
  return [complete, coverage, fresh];
}

function whyAbsent({ rows, errors }: SessionStatus): string {
  if (rows > 0) return LOST;
  if (errors.length === 0) return "unpublished";
  return `quarantined: ${errors.length === 1 ? errors[0]!.message : some([...new Set(errors.map(({ rule }) => rule))])}`;
}
