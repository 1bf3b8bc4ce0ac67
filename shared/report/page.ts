import { count, grouped, percent } from "../base/text.ts";
import { type Content, Html, html } from "./html.ts";
import { STYLE } from "./style.ts";
import type { Standing } from "./verdict.ts";
import { capitalised, moment } from "./words.ts";

/** One dataset's part of the page. */
export interface Card {
  name: string;
  /** What the dataset is, in a few words. */
  about: string;
  verdict: Standing;
  /** What its rows are called, where it is known how many there should be. */
  rowsAre?: string;
  /** Stands in for the usual figures of sessions and gaps. */
  facts?: Content;
  sections: Content;
  page?: ModelPage | undefined;
}

/** It comes with the card of the model and with those of its predictions, since a report may have either alone. */
export interface ModelPage {
  model: string;
  markup: string;
}

/** No dataset's name holds a colon. */
export function pageId(model: string): string {
  return `model:${model}`;
}

/** A card as plain JSON, so that it can be made elsewhere than its page. */
export interface DrawnCard extends Pick<Card, "name" | "verdict" | "page"> {
  markup: string;
}

export function drawn(own: Card): DrawnCard {
  return { name: own.name, verdict: own.verdict, page: own.page, markup: card(own).markup };
}

/** Nothing may be fetched, run or sent. The one style sheet is in the page. */
const POLICY = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'";

/** Datasets that need attention come first. */
export function page(all: DrawnCard[], now: number): string {
  const cards = all.toSorted((a, b) => Number(b.verdict.attention) - Number(a.verdict.attention));
  const { tone, headline, advice } = overall(cards);
  const pages = new Map(all.flatMap(({ page }) => (page ? [[page.model, page] as const] : [])));
  const line = ({ name, verdict }: DrawnCard): Html =>
    html`<li>${mark(verdict)}<a href="#${name}">${name}</a><span>${capitalised(verdict.summary)}</span></li>`;
  return html`<!doctype html>
    <html lang="en"><head><meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${new Html(POLICY)}">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>barlake: ${headline}</title><style>${new Html(STYLE)}</style></head>
    <body><header><b>barlake</b> <span>data quality report</span> <time>${moment(now)}</time></header>
    <main><section class="verdict ${tone}"><h1>${headline}</h1><p>${advice}</p><ul>${cards.map(line)}</ul></section>
    ${[...cards, ...pages.values()].map(({ markup }) => new Html(markup))}</main>
    <footer>Made from the manifest. <code>barlake check</code> tests the lake's files themselves.</footer>
    </body></html>\n`.markup;
}

function toneOf({ attention, errors, warnings, sessions, rows }: Standing): "bad" | "fair" | "good" {
  return attention ? "bad" : rows === 0 || errors + warnings > 0 || sessions.complete < sessions.due ? "fair" : "good";
}

function mark(verdict: Standing): Html {
  const tone = toneOf(verdict);
  return html`<span class="tag ${tone}">${{ bad: "attention", fair: "flagged", good: "sound" }[tone]}</span>`;
}

function overall(cards: DrawnCard[]): { tone: string; headline: string; advice: string } {
  const tones = cards.map(({ verdict }) => toneOf(verdict));
  const bad = tones.filter((tone) => tone === "bad").length;
  if (cards.length === 0)
    return { tone: "fair", headline: "There are no datasets", advice: "Add one to barlake.yaml." };
  if (bad > 0) {
    const which =
      cards.length === 1 ? "The data needs" : `${bad} of ${cards.length} datasets ${bad === 1 ? "needs" : "need"}`;
    return { tone: "bad", headline: `${which} attention`, advice: "A backtest could run on missing or outdated rows." };
  }
  if (tones.includes("fair")) {
    const advice = "Nothing needs a person, but see whether what is flagged touches your backtest.";
    return { tone: "fair", headline: "The data is usable, with flags", advice };
  }
  const advice = "Everything that is due has arrived, and no problem stands.";
  return { tone: "good", headline: "The data is sound", advice };
}

export function fact(label: string, value: Content, note: string, bad = false): Html {
  return html`<div${bad && html` class="bad"`}><dt>${label}</dt><dd><b>${value}</b>${note}</dd></div>`;
}

function share(part: number, whole: number): Html {
  return html`${grouped(part)} <small>of ${grouped(whole)}</small>`;
}

function loaded({ rows, expectedRows }: Standing, rowsAre = "Rows"): Html {
  if (!expectedRows) return fact("Rows loaded", grouped(rows), "");
  const label = `${rowsAre} loaded`;
  if (rows > expectedRows) return fact(label, grouped(rows), `${grouped(expectedRows)} expected in regular hours`);
  return fact(label, share(rows, expectedRows), `${percent(rows, expectedRows)} of those expected`);
}

function card({ name, about, verdict, rowsAre, facts, sections, page }: Card): Html {
  const { sessions, errors, warnings, watermark, freshness } = verdict;
  const gaps = sessions.due - sessions.complete;
  const age = freshness.stale
    ? `${count(freshness.behind, "session")} behind: ${freshness.expected} is overdue`
    : "up to date";
  const bySession = sessions.due > 0 && [
    fact("Newest session", watermark ?? "none", age, freshness.stale),
    fact("Complete sessions", share(sessions.complete, sessions.due), gaps > 0 ? count(gaps, "gap") : "no gaps"),
  ];
  const link = page && html`<a href="#${pageId(page.model)}">Performance of ${page.model}</a>`;
  return html`<section class="card" id="${name}"><div class="head"><h2>${name}</h2>${mark(verdict)}<span class="note">${about}</span>${link}</div>
    <dl class="facts">${facts ?? bySession}${loaded(verdict, rowsAre)}${fact("Errors", grouped(errors), count(warnings, "warning"))}</dl>
    <div class="sections">${sections}</div></section>`;
}
