/** Several datasets of actions as one list, in which each action stands once and each dividend is cash as paid. */

import type { Day } from "../../base/day.ts";
import { dateLiteral, dayNumber, literal } from "../../table/duckdb.ts";
import { columnsOf } from "../../table/table.ts";
import type { Computation, DerivedProblem, Input, Resolver } from "../kind.ts";
import { appliedThrough, type Basis, basisOf, isUndated, needsAdjustedAsOf } from "./basis.ts";
import type { SourceRemark } from "./history.ts";
import { typeOf } from "./remarks.ts";
import { withIds } from "./securities.ts";
import { selectRows } from "./table.ts";

/** The datasets under the key `actions`: `inputs` for `tablesByName`, and `bases` to keep for `mergeActions`. */
export interface Actions {
  inputs: Input[];
  bases: Basis[];
}

export function resolveActions(names: string | string[] | undefined, resolver: Resolver): Actions {
  const inputs = [...new Set([names ?? []].flat())].map((name) => resolver.input("actions", name, ["actions"]));
  return { inputs, bases: inputs.map((input) => basisOf(input, "actions", resolver)) };
}

/**
 * A table of `id, symbol, held, ex_date, type, value, sources`, where `id` and `held` are those of `withIds` and
 * `sources` lists datasets. A dividend on the day of a split is for each new share.
 */
export const MERGED = '"merged actions"';

/** A table like `MERGED` with no `value`: what that lacks, since the sources disagree, doubt it or have no known basis. */
export const DISPUTED = '"disputed actions"';

const DOUBTED = columnsOf({ source: "text", symbol: "text", ex_date: "date", type: "text" });

/** One value that two sources give under dates this near is not two actions. */
const NEAR_DAYS = 5;

/** Two split ratios this close, as a share of either, are the same: vendors write a third as 0.333. */
export const SPLIT_ROUNDING = 0.002;

const DECIMALS = [2, 3, 4, 5];

/**
 * SQL for how far a vendor may have rounded a dividend: half a unit of its last decimal, so 0.005 for 0.24 and 0.0005
 * for 0.245, and a little more for single-precision floats.
 */
const CASH_ROUNDING = `value * 1e-6 + case
  ${DECIMALS.map((digits) => `when abs(value - round(value, ${digits})) < 1e-9 then 0.5e-${digits}`).join(" ")}
  else 0.5e-6 end`;

/** `CASH_ROUNDING` of one value. */
export function cashRounding(value: number): number {
  const digits = DECIMALS.find((digits) => Math.abs(value - Number(value.toFixed(digits))) < 1e-9) ?? 6;
  return value * 1e-6 + 0.5 * 10 ** -digits;
}

/**
 * Makes the temporary tables `MERGED` and `DISPUTED` from the actions up to `today`, and returns what it left out.
 * The views must hold all dates, since a split changes the meaning of every adjusted dividend before it.
 * What a source's `remarks` hold in doubt counts as not stated by it, and is disputed unless another states it.
 * With `splitsAlone`, nothing is said of the other types.
 */
export async function mergeActions(
  { connection, view, lastDays }: Pick<Computation<unknown>, "connection" | "view" | "lastDays">,
  sources: Basis[],
  remarks: SourceRemark[],
  today: Day,
  { master, splitsAlone }: { master?: string | undefined; splitsAlone?: boolean | undefined } = {},
): Promise<DerivedProblem[]> {
  const inDoubt = remarks.filter(({ doubt, session }) => doubt && session <= today);
  const cells = inDoubt.map((remark) => [remark.source, remark.symbol, remark.session, typeOf(remark)]);
  const doubted = await selectRows(connection, DOUBTED, cells, "doubted actions");
  const stated = sources.map(
    (source, rank) => `
      select ${rank} as rank, ${literal(source.dataset)} as source, symbol, ex_date, type, value,
        ${appliedThrough(source, "ex_date", today, lastDays)} as through, ${isUndated(source)} as undated
      from ${view(source.dataset)} where ex_date <= ${dateLiteral(today)}`,
  );
  // A dataset has two splits or two dividends on one day only where a person accepted both, so both count.
  const once = `
    select * exclude (value),
      if(type = 'split', product(value order by value), sum(value order by value)) as value
    from (${stated.join(" union all ") || NO_ACTIONS}) anti join (${doubted}) using (source, symbol, ex_date, type)
    group by rank, source, symbol, ex_date, type, through, undated`;
  await connection.run(`
    create temp table "stated actions" as ${withIds(master, once)};

    create temp table "judged splits" as ${judged(`
      select *, value * ${SPLIT_ROUNDING} as rounding, false as scaled from "stated actions" where type = 'split'`)};

    create temp table "paid dividends" as
    select d.*, coalesce(product(s.value order by s.ex_date) filter (s.ex_date <= d.through), 1) as scale,
      min(s.ex_date) filter (d.undated and s.ex_date > d.through) as doubt
    from "stated actions" d
    left join (from "judged splits" where conflict is null) s on s.id = d.id and s.ex_date > d.ex_date
    where d.type <> 'split' group by all;

    create temp table "judged actions" as from "judged splits" union all (${judged(`
      select * replace (value * scale as value), (${CASH_ROUNDING}) * scale as rounding, scale <> 1 as scaled
      from "paid dividends" where doubt is null`)});

    create temp table ${MERGED} as select * exclude (conflict) from "judged actions" where conflict is null;
    create temp table ${DISPUTED} as
    select * exclude (value, conflict) from "judged actions" where conflict is not null
    union all by name
    select id, ex_date, type, ${STATED_AS} from (from "paid dividends" union all by name (${withIds(master, doubted)}))
    anti join "judged actions" using (id, ex_date, type) group by all`);

  const conflicts = await connection.runAndReadAll(`
    select symbol, ${dayNumber("ex_date")}, type, conflict
    from "judged actions" where conflict is not null and (type = 'split' or ${!splitsAlone}) order by all`);
  const doubts = await connection.runAndReadAll(`
    select source, symbol, ${dayNumber("min(doubt)")}
    from "paid dividends" where doubt is not null and ${!splitsAlone} group by all order by all`);
  return [
    ...(conflicts.getRowsJS() as [string, Day, string, string][]).map((row) => conflict(...row)),
    ...(doubts.getRowsJS() as [string, string, Day][]).map((row) =>
      needsAdjustedAsOf(...row, "its dividends are left out"),
    ),
  ];
}

/** An action that is stated under a company's old ticker and its new one is known by the one that it then held. */
const STATED_AS = `
  first(symbol order by held desc, symbol) as symbol, bool_or(held) as held, list_sort(list(distinct source)) as sources`;

const NO_ACTIONS = `
  select 0 as rank, '' as source, '' as symbol, null::date as ex_date, '' as type, 0::double as value,
    null::date as through, false as undated where false`;

/**
 * SQL for one row per action, with the value of the most trusted source that states it as it was paid. Sources conflict
 * if they give different values on one date, or the same value on dates a few days apart; `conflict` then quotes each.
 */
function judged(stated: string): string {
  const agree = "abs(a.value - b.value) <= greatest(a.rounding, b.rounding)";
  return `
    with own as (select *, list(rank) over (partition by id, type, ex_date) as ranks from (${stated})),
    rivals as (
      select a.id, a.type, a.ex_date, b.rank, b.ex_date as stated_on,
        printf('%s has %.8g on %s', b.source, b.value, b.ex_date::varchar) as statement,
        bool_or(if(a.ex_date = b.ex_date, not ${agree}, ${agree} and not list_has_any(a.ranks, b.ranks))) as differs
      from own a join own b on a.id = b.id and a.type = b.type and abs(a.ex_date - b.ex_date) <= ${NEAR_DAYS}
      group by all
    ),
    conflicts as (
      select id, type, ex_date, string_agg(statement, ', ' order by rank, stated_on, statement) as conflict
      from rivals where differs or stated_on = ex_date group by all having bool_or(differs)
    )
    select id, ex_date, type, ${STATED_AS}, first(value order by scaled, rank, held desc, symbol) as value, conflict
    from own left join conflicts using (id, type, ex_date) group by all`;
}

function conflict(symbol: string, session: Day, type: string, statements: string): DerivedProblem {
  const message = `the sources disagree on this ${type}, which is left out: ${statements}`;
  const remedy = "Take the wrong one out with barlake retract, or correct prices on the dataset that states it.";
  return { session, symbol, rule: "conflicting-actions", severity: "error", message, remedy };
}
