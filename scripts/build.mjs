/** Builds dist/: the library with its declarations, the bundled command, the Lambda code and the JSON Schema. */

import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import * as z from "zod";
import { bundle, ROOT } from "./bundle.mjs";

const dist = join(ROOT, "dist");

function node(...args) {
  if (spawnSync(process.execPath, args, { cwd: ROOT, stdio: "inherit" }).status !== 0) process.exit(1);
}

fs.rmSync(dist, { recursive: true, force: true });
node("node_modules/typescript/bin/tsc", "-p", "tsconfig.build.json");
await bundle(dist);
fs.chmodSync(join(dist, "cli/main.js"), 0o755);
node("scripts/build-lambdas.mjs");

const { configSchema } = await import(pathToFileURL(join(dist, "shared/config/schema.js")));
const schema = {
  title: "barlake.yaml",
  ...z.toJSONSchema(configSchema, { io: "input", target: "draft-7", reused: "ref" }),
};
fs.writeFileSync(join(ROOT, "barlake.schema.json"), `${JSON.stringify(schema, null, 2)}\n`);
