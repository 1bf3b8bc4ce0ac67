/** Observable Plot, drawn to SVG ahead of time. No vendor's text goes into a chart. */

import * as Plot from "@observablehq/plot";
import { parseHTML } from "linkedom/worker";
import { sum } from "../base/collections.ts";
import { type Content, Html, html } from "./html.ts";

/** Each has a colour of the same name in the style sheet. */
export type Tone = "loaded" | "unchanged" | "warning" | "quarantined" | "unpublished" | "pending" | "expected";

export function colour(tone: Tone): string {
  return `var(--${tone})`;
}

const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

const { document } = parseHTML("<!doctype html><html></html>");

export function draw(label: string, options: Plot.PlotOptions): Html {
  const svg = Plot.plot({ ...options, document, className: "plot", ariaLabel: label });
  // The page's style sheet stands in for the one that Plot repeats in every chart.
  svg.querySelector("style")?.remove();
  svg.setAttribute("role", "img");
  return new Html(svg.outerHTML.replace(/="[^"]*"/g, (value: string) => value.replace(/(\.\d\d)\d+/g, "$1")));
}

export interface Column {
  label: string;
  /** Shown on hover. */
  title: string;
  /** How high it should reach. */
  expected?: number;
  /** From the bottom up. */
  parts: Partial<Record<Tone, number>>;
}

/** Stacked columns, evenly spaced, of which a few are labelled. */
export function columns(label: string, data: Column[], note: Content): Html {
  const parts = data.flatMap(({ parts }, x) =>
    Object.entries(parts).flatMap(([tone, y]) => (y > 0 ? [{ x, y, tone: tone as Tone }] : [])),
  );
  const places = data.map((_, x) => x);
  const every = Math.ceil(data.length / 4);
  const heightOf = ({ parts }: Column): number => sum(Object.values(parts), (y) => y);
  const tallest = Math.max(1, ...data.map(heightOf), ...data.map(({ expected = 0 }) => expected));
  // What should be there and is not stays hollow, so that it cannot be taken for loaded rows.
  const hollow = ({ x, tone }: (typeof parts)[number]): boolean => data[x]!.expected !== undefined && tone !== "loaded";
  const paint = ({ tone }: (typeof parts)[number]): string => colour(tone);
  const chart = draw(label, {
    width: 330,
    height: 160,
    marginLeft: 36,
    marginRight: 8,
    marginTop: 12,
    marginBottom: 26,
    x: {
      type: "band",
      // A few columns stay slim.
      domain: Array.from({ length: Math.max(5, data.length) }, (_, x) => x),
      ticks: places.filter((x) => x % every === Math.floor(every / 3)),
      tickFormat: (x: number) => data[x]!.label,
      tickSize: 3,
      padding: 0.2,
      round: false,
      label: null,
    },
    y: { ticks: Math.min(4, tallest), tickFormat: COMPACT.format, tickSize: 0, grid: true, nice: true, label: null },
    marks: [
      Plot.barY(parts, {
        x: "x",
        y: "y",
        fill: paint,
        stroke: (part) => (hollow(part) ? paint(part) : "none"),
        fillOpacity: (part) => (hollow(part) ? 0.2 : 1),
      }),
      Plot.tickY(data, { x: places, y: "expected", stroke: colour("expected"), strokeWidth: 1.5 }),
      Plot.ruleY([0], { strokeOpacity: 0.5 }),
      Plot.barY(places, { x: places, y: tallest, fill: "transparent", title: (x) => data[x]!.title }),
    ],
  });
  const used = parts.map(({ tone }) => tone);
  return figure(label, data[0]?.expected === undefined ? used : ["expected", ...used], chart, note);
}

/** What a legend calls each tone, in its order. */
const NAMES: Record<Tone, string> = {
  expected: "expected",
  loaded: "loaded",
  unchanged: "unchanged",
  warning: "with a warning",
  quarantined: "quarantined",
  unpublished: "unpublished",
  pending: "not yet due",
};

/** The legend lists only the tones that are `used`. */
export function figure(title: string, used: Tone[], chart: Html, note: Content, names = {}): Html {
  const keys = Object.entries({ ...NAMES, ...names }).filter(([tone]) => used.includes(tone as Tone));
  const legend = keys.map(([tone, name]) => html`<span><i class="${tone}"></i>${name}</span>`);
  return html`<figure><h3>${title}</h3><p class="legend">${legend}</p>${chart}<p class="note">${note}</p></figure>`;
}
