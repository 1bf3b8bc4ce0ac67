/** Runs a trainer's program, and leaves none of its processes behind. */

import { spawn } from "node:child_process";
import { once } from "node:events";
import { SECOND } from "../../base/day.ts";
import { BadTrainer } from "./trees.ts";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** What it prints goes to standard error and is kept nowhere, since it may hold a secret. Throws a `BadTrainer`. */
export async function runProgram([program, ...args]: string[], cwd: string, timeout: number): Promise<void> {
  // In a group of its own, so that its workers can be ended with it.
  const child = spawn(program!, args, { cwd, stdio: ["ignore", 2, 2], detached: true, windowsHide: true });
  function end(): void {
    try {
      process.kill(-child.pid!, "SIGKILL");
    } catch {
      child.kill("SIGKILL"); // the group is gone, or the system has none
    }
  }
  // A terminal's signals reach only this process's group.
  function passOn(signal: NodeJS.Signals): void {
    end();
    if (process.listenerCount(signal) === 0) process.kill(process.pid, signal);
  }
  for (const signal of SIGNALS) process.once(signal, passOn);
  process.once("exit", end);
  try {
    const [status, signal] = await once(child, "exit", { signal: AbortSignal.timeout(timeout) }).catch((error) => {
      throw new BadTrainer(
        error.name === "AbortError"
          ? `was stopped after its timeout of ${timeout / SECOND} seconds`
          : `could not be started (${error.code})`,
      );
    });
    if (status !== 0) throw new BadTrainer(signal ? `was ended by ${signal}` : `ended with exit status ${status}`);
  } finally {
    for (const signal of SIGNALS) process.off(signal, passOn);
    process.off("exit", end);
    if (child.pid !== undefined) end();
  }
}
