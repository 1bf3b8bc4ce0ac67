import { fork } from "node:child_process";
import { join } from "node:path";

/** A function's bundle in a process of its own, with its environment and nothing of the test's. */
export function lambdaProcess(folder, env) {
  const waiting = new Map();
  let child = null;
  let next = 0;
  const self = {
    output: "",
    /** Gives `{ result }` or `{ error }`, with `cpuSeconds` and `peakMb`. */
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
    const started = fork(join(import.meta.dirname, "runtime.cjs"), args, { env, execArgv: [], silent: true });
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
