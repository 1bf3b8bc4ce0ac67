/** Where `.ci/tools` puts the programs that the system tests need. Each function throws if its program is missing. */

import { execFileSync } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";

const root = process.env.BARLAKE_TOOLS ?? join(homedir(), ".cache", "barlake-tools");

function need(what, paths) {
  const found = paths.find((path) => existsSync(path));
  if (!found) throw new Error(`${what} is not installed. Run .ci/tools, or point BARLAKE_TOOLS at where it put them.`);
  return found;
}

function environment(name) {
  need(join(root, name), [join(root, name, ".installed")]);
  return join(root, name);
}

/** A Python with moto, pandas, pyarrow, scipy and scikit-learn. */
export const python = () => join(environment("python"), "bin", "python");

/** What `code` prints. Python's own shutdown is skipped: pyarrow can hang in it once pandas has read a single file. */
export function runPython(code, { args = [], cwd } = {}) {
  const script = `${code}\nimport os, sys\nsys.stdout.flush()\nos._exit(0)`;
  return execFileSync(python(), ["-c", script, ...args], { cwd, encoding: "utf8" });
}

/** For that Python's `PYTHONPATH`. */
export const xgboostPath = () => environment("xgboost");

/** The program and first arguments that run cfn-lint. Add `-t FILE`. */
export const cfnLint = () => [join(environment("cfn-lint"), "bin", "python"), join(import.meta.dirname, "cfn_lint.py")];

/** The folder of modules that holds Polars for Node. */
export const polarsModules = () => join(environment("polars"), "node_modules");

/** The folder that holds Trino's `lib/` and `plugin/`. */
export const trinoHome = () => join(environment("trino"), "opt", "trino-server");

export function java17() {
  const homes = existsSync("/usr/lib/jvm") ? readdirSync("/usr/lib/jvm").filter((name) => name.includes("-17-")) : [];
  return need(
    "Java 17",
    homes.map((name) => join("/usr/lib/jvm", name, "bin", "java")),
  );
}

export const chromium = () =>
  need(
    "Chromium",
    (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, "chromium")),
  );
