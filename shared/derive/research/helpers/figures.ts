/** A helper that holds, for each feature of fundamentals or of a series, the value that stood at each time. */

import type { DuckDBConnection } from "@duckdb/node-api";
import { groupBy, remember } from "../../../base/collections.ts";
import { ALL_TIME } from "../../../base/span.ts";
import { dayNumber, identifier, literal, readObjects } from "../../../table/duckdb.ts";
import { columnsOf } from "../../../table/table.ts";
import type { Builder, DerivedProblem, DerivedSettings, Input } from "../../kind.ts";
import { tablesByName } from "../../kind.ts";
import { owned } from "../../owners.ts";
import type { JudgedContext } from "../context.ts";
import { daysOf } from "../grid.ts";
import type { Audit } from "../leaks/audit.ts";
import { auditsOf, passAudits } from "../leaks/audit.ts";
import type { Knowledge } from "../past/knowledge.ts";
import type { Night } from "../past/known.ts";
import { backfilledSymbols, createNights, figureVersions, readNights, withBackfills } from "../past/known.ts";
import { FOREVER, ONE_RUN, ROW_KEYS } from "../past/past.ts";
import { figuresTaken, replayedVersions } from "../past/replayed-figures.ts";
import { hasVerdicts } from "../past/verdicts.ts";
import type { Timing } from "../settings.ts";
import type { Breaks } from "./breaks.ts";
import { readBreaks } from "./breaks.ts";
import { faultOf, otherPeriods, otherSpellings } from "./figure-faults.ts";
import { addMonthly, aroundBars } from "./helpers.ts";
import type { Break, Figure, Standing, WantedFigure } from "./stream.ts";
import { spliced, standings } from "./stream.ts";
import { knownAt, localDate, monthOf } from "./times.ts";
import { QUARTERS } from "./ttm.ts";

export interface FiguresSettings extends DerivedSettings {
  kind: "figures";
  from: string;
  timing: Timing;
  /** Each with a query for the `symbol`, `field`, `period`, `period_end`, `filed`, `session` and `value` of its figures. */
  wanted: (WantedFigure & { rows: string })[];
  master?: string | undefined;
  /** The helpers of actions, of the closes that those are held against, and of when the bars were loaded. */
  judged: string;
  marks: string;
  hasVerdicts: boolean;
  loads?: string | undefined;
  /** A window reads earlier values of some of them. */
  revisits: boolean;
  audits: Audit[];
}

/** `security_id` is empty for a value that all take. The rows that are `known_then` are for sessions loaded on time. */
const COLUMNS = columnsOf({
  session: "date",
  feature: "text",
  security_id: "text",
  known_then: "boolean",
  known: "double",
  filed: "double",
  filed_on: "double",
  value: "double",
});

/** Where a field has several lengths of period and none is chosen, the first of these that it has is used. */
export const PREFERRED = "['year', 'quarter', 'half', 'nine-months', 'instant', 'other']";

/** Gives the helper that cuts them into months. */
export function figuresHelper(
  context: JudgedContext,
  source: Input,
  wanted: WantedFigure[],
  knowledge: Knowledge,
  revisits: boolean,
): Input {
  const { resolver, timing, master, judged, marks, bars } = context;
  const isSeries = source.rows === "series";
  const time = isSeries ? "available_at" : "filed_at";
  const known = knownAt(timing, source, time);
  const loads = knowledge.pastOf(bars);
  const isSql = source.rows === "sql";
  const past = isSql
    ? knowledge.replayOf("fundamentals", source, figuresTaken(source, wanted, known), revisits)
    : knowledge.pastOf(source, revisits);
  const versions = !past
    ? `select *, 0 as _since, ${FOREVER} as _until, true as _first from ${identifier(source.name)}`
    : isSql
      ? replayedVersions(source, past, known)
      : figureVersions(source.name, past.name, ROW_KEYS[source.rows]!, monthOf(timing, source, time));
  const period = !isSeries && source.table.columns.some(({ name }) => name === "period") ? "period" : "null::varchar";
  const rowsOf = ({ field, symbol, period: chosen, ttm }: WantedFigure): string => {
    const rank = `coalesce(list_position(${PREFERRED}, ${period}), 9)`;
    const flows = `and coalesce(${period}, 'quarter') in (${Object.keys(QUARTERS).map(literal).join(", ")})`;
    return `
      select ${symbol ? "null::varchar" : "symbol"} as symbol, field, ${period} as period, ${isSeries ? "period" : "period_end"}::date as period_end,
        ${known}::double as filed, ${localDate(timing.calendar.timezone, known)} as session, value::double as value, _since, _until, _first,
        ${ttm || chosen ? 0 : rank} as _rank
      from (from (${versions}) where ${field ? `field = ${literal(field)}` : "true"} ${symbol ? `and symbol = ${literal(symbol)}` : ""}
        and value is not null and ${time} is not null
        ${ttm ? flows : chosen ? `and ${period} = ${literal(chosen)}` : ""})`;
  };
  const audits = wanted.flatMap(({ name: feature, field, lag }) => {
    const claim = {
      where: `field = ${literal(field ?? "")}`,
      known: `${known} + ${lag}`,
      keys: ["symbol", "period_end"],
      value: "value",
    };
    return auditsOf(context, source, { feature, key: "fundamentals", ...claim });
  });
  const read = [source, judged, marks, master, past, loads, ...audits.flatMap(({ inputs }) => inputs)];
  const all = resolver.helper<FiguresSettings>(`all-of-${source.name}`, {
    kind: "figures",
    shape: { rows: "figures", table: { columns: COLUMNS, unit: "all" } },
    order: COLUMNS.map(({ name }) => name),
    inputs: tablesByName(read.filter((input) => input !== undefined)),
    from: source.name,
    timing,
    wanted: wanted.map((own) => ({ ...own, rows: rowsOf(own) })),
    master: master?.name,
    judged: judged.name,
    marks: marks.name,
    hasVerdicts: hasVerdicts(judged),
    loads: loads?.name,
    revisits,
    audits: audits.map(({ audit }) => audit),
  });
  const days = daysOf(Math.max(...wanted.map(({ tolerance }) => tolerance)));
  return addMonthly(context, `figures-${source.name}`, {
    columns: COLUMNS,
    whole: [all],
    ...aroundBars(context, days),
    query: `from ${identifier(all.name)}`,
  });
}

export const figures: Builder<FiguresSettings> = {
  reads: ({ inputs }) => Object.keys(inputs).map((dataset) => ({ dataset, span: ALL_TIME })),
  // An audit runs a user's query again, and must add its floats in the same order as the sql dataset did.
  oneThread: true,

  async compute({ settings, connection }) {
    const { timing, loads } = settings;
    await passAudits(connection, settings.audits);
    const onTime = loads ? await readNights(connection, timing, loads) : [];
    const nights = settings.revisits ? withBackfills(timing, onTime) : onTime;
    await createNights(connection, nights);
    const breaks = await readBreaks(connection, settings, nights);
    await connection.run(`
      create table _standings (feature text, security_id text, known_then boolean, known double, filed double, filed_on double, value double)`);
    const problems: DerivedProblem[] = [];
    for (const wanted of settings.wanted) {
      await connection.run(`create or replace table _figures as ${wanted.rows}`);
      const problem = await faultOf(connection, settings.from, wanted);
      if (problem) {
        problems.push(problem);
        continue;
      }
      problems.push(...(await otherPeriods(connection, settings.from, wanted)));
      problems.push(...(await otherSpellings(connection, settings, wanted)));
      await appendStandings(connection, settings, wanted, nights, breaks);
    }
    return {
      query: `select ${localDate(timing.calendar.timezone, "known::bigint")} as session, * replace (nullif(value, 'nan') as value) from _standings`,
      problems,
    };
  },
};

async function appendStandings(
  connection: DuckDBConnection,
  { master, loads }: FiguresSettings,
  wanted: WantedFigure,
  nights: Night[],
  breaks: Map<string, Breaks>,
): Promise<void> {
  // What came with the first figures of its field, or is the first of a symbol whose bars were a backfill, counts as always
  // known. A length of period is in use until one that is preferred comes.
  const backfilled = loads ? `symbol in (${backfilledSymbols(loads)})` : "false";
  const found = await readObjects<Figure & { security_id: string }>(
    connection,
    `
    select security_id, ${dayNumber("period_end")} as "end", period, filed, ${dayNumber("session")} as "filedOn", value,
      least(_until, min(_since) over (order by _rank range between unbounded preceding and 1 preceding))::double as until,
      if(_first and _since <= if(${backfilled}, min(_since) over (partition by security_id), min(_since) over ()) + ${ONE_RUN}, 0, _since)::double as since
    from (
      ${owned(master, "from _figures where symbol is not null")}
      union all by name select *, '' as security_id, true as held from _figures where symbol is null
    )
    order by security_id, filed, since, held, value desc`,
  );
  const latest = (time: number): number => (time < FOREVER ? -Infinity : Infinity);
  const begins = new Map<number, number>();
  const onTime = (time: number): number =>
    remember(begins, time, () => nights.find(({ cutoff }) => cutoff >= time)?.begins ?? Infinity);
  const appender = await connection.createAppender("_standings");
  for (const [id, all] of groupBy(found, (row) => row.security_id)) {
    const { latest: own = [], spells = [] } = breaks.get(id) ?? {};
    const felt = (some: Break[]): Break[] => some.filter(({ isSilence }) => isSilence || wanted.unit);
    const onNights = (some: Break[]): Standing[] => standings(wanted, all, felt(some), onTime);
    const passes = [
      standings(
        wanted,
        all.filter(({ until }) => until === FOREVER),
        felt(own),
        latest,
      ),
      nights.length > 0
        ? spells.reduce((rest, spell) => spliced(rest, onNights(spell.breaks), spell), onNights(own))
        : [],
    ];
    for (const [isThen, pass] of passes.entries()) {
      for (const { time, filed, filedOn, value } of pass) {
        appender.appendVarchar(wanted.name);
        appender.appendVarchar(id);
        appender.appendBoolean(isThen === 1);
        for (const number of [time, filed, filedOn, value]) appender.appendDouble(number);
        appender.endRow();
      }
    }
  }
  appender.closeSync();
}
