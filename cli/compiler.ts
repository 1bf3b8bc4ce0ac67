import { setFlagsFromString } from "node:v8";

/**
 * Node 20 has only one optimising compiler, and by default a load spends a third of its time in it, much of that on code
 * that runs once for each file. These make it wait for hotter code. Later versions have other flags, and a quick compiler.
 */
const FLAGS = [
  "--interrupt-budget=500000",
  "--max-inlined-bytecode-size-cumulative=300",
  "--wasm-tiering-budget=200000000",
  // The heap for new objects reaches its full size at once.
  "--semi-space-growth-factor=16",
];

export function tuneCompiler(): void {
  if (process.versions.v8.startsWith("11.3.")) for (const flag of FLAGS) setFlagsFromString(flag);
}
