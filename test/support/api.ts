import { onTestFinished, vi } from "vitest";
import { project } from "./project.ts";
import { serve } from "./servers.ts";

export const KEY = "s3cr3t+Key/42=";

/**
 * A vendor's API on loopback, until the test ends. `answer(request)` gives a body, `{ status, headers, body }`,
 * or undefined to stay silent. It can be replaced through `vendor.answer`.
 */
export async function vendorApi(answer) {
  const vendor = { answer, requests: [] };
  const server = await serve(({ url, headers }, response) => {
    const { pathname, searchParams } = new URL(url, server.url);
    const request = { url, path: pathname, query: Object.fromEntries(searchParams), headers, time: Date.now() };
    vendor.requests.push(request);
    const given = vendor.answer(request);
    const reply = typeof given === "string" || Buffer.isBuffer(given) ? { body: given } : given;
    if (reply) response.writeHead(reply.status ?? 200, reply.headers).end(reply.body);
  });
  onTestFinished(server.stop);
  return Object.assign(vendor, { url: server.url, take: () => vendor.requests.splice(0) });
}

/** A project with one dataset, `d`, of daily New York bars unless `keys` says otherwise. VENDOR_KEY holds `KEY`. */
export function apiProject(source, keys = {}) {
  vi.stubEnv("VENDOR_KEY", KEY);
  onTestFinished(() => vi.unstubAllEnvs());
  const own = project();
  own.change = (more) => {
    const dataset = { kind: "bars", interval: "1d", calendar: "XNYS", symbols: ["AAA"], ...keys, ...more };
    own.configure({ datasets: { d: { ...dataset, source: { rateLimit: "1000/s", ...source, ...more.source } } } });
  };
  own.change({});
  return own;
}
