// Bundles each handler, so that deploying needs neither Docker nor esbuild.
// Usage: node scripts/build-lambdas.mjs [FOLDER]     (default: dist/bundles)

import fs from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const root = join(import.meta.dirname, "..");
const HANDLERS = ["plan", "fetch", "validate", "write", "derive", "judge", "trigger"];
const WASM = "parquet_wasm_bg.wasm";

export async function buildLambdas(folder = join(root, "dist/bundles")) {
  const { metafile } = await build({
    absWorkingDir: root,
    entryPoints: HANDLERS.map((name) => ({ in: `lambdas/${name}.ts`, out: `${name}/index` })),
    outdir: folder,
    bundle: true,
    platform: "node",
    target: "node20",
    // parquet-wasm finds its module through __dirname.
    format: "cjs",
    define: { "import.meta.url": "bundleUrl" },
    banner: { js: '"use strict"; const bundleUrl = require("node:url").pathToFileURL(__filename).href;' },
    mainFields: ["module", "main"],
    minifyWhitespace: true,
    minifySyntax: true,
    // Native code. No function opens a folder, and the construct adds DuckDB's binding where it is needed.
    external: ["libsql", "@duckdb/node-bindings-*"],
    metafile: true,
    logLevel: "warning",
  });
  const wasm = join(dirname(createRequire(import.meta.url).resolve("parquet-wasm/node")), WASM);
  for (const { entryPoint, inputs } of Object.values(metafile.outputs)) {
    const own = join(folder, entryPoint.slice("lambdas/".length, -".ts".length));
    fs.writeFileSync(join(own, "package.json"), '{ "type": "commonjs" }\n');
    if (Object.keys(inputs).some((path) => path.includes("parquet-wasm"))) fs.copyFileSync(wasm, join(own, WASM));
  }
  return folder;
}

if (process.argv[1] && fs.realpathSync(process.argv[1]) === fileURLToPath(import.meta.url)) {
  await buildLambdas(process.argv[2]);
}
