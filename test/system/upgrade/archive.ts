/** A project as one small file: a zip that stores, under Brotli, which finds what `lago/` and the inbox repeat. */

import { createHash } from "node:crypto";
import fs from "node:fs";
import { dirname, join } from "node:path";
import { brotliCompressSync, brotliDecompressSync, constants } from "node:zlib";
import { unzipSync, zipSync } from "fflate";

const pathOf = (name) => join(import.meta.dirname, "format-1", `${name}.zip.br`);

export const digest = (bytes) => createHash("sha256").update(bytes).digest("hex");

export function filesUnder(dir) {
  return fs
    .readdirSync(dir, { recursive: true })
    .filter((path) => fs.statSync(join(dir, path)).isFile())
    .sort();
}

export function pack(dir, name) {
  const files = Object.fromEntries(filesUnder(dir).map((path) => [path, fs.readFileSync(join(dir, path))]));
  const zip = Buffer.from(zipSync(files, { level: 0, mtime: "2025-08-01" }));
  if (zip.includes(`${dirname(dir)}/`)) throw new Error(`${name} holds a path of this machine`);
  fs.writeFileSync(pathOf(name), brotliCompressSync(zip, { params: { [constants.BROTLI_PARAM_LGWIN]: 24 } }));
}

export function unpack(name, dir) {
  for (const [path, bytes] of Object.entries(unzipSync(brotliDecompressSync(fs.readFileSync(pathOf(name)))))) {
    fs.mkdirSync(dirname(join(dir, path)), { recursive: true });
    fs.writeFileSync(join(dir, path), bytes);
  }
}
