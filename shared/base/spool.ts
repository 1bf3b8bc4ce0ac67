import { createHash } from "node:crypto";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { promisify } from "node:util";
import { type Content, readFully, type Seekable } from "./content.ts";
import { discard, temporaryPath, writeFailure } from "./files.ts";
import { HELD } from "./limits.ts";

const writeFile = promisify(fs.writeFile);

const open = new Set<Spool>();

/** For a process that outlives its jobs: frees what one that failed has left. */
export function discardSpools(): void {
  for (const spool of open) spool.discard();
}

/** Bytes that are written once, in order. They stay in memory while they are few, and then go to a temporary file. */
export class Spool {
  size = 0;
  private held: Buffer[] = [];
  private fd: number | undefined;
  private path: string | undefined;
  private readonly folder: string | undefined;

  /** In a lake's own `folder` the file has a name, so that it can be moved into place. Elsewhere no crash can leave it. */
  constructor(folder?: string) {
    this.folder = folder;
  }

  append(bytes: Uint8Array): void {
    this.size += bytes.length;
    if (this.fd === undefined && this.size <= HELD.bytes) this.held.push(Buffer.from(bytes));
    else this.write([...this.held.splice(0), bytes]);
  }

  /** Writes on another thread, where it can. Nothing else may be done with the spool or the bytes until it has ended. */
  async appendAside(bytes: Uint8Array): Promise<void> {
    if (this.fd === undefined) return this.append(bytes);
    this.size += bytes.length;
    await writeFile(this.fd, bytes).catch((error) => this.fail(error));
  }

  read(into: Uint8Array, offset: number): void {
    if (this.fd === undefined) this.write(this.held.splice(0));
    readFully(this.fd!, into, offset, "A temporary file");
  }

  finish(): Content {
    if (this.fd === undefined) return this.held.length === 1 ? this.held[0]! : Buffer.concat(this.held);
    const { size, path } = this;
    return { size, path, read: async (into, offset) => this.read(into, offset), discard: () => this.discard() };
  }

  discard(): void {
    if (open.delete(this)) fs.closeSync(this.fd!);
    if (this.path) discard([this.path]);
    this.held = [];
  }

  private write(pieces: Uint8Array[]): void {
    try {
      if (this.fd === undefined) {
        if (this.folder) fs.mkdirSync(this.folder, { recursive: true });
        const path = temporaryPath(this.folder ?? tmpdir());
        this.fd = fs.openSync(path, "wx+", this.folder ? 0o666 : 0o600);
        open.add(this);
        if (this.folder) this.path = path;
        else fs.rmSync(path);
      }
      for (const piece of pieces) fs.writeFileSync(this.fd, piece);
    } catch (error) {
      this.fail(error);
    }
  }

  private fail(error: unknown): never {
    this.discard();
    throw writeFailure(this.folder ?? tmpdir(), error);
  }
}

/** Keeps what `chunks` gives. If it goes to disk, the `hashes` are taken on the way. */
export async function spooled(
  chunks: AsyncIterable<Uint8Array>,
  folder: string | undefined,
  hashes: ("sha256" | "md5")[] = [],
): Promise<Content> {
  const spool = new Spool(folder);
  const running = hashes.map((name) => [name, createHash(name)] as const);
  try {
    for await (const chunk of chunks) {
      const written = spool.appendAside(chunk);
      for (const [, hash] of running) hash.update(chunk);
      await written;
    }
  } catch (error) {
    spool.discard();
    throw error;
  }
  const content = spool.finish();
  if (content instanceof Uint8Array) return content;
  for (const [name, hash] of running) (content as Seekable)[name] = hash.digest("hex");
  return content;
}
