import * as Plot from "@observablehq/plot";
import { groupBy } from "../../base/collections.ts";
import { DAY, type Day, formatDay, weekday } from "../../base/day.ts";
import { count } from "../../base/text.ts";
import type { SessionStatus } from "../../health/status/assess.ts";
import { spanOf } from "../../table/partitioning.ts";
import { type Content, type Html, html } from "../html.ts";
import { colour, draw, figure, type Tone } from "../plot.ts";
import { fitting, type Room, type Subject } from "../subject.ts";
import { isGap } from "../verdict.ts";
import { describeSession } from "./rows.ts";

interface Cell {
  session: SessionStatus;
  tone: Tone;
  /** A gap that `tolerate` allows is drawn smaller. */
  small: boolean;
}

const MONTHS = "January February March April May June July August September October November December".split(" ");
const MOST_MONTH_PAGES = 6;
const YEARS_DRAWN = 30;
const GAPS_TITLED = 300;

const dateOf = (day: Day): number => new Date(day * DAY).getUTCDate();
const monthOf = (day: Day): number => new Date(day * DAY).getUTCMonth();
const initialOf = (column: number): string => "MTWTFSS"[column]!;
const shortName = (month: number): string => MONTHS[month]!.slice(0, 3);
const range = (length: number, first = 0): number[] => Array.from({ length }, (_, i) => first + i);

export function calendar({ assessment: { sessions, problems } }: Subject, room: Room): Html | undefined {
  if (sessions.length === 0) return undefined;
  const warned = new Set(problems.filter(({ severity }) => severity === "warning").map(({ session }) => session));
  const cells = sessions.map((session): Cell => {
    const whole = !isGap(session) && session.state !== "pending";
    const tone = !whole ? session.state : warned.has(session.day) ? "warning" : "unchanged";
    return { session, tone, small: isGap(session) && !session.attention };
  });
  const by = (length: number): [string, Cell[]][] => [
    ...groupBy(cells, ({ session }) => formatDay(session.day).slice(0, length)),
  ];
  const used = [...new Set(cells.map(({ tone }) => tone))];
  const drawn = (pages: Html, note: Content): Html => figure("Calendar", used, pages, note, { unchanged: "complete" });
  const tolerated = cells.some(({ small }) => small) && "Small marks are gaps within tolerate. ";
  const months = by(7);
  if (months.length <= MOST_MONTH_PAGES) {
    return drawn(html`<div class="months">${months.map(monthPage)}</div>`, tolerated);
  }

  const years = by(4).reverse();
  const newest = years.slice(0, Math.max(1, fitting(YEARS_DRAWN, room)));
  const older = years.slice(newest.length).flatMap(([, within]) => within);
  const titled = new Set(cells.filter(({ session }) => session.attention).slice(-fitting(GAPS_TITLED, room)));
  const gaps = older.filter(({ session }) => isGap(session)).length;
  const cut =
    older.length > 0 &&
    `Left out: ${count(older.length, "session")} before ${newest.at(-1)![0]}, with ${count(gaps, "gap")}.`;
  const pages = html`<div class="years">${newest.map((year) => yearPage(year, titled))}</div>`;
  return drawn(pages, [tolerated, cut]);
}

function alikeIn(cells: Cell[]): Cell[][] {
  return [...groupBy(cells, ({ tone, small }) => `${tone}/${small}`).values()];
}

/** An unpublished session is round, so that colour is not all that tells it from a quarantined one. */
function monthPage([month, cells]: [string, Cell[]]): Html {
  const { from, to } = spanOf(`month=${month}`);
  const x = (day: Day): number => (weekday(day) + 6) % 7;
  const y = (day: Day): number => Math.floor((day - from + x(from)) / 7);
  const at = { x: ({ session }: Cell) => x(session.day), y: ({ session }: Cell) => y(session.day) };
  const byDay = new Map(cells.map((cell) => [cell.session.day, cell]));
  const ink = (day: Day): string => {
    const cell = byDay.get(day);
    return !cell ? "var(--faint)" : cell.small ? "var(--ink)" : `var(--on-${cell.tone})`;
  };
  const name = `${MONTHS[monthOf(from)]} ${month.slice(0, 4)}`;
  const chart = draw(name, {
    width: 224,
    height: 24 + 30 * (y(to) + 1),
    margin: 0,
    marginTop: 24,
    x: { type: "band", domain: range(7), axis: "top", tickSize: 0, tickFormat: initialOf, padding: 0 },
    y: { type: "band", domain: range(y(to) + 1), axis: null, padding: 0 },
    marks: [
      alikeIn(cells).map((alike) => {
        const { tone, small } = alike[0]!;
        const shape = { inset: small ? 4 : 1.5, rx: tone === "unpublished" ? 15 : 3 };
        return Plot.cell(alike, {
          ...at,
          ...shape,
          // Hollow, or a whole market's daily trifles would hide the session that needs a person.
          ...(small ? { fill: "transparent", stroke: colour(tone) } : { fill: colour(tone) }),
          title: ({ session }) => describeSession(session),
        });
      }),
      Plot.text(range(to - from + 1, from), { x, y, text: dateOf, fill: ink, pointerEvents: "none" }),
    ],
  });
  return html`<div><h4>${name}</h4>${chart}</div>`;
}

function yearPage([year, cells]: [string, Cell[]], titled: Set<Cell>): Html {
  const place = ({ session }: Cell): [number, number] => [dateOf(session.day), monthOf(session.day)];
  // One path for all alike cells, each a line of no length with a cap: a tenth of the bytes of a rectangle each.
  const squares = (alike: Cell[], tone: Tone, size: number): Plot.Markish =>
    Plot.line(
      alike.flatMap((cell) => [place(cell), [Number.NaN, Number.NaN]]),
      { stroke: colour(tone), strokeWidth: size, strokeLinecap: tone === "unpublished" ? "round" : "square" },
    );
  // What needs nobody is a speck on a loaded session, or a whole market's daily trifles would hide the rest.
  const isSpeck = ({ small, tone }: Cell): boolean => small || tone === "warning";
  const marks = [
    squares(cells.filter(isSpeck), "unchanged", 8),
    ...alikeIn(cells).map((alike) => squares(alike, alike[0]!.tone, !isSpeck(alike[0]!) ? 8 : alike[0]!.small ? 3 : 5)),
  ];
  const hover = cells.filter((cell) => titled.has(cell));
  const titles = hover.map(({ session }) => describeSession(session));
  const chart = draw(`Sessions of ${year}`, {
    width: 340,
    height: 144,
    margin: 0,
    marginTop: 4,
    marginLeft: 32,
    marginBottom: 20,
    x: { domain: [0.5, 31.5], ticks: [1, 10, 20, 30], tickSize: 0 },
    y: { domain: [11.5, -0.5], ticks: [0, 3, 6, 9], tickSize: 0, tickFormat: shortName },
    marks: [...marks, Plot.dot(hover.map(place), { r: 5, fill: "transparent", title: titles })],
  });
  const gaps = cells.filter(({ session }) => isGap(session)).length;
  return html`<div><h4>${year} ${gaps > 0 && html`<small>${count(gaps, "gap")}</small>`}</h4>${chart}</div>`;
}
