import { loadDataset } from "../../shared/hosts/lake.ts";
import { kFold, type SplitOptions, walkForward } from "../../shared/read/splits.ts";
import type { CommonOptions } from "../options.ts";
import { table } from "../table.ts";
import { print, printJson } from "../terminal.ts";

type Options = CommonOptions & SplitOptions & { method: "walk-forward" | "k-fold" };

export async function splitsCommand(address: string, options: Options): Promise<void> {
  const { config, stack, method } = options;
  const { table: panel, hash } = await loadDataset(address, { config, stack });
  const folds = (method === "k-fold" ? kFold : walkForward)(panel, options).map(({ train, test, ...times }) => {
    return { ...times, trainRows: train.length, testRows: test.length };
  });
  if (options.json) return printJson({ hash, method, folds });
  const header = ["test from", "test to", "train: label ends before", "or available after", "train rows", "test rows"];
  print(
    table(
      header,
      folds.map((fold) => Object.values(fold)),
    ),
  );
}
