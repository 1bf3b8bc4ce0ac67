import { DeleteObjectCommand, PutObjectCommand } from "@aws-sdk/client-s3";
import { afterAll, describe } from "vitest";
import { s3Client } from "../../../shared/base/aws/s3.ts";
import { awsPorts } from "../../../shared/hosts/aws/ports.ts";
import { bucketSource, inboxSource } from "../../../shared/sources/s3/bucket-source.ts";
import { manifestContract, sourceContract, storeContract } from "../../support/contract.ts";
import { makeBucket, makeStorage, startMoto } from "../../support/moto.ts";

const moto = await startMoto();
afterAll(moto.stop);

manifestContract(async () => awsPorts(await makeStorage()).manifest);
storeContract(async () => awsPorts(await makeStorage()).store);

describe.each([
  ["the inbox", inboxSource, "entrada/", true],
  ["an inbox without versions", inboxSource, "entrada/", false],
  ["a vendor's bucket", bucketSource, "", false],
])("%s", (_, sourceOf, root, versioned) => {
  sourceContract(
    async () => {
      const [s3, Bucket] = [s3Client(), await makeBucket({ versioned })];
      return {
        source: sourceOf(Bucket, s3),
        put: (name, text) => s3.send(new PutObjectCommand({ Bucket, Key: root + name, Body: Buffer.from(text) })),
        remove: (name) => s3.send(new DeleteObjectCommand({ Bucket, Key: root + name })),
      };
    },
    { versioned },
  );
});
