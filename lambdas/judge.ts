import { MetricUnit } from "@aws-lambda-powertools/metrics";
import * as z from "zod";
import { sum } from "../shared/base/collections.ts";
import { awsAudience } from "../shared/hosts/aws/audience.ts";
import { caughtSchema, SCHEDULED_RUNS, stateSchema } from "../shared/hosts/aws/messages.ts";
import { newState } from "../shared/run/begin.ts";
import { judge } from "../shared/run/judge.ts";
import { handle, logger, metrics, setting } from "./runtime.ts";

/** When the first plan fails, there is no state but the error. */
const eventSchema = z.union([stateSchema, z.object({ caught: caughtSchema })]);

export const handler = handle(eventSchema, async (ports, event) => {
  const audience = awsAudience({ lake: setting("LAKE"), topic: setting("TOPIC") });
  const verdict = await judge(ports, audience, { ...newState(), ...event });
  logger.info("judged", { verdict });
  if (verdict.scheduled) metrics.addMetric(SCHEDULED_RUNS, MetricUnit.Count, 1);
  for (const state of ["loaded", "quarantined", "unpublished"] as const) {
    const sessions = sum(Object.values(verdict.datasets), (outcome) => outcome[state]);
    metrics.addMetric(`${state}Sessions`, MetricUnit.Count, sessions);
  }
  return verdict;
});
