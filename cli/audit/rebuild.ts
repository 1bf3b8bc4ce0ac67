import { UsageError } from "../../shared/base/errors.ts";
import { count, grouped } from "../../shared/base/text.ts";
import { chooseDatasets } from "../../shared/config/load.ts";
import { withUpstream } from "../../shared/config/resolve-derived.ts";
import { rebuildDerived } from "../../shared/derive/rebuild.ts";
import { rebuild } from "../../shared/ingest/rebuild.ts";
import type { Rebuilt } from "../../shared/ingest/restore.ts";
import { readHead } from "../../shared/store/commit.ts";
import { formatLog } from "../../shared/store/format.ts";
import { withLake } from "../open.ts";
import type { CommonOptions } from "../options.ts";
import { withProgress } from "../progress.ts";
import { needsAttention, paint, print, printJson } from "../terminal.ts";
import { plain } from "../text.ts";

const SHOWN = 10;

export async function rebuildCommand(names: string[], options: CommonOptions): Promise<void> {
  const datasets: Record<string, Rebuilt> = {};
  await withLake({ ...options, readOnly: true }, async ({ config, ports, address, localPaths }) => {
    const needed = withUpstream(config.derived, chooseDatasets(config, names));
    // Without a manifest every file would count as a stray.
    if (!(await readHead(ports, formatLog, "lake"))) {
      throw new UsageError(
        `${address("")} has no manifest to rebuild from. Restore it from a backup, or start the lake with barlake run.`,
      );
    }
    await withProgress(async (onProgress) => {
      for (const name of chooseDatasets(config).filter((known) => needed.has(known))) {
        datasets[name] = config.datasets.has(name)
          ? await rebuild(ports, name, { onProgress })
          : await rebuildDerived(ports, name, { localPaths, onProgress });
      }
    });
  });
  needsAttention(Object.values(datasets).some(({ faults }) => faults.length > 0));
  if (options.json) printJson({ datasets });
  else print(Object.entries(datasets).flatMap(([name, report]) => reportLines(name, report)));
}

function reportLines(
  dataset: string,
  { revisions, restored, quarantine, published, strays, faults }: Rebuilt,
): string[] {
  const verdict =
    faults.length === 0
      ? `${count(revisions, "revision")} made again, to the same hashes`
      : paint(
          "red",
          `${count(faults.length, "file")} lost or different, among ${count(revisions, "revision")} and their deliveries`,
        );
  const places = Object.entries({ "in historial/": restored, "in cuarentena/": quarantine, "for readers": published })
    .filter(([, files]) => files > 0)
    .map(([place, files]) => `${count(files, "file")} ${place}`);
  return [
    `${paint("bold", dataset)}: ${verdict}`,
    places.length > 0 ? `  put back ${places.join(", ")}` : "  nothing was put back",
    ...firstFew(strays.map(({ key, movedTo }) => `moved ${key} to ${movedTo}`)),
    ...firstFew(faults.map(({ key, message }) => `${key}: ${message}`)),
    ...(faults.some(({ key }) => key.startsWith("crudo/"))
      ? ["  Restore crudo/ from a backup, and rebuild again."]
      : []),
  ];
}

function firstFew(lines: string[]): string[] {
  const more = lines.length > SHOWN ? [`and ${grouped(lines.length - SHOWN)} more: --json lists them all`] : [];
  return [...lines.slice(0, SHOWN), ...more].map((line) => `  ${plain(line)}`);
}
