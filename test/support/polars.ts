/** Runs the docs' lines of Polars. Its Python package is not to be had for every machine, so they are respelt for Node. */

import { execFileSync } from "node:child_process";
import { codeBlocks } from "./docs.ts";
import { polarsModules } from "./tools.ts";

const SPELLINGS = [
  [/^import .*$/gm, ""],
  [/^(\w+) = /gm, "const $1 = "],
  // For Node it takes a name that ends in .arrow for the contents.
  [/\.read_ipc\((.*)\)/g, ".readIPC(fs.readFileSync($1))"],
  [/\.(read|scan)_parquet\(/g, ".$1Parquet("],
  [/ == dt\.date\((\d+), (\d+), (\d+)\)/g, ".eq(pl.lit(new Date(Date.UTC($1, $2 - 1, $3))).cast(pl.Date))"],
  [/\.collect\(\)/g, ".collectSync()"],
];

/** Runs all that a page shows in `cwd`, and gives the value of the expression `result`. */
export function polars(page, cwd, result) {
  const shown = codeBlocks(page, "python").filter((code) => code.includes("import polars"));
  const code = SPELLINGS.reduce((text, [python, node]) => text.replace(python, node), shown.join(""));
  const script = `const pl = require("nodejs-polars");\n${code}\nconsole.log(JSON.stringify(${result}))`;
  const env = { ...process.env, NODE_PATH: polarsModules() };
  return JSON.parse(execFileSync(process.execPath, ["-e", script], { cwd, env, encoding: "utf8" }));
}
