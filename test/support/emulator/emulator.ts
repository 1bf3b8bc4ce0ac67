/** moto behind a gateway that runs the bundled handlers, notes their requests, and refuses what their roles lack. */

import { request } from "node:http";
import { buffer } from "node:stream/consumers";
import { startMoto } from "../moto.ts";
import { serve } from "../servers.ts";
import { readRequest, refusalOf } from "./iam.ts";
import { deploy } from "./stack.ts";
import { workshop } from "./synthesise.ts";

const INVOCATION = /^\/2015-03-31\/functions\/([^/]+)\/invocations/;

export async function startEmulator() {
  const shop = await workshop();
  /** By a function's name, and by the access key that it is given, which is the same. */
  const functions = new Map();
  const gateway = await serve(async (incoming, outgoing) => {
    const body = await buffer(incoming);
    const invoked = INVOCATION.exec(incoming.url);
    if (invoked) {
      const { result, error } = await functions
        .get(decodeURIComponent(invoked[1]).split(":")[6])
        .invoke(JSON.parse(body));
      outgoing.writeHead(200, error ? { "X-Amz-Function-Error": "Unhandled" } : {});
      return outgoing.end(JSON.stringify(error ?? result));
    }
    const { caller, ifMissing, ...call } = readRequest(incoming, body);
    const own = functions.get(caller);
    const note = (denied, received = 0) => own?.note({ ...call, denied, sent: body.length, received });
    function refused(needs) {
      const denied = own?.lacks(needs) ?? [];
      if (denied.length === 0) return false;
      note(denied);
      const { status, type, text } = refusalOf(caller, denied[0]);
      outgoing.writeHead(status, { "content-type": type }).end(text);
      return true;
    }
    if (refused(call.needs)) return;

    const { expect: _, "transfer-encoding": __, ...headers } = incoming.headers;
    const options = { method: incoming.method, headers: { ...headers, "content-length": body.length }, agent: false };
    request(moto.url + incoming.url, options, (reply) => {
      if (reply.statusCode === 404 && ifMissing && refused([ifMissing])) return reply.resume();
      note([], Number(reply.headers["content-length"] ?? 0));
      const { connection: _, ...passed } = reply.headers;
      reply.pipe(outgoing.writeHead(reply.statusCode, passed));
    })
      .on("error", () => outgoing.destroy())
      .end(body);
  });
  const moto = await startMoto({ callbackPort: gateway.port });
  return {
    url: moto.url,
    /** Synthesises a barlake.yaml's stack, and deploys it under a new name. */
    deploy: (config) => deploy({ moto, gateway, shop, functions }, config),
    async stop() {
      for (const own of functions.values()) own.stop();
      await Promise.all([moto.stop(), gateway.stop()]);
      shop.remove();
    },
  };
}
