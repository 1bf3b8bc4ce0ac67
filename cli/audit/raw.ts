import { createHash, randomUUID } from "node:crypto";
import fs from "node:fs";
import { dirname, resolve, sep } from "node:path";
import { pipeline } from "node:stream/promises";
import { ChangedWhileRead, type Content, ownChunksOf } from "../../shared/base/content.ts";
import { UsageError } from "../../shared/base/errors.ts";
import { openByHash } from "../../shared/history/raw.ts";
import { withLake } from "../open.ts";
import type { CommonOptions } from "../options.ts";
import { terminal, write } from "../terminal.ts";

export function rawCommand(dataset: string, sha256: string, options: CommonOptions & { out?: string }): Promise<void> {
  const file = options.out === undefined ? undefined : resolve(options.out);
  if (!file && terminal().stdout.isTTY) {
    throw new UsageError("A vendor's bytes could upset the terminal. Give --out FILE, or redirect the output.");
  }
  return withLake({ ...options, readOnly: true }, async (lake) => {
    if (file?.startsWith(resolve(lake.config.lake) + sep)) {
      throw new UsageError(`${file} is inside the lake. Choose another place.`);
    }
    if (file && fs.statSync(file, { throwIfNoEntry: false })?.isFile() === false) {
      throw new UsageError(`${file} is not a file. Give the path of the file to write.`);
    }
    const chunks = checkedChunks(await openByHash(lake, dataset, sha256), sha256.toLowerCase());
    if (file) return writeWhole(file, chunks);
    for await (const chunk of chunks) await write(chunk);
  });
}

/** What is handed out comes from a second reading, which is checked like the first. */
async function* checkedChunks(content: Content, sha256: string): AsyncIterable<Buffer> {
  const hash = createHash("sha256");
  for await (const chunk of ownChunksOf(content)) {
    hash.update(chunk);
    yield chunk;
  }
  if (hash.digest("hex") !== sha256) throw new ChangedWhileRead("The delivery");
}

/** The file is whole or is not there. */
async function writeWhole(file: string, chunks: AsyncIterable<Buffer>): Promise<void> {
  const draft = `${file}.${randomUUID()}.tmp`;
  fs.mkdirSync(dirname(file), { recursive: true });
  try {
    await pipeline(chunks, fs.createWriteStream(draft));
    fs.renameSync(draft, file);
  } finally {
    fs.rmSync(draft, { force: true });
  }
}
