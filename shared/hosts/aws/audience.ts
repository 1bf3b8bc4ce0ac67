import { EventBridgeClient, PutEventsCommand } from "@aws-sdk/client-eventbridge";
import { PublishCommand, SNSClient } from "@aws-sdk/client-sns";
import pRetry from "p-retry";
import { awsClient } from "../../base/aws/client.ts";
import { batches } from "../../base/collections.ts";
import { RunError } from "../../base/errors.ts";
import type { Audience } from "../../run/tell.ts";
import { EVENT_SOURCE } from "./messages.ts";

const EVENTS_PER_PUT = 10;

/** People through an SNS topic, and their jobs through the default event bus. */
export function awsAudience({ lake, topic }: { lake: string; topic: string }): Audience {
  return {
    lake,
    async alert({ subject, message }) {
      await awsClient(SNSClient).send(new PublishCommand({ TopicArn: topic, Subject: subject, Message: message }));
    },
    async announce(updates) {
      const client = awsClient(EventBridgeClient);
      const events = updates.map((update) => {
        return { Source: EVENT_SOURCE, DetailType: "Dataset Updated", Detail: JSON.stringify({ lake, ...update }) };
      });
      for (let waiting of batches(events, { items: EVENTS_PER_PUT })) {
        // A put succeeds even when some of its entries fail.
        const put = async (): Promise<void> => {
          const { Entries = [] } = await client.send(new PutEventsCommand({ Entries: waiting }));
          waiting = waiting.filter((_, i) => Entries[i]?.ErrorCode);
          const refusal = Entries.find(({ ErrorCode }) => ErrorCode);
          if (refusal) throw new RunError(`EventBridge refused an event: ${refusal.ErrorMessage}`);
        };
        await pRetry(put, { retries: 3, minTimeout: 200, randomize: true });
      }
    },
  };
}
