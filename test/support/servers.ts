/** Servers on free loopback ports. */

import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer, request as httpRequest } from "node:http";
import { buffer } from "node:stream/consumers";
import pRetry, { AbortError } from "p-retry";

/** An HTTP server in this process. */
export async function serve(handler, port = 0) {
  const server = createServer(handler).listen(port, "127.0.0.1");
  await once(server, "listening");
  const own = server.address().port;
  return {
    port: own,
    url: `http://127.0.0.1:${own}`,
    async stop() {
      server.close();
      server.closeAllConnections();
      await once(server, "close");
    },
  };
}

export async function freePort() {
  const { port, stop } = await serve(() => {});
  await stop();
  return port;
}

/** Starts a program and waits until `ready` stops throwing. It ends with this process at the latest. */
export async function launch(program, args, { env = {}, ready }) {
  const child = spawn(program, args, { env: { ...process.env, ...env }, stdio: ["ignore", "pipe", "pipe"] });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream.on("data", (text) => {
      output = (output + text).slice(-20_000);
    });
  }
  const closed = once(child, "close");
  const kill = () => child.kill("SIGKILL");
  process.once("exit", kill);
  async function stop() {
    process.off("exit", kill);
    kill();
    await closed;
  }
  const check = () => {
    if (child.exitCode !== null || child.signalCode !== null) throw new AbortError("it ended");
    return ready();
  };
  try {
    await pRetry(check, { retries: 1500, factor: 1, minTimeout: 200 });
  } catch (cause) {
    await stop();
    throw new Error(`${program} did not start:\n${output}`, { cause });
  }
  return { stop, output: () => output };
}

/**
 * A server in front of `target`. `intercept({ method, url, headers, body }, forward)` gives each reply, as
 * `{ status, headers, body }`, or null to cut the connection. `forward()` gives the target's.
 */
export function proxy(target, intercept) {
  return serve(async (request, response) => {
    const { method, url, headers } = request;
    const body = await buffer(request);
    async function forward() {
      const [reply] = await once(httpRequest(target + url, { method, headers }).end(body), "response");
      return { status: reply.statusCode, headers: reply.headers, body: await buffer(reply) };
    }
    const reply = await intercept({ method, url, headers, body }, forward);
    if (reply) response.writeHead(reply.status ?? 200, reply.headers).end(reply.body);
    else response.destroy();
  });
}
