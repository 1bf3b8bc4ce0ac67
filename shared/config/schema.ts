import * as z from "zod";
import { clockTime, datasetName, date, text, timezone } from "../dataset/values.ts";
import { derivedSchemas } from "../derive/kinds.ts";
import { awsSchema } from "./aws-schema.ts";
import { sourcedSchemas } from "./sourced-schema.ts";

const calendar = z.strictObject({
  closed: z.array(date).optional(),
  earlyClose: z.record(date, clockTime).optional(),
  open: z.record(date, z.strictObject({ open: clockTime, close: clockTime })).optional(),
  file: text.optional().describe("A CSV of session,open,close[,break_start,break_end] in UTC."),
  timezone: timezone.optional(),
});

export const configSchema = z.strictObject({
  lake: text.default("./lake").describe("The folder that holds the lake."),
  inbox: text.default(".").describe("Where vendor files land."),
  aws: awsSchema.optional(),
  calendars: z.record(text, calendar).optional(),
  datasets: z.record(datasetName, z.discriminatedUnion("kind", [...sourcedSchemas, ...derivedSchemas])),
});

export type ConfigFile = z.infer<typeof configSchema>;
