/** The S3 code that the lake's store and the vendors' buckets both use. */

import { GetObjectCommand, type GetObjectCommandInput, S3Client, type S3ClientConfig } from "@aws-sdk/client-s3";
import pRetry from "p-retry";
import type { Seekable } from "../content.ts";
import { ChangedWhileRead } from "../content.ts";
import { HELD } from "../limits.ts";
import { awsClient } from "./client.ts";

export function s3Client(options: S3ClientConfig = {}): S3Client {
  // Emulators and most other providers have no host name for each bucket.
  const forcePathStyle = Boolean(options.endpoint ?? process.env.AWS_ENDPOINT_URL_S3 ?? process.env.AWS_ENDPOINT_URL);
  return awsClient(S3Client, { forcePathStyle, ...options });
}

export function isNamed(error: unknown, ...names: string[]): boolean {
  return names.includes((error as Error).name);
}

export function bareETag(etag: string | undefined): string {
  return etag?.replaceAll('"', "") ?? "";
}

/** Of an object, or of the range that was asked for. `size` and `etag` are those of the whole. */
export interface Downloaded {
  bytes: Uint8Array;
  size: number;
  etag: string | undefined;
}

/** The SDK retries a request, but not a body that breaks off. */
export function download(client: S3Client, input: GetObjectCommandInput): Promise<Downloaded> {
  async function read(): Promise<Downloaded> {
    const { Body, ContentRange, ETag } = await client.send(new GetObjectCommand(input));
    const bytes = await Body!.transformToByteArray();
    return { bytes, size: Number(ContentRange?.split("/")[1] ?? bytes.length), etag: ETag };
  }
  return pRetry(read, {
    retries: 3,
    minTimeout: 100,
    shouldRetry: ({ error }) => (error as NodeJS.ErrnoException).code === "ECONNRESET",
  });
}

/** A large object, fetched in pieces. While they are read in order, the next is on its way. `first` is its first piece. */
export function objectContent(
  client: S3Client,
  input: GetObjectCommandInput,
  size: number,
  first?: Uint8Array,
): Seekable {
  const length = HELD.bytes;
  let pieces = new Map(first ? [[0, Promise.resolve(first)]] : []);
  function fetch(nth: number): Promise<Uint8Array> {
    const Range = `bytes=${nth * length}-${Math.min(size, (nth + 1) * length) - 1}`;
    const piece = download(client, { ...input, Range }).then(({ bytes }) => bytes);
    piece.catch(() => {}); // it may never be asked for
    return piece;
  }
  function pieceAt(nth: number): Promise<Uint8Array> {
    const isInOrder = pieces.has(nth) || pieces.has(nth - 1);
    const wanted = isInOrder && (nth + 1) * length < size ? [nth, nth + 1] : [nth];
    // A Parquet reader steps back a little now and then.
    if (pieces.has(nth - 1)) wanted.push(nth - 1);
    pieces = new Map(wanted.map((own) => [own, pieces.get(own) ?? fetch(own)]));
    return pieces.get(nth)!;
  }
  async function read(into: Uint8Array, offset: number): Promise<void> {
    for (let filled = 0; filled < into.length; ) {
      const [nth, within] = [Math.floor((offset + filled) / length), (offset + filled) % length];
      const bytes = (await pieceAt(nth)).subarray(within, within + into.length - filled);
      if (bytes.length === 0) throw new ChangedWhileRead(input.Key!);
      into.set(bytes, filled);
      filled += bytes.length;
    }
  }
  return { size, read };
}
