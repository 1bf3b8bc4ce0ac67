/** Pastes the commands of docs/tutorial.md into one shell, as a reader would, and compares what they print. */

import { spawn } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { builtCli, finished, ROOT } from "../../support/cli.ts";

const END_OF_STEP = "=== end of step ===\n";
const FAILURE = /^=== failed with (\d+) ===\n/gm;

/** Each `sh` block, with the `text` block that follows it. A step that has none must print nothing. */
function stepsOf(page: string): { commands: string; output: string }[] {
  const blocks = [...page.matchAll(/^```(\w*)\n(.*?)^```/gms)].map(([, language, code]) => ({ language, code }));
  return blocks.flatMap(({ language, code }, i) => {
    const next = blocks[i + 1];
    return language === "sh" ? [{ commands: code, output: next?.language === "text" ? next.code : "" }] : [];
  });
}

function withoutTimesAndFolders(output: string): string {
  return output.replace(/\d{4}-\d\d-\d\dT[\d:.]+Z/g, "TIME").replace(/\/.*\/lake\//g, "FOLDER/lake/");
}

function numbersIn(text: string, pattern: RegExp): number[] {
  return [...text.matchAll(pattern)].map(([, number]) => Number(number));
}

test("each step of the tutorial prints what the page shows, and fails only where the page says so", async () => {
  const [install, ...steps] = stepsOf(fs.readFileSync(join(ROOT, "docs/tutorial.md"), "utf8"));
  // A folder with a fresh dist/ stands in for the clone that this first step leaves.
  expect(install.commands).toBe("npm ci\n");
  const clone = join(await builtCli(), "../../..");
  const scratch = fs.mkdtempSync(join(tmpdir(), "barlake-tutorial-"));
  onTestFinished(() => fs.rmSync(scratch, { recursive: true, force: true }));

  const script = [
    "exec 2>&1\n",
    `trap 'echo "=== failed with $? ==="' ERR\n`,
    ...steps.map(({ commands }) => `${commands}printf '${END_OF_STEP}'\n`),
  ].join("");
  const env = { ...process.env, TMPDIR: scratch, PATH: dirname(process.execPath) + delimiter + process.env.PATH };
  const { stdout } = await finished(spawn("bash", ["-c", script], { cwd: clone, env }));

  const printed = stdout.split(END_OF_STEP).slice(0, -1);
  expect(
    printed.map((output, i) => ({
      commands: steps[i].commands,
      output: withoutTimesAndFolders(output.replace(FAILURE, "")),
      failures: numbersIn(output, FAILURE),
    })),
  ).toEqual(
    steps.map(({ commands, output }) => ({
      commands,
      output: withoutTimesAndFolders(output),
      failures: numbersIn(output, /^exit status ([1-9])$/gm),
    })),
  );
  const shown = new Set(script.match(/(?<=^barlake )\w+/gm));
  expect([...shown]).toEqual(["run", "explain", "accept", "query"]);
});
