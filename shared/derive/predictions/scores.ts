/** Scores a panel's members, each by the newest fit that it may see. */

import type { DuckDBConnection } from "@duckdb/node-api";
import { DAY } from "../../base/day.ts";
import type { Span } from "../../base/span.ts";
import type { Store } from "../../store/ports.ts";
import { literal } from "../../table/duckdb.ts";
import { readArtifact, type Scorer, scorerOf } from "../model/artifact.ts";
import type { Fit } from "../model/fits.ts";
import { crossSections, featureColumns, isBlank } from "../model/values.ts";
import type { PredictionsSettings } from "./settings.ts";

/** Nor does a fit score a row from before the bar that it waited for, whose open it may have seen. */
function mayScore({ cutoff, trainedThrough }: Fit, embargo: number, event: number, available: number): boolean {
  return cutoff <= event && trainedThrough + embargo < available;
}

/** Those that may be the newest for some row of a span. A later fit therefore leaves earlier partitions as they are. */
export function fitsFor(fits: Fit[], embargo: number, { from, to }: Span): Fit[] {
  const earliest = (from - 2) * DAY;
  const first = fits.findLastIndex((fit) => mayScore(fit, embargo, earliest, earliest));
  return fits.slice(Math.max(0, first)).filter(({ session }) => session <= to);
}

/** Gives SQL for the rows of `members` that get a score, with `score`, `model` and `trained_through`. `fits` are oldest first. */
export async function scoreRows(
  connection: DuckDBConnection,
  store: Store,
  { model, embargo }: PredictionsSettings,
  fits: Fit[],
  members: string,
): Promise<string> {
  const features = new Set<string>();
  for (const fit of fits) for (const name of (await readArtifact(store, model, fit.model)).features) features.add(name);
  await connection.run(`
    create temp table _keys as
    select security_id, symbol, session, ts_event, ts_available from ${members} order by ts_event, security_id;
    create temp table _scores (score double, fit integer)`);

  const scored: { scores: Float64Array; fit: number }[] = [];
  let loaded: { fit: number; features: string[]; score: Scorer } | undefined;
  const columns = {
    ...featureColumns([...features]),
    _event: "epoch_ms(ts_event)",
    _available: "epoch_ms(ts_available)",
  };
  for await (const section of crossSections(connection, members, columns)) {
    const [events, available] = [section._event!, section._available!];
    const fit = fits.findLastIndex((own) => mayScore(own, embargo, events[0]!, available[0]!));
    if (fit < 0) {
      scored.push({ scores: events.fill(Number.NaN), fit });
      continue;
    }
    if (loaded?.fit !== fit) {
      const artifact = await readArtifact(store, model, fits[fit]!.model);
      loaded = { fit, features: artifact.features, score: scorerOf(artifact) };
    }
    const values = loaded.features.map((name) => section[name]!);
    scored.push({ scores: loaded.score(values).map((score, row) => (isBlank(values, row) ? Number.NaN : score)), fit });
  }

  const appender = await connection.createAppender("_scores");
  for (const { scores, fit } of scored) {
    for (const score of scores) {
      appender.appendDouble(score);
      appender.appendInteger(fit);
      appender.endRow();
    }
  }
  appender.closeSync();
  const listed = fits.map(
    (fit, i) => `(${i}, ${literal(fit.model)}, make_timestamp_ms(${fit.trainedThrough})::timestamptz)`,
  );
  return `
    select * exclude (fit) from (from _keys positional join _scores)
    join (values ${listed.join(", ")}) fits(fit, model, trained_through) using (fit) where not isnan(score)`;
}
