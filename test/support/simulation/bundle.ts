import fs from "node:fs";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";

const root = resolve(import.meta.dirname, "../../..");

/** Each takes one safeguard out of the real source. */
export const MUTANTS = {
  swappedReads: {
    file: "shared/store/commit.ts",
    find: /const\s+token\s*=/,
    replace: "heads.splice(0, heads.length, ...(await readHeads(storage, log, waiting))); $&",
  },
  noAppendWhenUnchanged: {
    file: "shared/ingest/write.ts",
    find: /heads\s*\.map\(\s*\(\{\s*name\s*\}\)\s*=>\s*revisions\.get\(name\),?\s*\)/,
    replace: "$&.map((next, i) => (next?.file && next.file.md5 === heads[i].entry?.body.file?.md5 ? undefined : next))",
  },
  noSecondLook: {
    file: "shared/ingest/publish.ts",
    find: /(await\s+ports\.store\.replace\([^;]+\));\s*waiting = partitionsOf\(differing\);/,
    replace: "const put = $1; waiting = partitionsOf(differing.filter((_, i) => !put[i]));",
  },
};

function mutating({ file, find, replace }) {
  const source = fs.readFileSync(join(root, file), "utf8");
  if (!find.test(source)) throw new Error(`${find} no longer matches in ${file}: bring the mutant up to date`);
  const contents = source.replace(find, replace);
  const load = ({ path }) => (path === join(root, file) ? { contents, loader: "ts" } : undefined);
  return { name: "mutant", setup: (plugin) => plugin.onLoad({ filter: /\.ts$/ }, load) };
}

/** Bundles a script, whose imports start at the project's root, and lends `use` the bundle's path. */
export async function withBundle(contents, options, use) {
  const cache = join(root, "node_modules/.cache"); // from where the bundle finds its packages
  fs.mkdirSync(cache, { recursive: true });
  const outdir = fs.mkdtempSync(join(cache, "barlake-"));
  try {
    await build({
      stdin: { contents, resolveDir: root },
      bundle: true,
      packages: "external",
      platform: "node",
      format: "esm",
      outdir,
      outExtension: { ".js": ".mjs" },
      ...options,
    });
    return await use(join(outdir, "stdin.mjs"));
  } finally {
    fs.rmSync(outdir, { recursive: true, force: true });
  }
}

/**
 * The real `run` and `parseConfig`, or a mutant of them. In a bundle a lazy import takes no real time,
 * so only the seed decides what happens in which order.
 */
export function loadProduct(mutant) {
  const entry = 'export { run } from "./shared/run/here.ts"; export { parseConfig } from "./shared/config/load.ts";';
  return withBundle(entry, { plugins: mutant ? [mutating(mutant)] : [] }, (path) => import(pathToFileURL(path).href));
}
