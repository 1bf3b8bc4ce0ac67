import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { CreateTableCommand, DynamoDBClient } from "@aws-sdk/client-dynamodb";
import { CreateBucketCommand, PutBucketVersioningCommand } from "@aws-sdk/client-s3";
import { awsClient } from "../../shared/base/aws/client.ts";
import { s3Client } from "../../shared/base/aws/s3.ts";
import { freePort, launch } from "./servers.ts";
import { python } from "./tools.ts";

/**
 * Starts moto, and points AWS_ENDPOINT_URL at it until `stop`. Make clients after this.
 * A state machine that moto executes calls other services at `callbackPort`: by default, moto itself.
 */
export async function startMoto({ callbackPort } = {}) {
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const args = [join(import.meta.dirname, "moto_server.py"), "-H", "127.0.0.1", "-p", String(port)];
  const server = await launch(python(), args, {
    env: {
      AWS_ENDPOINT_URL: `http://127.0.0.1:${callbackPort ?? port}`,
      MOTO_PORT: String(callbackPort ?? port),
      VALIDATE_LAMBDA_S3: "false",
    },
    ready: () => fetch(`${url}/moto-api/config`).then((reply) => reply.text()),
  });
  const before = process.env.AWS_ENDPOINT_URL;
  process.env.AWS_ENDPOINT_URL = url;
  return {
    port,
    url,
    output: server.output,
    async stop() {
      process.env.AWS_ENDPOINT_URL = before;
      await server.stop();
    },
  };
}

export async function makeBucket({ versioned = true } = {}) {
  const Bucket = `bucket-${randomUUID()}`;
  const s3 = s3Client();
  await s3.send(new CreateBucketCommand({ Bucket }));
  if (versioned) {
    await s3.send(new PutBucketVersioningCommand({ Bucket, VersioningConfiguration: { Status: "Enabled" } }));
  }
  return Bucket;
}

export const TABLE = {
  BillingMode: "PAY_PER_REQUEST",
  AttributeDefinitions: ["pk", "sk"].map((AttributeName) => ({ AttributeName, AttributeType: "S" })),
  KeySchema: [
    { AttributeName: "pk", KeyType: "HASH" },
    { AttributeName: "sk", KeyType: "RANGE" },
  ],
};

/** An empty bucket and table, as `awsPorts` takes them. */
export async function makeStorage() {
  const table = `table-${randomUUID()}`;
  await awsClient(DynamoDBClient).send(new CreateTableCommand({ TableName: table, ...TABLE }));
  return { bucket: await makeBucket(), table };
}
