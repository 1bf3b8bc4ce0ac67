import type { Command } from "commander";
import { jsonOption } from "../options.ts";

export function register(program: Command): void {
  program
    .command("report")
    .description("write one self-contained HTML page on the state of the data")
    .argument("[dataset...]", "the datasets to show (default: all)")
    .option("--out <file>", "where to write it", "barlake-report.html")
    .addOption(jsonOption())
    .action(async (names, options) => (await import("../report.ts")).report(names, options));
}
