/** One HTTP exchange, bounded in time and size, that tells the key to nobody but the vendor. */

import type { Key } from "./key.ts";
import type { Question } from "./questions.ts";

export const REPLY_BYTES: number = 256 * 2 ** 20;
const REDIRECTS = 5;

export interface Reply {
  status: number;
  headers: Headers;
  bytes: Buffer;
}

/**
 * Why a request gave no data. It is `transient` if trying again may help, a `refusal` if no other request would
 * fare better, and otherwise a `fault` of this request alone.
 */
export class Failure extends Error {
  readonly kind: "transient" | "refusal" | "fault";

  constructor(kind: Failure["kind"], message: string) {
    super(message);
    this.kind = kind;
  }
}

export async function request(question: Question, key: Key, timeout: number): Promise<Reply> {
  const signal = AbortSignal.timeout(timeout);
  try {
    const response = await follow(question, key, signal);
    return { status: response.status, headers: response.headers, bytes: await readBody(response) };
  } catch (error) {
    if (error instanceof Failure) throw error;
    // The error itself is dropped: it may quote the URL or a header.
    const { message, cause } = error as Error & { cause?: NodeJS.ErrnoException };
    const why = signal.aborted
      ? `no whole reply came within ${timeout / 1000} s`
      : `no reply came (${cause?.code ?? cause?.message ?? message})`;
    throw new Failure("transient", `${why}. Check the network and the URL, or raise timeout.`);
  }
}

async function follow({ url: template, feed }: Question, key: Key, signal: AbortSignal): Promise<Response> {
  const own = Object.entries(feed.headers ?? {}).map(([name, value]): [string, string] => [name, key.inHeader(value)]);
  let url = new URL(key.inUrl(template));
  const vendor = url.origin;
  for (let hops = 0; hops <= REDIRECTS; hops++) {
    const response = await fetch(url, { headers: url.origin === vendor ? own : [], redirect: "manual", signal });
    const location = response.status >= 300 && response.status < 400 && response.headers.get("location");
    if (!location) return response;
    await response.body?.cancel();
    const next = new URL(location, url);
    const leaks = next.origin !== vendor && key.hide(next.href) !== next.href;
    if (leaks || (next.protocol !== "https:" && next.protocol !== url.protocol)) {
      const why = leaks ? "which would be told the key" : "which is not encrypted";
      const remedy = "If you trust that address, put it in the URL.";
      throw new Failure("refusal", `it redirects to ${next.origin}, ${why}. ${remedy}`);
    }
    url = next;
  }
  throw new Failure("fault", `it redirects more than ${REDIRECTS} times. Check the URL.`);
}

async function readBody({ body }: Response): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body ?? []) {
    size += chunk.length;
    if (size > REPLY_BYTES) {
      throw new Failure("fault", `the reply is larger than ${REPLY_BYTES / 2 ** 20} MiB. Set a shorter window.`);
    }
    chunks.push(chunk);
  }
  return Buffer.concat(chunks, size);
}

/** How many milliseconds the vendor asks to be left alone for, if it says. */
export function retryAfter({ headers }: Reply): number | undefined {
  const text = headers.get("retry-after") ?? "";
  const time = /^\d+$/.test(text) ? Number(text) * 1000 : Date.parse(text) - Date.now();
  return Number.isNaN(time) ? undefined : Math.max(0, time);
}
