import * as z from "zod";
import { planFirst, planNext } from "../shared/hosts/aws/machine.ts";
import { stateSchema } from "../shared/hosts/aws/messages.ts";
import { readDeployed } from "./deployed.ts";
import { handle, logger } from "./runtime.ts";

const eventSchema = z.union([z.object({ state: stateSchema }), z.strictObject({ request: z.unknown() })]);

export const handler = handle(eventSchema, async (ports, event) => {
  const state = await ("state" in event
    ? planNext(ports, event.state)
    : planFirst(ports, readDeployed(), event.request));
  logger.info("planned", { run: state.run, stage: state.stage, batches: state.batches.length, failed: state.failed });
  return state;
});
