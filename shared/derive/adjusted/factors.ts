/**
 * A helper that holds, for each symbol and ex-date, what the bars before it are multiplied by. A night with no action
 * leaves it as it was, so the partitions that read it are not built again.
 */

import { groupBy, remember } from "../../base/collections.ts";
import { ALL_TIME } from "../../base/span.ts";
import { buildCalendar } from "../../calendar/calendar.ts";
import type { Kept } from "../../dataset/kept.ts";
import { dayNumber, identifier, readObjects } from "../../table/duckdb.ts";
import { columnsOf } from "../../table/table.ts";
import type { Action, JudgedRow } from "../actions/history.ts";
import type { Judgement } from "../actions/judging.ts";
import { UNLISTED, underTickers } from "../actions/securities.ts";
import { type OfBars, readSessions } from "../actions/sessions.ts";
import { selectRows } from "../actions/table.ts";
import { FACTOR_OF } from "../kept.ts";
import type { Builder, Computation, DerivedSettings, Input, Resolver } from "../kind.ts";
import { tablesByName } from "../kind.ts";
import { factorsOf, type Planner, type Target } from "./plan.ts";

export interface FactorsSettings extends DerivedSettings, OfBars {
  kind: "factors";
  judged: string;
  /** The judged actions of other bars. */
  witnesses: string[];
  target: Target;
}

/** A row holds for the sessions before `ex_date`, back to the row before. Null factors withhold those bars. */
const COLUMNS = columnsOf({ symbol: "text", ex_date: "date", price_factor: "double", volume_factor: "double" });

/** Given a master, adjusted bars take this from their factors. */
export const SECURITY_ID = columnsOf({ security_id: "text" });

/** Adds the helper that brings judged bars to `target`, which is the one to give to `applyFactors`. */
export function addFactors(
  { helper }: Resolver,
  prefix: string,
  { input, basis, judged, marks, master }: Judgement,
  target: Target,
  witnesses: Input[] = [],
): Input {
  const columns = master && target !== "raw" ? [...COLUMNS, ...SECURITY_ID] : COLUMNS;
  return helper<FactorsSettings>(`${prefix}factors`, {
    kind: "factors",
    shape: { rows: "factors", table: { columns, unit: "all" }, calendar: input.calendar },
    order: ["symbol", "ex_date"],
    inputs: tablesByName([marks, judged, ...witnesses, ...(master ? [master] : [])]),
    marks: marks.name,
    judged: judged.name,
    witnesses: witnesses.map(({ name }) => name),
    master: master?.name,
    basis,
    target,
  });
}

type Value = Pick<Kept, "name" | "type">;

const OF_A_BAR: Value[] = [
  ...["open", "high", "low", "close"].map((name): Value => ({ name, type: "price" })),
  { name: "volume", type: "volume" },
];

/** SQL for the bars and their `kept` columns multiplied by their factors, with `price_factor` and `volume_factor`. */
export function applyFactors(bars: string, factors: string, kept: Value[] = [], withIds = false): string {
  const values = [...OF_A_BAR, ...kept].map(({ name, type }) => {
    const factor = FACTOR_OF[type];
    return `b.${identifier(name)} ${factor ? `* coalesce(f.${factor}, 1)` : ""} as ${identifier(name)}`;
  });
  return `
    select b.symbol, b.ts, b.session, ${values.join(", ")}, ${withIds ? "f.security_id," : ""}
      coalesce(f.price_factor, 1) as price_factor, coalesce(f.volume_factor, 1) as volume_factor
    from ${bars} b asof left join ${factors} f on b.symbol = f.symbol and b.session < f.ex_date
    where f.symbol is null or f.price_factor is not null`;
}

export const factors: Builder<FactorsSettings> = {
  reads: ({ inputs }) => Object.keys(inputs).map((dataset) => ({ dataset, span: ALL_TIME })),
  undated: ({ basis }) => basis.files ?? [],
  earlierMethods: ["0.1.0"],

  async compute(computation) {
    const { settings, connection, view } = computation;
    const { basis, target, master, shape } = settings;
    const { columns } = shape.table;
    const calendar = buildCalendar(shape.calendar!);
    const { byId, byTicker } = await readSessions(computation, underTickers(master, view(settings.judged)), calendar);
    const judged = await readJudged(computation);
    const histories = new Map<string, ReturnType<Planner["historyOf"]>>();
    const historyOf: Planner["historyOf"] = (id) =>
      remember(histories, id, () => {
        const own = judged.get(id) ?? [];
        const silences = own.filter(({ type }) => type === "silence").map(({ day }) => day);
        return { sessions: byId.get(id)!, actions: own.filter(({ type }) => type !== "silence") as Action[], silences };
      });
    const withIds = columns.length > COLUMNS.length;
    const planner: Planner = { basis, target, calendar, withIds, historyOf, problems: [] };
    const rows = [...byTicker].flatMap(([symbol, sessions]) =>
      factorsOf(planner, sessions).map(({ day, price, volume, id }) => {
        const ids = withIds ? [id.startsWith(UNLISTED) ? null : id] : [];
        return [symbol, day, price, volume, ...ids];
      }),
    );
    return { query: await selectRows(connection, columns, rows), problems: planner.problems };
  },
};

/** By security, in date order. */
async function readJudged({
  settings,
  connection,
  view,
}: Computation<FactorsSettings>): Promise<Map<string, JudgedRow[]>> {
  const doubted = settings.witnesses.map(
    (name) => `union all from ${view(name)} where type = 'split' and value is null`,
  );
  const read = await readObjects<JudgedRow>(
    connection,
    `
    select security_id as id, ${dayNumber("ex_date")} as day, type,
      if(count(value) = count(*), min(value), 'nan'::double) as value
    from (from ${view(settings.judged)} ${doubted.join(" ")}) where type <> 'jump' group by all order by day, type`,
  );
  return groupBy(read, ({ id }) => id);
}
