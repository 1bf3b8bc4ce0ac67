/** The guard on the tests' connections. Each trial stubs the layer beneath it, so a broken guard sends nothing. */

import { execFileSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { Worker } from "node:worker_threads";
import { describe, expect, onTestFinished, test } from "vitest";
import { lambdaProcess } from "../../support/emulator/lambda.ts";
import { temporaryFolder } from "../../support/project.ts";
import { serve } from "../../support/servers.ts";

const GUARD = join(import.meta.dirname, "../../support/loopback.cjs");
const REFUSED = "ERR_NOT_LOOPBACK";

/** Source text, for other threads and processes to run. It gives REFUSED, or LOOKED_UP where there is no guard. */
const TRIAL = `new Promise((resolve) => {
  const lookup = (name, options, done) => done(Object.assign(new Error(), { code: "LOOKED_UP" }));
  require("node:net").connect({ host: "vendor.invalid", port: 443, lookup }).on("error", ({ code }) => resolve(code));
})`;

function script(name, text) {
  const file = join(temporaryFolder(), name);
  fs.writeFileSync(file, text);
  return file;
}

const node = (args, options) => execFileSync(process.execPath, args, { encoding: "utf8", ...options }).trim();

describe("another host is refused", () => {
  test("in a test", async () => {
    expect(await new Function("require", `return ${TRIAL}`)(createRequire(import.meta.url))).toBe(REFUSED);
  });

  test.each([{}, { execArgv: [] }])("in a thread with the options %j", async (options) => {
    const file = script(
      "thread.cjs",
      `${TRIAL}.then((code) => require("worker_threads").parentPort.postMessage(code))`,
    );
    expect(await once(new Worker(file, options), "message")).toEqual([REFUSED]);
  });

  test("in a child process", () => {
    expect(node(["-e", `${TRIAL}.then(console.log)`])).toBe(REFUSED);
  });

  // The stand-in for Lambda's runtime reads /proc.
  test.runIf(process.platform === "linux")("in a function's bundle", async () => {
    const lambda = lambdaProcess(join(script("index.js", `exports.handler = () => ${TRIAL}`), ".."), {});
    onTestFinished(lambda.stop);
    expect(await lambda.invoke({})).toMatchObject({ result: REFUSED });
  });

  test("in what npm starts, though not in npm", () => {
    const own = script("prepare.cjs", `${TRIAL}.then(console.log)`);
    const start = `require("child_process").spawnSync(process.execPath, [${JSON.stringify(own)}], { stdio: "inherit" })`;
    const npm = script("npm-cli.js", `${start}; ${TRIAL}.then(console.log)`);
    expect(node([npm])).toBe(`${REFUSED}\nLOOKED_UP`);
  });

  test("by every client, before the layer beneath is called", () => {
    const trials = script(
      "trials.cjs",
      `const [net, dns, dgram, https, http2] = ["net", "dns", "dgram", "https", "http2"].map(require);
      const reached = [];
      const stub = (owner, name) => (owner[name] = () => { reached.push(name); throw new Error(name); });
      stub(net.Socket.prototype, "connect");
      stub(dgram.Socket.prototype, "send");
      for (const api of [dns, dns.promises]) {
        for (const name of ["lookup", "resolve4"]) stub(api, name);
        stub(api.Resolver.prototype, "resolve4");
      }
      require(${JSON.stringify(GUARD)});

      const host = "vendor.invalid";
      const trials = [
        (fail) => net.connect(443, host).on("error", fail),
        (fail) => new net.Socket().connect(443, host).on("error", fail),
        (fail) => https.get("https://" + host).on("error", fail),
        (fail) => http2.connect("https://" + host).on("error", fail),
        (fail) => fetch("https://" + host).catch(({ cause }) => fail(cause)),
        (fail) => dgram.createSocket("udp4").send("text", 53, host, fail),
        (fail) => dns.lookup(host, fail),
        (fail) => dns.resolve4(host, fail),
        (fail) => dns.promises.lookup(host).catch(fail),
        (fail) => new dns.promises.Resolver().resolve4(host).catch(fail),
      ];
      Promise.all(trials.map((trial) => new Promise(trial))).then((errors) => {
        console.log(JSON.stringify({ codes: errors.map(({ code }) => code), reached }));
      });`,
    );
    const seen = node([trials], { env: { ...process.env, NODE_OPTIONS: "" } });
    expect(JSON.parse(seen)).toEqual({ codes: Array(10).fill(REFUSED), reached: [] });
  });
});

test("loopback is let through, and nothing that only looks like it", async () => {
  const { isLoopback } = createRequire(import.meta.url)(GUARD);
  const near = ["localhost", "127.0.0.1", "127.8.0.1", "::1", "::ffff:127.0.0.1"];
  const far = ["127.0.0.1.invalid", "localhost.invalid", "192.0.2.1", "::ffff:192.0.2.1", "2001:db8::1"];
  expect([...near, ...far].filter(isLoopback)).toEqual(near);

  const server = await serve((_, response) => response.end("here"));
  onTestFinished(server.stop);
  expect(await (await fetch(server.url)).text()).toBe("here");
});
