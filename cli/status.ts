import { grouped } from "../shared/base/text.ts";
import { describePastEnd } from "../shared/health/status/past-end.ts";
import { type DatasetStatus, status } from "../shared/health/status/status.ts";
import { withLake } from "./open.ts";
import type { CommonOptions } from "./options.ts";
import { OUTCOME_HEADER, outcomeCells } from "./outcomes.ts";
import { extractLines, gapLines, problemLines, section } from "./problems.ts";
import { type Cell, table } from "./table.ts";
import { needsAttention, paint, print, printJson } from "./terminal.ts";
import { plain } from "./text.ts";

export async function statusCommand(names: string[], options: CommonOptions): Promise<void> {
  const result = await withLake({ ...options, readOnly: true }, (lake) => status(lake, names, options));
  const datasets = Object.entries(result.datasets);
  needsAttention(datasets.some(([, { attention }]) => attention));
  if (options.json) return printJson(result);

  print(table(["dataset", "sessions", ...OUTCOME_HEADER, "freshness"], datasets.map(row)));
  for (const [name, { gaps, problems, freshness, extracts = [], pastEnd }] of datasets) {
    // A stale series is among the problems, with a remedy of its own.
    const isTold = problems.some(({ message }) => message === freshness.message);
    const stale =
      freshness.stale && !isTold ? [`  ${paint("red", "stale")}  ${freshness.message}. Run barlake run.`] : [];
    print(section(`${name}: gaps`, [...stale, ...gapLines(gaps)]));
    print(section(`${name}: problems`, problemLines(problems)));
    print(extractLines(name, { extracts }));
    if (pastEnd) print(["", `${name}: ${plain(describePastEnd(pastEnd))}`]);
  }
}

function row([name, dataset]: [string, DatasetStatus]): Cell[] {
  const { loaded, unchanged, sessions, freshness, rows, watermark, pastEnd } = dataset;
  const level = rows === 0 && watermark === null ? "no rows yet" : "up to date";
  const well: Cell = pastEnd ? { text: "files go past end", style: "yellow" } : level;
  return [
    name,
    { text: sessions === 0 ? "-" : `${grouped(loaded + unchanged)} of ${grouped(sessions)}`, right: true },
    ...outcomeCells(dataset),
    freshness.stale ? { text: `${grouped(freshness.behind)} behind`, style: "red" } : well,
  ];
}
