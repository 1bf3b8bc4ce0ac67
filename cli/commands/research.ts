import { type Command, Option } from "commander";
import { jsonOption, withWindow } from "../options.ts";

const ADDRESS = "DATASET for its latest version, DATASET@ALIAS or DATASET@HASH";

export function register(program: Command): void {
  program
    .command("versions")
    .description("list a dataset's versions, or print the manifest of one")
    .argument("<dataset>", "DATASET for the list; DATASET@latest, DATASET@ALIAS or DATASET@HASH for a manifest")
    .addOption(jsonOption())
    .action(async (address, options) => (await import("../research/versions.ts")).versionsCommand(address, options));

  program
    .command("alias")
    .description("give a version of a dataset a name, or move the name to it")
    .argument("<version>", ADDRESS)
    .argument("<name>", "such as 2026-09-02.a")
    .addOption(jsonOption())
    .action(async (address, name, options) =>
      (await import("../research/versions.ts")).aliasCommand(address, name, options),
    );

  program
    .command("export")
    .description("write a version of a dataset as one file, with its manifest beside it")
    .argument("<version>", ADDRESS)
    .argument("[file]", "the same as --out")
    .option("--out <file>", "default: DATASET.parquet")
    .option("--as-of <time>", "export the dataset as the lake held it then, such as 2025-07-11T22:30:00Z")
    .addOption(new Option("--format <format>", "default: by the file's extension").choices(["parquet", "arrow", "csv"]))
    .addOption(jsonOption())
    .action(async (address, file, options) =>
      (await import("../research/export.ts")).exportCommand(address, { out: file, ...options }),
    );

  program
    .command("splits")
    .description("purged training and test periods for a research dataset")
    .argument("<version>", ADDRESS)
    .addOption(new Option("--method <method>").choices(["walk-forward", "k-fold"]).default("walk-forward"))
    .option("--folds <count>", "default: 5", Number)
    .option("--embargo <time>", "kept clear between test and training rows, such as 5d")
    .option("--label <name>", "needed where there are several")
    .addOption(jsonOption())
    .action(async (address, options) => (await import("../research/splits.ts")).splitsCommand(address, options));

  withWindow(program.command("evaluate"))
    .description("how well a score or a feature predicts a label")
    .argument("<dataset>", "predictions, a panel, or a series of outside scores; DATASET@VERSION too")
    .option("--column <name>", "a panel's feature or a series' field; needed where there are several")
    .option("--label <name>", "default: the model's, or the panel's only one")
    .option("--by <feature>", "a text feature of the panel to group by; default: sector")
    .option("--panel <version>", "for a series: the panel with the labels; needed where there are several")
    .option("--tolerance <time>", "for a series: how old a score may be, such as 10d; default: by its key every")
    .addOption(jsonOption())
    .action(async (address, options) => (await import("../research/evaluate.ts")).evaluateCommand(address, options));
}
