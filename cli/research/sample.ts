import type { Table } from "apache-arrow";
import { DAY, formatDay, formatTime } from "../../shared/base/day.ts";
import { UsageError } from "../../shared/base/errors.ts";
import { count } from "../../shared/base/text.ts";
import { chooseNamed, tableOf, visibleInputs, withUpstream } from "../../shared/config/graph.ts";
import { openLake } from "../../shared/hosts/lake.ts";
import type { Lake } from "../../shared/hosts/types.ts";
import { sampledSettings, samplePanel } from "../../shared/read/sample.ts";
import type { ColumnSpec } from "../../shared/table/table.ts";
import { withLake } from "../open.ts";
import type { CommonOptions } from "../options.ts";
import { withProgress } from "../progress.ts";
import { table } from "../table.ts";
import { needsAttention, print, printJson } from "../terminal.ts";
import { plain } from "../text.ts";

const SHOWN = 10;

export async function sampleCommand(names: string[], options: CommonOptions): Promise<void> {
  await withLake(options, async (lake) => {
    const chosen = chooseNamed(lake.config.datasets, names);
    const panels = chosen.filter(({ settings }) => sampledSettings(settings)).map(({ name }) => name);
    if (panels.length === 0) throw new UsageError("--sample builds research datasets, and none is chosen.");
    if (options.stack === undefined) await loadInputs(lake, panels, options);

    const datasets: Record<string, unknown> = {};
    for (const name of panels) {
      const { table: rows, hash, problems: found } = await samplePanel(lake, name, options);
      const { columns } = tableOf(lake.config.datasets.get(name)!);
      const head = rows ? firstRows(rows, columns) : [];
      const problems = found.map((one) => ({
        ...one,
        session: one.session === null ? null : formatDay(one.session),
      }));
      needsAttention(problems.some(({ severity }) => severity === "error"));
      datasets[name] = { rows: rows?.numRows ?? 0, hash, problems, head };
      if (options.json) continue;
      const cells = head.map((row) => Object.values(row).map(cell));
      print([
        rows ? `Sample of ${name}, not published: ${count(rows.numRows, "row")}, ${hash}` : `${name} was stopped`,
        ...(rows
          ? table(
              columns.map((column) => column.name),
              cells,
            )
          : []),
        ...problems.flatMap(({ severity, message, remedy }) => [
          `  ${severity}: ${plain(message)}`,
          `  ${plain(remedy)}`,
        ]),
      ]);
    }
    if (options.json) printJson({ datasets });
  });
}

/** Brings up to date what the panels read, and nothing that is built from that. */
async function loadInputs({ config }: Lake, panels: string[], { from, to }: CommonOptions): Promise<void> {
  const inputs = panels.flatMap((name) => visibleInputs(config.datasets, name));
  const above = withUpstream(config.datasets, inputs);
  const datasets = new Map([...config.datasets].filter(([name]) => above.has(name)));
  const lake = await openLake({ config: { ...config, datasets } });
  await withProgress((onProgress) => lake.run(inputs, { from, to, onProgress })).finally(() => lake.close());
}

function firstRows(rows: Table, columns: ColumnSpec[]): Record<string, unknown>[] {
  const spelt = ({ type }: ColumnSpec, value: unknown): unknown => {
    if (typeof value === "bigint") return Number(value);
    if (typeof value !== "number") return value;
    return type === "date" ? formatDay(value / DAY) : type === "timestamp" ? formatTime(value) : value;
  };
  return rows
    .slice(0, SHOWN)
    .toArray()
    .map((row) => Object.fromEntries(columns.map((column) => [column.name, spelt(column, row[column.name])])));
}

function cell(value: unknown): string {
  return typeof value === "number" ? String(Number(value.toPrecision(6))) : String(value ?? "");
}
