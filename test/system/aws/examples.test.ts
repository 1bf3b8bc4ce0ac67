/** Every example by its nightly schedules, with only what is packaged and what each role allows. */

import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { ROOT } from "../../support/cli.ts";
import { startEmulator } from "../../support/emulator/emulator.ts";
import { FIRST_FILES, fileOf, LAST_NIGHT, SESSIONS } from "../../support/emulator/nova.ts";
import { filesUnder, project } from "../../support/project.ts";

let emulator = null;
beforeAll(async () => {
  emulator = await startEmulator();
});
afterAll(() => emulator?.stop());

/** The night on which each runs. Later files are left out, because moto is slow. */
const NIGHTS = {
  "multi-vendor": "2025-07-01T12:00:00Z",
  nova: LAST_NIGHT,
  research: "2025-02-07T23:30:00Z",
};

async function deployExample(name) {
  const folder = project();
  for (const file of fs.readdirSync(join(ROOT, "examples", name)).filter((own) => /\.(yaml|mjs)$/.test(own)))
    fs.copyFileSync(join(ROOT, "examples", name, file), join(folder.dir, file));
  if (name === "nova") for (const file of FIRST_FILES) folder.write(...file);
  else execFileSync(process.execPath, [join(folder.dir, "generate.mjs")]);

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

test("multi-vendor", async () => {
  const { night } = await deployExample("multi-vendor");
  expect((await night()).adjusted.watermark).toBe("2025-06-30");
});

test("research, whose panel the judge checks in DuckDB", async () => {
  const { night } = await deployExample("research");
  expect((await night()).panel.watermark).toBe("2025-02-07");
});

test("nova, and then shorter resends with no final newline, which fetch compares with crudo/", async () => {
  const { folder, stack, night } = await deployExample("nova");
  expect((await night()).nova_5min).toMatchObject({ loaded: 14, quarantined: 3, unpublished: 1 });

  const before = await stack.bytes("lago");
  const shortened = (session, by) => [fileOf(session)[0], fileOf(session)[1].slice(0, -by)];
  const [whole, cut] = SESSIONS.slice(-2);
  for (const file of [shortened(whole, 1), shortened(cut, 2), fileOf("2025-07-08")]) {
    folder.write(...file);
    await stack.put(...file);
  }
  expect((await night()).nova_5min).toMatchObject({ loaded: 1, unpublished: 0 });
  expect(await stack.bytes("lago"), "a volume that lost its last digit is not loaded").toMatchObject(before);
  expect(stack.alerts().at(-1).Message).toContain(cut);
});
