#!/usr/bin/env node
import { tuneCompiler } from "./compiler.ts";
import { main } from "./program.ts";

tuneCompiler();

// A reader that leaves early, as `head` does, is no fault. Other failures to write are reported by `main`.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});

// Never process.exit: it would cut off output that a pipe has not yet taken.
process.exitCode = await main(process.argv.slice(2), { stdout: process.stdout, stderr: process.stderr });
