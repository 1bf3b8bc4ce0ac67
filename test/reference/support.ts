/** Runs the snippets of the vendors' pages on real files, and keeps count of what the runs read and found. */

import { join } from "node:path";
import { listManifest } from "../../shared/health/status/listing.ts";
import { vendorSnippet } from "../support/docs.ts";
import { filesUnder, project, sql } from "../support/project.ts";
import { reference } from "../support/reference.ts";

export const CALENDARS = {
  XTKS: { file: reference("calendars/XTKS.csv"), timezone: "Asia/Tokyo" },
  XHKG: { file: reference("calendars/XHKG.csv"), timezone: "Asia/Hong_Kong" },
};

/** The snippets of docs/load/vendors.md whose files are not in `vendors`, by the folder that has them. */
export const SNIPPETS_OF = {
  markets: ["saved_daily"],
  "more-vendors": [
    "alphavantage_actions",
    "alphavantage_json",
    "fmp_bulk",
    "google_daily",
    "investing_spanish",
    "ninjatrader_1min",
    "polygon_actions",
    "sec_facts",
    "yahoo_15min",
  ],
};

/** The rules that infer a fault from a pattern, and so could fire on sound files. */
const WATCHED = [
  "ambiguous-format",
  "changed-unit",
  "columns",
  "coarse-bars",
  "conflicting-files",
  "cumulative-volume",
  "doubled-rows",
  "incomplete-session",
  "interleaved-files",
  "ambiguous-boundary",
  "merged-symbols",
  "nothing-wanted",
  "partial-rebase",
  "repeated-file",
  "shifted-session",
  "shrunk-slice",
  "silent-symbol",
  "stray-rows",
  "stray-spelling",
  "thin-session",
  "truncated-file",
];

/** A snippet, with `path` or other keys changed for another of the vendor's files. */
export function datasetOf(snippet, { path = vendorSnippet(snippet).source.path, ...keys } = {}) {
  return { ...vendorSnippet(snippet), source: { type: "files", path }, ...keys };
}

/** A project of one dataset, `bars`, on a day when every session of the files is due. */
export function lakeOf(bars, inbox = "vendor") {
  const lake = project({ inbox, calendars: CALENDARS, datasets: { bars } });
  lake.setClock("2026-12-01");
  return lake;
}

/** Runs it, and gives the outcome with `found`, which is held against `only(…)`, and `ask`, for SQL over `bars`. */
export async function runOf(lake) {
  const outcome = (await lake.run()).bars;
  const glob = join(lake.lake, "lago/bars/*/*.parquet");
  const ask = (query) => sql(`with bars as (from read_parquet(?)) ${query}`, [glob]);
  const isEmpty = lake.files("lago").length === 0;
  const counts = isEmpty ? [] : await ask("select symbol, count(*)::int as n from bars group by all");
  const listed = (severity) =>
    outcome.problems.filter((p) => p.severity === severity).map((p) => `${p.session} ${p.symbol} ${p.rule}`);
  return {
    ...outcome,
    lake,
    ask,
    found: {
      rows: Object.fromEntries(counts.map(({ symbol, n }) => [symbol, n])),
      errors: listed("error"),
      // Real days of thin trading are no anomaly of the files. Their number has a test of its own.
      warnings: listed("warning").filter((line) => !line.endsWith("low-volume")),
      unpublished: outcome.gaps.filter(({ state }) => state === "unpublished").map(({ session }) => session),
    },
    lowVolume: listed("warning").filter((line) => line.endsWith("low-volume")),
  };
}

export const only = (rows, anomalies = {}) => ({ rows, errors: [], warnings: [], unpublished: [], ...anomalies });

/** The keys for one file and the dates that it spans. */
export const file = (path, start, end, keys = {}) => ({ path, start, end, ...keys });

/** One folder of the reference material. */
export function folder(name) {
  const used = { snippets: new Set(), files: new Set(), lowVolume: new Set() };
  const firings = new Map();
  /** For settings that are wrong on purpose: nothing is counted. */
  const misload = (snippet, keys = {}) => runOf(lakeOf(datasetOf(snippet, keys), reference(name)));
  return {
    used,
    misload,
    async load(snippet, keys = {}) {
      const run = await misload(snippet, keys);
      const { files } = (await run.lake.withLake(({ ports }) => listManifest(ports, ["bars"]))).datasets.bars;
      used.snippets.add(snippet);
      for (const path of Object.keys(files)) used.files.add(path);
      for (const { rule, session, symbol } of run.problems) {
        if (rule === "low-volume") used.lowVolume.add(`${session} ${symbol}`);
        if (WATCHED.includes(rule))
          firings.set(rule, (firings.get(rule) ?? new Set()).add(`${keys.path ?? snippet} ${session}`));
      }
      return run;
    },
    /** On how many sessions each watched rule has fired, if on any. */
    firings: () => Object.fromEntries([...firings].map(([rule, sessions]) => [rule, sessions.size])),
    /** The files that are neither read nor excused by one of `reasons`, and the reasons that excuse no unread file. */
    unaccounted(reasons) {
      const unread = filesUnder(reference(name)).filter((path) => !used.files.has(path));
      return [
        ...unread.filter((path) => !Object.values(reasons).some((pattern) => pattern.test(path))),
        ...Object.keys(reasons).filter((reason) => !unread.some((path) => reasons[reason].test(path))),
      ];
    },
  };
}
