import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { join } from "node:path";
import { Writable } from "node:stream";
import { text } from "node:stream/consumers";
import { main } from "../../cli/program.ts";

export const ROOT = join(import.meta.dirname, "../..");

function result(status, stdout, stderr) {
  return { status, stdout, stderr, json: () => JSON.parse(stdout) };
}

/**
 * Runs a command in this process, and gives `{ status, stdout, stderr, json() }`.
 * Options: `config` (a path, for --config), `tty` (both streams claim to be a terminal).
 */
export async function barlake(args, { config, tty = false } = {}) {
  const seen = { stdout: "", stderr: "" };
  const stream = (name) => {
    const write = (chunk, _, done) => {
      seen[name] += chunk;
      done();
    };
    return Object.assign(new Writable({ write }), tty ? { isTTY: true, columns: 100 } : {});
  };
  const line = config ? ["--config", config, ...args] : args;
  const status = await main(line, { stdout: stream("stdout"), stderr: stream("stderr") });
  return result(status, seen.stdout, seen.stderr);
}

/** `barlake` bound to a `project()`: `await cli("run", "--json")`. */
export function cliOf(project, options = {}) {
  return (...args) => barlake(args, { config: project.file, ...options });
}

let built = null;

/** The path of the command, bundled from the present source into a folder that no other test file uses. */
export function builtCli() {
  built ??= import("../../scripts/bundle.mjs").then(async ({ bundle }) => {
    // Under the checkout, so that the bundle finds its dependencies.
    const builds = join(ROOT, "node_modules/.cache/barlake");
    fs.mkdirSync(builds, { recursive: true });
    for (const old of fs.readdirSync(builds).map((name) => join(builds, name))) {
      const made = fs.statSync(old, { throwIfNoEntry: false })?.mtimeMs;
      if (made < Date.now() - 3_600_000) fs.rmSync(old, { recursive: true, force: true });
    }
    const folder = fs.mkdtempSync(join(builds, "test-"));
    fs.writeFileSync(join(folder, "package.json"), '{ "type": "module" }');
    await bundle(join(folder, "dist"));
    return join(folder, "dist/cli/main.js");
  });
  return built;
}

/** Starts the built command as a real process. Options are those of `spawn`; `env` adds to this process's. */
export async function startBarlake(args, options = {}) {
  return spawn(process.execPath, [await builtCli(), ...args], { ...options, env: { ...process.env, ...options.env } });
}

/** Waits for a process, and gives what `barlake` gives. */
export async function finished(child) {
  const [stdout, stderr, [status]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  return result(status, stdout, stderr);
}

/** As `barlake`, in a real process. */
export async function spawnBarlake(args, options = {}) {
  return finished(await startBarlake(args, options));
}
