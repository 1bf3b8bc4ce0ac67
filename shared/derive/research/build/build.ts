/** Builds a batch of a panel's partitions, stretch by stretch, and puts each to the truncation test. */

import { sum } from "../../../base/collections.ts";
import type { Day } from "../../../base/day.ts";
import { formatDay } from "../../../base/day.ts";
import type { Span } from "../../../base/span.ts";
import { dayNumber, identifier, literal } from "../../../table/duckdb.ts";
import { spanOf } from "../../../table/partitioning.ts";
import type { Computation } from "../../kind.ts";
import { BuildStopped } from "../../kind.ts";
import { firstLines } from "../../sql/inspect.ts";
import { PASSING, queryFailed } from "../../sql/sql.ts";
import { marketsOf } from "../coverage.ts";
import { between, frameOf, hop, lifeOf, seenSince, sessionsOf, stepsOf, within } from "../grid.ts";
import { truncationTest } from "../leaks/truncation.ts";
import { createNights, readNights, withBackfills } from "../past/known.ts";
import { readVerdicts } from "../past/verdicts.ts";
import { createDoubted } from "../past/witnesses.ts";
import type { ResearchSettings } from "../settings.ts";
import { createRows } from "./frame.ts";
import { refuseBrokenWindows } from "./joins.ts";
import { createHeld, type Held } from "./labels.ts";
import { createPanel, withFeatures } from "./panel.ts";
import { createQuotes } from "./quotes.ts";
import { createContracts } from "./rolls.ts";
import type { FrameBounds, Site } from "./site.ts";
import { createGrid } from "./site.ts";
import { createVersions, planViews } from "./views.ts";

/** The values that one statement may hold, over all copies of its rows. */
const MOST_CELLS = 100_000_000;

/** Gives SQL for the rows, with the hidden columns of `createPanel`. */
export async function buildBatch(batch: Computation<ResearchSettings>): Promise<string> {
  const { connection, partitions } = batch;
  const settings = await withPresence(batch);
  // These would turn a window into a join or a stream, and lose the order in which it adds.
  await connection.run("set disabled_optimizers = 'window_self_join,window_rewriter'");
  const traded = await connection.runAndReadAll(
    `select distinct ${dayNumber("session")} from ${identifier(settings.bars)} order by 1`,
  );
  const days = (traded.getColumnsJS()[0] ?? []) as Day[];
  const onTime = settings.past ? await readNights(connection, settings.timing, settings.past) : [];
  const nights = settings.revisits ? withBackfills(settings.timing, onTime) : onTime;
  const isJudged = nights.length > 0 && settings.witnesses.some(({ type }) => type === "verdicts");
  const verdicts = isJudged ? await readVerdicts(connection, settings.actions, "session") : [];
  const site = { connection, settings: withFeatures(settings, settings.features), nights, verdicts };
  await createNights(connection, nights);
  await createDoubted(connection, settings.witnesses);
  await createHeld(
    site,
    partitions.flatMap(({ facts }) => (facts ?? []) as Held[]),
  );

  const parts: string[] = [];
  const waiting = stretches(batch, days);
  for (let span = waiting.shift(); span; span = waiting.shift()) {
    const table = `_stretch_${parts.length}`;
    const halves = await build(site, table, span, days.at(-1) ?? span.to).catch(blameSql(settings));
    if (halves) waiting.unshift(...halves);
    else parts.push(`from ${table} where ${between(span)}`);
  }
  return parts.join(" union all ");
}

/** The same settings, but that the months which were read only for their presence have bars with no values. */
async function withPresence({ connection, settings }: Computation<ResearchSettings>): Promise<ResearchSettings> {
  const { bars, presence, inputs } = settings;
  if (!presence) return settings;
  await connection.run(`
    create table _present as from ${identifier(presence)} anti join ${identifier(bars)} using (session);
    create view _bars as from ${identifier(bars)} union all by name from _present`);
  return { ...settings, bars: "_bars", inputs: { ...inputs, _bars: inputs[bars]! } };
}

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

/** Makes `table`, which holds the rows of `span`. If their views would not fit in memory, it gives two spans instead. */
async function build(site: Site, table: string, span: Span, lastTraded: Day): Promise<Span[] | undefined> {
  const { connection, settings } = site;
  const { timing, sample, bars, terms } = settings;
  const life = lifeOf(timing);
  const reach = frameOf(settings, span);
  const frame = within(reach, { from: life.from, to: Math.max(span.to, Math.min(life.to, lastTraded)) });
  const grid = {
    from: seenSince(timing, frame.from),
    to: Math.max(frame.to, frameOf({ ...settings, ahead: [] }, span).to),
  };
  const steps = sessionsOf(timing, grid).flatMap((session) => stepsOf(timing, session));
  const index = steps.findLastIndex(({ day }) => day <= frame.to);
  // With the session before, a stretch of one new bar has rows to test it against.
  const kept = { from: Math.max(hop(timing, span.from, -1, [1]), frame.from), to: span.to };
  const bounds: FrameBounds = { span: frame, kept, last: { ...steps[index]!, index } };

  await createGrid(site, steps);
  if (sample) {
    const markets = marketsOf(settings).map((symbol) => ` union select ${literal(symbol)}`);
    await connection.run(`
      create or replace table _sample as
      (select distinct symbol from ${identifier(bars)} where ${between(span)} order by 1 limit ${sample}) ${markets.join("")}`);
  }
  await createRows(site, bounds);
  await refuseBrokenWindows(site, bounds);
  await createVersions(site, bounds);
  if (settings.rolled) await createContracts(site);
  const views = await planViews(site, bounds);
  const stepsADay = steps.length / (grid.to - grid.from + 1);
  const cells = sum(views, ({ days }) => days.to - days.from + 1) * stepsADay * (terms.length + 20);
  const sessions = sessionsOf(timing, span);
  const hasEras = views.some(
    ({ cutoff, isNight, verdicts }) =>
      cutoff !== undefined || verdicts.length > 0 || (settings.revisits && isNight !== views[0]!.isNight),
  );
  if (cells > MOST_CELLS && sessions.length > 1 && hasEras) {
    const half = sessions.length >> 1;
    return [
      { from: span.from, to: sessions[half - 1]!.day },
      { from: sessions[half]!.day, to: span.to },
    ];
  }
  const found = await connection.runAndReadAll("select distinct _step from _rows where close is not null order by 1");
  const traded = (found.getColumnsJS()[0] ?? []) as number[];
  await createQuotes(site, bounds);
  await createPanel(site, bounds, views, table);
  const leaks = await truncationTest({ ...site, table, steps, traded, bounds });
  if (leaks.length > 0) throw new BuildStopped(leaks);
  return undefined;
}

/** A user's expression can fail on the data, as with the logarithm of zero. */
function blameSql({ parameters }: ResearchSettings): (error: Error) => never {
  const names = Object.keys(parameters.features).filter((name) => parameters.features[name]!.sql);
  return (error) => {
    // The expressions were bound when barlake.yaml was read, so a failure to bind is not theirs.
    const theirs =
      names.length > 0 && !PASSING.test(error.message) && !/^(Binder|Parser|Catalog) Error/.test(error.message);
    if (error instanceof BuildStopped || !theirs) throw error;
    const message = `the sql of ${names.length > 3 ? "a feature" : names.join(" or ")} failed: ${firstLines(error.message)}`;
    const remedy = "Make the expression handle these rows, as with try(…) or nullif(…). Nothing was published.";
    throw queryFailed(message, remedy);
  };
}
