/** Observable Plot, drawn to SVG ahead of time. No vendor's text goes into a chart. */

import * as Plot from "@observablehq/plot";
import { parseHTML } from "linkedom/worker";
import { type Content, Html, html } from "./html.ts";

/** Each has a colour of the same name in the style sheet. */
export type Tone = "loaded" | "unchanged" | "warning" | "quarantined" | "unpublished" | "pending" | "expected";

export function colour(tone: Tone): string {
  return `var(--${tone})`;
}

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
  /** From the bottom up. */
  parts: Partial<Record<Tone, number>>;
}

/** Stacked columns, evenly spaced, of which a few are labelled. */
export function columns(label: string, data: Column[], marks: Plot.Markish[] = []): Html {
  const parts = data.flatMap(({ parts }, x) =>
    Object.entries(parts).flatMap(([tone, y]) => (y > 0 ? [{ x, y, tone: tone as Tone }] : [])),
  );
  const places = data.map((_, x) => x);
  const every = Math.ceil(data.length / 5);
  const tallest = Math.max(1, ...data.map(({ parts }) => Object.values(parts).reduce((a, b) => a + b, 0)));
  return draw(label, {
    width: 500,
    height: 170,
    marginLeft: 44,
    marginRight: 24,
    marginTop: 12,
    marginBottom: 26,
    x: {
      type: "band",
      // A few columns stay slim.
      domain: Array.from({ length: Math.max(8, data.length) }, (_, x) => x),
      ticks: places.filter((x) => x % every === 0),
      tickFormat: (x: number) => data[x]!.label,
      tickSize: 3,
      padding: 0.2,
      round: false,
      label: null,
    },
    y: { ticks: Math.min(4, tallest), tickFormat: "~s", tickSize: 0, grid: true, nice: true, label: null },
    marks: [
      Plot.barY(parts, { x: "x", y: "y", fill: ({ tone }) => colour(tone) }),
      ...marks,
      Plot.ruleY([0], { strokeOpacity: 0.5 }),
      Plot.barY(places, { x: places, y: tallest, fill: "transparent", title: (x) => data[x]!.title }),
    ],
  });
}

export function figure(title: string, keys: Partial<Record<Tone, string>>, chart: Content, note?: Content): Html {
  const legend = Object.entries(keys).map(([tone, name]) => html`<span><i class="${tone}"></i>${name}</span>`);
  return html`<figure><h3>${title}</h3><p class="legend">${legend}</p>${chart}${note && html`<p class="note">${note}</p>`}</figure>`;
}
