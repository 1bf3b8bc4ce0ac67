/** The S3 code that the lake's store and the vendors' buckets both use. */

import { GetObjectCommand, type GetObjectCommandInput, S3Client, type S3ClientConfig } from "@aws-sdk/client-s3";
import pRetry from "p-retry";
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

/** The SDK retries a request, but not a body that breaks off. */
export function download(client: S3Client, input: GetObjectCommandInput): Promise<Uint8Array> {
  const read = async (): Promise<Uint8Array> =>
    (await client.send(new GetObjectCommand(input))).Body!.transformToByteArray();
  return pRetry(read, {
    retries: 3,
    minTimeout: 100,
    shouldRetry: ({ error }) => (error as NodeJS.ErrnoException).code === "ECONNRESET",
  });
}
