import { type LineageNode, lineage, type NodeState } from "../shared/health/lineage.ts";
import { withLake } from "./open.ts";
import type { CommonOptions } from "./options.ts";
import { type Cell, table } from "./table.ts";
import { print, printJson, type Style } from "./terminal.ts";

interface Options extends CommonOptions {
  format?: "text" | "json" | "mermaid";
  mermaid?: boolean;
}

const STYLES: Record<NodeState, Style> = {
  current: "green",
  attention: "red",
  stopped: "red",
  stale: "yellow",
  waiting: "yellow",
  "never run": "dim",
};

/** It describes and does not judge, so its exit status is 0 whatever the states. */
export async function lineageCommand(names: string[], options: Options): Promise<void> {
  const result = await withLake({ ...options, readOnly: true }, (lake) => lineage(lake, names));
  const nodes = Object.entries(result.datasets);
  if (options.json || options.format === "json") printJson(result);
  else if (options.mermaid || options.format === "mermaid") print(mermaid(nodes));
  else print(table(["dataset", "kind", "reads", "rows", "watermark", "state", ""], nodes.map(row)));
}

function row([name, { kind, inputs, rows, watermark, state, reason }]: [string, LineageNode]): Cell[] {
  return [name, kind, inputs.join(", "), rows, watermark, { text: state, style: STYLES[state] }, reason];
}

const STROKES: Partial<Record<Style, string>> = { green: "#2e7d32", red: "#c62828", yellow: "#b26a00" };

function mermaid(nodes: [string, LineageNode][]): string[] {
  // Mermaid has keywords such as `end`, and reads `-` as part of an arrow.
  const id = (name: string): string => `d_${name.replaceAll("-", "_")}`;
  return [
    "flowchart LR",
    ...nodes.map(([name, { kind, state }]) => `  ${id(name)}["${name}<br/>${kind}: ${state}"]`),
    ...nodes.flatMap(([name, { inputs }]) => inputs.map((input) => `  ${id(input)} --> ${id(name)}`)),
    ...nodes.flatMap(([name, { state }]) => {
      const stroke = STROKES[STYLES[state]];
      return stroke ? [`  style ${id(name)} stroke:${stroke},stroke-width:2px`] : [];
    }),
  ];
}
