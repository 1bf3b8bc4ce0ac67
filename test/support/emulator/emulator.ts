/** moto behind a gateway that runs the bundled handlers, and notes every request that they make. */

import { request } from "node:http";
import { buffer } from "node:stream/consumers";
import { startMoto } from "../moto.ts";
import { serve } from "../servers.ts";
import { readRequest } from "./iam.ts";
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
    const { expect: _, "transfer-encoding": __, ...headers } = incoming.headers;
    const options = { method: incoming.method, headers: { ...headers, "content-length": body.length }, agent: false };
    request(moto.url + incoming.url, options, (reply) => {
      const { caller, ifMissing, ...call } = readRequest(incoming, body);
      if (reply.statusCode === 404 && ifMissing) call.needs.push(ifMissing);
      functions
        .get(caller)
        ?.note({ ...call, sent: body.length, received: Number(reply.headers["content-length"] ?? 0) });
      const { connection: _, ...own } = reply.headers;
      reply.pipe(outgoing.writeHead(reply.statusCode, own));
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
