import * as z from "zod";
import { datasetName, duration, text } from "../../dataset/values.ts";

const sessions = z.int().min(1).max(100_000);

const TRAINER = "must be ridge, or a program with its arguments, as in { command: [python, train.py] }";

const command = z.strictObject({
  command: z
    .array(z.union([text, z.number().transform(String)]))
    .min(1)
    .describe("A program and its arguments. It runs with no shell, in the folder of barlake.yaml."),
  timeout: duration.default("1h").describe("How long one fit may take."),
});

export const modelSchema = z.strictObject({
  kind: z.literal("model"),
  from: datasetName.describe("A research panel."),
  features: z.array(text).min(1).optional().describe("Columns of the panel. Default: every numeric feature."),
  label: text.optional().describe("The label to predict. Default: the panel's only one."),
  minSessions: sessions.optional().describe("The sessions of training rows before the first fit. Default: 252."),
  retrain: sessions.default(63).describe("The sessions between fits."),
  window: sessions.optional().describe("How many of the latest sessions to train on. Default: all."),
  embargo: duration.default("0d").describe("How long after its last label's end a fit begins to score."),
  trainer: z.union([z.literal("ridge"), command], { error: TRAINER }).default("ridge"),
  alpha: z.number().positive().optional().describe("With ridge: the penalty on the squared weights. Default: 1."),
  edition: z.int().min(1).default(1).describe("Raise it to make every fit again, as after a change to your trainer."),
});

export type ModelConfig = z.infer<typeof modelSchema>;
