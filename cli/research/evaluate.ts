import { count } from "../../shared/base/text.ts";
import type { Estimate } from "../../shared/derive/skill/mean.ts";
import { type EvaluateOptions, type Evaluation, evaluate } from "../../shared/read/evaluate.ts";
import { labelled, share, withError } from "../../shared/read/figures.ts";
import { withLake } from "../open.ts";
import type { CommonOptions } from "../options.ts";
import { type Cell, table } from "../table.ts";
import { needsAttention, note, print, printJson } from "../terminal.ts";
import { plain } from "../text.ts";

export async function evaluateCommand(address: string, options: CommonOptions & EvaluateOptions): Promise<void> {
  const found = await withLake({ ...options, readOnly: true }, (lake) => evaluate(lake, address, options));
  needsAttention(found.attention);
  if (options.json) printJson(found);
  else print(linesOf(found));
  for (const warning of found.warnings) note(plain(warning));
}

const right = (text: string): Cell => ({ text, right: true });

function linesOf(found: Evaluation): string[] {
  const { dataset, column, label, horizon, from, to, rows, coverage, ic, live, backfilled, by, tolerance } = found;
  const parts: [string, Estimate | null][] = [
    ["all", ic],
    ["live", live],
    ["backfilled", backfilled],
    ...found.byYear.map((own): [string, Estimate] => [String(own.year), own]),
    ...found.byGroup.map((own): [string, Estimate] => [own.group === null ? `no ${by}` : `${by} ${own.group}`, own]),
    ...found.decay.slice(1).map((own): [string, Estimate] => [`label ${count(own.lag, "bar")} later`, own]),
  ];
  const ics = parts.flatMap(([name, own]) => (own ? [[name, right(withError(own)), own.dates]] : []));
  const quantiles = found.quantiles.map(({ quantile, mean, excess, turnover, rows }) => [
    `${quantile}${quantile === 1 ? " (lowest scores)" : ""}`,
    ...[labelled(mean), labelled(excess), share(turnover)].map(right),
    rows,
  ]);
  return [
    plain(`${column} of ${dataset} against ${label} (${count(horizon, "bar")}), ${from} to ${to}`),
    `${count(rows, "score")}${tolerance ? ` no older than ${tolerance}` : ""}, for ${share(coverage)} of the members' rows`,
    `Labels missing: ${share(found.missingLabels)}. Turnover of the top quantile: ${share(found.turnover)} a step.`,
    "",
    ...table(["", "rank IC ± error", "dates"], ics),
    "",
    ...table(["quantile", "mean label", "less that of all", "turnover", "rows"], quantiles),
  ];
}
