import * as z from "zod";

export const awsSchema = z
  .strictObject({
    stack: z
      .string()
      .regex(/^[A-Za-z][A-Za-z0-9-]{0,59}$/, "must start with a letter and hold at most 60 letters, digits and -")
      .default("barlake")
      .describe("The name of the CloudFormation stack."),
    email: z.email("must be an e-mail address").optional().describe("Where alerts and alarms are sent."),
    concurrency: z
      .int()
      .min(1)
      .max(1000)
      .default(8)
      .describe("How many Lambda functions one run uses at once. A new AWS account allows 10 in all."),
    memory: z.int().min(512).max(10_240).default(3008).describe("Megabytes for each function that handles rows."),
    scanLimit: z.number().min(0.01).default(100).describe("Gigabytes that one Athena query may scan."),
  })
  .describe("Settings of the deployed stack.");

export type AwsConfig = z.infer<typeof awsSchema>;

export function stackNameOf({ aws }: { aws?: AwsConfig | undefined }): string {
  return (aws ?? awsSchema.parse({})).stack;
}
