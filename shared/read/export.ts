/** A version as one file, with its manifest beside it. */

import { randomUUID } from "node:crypto";
import fs from "node:fs";
import { dirname, extname, resolve, sep } from "node:path";
import { pipeline } from "node:stream/promises";
import { UsageError } from "../base/errors.ts";
import type { LakeView } from "../config/resolve.ts";
import { identifier, literal, openDuckDb, selectFiles } from "../table/duckdb.ts";
import { batchesOf, pathsOf } from "./load.ts";
import { readVersion, type VersionManifest } from "./versions.ts";

export type ExportFormat = "parquet" | "arrow" | "csv";

const BY_EXTENSION: Record<string, ExportFormat> = {
  ".parquet": "parquet",
  ".arrow": "arrow",
  ".feather": "arrow",
  ".csv": "csv",
};

export interface ExportOptions {
  /** By default `DATASET.FORMAT`, in the working folder. */
  out?: string | undefined;
  /** By default that of `out`'s extension, or Parquet. */
  format?: ExportFormat | undefined;
}

export async function exportDataset(
  lake: LakeView,
  address: string,
  options: ExportOptions = {},
): Promise<{ file: string; manifestFile: string; manifest: VersionManifest }> {
  const format = options.format ?? (options.out ? BY_EXTENSION[extname(options.out).toLowerCase()] : "parquet");
  if (!format)
    throw new UsageError(`${options.out} does not end in .parquet, .arrow or .csv. Say which with --format.`);
  const manifest = await readVersion(lake, address);
  const file = resolve(options.out ?? `${manifest.dataset}.${format}`);
  if (file.startsWith(resolve(lake.config.lake) + sep)) {
    throw new UsageError(
      `${file} is inside the lake, where readers would take it for a partition. Choose another place.`,
    );
  }
  if (fs.statSync(file, { throwIfNoEntry: false })?.isFile() === false) {
    throw new UsageError(`${file} is not a file. Give the path of the file to write.`);
  }
  const manifestFile = `${file}.manifest.json`;
  const draft = `${file}.${randomUUID()}.tmp`;
  fs.mkdirSync(dirname(file), { recursive: true });
  try {
    await (format === "arrow" ? writeArrow(lake, manifest, draft) : copy(lake, manifest, draft, format));
    // An earlier export's manifest must never stand beside the new rows.
    fs.rmSync(manifestFile, { force: true });
    fs.renameSync(draft, file);
    fs.writeFileSync(manifestFile, `${JSON.stringify(manifest, null, 2)}\n`);
  } finally {
    fs.rmSync(draft, { force: true });
  }
  return { file, manifestFile, manifest };
}

async function writeArrow(lake: LakeView, manifest: VersionManifest, path: string): Promise<void> {
  const { RecordBatchFileWriter } = await import("apache-arrow");
  await pipeline(batchesOf(lake, manifest), RecordBatchFileWriter.throughNode(), fs.createWriteStream(path));
}

async function copy(lake: LakeView, manifest: VersionManifest, path: string, format: "parquet" | "csv"): Promise<void> {
  const paths = await pathsOf(lake, manifest);
  const columns = manifest.columns.map(({ name, type }) => {
    const column = identifier(name);
    // A spreadsheet would run such text as a formula.
    return format === "csv" && type === "text"
      ? `regexp_replace(${column}, '^([=+\\-@\\t\\r])', '''\\1') as ${column}`
      : column;
  });
  const settings = format === "csv" ? "format csv, header" : "format parquet, compression zstd";
  const { connection, close } = await openDuckDb();
  try {
    const rows = `select ${columns.join(", ")} from (${selectFiles(paths, manifest.columns)})`;
    await connection.run(`copy (${rows}) to ${literal(path)} (${settings})`);
  } finally {
    close();
  }
}
