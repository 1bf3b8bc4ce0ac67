import { Command, CommanderError } from "commander";
import manifest from "../package.json" with { type: "json" };
import { UsageError } from "../shared/base/errors.ts";
import { register as audit } from "./commands/audit.ts";
import { register as aws } from "./commands/aws.ts";
import { register as basics } from "./commands/basics.ts";
import { register as graph } from "./commands/graph.ts";
import { register as report } from "./commands/report.ts";
import { register as research } from "./commands/research.ts";
import { shareCommonOptions } from "./options.ts";
import { flush, note, OutputClosed, type Streams, withTerminal } from "./terminal.ts";
import { plainLines } from "./text.ts";

const EXIT = { well: 0, attention: 1, usage: 2, failure: 3 } as const;

const EPILOGUE = `
New here? "barlake demo" shows the whole story, and "barlake init FILE" starts on your own files.

Exit status: 0 all is well, 1 the data needs attention, 2 wrong usage or configuration, 3 the run failed.`;

function createProgram({ stdout, stderr }: Streams): Command {
  const program = new Command("barlake")
    .description(manifest.description)
    .version(manifest.version)
    .exitOverride()
    .showHelpAfterError("Add --help to see the usage.")
    .configureOutput({ writeOut: (text) => stdout.write(text), writeErr: (text) => stderr.write(text) })
    .addHelpText("after", EPILOGUE);
  basics(program, main);
  for (const register of [audit, report, graph, research, aws]) register(program);
  shareCommonOptions(program);
  return program;
}

/** Runs one command line, and returns its exit status. */
export function main(args: string[], streams: Streams): Promise<number> {
  return withTerminal(streams, async (terminal) => {
    try {
      await createProgram(streams).parseAsync(args.map(notAnOption), { from: "user" });
      await flush();
    } catch (error) {
      if (!(error instanceof OutputClosed)) return fail(error);
    }
    return terminal.attention ? EXIT.attention : EXIT.well;
  });
}

/** SQL that starts with a comment would be taken for an option. */
function notAnOption(argument: string): string {
  return /^--[^=\n]*\n/.test(argument) ? ` ${argument}` : argument;
}

function fail(error: unknown): number {
  // Commander has already said what was wrong, or shown the help that was asked for.
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.well : EXIT.usage;
  const { message, stack, name } = error instanceof Error ? error : new Error(String(error));
  note(`error: ${plainLines((process.env.BARLAKE_DEBUG && stack) || message || name)}`);
  return error instanceof UsageError ? EXIT.usage : EXIT.failure;
}
