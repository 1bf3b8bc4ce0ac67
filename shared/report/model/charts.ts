/** The charts of a model's page. A feature's name is in a legend, and never in a chart. */

import * as Plot from "@observablehq/plot";
import { groupBy, sum } from "../../base/collections.ts";
import { type Day, formatDay } from "../../base/day.ts";
import { count } from "../../base/text.ts";
import type { Point, Quantile } from "../../derive/skill/measure.ts";
import { labelled } from "../../read/figures.ts";
import { type Content, type Html, html } from "../html.ts";
import { colour, draw, figure, type Tone } from "../plot.ts";
import type { Psi } from "./read.ts";

const FRAME = { width: 500, height: 200, marginLeft: 62, marginRight: 10, marginTop: 12, marginBottom: 28 };

const Y = { ticks: 4, tickSize: 0, grid: true, nice: true, label: null };

const ZERO = (): Plot.Markish => Plot.ruleY([0], { strokeOpacity: 0.5 });

/** A line has at most so many points. */
const POINTS = 250;

/** Stands where a chart has nothing to show. */
export function noChart(title: string, why: Content): Html {
  return html`<figure><h3>${title}</h3><div class="empty"><p class="note">${why}</p></div></figure>`;
}

/** Three dates, well inside the ends. */
function timeAxis(from: Day, to: Day): Plot.ScaleOptions {
  const ticks = [...new Set([0.15, 0.5, 0.85].map((part) => Math.round(from + part * (to - from))))];
  const domain = to - from < 4 ? [from - 1, to + 1] : [from, to];
  return { type: "linear", domain, ticks, tickFormat: formatDay, tickSize: 3, label: null };
}

const meanOf = <T>(items: T[], value: (item: T) => number): number => sum(items, value) / items.length;

/** An intraday session counts once, with the mean of its ICs. */
export function cumulativeIc(title: string, points: Point<boolean>[], tone: Tone, note: Content): Html {
  let total = 0;
  const sessions = [...groupBy(points, ({ day }) => day)].map(([day, own]) => {
    total += meanOf(own, ({ ic }) => ic);
    return { day, total };
  });
  const every = Math.ceil(sessions.length / POINTS);
  const shown = sessions.filter((_, i) => i === 0 || (sessions.length - 1 - i) % every === 0);
  const channels = { x: "day", y: "total" };
  const chart = draw(title, {
    ...FRAME,
    x: timeAxis(sessions[0]!.day, sessions.at(-1)!.day),
    y: Y,
    marks: [
      ZERO(),
      Plot.line(shown, { ...channels, stroke: colour(tone), strokeWidth: 2 }),
      Plot.dot(shown.slice(-1), { ...channels, fill: colour(tone), title: () => total.toFixed(2) }),
    ],
  });
  return figure(title, [], chart, note);
}

export function quantileReturns(title: string, quantiles: Quantile[], note: Content): Html {
  const ends: Record<number, string> = { 1: "1 lowest", [quantiles.length]: `${quantiles.length} highest` };
  const chart = draw(title, {
    ...FRAME,
    // Room for the -0.005% of an intraday label.
    marginLeft: 84,
    x: {
      type: "band",
      domain: quantiles.map(({ quantile }) => quantile),
      tickFormat: (quantile: number) => ends[quantile] ?? String(quantile),
      tickSize: 0,
      padding: 0.3,
      label: null,
    },
    y: { ...Y, tickFormat: "~%" },
    marks: [
      Plot.barY(quantiles, {
        x: "quantile",
        y: "excess",
        fill: colour("loaded"),
        title: ({ excess, rows }: Quantile) => `${labelled(excess)} over ${count(rows, "row")}`,
      }),
      ZERO(),
    ],
  });
  return figure(title, [], chart, note);
}

/** For the features that have drifted most, in the order of a legend. */
const LEADING: Tone[] = ["loaded", "quarantined", "unpublished"];

const MOST_LINES = 20;

const WEEK = 7;

/** A line for each feature, of its mean by week. One session's PSI is mostly noise. */
export function drift(title: string, rows: Psi[], note: Content): Html {
  const last = rows.at(-1)!.day;
  const lines = [...groupBy(rows, ({ feature }) => feature)]
    .map(([feature, own]) => {
      const weeks = [...groupBy(own, ({ day }) => Math.floor((last - day) / WEEK)).values()];
      const points = weeks.map((week) => ({ day: week.at(-1)!.day, psi: meanOf(week, ({ value }) => value) }));
      return { feature, points, latest: points.at(-1)!.psi };
    })
    .sort((a, b) => b.latest - a.latest);
  const toneOf = (place: number): Tone => LEADING[place] ?? "pending";
  const shown = lines.slice(0, MOST_LINES);
  const marks = shown.map(({ points }, i) => {
    const [channels, paint] = [{ x: "day", y: "psi" }, colour(toneOf(i))];
    const line = Plot.line(points, { ...channels, stroke: paint, strokeWidth: i < LEADING.length ? 2 : 1 });
    return [line, i < LEADING.length ? Plot.dot(points.slice(-1), { ...channels, fill: paint }) : null];
  });
  const chart = draw(title, { ...FRAME, x: timeAxis(rows[0]!.day, last), y: Y, marks: [ZERO(), ...marks.reverse()] });
  const others = shown.length - LEADING.length;
  const names = {
    ...Object.fromEntries(lines.slice(0, LEADING.length).map(({ feature }, i) => [toneOf(i), feature])),
    pending: lines.length > shown.length ? `the next ${others} of ${lines.length}` : count(others, "other"),
  };
  return figure(
    title,
    shown.map((_, i) => toneOf(i)),
    chart,
    note,
    names,
  );
}
