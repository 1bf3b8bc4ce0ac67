import { count } from "../../shared/base/text.ts";
import { type ExportOptions, exportDataset } from "../../shared/read/export.ts";
import { withLake } from "../open.ts";
import type { CommonOptions } from "../options.ts";
import { print, printJson } from "../terminal.ts";

export async function exportCommand(address: string, options: CommonOptions & ExportOptions): Promise<void> {
  const { file, manifestFile, manifest } = await withLake({ ...options, readOnly: true }, (lake) =>
    exportDataset(lake, address, options),
  );
  const { dataset, hash, rows } = manifest;
  if (options.json) printJson({ dataset, hash, rows, file, manifest: manifestFile });
  else print([`Wrote ${count(rows, "row")} of ${dataset}@${hash}`, `  ${file}`, `  ${manifestFile}`]);
}
