/** The emulator is as strict as AWS where the other tests rely on it. */

import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { DynamoDBClient, ScanCommand } from "@aws-sdk/client-dynamodb";
import { GetObjectCommand, PutObjectCommand, S3Client } from "@aws-sdk/client-s3";
import { PublishCommand, SNSClient } from "@aws-sdk/client-sns";
import { expect, onTestFinished, test } from "vitest";
import { ROOT } from "../../support/cli.ts";
import { startEmulator } from "../../support/emulator/emulator.ts";
import { novaConfig } from "../../support/emulator/nova.ts";
import { project } from "../../support/project.ts";
import { python } from "../../support/tools.ts";

test("a request that the role does not allow is refused, and has no effect", async () => {
  const emulator = await startEmulator();
  onTestFinished(emulator.stop);
  const stack = await emulator.deploy(project(novaConfig()).file);
  const [Bucket, TableName, TopicArn] = ["Bucket", "Table", "Topic"].map((key) =>
    stack.fill(stack.template.Outputs[key].Value),
  );
  const answer = (Client, command) =>
    new Client({ ...stack.handlers.fetch.role, forcePathStyle: true }).send(command).then(
      () => "done",
      ({ name }) => name,
    );

  expect(await answer(S3Client, new PutObjectCommand({ Bucket, Key: "crudo/x", Body: "x" }))).toBe("done");
  expect(await answer(S3Client, new GetObjectCommand({ Bucket, Key: "entrada/x" }))).toBe("NoSuchKey");
  expect(await answer(S3Client, new PutObjectCommand({ Bucket, Key: "lago/x", Body: "x" }))).toBe("AccessDenied");
  expect(await answer(DynamoDBClient, new ScanCommand({ TableName }))).toBe("AccessDeniedException");
  expect(await answer(SNSClient, new PublishCommand({ TopicArn, Message: "x" }))).toBe("AuthorizationErrorException");
  expect([await stack.bytes("lago"), stack.alerts(), stack.denied().length]).toEqual([{}, [], 3]);
});

test("moto may reach only loopback", () => {
  // Raising the audit events by hand calls no socket.
  const trial = `
import runpy, sys
runpy.run_path(sys.argv[1])
for host in ("127.0.0.1", "vendor.invalid"):
    for event in (("socket.getaddrinfo", host, 443, 0, 0, 0), ("socket.connect", None, (host, 443))):
        try:
            sys.audit(*event)
            print("allowed")
        except PermissionError:
            print("refused")`;
  const seen = execFileSync(python(), ["-c", trial, join(ROOT, "test/support/moto_server.py")], { encoding: "utf8" });
  expect(seen).toBe("allowed\nallowed\nrefused\nrefused\n");
});
