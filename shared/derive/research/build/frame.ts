/** The frame: a row for each view of a security and each step of the grid, with its bar in the view's shares, or nulls. */
import { DAY } from "../../../base/day.ts";
import { dayNumber, identifier, literal } from "../../../table/duckdb.ts";
import { FACTOR_OF } from "../../kept.ts";
import { scaleOf } from "../context.ts";
import { between, seenSince } from "../grid.ts";
import { FOREVER } from "../past/past.ts";
import type { ResearchSettings } from "../settings.ts";
import { withJoins } from "./joins.ts";
import { withLifts } from "./lifts.ts";
import { roster } from "./roster.ts";
import type { FrameBounds, Site } from "./site.ts";
import { inViewShares, scaleInViews } from "./site.ts";
import type { Stretch } from "./views.ts";
import { actionsInViews } from "./views.ts";

/** The columns of the bars that a build needs. */
function valuesOf({ inputs, bars, terms }: ResearchSettings): string[] {
  const used = new Set(["open", "close", "volume", ...terms.flatMap(({ uses }) => uses)]);
  return inputs[bars]!.columns.map(({ name }) => name).filter(
    (name) => used.has(name) && !["symbol", "ts", "session"].includes(name),
  );
}

/** SQL for the bars that a build may read. */
export function barsWithin({ timing, bars }: ResearchSettings, { span, last }: FrameBounds): string {
  const seen = between({ from: seenSince(timing, span.from), to: span.to });
  return `(from ${identifier(bars)} where ${seen} ${timing.interval === DAY ? "" : `and epoch_ms(ts) <= ${last.start}`})`;
}

/** Makes `_rows`: each security's latest bars as the lake holds them, with the factors that undo a vendor's splits. */
export async function createRows({ connection, settings }: Site, bounds: FrameBounds): Promise<void> {
  const { timing, splits, sample, master } = settings;
  const daily = timing.interval === DAY;
  const ids = bounds.only && `in (${bounds.only.map(literal).join(", ")})`;
  const sampled = sample ? "symbol in (from _sample)" : "true";
  const bars = `(from ${barsWithin(settings, bounds)} where ${sampled} ${ids && !master ? `and symbol ${ids}` : ""})`;
  // Intraday bars outside the grid's hours give no row.
  const onGrid = daily ? bars : `(from ${bars} semi join _grid using (ts))`;
  const factors = Object.values(FACTOR_OF).map(
    (factor) => `${splits ? `if(s.symbol is null, 1, s.${factor})` : "1::double"} as _${factor}`,
  );
  await connection.run(`
    create or replace table _rows as
    select r.security_id, r.symbol, r.in_universe, r.session, g._step, ${factors.join(", ")},
      ${valuesOf(settings)
        .map((name) => `b.${identifier(name)}`)
        .join(", ")}
    from (from (${roster(settings, bounds, onGrid)}) where ${sampled} ${ids ? `and security_id ${ids}` : ""}) r
    join _grid g on g.session = r.session and g._step <= ${bounds.last.index}
    left join ${bars} b on b.symbol = r.symbol and ${daily ? "b.session = r.session" : "b.ts = g.ts"}
    ${splits ? `asof left join ${identifier(splits)} s on s.symbol = r.symbol and r.session < s.ex_date` : ""}`);
}

/** Makes `_frame` from `_rows` and `_views`. */
export async function createFrame(
  { connection, settings }: Site,
  bounds: FrameBounds,
  views: Stretch[],
): Promise<void> {
  const { splits, kept, timing, revisits, members } = settings;
  const looksBack = views.some(({ cutoff }) => cutoff !== undefined);
  const traded = (name: string): string => {
    const scale = scaleOf(kept, name);
    const factor = scale && splits ? FACTOR_OF[scale] : undefined;
    const latest = `r.${identifier(name)} ${factor ? `* r._${factor}` : ""}`;
    // A vendor that adjusts replaces its bars at each split, so a replaced one has none applied after its view's nights.
    const undone = factor
      ? `* (r._${factor} / if(o._until < ${FOREVER} and s.symbol is not null, s.${factor}, 1))`
      : "";
    return looksBack
      ? `if(v.cutoff is null or c.symbol is null, ${latest}, o.${identifier(name)} ${undone})`
      : `(${latest})`;
  };
  const sameBar = (table: string): string =>
    `${table}.symbol = r.symbol and ${timing.interval === DAY ? `${table}.session = r.session` : `${table}.ts = g.ts`}`;
  const earlier = `
    left join (select distinct symbol, session, ts from _versions) c on ${sameBar("c")}
    left join _versions o on ${sameBar("o")} and o._since <= v.cutoff and v.cutoff < o._until
    ${splits ? `asof left join ${identifier(splits)} s on s.symbol = r.symbol and date '1970-01-01' + v.shown_from < s.ex_date` : ""}`;
  const replayed = members && identifier(members);
  const membersThen = `
    left join ${replayed} backfill on backfill.mark = 'backfill' and backfill.day = r.session
    left join ${replayed} member on member.mark is null and member.day = r.session and member.symbol = r.symbol`;
  const isMember = members
    ? "if(v.is_night and backfill.day is not null, member.day is not null, r.in_universe)"
    : "r.in_universe";
  const asThen = settings.joins.length > 0 ? `${revisits ? "v.is_night" : "g._then"} as _as_then,` : "";
  const day = dayNumber("r.session");
  const values = valuesOf(settings).map(
    (name) =>
      `${inViewShares(traded(name), scaleInViews(settings.rolled, scaleOf(kept, name)), "v.shares")} as ${identifier(name)}`,
  );
  await connection.run(`
    create or replace table _viewed as
    select v.series as _series, v.world as _world, v.shares as _shares, ${day} between v.native_from and v.native_to as _native,
      ${day} between v.shown_from and v.shown_to as _shown, r.security_id, r.symbol, ${isMember} as in_universe, g.*, ${asThen}
      ${traded("close")} as _close, ${traded("close")} * ${traded("volume")} as _dollars, ${values.join(", ")}
    from _rows r join _views v on v.security_id = r.security_id and ${day} between v.first and v.last
    join _grid g on g._step = r._step
    ${looksBack ? earlier : ""} ${members ? membersThen : ""}`);
  const inViews = actionsInViews(settings, views);
  const needsLifts = settings.terms.some(({ uses }) => uses.includes("_lift"));
  const rows = needsLifts ? withLifts(settings, bounds, "_viewed", "_series", inViews) : "from _viewed";
  await connection.run(`create or replace view _frame as ${withJoins(settings, bounds, rows, inViews)}`);
}
