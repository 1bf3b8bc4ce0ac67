/** The report: one HTML page that needs no network and no scripts, made from the ports alone. */

import { isSourced, type Named } from "../config/graph.ts";
import type { Ports } from "../dataset/ports.ts";
import { asIfRecorded } from "../derive/settings.ts";
import { openDataset } from "../kinds/kinds.ts";
import { command } from "./commands.ts";
import { derivedCard } from "./derived.ts";
import { type Content, html } from "./html.ts";
import { modelPages, type PageOf } from "./model/model.ts";
import type { DrawnCard } from "./page.ts";
import { type Card, drawn, page } from "./page.ts";
import { calendar } from "./sections/calendar.ts";
import { corrected } from "./sections/corrected.ts";
import { openProblems } from "./sections/problems.ts";
import { rowsPerPeriod, rowsPerSession } from "./sections/rows.ts";
import { outcomesPerRun } from "./sections/runs.ts";
import { RAW_BYTES, type Reported, type Room, readSubject, type Section, type Subject } from "./subject.ts";
import { type Standing, standingOf } from "./verdict.ts";
import { rowsOf } from "./words.ts";

/** The parts of a dataset's card, in order. */
const SECTIONS: Section[] = [rowsPerSession, rowsPerPeriod, outcomesPerRun, calendar, openProblems, corrected];

const MOST_BYTES = 2_000_000;

/** This many datasets get the usual detail. More share it. */
const ROOMY_DATASETS = 4;

export interface ReportOptions {
  /** Added to every command on the page to point it at this lake, such as `["--stack", "prod"]`. */
  lakeArguments?: string[] | undefined;
  /** All datasets of the lake, among which a model's predictions and monitors are found. By default, those reported. */
  names?: string[] | undefined;
  /** Detail is cut until the page is smaller than this. */
  mostBytes?: number | undefined;
}

export interface Report {
  html: string;
  attention: boolean;
  datasets: Record<string, Standing>;
}

/** The page, and its verdict as data. */
export async function makeReport(ports: Ports, datasets: Named[], options: ReportOptions = {}): Promise<Report> {
  const { lakeArguments = [], mostBytes = MOST_BYTES, names = datasets.map(({ name }) => name) } = options;
  const lake = { ports, lakeArguments };
  const pageOf = modelPages(lake, names);
  const now = ports.now();
  const sourced = datasets.filter(({ settings }) => isSourced(settings)).length;
  let report: Report | undefined;
  for (const room of roomsFor(datasets.length, sourced)) {
    const cards: DrawnCard[] = [];
    for (const dataset of datasets) cards.push(await draw(lake, dataset, room, now, pageOf));
    report = {
      html: page(cards, now),
      attention: cards.some(({ verdict }) => verdict.attention),
      datasets: Object.fromEntries(cards.map(({ name, verdict }) => [name, verdict])),
    };
    if (Buffer.byteLength(report.html) < mostBytes) break;
  }
  return report!;
}

/** One card of a page that will have those of `names`, within its share of the page's size. */
export async function drawCard(lake: Reported, dataset: Named, names: string[]): Promise<DrawnCard> {
  const [among, pageOf] = [names.length, modelPages(lake, names)];
  let card: DrawnCard | undefined;
  for (const room of roomsFor(among, among)) {
    card = await draw(lake, dataset, room, lake.ports.now(), pageOf);
    if (Buffer.byteLength(card.markup) < MOST_BYTES / among) break;
  }
  return card!;
}

/** Long names and rows can make any number of items too many. The last try has the verdicts alone. */
function roomsFor(datasets: number, sourced: number): Room[] {
  const usual = Math.min(1, ROOMY_DATASETS / datasets);
  return [usual, usual / 3, usual / 10, 0].map((detail) => ({ detail, rawBytes: RAW_BYTES / sourced }));
}

async function draw(
  lake: Reported,
  { name, settings }: Named,
  room: Room,
  now: number,
  pageOf: PageOf,
): Promise<DrawnCard> {
  if (isSourced(settings)) return drawn(await cardOf(await readSubject(lake, openDataset(name, settings), now), room));
  const derived = await asIfRecorded(lake.ports, name, settings);
  const page = room.detail > 0 ? await pageOf(derived) : undefined;
  return drawn({ ...(await derivedCard(lake, derived, room)), page });
}

async function cardOf(subject: Subject, room: Room): Promise<Card> {
  const { name, settings, calendar } = subject.dataset;
  const sections: Content[] = [];
  const leftOut = html`<section><p class="note">Left out: charts and problems. <code>${command(subject, "report")}</code> shows them.</p></section>`;
  if (room.detail === 0) sections.push(leftOut);
  else for (const section of SECTIONS) sections.push(await section(subject, room));
  const about = [[settings.interval, settings.kind].filter(Boolean).join(" "), calendar.name].join(" · ");
  return { name, about, verdict: standingOf(subject), rowsAre: rowsOf(subject.dataset), sections };
}
