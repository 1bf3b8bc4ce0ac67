import type { Progress } from "../shared/base/progress.ts";
import { terminal } from "./terminal.ts";

/** Lends `use` a listener that draws a bar on standard error, if that is a terminal. The bar is wiped at the end. */
export async function withProgress<T>(use: (onProgress?: (progress: Progress) => void) => Promise<T>): Promise<T> {
  const { stderr } = terminal();
  if (!stderr.isTTY) return use();
  const { SingleBar } = (await import("cli-progress")).default;
  const bar = new SingleBar({
    stream: stderr,
    format: "{bar} {value}/{total} {dataset}: {stage}",
    barsize: 24,
    barCompleteChar: "█",
    barIncompleteChar: "░",
    clearOnComplete: true,
    // Left alone, the library turns wrapping off, and an interrupted run would leave it so.
    linewrap: true,
  });
  try {
    return await use(({ dataset, stage, done, total }) => {
      if (!bar.isActive) bar.start(total, done, { dataset, stage });
      bar.setTotal(total);
      bar.update(done, { dataset, stage });
    });
  } finally {
    bar.stop();
  }
}
