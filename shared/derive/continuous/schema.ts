import * as z from "zod";
import { datasetName, date, oneOrMany, text } from "../../dataset/values.ts";

const measure = z.enum(["volume", "open-interest"]);

/** YAML reads a contract such as 202403 as a number. */
const contract = z.union([text, z.int()]);

const rule = z.strictObject({
  by: measure.optional().describe("Rolls once a later contract is known to have had the most."),
  months: z
    .string()
    .regex(/^[FGHJKMNQUVXZ]+$/, "must be month codes, such as HMUZ")
    .optional()
    .describe("Rolls by the calendar, through the contracts of these months."),
  daysBefore: z.int().min(0).max(3650).optional().describe("With months: how many calendar days early. Default: 0."),
  of: z
    .enum(["month", "third-friday"])
    .optional()
    .describe("With months: the day of the contract's month that daysBefore counts from. Default: its first."),
  schedule: z
    .union([z.record(text, z.record(date, contract)), datasetName])
    .optional()
    .describe("By root and date, the contract to hold from then on; or a universe that lists contracts."),
});

export const continuousSchema = z.strictObject({
  kind: z.literal("continuous"),
  from: datasetName.describe("A dataset of bars of single contracts, daily or intraday."),
  contracts: z
    .record(text, oneOrMany(text))
    .describe('By root, the pattern of its contracts\' symbols: { NQ: "NQ??" }.'),
  roll: z.union([measure, rule]).default("volume").describe("When to move to a later contract."),
  adjust: z
    .enum(["difference", "ratio", "none"])
    .default("difference")
    .describe("How the bars before a roll are brought to the level of the new contract."),
  gaps: z
    .record(text, z.record(date, z.number()))
    .optional()
    .describe("By root and the session before a roll, its gap, in place of what the two closes give."),
  start: date.optional().describe("The first session, if it is later than that of the bars."),
  end: z
    .union([date, z.record(text, date)])
    .optional()
    .describe("The last session, if the bars go on after it: one date, or a date for each root that has ended."),
});

export type ContinuousConfig = z.infer<typeof continuousSchema>;
export type RollConfig = z.infer<typeof rule>;
