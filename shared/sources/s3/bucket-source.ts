import { ListObjectsV2Command, ListObjectVersionsCommand, type ObjectVersion, type S3Client } from "@aws-sdk/client-s3";
import { statusOf } from "../../base/aws/client.ts";
import { bareETag, download, isNamed, objectContent, s3Client } from "../../base/aws/s3.ts";
import type { Content } from "../../base/content.ts";
import { chunksOf } from "../../base/content.ts";
import { RunError } from "../../base/errors.ts";
import { HELD, LIMITS } from "../../base/limits.ts";
import { spooled } from "../../base/spool.ts";
import { byteOrder } from "../../base/text.ts";
import type { Listed, Source } from "../../dataset/source.ts";
import { type Lister, type Page, type PageRequest, scan, type Version } from "./listing.ts";

export const INBOX_PREFIX = "entrada/";

const TRIES = 10;

/** Every version of what vendors put under `entrada/`. Needs `s3:ListBucketVersions`, `GetObject` and `GetObjectVersion`. */
export function inboxSource(Bucket: string, client: S3Client = s3Client()): Source {
  // Delete markers come in a list of their own, which is not read: removing a file changes nothing.
  async function list(request: PageRequest, KeyMarker?: string, VersionIdMarker?: string): Promise<Page> {
    const input = { Bucket, ...inputOf(request), KeyMarker, VersionIdMarker };
    const page = await client.send(new ListObjectVersionsCommand(input));
    const lastKey = page.NextKeyMarker!;
    const next = (): Promise<Page> => list(request, lastKey, page.NextVersionIdMarker || undefined);
    return { versions: (page.Versions ?? []).map(versionOf), rest: page.IsTruncated ? { lastKey, next } : undefined };
  }
  return sourceOver(list, client, Bucket, INBOX_PREFIX);
}

/** The present version of each object in someone else's bucket. Needs only `s3:ListBucket` and `GetObject`. */
export function bucketSource(Bucket: string, client: S3Client): Source {
  async function list(request: PageRequest, ContinuationToken?: string): Promise<Page> {
    const page = await client.send(new ListObjectsV2Command({ Bucket, ...inputOf(request), ContinuationToken }));
    const lasts = [page.Contents?.at(-1)?.Key ?? "", page.CommonPrefixes?.at(-1)?.Prefix ?? ""];
    const rest = { lastKey: lasts.sort(byteOrder)[1]!, next: () => list(request, page.NextContinuationToken) };
    return { versions: (page.Contents ?? []).map(versionOf), rest: page.IsTruncated ? rest : undefined };
  }
  return sourceOver(list, client, Bucket, "");
}

function inputOf({ prefix, shallow, limit }: PageRequest): { Prefix: string; Delimiter?: string; MaxKeys?: number } {
  return { Prefix: prefix, ...(shallow && { Delimiter: "/" }), ...(limit && { MaxKeys: limit }) };
}

function versionOf({ Key, VersionId, ETag, LastModified, Size }: Omit<ObjectVersion, "StorageClass">): Version {
  return { key: Key!, id: VersionId, etag: bareETag(ETag), modified: LastModified!.getTime(), size: Size! };
}

/** What the manifest records of a version. The time comes first, to place it among the others once it has expired. */
function tagOf({ modified, etag, id }: Version): string {
  return `${modified}:${etag}:${id ?? "null"}`;
}

/** Of one key's versions, newest first, those that came after the one tagged `after`. */
function laterThan(versions: Version[], after: string | undefined): Version[] {
  if (after === undefined) return versions;
  const position = versions.findIndex((version) => tagOf(version) === after);
  if (position >= 0) return versions.slice(0, position);
  // The recorded version is gone, so go by time. Versions expire oldest first, so one of the same second is later.
  // An object with no version id is later whatever its time, since a multipart upload is dated from when it began.
  const time = Number.parseInt(after, 10) || 0;
  return versions.filter(({ modified, id }, i) => modified >= time || (i === 0 && (id ?? "null") === "null"));
}

function sourceOver(list: Lister, client: S3Client, Bucket: string, root: string): Source {
  /** Newest first, and at least as far back as `after`. A key is listed before those that merely start with it. */
  async function versionsOf(key: string, after: string | undefined): Promise<Version[]> {
    const versions: Version[] = [];
    for (let page = await list({ prefix: key, limit: 100 }); ; page = await page.rest.next()) {
      const own = page.versions.filter((version) => version.key === key);
      versions.push(...own);
      if (page.rest?.lastKey !== key || own.some((version) => tagOf(version) === after)) return versions;
    }
  }

  return {
    async list({ prefixes, depth, wants }) {
      const query = { prefixes: prefixes.map((prefix) => root + prefix), depth: depth + root.split("/").length - 1 };
      const newest = new Map<string, Listed>();
      await scan(list, query, (version) => {
        const name = version.key.slice(root.length);
        if (newest.has(name) || version.key.endsWith("/") || !wants(name)) return;
        newest.set(name, { name, version: tagOf(version), size: version.size });
      });
      return [...newest.values()];
    },

    writtenAt: Number.parseInt,

    async next(name, after, temporary) {
      for (let tries = 0; tries < TRIES; tries++) {
        const waiting = laterThan(await versionsOf(root + name, after), after);
        const version = waiting.at(-1);
        if (!version) return undefined;
        const { key, id, etag, size } = version;
        try {
          const input = { Bucket, Key: key, VersionId: id, IfMatch: `"${etag}"` };
          const copy = async (): Promise<Content> =>
            size <= HELD.bytes
              ? (await download(client, input)).bytes
              : spooled(chunksOf(objectContent(client, input, size)), temporary, ["sha256"]);
          const bytes = size > LIMITS.fileBytes ? undefined : await copy();
          return { version: tagOf(version), size, bytes, more: waiting.length > 1 };
        } catch (error) {
          // Replaced or removed since it was listed.
          if (statusOf(error) !== 412 && !isNamed(error, "NoSuchKey", "NoSuchVersion")) throw error;
        }
      }
      throw new RunError(`${name} keeps changing while it is read. Run again when the vendor has finished writing it.`);
    },
  };
}
