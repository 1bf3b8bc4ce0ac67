import { SFNClient, StartExecutionCommand } from "@aws-sdk/client-sfn";
import * as z from "zod";
import { awsClient } from "../shared/base/aws/client.ts";
import { sha256 } from "../shared/base/hash.ts";
import { namesIn, requestFor } from "../shared/hosts/aws/arrivals.ts";
import { handle, logger, setting } from "./runtime.ts";

const eventSchema = z.object({ Records: z.array(z.object({ messageId: z.string(), body: z.string() })) });

/** Starts one execution for a whole batch of the queue's messages. */
export const handler = handle(eventSchema, async (ports, { Records }) => {
  const batchItemFailures: { itemIdentifier: string }[] = [];
  const names = Records.flatMap(({ messageId, body }) => {
    try {
      return namesIn(body);
    } catch (error) {
      logger.error("not an event of an object", { messageId, error });
      batchItemFailures.push({ itemIdentifier: messageId });
      return [];
    }
  });
  if (names.length === 0) return { batchItemFailures };

  // The same messages give the same name, so a batch that is delivered twice starts one execution.
  const name = `correction-${sha256(
    Records.map(({ messageId }) => messageId)
      .sort()
      .join(),
  ).slice(0, 32)}`;
  const input = JSON.stringify(await requestFor(ports.store, names));
  const start = new StartExecutionCommand({ stateMachineArn: setting("STATE_MACHINE"), name, input });
  await awsClient(SFNClient)
    .send(start)
    .catch((error) => {
      if (error.name !== "ExecutionAlreadyExists") throw error;
    });
  logger.info("started", { execution: name, messages: Records.length });
  return { batchItemFailures };
});
