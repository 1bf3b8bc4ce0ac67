/** Every example by its nightly schedules, with only what is packaged and what each role allows. */

import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { cliOf, ROOT } from "../../support/cli.ts";
import { startEmulator } from "../../support/emulator/emulator.ts";
import { FIRST_FILES, LAST_NIGHT } from "../../support/emulator/nova.ts";
import { filesUnder, project, temporaryFolder } from "../../support/project.ts";

let emulator = null;
beforeAll(async () => {
  emulator = await startEmulator();
});
afterAll(() => emulator?.stop());

/** The night on which each runs. Later files are left out, because moto is slow. */
const NIGHTS = {
  futures: "2025-03-19T23:45:00Z",
  "multi-vendor": "2025-07-01T12:00:00Z",
  nova: LAST_NIGHT,
  research: "2025-02-07T23:30:00Z",
};

/** Datasets from `cut` on are left out. */
async function deployExample(name, { cut, edit } = {}) {
  const folder = project();
  for (const file of fs.readdirSync(join(ROOT, "examples", name)).filter((own) => /\.(yaml|mjs)$/.test(own)))
    fs.copyFileSync(join(ROOT, "examples", name, file), join(folder.dir, file));
  if (cut) fs.writeFileSync(folder.file, fs.readFileSync(folder.file, "utf8").split(`\n  ${cut}:`)[0]);
  if (name === "nova") for (const file of FIRST_FILES) folder.write(...file);
  else execFileSync(process.execPath, [join(folder.dir, "generate.mjs")]);
  edit?.(folder);

  const stack = await emulator.deploy(folder.file);
  const today = NIGHTS[name].slice(0, 10);
  for (const file of filesUnder(folder.inbox)) {
    if (/\d{4}-\d\d-\d\d/.exec(file)?.[0] > today) folder.remove(file);
    else await stack.put(file, fs.readFileSync(join(folder.inbox, file)));
  }
  /** Runs in both places, and gives the outcomes on AWS by dataset. */
  async function night() {
    const executions = await stack.nights(NIGHTS[name]);
    expect.soft(stack.denied()).toEqual([]);
    expect(executions.map(({ status, cause }) => cause ?? status)).toEqual(executions.map(() => "SUCCEEDED"));
    const inFolder = await folder.run();
    const lake = await stack.bytes("lago");
    expect(new Set(Object.keys(lake).map((path) => path.split("/")[0]))).toEqual(new Set(Object.keys(inFolder)));
    expect(Object.keys(lake).sort()).toEqual(folder.files("lago"));
    for (const [path, bytes] of Object.entries(folder.bytes("lago"))) expect(bytes.equals(lake[path]), path).toBe(true);
    return Object.assign({}, ...executions.map(({ output }) => output.datasets));
  }
  return { folder, stack, night };
}

test("no example is left out", () => {
  expect(fs.readdirSync(join(ROOT, "examples")).sort()).toEqual(Object.keys(NIGHTS));
});

// Moto takes minutes for each night of so many levels, so the case below stops at the panel.
test("research as far as its monitor, whose drift is alerted once", async () => {
  // On the last day the vendor gives each trade as its 50 fills.
  function edit(folder) {
    const file = "trades/2025-02-07.csv";
    const [header, ...trades] = fs.readFileSync(join(folder.inbox, file), "utf8").trim().split("\n");
    const fills = trades.flatMap((trade) => Array.from({ length: 50 }, (_, i) => trade.replace(/\d+$/, `${i + 1}`)));
    folder.write(file, `${[header, ...fills].join("\n")}\n`);
  }
  const { stack, night } = await deployExample("research", { edit });

  const { ranker, scores, watch } = await night();
  expect([ranker.watermark, scores.watermark, watch.watermark]).toEqual(["2025-01-29", "2025-02-07", "2025-02-07"]);
  expect(stack.alerts()).toMatchObject([
    { Message: expect.stringMatching(/trade_count changed in size.*barlake accept watch 2025-02-07/s) },
  ]);
});

/** Of each example: a file to send again, and a session to retract, in the dataset that it feeds. */
const CASES = [
  ["futures", "panel", "2025-03-19", { dataset: "ticks", file: /^trades.2025-03-18/, session: "2025-03-14" }],
  ["multi-vendor", "adjusted", "2025-06-30", { dataset: "alpha", file: /^alpha\//, session: "2025-06-10" }],
  ["research", "panel", "2025-02-07", { dataset: "ticks", file: /2025-02-06/, session: "2025-02-04", cut: "ranker" }],
  ["nova", "nova_5min", "2025-07-11", { dataset: "nova_5min", file: /2025-07-10/, session: "2025-07-09" }],
];

test.each(CASES)(
  "%s, and then a shorter resend whose batch fails once, and a retraction",
  async (name, last, watermark, own) => {
    vi.stubEnv("XDG_CACHE_HOME", temporaryFolder());
    const { folder, stack, night } = await deployExample(name, own);
    expect((await night())[last].watermark).toBe(watermark);
    const before = await stack.bytes("lago");

    // With no final newline it may have been cut off, so fetch compares it with crudo/.
    const file = filesUnder(folder.inbox).find((path) => own.file.test(path));
    const shorter = fs.readFileSync(join(folder.inbox, file), "utf8").slice(0, -2);
    folder.write(file, shorter);
    await stack.put(file, shorter);
    stack.intercept = (handler) =>
      handler === "validate" ? { error: { errorType: "Sandbox.Timedout", errorMessage: "planted" } } : undefined;
    const causes = (await stack.nights(NIGHTS[name])).flatMap(({ cause }) => cause ?? []);
    expect(causes).toEqual([expect.stringContaining(`${own.dataset}: reading ${file}`)]);
    stack.intercept = null;
    await night();
    expect(await stack.bytes("lago"), "a number that lost its last digit is not loaded").toEqual(before);
    expect(stack.alerts().at(-1).Message).toContain(file);

    const retract = ["retract", own.dataset, own.session, "--reason", "wrong"];
    const [here, there] = [await cliOf(folder)(...retract), await cliOf(folder)(...retract, "--stack", stack.name)];
    expect([there.status, there.stderr]).toEqual([here.status, here.stderr]);
    await night();
    const after = await stack.bytes("lago");
    const changed = Object.keys(before).filter((path) => !after[path]?.equals(before[path]));
    expect(changed.map((path) => path.split("/")[0])).toEqual(expect.arrayContaining([own.dataset]));
  },
);
