import { fork } from "node:child_process";
import fs from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";

const GUARD = join(import.meta.dirname, "../loopback.cjs");
const DUCKDB = join(import.meta.dirname, "../../../node_modules/@duckdb");

/** The packaged binding is for Lambda's processor. Where there is one, this machine's is put beside it. */
function addHostBinding(folder) {
  const packaged = join(folder, "node_modules/@duckdb");
  if (!fs.existsSync(join(packaged, "node-bindings-linux-arm64/duckdb.node"))) return;
  for (const name of fs.readdirSync(DUCKDB).filter((own) => own.startsWith("node-bindings-"))) {
    if (!fs.existsSync(join(packaged, name))) fs.symlinkSync(join(DUCKDB, name), join(packaged, name));
  }
}

function refusePackagesAbove(folder) {
  const found = createRequire(join(dirname(folder), "any.js"))
    .resolve.paths("any")
    .find((path) => path.endsWith("node_modules") && folder.startsWith(dirname(path)) && fs.existsSync(path));
  if (found) throw new Error(`A bundle could load packages from ${found}. Set TMPDIR to a folder with none above it.`);
}

/** A function's code in a process of its own, with its environment and nothing of the test's or the checkout's. */
export function lambdaProcess(folder, variables) {
  refusePackagesAbove(folder);
  addHostBinding(folder);
  // Lambda's image has no git, nor any other program that barlake calls.
  const env = { ...variables, PATH: folder, NODE_OPTIONS: `--require ${JSON.stringify(GUARD)}` };
  const waiting = new Map();
  let child = null;
  let next = 0;
  const self = {
    output: "",
    /** Gives `{ result }` or `{ error }`, with `seconds`, `cpuSeconds` and `peakMb`. */
    invoke(event) {
      child ??= start();
      const id = next++;
      child.send({ id, event });
      return new Promise((resolve) => waiting.set(id, resolve));
    },
    stop: () => void child?.kill("SIGKILL"),
  };
  function start() {
    const args = [join(folder, "index.js")];
    const options = { cwd: folder, env, execArgv: [], silent: true };
    const started = fork(join(import.meta.dirname, "runtime.cjs"), args, options);
    for (const stream of [started.stdout, started.stderr]) {
      stream.on("data", (text) => {
        self.output += text;
      });
    }
    started.on("message", ({ id, ...reply }) => waiting.get(id)(reply));
    started.on("close", () => {
      child = null;
      const error = { errorType: "Runtime.ExitError", errorMessage: self.output.slice(-2000) };
      for (const resolve of waiting.values()) resolve({ error });
    });
    return started;
  }
  return self;
}
