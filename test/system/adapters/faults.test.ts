/** What AWS does under load and moto never does, put in by a proxy between them. */

import { afterAll, expect, onTestFinished, test, vi } from "vitest";
import { awsPorts } from "../../../shared/hosts/aws/ports.ts";
import { commit } from "../../../shared/store/commit.ts";
import { entry } from "../../support/contract.ts";
import { makeStorage, startMoto } from "../../support/moto.ts";
import { proxy } from "../../support/servers.ts";

const moto = await startMoto();
afterAll(moto.stop);

/** Ports whose next requests of one action meet the faults given to `plant`, in order. */
async function faultyPorts() {
  const storage = await makeStorage();
  const planted = new Map();
  const seen = [];
  const front = await proxy(moto.url, (request, forward) => {
    const action = request.headers["x-amz-target"]?.split(".")[1] ?? request.method;
    seen.push({ action, ...request });
    return planted.get(action)?.shift()?.(forward, request) ?? forward();
  });
  vi.stubEnv("AWS_ENDPOINT_URL", front.url);
  onTestFinished(async () => {
    vi.unstubAllEnvs();
    await front.stop();
    expect([...planted.values()].flat()).toEqual([]);
  });
  return { ...awsPorts(storage), ...storage, seen, plant: (action, ...faults) => planted.set(action, faults) };
}

const json = (status, value) => ({ status, body: JSON.stringify(value) });
const failing = (name, more) => () => json(400, { __type: `com.amazonaws.dynamodb.v20120810#${name}`, ...more });
const cancelled = (Code) =>
  failing("TransactionCanceledException", { CancellationReasons: [{ Code: "None" }, { Code }] });
const s3Error = (status, code) => () => ({ status, body: `<Error><Code>${code}</Code><Message>No</Message></Error>` });
const loseReply = (forward) => forward().then(() => null);

test("an append outlasts conflicts and throttling", async () => {
  const { manifest, plant } = await faultyPorts();
  plant(
    "TransactWriteItems",
    cancelled("TransactionConflict"),
    cancelled("ThrottlingError"),
    failing("TransactionInProgressException"),
    failing("ProvisionedThroughputExceededException"),
  );
  expect(await manifest.append([entry("a", 1)])).toEqual([true]);
  expect(await manifest.list("log")).toEqual([entry("a", 1)]);
});

test("an append that is refused for another reason is not taken for a lost race", async () => {
  const { manifest, plant } = await faultyPorts();
  plant("TransactWriteItems", cancelled("ValidationError"));
  await expect(manifest.append([entry("a", 1)])).rejects.toThrow();
});

test("a commit whose reply is lost lands once", async () => {
  const ports = await faultyPorts();
  ports.plant("TransactWriteItems", loseReply);
  expect(await commit(ports, "log", ["a"], async () => ["body"])).toHaveLength(1);
  expect(await ports.manifest.list("log")).toMatchObject([{ seq: 1 }]);
});

test("unprocessed keys are asked for again", async () => {
  const { manifest, plant } = await faultyPorts();
  await manifest.append([entry("a", 1), entry("b", 1)]);
  const none = (_, { body }) => json(200, { Responses: {}, UnprocessedKeys: JSON.parse(body).RequestItems });
  plant("BatchGetItem", none, none);
  expect(await manifest.heads("log", ["b", "c", "a"])).toEqual([entry("b", 1), undefined, entry("a", 1)]);
});

test("a history waits for an entry whose head shows already", async () => {
  const { manifest, plant } = await faultyPorts();
  await manifest.append([entry("a", 1)]);
  plant("BatchGetItem", () => json(200, { Responses: {} }));
  expect(await manifest.history("log", [{ name: "a", after: 0, upTo: 1 }])).toEqual([[entry("a", 1)]]);
});

test("every read is consistent, and every write a put", async () => {
  const { manifest, seen, table } = await faultyPorts();
  await manifest.append([entry("a", 1)]);
  await manifest.list("log");
  await manifest.history("log", [{ name: "a", after: 0, upTo: 99 }]);
  const bodies = (wanted) => seen.filter(({ action }) => action === wanted).map(({ body }) => JSON.parse(body));
  const reads = [...bodies("Query"), ...bodies("BatchGetItem").map(({ RequestItems }) => RequestItems[table])];
  expect(reads.map(({ ConsistentRead }) => ConsistentRead)).toEqual(Array(seen.length - 1).fill(true));
  expect(bodies("TransactWriteItems")[0].TransactItems.flatMap(Object.keys)).toEqual(["Put", "Put"]);
});

test("a swap that meets another, or loses its reply, is for the caller to look at again", async () => {
  const { store, plant, seen } = await faultyPorts();
  const change = { key: "lago/a", bytes: Buffer.from("A"), expect: undefined };
  plant("PUT", s3Error(409, "ConditionalRequestConflict"), s3Error(503, "SlowDown"), loseReply);
  expect([await store.replace([change]), await store.get("lago/a")]).toEqual([[false], undefined]);
  expect([await store.replace([change]), String.fromCharCode(...(await store.get("lago/a")))]).toEqual([[false], "A"]);
  expect(seen[0].headers["x-amz-server-side-encryption"]).toBe("AES256");
});

test("a download that breaks off starts again", async () => {
  const { store, plant } = await faultyPorts();
  await store.put([{ key: "crudo/a", bytes: Buffer.from("whole") }]);
  plant("GET", () => ({ headers: { "content-length": "5", connection: "close" }, body: "wh" }));
  expect(Buffer.from(await store.get("crudo/a")).toString()).toBe("whole");
});

test("a forbidden object or a missing bucket is not taken for a missing object", async () => {
  const { store, plant } = await faultyPorts();
  plant("GET", s3Error(403, "AccessDenied"), s3Error(404, "NoSuchBucket"));
  await expect(store.get("crudo/a")).rejects.toThrow(/^S3 GetObject is not allowed/);
  await expect(store.get("crudo/a")).rejects.toMatchObject({ name: "NoSuchBucket" });
});

test("a file past the size limit is not downloaded", async () => {
  const { store, source, plant, seen } = await faultyPorts();
  await store.put([{ key: "entrada/a.csv", bytes: Buffer.from("A") }]);
  plant("GET", async (forward) => ({
    body: String((await forward()).body).replace("<Size>1<", `<Size>${2 ** 32 + 1}<`),
  }));
  const inbox = source("d", { source: { type: "files" } });
  expect(await inbox.next("a.csv", undefined)).toMatchObject({ size: 2 ** 32 + 1, bytes: undefined });
  expect(seen.map(({ action }) => action)).toEqual(["PUT", "GET"]);
});
