/** What each function may do. Nothing here can delete outside `lago/` and `indice/`, or change an item in place. */

import { ArnFormat, Aws, Stack } from "aws-cdk-lib";
import { PolicyStatement } from "aws-cdk-lib/aws-iam";
import type { Construct } from "constructs";
import type { SourceSettings } from "../shared/dataset/source-schema.ts";
import { ARRIVALS_PREFIX, RUNS_PREFIX } from "../shared/hosts/aws/notes.ts";
import { PREFIX } from "./prefixes.ts";
import type { Storage } from "./storage.ts";

export interface Access {
  manifest?: "read" | "append";
  get?: string[];
  put?: string[];
  remove?: string[];
  /** Those whose checksums it compares. Under a KMS key that takes more than a listing. */
  compare?: string[];
  /** Where its files come from: to see their names, or to read them too. */
  sources?: "list" | "read";
}

const { raw, quarantine, history, models, lake, index, docs, work, rows, reports } = PREFIX;
const outlets = [lake, index];

export const ACCESS = {
  // It reads crudo/ and historial/ to find a new basis, and to see what new settings would change.
  plan: {
    manifest: "append",
    get: [docs, work, raw, history],
    put: [docs, RUNS_PREFIX],
    compare: outlets,
    sources: "list",
  },
  // Fetch reads crudo/ to keep a resend as a delta, and to see whether a shorter one is the last delivery cut off.
  fetch: { manifest: "append", get: [docs, raw, RUNS_PREFIX], put: [raw, RUNS_PREFIX], sources: "read" },
  validate: { manifest: "append", get: [docs, raw, RUNS_PREFIX], put: [docs, work, quarantine] },
  write: {
    manifest: "append",
    get: [docs, work, raw, history, ...outlets],
    // Rows that have expired are made again from crudo/, and wait in trabajo/ once more.
    put: [docs, rows, history, quarantine, RUNS_PREFIX, ...outlets],
    remove: outlets,
  },
  derive: {
    manifest: "append",
    get: [docs, work, history, models, ...outlets],
    put: [docs, work, history, models, ...outlets],
    remove: outlets,
  },
  check: {
    manifest: "append",
    get: [docs, RUNS_PREFIX, raw, history, lake],
    put: [docs, RUNS_PREFIX],
    compare: [index],
  },
  judge: { manifest: "append", get: [docs, RUNS_PREFIX], put: [docs, RUNS_PREFIX, reports] },
  trigger: { put: [ARRIVALS_PREFIX] },
} satisfies Record<string, Access>;

export function allow(actions: string[], resources: string[], conditions?: Record<string, unknown>): PolicyStatement {
  return new PolicyStatement({ actions, resources, ...(conditions && { conditions }) });
}

/** Lets one service use some keys on the caller's behalf, and no other way. */
export function throughService(service: string, actions: string[], keys: string[]): PolicyStatement {
  return allow(actions, keys, { StringLike: { "kms:ViaService": `${service}.*.${Aws.URL_SUFFIX}` } });
}

/** Glue asks all three of any caller, even of one that only reads. */
export function catalogStatements(catalogKey: string | undefined): PolicyStatement[] {
  return catalogKey
    ? [throughService("glue", ["kms:Decrypt", "kms:Encrypt", "kms:GenerateDataKey"], [catalogKey])]
    : [];
}

export function storageStatements({ bucket, table, keyArn }: Storage, access: Access): PolicyStatement[] {
  const { manifest, get, put, remove, compare = [] } = access;
  const under = (prefixes: string[]): string[] => prefixes.map((prefix) => bucket.arnForObjects(`${prefix}*`));
  const items = ["dynamodb:BatchGetItem", "dynamodb:Query", ...(manifest === "append" ? ["dynamodb:PutItem"] : [])];
  return [
    manifest && allow(items, [table.tableArn]),
    // Without ListBucket on the whole bucket, a missing key reads as forbidden.
    get && allow(["s3:ListBucket"], [bucket.bucketArn]),
    get && allow(["s3:GetObject"], under(keyArn ? [...get, ...compare] : get)),
    put && allow(["s3:PutObject"], under(put)),
    remove && allow(["s3:DeleteObject"], under(remove)),
    keyArn && manifest && throughService("dynamodb", ["kms:Decrypt"], [keyArn]),
    keyArn && throughService("s3", ["kms:Decrypt", ...(put ? ["kms:GenerateDataKey"] : [])], [keyArn]),
  ].filter((statement) => typeof statement === "object");
}

export function sourceStatements(storage: Storage, source: SourceSettings, need: "list" | "read"): PolicyStatement[] {
  const reads = need === "read";
  const getting = ["s3:GetObject", "s3:GetObjectVersion"];
  if (source.type === "files") {
    const { bucket } = storage;
    return [
      allow(["s3:ListBucketVersions"], [bucket.bucketArn], { StringLike: { "s3:prefix": `${PREFIX.inbox}*` } }),
      ...(reads ? [allow(getting, [bucket.arnForObjects(`${PREFIX.inbox}*`)])] : []),
    ];
  }
  // Listing an API asks it nothing.
  if (source.secret) return reads || source.type === "s3" ? [secretStatement(storage, source.secret)] : [];
  if (source.type !== "s3" || source.endpoint) return [];
  const arn = `arn:${Stack.of(storage).partition}:s3:::${source.bucket}`;
  const objects = source.path.map((path) => `${arn}/${path.split(/[{*?$]/)[0]}*`);
  return [allow(["s3:ListBucket"], [arn]), ...(reads ? [allow(["s3:GetObject"], objects)] : [])];
}

function secretStatement(scope: Construct, secret: string): PolicyStatement {
  const where = { service: "secretsmanager", resource: "secret", arnFormat: ArnFormat.COLON_RESOURCE_NAME };
  // A secret's ARN ends in six characters that its name does not tell.
  const resources = secret.startsWith("arn:")
    ? [secret, `${secret}-??????`]
    : [Stack.of(scope).formatArn({ ...where, resourceName: `${secret}-??????` })];
  return allow(["secretsmanager:GetSecretValue"], resources);
}
