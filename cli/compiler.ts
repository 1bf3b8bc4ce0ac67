import { setFlagsFromString } from "node:v8";

/**
 * Node 20 has only one optimising compiler, and by default a load spends a third of its time in it, on code that runs
 * once for each file. These make it wait for code that is hotter, and inline less. Later versions have a quick compiler.
 */
export function tuneCompiler(): void {
  if (!process.versions.v8.startsWith("11.3.")) return;
  setFlagsFromString("--semi-space-growth-factor=16");
  setFlagsFromString("--interrupt-budget=500000");
  setFlagsFromString("--max-inlined-bytecode-size-cumulative=300");
}
