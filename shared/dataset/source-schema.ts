import * as z from "zod";
import { parseDuration } from "../base/interval.ts";
import { patternFault } from "./pattern.ts";
import { oneOrMany, text } from "./values.ts";

const pattern = text.superRefine((value, context) => {
  const message = patternFault(value);
  if (message) context.addIssue({ code: "custom", message });
});

const path = oneOrMany(pattern).describe(
  "Names the vendor's files. May hold {symbol}, {session}, {date}, {yyyy}, {mm}, {dd} and *, and go on inside a zip.",
);

const watch = oneOrMany(pattern)
  .optional()
  .describe("As path: the files that some dataset must load. A pattern that starts with ! excepts its files.");

const files = z.strictObject({ type: z.literal("files"), path, watch });

const variable = z.string().regex(/^[A-Z_][A-Z0-9_]*$/, "must be the name of an environment variable, in capitals");
const duration = z
  .string()
  .refine((value) => (parseDuration(value) ?? 0) > 0, "must be a length of time such as 30s or 7d");

const s3 = z.strictObject({
  type: z.literal("s3"),
  bucket: z.string().regex(/^[\w.-]{3,255}$/, "must be a bucket's name alone, with no s3:// and no slash"),
  path,
  endpoint: text.optional().describe("The address of a provider other than AWS."),
  region: text.optional(),
  accessKeyEnv: variable.optional().describe("The environment variable that holds the vendor's access key id."),
  secretKeyEnv: variable.optional().describe("The environment variable that holds the vendor's secret access key."),
  secret: text.optional().describe("A Secrets Manager secret with accessKeyId and secretAccessKey, by name or ARN."),
});

/** Keys of every API source. */
const api = {
  keyEnv: variable.optional().describe("The environment variable that holds the API key."),
  secret: text.optional().describe("A Secrets Manager secret that holds the API key, by name or ARN."),
  window: z
    .string()
    .regex(/^(1d|[1-9]\d?(mo|y)|all)$/, "must be 1d, Nmo, Ny or all")
    .optional()
    .describe("The dates that one request asks for."),
  refresh: z
    .union([duration, z.literal("never")])
    .optional()
    .describe("How often old windows are asked for again. Default: 7d."),
  rateLimit: z
    .string()
    .regex(/^[1-9]\d{0,5}\/[sm]$/, "must be requests a second or minute, such as 5/s or 300/m")
    .optional(),
  timeout: duration.optional().describe("How long one reply may take. Default: 60s."),
  retries: z.int().min(0).max(10).optional().describe("How often a failed request is sent again. Default: 5."),
};

const http = z.strictObject({
  type: z.literal("http"),
  url: text.describe("May hold {symbol}, {from}, {to}, {session}, {yyyy}, {mm}, {dd} and {key}."),
  headers: z
    .record(z.string().regex(/^[\w-]+$/, "must be a header's name"), z.string())
    .optional()
    .describe("Values may hold {key}."),
  maxRows: z.int().positive().optional().describe("The vendor's cap on rows. A reply that reaches it is not loaded."),
  ...api,
});

const stooq = z.strictObject({
  type: z.literal("stooq"),
  baseUrl: text.optional(),
  suffix: z.string().optional().describe("The market, such as .us, for symbols that name none."),
  ...api,
});

const fmp = z.strictObject({
  type: z.literal("fmp"),
  baseUrl: text.optional(),
  only: z.enum(["splits", "dividends"]).optional().describe("For actions. Default: both."),
  ...api,
});

export const sourceSchema = z.discriminatedUnion("type", [files, s3, http, stooq, fmp]);

export type BucketConfig = z.infer<typeof s3>;
export type ApiConfig = z.infer<typeof http | typeof stooq | typeof fmp>;
export type SourceConfig = z.infer<typeof sourceSchema>;

/** As the manifest stores it. `path` matches the names of its deliveries, and is all of it that bears on a verdict. */
export type SourceSettings = SourceConfig & { path: string[] };

/** What of a dataset decides how an API is asked. */
export interface Purpose {
  kind: string;
  calendar: string;
  interval?: string | undefined;
  prices?: string | undefined;
  symbols?: unknown;
  columns?: Record<string, unknown> | undefined;
}
