/** What is wrong with a remote source's settings. No message quotes a value, since a key may have been pasted there. */

import type { ApiConfig, BucketConfig, Purpose } from "../dataset/source-schema.ts";
import { impliedWindow } from "./api/feeds.ts";
import { KEY, tokensOf, unknownToken } from "./api/template.ts";

const SECRET_NAME = /(key|token|secret|password|auth|authorization|cookie|signature)$/i;
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;
const KEEP_IT_OUT = `Settings are stored with the lake: write ${KEY} there, and name the key under keyEnv or secret.`;

function* addressFaults(name: string, address: string, carriesKey: boolean): Iterable<string> {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.host.includes("{")) {
    yield `needs ${name} to be an address that starts with https:// and a fixed host`;
  } else if (url.username || url.password) {
    yield `has a user or password in ${name}. Settings are stored with the lake: use the environment or a secret.`;
  } else if (carriesKey && url.protocol === "http:" && !LOOPBACK.test(url.hostname)) {
    yield `would send its key unencrypted: start ${name} with https://`;
  } else {
    for (const [parameter, value] of url.searchParams) {
      if (SECRET_NAME.test(parameter) && !value.includes("{"))
        yield `has a key in ${name}, as ${parameter}. ${KEEP_IT_OUT}`;
    }
  }
}

export function* bucketFaults({ endpoint, path, accessKeyEnv, secretKeyEnv }: BucketConfig): Iterable<string> {
  // Requests are signed: the secret key itself is never sent.
  if (endpoint) yield* addressFaults("endpoint", endpoint, false);
  if (!accessKeyEnv !== !secretKeyEnv) yield "needs both accessKeyEnv and secretKeyEnv, or neither";
  if ([path].flat().some((own) => /^(\/|s3:)/.test(own)))
    yield "needs path to start within the bucket, with no / or s3://";
}

export function* apiFaults(source: ApiConfig, purpose: Purpose): Iterable<string> {
  const { kind, interval, symbols } = purpose;
  if (!symbols && (source.type !== "http" || tokensOf(source.url).includes("symbol"))) {
    yield "is asked symbol by symbol: list them under symbols";
  }
  if (source.type === "http") return yield* httpFaults(source);
  if (source.baseUrl) yield* addressFaults("baseUrl", source.baseUrl, true);
  if (/[{}?#]/.test(source.baseUrl ?? "")) yield "needs baseUrl to be an address with no query or {…}";
  if (interval !== "1d" && !(source.type === "fmp" && kind === "actions")) {
    yield `gives only daily bars${source.type === "fmp" ? " and actions" : ""}: use type http for anything else`;
  }
  if (source.type === "stooq" && purpose.prices && purpose.prices !== "adjusted") {
    yield "gives prices adjusted for splits and dividends: set prices: adjusted";
  }
  if (source.type !== "fmp") return;
  const asPaid = !purpose.prices || purpose.prices === "raw" || source.only === "splits" || purpose.columns?.dividend;
  if (kind === "actions" && !asPaid) yield "gives dividends as they were paid: set prices: raw";
  if (source.only && kind !== "actions") yield "has only, which is for a dataset of kind actions";
  if (source.window && (kind === "actions" || source.window === "all")) yield "cannot have this window: leave it out";
}

function* httpFaults(source: Extract<ApiConfig, { type: "http" }>): Iterable<string> {
  const { url, headers = {}, keyEnv, secret, window } = source;
  const hasKey = [url, ...Object.values(headers)].some((template) => template.includes(KEY));
  yield* addressFaults("url", url, hasKey);
  if (unknownToken(url)) {
    yield "has an unknown {…} in url: use {symbol}, {from}, {to}, {session}, {yyyy}, {mm}, {dd} or {key}, or a format such as {from:yyyyMMdd}";
  }
  const has = (token: string): boolean => tokensOf(url).includes(token);
  if (has("to") && !has("from")) yield "has {to} in url, which needs {from}";
  if ((has("dd") && !has("mm")) || (has("mm") && !has("yyyy"))) {
    if (!has("session") && !has("from")) yield "has part of a date in url: {dd} needs {mm}, and {mm} needs {yyyy}";
  }
  if (window && window !== (impliedWindow(url) ?? window)) yield "has a window, which needs {from} and {to} in url";
  for (const [name, value] of Object.entries(headers)) {
    if (SECRET_NAME.test(name) && !value.includes(KEY)) yield `has a key in the header ${name}. ${KEEP_IT_OUT}`;
    if (/[^ -~]/.test(value) || tokensOf(value).some((token) => token !== "key")) {
      yield `needs the header ${name} to be one line of ASCII, with no {…} but ${KEY}`;
    }
  }
  if (hasKey && !keyEnv && !secret) yield `uses ${KEY}: say where it is kept, under keyEnv or secret`;
  if (!hasKey && (keyEnv || secret)) yield `names a key and never sends it: put ${KEY} in url or in a header`;
}
