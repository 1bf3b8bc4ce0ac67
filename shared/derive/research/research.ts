/** A panel of features and labels on the calendar's grid, which is published only if it cannot look ahead. */

import { type Day, formatDay } from "../../base/day.ts";
import { ALL_TIME, type Span } from "../../base/span.ts";
import { count, some } from "../../base/text.ts";
import { dayNumber, identifier, selectFiles } from "../../table/duckdb.ts";
import { spanOf } from "../../table/partitioning.ts";
import { BuildStopped, type Computation, type DerivedKind, type DerivedProblem, type Reach } from "../kind.ts";
import { firstLines } from "../sql/inspect.ts";
import { PASSING, queryFailed } from "../sql/sql.ts";
import { shuffledLabels } from "./check.ts";
import { createPanel, isJoined, joinReach } from "./features.ts";
import { between, createFrame, createGrid, type FrameBounds, holders, type Site } from "./frame.ts";
import { frameOf, hop, lastExit, lifeOf, seenSince, sessionsOf, stepsOf, within } from "./grid.ts";
import { hull, researchHelper } from "./helper.ts";
import { resolveResearch } from "./resolve.ts";
import { type ResearchConfig, researchSchema } from "./schema.ts";
import type { ResearchSettings } from "./settings.ts";
import { truncationTest } from "./truncation.ts";

const SAMPLED_SYMBOLS = 20;

export const research: DerivedKind<ResearchConfig, ResearchSettings> = {
  keys: researchSchema,
  resolve: resolveResearch,
  helpers: { "research-helper": researchHelper },
  versionParameters: ({ parameters }) => parameters,
  sampled: (settings) => ({ ...settings, sample: SAMPLED_SYMBOLS }),
  checks: (...checked) => [shuffledLabels(...checked)],
  gated: true,

  // Members have rows whether or not they have bars.
  batchPartitions: ({ listings, shape }) => (listings ? (shape.table.unit === "day" ? 10 : 60) : undefined),

  reads(settings, span) {
    const { timing, bars, listings, actions, splits, figures, features, shape } = settings;
    const life = lifeOf(timing);
    if (span.to < life.from || span.from > life.to) return [];
    const frame = frameOf(settings, within(span, life));
    // A month looks into the next to learn whether the panel ends within it.
    const to = Math.max(frame.to, shape.table.unit === "month" ? span.to + 1 : span.to);
    const seen = { from: seenSince(timing, frame.from), to };
    const joins = features.filter(isJoined).map((feature): Reach => {
      const dataset = feature.type === "asof" ? feature.dataset : figures!;
      return { dataset, span: joinReach(settings, feature, frame) };
    });
    const quoted = joins.filter(({ dataset }) => dataset !== figures).map((join) => join.span);
    return [
      { dataset: bars, span: seen },
      ...joins,
      ...(listings ? [{ dataset: listings, span: hull([frame, ...quoted]) }] : []),
      ...(actions ? [{ dataset: actions, span: frame }] : []),
      ...(splits ? [{ dataset: splits, span: ALL_TIME }] : []),
    ];
  },

  covers({ timing, bars }, held) {
    return sessionsOf(timing, within(hull(held(bars)), lifeOf(timing))).map(({ day }) => ({ from: day, to: day }));
  },

  async compute(batch) {
    const { connection, settings } = batch;
    // These would turn a window into a join or a stream, and lose the order in which it adds.
    await connection.run("set disabled_optimizers = 'window_self_join,window_rewriter'");
    const traded = await connection.runAndReadAll(
      `select distinct ${dayNumber("session")} from ${identifier(settings.bars)} order by 1`,
    );
    const days = (traded.getColumnsJS()[0] ?? []) as Day[];
    const problems: DerivedProblem[] = [];
    const parts = [selectFiles([], settings.shape.table.columns)];
    for (const span of stretches(batch, days)) {
      const table = `_stretch_${parts.length}`;
      problems.push(...(await build(batch, table, span, days.at(-1) ?? span.to).catch(blameSql(settings))));
      parts.push(`select * exclude (_step) from ${table} where ${between(span)}`);
    }
    return { query: parts.join(" union all "), problems, notes: await unlisted(batch) };
  },

  review({ parameters }, notes) {
    const symbols = [...new Set((notes as string[][]).flat())].sort();
    if (symbols.length === 0) return [];
    const message = `${count(symbols.length, "symbol has", "symbols have")} bars on days when ${parameters.securities} lists no security under it, and those are left out: ${some(symbols)}`;
    const remedy = `Add the missing intervals to ${parameters.securities}, or correct the spelling with rename.`;
    return [{ session: null, symbol: null, rule: "unlisted-symbol", severity: "warning", message, remedy }];
  },
};

/** The batch's unbroken runs of sessions. The panel ends with the last session in which any symbol has a bar. */
function stretches({ settings, partitions }: Computation<ResearchSettings>, traded: Day[]): Span[] {
  const { timing, shape } = settings;
  const runs: Span[] = [];
  for (const { span } of partitions) {
    const next = spanOf(`month=${formatDay(span.to + 1).slice(0, 7)}`);
    const end = shape.table.unit === "day" ? span.to : (traded.findLast((day) => day <= next.to) ?? -Infinity);
    const sessions = sessionsOf(timing, within({ from: span.from, to: Math.min(span.to, end) }, lifeOf(timing)));
    if (sessions.length === 0) continue;
    const [from, to] = [sessions[0]!.day, sessions.at(-1)!.day];
    const last = runs.at(-1);
    if (last && hop(timing, last.to, 1, [1]) === from) last.to = to;
    else runs.push({ from, to });
  }
  return runs;
}

/** Makes `table`, which holds the rows of `span`, and puts it to the truncation test. */
async function build(site: Site, table: string, span: Span, lastTraded: Day): Promise<DerivedProblem[]> {
  const { connection, settings } = site;
  const { timing, sample, bars, actions } = settings;
  const life = lifeOf(timing);
  const end = Math.max(span.to, Math.min(life.to, lastTraded));
  const frame = within(frameOf(settings, span), { from: life.from, to: end });
  const grid = { from: seenSince(timing, frame.from), to: Math.max(frame.to, lastExit(settings, span.to)) };
  const steps = sessionsOf(timing, grid).flatMap((session) => stepsOf(timing, session));
  const index = steps.findLastIndex(({ day }) => day <= frame.to);
  const bounds: FrameBounds = { span: frame, last: { ...steps[index]!, index } };
  await createGrid(site, steps);
  if (sample) {
    await connection.run(`
      create or replace table _sample as
      select distinct symbol from ${identifier(bars)} where ${between(span)} order by 1 limit ${sample}`);
  }
  await createFrame(site, bounds);
  const found = await connection.runAndReadAll("select distinct _step from _frame where close is not null order by 1");
  const traded = (found.getColumnsJS()[0] ?? []) as number[];
  // With the session before, a stretch of one new bar has rows to test it against.
  const kept = { from: Math.max(hop(timing, span.from, -1, [1]), frame.from), to: span.to };
  await createPanel(site, bounds, table, kept);
  const problems = actions ? await untrustedActions(site, span) : [];
  const leaks = await truncationTest({ connection, settings, table, steps, traded, bounds, kept });
  if (leaks.length > 0) throw new BuildStopped(leaks);
  return problems;
}

const FAULTS: Record<string, string> = {
  "no jump": "but the prices do not jump, so they seem to be adjusted already",
  "too large": "which is not less than the previous close",
};

async function untrustedActions({ connection }: Site, { from, to }: Span): Promise<DerivedProblem[]> {
  const found = await connection.runAndReadAll(`
    select security_id, day, type, value, fault from _lifts
    where fault <> 'disputed' and day between ${from} and ${to} order by all`);
  const remedy = "Correct prices on the bars or the actions, or take the action out with barlake retract.";
  return (found.getRowsJS() as [string, Day, string, number, string][]).map(([symbol, session, type, value, fault]) => {
    const message = `there is a ${type} of ${value}, ${FAULTS[fault]}: returns and labels across it are null`;
    return { session, symbol, rule: "untrusted-action", severity: "error", message, remedy };
  });
}

/** By partition, the symbols with bars that the master gives to no security. */
async function unlisted(batch: Computation<ResearchSettings>): Promise<Record<string, string[]>> {
  const { connection, settings, partitions } = batch;
  if (!settings.master) return {};
  const { unit } = settings.shape.table;
  const found = await connection.runAndReadAll(`
    select '${unit}=' || strftime(session, '${unit === "day" ? "%Y-%m-%d" : "%Y-%m"}'), list(distinct symbol order by symbol)
    from (
      from (select distinct symbol, session from ${identifier(settings.bars)}
        where ${between(hull(partitions.map(({ span }) => span)))}) r
      anti ${holders(settings)}
    ) group by 1`);
  return Object.fromEntries(found.getRowsJS() as [string, string[]][]);
}

/** A user's expression can fail on the data, as with the logarithm of zero. */
function blameSql({ features }: ResearchSettings): (error: Error) => never {
  const names = features.filter(({ type }) => type === "sql").map(({ name }) => name);
  return (error) => {
    // The expressions were bound when barlake.yaml was read, so a failure to bind is not theirs.
    const theirs =
      names.length > 0 && !PASSING.test(error.message) && !/^(Binder|Parser|Catalog) Error/.test(error.message);
    if (error instanceof BuildStopped || !theirs) throw error;
    const message = `the sql of ${names.join(" or ")} failed: ${firstLines(error.message)}`;
    const remedy = "Make the expression handle these rows, as with try(…) or nullif(…). Nothing was published.";
    throw queryFailed(message, remedy);
  };
}
