/** A panel of features and labels on the calendar's grid, which is published only if it cannot look ahead. */

import { DAY } from "../../base/day.ts";
import { ALL_TIME } from "../../base/span.ts";
import { selectFiles } from "../../table/duckdb.ts";
import type { DerivedKind, Reach } from "../kind.ts";
import { buildBatch } from "./build/build.ts";
import { isByTicker, isDaily, joinReach } from "./build/joins.ts";
import { readHeld } from "./build/labels.ts";
import { featuredDays, quoteReach } from "./build/quotes.ts";
import { missingLabels, readCoverage, reviewCoverage } from "./coverage.ts";
import { refuseSplices } from "./futures.ts";
import { frameOf, lifeOf, seenSince, sessionsOf, within } from "./grid.ts";
import { figures } from "./helpers/figures.ts";
import { hull, researchHelper } from "./helpers/helper.ts";
import { calendarRunOut } from "./hours.ts";
import { shuffledLabels } from "./leaks/check.ts";
import type { Note } from "./note.ts";
import { earlierMarks } from "./past/earlier-marks.ts";
import { daysRemembered } from "./past/known.ts";
import { nights } from "./past/nights.ts";
import { past } from "./past/past.ts";
import { replay } from "./past/replay.ts";
import { judgedNights } from "./past/verdicts.ts";
import { DAYS_WITNESSED } from "./past/witnesses.ts";
import { resolveResearch } from "./resolve.ts";
import { type ResearchConfig, researchSchema } from "./schema.ts";
import { EVERYTHING, type ResearchSettings } from "./settings.ts";

const SAMPLED_SYMBOLS = 20;

/** The rows of a batch times the panel's columns. */
const MOST_CELLS = 50_000_000;

export const research: DerivedKind<ResearchConfig, ResearchSettings> = {
  keys: researchSchema,
  resolve: resolveResearch,
  helpers: {
    "research-helper": researchHelper,
    past,
    nights,
    replay,
    figures,
    "earlier-marks": earlierMarks,
    "judged-nights": judgedNights,
  },
  earlierMethods: ["0.1.0"],
  versionParameters: ({ parameters }) => parameters,
  sampled: (settings) => ({ ...settings, sample: SAMPLED_SYMBOLS }),
  checks: (...checked) => [shuffledLabels(...checked)],
  gated: true,

  // A bar's presence is read as a row too, and takes no room.
  batchRows: ({ shape, presence }) => (presence ? 2 : 1) * Math.min(1_500_000, MOST_CELLS / shape.table.columns.length),
  // Members have rows whether or not they have bars.
  batchPartitions: ({ listings, shape }) => (listings ? (shape.table.unit === "day" ? 10 : 60) : undefined),

  reads(settings, span) {
    const { timing, bars, listings, actions, splits, past, presence, shape } = settings;
    const life = lifeOf(timing);
    if (span.to < life.from || span.from > life.to) return [];
    const frame = frameOf(settings, within(span, life));
    // A month looks into the next to learn whether the panel ends within it.
    const to = Math.max(frame.to, shape.table.unit === "month" ? span.to + 1 : span.to);
    const remembered = past ? frame.from - daysRemembered(timing.interval === DAY) : Infinity;
    const seen = { from: Math.min(seenSince(timing, frame.from), remembered), to };
    const joins = settings.joins.flatMap((join): Reach[] => {
      const reach =
        join.type === "quotes"
          ? quoteReach(join, featuredDays(settings, frame, span))
          : joinReach(settings, join, frame);
      if (join.type === "figures" || !join.past) return [{ dataset: join.dataset, span: reach }];
      const remembered = { from: reach.from - daysRemembered(join.type === "rows" && isDaily(join)), to: reach.to };
      return [join.dataset, join.past].map((dataset) => ({ dataset, span: remembered }));
    });
    const byTicker = settings.joins.filter(isByTicker);
    const quoted = byTicker.map((join) => joinReach(settings, join, frame));
    return [
      { dataset: bars, span: presence ? { from: frame.from, to } : seen },
      ...(presence ? [{ dataset: presence, span: { from: seen.from, to: frame.from } }] : []),
      { dataset: actions, span: hull([frame, ...quoted]) },
      ...joins,
      ...settings.witnesses.map(({ dataset, type, days = DAYS_WITNESSED }) => ({
        dataset,
        span: {
          from:
            type === "replay"
              ? frame.from
              : span.from - (type === "verdicts" ? 0 : days < EVERYTHING ? days : Infinity),
          to: span.to,
        },
      })),
      ...(listings ? [{ dataset: listings, span: hull([frame, ...quoted]) }] : []),
      ...(splits ? [{ dataset: splits, span: ALL_TIME }] : []),
      ...(past
        ? [{ dataset: past, span: { from: seen.from, to: settings.ahead.some(Boolean) ? frame.to : span.to } }]
        : []),
    ];
  },

  consult: readHeld,

  covers({ timing, bars }, held) {
    return sessionsOf(timing, within(hull(held(bars)), lifeOf(timing))).map(({ day }) => ({ from: day, to: day }));
  },

  async compute(batch) {
    await refuseSplices(batch);
    const rows = await buildBatch(batch);
    if (!rows) return { query: selectFiles([], batch.settings.shape.table.columns) };
    const problems = batch.partitions.flatMap(({ span }) => calendarRunOut(batch.settings.timing, span));
    return { query: rows, isMade: true, problems, notes: await readCoverage(batch, rows) };
  },

  review: (settings, notes) => reviewCoverage(settings, notes as Note[]),
  missingLabels: (settings, notes) => missingLabels(settings, notes as Note[]),
};
