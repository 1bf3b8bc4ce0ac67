import { count, grouped } from "../../shared/base/text.ts";
import { rebuildLake } from "../../shared/history/rebuild.ts";
import type { Rebuilt } from "../../shared/ingest/restore.ts";
import { withLake } from "../open.ts";
import type { CommonOptions } from "../options.ts";
import { withProgress } from "../progress.ts";
import { needsAttention, paint, print, printJson } from "../terminal.ts";
import { plain } from "../text.ts";

const SHOWN = 10;

export async function rebuildCommand(names: string[], options: CommonOptions): Promise<void> {
  const datasets = await withLake({ ...options, readOnly: true }, (lake) =>
    withProgress((onProgress) => rebuildLake(lake, names, { onProgress })),
  );
  needsAttention(Object.values(datasets).some(({ faults }) => faults.length > 0));
  if (options.json) printJson({ datasets });
  else print(Object.entries(datasets).flatMap(([name, report]) => reportLines(name, report)));
}

function reportLines(
  dataset: string,
  { revisions, verified = 0, raw, restored, quarantine, published, strays, faults }: Rebuilt,
): string[] {
  const ofEarlier = verified > 0 ? `, and ${grouped(verified)} of an earlier release verified` : "";
  const verdict =
    faults.length === 0
      ? `${count(revisions - verified, "revision")} made again, to the same hashes${ofEarlier}`
      : paint(
          "red",
          `${count(faults.length, "file")} lost or different, among ${count(revisions, "revision")} and their deliveries`,
        );
  const places = Object.entries({
    "in crudo/": raw,
    "in historial/": restored,
    "in cuarentena/": quarantine,
    "for readers": published,
  })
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
