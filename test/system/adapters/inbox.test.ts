import { setTimeout as sleep } from "node:timers/promises";
import { DeleteObjectCommand, PutObjectCommand } from "@aws-sdk/client-s3";
import { afterAll, expect, test } from "vitest";
import { s3Client } from "../../../shared/base/aws/s3.ts";
import { inboxSource } from "../../../shared/sources/s3/bucket-source.ts";
import { drain, EVERYTHING } from "../../support/contract.ts";
import { makeBucket, startMoto } from "../../support/moto.ts";

const moto = await startMoto();
afterAll(moto.stop);

async function inbox() {
  const [s3, Bucket, Key] = [s3Client(), await makeBucket(), "entrada/a.csv"];
  const source = inboxSource(Bucket, s3);
  return {
    source,
    put: async (text) => (await s3.send(new PutObjectCommand({ Bucket, Key, Body: Buffer.from(text) }))).VersionId,
    remove: (VersionId) => s3.send(new DeleteObjectCommand({ Bucket, Key, VersionId })),
    after: async (version) => (await drain(source, "a.csv", version)).map(({ text }) => text),
  };
}

test("versions under a delete marker are found", async () => {
  const { source, put, remove, after } = await inbox();
  await put("A");
  await remove();
  await put("B");
  await remove();
  expect(await after()).toEqual(["A", "B"]);
  expect(await source.list(EVERYTHING)).toMatchObject([{ version: (await drain(source, "a.csv"))[1].version }]);
});

test("when the recorded version has expired, those of the same second follow it", async () => {
  const { source, put, remove, after } = await inbox();
  await sleep(1000 - (Date.now() % 1000));
  const first = await put("A");
  const { version } = await source.next("a.csv", undefined);
  await put("B");
  await put("C");
  await remove(first);
  expect(await after(version)).toEqual(["B", "C"]);
});

test("removing the recorded version does not bring an older one back", async () => {
  const { source, put, remove, after } = await inbox();
  await put("A");
  await sleep(1100);
  const second = await put("B");
  const [{ version }] = await source.list(EVERYTHING);
  await remove(second);
  expect(await after(version)).toEqual([]);
});

test("more versions than a page come oldest first", async () => {
  const { put, after } = await inbox();
  const texts = Array.from({ length: 105 }, (_, i) => String(i));
  for (const text of texts) await put(text);
  expect(await after()).toEqual(texts);
});
