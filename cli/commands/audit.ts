import { type Command, InvalidArgumentError, Option } from "commander";
import { jsonOption, withWindow } from "../options.ts";

function limitOption(what: string): Option {
  return new Option("--limit <n>", `list at most this many ${what}`).argParser((text) => {
    if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("Give a whole number, 1 or more.");
    return Number(text);
  });
}

function decision(program: Command, name: "accept" | "retract", description: string): Command {
  return program
    .command(name)
    .description(description)
    .argument("<dataset>")
    .argument("[session]", "a date such as 2025-06-16, or a range such as 2025-06-16..2025-06-20")
    .option("--to <date>", "the last session of a range, included")
    .option("--symbol <symbol>", "only this symbol")
    .option(
      "--file <name>",
      `${name === "accept" ? "the file to choose where files conflict; or, " : ""}in place of a session, the vendor file whose problems have none`,
    )
    .requiredOption("--reason <text>", "why, for the record")
    .option("--by <name>", "who decides (default: your user name)")
    .addOption(jsonOption())
    .action(async (dataset, session, options) =>
      (await import("../audit/decide.ts")).decideCommand(name, dataset, session, options),
    );
}

export function register(program: Command): void {
  withWindow(program.command("check"))
    .description("test the lake's files as a reader finds them")
    .argument("[dataset...]")
    .addOption(limitOption("examples of each failure (default: 10)"))
    .addOption(jsonOption())
    .action(async (datasets, options) => (await import("../audit/check.ts")).checkCommand(datasets, options));

  program
    .command("explain")
    .description("show the deliveries, verdicts, decisions and revisions behind a session")
    .argument("<dataset>")
    .argument("[session]", "a date such as 2025-06-16; left out for a table that has no sessions")
    .option("--symbol <symbol>", "only this symbol")
    .addOption(limitOption("files, problems and changed values (default: 20)"))
    .addOption(jsonOption())
    .action(async (dataset, session, options) =>
      (await import("../audit/explain.ts")).explainCommand(dataset, session, options),
    );

  program
    .command("raw")
    .description("write out a delivery, byte for byte as the vendor sent it")
    .argument("<dataset>")
    .argument("<sha256>", "its hash, as explain shows it")
    .option("--out <file>", "the file to write (default: standard output)")
    .action(async (dataset, sha256, options) => (await import("../audit/raw.ts")).rawCommand(dataset, sha256, options));

  decision(program, "accept", "load refused rows that are right, or mark a gap as real")
    .option("--keep", "leave the lake as it is, and only stop the reports")
    .option("--boundary <rows>", "where two files meet, how many rows the later repeats: a number, or cut for none");
  decision(program, "retract", "take wrong rows out of the lake").option(
    "--type <type>",
    "of actions, only those of this type, such as dividend",
  );

  program
    .command("rebuild")
    .description("make everything again from crudo/ and the manifest, with no vendor")
    .argument("[dataset...]")
    .addOption(jsonOption())
    .action(async (datasets, options) => (await import("../audit/rebuild.ts")).rebuildCommand(datasets, options));
}
