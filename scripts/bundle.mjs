import { join } from "node:path";
import { build } from "esbuild";

export const ROOT = join(import.meta.dirname, "..");

/** Libraries that most commands need. Bundled, they load in a fraction of the time. */
const BUNDLED =
  /^(apache-arrow|commander|zod|yaml|p-map|p-retry|fastest-levenshtein|string-width|date-fns|@date-fns\/[^/]+)(\/|$)/;

/** To import CommonJS, Node first scans its source for exports, which takes longer than to run it. */
const REQUIRED = /^(parquet-wasm\/node|libsql)$/;

const packagesStayOutside = {
  name: "packages stay outside",
  setup(builder) {
    builder.onResolve({ filter: REQUIRED, namespace: "file" }, ({ path }) => ({ path, namespace: "required" }));
    builder.onLoad({ filter: /./, namespace: "required" }, ({ path }) => ({
      contents: `module.exports = require("${path}");`,
    }));
    builder.onResolve({ filter: /^[^./]/ }, ({ path, kind, importer }) => {
      const inside = kind === "entry-point" || BUNDLED.test(path) || importer.includes("node_modules", ROOT.length);
      return inside ? undefined : { path, external: true };
    });
  },
};

/**
 * Bundles the command into `outdir`. Each lazy import becomes a chunk, so a command loads only what it uses.
 * Every file lands in `outdir/cli`, so that `import.meta` leads to the package's root by the same path from each.
 */
export async function bundle(outdir) {
  await build({
    absWorkingDir: ROOT,
    entryPoints: ["cli/main.ts", "cli/worker.ts"],
    outdir: join(outdir, "cli"),
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    target: "node20.19",
    // Bundled CommonJS libraries call require for Node's own modules.
    banner: {
      js: 'import { createRequire as bundleRequire } from "node:module"; const require = bundleRequire(import.meta.url);',
    },
    plugins: [packagesStayOutside],
    logLevel: "warning",
  });
}
