/** Everything there is to ask an API for, each under a name that stays the same from night to night. */

import { groupBy } from "../../base/collections.ts";
import { DAY, type Day, dayOf, formatDay } from "../../base/day.ts";
import { ALL_TIME, overlap, type Span } from "../../base/span.ts";
import type { Dataset } from "../../dataset/kind.ts";
import { escapeSymbol } from "../../dataset/pattern.ts";
import { sessionsIn } from "../../dataset/sessions.ts";
import type { ApiConfig } from "../../dataset/source-schema.ts";
import { lifeOf, vendorSpelling } from "../../judge/symbols.ts";
import { type Api, apiOf, type Feed, isBySymbol } from "./feeds.ts";
import { fillUrl } from "./template.ts";

export interface Question {
  name: string;
  feed: Feed;
  /** From the window's first session to the last that the symbol should have by now. */
  span: Span;
  /** With `{key}` still in it. */
  url: string;
}

export interface Questions {
  all(): Iterable<Question>;
  named(name: string): Question | undefined;
}

export function apiOfDataset({ settings, calendar }: Dataset): Api {
  return apiOf(settings.source as ApiConfig, { ...settings, calendar: calendar.name });
}

/** Windows count from the year 0, so that no setting and no clock moves their edges. */
function windowOf(window: string, day: Day): string {
  if (window === "all") return "";
  if (window === "1d") return `/${formatDay(day)}`;
  const months = Number.parseInt(window, 10) * (window.endsWith("y") ? 12 : 1);
  const date = new Date(day * DAY);
  const index = Math.floor((date.getUTCFullYear() * 12 + date.getUTCMonth()) / months);
  const edge = (i: number): Day => dayOf(Math.floor((i * months) / 12), ((i * months) % 12) + 1, 1);
  return `/${formatDay(edge(index))}_${formatDay(edge(index + 1) - 1)}`;
}

/** The sessions that have closed, or for reference data, which has none, every date up to today. */
function daysOf(dataset: Dataset, now: number): Day[] {
  if (dataset.kind.everySession) return sessionsIn(dataset, ALL_TIME, now).map(({ day }) => day);
  const { start, end, calendar } = dataset;
  return Array.from({ length: Math.min(end, calendar.dayAt(now)) - start + 1 }, (_, i) => start + i);
}

export function questionsOf(dataset: Dataset, now: number): Questions {
  const days = daysOf(dataset, now);
  const { feeds } = apiOfDataset(dataset);
  const windows = new Map<string, Pick<Question, "feed" | "span">>();
  for (const feed of feeds) {
    for (const [name, own] of groupBy(days, (day) => feed.label + windowOf(feed.window, day)))
      windows.set(name, { feed, span: { from: own[0]!, to: own.at(-1)! } });
  }
  const bySymbol = isBySymbol(feeds[0]!);
  const listings = groupBy(bySymbol ? dataset.settings.symbols! : [{ symbol: "" }], (listing) =>
    bySymbol ? `${escapeSymbol(vendorSpelling(listing))}/` : "",
  );

  function question(prefix: string, rest: string): Question | undefined {
    const [window, sharers] = [windows.get(rest), listings.get(prefix)];
    if (!window || !sharers) return undefined;
    const { feed } = window;
    const lives = sharers.map(lifeOf).filter((life) => overlap(life, window.span));
    if (lives.length === 0) return undefined;
    const span = { ...window.span, to: Math.min(window.span.to, Math.max(...lives.map(({ to }) => to))) };
    const spelling = vendorSpelling(sharers[0]!);
    const url = fillUrl(feed.url, feed.spell?.(spelling) ?? spelling, span, dataset.calendar.timezone);
    return { name: prefix + rest, feed, span, url };
  }

  return {
    *all() {
      for (const prefix of listings.keys()) {
        for (const rest of windows.keys()) {
          const own = question(prefix, rest);
          if (own) yield own;
        }
      }
    },
    named(name) {
      const cut = bySymbol ? name.indexOf("/") + 1 : 0;
      return question(name.slice(0, cut), name.slice(cut));
    },
  };
}
