/**
 * A helper that holds the key sessions of marks.ts as they stood before each correction, for the symbols that had one in
 * a partition. A row's `role` says what it is:
 *
 * - `night`: the `session` was loaded on time, and its cutoff is `until`.
 * - `slight` or `gross`: at the time `until`, the symbol's bars changed so, from that `session` on.
 * - `mark`: a key session of the symbol as the partition stood just before `until`.
 */

import { DAY } from "../../../base/day.ts";
import { identifier, selectFiles } from "../../../table/duckdb.ts";
import { columnsOf } from "../../../table/table.ts";
import type { MarksSettings } from "../../actions/marks.ts";
import { JUMP, marksOf } from "../../actions/marks.ts";
import type { Builder, Computation, Input, Resolver } from "../../kind.ts";
import { tablesByName } from "../../kind.ts";
import { between } from "../grid.ts";
import { hull } from "../helpers/helper.ts";
import type { Timing } from "../settings.ts";
import { createNights, daysRemembered, priceVersions, readNights } from "./known.ts";
import { FOREVER, ONE_RUN, ROW_KEYS } from "./past.ts";

interface EarlierMarksSettings extends Omit<MarksSettings, "kind"> {
  kind: "earlier-marks";
  timing: Timing;
  /** The past of the bars. */
  past: string;
}

/** Prices that stay within this factor can make no jump of a step that has none. */
const SLIGHT = 1.01;

export function earlierMarksHelper({ helper }: Resolver, timing: Timing, latest: MarksSettings, loads: Input): Input {
  const { shape, inputs } = latest;
  const columns = [...columnsOf({ role: "text", until: "double" }), ...shape.table.columns];
  return helper<EarlierMarksSettings>("earlier-marks", {
    ...latest,
    kind: "earlier-marks",
    shape: { ...shape, rows: "earlier-marks", table: { ...shape.table, columns } },
    order: ["role", "symbol", "until", "session"],
    inputs: { ...inputs, ...tablesByName([loads]) },
    timing,
    past: loads.name,
  });
}

export const earlierMarks: Builder<EarlierMarksSettings> = {
  reads({ inputs, from, past, timing }, span) {
    const wider = { from: span.from - daysRemembered(timing.interval === DAY), to: span.to };
    return Object.keys(inputs).map((dataset) => ({ dataset, span: [from, past].includes(dataset) ? wider : span }));
  },
  covers: ({ from }, held) => held(from),
  holdsLoadTimes: true,

  async compute(computation) {
    const { settings, connection } = computation;
    await createNights(connection, await readNights(connection, settings.timing, settings.past));
    const parts = [
      selectFiles([], settings.shape.table.columns),
      "select 'night' as role, cutoff as until, session from _nights",
      ...(await corrections(computation)),
    ];
    return { query: parts.map((part) => `(${part})`).join(" union all by name ") };
  },
};

/** Queries for the other rows. Needs `_nights`. */
async function corrections(computation: Computation<EarlierMarksSettings>): Promise<string[]> {
  const { settings, connection, partitions } = computation;
  const { from, past, timing, shape } = settings;
  const span = hull(partitions.map(({ span }) => span));
  const daily = timing.interval === DAY;
  const part = `date_trunc('${shape.table.unit}', session)`;
  // A session that came after others, and not on its night, was late for every symbol. Its mark has none.
  const found = await connection.runAndReadAll(`
    create table _touched as select distinct symbol, ${part} as part from (
      select *, min(_since) filter (_first is null) over (order by session range interval ${daysRemembered(daily)} days preceding) as earliest
      from ${identifier(past)} left join _nights using (session)
    ) where ${between(span)} and (_first is not null or (cutoff is null and _since > earliest + ${ONE_RUN}));
    select bool_or(symbol is null) from _touched`);
  const isLate = found.getRowsJS()[0]![0] as boolean | null;
  if (isLate === null) return [];

  const isWithin = (factor: number): string =>
    ["open", "close"].map((price) => `max(${price}) over bar <= ${factor} * min(${price}) over bar`).join(" and ");
  // A volume is looked at only beside a jump or a halt.
  const isCalm = `
    max(greatest(open, close)) over own < ${JUMP} * min(least(open, close)) over own and bool_and(coalesce(volume, 1) > 0) over own
    and session > min(session) over own and session < max(session) over own`;
  const turns = await connection.runAndReadAll(`
    create view _corrected as from ${identifier(from)} ${isLate ? "" : "semi join _touched using (symbol)"};
    create table _stood as
    select symbol, session, ts, open, close, volume, _since, _until, ${part} as part, coalesce(cutoff, 0) as cutoff
    from (${priceVersions("_corrected", past, daily, ROW_KEYS.bars!, span)}) v left join _nights using (session)
    where exists (from _touched t where t.part = ${part} and coalesce(t.symbol = v.symbol, true));
    create table _turns as
    select symbol, part, until, if(is_slight, 'slight', 'gross') as role, min(session) as session from (
      select symbol, part, session, cutoff, unnest([_since, _until]) as until,
        ${isWithin(SLIGHT)} and bool_and(coalesce(volume, 1) > 0) over bar and min(_since) over bar <= cutoff
          and list_has_all(list(_since) over bar || [${FOREVER}], list(_until) over bar) as is_slight,
        ${isWithin(1)} and ${isCalm} as is_idle
      from _stood window bar as (partition by symbol, ts), own as (partition by symbol, part)
    ) where until > cutoff and until < ${FOREVER} and not (is_slight and is_idle) group by all;
    from _turns limit 1`);
  if (turns.currentRowCount === 0) return [];
  await connection.run(`
    create table _before as
    from (select distinct symbol, part, until from _turns) join _stood using (symbol, part) where _since < until and until <= _until`);
  const asMarks = { ...computation, settings: { ...settings, kind: "marks" as const } };
  return ["from _turns", `select *, 'mark' as role from (${marksOf(asMarks, "_before", "symbol, until")})`];
}
