import { mkdir, writeFile } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { UsageError } from "../shared/base/errors.ts";
import { chooseDatasets, chooseNamed } from "../shared/config/graph.ts";
import { makeReport } from "../shared/report/report.ts";
import { withLake } from "./open.ts";
import { type CommonOptions, lakeArgumentsOf } from "./options.ts";
import { table } from "./table.ts";
import { needsAttention, print, printJson } from "./terminal.ts";
import { plain } from "./text.ts";

export async function report(names: string[], options: CommonOptions & { out: string }): Promise<void> {
  const lakeArguments = lakeArgumentsOf(options);
  const { html, attention, datasets } = await withLake({ ...options, readOnly: true }, ({ config, ports }) =>
    makeReport(ports, chooseNamed(config.datasets, names), { lakeArguments, names: chooseDatasets(config.datasets) }),
  );
  const file = resolve(options.out);
  try {
    await mkdir(dirname(file), { recursive: true });
    await writeFile(file, html);
  } catch (error) {
    throw new UsageError(`${file} cannot be written (${(error as Error).message}). Name another file with --out.`);
  }

  needsAttention(attention);
  if (options.json) return printJson({ file, bytes: Buffer.byteLength(html), attention, datasets });
  const lines = Object.entries(datasets).map(([name, verdict]) => [
    name,
    { text: verdict.summary, style: verdict.attention ? ("red" as const) : undefined },
  ]);
  print([...table([], lines), `Wrote ${plain(file)}`]);
}
