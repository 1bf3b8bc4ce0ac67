import { GetSecretValueCommand, SecretsManagerClient } from "@aws-sdk/client-secrets-manager";
import { UsageError } from "../errors.ts";
import { awsClient } from "./client.ts";

/** A secret's fields if it is a JSON object, else its text. No error message quotes the secret. */
export async function readSecret(SecretId: string): Promise<string | Record<string, unknown>> {
  const region = /^arn:[^:]+:secretsmanager:([^:]+):/.exec(SecretId)?.[1];
  const client = awsClient(SecretsManagerClient, region ? { region } : {});
  const { SecretString = "" } = await client.send(new GetSecretValueCommand({ SecretId })).catch((cause) => {
    if (cause.name !== "ResourceNotFoundException") throw cause;
    throw new UsageError(`There is no secret ${SecretId} in Secrets Manager. Check its name and the region.`);
  });
  if (!SecretString.trimStart().startsWith("{")) return SecretString;
  try {
    return JSON.parse(SecretString);
  } catch {
    throw new UsageError(`The secret ${SecretId} starts as JSON does, and is not valid JSON. Save it again.`);
  }
}
