import { inspect } from "node:util";
import { gzipSync } from "node:zlib";
import { expect, test, vi } from "vitest";
import { parseConfig } from "../../../shared/config/load.ts";
import { KEY, vendorApi } from "../../support/api.ts";
import { failureOf, history, httpLake } from "./support.ts";

/** The part of the key that no escaping changes. */
const TRACE = /s3cr3t/i;
const ECHO = [KEY, encodeURIComponent(KEY), KEY.replace("/", "\\/"), KEY.replace("+", "&#43;")].join(" ");
const stored = (lake) => Object.values(lake.bytes("")).join("");

test.each([
  ["plain", Buffer.from],
  ["compressed", gzipSync],
])("a key that a %s reply echoes is stored nowhere", async (_, pack) => {
  const { vendor, lake } = await httpLake({ answer: (request) => pack(`# for ${ECHO}\n${history(request)}`) });
  expect((await lake.run()).d.loaded).toBe(3);
  expect(vendor.requests[0].query.apikey).toBe(KEY);
  expect(String(Object.values(lake.bytes("crudo")))).toContain("# for REDACTED REDACTED REDACTED REDACTED\n");
  expect(stored(lake)).not.toMatch(TRACE);
});

test.each([200, 400, 401, 500])("a key that a refusal with status %i echoes is in no error", async (status) => {
  const { lake } = await httpLake({ answer: () => ({ status, body: `Invalid API key ${ECHO.repeat(9)}` }) });
  const error = await lake.run().catch((error) => error);
  expect(error.message).toContain("Invalid API key REDACTED");
  expect(inspect(error) + stored(lake)).not.toMatch(TRACE);
});

async function redirected(locationOf) {
  const other = await vendorApi(() => history({ query: { s: "AAA", from: "2025-06-16", to: "2025-06-18" } }));
  const { vendor, lake } = await httpLake({ source: { headers: { "X-Api-Key": "{key}" } } });
  vendor.answer = (request) =>
    request.path === "/moved" ? history(request) : { status: 302, headers: { location: locationOf(other, request) } };
  return { other, vendor, lake };
}

test("a redirect within the vendor keeps the headers", async () => {
  const { vendor, lake } = await redirected((_, { url }) => url.replace("/bars", "/moved"));
  expect((await lake.run()).d.loaded).toBe(3);
  expect(vendor.requests[1].headers["x-api-key"]).toBe(KEY);
});

test("a redirect elsewhere is followed without them", async () => {
  const { other, lake } = await redirected((other) => `${other.url}/file.csv`);
  expect((await lake.run()).d.loaded).toBe(3);
  expect(JSON.stringify(other.requests)).not.toMatch(TRACE);
});

test("a redirect that would take the key elsewhere is not followed", async () => {
  const { other, lake } = await redirected((other, { url }) => other.url + url);
  expect(await failureOf(lake.run())).toContain(`it redirects to ${other.url}, which would be told the key`);
  expect(other.requests).toEqual([]);
});

test("a loop of redirects ends", async () => {
  const { lake } = await redirected((_, { url }) => url);
  expect(await failureOf(lake.run())).toContain("redirects more than 5 times");
});

test("a missing key is named before any request", async () => {
  const { vendor, lake } = await httpLake();
  vi.stubEnv("VENDOR_KEY", "");
  expect(await failureOf(lake.run())).toMatch(/^UsageError: There is no API key.* VENDOR_KEY/);
  expect(vendor.requests).toEqual([]);
});

const url = "https://vendor.example/{symbol}";
const s3 = { type: "s3", bucket: "vendor", path: "{symbol}.csv" };

test.each([
  [{ url: `${url}?apikey=s3cr3t` }, "has a key in url, as apikey"],
  [{ url: "https://me:s3cr3t@vendor.example/" }, "has a user or password"],
  [{ url, headers: { Authorization: "Bearer s3cr3t" } }, "has a key in the header Authorization"],
  [{ url, key: "s3cr3t" }, "is an unknown key"],
  [{ url: "http://vendor.example/?k={key}", keyEnv: "K" }, "would send its key unencrypted"],
  [{ url: `${url}?k={key}` }, "say where it is kept"],
  [{ url, keyEnv: "K" }, "never sends it"],
  [{ url, headers: { Accept: "a\r\nb: c" } }, "one line of ASCII"],
  [{ url: "https://{symbol}.example/" }, "a fixed host"],
  [{ url: "file:///prices.csv" }, "starts with https://"],
  [{ url: `${url}/{date}` }, "has an unknown {…}"],
  [{ url: `${url}/{to}` }, "needs {from}"],
  [{ url: `${url}/{dd}` }, "has part of a date"],
  [{ url, window: "1y" }, "needs {from} and {to}"],
  [{ url }, "list them under symbols", { symbols: undefined }],
  [{ type: "stooq" }, "gives only daily bars", { interval: "5m" }],
  [{ type: "stooq" }, "set prices: adjusted", { prices: "raw" }],
  [{ type: "fmp", baseUrl: "https://vendor.example/?a=b" }, "with no query"],
  [{ type: "fmp", window: "all" }, "cannot have this window"],
  [{ type: "fmp" }, "set prices: raw", { kind: "actions", interval: undefined, prices: "split-adjusted" }],
  [{ type: "fmp", only: "splits" }, "of kind actions"],
  [{ ...s3, secretAccessKey: "s3cr3t" }, "is an unknown key"],
  [{ ...s3, accessKeyEnv: "K" }, "needs both"],
  [{ ...s3, path: "s3://vendor/a.csv" }, "within the bucket"],
])("the source %j is refused: %s", async (source, words, keys) => {
  const d = { kind: "bars", interval: "1d", calendar: "XNYS", start: "2025-06-16", symbols: ["A"], ...keys };
  const text = JSON.stringify({ datasets: { d: { ...d, source: { type: "http", ...source } } } });
  const failure = await failureOf(Promise.resolve().then(() => parseConfig(text, "barlake.yaml")));
  expect(failure).toContain(words);
  expect(failure).not.toMatch(TRACE);
});
