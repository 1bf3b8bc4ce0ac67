/** The features that take the latest value of another dataset, and the helpers that they need. */

import { remember } from "../../../base/collections.ts";
import { parseDuration } from "../../../base/interval.ts";
import { suggest } from "../../../base/text.ts";
import type { ColumnSpec } from "../../../table/table.ts";
import type { Input } from "../../kind.ts";
import { withDetails } from "../../sql/sql.ts";
import { isByTicker } from "../build/joins.ts";
import { scaleInViews } from "../build/site.ts";
import type { Context, JudgedContext } from "../context.ts";
import { barsBasis, isOfPrices, scaleOf } from "../context.ts";
import { isRolled, refuseWindowOverRolls } from "../futures.ts";
import { daysOf } from "../grid.ts";
import { figuresHelper } from "../helpers/figures.ts";
import type { Excerpt } from "../helpers/helpers.ts";
import { excerptHelper } from "../helpers/helpers.ts";
import type { WantedFigure } from "../helpers/stream.ts";
import { timingOf } from "../leaves.ts";
import type { Knowledge } from "../past/knowledge.ts";
import type { FeatureConfig } from "../schema.ts";
import type { Join, Match, Scale } from "../settings.ts";
import { ALIAS } from "../settings.ts";
import { quoteValues } from "./quotes.ts";
import type { Terms } from "./terms.ts";
import { longestOf, withLimits } from "./tolerance.ts";

/** A year between filings, and some slack. */
const FUNDAMENTAL_TOLERANCE = "400d";

/** The column that a join gives. */
interface Joined {
  type: ColumnSpec["type"];
  scale?: Scale;
}

export class Joins {
  private readonly context: Context;
  /** With an `excerpt`, the source is a sql dataset, and `finish` puts its helper in its place. */
  private readonly ofRows: { join: Join & { type: "rows" | "quotes" }; source: Input; excerpt?: Excerpt }[] = [];
  /** By the name of their dataset. */
  private readonly ofFigures = new Map<string, { source: Input; wanted: WantedFigure[] }>();

  constructor(context: Context) {
    this.context = context;
  }

  add(name: string, keys: FeatureConfig): Joined {
    const { resolver } = this.context;
    const refuse = (key: string, message: string): never => resolver.refuse(`features.${name}.${key}`, message);
    const lag = parseDuration(keys.lag ?? "0ms")!;
    if (keys.unit && !this.context.hasActions)
      refuse("unit", "needs the splits. Name a dataset of them under the panel's actions.");
    if (keys.fundamental !== undefined) return this.addFundamental(name, keys, lag, refuse);
    const source = resolver.input(`features.${name}.asof`, keys.asof!, ["bars", "trades", "quotes", "series", "sql"]);
    const isSeries = source.rows === "series";
    if (keys.field !== undefined && !isSeries)
      refuse("field", `is for a series. Name a column of ${source.name} under column.`);
    const ofQuotes = source.rows === "quotes" ? quoteValues(source) : undefined;
    const column = isSeries ? undefined : columnAt(source, keys, "column", refuse, ofQuotes);
    if (!keys.tolerance) refuse("tolerance", "is missing: say how old a value may be, such as 5m or 4d.");
    const tolerance = longestOf(keys.tolerance!);
    const hasSymbol = source.table.columns.some((own) => own.name === "symbol" && own.type === "text");
    if (keys.symbol && !hasSymbol) refuse("symbol", `needs a column symbol in ${source.name}. Remove it.`);
    if (keys.time && source.rows !== "sql")
      refuse("time", `is for sql datasets: when the rows of ${source.name} are known is fixed. Remove it.`);
    if (keys.unit && source.rows !== "sql" && !isSeries)
      refuse("unit", `is not for ${source.name}, whose prices and volumes follow splits without it. Remove it.`);
    if (keys.unit && isSeries && keys.symbol) refuse("unit", "is for a number of the row's own security. Remove it.");
    if (!column) {
      if (keys.column !== undefined && keys.column !== "value")
        refuse("column", `is not for a series. Write field: ${keys.column}`);
      this.want(source, { name, field: keys.field, symbol: keys.symbol, unit: keys.unit, lag, tolerance });
      return { type: "double", scale: scaleOfUnit(keys.unit) };
    }

    const match: Match = keys.symbol ? { symbol: keys.symbol } : hasSymbol ? "own" : "any";
    // Of a sql dataset only a `unit`, or else the column's name and what it is made from, say that it holds prices.
    const fromPrices = resolver.sources(source.name).some(isOfPrices);
    const isNumber = ["double", "integer"].includes(column.type);
    if (keys.unit && (!isNumber || match === "any")) refuse("unit", "is for a number of a security. Remove it.");
    const quote = ofQuotes?.find((own) => own.name === column.name);
    const level =
      quote?.scale ??
      scaleOfUnit(keys.unit) ??
      (fromPrices && isNumber ? scaleOf(source.kept, column.name) : undefined);
    const { rolled, timing } = this.context;
    const scale = match === "own" ? scaleInViews(rolled, level) : undefined;
    const isFragile = (level && typeof match === "object") || undefined;
    const join = { alias: ALIAS + name, dataset: source.name, match, lag, tolerance, scale, isFragile };
    const joined = { type: scale ? "double" : column.type, scale } as const;
    if (source.rows === "sql") {
      const times = source.table.columns.filter(({ type }) => type === "timestamp" || type === "date");
      const time = columnAt(source, keys, "time", refuse, times).name;
      const mayBeLevel = fromPrices && isNumber && !level && match === "own" && this.context.hasActions;
      const excerpt = { feature: name, column, time, lag, days: daysOf(tolerance + lag), mayBeLevel };
      this.ofRows.push({ join: { ...join, type: "rows", column: "value", known: "known" }, source, excerpt });
      return joined;
    }
    if (barsBasis(source, `features.${name}.asof`, resolver).prices !== "raw") {
      const [shown, remedy] = source.rolled
        ? ["rolls", "Name a series with adjust: none, or take returns from a panel on this one."]
        : ["actions", "Name a dataset of raw prices."];
      refuse("asof", `names ${source.name}, whose adjusted prices show later ${shown}. ${remedy}`);
    }
    const byContract = (rolled && match === "own" && !isRolled(source, resolver)) || undefined;
    if (quote) {
      const calendar = source.calendar!.name === timing.calendar.name ? undefined : source.calendar;
      this.ofRows.push({
        join: { ...join, type: "quotes", byContract, sql: quote.sql, calendar },
        source: withDetails(source),
      });
    } else {
      const known = source.rows === "bars" ? timingOf(source) : "ts";
      this.ofRows.push({ join: { ...join, type: "rows", byContract, column: column.name, known }, source });
    }
    return joined;
  }

  private addFundamental(
    name: string,
    keys: FeatureConfig,
    lag: number,
    refuse: (key: string, message: string) => never,
  ): Joined {
    const { fundamental: field, period, ttm, unit } = keys;
    if (ttm && period && period !== "quarter")
      refuse("period", "can only be quarter with ttm, for a file that does not say how long its periods are.");
    const tolerance = longestOf(keys.tolerance ?? FUNDAMENTAL_TOLERANCE);
    this.want(filingsOf(this.context, name), { name, field, period, ttm, unit, lag, tolerance });
    return { type: "double", scale: scaleOfUnit(unit) };
  }

  private want(source: Input, figure: WantedFigure): void {
    remember(this.ofFigures, source.name, () => ({ source, wanted: [] })).wanted.push(figure);
  }

  /** The datasets of prices that are joined by ticker, whose months the listings must have. */
  get byTicker(): Input[] {
    return this.ofRows.filter(({ join }) => isByTicker(join)).map(({ source }) => source);
  }

  /** In days. */
  get longest(): number {
    return Math.max(0, ...this.ofRows.filter(({ excerpt }) => !excerpt).map(({ join }) => daysOf(join.tolerance)));
  }

  /** Adds the helpers. */
  finish(context: JudgedContext, knowledge: Knowledge, { recalled }: Terms): { joins: Join[]; inputs: Input[] } {
    const joins: Join[] = [];
    const inputs: Input[] = [];
    const isRecalled = (alias: string): boolean => recalled.has(alias) || recalled.has(`${alias}_age`);
    for (const own of this.ofRows) {
      const { join, source, excerpt } = own;
      const revisits = isRecalled(join.alias);
      const isFragile = (join.isFragile && recalled.has(join.alias)) || undefined;
      if (recalled.has(join.alias) && (join.scale || isFragile))
        refuseWindowOverRolls(source, join, this.context.resolver);
      if (excerpt && join.type === "rows") {
        const mayBeLevel = excerpt.mayBeLevel && recalled.has(join.alias);
        const { helper, taken } = excerptHelper(context, source, { ...excerpt, mayBeLevel });
        const replay = knowledge.replayOf(`asof-${excerpt.feature}`, source, taken, revisits);
        joins.push({ ...join, dataset: helper.name, replay: replay?.name, isFragile });
        inputs.push(helper);
        own.source = helper;
      } else {
        const past = knowledge.pastOf(source, revisits);
        joins.push({ ...join, past: past?.name, isFragile });
        inputs.push(source, ...(past ? [past] : []));
      }
    }
    for (const { source, wanted } of this.ofFigures.values()) {
      const revisits = wanted.some(({ name }) => isRecalled(ALIAS + name));
      const helper = figuresHelper(context, source, wanted, knowledge, revisits);
      const isSeries = source.rows === "series";
      for (const { name, tolerance, unit } of wanted) {
        const kind = { type: "figures", shared: isSeries, age: isSeries ? "seconds" : "days" } as const;
        joins.push({ ...kind, alias: ALIAS + name, dataset: helper.name, tolerance, scale: scaleOfUnit(unit) });
      }
      inputs.push(helper);
    }
    return { joins: joins.map((join) => withLimits(join, this.context.config)), inputs };
  }
}

function scaleOfUnit(unit: FeatureConfig["unit"]): Scale {
  return unit && (unit === "shares" ? "volume" : "price");
}

function columnAt(
  source: Input,
  keys: FeatureConfig,
  key: "column" | "time",
  refuse: (key: string, message: string) => never,
  fitting: ColumnSpec[] = source.table.columns,
): ColumnSpec {
  const what = key === "time" ? "the column that says when a row became known" : "a column";
  const names = fitting.map(({ name }) => name);
  return (
    fitting.find((own) => own.name === keys[key]) ??
    refuse(key, `must name ${what} of ${source.name}. ${suggest(keys[key] ?? "", names)}`)
  );
}

function filingsOf({ resolver, config }: Context, feature: string): Input {
  const { input, refuse } = resolver;
  if (!config.fundamentals) return refuse("fundamentals", `is missing: name the dataset that ${feature} reads.`);
  const source = input("fundamentals", config.fundamentals, ["fundamentals", "sql"]);
  const time = ["date", "timestamp"];
  const needed = { symbol: ["text"], period_end: time, filed_at: time, field: ["text"], value: ["double", "integer"] };
  for (const [name, types] of Object.entries(needed)) {
    if (source.table.columns.some((own) => own.name === name && types.includes(own.type))) continue;
    refuse(
      "fundamentals",
      `names ${source.name}, which has no column ${name} of type ${types.join(" or ")}. Select one.`,
    );
  }
  return source;
}
