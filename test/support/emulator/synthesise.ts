import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { App } from "aws-cdk-lib";
import { BarlakeStack, readLake } from "../../../infra/index.ts";
import { buildLambdas } from "../../../scripts/build-lambdas.mjs";

/** Bundles the handlers from the present source. `synthesise` makes a stack of them, and `remove` cleans up. */
export async function workshop() {
  // Outside the checkout, where a bundle would find packages that were not packaged with it.
  const folder = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "barlake-aws-")));
  const bundles = await buildLambdas(join(folder, "bundles"));
  const newApp = () => new App({ outdir: fs.mkdtempSync(join(folder, "out-")) });
  return {
    bundles,
    newApp,
    /** `config` is a path or a loaded configuration. `prepare` may add to the app. */
    async synthesise(config, name = "barlake", prepare = () => {}) {
      const app = newApp();
      new BarlakeStack(app, name, { lake: await readLake(config), bundles });
      prepare(app);
      const { template, templateFullPath } = app.synth().getStackByName(name);
      return { template, file: templateFullPath, outdir: app.outdir };
    },
    remove: () => fs.rmSync(folder, { recursive: true, force: true }),
  };
}

/** The properties of a template's resources of one type, each with its logical `id`. */
export function resourcesOf(template, type) {
  return Object.entries(template.Resources)
    .filter(([, { Type }]) => Type === `AWS::${type}`)
    .map(([id, { Properties }]) => ({ id, ...Properties }));
}

export const ACCOUNT = "123456789012";
const PSEUDO = { "AWS::Partition": "aws", "AWS::Region": "us-east-1", "AWS::AccountId": ACCOUNT };

/** A part of a template with its references filled in by `lookUp(logicalId, attribute)`. */
export function resolve(
  value,
  lookUp = (id, attribute) => (attribute ? `arn:aws:fake:us-east-1:${ACCOUNT}:${id}` : id),
) {
  if (Array.isArray(value)) return value.map((item) => resolve(item, lookUp));
  if (value === null || typeof value !== "object") return value;
  if (value.Ref) return PSEUDO[value.Ref] ?? lookUp(value.Ref);
  if (value["Fn::GetAtt"]) return lookUp(...value["Fn::GetAtt"]);
  const own = Object.fromEntries(Object.entries(value).map(([key, item]) => [key, resolve(item, lookUp)]));
  if (own["Fn::Join"]) return own["Fn::Join"][1].join(own["Fn::Join"][0]);
  if (own["Fn::Split"]) return own["Fn::Split"][1].split(own["Fn::Split"][0]);
  return own["Fn::Select"] ? own["Fn::Select"][1][own["Fn::Select"][0]] : own;
}

/** The folder of a function's code, as it would be uploaded. */
export const codeOf = (outdir, { Code }) => join(outdir, `asset.${Code.S3Key.replace(".zip", "")}`);

/** The functions by handler name, such as `plan`, with the statements of each one's role. */
export function functionsOf(template) {
  const policies = resourcesOf(template, "IAM::Policy");
  const entries = resourcesOf(template, "Lambda::Function").map((properties) => {
    const role = properties.Role["Fn::GetAtt"][0];
    const own = policies.filter(({ Roles }) => Roles.some(({ Ref }) => Ref === role));
    const statements = own.flatMap(({ PolicyDocument }) => PolicyDocument.Statement);
    return [properties.Description.replace("barlake: ", ""), { ...properties, statements }];
  });
  return Object.fromEntries(entries);
}
