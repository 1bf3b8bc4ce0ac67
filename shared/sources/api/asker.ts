/** Sends a dataset's requests: within the rate limit, with retries, and none at all once the vendor has refused one. */

import pRetry from "p-retry";
import { MINUTE, SECOND } from "../../base/day.ts";
import { RunError } from "../../base/errors.ts";
import { parseDuration } from "../../base/interval.ts";
import type { Dataset } from "../../dataset/kind.ts";
import type { Ports } from "../../dataset/ports.ts";
import type { ApiConfig } from "../../dataset/source-schema.ts";
import { commit, type Log, readHead } from "../../store/commit.ts";
import type { Api } from "./feeds.ts";
import { type Key, readKey } from "./key.ts";
import { gapOf, pace } from "./pace.ts";
import type { Question } from "./questions.ts";
import { type Answer, readReply } from "./reply.ts";
import { Failure, request, retryAfter } from "./request.ts";

/** The vendor will give nothing more to this run, so trying the step again is of no use. */
export class VendorRefused extends RunError {
  override name = "VendorRefused";
}

/** By dataset: the refusal that stops every worker's requests, or null once a new run has begun. */
const refusalLog: Log<{ message: string | null }> = "refusals";

const LONGEST_PAUSE = 2 * MINUTE;
/** After this many the vendor is taken to be down, so that the run does not try thousands of names in vain. */
const FAILURES_IN_A_ROW = 10;

export async function recordRefusal(ports: Ports, dataset: string, message: string | null): Promise<void> {
  await commit(ports, refusalLog, [dataset], async ([head]) => {
    const stands = Boolean(head?.entry?.body.message);
    return [stands === Boolean(message) ? undefined : { message }];
  });
}

export function asker(ports: Ports, dataset: Dataset, api: Api): (question: Question) => Promise<Answer> {
  const source = dataset.settings.source as ApiConfig;
  const { host } = new URL(api.feeds[0]!.url);
  const { turn, pause } = pace(ports, host, gapOf(api.rateLimit));
  const timeout = source.timeout ? parseDuration(source.timeout)! : MINUTE;
  let refusal: string | null | undefined;
  let failures = 0;

  async function stopIfRefused(): Promise<void> {
    const recorded = refusal ?? (await readHead(ports, refusalLog, dataset.name))?.body.message;
    refusal ??= recorded;
    if (refusal) throw new VendorRefused(refusal);
  }

  async function attempt(question: Question, key: Key, isLast: boolean): Promise<Answer> {
    await stopIfRefused();
    await turn();
    if (refusal) throw new VendorRefused(refusal);
    const reply = await request(question, key, timeout);
    const wait = reply.status === 429 || reply.status === 503 ? retryAfter(reply) : undefined;
    const hopeless = (wait ?? 0) > LONGEST_PAUSE;
    if (wait && !hopeless) await pause(wait);
    return readReply(reply, question.feed, dataset.settings, key).catch((error) => {
      if (!(error instanceof Failure) || !(hopeless || (isLast && reply.status === 429))) throw error;
      const asked = hopeless ? ` It asks for a wait of ${Math.round(wait! / MINUTE)} minutes.` : "";
      throw new Failure("refusal", error.message + asked);
    });
  }

  async function ask(question: Question, key: Key): Promise<Answer> {
    const { retries = 5 } = source;
    try {
      const answer = await pRetry((number) => attempt(question, key, number > retries), {
        retries,
        minTimeout: SECOND,
        maxTimeout: 30 * SECOND,
        randomize: true,
        shouldRetry: ({ error }) => error instanceof Failure && error.kind === "transient",
      });
      failures = 0;
      return answer;
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      const message = key.hide(`${dataset.name}: asking ${host} for ${question.name}: ${error.message}`);
      const isDown = error.kind === "transient" && ++failures >= FAILURES_IN_A_ROW;
      if (error.kind !== "refusal" && !isDown) throw new RunError(message);
      refusal ??= `${message} No more requests were sent in this run.`;
      await recordRefusal(ports, dataset.name, refusal);
      throw new VendorRefused(refusal);
    }
  }

  // The first request goes alone, so that a wrong key or a spent quota costs one.
  let key: Promise<Key> | undefined;
  let first: Promise<unknown> | undefined;
  return async (question) => {
    key ??= readKey(source, api);
    const answer = Promise.all([key, first]).then(([own]) => ask(question, own));
    first ??= answer.catch(() => {});
    return answer;
  };
}
