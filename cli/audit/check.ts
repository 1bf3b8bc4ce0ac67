import { spanOfWindow } from "../../shared/base/span.ts";
import { count } from "../../shared/base/text.ts";
import { chooseNamed } from "../../shared/config/graph.ts";
import { check } from "../../shared/health/check/check.ts";
import type { CheckOutcome, CheckResult } from "../../shared/health/check/types.ts";
import { withLake } from "../open.ts";
import type { CommonOptions } from "../options.ts";
import { withProgress } from "../progress.ts";
import { needsAttention, paint, print, printJson } from "../terminal.ts";
import { plain } from "../text.ts";

export async function checkCommand(names: string[], options: CommonOptions & { limit?: number }): Promise<void> {
  const span = spanOfWindow(options);
  const datasets: Record<string, CheckResult> = {};
  await withLake({ ...options, readOnly: true }, ({ config, ports }) =>
    withProgress(async (onProgress) => {
      for (const dataset of chooseNamed(config.datasets, names)) {
        datasets[dataset.name] = await check(ports, dataset, span, { limit: options.limit, onProgress });
      }
    }),
  );
  const passed = Object.values(datasets).every((result) => result.passed);
  needsAttention(!passed);
  if (options.json) printJson({ passed, datasets });
  else
    print(
      Object.entries(datasets).flatMap(([name, result], i) => [...(i > 0 ? [""] : []), ...checkLines(name, result)]),
    );
}

function checkLines(dataset: string, { checks, rows, files }: CheckResult): string[] {
  const failed = checks.filter(({ passed }) => !passed).length;
  const verdict = failed === 0 ? `all ${checks.length} checks passed` : `${failed} of ${checks.length} checks failed`;
  const width = Math.max(...checks.map(({ name }) => name.length));
  return [
    `${paint("bold", dataset)}: ${verdict}, on ${count(rows, "row")} in ${count(files, "file")}`,
    ...checks.flatMap((outcome) => outcomeLines(outcome, width)),
  ];
}

function outcomeLines({ name, passed, message, examples, remedy }: CheckOutcome, width: number): string[] {
  const details = examples.map(({ session, symbol, file, message }) => {
    const place = [session, symbol, file].filter(Boolean).join(" ");
    return plain(place ? `${place}: ${message}` : message);
  });
  return [
    `  ${passed ? paint("green", "ok  ") : paint("red", "FAIL")}  ${name.padEnd(width)}  ${message}`,
    ...[...details, ...(remedy ? [paint("dim", remedy)] : [])].map((line) => `          ${line}`),
  ];
}
