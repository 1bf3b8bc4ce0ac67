import { Readable } from "node:stream";
import {
  DeleteObjectCommand,
  HeadObjectCommand,
  PutObjectCommand,
  paginateListObjectsV2,
  type S3Client,
} from "@aws-sdk/client-s3";
import pMap from "p-map";
import pRetry, { AbortError } from "p-retry";
import { REQUESTS_IN_FLIGHT, statusOf } from "../../base/aws/client.ts";
import { bareETag, download, isNamed, objectContent, s3Client } from "../../base/aws/s3.ts";
import { ChangedWhileRead, hashOf, ownChunksOf, release, type Seekable } from "../../base/content.ts";
import { HELD } from "../../base/limits.ts";
import { byteOrder } from "../../base/text.ts";
import type { Replacement, Store, StoredObject } from "../../store/ports.ts";

const BOUNDED = { concurrency: REQUESTS_IN_FLIGHT };

const COMPARED = /^(lago|indice|iceberg)\//;
const KEPT_FOR_EVER = /^(crudo|historial|manifiesto|modelos)\//;

/** A stream that stalls if a read fails. The SDK would throw its error where nothing can catch it. */
function bodyOf(content: Seekable, onFailure: (error: Error) => void): Readable {
  async function* chunks(): AsyncIterable<Buffer> {
    try {
      yield* ownChunksOf(content);
    } catch (error) {
      onFailure(error as Error);
      await new Promise(() => {});
    }
  }
  return Readable.from(chunks(), { objectMode: false });
}

/** The store as a bucket. Reading needs `s3:ListBucket` too, without which a missing key reads as forbidden. */
export function s3Store(Bucket: string, client: S3Client = s3Client(), kmsKey?: string): Store {
  const encryption = kmsKey
    ? { ServerSideEncryption: "aws:kms" as const, SSEKMSKeyId: kmsKey, BucketKeyEnabled: true }
    : { ServerSideEncryption: "AES256" as const };

  /** In one part, for only then is the ETag the MD5. Under a KMS key it never is, and `md5` is kept beside the object. */
  async function put({ key, bytes, md5 }: StoredObject & Pick<Replacement, "md5">, condition = {}): Promise<void> {
    const noted = kmsKey && COMPARED.test(key) && { Metadata: { md5: md5 ?? (await hashOf(bytes, "md5")) } };
    const input = { Bucket, Key: key, ...encryption, ...noted, ...condition };
    // Another conditional write of the key is under way, and may yet fail. A swap leaves that to its caller.
    const isRacing = (error: Error): boolean => statusOf(error) === 409 && KEPT_FOR_EVER.test(key);
    if (bytes instanceof Uint8Array) {
      const send = (): Promise<unknown> => client.send(new PutObjectCommand({ ...input, Body: bytes }));
      return void (await pRetry(send, { retries: 3, minTimeout: 200, shouldRetry: ({ error }) => isRacing(error) }));
    }
    const send = (): Promise<unknown> => {
      const abort = new AbortController();
      return new Promise((resolve, reject) => {
        const Body = bodyOf(bytes, (error) => reject(new AbortError(error)));
        const request = new PutObjectCommand({ ...input, Body, ContentLength: bytes.size });
        client.send(request, { abortSignal: abort.signal }).then(resolve, reject);
      }).finally(() => abort.abort());
    };
    // The SDK cannot send a stream twice.
    const shouldRetry = ({ error }: { error: Error }): boolean => (statusOf(error) ?? 500) >= 500 || isRacing(error);
    await pRetry(send, { retries: 3, minTimeout: 200, shouldRetry }).finally(() => release(bytes));
  }

  /** A second put of a key that holds its content's hash would only leave a spare version, for ever. */
  async function putOnce(object: StoredObject): Promise<void> {
    if (object.mends || !KEPT_FOR_EVER.test(object.key)) return put(object);
    await put(object, { IfNoneMatch: "*" }).catch((error) => {
      if (statusOf(error) !== 412) throw error;
    });
  }

  /** Undefined if it is gone. */
  async function head(Key: string): Promise<{ md5: string; etag: string } | undefined> {
    const found = await client.send(new HeadObjectCommand({ Bucket, Key })).catch((error) => {
      if (statusOf(error) !== 404) throw error;
    });
    return found ? { md5: found.Metadata?.md5 ?? bareETag(found.ETag), etag: found.ETag! } : undefined;
  }

  /** Of listed objects, whose `md5` is their ETag. */
  async function withMd5s(listed: { key: string; md5: string }[]): Promise<{ key: string; md5: string }[]> {
    if (!kmsKey) return listed;
    const heads = await pMap(listed, ({ key }) => head(key), BOUNDED);
    return listed.flatMap(({ key }, i) => (heads[i] ? { key, md5: heads[i].md5 } : []));
  }

  async function list(
    Prefix: string,
    range?: { first: string; last: string },
  ): Promise<{ key: string; md5: string }[]> {
    const objects: { key: string; md5: string }[] = [];
    for await (const page of paginateListObjectsV2(
      { client },
      { Bucket, Prefix, StartAfter: range?.first.slice(0, -1) },
    )) {
      // The console makes an empty object to stand for a folder.
      for (const { Key, ETag } of page.Contents ?? []) {
        if (!Key!.endsWith("/")) objects.push({ key: Key!, md5: bareETag(ETag) });
      }
      if (range && byteOrder(objects.at(-1)?.key ?? "", range.last) >= 0) break;
    }
    return objects;
  }

  async function swap({ key, bytes, md5, expect }: Replacement): Promise<boolean> {
    const now = kmsKey && expect !== undefined ? await head(key) : undefined;
    if (kmsKey && now?.md5 !== expect) return false;
    const condition = expect === undefined ? { IfNoneMatch: "*" } : { IfMatch: now?.etag ?? `"${expect}"` };
    try {
      if (bytes) await put({ key, bytes, md5 }, condition);
      else if (!now && (await list(key)).find((object) => object.key === key)?.md5 !== expect) return false;
      else if (expect) await client.send(new DeleteObjectCommand({ Bucket, Key: key, ...condition }));
      return true;
    } catch (error) {
      // It has changed, is being changed, or is gone. The caller looks again.
      if (statusOf(error) === 412 || statusOf(error) === 409 || isNamed(error, "NoSuchKey")) return false;
      throw error;
    }
  }

  return {
    async get(Key, range) {
      // HTTP has no empty range.
      const Range = range && `bytes=${range.offset}-${range.offset + Math.max(range.length, 1) - 1}`;
      try {
        return (await download(client, { Bucket, Key, Range })).bytes.subarray(0, range?.length);
      } catch (error) {
        if (isNamed(error, "NoSuchKey")) return undefined;
        if (isNamed(error, "InvalidRange")) return new Uint8Array();
        throw error;
      }
    },

    async open(Key) {
      try {
        const { bytes, size, etag } = await download(client, { Bucket, Key, Range: `bytes=0-${HELD.bytes - 1}` });
        if (size === bytes.length) return bytes;
        const content = objectContent(client, { Bucket, Key, IfMatch: etag }, size, bytes);
        const isReplaced = (error: unknown): boolean => statusOf(error) === 412 || isNamed(error, "NoSuchKey");
        return {
          size,
          read: (into: Uint8Array, offset: number) =>
            content
              .read(into, offset)
              .catch((error) => Promise.reject(isReplaced(error) ? new ChangedWhileRead(Key) : error)),
        };
      } catch (error) {
        if (isNamed(error, "NoSuchKey")) return undefined;
        if (isNamed(error, "InvalidRange")) return new Uint8Array();
        throw error;
      }
    },

    put: async (objects) => void (await pMap(objects, putOnce, BOUNDED)),

    list: async (prefix) => withMd5s(await list(prefix)),

    // One listing answers for a thousand keys.
    async md5s(keys) {
      if (keys.length === 0) return [];
      const sorted = keys.toSorted(byteOrder);
      const [first, last] = [sorted[0]!, sorted.at(-1)!];
      let shared = 0;
      while (shared < first.length && first[shared] === last[shared]) shared++;
      const wanted = new Set(keys);
      const listed = (await list(first.slice(0, shared), { first, last })).filter(({ key }) => wanted.has(key));
      const found = new Map((await withMd5s(listed)).map(({ key, md5 }) => [key, md5]));
      return keys.map((key) => found.get(key));
    },
    replace: (changes) => pMap(changes, swap, BOUNDED),
  };
}
