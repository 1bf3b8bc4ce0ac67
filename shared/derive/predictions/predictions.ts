/** A model's scores. Those that were made on time are `live`, and every later revision carries them unchanged. */

import * as z from "zod";
import { type Day, formatTime } from "../../base/day.ts";
import type { Span } from "../../base/span.ts";
import { dueAt } from "../../calendar/due.ts";
import { datasetName } from "../../dataset/values.ts";
import { dateLiteral, selectFiles } from "../../table/duckdb.ts";
import { type Computation, type DerivedKind, type DerivedProblem, NEVER, tablesByName } from "../kind.ts";
import { type ModelNote, readModelNote } from "../model/note.ts";
import type { ModelSettings } from "../model/settings.ts";
import { calendarOf, sessionsOf } from "../research/grid.ts";
import { hull } from "../research/helpers/helper.ts";
import type { Timing } from "../research/settings.ts";
import { explainScores } from "./explain.ts";
import { fitsFor, scoreRows } from "./scores.ts";
import { PREDICTION_COLUMNS, type PredictionFacts, type PredictionsSettings } from "./settings.ts";

const predictionsSchema = z.strictObject({
  kind: z.literal("predictions"),
  from: datasetName.describe("A model."),
});

export const predictions: DerivedKind<z.infer<typeof predictionsSchema>, PredictionsSettings> = {
  keys: predictionsSchema,

  resolve({ from }, resolver) {
    const model = resolver.input("from", from, ["model"]);
    const { panel: name, timing, features, label, embargo } = model.settings as ModelSettings;
    const panel = resolver.input("from", name);
    const { calendar, start, end, due } = panel;
    const table = { columns: PREDICTION_COLUMNS, unit: panel.table.unit };
    return {
      kind: "predictions",
      shape: { rows: "predictions", table, calendar, start, end, due },
      order: ["security_id", "ts_event"],
      inputs: tablesByName([model, panel]),
      model: model.name,
      panel: name,
      timing,
      features,
      label: label.name,
      horizon: label.horizon,
      embargo,
    };
  },

  reads: ({ panel }, span) => [{ dataset: panel, span }],
  clock: (_settings, _span, now) => now,
  carries: true,
  explain: explainScores,

  async consult(ports, { model, embargo }, spans): Promise<PredictionFacts[]> {
    const { fits, short = -Infinity } = await readModelNote(ports, model);
    return spans.map((span) => ({
      model,
      fits: fitsFor(fits, embargo, span),
      short: span.from <= short && short <= span.to ? short : undefined,
    }));
  },

  async compute(batch) {
    const { name, settings, connection, store, partitions, earlier, view } = batch;
    const now = partitions[0]!.clock as number;
    const notes = partitions.map(({ facts }) => facts as ModelNote);
    const fits = [...new Map(notes.flatMap(({ fits }) => fits).map((fit) => [fit.session, fit])).values()];
    const held = heldBack(batch, notes, now);
    const members = `(from ${view(settings.panel)} where in_universe ${held ? `and session < ${dateLiteral(held.day)}` : ""})`;
    const none = selectFiles([], PREDICTION_COLUMNS);
    const first = firstLive(settings.timing, hull(partitions.map(({ span }) => span)), now);
    const isLive = first === undefined ? "false" : `session >= ${dateLiteral(first)}`;
    const scored =
      fits.length > 0
        ? `select *, ${isLive} as live from (${await scoreRows(connection, store, settings, fits, members)})`
        : none;
    const carried = [none, ...earlier.filter(({ dataset }) => dataset === name).map(({ rows }) => rows)];
    await connection.run(`create temp table _live as from (${carried.join(" union all ")}) where live`);
    // By ticker too, since a new master gives other ids.
    const query = `
      from _live union all by name
      from (${scored}) s anti join _live using (security_id, ts_event) anti join _live l on l.symbol = s.symbol and l.ts_event = s.ts_event`;
    return { query, problems: held ? [held.problem] : [], until: held?.due ?? NEVER };
  },
};

/** The first session of a span whose next one is not yet due. */
function firstLive(timing: Timing, { from, to }: Span, now: number): Day | undefined {
  const sessions = sessionsOf(timing, { from, to: to + 14 });
  const next = sessions.findLastIndex((session) => dueAt(calendarOf(timing), session, timing.due) <= now) + 1;
  return next < sessions.length ? sessions[Math.max(0, next - 1)]!.day : undefined;
}

/** A live score cannot be mended, so a session whose files may still be coming is not scored before it is due. */
function heldBack(
  { name, settings: { timing, panel } }: Computation<PredictionsSettings>,
  notes: ModelNote[],
  now: number,
): { day: Day; due: number; problem: DerivedProblem } | undefined {
  const day = notes.find(({ short, fits }) => short !== undefined && fits.length > 0)?.short;
  const [session] = day === undefined ? [] : sessionsOf(timing, { from: day, to: day });
  const due = session && dueAt(calendarOf(timing), session, timing.due);
  if (!due || due <= now) return undefined;
  const message = `is not scored yet: ${panel} has fewer values for it than for the session before, and it is not due until ${formatTime(due)}`;
  const remedy = `Run barlake run ${name} once the rest has come, or after that time.`;
  const problem = {
    session: session.day,
    symbol: null,
    rule: "scores-held",
    severity: "warning" as const,
    message,
    remedy,
  };
  return { day: session.day, due, problem };
}
