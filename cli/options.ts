import { type Command, Option } from "commander";

/** What an action finds among its options, wherever on the line they stood. */
export interface CommonOptions {
  config?: string | undefined;
  stack?: string | undefined;
  json?: boolean | undefined;
  from?: string | undefined;
  to?: string | undefined;
}

const COMMON = {
  config: () => new Option("--config <file>", "the configuration (default: ./barlake.yaml)"),
  stack: () => new Option("--stack <name>", "use a deployed stack instead of the folder"),
  json: () => new Option("--json", "print the result as JSON"),
  from: () => new Option("--from <date>", "the first session, as 2025-06-16"),
  to: () => new Option("--to <date>", "the last session, included"),
};

/** `--json`, for `command.addOption`. Every command gets `--config` and `--stack` without asking. */
export const jsonOption: () => Option = COMMON.json;

/** The words that a suggested command needs to reach the same lake. */
export function lakeArgumentsOf(options: CommonOptions): string[] {
  return (["config", "stack"] as const).flatMap((key) => (options[key] ? [`--${key}`, options[key]] : []));
}

/** Adds `--from` and `--to`. */
export function withWindow(command: Command): Command {
  return command.addOption(COMMON.from()).addOption(COMMON.to());
}

/** Lets the common options stand before or after a command's name. One that the command does not take is refused. */
export function shareCommonOptions(program: Command): void {
  const takes = (command: Command, name: string): boolean => command.options.some((option) => option.name() === name);
  for (const [name, option] of Object.entries(COMMON)) {
    const universal = name === "config" || name === "stack";
    program.addOption(option().hideHelp(!universal));
    for (const command of program.commands) if (universal && !takes(command, name)) command.addOption(option());
  }
  program.hook("preAction", (_, command) => {
    for (const [name, value] of Object.entries(program.opts())) {
      if (!takes(command, name)) command.error(`error: ${command.name()} does not take --${name}`);
      command.setOptionValueWithSource(name, value, "cli");
    }
  });
}
