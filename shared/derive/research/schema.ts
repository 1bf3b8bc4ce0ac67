import * as z from "zod";
import { datasetName, duration, oneOrMany, text } from "../../dataset/values.ts";
import { PERIODS } from "../../kinds/fundamentals/settings.ts";

const limits = z
  .record(text, duration)
  .refine((own) => own.default !== undefined, "needs a default for the other symbols, as in { default: 5m, ES: 10s }");

const bars = (least: number): z.ZodInt => z.int().min(least).max(100_000);

const columnName = z
  .string()
  .regex(/^[A-Za-z][A-Za-z0-9_]{0,63}$/, "must start with a letter and hold at most 64 letters, digits and _");

const featureName = z
  .string()
  .regex(
    /^_?[A-Za-z][A-Za-z0-9_]{0,63}$/,
    "must start with a letter, or _ and a letter, and hold at most 64 letters, digits and _",
  );

const feature = z.strictObject({
  return: bars(1).optional().describe("The simple return over so many bars."),
  skip: bars(1).optional().describe("With return: leaves out so many of the latest bars."),
  volatility: bars(2).optional().describe("The sample standard deviation of so many one-bar returns."),
  dollarVolume: bars(1).optional().describe("The mean of close times volume over so many bars."),
  beta: bars(2).optional().describe("The slope of so many one-bar returns on those of the market."),
  to: text.optional().describe("With beta: the symbol that stands for the market. Default: the mean of the members."),
  minObservations: bars(1).optional().describe("How many values a window needs."),
  rank: featureName.optional().describe("An earlier feature, ranked among the members of the universe at each time."),
  by: featureName.optional().describe("With rank: an earlier feature, such as a sector, within whose groups to rank."),
  attribute: text.optional().describe("A column that the security master or the universe keeps."),
  sql: text.max(10_000).optional().describe("An expression over the bar as it traded and earlier features."),
  fundamental: text.optional().describe("A field of the fundamentals: its latest value known at the time."),
  period: z.enum(PERIODS).optional().describe("With fundamental: the length of period. Default: year, if it has one."),
  ttm: z.boolean().optional().describe("With fundamental: the sum over the latest twelve months."),
  unit: z
    .enum(["per-share", "shares"])
    .optional()
    .describe("With fundamental, or asof of a series or a sql dataset: makes it follow later splits."),
  asof: datasetName
    .optional()
    .describe("A dataset of bars, trades, quotes, series or sql: its latest row known at the time."),
  field: text.optional().describe("With asof of a series: the field to take, if it has several."),
  column: text.optional().describe("With asof: the column to take. Quotes also have spread, mid and imbalance."),
  time: text.optional().describe("With asof of a sql dataset: the column that says when a row became known."),
  symbol: text.optional().describe("With asof: give every security this one symbol's value."),
  lag: duration.optional().describe("With fundamental or asof: how long a value takes to reach you."),
  tolerance: z
    .union([duration, limits])
    .optional()
    .describe("With fundamental or asof: the age past which a value is null, or that of each symbol and a default."),
});

const label = z.strictObject({
  horizon: bars(1).describe("Bars from the entry's open to the exit's."),
  excess: z.boolean().optional().describe("Less the mean of the members' labels at the same time."),
  rank: z.boolean().optional().describe("Ranked among the members at the same time."),
});

export const researchSchema = z.strictObject({
  kind: z.literal("research"),
  from: datasetName.describe("A dataset of bars."),
  securities: datasetName.optional().describe("The security master. Without one, the id is the symbol."),
  universe: datasetName.optional().describe("Who is a member when. Without one, all are."),
  actions: oneOrMany(datasetName)
    .optional()
    .describe("The actions that returns and labels cross. Default: those that the bars name."),
  fundamentals: datasetName.optional().describe("What `fundamental` features read."),
  hours: z.enum(["regular", "extended"]).default("regular").describe("Which intraday bars the grid has."),
  calendars: oneOrMany(text).optional().describe("Keeps the grid to the hours in which these calendars are open too."),
  latency: duration.default("0ms").describe("How long after a bar's end it can be acted on."),
  knowledge: z
    .enum(["then", "latest"])
    .default("then")
    .describe("Whether a session that was loaded on time keeps its features when a vendor corrects its data."),
  missingMembers: z
    .number()
    .min(0)
    .max(1)
    .optional()
    .describe("The share of members' sessions that may come before any bar of theirs."),
  features: z.record(featureName, feature).default({}),
  labels: z.record(columnName, label).default({}),
});

export type ResearchConfig = z.infer<typeof researchSchema>;
export type FeatureConfig = z.infer<typeof feature>;
